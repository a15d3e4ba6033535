"""The script console, which answers 200 whatever becomes of the script."""

from __future__ import annotations

from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.web.messages import Response, plain
from jenkins_cm.sandbox.web.routing import Call, route


@route("POST", "/scriptText")
def script_text(call: Call) -> Response:
    call.require(ADMINISTER)
    return plain("java.lang.UnsupportedOperationException: The sandbox cannot run Groovy.\n")
