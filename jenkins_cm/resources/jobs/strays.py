"""The items whose mark names another path than their own: renamed, moved or copied by hand."""

from __future__ import annotations

from dataclasses import dataclass, replace

from jenkins_cm.controller import Controller
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import listing
from jenkins_cm.resources.jobs.ownership import OwnerMark, mark_in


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
