"""Deleting an item. Jenkins takes all that is in a folder with it, so that is looked at first."""

from __future__ import annotations

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import Listed, listing
from jenkins_cm.resources.jobs.ownership import mark_in
from jenkins_cm.resources.jobs.renaming import Names, is_missed, moves_back
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.turn import Turn


def owner_of(item: Listed, names: Names) -> str | None:
    """A mark counts if it is the item's own, before or after a declared rename."""
    mark = mark_in(item.description)
    if mark and (
        mark.is_for(item.path) or paths.key(names.forward(mark.item)) == paths.key(item.path)
    ):
        return mark.owner
    return None


def contents(turn: Turn, folder: str, *, force: bool, final: bool) -> list[str]:
    """What would go with a folder. Raises if any of it may not.

    Until the `final` look, what the manifest removes or moves out by itself counts as gone.
    """
    names, around = Names.of(turn), paths.rebased(folder, moves_back(turn))
    going, foreign, waiting, unknown = [], [], [], []
    for item in listing(turn.jenkins, folder):
        path = paths.rebased(item.path, moves_back(turn))
        owner = owner_of(Listed(path, item.description), names)
        destination = names.forward(path)
        leaving = names.is_leaving(path) and not paths.within(destination, names.carried(around))
        going_back = not paths.within(path, around) or is_missed(turn, mark_in(item.description))
        if leaving or going_back or paths.key(destination) in names.absent:
            waiting += [item.path] * final
        elif owner is not None and owner != turn.owner:
            foreign.append(f"{item.path} (owner '{owner}')")
        elif force or owner is not None:
            going.append(item.path)
        else:
            unknown.append(item.path)
    if foreign:
        raise ResourceError(
            "the folder is not deleted, because it holds items that another manifest owns: "
            f"{some(foreign)}. Have their owner remove or move them"
        )
    if unknown:
        raise ResourceError(
            "the folder is not deleted, because it holds items that the manifest does not "
            f"declare: {some(unknown)}. Declare them absent too, or set `force: true` to delete "
            "them with it"
        )
    if waiting:
        raise ResourceError(
            "the folder is not deleted, because this run has not removed or moved "
            f"{some(waiting)}; apply those too"
        )
    return going
