"""Which of a tree's undeclared files may be removed."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from jenkins_cm.local_paths import shown
from jenkins_cm.resources.local.wanted import Wanted
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.turn import Turn

_MOST_LINKS = 40


class Purge:
    """One pass over one tree. `reason` says why nothing at all may be removed, if that is so."""

    def __init__(self, turn: Turn, reason: str | None) -> None:
        self._turn, self._reason = turn, reason
        self._kept: list[str] = []

    def removals(self, path: Path) -> list[Wanted]:
        """Each file by itself, so that each is reported. A link is never followed."""
        inputs, on_the_way = self._inputs
        if self._reason or place_of(path) in inputs:
            self._kept.append(shown(path))
            return []
        needed, found = place_of(path) in on_the_way, []
        if path.is_dir() and not path.is_symlink():
            found = [w for name in sorted(os.listdir(path)) for w in self.removals(path / name)]
        elif needed:
            self._kept.append(shown(path))
        return found if needed else [*found, Wanted(path, "absent")]

    def report(self) -> None:
        if self._kept and self._reason:
            self._turn.warn(f"nothing was purged, since {self._reason}")
        elif self._kept:
            self._turn.warn(f"not purged, since this run uses them: {some(self._kept)}")

    @cached_property
    def _inputs(self) -> tuple[set[Path], set[Path]]:
        """Where the inputs are, and each folder and link that leads to one."""
        routes = [
            list(route_to(path)) for path in self._turn.local.inputs() if "\0" not in str(path)
        ]
        ends = {route[-1] for route in routes if route}
        return ends, {place for route in routes if os.path.exists(route[-1]) for place in route}


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a loop of links."""
    return Path(os.path.realpath(path))


def place_of(path: Path) -> Path:
    """The one spelling of a path. If it is a link, that of the link itself."""
    return real(path.parent) / path.name


def route_to(path: Path) -> Iterator[Path]:
    """Each folder and link that the system passes to open an absolute path, and then its end."""
    here, ahead, links = Path("/"), deque(path.parts), 0
    while ahead:
        name = ahead.popleft()
        here = here.parent if name == ".." else here / name
        yield here
        if os.path.islink(here) and (links := links + 1) <= _MOST_LINKS:
            ahead.extendleft(reversed(here.readlink().parts))
            here = here.parent
