"""The views and credentials that live in a folder's XML, and are resources of their own."""

from __future__ import annotations

from collections import defaultdict

from jenkins_cm.resources.items import paths
from jenkins_cm.resources.turn import Turn


def tenants(turn: Turn, folder: str) -> list[str]:
    """Their XPaths. The folder leaves them alone, or the two would undo each other on every run."""
    return turn.shared(__name__, lambda: _by_folder(turn)).get(folder.lower(), [])


def homes(turn: Turn) -> list[str]:
    """The folders that such resources are to be present in."""
    return [
        *(paths.parent(view.name) for view in turn.declared("view") if not view.absent),
        *(each.text("store") or "" for each in turn.declared("credentials") if not each.absent),
    ]


def _by_folder(turn: Turn) -> dict[str, list[str]]:
    found = defaultdict(list)
    for view in turn.declared("view"):
        name = _literal(paths.leaf(view.name))
        found[paths.key(paths.parent(view.name))].append(f"folderViews/views/*[name={name}]")
    for each in turn.declared("credentials"):
        xpath = f"properties/*/domainCredentialsMap/entry/*/*[id={_literal(each.name)}]"
        found[paths.key(each.text("store") or "")].append(xpath)
    return found


def _literal(text: str) -> str:
    """XPath 1.0 has no escapes."""
    return "concat('" + text.replace("'", "', \"'\", '") + "', '')"
