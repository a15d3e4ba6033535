"""The facts of one run."""

from __future__ import annotations

import threading
from collections import defaultdict
from dataclasses import dataclass

from jenkins_cm.manifest.deferred import NotYet
from jenkins_cm.manifest.scope import ANY_FACT, Fact
from jenkins_cm.manifest.steps import Step


@dataclass(frozen=True, slots=True)
class _Version:
    place: int
    setter: Step
    fact: Fact | None
    """None if it cannot be known, as the result of a command in a plan."""


class Facts:
    """Controllers run side by side, so a fact keeps each value that it is given, and a reader gets
    the last one before its own place in the order. No race can then change what it reads.
    """

    def __init__(self) -> None:
        self._versions: dict[str, dict[str, list[_Version]]] = defaultdict(dict)
        self._lock = threading.Lock()

    def set(self, controller: str, name: str, fact: Fact | None, setter: Step, place: int) -> None:
        with self._lock:
            versions = self._versions[controller].setdefault(name, [])
            versions.append(_Version(place, setter, fact))

    def get(self, controller: str, name: str, reader: Step | None, place: float) -> Fact | None:
        with self._lock:
            known = self._versions[controller]
            versions = [*known.get(name, ()), *known.get(ANY_FACT, ())]
        visible = [each for each in versions if _visible(each, reader, place)]
        if not visible:
            return None
        last = sorted(visible, key=lambda version: version.place)[-1]
        if last.fact is None:
            raise NotYet(f"it needs a value from {last.setter.ref}, which has not run")
        return last.fact

    def names(self, controller: str, reader: Step | None, place: float) -> list[str]:
        with self._lock:
            return sorted(
                name
                for name, versions in self._versions[controller].items()
                if any(_visible(each, reader, place) for each in versions)
            )

    def of_loop(self, controller: str, name: str, setter: Step) -> list[Fact | None]:
        """What earlier items of the setter's loop have set."""
        with self._lock:
            versions = list(self._versions[controller].get(name, ()))
        same = (setter.entry, setter.controller)
        return [
            version.fact
            for version in sorted(versions, key=lambda version: version.place)
            if (version.setter.entry, version.setter.controller) == same
            and version.setter is not setter
        ]


def _visible(version: _Version, reader: Step | None, place: float) -> bool:
    setter = version.setter
    beside = reader and setter.entry == reader.entry and setter.controller != reader.controller
    return version.place < place and not beside
