"""The folder that a view or a store of credentials is in. The empty path is Jenkins itself."""

from __future__ import annotations

from typing import Literal

from jenkins_cm.controller import Controller, routes
from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.declared import Link
from jenkins_cm.resources.folders import effects, paths
from jenkins_cm.resources.folders.effects import is_computed
from jenkins_cm.resources.turn import Turn

DEFAULT_VIEW_NAMES = ("all", "All")
_DOMAINS = "properties/*/domainCredentialsMap/entry"


def inside(folder: str) -> list[Link]:
    """A folder's XML holds its views and credentials, so their turns must not overlap its own."""
    key = paths.key(folder)
    return [Link("inside", "job", path) for path in (key, *paths.ancestors(key)) if path]


def is_default_view(name: str, root_tag: str) -> bool:
    """Whether it is the view that Jenkins gives every folder, and itself."""
    return root_tag == "hudson.model.AllView" and name in DEFAULT_VIEW_NAMES


def saved_with(folder: str) -> list[str]:
    """For `saved_in`: the folder's own file, or one at the top of Jenkins' home."""
    return [f"item:{path}" if (path := paths.tidy(folder)) else "file:"]


def require_folder(jenkins: Controller, folder: str, need: Literal["folder", "store"]) -> None:
    """`need` is what it must hold: views, or credentials."""
    if not folder:
        return
    found = jenkins.rest.get_json(routes.item(folder), "views[name]")
    if found is None:
        raise NotReady(
            f"there is no folder '{folder}' that this login can see; declare `folder: {folder}`, "
            "or fix the path",
            needs=effects.needs(need, folder),
        )
    if "views" not in found:
        raise ResourceError(f"'{folder}' is a job and not a folder; fix the path")
    if need == "folder" and is_computed(found.get("_class", "")):
        raise ResourceError(f"'{folder}' generates its own jobs and views; choose a plain folder")


def claimed(turn: Turn, folder: str) -> list[str]:
    """XPaths of the views and credentials in a folder's XML that have resources of their own.

    The folder leaves these alone, even where its own XML lists others.
    """
    return turn.shared(claimed, lambda: _claims(turn)).get(paths.key(folder), [])


def _claims(turn: Turn) -> dict[str, list[str]]:
    claims: dict[str, list[str]] = {}
    for view in turn.declared("view"):
        folder, _, name = paths.tidy(view.name).rpartition("/")
        xpath = f"folderViews/views/*[name={xpath_literal(name)}]"
        claims.setdefault(paths.key(folder), []).append(xpath)
    for credentials in turn.declared("credentials"):
        own = f"*/*[id={xpath_literal(credentials.name)}]"
        # The global domain has no name. Any other goes with the credentials that are in it.
        xpaths = [f"{_DOMAINS}[not(*/name)]/{own}", f"{_DOMAINS}[*/name][{own}]"]
        claims.setdefault(paths.key(credentials.text("store") or ""), []).extend(xpaths)
    return claims


def xpath_literal(text: str) -> str:
    """XPath has no escapes."""
    return "concat('', '" + "', \"'\", '".join(text.split("'")) + "')"
