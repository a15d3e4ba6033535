"""The running account of one run: what each step came to, and what that means for the next."""

from __future__ import annotations

import enum
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jenkins_cm.graph.group import Group
from jenkins_cm.graph.order import Audience
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.manifest.inputs import names_secret
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.turn import Part
from jenkins_cm.run.effects import Effects
from jenkins_cm.run.fleet import Fleet
from jenkins_cm.run.journal import Journal
from jenkins_cm.run.load import Manifest
from jenkins_cm.state import OwedRefreshes
from jenkins_cm.state.owed import Promise, Target


class Pending(enum.IntFlag):
    """In a plan: the kinds of change that a step comes after, and that have not been made."""

    NOTHING = 0
    ANYTHING = 1
    FILE = 2
    COMMAND = 4


@dataclass(slots=True)
class Shared:
    """One thing that steps of several controllers manage. The first to arrive does the work."""

    steps: list[Step]
    lock: threading.Lock = field(default_factory=threading.Lock)
    leader: Step | None = None
    wanted: tuple[Resource, list[bytes | None]] | None = None


class _Notified:
    """The listeners that are owed a refresh already, so that N senders and M of them cost N + M."""

    def __init__(self) -> None:
        self._audiences: set[Audience] = set()
        self._groups: set[int] = set()
        self._groups_of: dict[Step, list[int]] = defaultdict(list)
        self._lock = threading.Lock()

    def rest(self, audiences: list[Audience]) -> tuple[list[Audience], list[Group]]:
        new = [each for each in audiences if each not in self._audiences]
        return new, [
            group for each in new for group in each.groups if id(group) not in self._groups
        ]

    def add(self, audiences: list[Audience], groups: list[Group]) -> None:
        with self._lock:
            self._groups.update(map(id, groups))
            for group in groups:
                for step in group:
                    self._groups_of[step].append(id(group))
            whole = (a for a in audiences if self._groups.issuperset(map(id, a.groups)))
            self._audiences.update(whole)

    def remove(self, step: Step) -> None:
        with self._lock:
            if groups := self._groups_of.pop(step, None):
                self._groups.difference_update(groups)
                self._audiences.clear()


