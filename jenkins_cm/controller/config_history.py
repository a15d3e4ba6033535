"""Who last saved something, as the Job Config History plugin has recorded it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jenkins_cm.controller.controller import Controller

_PLUGIN = "jobConfigHistory"


def last_saver(jenkins: Controller, route: str) -> str | None:
    """Of the item or node at a route. The plugin has no such page for anything else."""
    if not _is_running(jenkins):
        return None
    found = jenkins.rest.get_json(f"{route}{_PLUGIN}/", f"{_PLUGIN}[userID]{{0,1}}") or {}
    return _first(found.get(_PLUGIN, ()))


def last_saver_of_file(jenkins: Controller, name: str) -> str | None:
    """Of a file of settings in Jenkins' home, by its name less `.xml`."""
    if not _is_running(jenkins):
        return None
    found = jenkins.rest.get_json(f"{_PLUGIN}/", "configs[job,userID]") or {}
    return _first([each for each in found.get("configs", ()) if each.get("job") == name])


def _is_running(jenkins: Controller) -> bool:
    overview = jenkins.overview()
    return bool(overview and _PLUGIN in overview.running)


def _first(newest_first: list[dict[str, Any]]) -> str | None:
    return next((each.get("userID") for each in newest_first), None)
