"""The resource types, one to a file, and what another package needs to add its own.

`base`, `fields`, `declared` and `turn` are what a type is written against, and `registry` finds
one by name. `providers`, `folders` and `values` serve many types. Each other package is a subject.
"""

from jenkins_cm.change import Change
from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.base import Drift, Managed, Outcome, Resource, Snapshot
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Data, Duration, InputFile, Secret, Sensitive
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import Undo

__all__ = [
    "Change",
    "Data",
    "Declared",
    "Drift",
    "Duration",
    "Export",
    "Files",
    "InputFile",
    "Link",
    "Loss",
    "Managed",
    "NotReady",
    "Outcome",
    "Resource",
    "ResourceError",
    "Secret",
    "Sensitive",
    "Snapshot",
    "Survey",
    "Turn",
    "Undeclared",
    "Undo",
]
