"""Whether an agent is marked offline. The mark is in its XML, but only its own pages set it."""

from __future__ import annotations

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import text_at
from jenkins_cm.controller import BridgeError, Controller, routes
from jenkins_cm.resources.base import differences

TAG = "temporaryOfflineCause"
PATHS = ("offline", "offline_reason")


def state(root: Element | None) -> tuple[bool, str]:
    """Whether it is marked, and why. Older versions keep that only inside a sentence."""
    if root is None or root.find(TAG) is None:
        return False, ""
    in_sentence = text_at(root, f"{TAG}/description/args/string[2]").removeprefix(" : ")
    return True, text_at(root, f"{TAG}/message") or in_sentence


def changes(live: Element | None, offline: bool | None, why: str | None) -> list[Change]:
    declared = (offline, why and why.strip())
    return differences(*(dict(zip(PATHS, one, strict=True)) for one in (declared, state(live))))


def mark(
    jenkins: Controller, name: str, offline: bool, why: str | None, before: Element | None
) -> None:
    _post(jenkins, name, offline, why)
    if jenkins.administer:  # Those pages only log a failure to save.
        try:
            jenkins.bridge.call("set", target=f"node:{name}", values={})
        except BridgeError:
            _post(jenkins, name, *state(before))
            raise


def _post(jenkins: Controller, name: str, offline: bool, why: str | None) -> None:
    rest, route = jenkins.rest, routes.node(name)
    # After a restart, versions before 2.482 heed the saved mark only once the agent has connected.
    if offline or not (rest.get_json(route, "temporarilyOffline") or {}).get("temporarilyOffline"):
        rest.post(route + "changeOfflineCause", form={"offlineMessage": why or ""})
    if not offline:
        rest.post(route + "toggleOffline")
