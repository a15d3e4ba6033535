"""Everything that talks to a Jenkins controller: its REST API, and the bridge for the rest.

Importing this package is cheap. The HTTP libraries load when the first request is made.
"""

from jenkins_cm.controller.bridge import Bridge, Item
from jenkins_cm.controller.connection import Connection
from jenkins_cm.controller.controller import Controller, Overview, Plugin
from jenkins_cm.controller.doctor import Finding, diagnose
from jenkins_cm.controller.protocol import Answer, BridgeError, Call, UnknownClass
from jenkins_cm.controller.reply import Blocked, Forbidden, NotFound, Refused, Reply
from jenkins_cm.controller.rest import Rest
from jenkins_cm.secrets import is_digest

__all__ = [
    "Answer",
    "Blocked",
    "Bridge",
    "BridgeError",
    "Call",
    "Connection",
    "Controller",
    "Finding",
    "Forbidden",
    "Item",
    "NotFound",
    "Overview",
    "Plugin",
    "Refused",
    "Reply",
    "Rest",
    "UnknownClass",
    "diagnose",
    "is_digest",
]
