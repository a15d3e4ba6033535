"""Finding an item elsewhere, by `renamed_from` or by its mark, and bringing it to its path."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from jenkins_cm.controller import Rest
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import LiveItems
from jenkins_cm.resources.jobs.ownership import OwnerMark, unmark
from jenkins_cm.resources.jobs.strays import Stray, list_strays
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.providers.xml.declaration import LiveConfig
from jenkins_cm.resources.turn import Turn

_IDLE_CHECKS = 12
"""A build holds its executor for a moment after its end, while it is saved."""
_IN_TRANSIT = ".jenkins-cm-moving-"


@dataclass(frozen=True, slots=True)
class Names:
    """What the manifest says of paths on one controller, all by `paths.key`."""

    present: frozenset[str]
    absent: frozenset[str]
    renames: dict[str, str]
    """The declared path of each earlier one."""
    origins: dict[str, str]
    """The earlier path of each declared one."""

    @classmethod
    def of(cls, turn: Turn) -> Names:
        def collect() -> Names:
            entries = turn.declared("job")
            moves = [
                (paths.tidy(old), paths.tidy(entry.name))
                for entry in entries
                if (old := entry.text("renamed_from")) and not entry.absent
            ]
            return cls(
                frozenset(paths.key(entry.name) for entry in entries if not entry.absent),
                frozenset(paths.key(entry.name) for entry in entries if entry.absent),
                {paths.key(old): new for old, new in moves},
                {paths.key(new): old for old, new in moves},
            )

        return turn.shared(__name__, collect)

    def forward(self, path: str) -> str:
        """The path once every declared rename is done."""
        if paths.key(path) in self.present:
            return path
        moved = paths.rebased(path, self.renames)
        # A job's `renamed_from` may spell its folder the new way, so its own rename comes second.
        return paths.rebased(moved, self.renames)

    def carried(self, path: str) -> str:
        """The path once the folders around it are renamed."""
        return paths.join(paths.rebased(paths.parent(path), self.renames), paths.leaf(path))

    def is_leaving(self, path: str) -> bool:
        """Whether a declared rename takes the item away from this path."""
        return paths.key(self.forward(path)) != paths.key(path) or _IN_TRANSIT in path


class Strays:
    """Listed when the first item is found missing. Use it while holding `LiveItems.moving`."""

    def __init__(self) -> None:
        self._by_home: dict[str, list[Stray]] | None = None
        self.going_back: dict[str, str] = {}
        """The declared paths for which one was chosen, by their keys."""

    @classmethod
    def of(cls, turn: Turn) -> Strays:
        return turn.shared((__name__, "strays"), cls)

    def marked_as(self, turn: Turn, path: str) -> list[Stray]:
        if self._by_home is None:
            names, found = Names.of(turn), list_strays(turn.jenkins)
            self._by_home = {}
            for stray in found:
                home = paths.key(names.forward(stray.mark.item))
                self._by_home.setdefault(home, []).append(stray)
        return self._by_home.get(paths.key(path), [])

    def follow(self, old: str, new: str) -> None:
        """This run has moved an item, with all that is in it."""
        for strays in (self._by_home or {}).values():
            strays[:] = (stray.after_move(old, new) for stray in strays)


def locate_by_mark(turn: Turn, path: str, owners: Collection[str | None]) -> LiveConfig | None:
    """For a declared path at which nothing is: the item that someone took away from there."""
    items, names, strays = LiveItems.of(turn), Names.of(turn), Strays.of(turn)
    with items.moving:
        items.unmoved.pop(paths.key(path), None)
        found = []
        for stray in strays.marked_as(turn, path):
            if stray.mark.owner not in owners or _has_an_entry(turn, stray.path, names):
                continue
            if stray.in_a_copy:
                turn.warn(
                    f"'{stray.path}' has this item's owner mark, but is left alone as part of a "
                    "copied folder; use `renamed_from` to move it here"
                )
            # The listing may be old by now.
            elif (live := items.fresh(stray.path)) and unmark(live.parsed()) == stray.mark:
                found.append(live)
        if len(found) > 1:
            raise ResourceError(
                "it is missing, and several items have its owner mark: "
                f"{some([live.name for live in found])}. Copying an item also copies the mark. To "
                "move one back, add `renamed_from` with its path; to create a new item, remove "
                "the mark from their descriptions"
            )
        if not found:
            return None
        items.unmoved[paths.key(path)] = found[0].name
        strays.going_back[paths.key(path)] = path
        return found[0]


def planned_moves(turn: Turn) -> dict[str, str]:
    """For `paths.rebased`: the renames and moves back that are planned and not done."""
    return {paths.key(at): new for new, at in dict(LiveItems.of(turn).unmoved).items()}


def moves_back(turn: Turn) -> dict[str, str]:
    """Those of `planned_moves` that undo a move made by hand."""
    back, unmoved = Strays.of(turn).going_back, dict(LiveItems.of(turn).unmoved)
    return {paths.key(at): back[key] for key, at in unmoved.items() if key in back}


def is_missed(turn: Turn, mark: OwnerMark | None) -> bool:
    """Whether it is our mark for a declared path with no item, whose entry may move it back."""
    items, names = LiveItems.of(turn), Names.of(turn)
    if mark is None or mark.owner != turn.owner or paths.key(mark.item) not in names.present:
        return False
    return items.find(turn, items.place(mark.item)) is None


def _has_an_entry(turn: Turn, path: str, names: Names) -> bool:
    """Whether the manifest says what becomes of the item that is now at this path."""
    key = paths.key(names.forward(paths.rebased(path, planned_moves(turn))))
    return key in names.present or key in names.absent


def locate(turn: Turn, old: str, new: str, home: str) -> LiveConfig | None:
    """The item at `home`, which is where `new` is now; or else the one that is to go there."""
    items, names = LiveItems.of(turn), Names.of(turn)
    if paths.key(old) in names.present:
        raise ResourceError(
            f"renamed_from names '{old}', which is still declared; apply the rename first, then "
            "remove renamed_from and use the name again"
        )
    with items.moving:
        items.unmoved.pop(paths.key(new), None)
        live = items.find(turn, home)
        if live is None and (live := _earlier(turn, old, new, home, interrupted=True)):
            items.unmoved[paths.key(new)] = live.name
            return live
        doomed = paths.key(old) in names.absent
        if live and not doomed and (other := _earlier(turn, old, new, home, interrupted=False)):
            turn.warn(
                f"'{other.name}' exists too, so nothing is renamed and it is left alone; "
                "delete one of the two, or remove renamed_from"
            )
        return live


def rename(turn: Turn, find: Callable[[], LiveConfig | None], new: str, home: str) -> LiveConfig:
    """Bring the item home, and read it there."""
    items = LiveItems.of(turn)
    with items.moving:
        # Its old folder may have been renamed since its turn began.
        live = find()
        lost = None
        try:
            if live:
                _await_idle(turn, live.name, home)
                _move(turn.jenkins.rest, live.name, home)
        except OutcomeUnknown as error:
            lost = error
        finally:
            items.unmoved.pop(paths.key(new), None)
            for path in (live.name if live else home, home):
                items.forget(path)
        if (moved := items.fresh(home)) is None:
            raise lost or ResourceError(f"the rename was accepted, but there is no '{home}'")
        if live:
            Strays.of(turn).follow(live.name, moved.name)
        return moved


def _earlier(turn: Turn, old: str, new: str, home: str, *, interrupted: bool) -> LiveConfig | None:
    items, names = LiveItems.of(turn), Names.of(turn)
    places = [old, items.place(old), items.place(names.carried(old))]
    for folder in paths.ancestors(old):
        # `old` may spell its folder the new way, and that folder's turn may be yet to come.
        if (before := names.origins.get(paths.key(folder))) and not items.exists(turn, folder):
            places.append(before + old[len(folder) :])
    if interrupted and _takes_two_steps(old, new):
        places += [paths.join(paths.parent(at), _transit_name(new)) for at in (*places, home)]
    for place in dict.fromkeys(places):
        if paths.key(place) != paths.key(home) and (live := items.find(turn, place)):
            return live
    return None


def _await_idle(turn: Turn, at: str, home: str) -> None:
    """A move reads the builds from disk again, and misses one that has ended and is not saved."""
    if paths.key(paths.parent(at)) == paths.key(paths.parent(home)):
        return
    for _ in range(_IDLE_CHECKS):
        running = [job for job in turn.jenkins.rest.jobs_on_executors() if paths.within(job, at)]
        if not running:
            return
        turn.pause(0.25)
    raise ResourceError(
        f"'{running[0]}' is building, and a move could lose that build; run again when it has ended"
    )


def _move(rest: Rest, at: str, home: str) -> None:
    """Jenkins renames within a folder and moves under the same name, but not both at once.

    In between, the item has a name that nothing else can have. So neither step can collide, and
    the next run knows a half-finished move from somebody else's job.
    """
    if _takes_two_steps(at, home) and paths.leaf(at) != _transit_name(home):
        rest.rename_item(at, _transit_name(home))
        at = paths.join(paths.parent(at), _transit_name(home))
    if paths.key(paths.parent(at)) != paths.key(paths.parent(home)):
        rest.move_item(at, paths.parent(home))
        at = paths.join(paths.parent(home), paths.leaf(at))
    if paths.key(at) != paths.key(home):
        rest.rename_item(at, paths.leaf(home))


def _takes_two_steps(old: str, new: str) -> bool:
    old, new = paths.key(old), paths.key(new)
    return paths.parent(old) != paths.parent(new) and paths.leaf(old) != paths.leaf(new)


def _transit_name(new: str) -> str:
    # Not `paths.key`: the name may be on a controller already, from a move that was cut short.
    return paths.leaf(new) + _IN_TRANSIT + hashlib.sha256(new.lower().encode()).hexdigest()[:8]
