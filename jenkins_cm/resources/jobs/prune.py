"""Finds what a manifest's owner once made, and no longer declares."""

from __future__ import annotations

from jenkins_cm.errors import IncompleteDeclaration, ResourceError
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.deletion import owner_of
from jenkins_cm.resources.jobs.live_items import LiveItems, listing
from jenkins_cm.resources.jobs.renaming import Names
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.turn import Turn

_FAMILIES = ("job", "view", "credentials")
"""Those whose declarations keep an item from being pruned."""
LEAST_LIMIT = 5
LIMIT_SHARE = 10
"""With no `limit`, a run may prune one in this many of the owner's items, or `LEAST_LIMIT`."""


def orphans(turn: Turn, *, limit: int | None, force: bool) -> list[str]:
    """Their paths, children before their folder."""
    if gap := turn.gap(*_FAMILIES):
        raise IncompleteDeclaration(gap)
    if turn.owner is None:
        raise ResourceError("pruning needs to know which jobs are this manifest's; set `owner`")
    names = Names.of(turn)
    unmoved = {paths.key(old): new for new, old in LiveItems.of(turn).unmoved.items()}
    needed = _needed_folders(turn, names)
    found: list[str] = []
    strangers: dict[str, list[str]] = {}
    owned = 0
    for item in reversed(listing(turn.jenkins)):
        ours = owner_of(item, names) == turn.owner
        owned += ours
        # In a plan the renames are still to come, and an item is judged by where it will be.
        will_move = paths.rebased(item.path, unmoved) != item.path
        path = names.forward(item.path) if will_move else item.path
        key = paths.key(path)
        if key in needed or not names.absent.isdisjoint((key, *paths.ancestors(key))):
            continue
        if ours and (gap := turn.gap("job", identity=key)):
            turn.warn(f"'{path}' is not pruned, since {gap}")
            ours = False
        if ours and (will_move or not names.is_leaving(path)):
            if key not in strangers:
                found.append(path)
                continue
            turn.warn(f"the folder '{path}' is not pruned: it holds {some(strangers[key])}")
        else:
            for folder in paths.ancestors(key):
                strangers.setdefault(folder, []).insert(0, path)
    most = max(LEAST_LIMIT, owned // LIMIT_SHARE) if limit is None else limit
    if len(found) > most and not force:
        raise ResourceError(
            f"{len(found)} of the {owned} items of '{turn.owner}' would be pruned "
            f"({some(found[::-1])}), and the limit is {most}, so none is; if that is meant, pass "
            "--force or raise `prune: {limit: N}`"
        )
    return found


def _needed_folders(turn: Turn, names: Names) -> set[str]:
    """All that is declared, and each folder that something declared lives in."""
    homes = [
        *names.present,
        *(paths.parent(view.name) for view in turn.declared("view") if not view.absent),
        *(each.text("store") or "" for each in turn.declared("credentials") if not each.absent),
    ]
    return {path for home in map(paths.key, homes) for path in (home, *paths.ancestors(home))}
