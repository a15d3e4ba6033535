"""Steps that many others relate to in the same way, as those of a loop or a family."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from jenkins_cm.manifest.steps import Step

T = TypeVar("T")


class Group(list[Step]):
    """Gives the same object whenever it is asked for the same part, so that N steps that each
    follow M others cost N + M. It must be complete before it is first asked.
    """

    @cached_property
    def _known(self) -> dict[Hashable, Any]:
        return {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """`key` stands for all that `make` depends on, apart from the group."""
        if len(self) < 2:
            return make()
        if key not in self._known:
            self._known[key] = make()
        found: T = self._known[key]
        return found

    def where(self, key: Hashable, test: Callable[[Step], object]) -> Group:
        if len(self) == 1:  # By far the most common, as a job's folder is.
            return self if test(self[0]) else Group()

        def part() -> Group:
            found = Group(filter(test, self))
            return self if len(found) == len(self) else found

        return self.once(key, part)

    def near(self, step: Step) -> Group:
        """Those on the step's own controller, and those that run once for all."""
        own = step.controller
        return self.where(("near", own), lambda o: o.controller == own or o.relations.run_once)

    def without(self, step: Step) -> Group:
        inside = step in (self.once("members", lambda: set(self)) if len(self) > 1 else self)
        return Group(other for other in self if other is not step) if inside else self

    def first(self, count: int) -> Iterator[Group]:
        """In a few runs whose lengths are powers of two, which other counts then share."""
        start = 0
        while start < count:
            end = start + (1 << (count - start).bit_length() - 1)
            yield self._run(start, end)
            start = end

    def _run(self, start: int, end: int) -> Group:
        return self.once(("run", start, end), lambda: Group(self[start:end]))
