"""A pull: decide what to pull, ask each type for its entry as it is live, and write the edits."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from jenkins_cm.errors import ControllerUnusable, JenkinsCmError, suggestion
from jenkins_cm.export.names import Variables
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.catalog import build_catalog
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.tracing import tracing
from jenkins_cm.pulling import writing
from jenkins_cm.pulling.declared import Declarations
from jenkins_cm.pulling.moving import Move, linked, refuse_if_moved
from jenkins_cm.pulling.proposal import Proposal, additions
from jenkins_cm.pulling.result import Pulled, PullResult
from jenkins_cm.pulling.trials import IN_FAILED, Results, Trials
from jenkins_cm.pulling.undeclared import Additions, fits, has_wildcard
from jenkins_cm.pulling.yaml_difference import NotEditable
from jenkins_cm.report.result import ResourceResult
from jenkins_cm.resources.base import Managed, Resource, overrides
from jenkins_cm.resources.registry import holder_of, matches, name_key
from jenkins_cm.run.causes import LastAgreed
from jenkins_cm.run.connect import require_one
from jenkins_cm.run.options import Options
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.state import StateDirectory

_NAME_IT = "name it with --target to"


def pull(path: Path | str, options: Options, *, noop: bool, typed: bool) -> PullResult:
    """Nothing is written to the controller."""
    with tracing():
        run = _Pull(Trials(path, options), options.targets, typed)
        with options.locked_state() as state:
            try:
                return run.result(state, noop)
            except ControllerUnusable as error:
                raise JenkinsCmError(run.scrub(str(error))) from None


class _Pull:
    def __init__(self, trials: Trials, targets: Sequence[str], typed: bool) -> None:
        self._trials, self._asked, self._typed = trials, targets, typed
        self._targets = list(dict.fromkeys(map(holder_of, targets)))
        self._manifest = trials.manifest
        self._catalog = catalog = self._manifest.catalog
        require_one(catalog.selected)
        self.scrub = catalog.redactor.scrub
        self._documents, self._variables = trials.documents, Variables()
        self._declarations = Declarations(
            catalog, self._documents, self._variables, whole=bool(self._targets)
        )
        self._steps = {step.ref: step for step in catalog.steps if step in self._manifest.chosen}
        self._first: Results = {}
        self._astray: dict[tuple[str, str | None], Step] = {}
        """By family and identity: the items that are not at their paths, or may not be."""
        self._missing: dict[tuple[str, str | None], str] = {}
        """Likewise those that are not on the controller, and whose entries are left alone."""
        self._moves: dict[Step, Move] = {}
        self._proposals: dict[str, Proposal] = {}
        self._warnings: list[str] = []
        self._lock = threading.Lock()

    def result(self, state: StateDirectory, noop: bool) -> PullResult:
        self._first = self._trials.begin(state)
        proposals = self._declared()
        proposals += self._undeclared() if self._targets else []
        for proposal in proposals:
            self._say_left_out(proposal)
        files = self._trials.verified(proposals, self._steps)
        result = PullResult(noop, files=list(map(shown, files)), warnings=self._warnings)
        result.diff = self.scrub("".join(writing.diff(files, self._catalog.disk)))
        for proposal in proposals:
            report = self._report(proposal)
            if report.status != "unchanged" or self._is_named(report.ref):
                result.resources.append(report)
            if report.status in ("updated", "added"):
                result.variables += (variable.name for variable in proposal.variables)
        if files and not noop:
            writing.write(files, self._catalog.disk)
            self._trials.plan_what_was_written()
        return result

    def _declared(self) -> list[Proposal]:
        for each in self._steps.values():
            self._note_if_astray(each)
        seen = self._trials.visit(self._visit)
        for move in self._moves.values():
            self._follow(move)
        proposals = []
        for ref, first in self._first.items():
            if ref in self._proposals:
                proposals.append(self._proposals[ref])
            elif (step := self._steps.get(ref)) and self._is_wanted(step) and not step.ruled_out:
                # Its turn ended before it came to the controller.
                if first.status == "unchanged" and not first.differs:
                    proposals.append(Proposal(Pulled(ref, "unchanged"), ref))
                    continue
                why = seen.get(ref, first)
                failed = why.status == "failed" or bool(self._targets)
                report = Pulled(
                    step.ref, "failed" if failed else "skipped", why.message, why.location
                )
                proposals.append(Proposal(report, ref))
        return proposals

    def _is_wanted(self, step: Step) -> bool:
        first = self._first.get(step.ref)
        if step.kind.yields:  # What it stands for is not known if it fails.
            return first is not None and first.status == "failed"
        if not _has_state(step.kind):
            return False
        if self._targets:
            return any(fits((step.family, step.identity), step.ref, one) for one in self._targets)
        return first is not None and (first.differs or _is_unread(step, first))

    def _note_if_astray(self, step: Step) -> None:
        first = self._first.get(step.ref)
        if step.kind.place and first and (first.action == "rename" or _is_unread(step, first)):
            self._astray[step.family, step.identity] = step

    def _is_named(self, ref: str) -> bool:
        return any(not has_wildcard(one) and fits(("", ""), ref, one) for one in self._targets)

    def _visit(
        self, step: Step, turn: StepTurn, values: dict[str, Any], resource: Resource
    ) -> None:
        with self._lock:
            self._steps[step.ref] = step
            self._note_if_astray(step)
            if self._is_wanted(step):
                self._proposals[step.ref] = proposal = self._proposal(step, turn, values, resource)
                first = self._first.get(step.ref)
                if proposal.report.status == "skipped" and first and first.action == "create":
                    self._missing[step.family, step.identity] = step.ref

    def _proposal(
        self, step: Step, turn: StepTurn, values: dict[str, Any], resource: Resource
    ) -> Proposal:
        def only(status: Any, message: str | None) -> Proposal:
            return Proposal(Pulled(step.ref, status, message), step.ref)

        first = self._first.get(step.ref) or ResourceResult(step.ref, step.controller)
        cause = (
            "drift"
            if self._targets
            else first.cause or LastAgreed(step, turn, values, self._manifest).cause()
        )
        if cause == "manifest":
            if first.status == "failed":
                return only("failed", first.message)
            reason = "its declaration has changed since the last apply"
            return only(
                "skipped", f"{reason}; {_NAME_IT} replace the declaration with the live state"
            )
        around = linked(step, "inside")
        folders = [self._astray[each] for each in around if each in self._astray]
        if move := next(filter(None, map(self._moves.get, folders)), None):
            resource = move.resource(step, resource).located(turn)
        try:
            proposal = self._declarations.proposal(step, turn, values, resource)
        except ControllerUnusable:
            raise
        except JenkinsCmError as error:
            refused = only("failed", None)
            _refuse(refused, step, error)
            refused.report.changes = first.changes if first.action != "create" else ()
            return refused
        if proposal.ref is None and cause is None:
            reason = "it is not on the controller, and may never have been applied"
            return only("skipped", f"{reason}; {_NAME_IT} remove its entry")
        for folder in folders if move or proposal.ref != step.ref else ():
            outer = self._proposals.get(folder.ref)
            if not outer or outer.report.status == "skipped":
                reason = f"it is in {folder.ref}, which is not pulled and may have been renamed"
                return only("failed" if self._targets else "skipped", f"{reason}; pull that too")
            if self._first[folder.ref].action == "rename" and folder not in self._moves:
                return only("failed", IN_FAILED.format(folder.ref))
            proposal.needs.append(outer)
        if proposal.ref is None:
            if unexplained := next(filter(None, map(self._missing.get, around)), None):
                reason = f"it is in {unexplained}, which is missing and may have been renamed"
                return only("skipped", f"{reason}; {_NAME_IT} remove its entry")
            try:
                refuse_if_moved(step, turn, move)
            except NotEditable as error:
                _refuse(proposal, step, error)
        elif proposal.ref == step.ref:
            proposal.ref = move.ref(step.ref, step) if move else step.ref
        elif (step.family, step.identity) in self._astray:
            self._moves[step] = Move(step, proposal.ref.partition(":")[2])
        return proposal

    def _follow(self, move: Move) -> None:
        """The rename has these edits as its own, so that all of them are made or none."""
        proposal, steps = self._proposals[move.item.ref], self._all_steps()
        entries = [*steps, *self._catalog.generators, *self._catalog.overrides, *self._unselected]
        try:
            proposal.edits += move.edits(entries, self._documents)
        except NotEditable as error:
            _refuse(proposal, move.item, error)
            return
        proposal.name_files(proposal.edits)
        proposal.carried = {one.ref: move.ref(one.ref, one) for one in move.carried(steps)}

    @cached_property
    def _unselected(self) -> list[Step]:
        """The steps of the controllers that --limit leaves out, as far as they can be read."""
        own = self._catalog
        if not (others := [name for name in own.document.controllers if name not in own.selected]):
            return []
        catalog = build_catalog(own.document, Disk(), own.redactor, others, [])
        return [step for step in (*catalog.steps, *catalog.generators) if step.controller in others]

    def _all_steps(self) -> list[Step]:
        """With those that sources have yielded in their turns."""
        return list(dict.fromkeys([*self._steps.values(), *self._catalog.steps]))

    def _undeclared(self) -> list[Proposal]:
        catalog, steps = self._catalog, self._all_steps()
        declared = {
            (step.family, step.identity) for step in steps if step.target in catalog.selected
        }
        for key, proposal in self._proposals.items():
            if proposal.ref not in (None, key):  # It goes by another name now.
                family, _, name = str(proposal.ref).partition(":")
                declared.add((family, name_key(family, name)))
        for item in self._astray.values():  # What went along is declared, if by its old path.
            names = (str(one.old) for one in self._first[item.ref].changes if one.path == "name")
            if live := next(names, None):
                move = Move(item, live)
                inside = (one for one in move.carried(steps) if one is not item)
                declared |= {(s.family, move.identity(s.identity, s)) for s in inside}
        with self._trials.controller() as jenkins:
            found = Additions(jenkins, catalog, declared, self._variables, typed=self._typed)
            found.add_matching(self._targets)
        known = {step.ref: (step.family, step.identity) for step in steps}
        known |= {proposal.report.ref: thing for thing, proposal in found.proposals.items()}
        unlisted = {family for family, identity in found.proposals if identity == "*"}
        for target in self._targets:
            matching = [ref for ref, thing in known.items() if fits(thing, ref, target)]
            if not matching and target.partition(":")[0] not in unlisted:
                fault = f"--target: '{target}' matches nothing that is declared or can be exported"
                raise JenkinsCmError(
                    "\n".join([fault + suggestion(target, known), *found.warnings])
                )
            if matching and all(
                r in self._steps and not _has_state(self._steps[r].kind) for r in matching
            ):
                raise JenkinsCmError(f"--target: '{target}' has no state on the controller to pull")
        self._warnings += found.warnings if found.proposals else []
        for (family, _), proposal in found.proposals.items():
            if proposal.addition and (gap := self._gap(family)):
                proposal.fail(f"it may be declared already, since {gap}")
            elif proposal.addition:
                self._name_files(proposal)
        return list(found.proposals.values())

    def _gap(self, family: str) -> str | None:
        for ref, step in self._steps.items():
            if (
                family in step.kind.yields
                and ref in self._first
                and self._first[ref].status != "unchanged"
            ):
                return f"{ref} could not be read"
        gaps = (gap for gap in self._catalog.disk.gaps if gap.of_generator and not gap.identity)
        return next((gap.reason for gap in gaps if family in gap.families), None)

    def _name_files(self, proposal: Proposal) -> None:
        try:
            proposal.name_files(additions([proposal], self._catalog, self._documents))
        except JenkinsCmError as error:
            proposal.fail(f"it must be added by hand, as {error}")
            proposal.report.location = getattr(error, "location", None)

    def _say_left_out(self, proposal: Proposal) -> None:
        """It is a failure if a target names just that: `api_token:` for `api_tokens`."""
        for key in proposal.left_out if proposal.report.status != "failed" else ():
            reason = f"pull cannot write its `{key}` into a JCasC file; use an entry in a manifest"
            parts = (one for one in self._asked if f"{one.partition(':')[0]}s" == key)
            if any(matches(proposal.report.ref, holder_of(one)) for one in parts):
                proposal.fail(reason)
            proposal.report.warnings.append(reason)

    def _report(self, proposal: Proposal) -> Pulled:
        report = proposal.report
        if report.status == "updated" and proposal.is_empty:
            report.status = "unchanged"
        report.message = report.message and self.scrub(report.message)
        report.warnings = [
            self.scrub(text) for text in report.warnings if report.status != "failed"
        ]
        return report


def _is_unread(step: Step, result: ResourceResult) -> bool:
    """It has failed, or one before it has."""
    blocked = result.status == "skipped" and step.when is None and not step.ruled_out
    return blocked or result.status == "failed"


def _refuse(proposal: Proposal, step: Step, error: JenkinsCmError) -> None:
    proposal.fail("it must be edited by hand, as " * isinstance(error, NotEditable) + str(error))
    proposal.report.location = getattr(error, "location", None) or step.declared.location


def _has_state(kind: type[Resource]) -> bool:
    """Unlike a command or a build, it is a thing that the controller keeps."""
    kept = issubclass(kind, Managed) or overrides(kind, "pulled")
    return kept and kind.needs_controller and not kind.implicit
