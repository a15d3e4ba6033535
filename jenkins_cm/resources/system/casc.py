"""Where Configuration as Code sets, at each start of Jenkins, what a resource manages too.

Only its keys are known. Its values may be secret, and never leave the controller.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from jenkins_cm.controller.startup import Casc
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.system import core
from jenkins_cm.resources.turn import Turn

_FIELDS = {type_name: f"jenkins.{field}" for field, type_name in core.OWN_TYPE.items()}
_SECTIONS = ("unclassified", "security", "tool", "appearance")
_USERS = "jenkins.securityRealm.local.users"


def warn(turn: Turn, declared: Declared, *, changing: bool) -> None:
    """Only an administrator's first contact tells of it."""
    if _can_set(declared):
        overview = turn.shared(__name__, turn.jenkins.overview)
        if text := warning(overview.casc if overview else None, declared, changing=changing):
            turn.warn(text)


def _can_set(declared: Declared) -> bool:
    """Not jobs, folders and what they hold: it leaves those to scripts, which cannot be read."""
    if declared.type_name == "view":
        return "/" not in declared.name.strip("/")
    if declared.type_name == "credentials":
        return not (declared.text("store") or "").strip("/")
    return declared.type_name in (*_FIELDS, "setting", "user")


def warning(casc: Casc | None, declared: Declared, *, changing: bool) -> str | None:
    if casc is None or not _can_set(declared):
        return None
    if keys := sorted(set(_shared_keys(casc, declared))):
        return (
            f"Configuration as Code sets {', '.join(keys)} at each start of Jenkins, which undoes"
            " what is declared here unless the two agree; manage it in one place"
        )
    if casc.unread and changing:
        return (
            "Configuration as Code may undo this at the next start of Jenkins: not all of its"
            " sources could be read; check that it does not set this too"
        )
    return None


def _shared_keys(casc: Casc, declared: Declared) -> Iterator[str]:
    if declared.type_name == "user":
        if declared.name.lower() in map(str.lower, casc.users):
            yield _USERS
        return
    known = {key.lower(): key for key in casc.keys}
    yield from (known[key.lower()] for key in _keys(declared) if key.lower() in known)


def _keys(declared: Declared) -> list[str]:
    """It replaces the lists of nodes, views and credentials whole, whichever ones it names."""
    if declared.type_name == "credentials":
        return ["credentials.system"]
    if declared.type_name != "setting":
        return [_FIELDS[declared.type_name]]
    values = declared.values.get("values")
    if declared.name == core.JENKINS:
        names = values if isinstance(values, dict) else ()
        return [f"jenkins.{core.FIELD_OF.get(name, name)}" for name in names]
    # A descriptor goes by its symbol, or by the name of the class that it describes.
    name = "location" if declared.name == core.LOCATION else declared.name
    name = re.sub(r"\$Descriptor\w*$", "", name).rpartition(".")[2]
    fields = [f".{field}" for field in values] if isinstance(values, dict) else [""]
    return [f"{section}.{name}{field}" for section in _SECTIONS for field in fields]
