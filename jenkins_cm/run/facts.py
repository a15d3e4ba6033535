"""The facts of one run."""

from __future__ import annotations

import threading
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from jenkins_cm.manifest.deferred import NotYet, Withheld
from jenkins_cm.manifest.resolver import NO_ITEM
from jenkins_cm.manifest.scope import ANY_FACT, FactValue
from jenkins_cm.manifest.steps import Step


@dataclass(frozen=True, slots=True)
class _Version:
    place: int
    setter: Step
    fact: FactValue | None
    """None if it cannot be known, as the result of a command in a plan."""


class Facts:
    """Controllers run side by side, so a fact keeps each value that it is given, and a reader gets
    the last one before its own place in the order. No race can then change what it reads.
    """

    def __init__(self) -> None:
        self.empty_loops: Mapping[tuple[str, str], FactValue] = {}
        self._versions: dict[str, dict[str, list[_Version]]] = defaultdict(dict)
        self._loops: dict[tuple[str, str], dict[tuple[int, str, int], _Version]] = {}
        """What `_of_loop` has given since a fact was last set."""
        self._lock = threading.Lock()

    def set(
        self, controller: str, name: str, fact: FactValue | None, setter: Step, place: int
    ) -> None:
        with self._lock:
            versions = self._versions[controller].setdefault(name, [])
            insort(versions, _Version(place, setter, fact), key=_place)
            self._loops.pop((controller, name), None)

    def get(
        self, controller: str, name: str, reader: Step | None, place: float
    ) -> FactValue | None:
        with self._lock:
            known = self._versions[controller]
            found = (_last(known.get(key, []), reader, place) for key in (ANY_FACT, name))
            if (last := max(filter(None, found), key=_place, default=None)) is None:
                return self.empty_loops.get((controller, name))
            if last.setter.item is NO_ITEM or last.setter.declared.text("register") != name:
                return _known(last)
            loop = (last.setter.entry, last.setter.controller)
            gathered, key = self._loops.setdefault((controller, name), {}), (*loop, last.place)
            if key not in gathered:
                own = (v for v in known[name] if (v.setter.entry, v.setter.controller) == loop)
                gathered[key] = _of_loop([each for each in own if each.place < place])
            return _known(gathered[key])

    def names(self, controller: str, reader: Step | None, place: float) -> list[str]:
        with self._lock:
            return sorted(
                name
                for name, versions in self._versions[controller].items()
                if any(_visible(each, reader, place) for each in versions)
            )


def _place(version: _Version) -> int:
    return version.place


def _last(versions: list[_Version], reader: Step | None, place: float) -> _Version | None:
    earlier = (versions[at] for at in reversed(range(bisect_left(versions, place, key=_place))))
    return next((each for each in earlier if _visible(each, reader, place)), None)


def _known(version: _Version) -> FactValue:
    if version.fact is None:
        error = Withheld if version.setter.relations.noop else NotYet
        raise error(f"it needs a value from {version.setter.ref}, which has not run")
    return version.fact


def _of_loop(versions: list[_Version]) -> _Version:
    """What a loop registers: the last result of an item that ran, and all under `results`.

    Gathered when it is read, since items that run side by side may finish in any order.
    """
    in_order = sorted(versions, key=lambda version: version.setter.index)
    if unknown := next((version for version in in_order if version.fact is None), None):
        return unknown
    facts = {version.setter: _known(version) for version in in_order}
    results = [{**fact.value, "item": setter.item} for setter, fact in facts.items()]
    ran = [result for result in results if not result["skipped"]]
    overall = {key: any(each[key] for each in results) for key in ("changed", "failed")}
    value = {**(ran or results)[-1], **overall, "results": results}
    secret = any(fact.secret for fact in facts.values())
    return replace(versions[-1], fact=FactValue(value, secret))


def _visible(version: _Version, reader: Step | None, place: float) -> bool:
    setter = version.setter
    beside = reader and setter.entry == reader.entry and setter.controller != reader.controller
    return version.place < place and not beside
