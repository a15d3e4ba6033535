"""Whether an item can come to be at a path: its folder must hold it, and its name be allowed."""

from __future__ import annotations

from jenkins_cm.controller import Call
from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.folders import effects, paths
from jenkins_cm.resources.jobs.live_items import LiveItems
from jenkins_cm.resources.jobs.renaming import Names
from jenkins_cm.resources.turn import Turn

_NAMING = "setting:jenkins/projectNamingStrategy"


def questions(turn: Turn, path: str) -> list[Call]:
    """Only an administrator can ask the naming strategy."""
    overview = turn.jenkins.overview()
    if not (overview and overview.names_restricted) or turn.planned(_NAMING):
        return []
    return [Call("check_name", target="jenkins", folder=paths.parent(path), name=paths.leaf(path))]


def check(turn: Turn, path: str) -> None:
    for call in questions(turn, path):
        if refusal := turn.jenkins.bridge.ask(call):
            raise NotReady(f"the naming strategy refuses it: {refusal}", needs=[_NAMING])
    if not (folder := paths.parent(path)):
        return
    need = effects.thing("folder", folder)
    if (fit := turn.planned(need)) is None:
        fit = LiveItems.of(turn).is_folder(turn, folder)
    if fit is None:
        advice = f"add `folder: {folder}`"
        if paths.key(folder) in Names.of(turn).present:
            advice = "its entry is left out of this run by a filter, `when` or `noop`"
        raise NotReady(f"the folder '{folder}' does not exist; {advice}", needs=[need])
    if not fit:
        raise ResourceError(
            f"'{folder}' cannot hold it, since that is a job or generates its own jobs; fix the "
            "path"
        )
