"""Whether an agent is marked offline. The mark is in its XML, but only its own pages set it."""

from __future__ import annotations

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import text_at
from jenkins_cm.controller import BridgeError, Controller, routes
from jenkins_cm.resources.base import differences

TAG = "temporaryOfflineCause"
PATHS = ("offline", "offline_reason")


def reason(root: Element) -> str:
    """Older versions keep it only inside the sentence that they show."""
    in_sentence = text_at(root, f"{TAG}/description/args/string[2]").removeprefix(" : ")
    return text_at(root, f"{TAG}/message") or in_sentence


def changes(live: Element | None, offline: bool | None, why: str | None) -> list[Change]:
    marked = live is not None and live.find(TAG) is not None
    found = {"offline": marked, "offline_reason": reason(live) if live is not None else ""}
    return differences({"offline": offline, "offline_reason": why and why.strip()}, found)


def mark(jenkins: Controller, name: str, offline: bool, why: str | None) -> None:
    rest, route = jenkins.rest, routes.node(name)
    # After a restart, versions before 2.482 heed the saved mark only once the agent has connected.
    heeded = offline or (rest.get_json(route, "temporarilyOffline") or {}).get("temporarilyOffline")
    if offline or not heeded:
        rest.post(route + "changeOfflineCause", form={"offlineMessage": why or ""})
    if not offline:
        rest.post(route + "toggleOffline")
    if jenkins.administer:  # Those pages only log a failure to save.
        try:
            jenkins.bridge.call("set", target=f"node:{name}", values={})
        except BridgeError:
            jenkins.bridge.call("reload", target=f"node:{name}")
            raise
