"""A practice controller that answers as Jenkins does, for trying the product and for tests.

A request goes from `web` to `routes`, and from the script console on to `bridge`. Both work on
`model`, which loads XML through `xstream` by the tables in `classes`, and saves it in `home`.
"""

from jenkins_cm.sandbox.embedded import Sandbox
from jenkins_cm.sandbox.faults import Fault
from jenkins_cm.sandbox.home import SandboxError
from jenkins_cm.sandbox.web.messages import Request

__all__ = ["Fault", "Request", "Sandbox", "SandboxError"]
