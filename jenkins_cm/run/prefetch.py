"""Sends the reads of many resources together, ahead of their turns."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from jenkins_cm.controller import Blocked, Call
from jenkins_cm.controller.bridge import REQUEST_CHARS
from jenkins_cm.errors import ControllerError, InputError, JenkinsCmError, ResourceError
from jenkins_cm.manifest.deferred import NotRun, NotYet
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Resource, overrides
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_turn import StepTurn

MOST = 2_000
FEWEST = 8


@dataclass(slots=True)
class _Family:
    """The steps of one family on one controller, in the order of their turns."""

    steps: list[Step]
    lock: threading.Lock = field(default_factory=threading.Lock)
    finished: int = 0
    """How many at the start have had their turn."""
    covered: set[Step] = field(default_factory=set)
    reads: object = None
    """Differs once a command or script has voided what was read."""
    used: int = MOST
    """How many of the last batch had their turn before it was void."""


class Prefetcher:
    def __init__(self, run: RunState) -> None:
        self._run = run
        self._families: dict[tuple[str, str], _Family] = {}
        self._lock = threading.Lock()

    def before(self, step: Step) -> None:
        """Batch the reads of this step and the next of its family, unless that has been done."""
        if not overrides(step.kind, "prefetch"):
            return
        family, context = self._family(step), self._run.fleet.controllers[step.target]
        with family.lock:
            if family.reads is not context.shared:
                family.reads, family.covered = context.shared, set()
            if step not in family.covered:
                batch = self._batch(family, step)
                family.covered.update(batch)
                family.used = 0
                with suppress(ControllerError):  # Each turn then reads by itself.
                    _send([each for each in map(self._rounds, batch) if each], context)
            family.used += 1

    def _family(self, step: Step) -> _Family:
        run, key = self._run, (step.target, "" if step.from_casc else step.family)
        with self._lock:
            if key not in self._families:
                alike = (s for s in run.graph.steps if s.from_casc and s.target == step.target)
                found = run.family(*key) if key[1] else alike
                steps = sorted(found, key=lambda each: run.place[each.index])
                self._families[key] = _Family([each for each in steps if not each.ruled_out])
            return self._families[key]

    def _batch(self, family: _Family, step: Step) -> list[Step]:
        """Where commands keep voiding the reads, a batch stays as small as what is used of it."""
        run, steps = self._run, family.steps
        if step.kind.interdependent:
            return steps
        while family.finished < len(steps) and steps[family.finished] in run.results:
            family.finished += 1
        waiting = (steps[at] for at in range(family.finished, len(steps)))
        others = (
            each
            for each in waiting
            if each in run.manifest.chosen
            and each not in run.results
            and each not in family.covered
        )
        size = min(max(2 * family.used, FEWEST), MOST)
        return list(dict.fromkeys([step, *islice(others, size)]))

    def _rounds(self, step: Step) -> Iterator[Iterable[Call]] | None:
        resource = self._run.manifest.catalog.peek(step) or _by_name(step)
        if resource is None:
            return None
        return resource.prefetch(StepTurn(step, self._run, Pending.NOTHING))


def _by_name(step: Step) -> Resource | None:
    """For one whose values depend on the run. An absent entry reads what has its name."""
    values = step.declared.values
    known = {key: values[key] for key in step.kind.static_attributes if key in values}
    if not step.kind.interdependent:
        with suppress(JenkinsCmError):
            return step.build({**known, "ensure": "absent"})
    return None


def _send(rounds: list[Iterator[Iterable[Call]]], context: ControllerContext) -> None:
    """The calls of a round go with the first read that follows it.

    Those that fill a request go on ahead, so that few at a time hold what they have parsed.
    """
    waiting: list[Iterator[Iterable[Call]]] = []
    calls: list[Call] = []
    size = 0

    def go_on() -> None:
        context.jenkins.bridge.expect(*calls)
        if context.jenkins.administer:
            _send(waiting, context)

    for each in rounds:
        if (own := _next(each)) is None:
            continue
        own_size = sum(len(call.json) for call in own)
        if waiting and size + own_size > REQUEST_CHARS:
            go_on()
            waiting, calls, size = [], [], 0
        waiting.append(each)
        calls += own
        size += own_size
    if waiting:
        go_on()


def _next(rounds: Iterator[Iterable[Call]]) -> list[Call] | None:
    with suppress(ResourceError, InputError, NotYet, NotRun, Blocked):  # Its own turn reports it.
        if (calls := next(rounds, None)) is not None:
            return list(calls)
    return None
