"""Finds the items that are live and not declared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from jenkins_cm.errors import IncompleteDeclaration, ResourceError
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.deletion import owner_of
from jenkins_cm.resources.jobs.live_items import Listed, listing
from jenkins_cm.resources.jobs.ownership import mark_in
from jenkins_cm.resources.jobs.renaming import Names, is_missed, moves_back, planned_moves
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared

_FAMILIES = ("job", "view", "credentials")
"""Those whose declarations keep an item from being pruned."""


def undeclared_items(
    turn: Turn, survey: Survey, removal: Callable[[str], Callable[[], Resource]]
) -> Iterator[Undeclared]:
    """Children before their folder."""
    if gap := turn.gap(*_FAMILIES):
        raise IncompleteDeclaration(gap)
    if survey.own_only and turn.owner is None:
        raise ResourceError("pruning needs to know which jobs belong to this manifest; set `owner`")
    names, items = Names.of(turn), list(_as_they_will_be(turn))
    needed = _needed_folders(turn, names)
    needed |= _with_folders(path for _, path, _ in items if survey.allows(f"job:{path}"))
    staying: dict[str, list[str]] = {}

    def is_sought(path: str, owner: str | None) -> bool:
        if owner is not None or survey.own_only:
            return owner == turn.owner
        return not belongs_to_another(turn, path)

    among = sum(is_sought(path, owner) for _, path, owner in items)
    for item, path, owner in reversed(items):
        key = paths.key(path)
        if key in needed or not names.absent.isdisjoint((key, *paths.ancestors(key))):
            continue
        obstacle = None
        if is_sought(path, owner) and (path != item.path or not names.is_leaving(path)):
            obstacle = turn.gap("job", identity=key)
            if owner is None and is_missed(turn, mark := mark_in(item.description)) and mark:
                obstacle = f"it was renamed from {mark.item}, which is declared"
            if not obstacle and key in staying:
                obstacle = f"it holds {some(staying[key])}"
            yield Undeclared("job", path, obstacle or removal(path), among)
            if not obstacle:
                continue
        for folder in paths.ancestors(key):
            staying.setdefault(folder, []).insert(0, path)


def belongs_to_another(turn: Turn, path: str) -> bool:
    """Whether the nearest mark at or around a path is that of another manifest."""

    def owners() -> dict[str, str]:
        return {paths.key(path): owner for _, path, owner in _as_they_will_be(turn) if owner}

    marked, key = turn.shared(belongs_to_another, owners), paths.key(path)
    nearest = next((marked[at] for at in (key, *paths.ancestors(key)) if at in marked), None)
    return nearest not in (None, turn.owner)


def paths_after_moves(turn: Turn) -> Callable[[str], str]:
    """Maps a live path to the one after the renames that a plan has found due and has not made."""
    names, planned, back = Names.of(turn), planned_moves(turn), moves_back(turn)

    def will_be(live: str) -> str:
        if (path := paths.rebased(live, planned)) != live and names.is_leaving(live):
            return names.forward(live)
        return home if (home := paths.rebased(live, back)) != live else path

    return will_be


def _as_they_will_be(turn: Turn) -> Iterator[tuple[Listed, str, str | None]]:
    """Each item, its path and its owner."""
    names, will_be = Names.of(turn), paths_after_moves(turn)
    for item in turn.shared(_as_they_will_be, lambda: listing(turn.jenkins)):
        path = will_be(item.path)
        owner = owner_of(item, names) or owner_of(Listed(path, item.description), names)
        yield item, path, owner


def _needed_folders(turn: Turn, names: Names) -> set[str]:
    """All that is declared, and each folder that something declared lives in."""
    return _with_folders(
        [
            *names.present,
            *(paths.parent(view.name) for view in turn.declared("view") if not view.absent),
            *(one.text("store") or "" for one in turn.declared("credentials") if not one.absent),
        ]
    )


def _with_folders(homes: Iterable[str]) -> set[str]:
    return {path for home in map(paths.key, homes) for path in (home, *paths.ancestors(home))}
