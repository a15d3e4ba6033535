"""The items whose mark names another path than their own: renamed, moved or copied by hand."""

from __future__ import annotations

from dataclasses import dataclass, replace

from jenkins_cm.controller import Controller
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import listing
from jenkins_cm.resources.jobs.ownership import OwnerMark, mark_in
from jenkins_cm.resources.turn import Turn


@dataclass(frozen=True, slots=True)
class Stray:
    path: str
    mark: OwnerMark
    in_a_copy: bool
    """It came with a copy of its folder, and the folder that was copied is still there."""

    def after_move(self, old: str, new: str) -> Stray:
        return replace(self, path=paths.rebased(self.path, {paths.key(old): new}))


def list_strays(jenkins: Controller) -> list[Stray]:
    items = listing(jenkins)
    existing = {paths.key(item.path) for item in items}
    copied_from: dict[str, str] = {}
    found = []
    for item in items:
        if (mark := mark_in(item.description)) is None or mark.is_for(item.path):
            continue
        originals = filter(None, map(copied_from.get, paths.ancestors(item.path)))
        in_a_copy = any(paths.within(mark.item, original) for original in originals)
        found.append(Stray(item.path, mark, in_a_copy))
        if paths.key(mark.item) in existing:
            copied_from[item.path] = mark.item
    return found


def _by_marks(
    jenkins: Controller,
) -> tuple[dict[str, str], dict[str, str], set[str], dict[str, str]]:
    """By key: each item's path, the path in its mark, those in place, and those moved."""
    items = listing(jenkins)
    live = {paths.key(item.path): item.path for item in items}
    marks = {paths.key(i.path): paths.key(m.item) for i in items if (m := mark_in(i.description))}
    in_place = {at for at, home in marks.items() if at == home}
    copies = {at for at, home in marks.items() if at != home and home in in_place}
    moved = {
        at: home
        for at, home in marks.items()
        if at != home and copies.isdisjoint((at, *paths.ancestors(at)))
    }
    return live, marks, in_place, moved


def whereabouts(turn: Turn, path: str) -> list[str]:
    """The items that may be the one from this path, by the marks on, in or around them."""
    live, marks, in_place, moved = turn.shared(__name__, lambda: _by_marks(turn.jenkins))
    key = paths.key(path)
    for old in (key, *paths.ancestors(key)):
        if old in in_place:
            break
        # A folder that has no mark is known by the marks of what is in it.
        places = [at for at, home in moved.items() if home == old] or [
            folder
            for at, home in moved.items()
            if paths.within(home, old) and not paths.within(at, old)
            for folder in paths.ancestors(at)
            if folder not in marks and not paths.within(old, folder)
        ]
        if places:
            found = (live.get(paths.rebased(key, {old: at})) for at in dict.fromkeys(places))
            return list(filter(None, found))
    return []
