"""The `Turn` that a resource is given."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from jenkins_cm.controller import Controller
from jenkins_cm.errors import InputError, Location, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.deferred import Deferred, NotRun, NotYet
from jenkins_cm.manifest.entries import template_problems
from jenkins_cm.manifest.files import LocalFiles, MissingFile
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.manifest.inputs import fact_receivers
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.scope import FactValue
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.yaml_reader import read_yaml
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.turn import Local, Part, Turn
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.fleet import RunScope
from jenkins_cm.run.inputs import inputs
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.state import Receipts
from jenkins_cm.state.backups import Backups

T = TypeVar("T")


class StepTurn(LocalFiles, Turn, Local):
    def __init__(self, step: Step, run: RunState, behind: Pending) -> None:
        fleet = run.fleet
        super().__init__(fleet.disk, step.declared.base)
        self._step, self._run, self._fleet = step, run, fleet
        self._place = run.place.get(step.index, len(run.place))
        self._behind = behind
        self.controller_name, self.owner, self.state = (
            step.target,
            fleet.document.owner,
            fleet.state,
        )
        self.refresh_due = run.refresh_due(step)
        self._resolver: Resolver | None = None
        self.secret_attributes: set[str] = set()
        self.read_secret = not run.secret.isdisjoint(run.graph.parts.get(step, ()))
        """It read a file, or has a part, that was made from a secret."""
        self.doubtful = False
        """In a plan: it read a file that a command before it may rewrite."""
        self.empty_file: Path | None = None
        """The last `!file` that held nothing."""
        self.warnings: list[str] = []
        self.lacking: dict[str, None] = {}

    @property
    def resolver(self) -> Resolver:
        if self._resolver is None:
            step, scope = self._step, _StepScope(self, self._run, self._step, self._place)
            redactor = self._fleet.redactor
            self._resolver = Resolver(scope, redactor, step.controller, step.item, step.bindings)
        return self._resolver

    @property
    def hollow(self) -> Mapping[str, str]:
        """That of its resolver, which most turns never need."""
        return self._resolver.hollow if self._resolver else {}

    @property
    def local(self) -> Local:
        return self

    @property
    def allow_restart(self) -> bool:
        return self._context.allow_restart

    @property
    def controller_key(self) -> str:
        return self._context.key

    @property
    def jenkins(self) -> Controller:
        return self._context.jenkins

    @property
    def receipts(self) -> Receipts:
        return self._context.receipts

    @property
    def backups(self) -> Backups:
        return self._context.backups

    @property
    def _context(self) -> ControllerContext:
        return self._fleet.controllers[self.controller_name]

    def comes_after(self, kinds: Pending, *, declared: bool = True) -> bool:
        """`declared`: by an edge, and not merely by its place in the manifest."""
        earlier = Pending.NOTHING if declared else self._run.pending_on[self._step.controller]
        return bool((self._behind or earlier) and (self._behind | earlier) & kinds)

    def read_bytes(self, path: str | Path) -> bytes:
        whole = self.path(path)
        try:
            content = self.disk.read(whole)
        except MissingFile:
            if self.comes_after(Pending.COMMAND, declared=False):
                raise NotYet(f"{shown(whole)} does not exist yet") from None
            raise
        self.doubtful |= self.comes_after(Pending.COMMAND)
        self.read_secret |= self.disk.is_secret(whole)
        return content

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._context.shared.get(key, make)

    def declared(self, family: str, *, ruled_out: bool = True) -> Sequence[Declared]:
        steps = self._run.family(self._step.target, family)
        return [step.declared for step in steps if ruled_out or not step.ruled_out]

    def prepared(self, kind: type[Resource]) -> Any:
        return self._run.manifest.prepared.get(kind)

    def gap(self, *families: str, identity: str | None = None) -> str | None:
        found = self.first_gap(*families, identity=identity)
        return found.reason if found else None

    def first_gap(self, *families: str, identity: str | None = None) -> Gap | None:
        return self._run.gap(None if self._step.path else self._step.target, families, identity)

    def inputs(self) -> Collection[Path]:
        return inputs(self._run.manifest.catalog, self._fleet)

    def manifest_files(self) -> Collection[Path]:
        return self._fleet.document.files

    def will_apply(self, declared: Declared) -> bool:
        step = self._run.step_of(declared)
        if step is None or step not in self._run.manifest.chosen:
            return False
        return not (step.ruled_out or step.when is not None or step.relations.noop)

    def planned(self, thing: str) -> bool | None:
        return self._run.effects.outcome(self._step, thing)

    def parts(self) -> Sequence[Part]:
        run = self._run
        steps = run.graph.parts.get(self._step, ())
        for step in (step for step in steps if step.kind.pure and step not in run.parts):
            result = run.results[step]
            if result.status != "skipped":
                raise NotYet(f"the content of {step.ref} is not known")
            if step not in run.unwanted:
                raise NotRun(f"{step.ref} has no content in this run")
        return [run.parts[step] for step in steps if step in run.parts]

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def lacks(self, path: str) -> None:
        self.lacking[path] = None

    def pause(self, seconds: float) -> None:
        if self._fleet.options.stop.wait(seconds):
            raise ResourceError("the run was stopped while this was waiting")

    def conceal(self, secret: str) -> None:
        self._fleet.redactor.add(secret)

    def is_secret(self, attribute: str | None = None) -> bool:
        if attribute is None:
            return self.read_secret or bool(self.secret_attributes)
        return attribute in self.secret_attributes

    def holds(self, condition: Any, /, **names: Any) -> bool:
        return self.resolver.holds(condition, names)

    def publish(self, name: str, value: Any, *, secret: bool = False) -> None:
        self._set(name, FactValue(value, secret or self.is_secret()))

    def publish_unknown(self) -> None:
        if name := self._step.kind.sets(self._step.declared):
            self._set(name, None)

    def _set(self, name: str, fact: FactValue | None) -> None:
        for controller in fact_receivers(self._step, self._run.manifest.catalog.selected):
            self._fleet.facts.set(controller, name, fact, self._step, self._place)

    def load_vars(self, path: str) -> None:
        self.read_bytes(path)
        if self.doubtful:
            raise NotYet(f"a command before it may rewrite {path}")
        problems: list[Problem] = []
        warnings: list[Problem] = []
        data = read_yaml(self.disk, self.path(path), problems, warnings)
        if data is None:
            data = {}
            self.note_gap(f"{shown(self.path(path))} is empty; write `{{}}` in it if that is meant")
        for warning in warnings:
            self.warn(str(warning))
        if not isinstance(data, dict):
            where = Location(shown(self.path(path)), 1)
            problems.append(Problem(where, "expected a mapping of names to values"))
        if problems := [*problems, *template_problems(data)]:
            raise InputError(problems)
        for name, value in data.items():
            if name not in self._fleet.options.vars:
                self.publish(name, value)

    def environment(self, *, login: bool) -> dict[str, str]:
        declared = self._step.target in self._fleet.controllers
        return self._context.environment(login=login) if declared else {}


class _StepScope(RunScope):
    """In a plan, what an earlier resource would make cannot be read."""

    def __init__(self, turn: StepTurn, run: RunState, step: Step, place: int) -> None:
        super().__init__(run.fleet, step, place)
        self._turn = turn

    def file(self, path: Path) -> tuple[str, bool]:
        if self._turn.comes_after(Pending.COMMAND, declared=os.path.exists(path)):
            raise NotYet(f"a command before it may write {shown(path)}")
        text, secret = super().file(path)
        if not text.strip():
            self._turn.empty_file = path
        return text, secret

    def command(self, origin: Deferred, argv: list[str]) -> str:
        local = Pending.COMMAND | Pending.FILE
        if self._turn.comes_after(local):
            raise NotYet(f"{argv[0]} may read what an earlier resource makes")
        try:
            return super().command(origin, argv)
        except ResourceError as error:
            if self._turn.comes_after(local, declared=False):
                raise NotYet(f"for now, {error}") from None
            raise