class RunState:
    def __init__(
        self, manifest: Manifest, fleet: Fleet, journal: Journal, *, planning: bool
    ) -> None:
        self.fleet, self.journal, self.planning = fleet, journal, planning
        self.place: dict[int, int] = {}
        self.results: dict[Step, ResourceResult] = {}
        self.followers: set[Step] = set()
        self.parts: dict[Step, Part] = {}
        self.secret: set[Step] = set()
        self.blocked: dict[int, str] = {}
        """For a node whose dependents must be skipped: the resource that failed."""
        self.pending: dict[int, Pending] = {}
        self.pending_on: dict[str, Pending] = defaultdict(lambda: Pending.NOTHING)
        """For each controller: all that is pending so far, whether or not an edge says so."""
        self.effects = Effects()
        self.unwanted: set[Step] = set()
        """Those whose `when` was false."""
        self._owed = OwedRefreshes(fleet.state, manifest.catalog.document.path)
        self._would_owe: set[Step] = set()
        self.yielded: dict[Step, list[dict[str, Any]]] = {}
        """What sources have given in their turns, until the manifest has it."""
        self._shared: dict[tuple[str, ...], Shared] = {}
        self._lock = threading.Lock()
        self.follow(manifest)
        fleet.delegates.update(step.target for step in self.graph.steps)
        fleet.runaways.update(manifest.catalog.settled.runaways)
        fleet.facts.empty_loops = manifest.catalog.empty_loops
        if manifest.filtered:
            fleet.disk.secret.update(self._secret_files_left_out())

    def follow(self, manifest: Manifest) -> None:
        """Go on with this manifest, which has all the steps of the one before it."""
        self.manifest, self.graph = manifest, manifest.graph
        self._notified = _Notified()
        done = {step.index: self.place[step.index] for step in self.results}
        places = enumerate(self.graph.order, max(done.values(), default=-1) + 1)
        self.place = {node: place for place, node in places} | done
        self._families: dict[tuple[str | None, str], list[Step]] = defaultdict(list)
        things: dict[tuple[str, ...], list[Step]] = defaultdict(list)
        for step in self.graph.steps:
            self._families[None if step.path else step.target, step.family].append(step)
            if not step.kind.labelled and not step.ruled_out:
                things[step.thing].append(step)
        for thing, steps in things.items():
            if len(steps) > 1:
                self._shared.setdefault(thing, Shared(steps)).steps = steps
        self._steps = {id(step.declared): step for step in self.graph.steps}
        self._unknown = [
            Gap(
                f"the resources that {step.ref} declares are not known",
                step.kind.yields,
                step.target,
            )
            for step in manifest.catalog.unexpanded
        ]

    def _secret_files_left_out(self) -> Iterator[Path]:
        """They have no turn in which to be found secret, and a selected resource may read them."""
        for step in self.graph.steps:
            if step.path and step not in self.manifest.chosen:
                sources = (step, *self.graph.parts.get(step, ()))
                if any(names_secret(each, self.manifest.catalog) for each in sources):
                    yield step.path

    def tells_causes(self, step: Step) -> bool:
        """Whether it is a thing on a controller that an entry of a manifest declares."""
        kind, declared = step.kind, step.entry >= 0 and not self.journal.undoes
        return declared and kind.needs_controller and not (kind.labelled or kind.implicit)

    def reach(self, step: Step) -> Collection[str]:
        """The controllers that may feel what it does."""
        return self.fleet.controllers if step.relations.run_once else {step.controller, step.target}

    def leave_pending(self, step: Step, kinds: Pending) -> None:
        with self._lock:
            for controller in self.reach(step):
                self.pending_on[controller] |= kinds

    def shared_by(self, step: Step) -> Shared | None:
        return self._shared.get(step.thing) if self._shared and not step.kind.labelled else None

    def family(self, controller: str, family: str) -> list[Step]:
        return self._families.get((controller, family)) or self._families.get((None, family), [])

    def gap(
        self, controller: str | None, families: Collection[str], identity: str | None = None
    ) -> Gap | None:
        """The first sign that some resources of these families were not read."""
        gaps = (*self.manifest.catalog.disk.gaps, *self.fleet.disk.gaps, *self._unknown)
        found = (gap for gap in gaps if gap.identity in (None, identity))
        return next((gap for gap in found if gap.may_hide(controller, families)), None)

    def step_of(self, declared: Declared) -> Step | None:
        return self._steps.get(id(declared))

    def owed_before(self, step: Step) -> bool:
        """Whether the state directory holds a refresh for it."""
        return step.kind.refreshable and self._target(step) in self._owed

    def refresh_due(self, step: Step) -> bool:
        return step in self._would_owe or self.owed_before(step)

    def would_notify(self, source: Step) -> None:
        audiences, groups = self._listeners(source)
        self._would_owe.update(*groups)
        self._notified.add(audiences, groups)

    @contextmanager
    def notifying(self, source: Step) -> Iterator[Promise]:
        """Around a write: its subscribers are owed a refresh before it is sent."""
        audiences, groups = self._listeners(source)
        listeners = {step for group in groups for step in group}
        with self._owed.promise(map(self._target, listeners)) as promise:
            yield promise
        if promise.kept:
            self._notified.add(audiences, groups)

    def settle(self, step: Step) -> None:
        self._notified.remove(step)
        self._owed.settle(self._target(step))

    def _listeners(self, source: Step) -> tuple[list[Audience], list[Group]]:
        shared = self.shared_by(source)
        senders = shared.steps if shared else [source]
        return self._notified.rest(
            [a for each in senders for a in self.graph.notifies.get(each, ())]
        )

    def _target(self, step: Step) -> Target:
        # Which controller is first for `run_once` depends on --limit.
        names = self.fleet.controllers if step.relations.run_once else [step.controller]
        controller = next(iter(names))
        return f"{controller} {self.fleet.controllers[controller].key}", step.ref
