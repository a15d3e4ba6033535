"""The folder that a view or a store of credentials is in. The empty path is Jenkins itself."""

from __future__ import annotations

from jenkins_cm.controller import Controller, routes
from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.declared import Link
from jenkins_cm.resources.items import paths


def inside(folder: str) -> list[Link]:
    """A folder's XML holds its views and credentials, so their turns must not overlap its own."""
    key = paths.key(folder)
    return [Link("inside", "job", path) for path in (key, *paths.ancestors(key)) if path]


def require_folder(jenkins: Controller, folder: str) -> None:
    if not folder:
        return
    found = jenkins.rest.get_json(routes.item(folder), "views[name]")
    if found is None:
        raise NotReady(
            f"there is no folder '{folder}' that this login can see; declare `folder: {folder}`, "
            "or mend the path"
        )
    if "views" not in found:
        raise ResourceError(f"'{folder}' is a job and not a folder; mend the path")
