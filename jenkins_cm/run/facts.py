"""The facts of one run."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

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
        self._lock = threading.Lock()

    def set(
        self, controller: str, name: str, fact: FactValue | None, setter: Step, place: int
    ) -> None:
        with self._lock:
            versions = self._versions[controller].setdefault(name, [])
            versions.append(_Version(place, setter, fact))

    def get(
        self, controller: str, name: str, reader: Step | None, place: float
    ) -> FactValue | None:
        with self._lock:
            known = self._versions[controller]
            versions = [*known.get(name, ()), *known.get(ANY_FACT, ())]
        visible = [each for each in versions if _visible(each, reader, place)]
        if not visible:
            return self.empty_loops.get((controller, name))
        last = sorted(visible, key=lambda version: version.place)[-1]
        if last.setter.item is NO_ITEM or last.setter.declared.text("register") != name:
            return _known(last)
        loop = (last.setter.entry, last.setter.controller)
        return _of_loop([v for v in visible if (v.setter.entry, v.setter.controller) == loop])

    def names(self, controller: str, reader: Step | None, place: float) -> list[str]:
        with self._lock:
            return sorted(
                name
                for name, versions in self._versions[controller].items()
                if any(_visible(each, reader, place) for each in versions)
            )


def _known(version: _Version) -> FactValue:
    if version.fact is None:
        error = Withheld if version.setter.relations.noop else NotYet
        raise error(f"it needs a value from {version.setter.ref}, which has not run")
    return version.fact


def _of_loop(versions: list[_Version]) -> FactValue:
    """What a loop registers: the last result of an item that ran, and all under `results`.

    Gathered when it is read, since items that run side by side may finish in any order.
    """
    in_order = sorted(versions, key=lambda version: version.setter.index)
    facts = {version.setter: _known(version) for version in in_order}
    results = [{**fact.value, "item": setter.item} for setter, fact in facts.items()]
    ran = [result for result in results if not result["skipped"]]
    overall = {key: any(each[key] for each in results) for key in ("changed", "failed")}
    value = {**(ran or results)[-1], **overall, "results": results}
    return FactValue(value, any(fact.secret for fact in facts.values()))


def _visible(version: _Version, reader: Step | None, place: float) -> bool:
    setter = version.setter
    beside = reader and setter.entry == reader.entry and setter.controller != reader.controller
    return version.place < place and not beside
