"""`renamed_from`: finding an item under an earlier path, and bringing it to the declared one."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from jenkins_cm.controller import Rest
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import LiveItems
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


def rename(turn: Turn, old: str, new: str, home: str) -> LiveConfig:
    """Bring the item home, and read it there."""
    items = LiveItems.of(turn)
    with items.moving:
        # Its old folder may have been renamed since its turn began.
        live = locate(turn, old, new, home)
        lost = None
        try:
            if live:
                _await_idle(turn, live.name, home)
                _move(turn.jenkins.rest, live.name, home)
        except OutcomeUnknown as error:
            lost = error
        finally:
            items.unmoved.pop(paths.key(new), None)
            for path in (live.name if live else old, home):
                items.forget(path)
        if (moved := items.fresh(home)) is None:
            raise lost or ResourceError(f"the rename was accepted, but there is no '{home}'")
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
