"""A pull: plan, ask each type for its entry as it is live, try the edits, and write them."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from jenkins_cm.controller import Controller
from jenkins_cm.errors import ControllerUnusable, InputError, JenkinsCmError, suggestion
from jenkins_cm.export.names import Variables
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.catalog import build_catalog
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.settings import Prune
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.tracing import tracing
from jenkins_cm.pulling import writing
from jenkins_cm.pulling.declared import Declarations
from jenkins_cm.pulling.moving import Move, linked, refuse_if_moved
from jenkins_cm.pulling.proposal import Proposal, additions, new_files
from jenkins_cm.pulling.result import Pulled, PullResult
from jenkins_cm.pulling.undeclared import Additions, fits, has_wildcard
from jenkins_cm.pulling.yaml_difference import Documents, NotEditable
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.base import Managed, Resource, overrides
from jenkins_cm.resources.registry import holder_of, matches, name_key
from jenkins_cm.run.causes import LastAgreed
from jenkins_cm.run.connect import require_one
from jenkins_cm.run.converge import converge
from jenkins_cm.run.fleet import open_fleet
from jenkins_cm.run.load import Manifest, load
from jenkins_cm.run.options import Options
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.secrets import secrets_in
from jenkins_cm.state import StateDirectory

_OWNER = "owner"
"""The path of the change that only puts the manifest's mark on something."""
_NAME_IT = "name it with --target to"
_IN_FAILED = "it is in {}, which could not be pulled"
Results = Mapping[str, ResourceResult]


def pull(path: Path | str, options: Options, *, noop: bool, typed: bool) -> PullResult:
    """Nothing is written to the controller."""
    with tracing():
        run = _Pull(path, options, typed)
        with StateDirectory(options.state_dir).locked(options.lock_timeout) as run.state:
            try:
                return run.result(noop)
            except ControllerUnusable as error:
                raise JenkinsCmError(run.scrub(str(error))) from None


class _Pull:
    state: StateDirectory

    def __init__(self, path: Path | str, options: Options, typed: bool) -> None:
        self._path, self._typed = path, typed
        self._targets = list(dict.fromkeys(map(holder_of, options.targets)))
        self._asked = options.targets
        self._options = replace(options, targets=(), prune=False, unmanaged=False)
        self._manifest = self._load({})
        self._catalog = catalog = self._manifest.catalog
        require_one(catalog.selected)
        self.scrub = catalog.redactor.scrub
        self._documents, self._variables = Documents(catalog.disk), Variables()
        self._declarations = Declarations(
            catalog, self._documents, self._variables, whole=bool(self._targets)
        )
        self._steps = {step.ref: step for step in catalog.steps if step in self._manifest.chosen}
        self._problems = self._problems_without_limit({})
        self._first: Results = {}
        self._errors: list[str] = []
        self._astray: dict[tuple[str, str | None], Step] = {}
        """By family and identity: the items that are not at their paths, or may not be."""
        self._moves: dict[Step, Move] = {}
        self._proposals: dict[str, Proposal] = {}
        self._warnings: list[str] = []
        self._lock = threading.Lock()

    def result(self, noop: bool) -> PullResult:
        with self._controller() as jenkins:
            jenkins.overview()  # One that cannot be used is one error, and not one for each entry.
        first = self._plan(self._manifest, {})
        self._first, self._errors = _by_ref(first), first.errors
        proposals = self._declared()
        proposals += self._undeclared() if self._targets else []
        for proposal in proposals:
            self._say_left_out(proposal)
        files = self._verified(proposals)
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
            # Only now do the two sides agree, which tells the next edit in the web UI for drift.
            self._plan(self._load({}), {})
        return result

    @contextmanager
    def _controller(self) -> Iterator[Controller]:
        catalog = self._catalog
        with open_fleet(catalog.document, self._options, self.state, catalog.redactor) as fleet:
            yield fleet.controllers[catalog.selected[0]].jenkins

    def _load(self, files: Mapping[Path, bytes]) -> Manifest:
        manifest = load(self._path, self._options, _disk_with(files))
        for secret in secrets_in(os.environ):  # As in an export, whether or not an entry reads it.
            manifest.catalog.redactor.add(secret)
        manifest.catalog.document.prune = Prune.model_construct(enable=False)
        return manifest

    def _problems_without_limit(self, files: Mapping[Path, bytes]) -> set[str]:
        try:
            if len(self._catalog.document.controllers) > 1:
                load(self._path, replace(self._options, limit=()), _disk_with(files), prepare=False)
        except InputError as error:
            return {problem.message for problem in error.problems}
        return set()

    def _plan(self, manifest: Manifest, files: Mapping[Path, bytes], **more: Any) -> Result:
        options = replace(self._options, **more)
        return converge(manifest, options, self.state, planning=True, disk=_disk_with(files))

    # What to pull

    def _declared(self) -> list[Proposal]:
        for each in self._steps.values():
            self._note_if_astray(each)
        seen = _by_ref(self._plan(self._manifest, {}, visit=self._visit))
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
                self._proposals[step.ref] = self._proposal(step, turn, values, resource)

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
        folders = [self._astray[each] for each in linked(step, "inside") if each in self._astray]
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
                return only("failed", _IN_FAILED.format(folder.ref))
            proposal.needs.append(outer)
        if proposal.ref is None:
            if unexplained := self._missing_folder(step):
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

    def _missing_folder(self, step: Step) -> str | None:
        """One around it that is not on the controller, and whose entry is left alone."""
        around = linked(step, "inside")
        for ref, proposal in self._proposals.items():
            folder, first = self._steps[ref], self._first.get(ref)
            missing = proposal.report.status == "skipped" and first and first.action == "create"
            if missing and (folder.family, folder.identity) in around:
                return ref
        return None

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
        with self._controller() as jenkins:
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

    # Trying it

    def _verified(self, proposals: list[Proposal]) -> dict[Path, bytes]:
        """The files of those proposals after which a plan has nothing left to do."""
        while True:
            for each in proposals:
                if failed := [
                    one.report.ref for one in each.needs if one.report.status == "failed"
                ]:
                    each.fail(_IN_FAILED.format(failed[0]))
            standing = [
                each for each in proposals if each.report.status not in ("failed", "skipped")
            ]
            if (tried := self._harmless([one for one in standing if not one.is_empty])) is None:
                continue
            files, results = tried
            unsettled = [each for each in standing if not self._settles(each, results)]
            if all(each.is_empty for each in unsettled):
                return files

    def _harmless(self, proposals: list[Proposal]) -> tuple[dict[Path, bytes], Results] | None:
        """Their files and the plan of those. None once it has failed those that do harm."""
        good: list[Proposal] = []
        found: tuple[dict[Path, bytes], Results] = {}, self._first
        harmful: dict[Proposal, str] = {}
        trials = [proposals]
        while trials and (trial := trials.pop()):
            if not isinstance(tried := self._tried([*good, *trial]), str):
                found, good = tried, [*good, *trial]
                # A folder's entry can go once those of its contents have.
                trials[:0], harmful = [[each] for each in harmful], {}
            elif half := len(trial) // 2:
                trials += [trial[half:], trial[:half]]
            else:
                harmful[trial[0]] = tried
        for proposal, harm in harmful.items():
            proposal.fail(f"with its live state {harm}")
        return None if harmful else found

    def _tried(self, proposals: Sequence[Proposal]) -> tuple[dict[Path, bytes], Results] | str:
        """Or the harm that they do to the rest. What becomes of each itself is for `_settles`."""
        try:
            files = new_files(proposals, self._catalog, self._documents)
            result = self._plan(self._load(files), files, keeps_receipts=False)
        except InputError as error:
            return f"the manifest would not be valid: {error}"
        if problems := self._problems_without_limit(files) - self._problems:
            return f"the manifest would not be valid for the other controllers: {min(problems)}"
        sound = {ref for ref, one in self._first.items() if one.status in ("changed", "unchanged")}
        sound |= {new for each in proposals for old, new in each.carried.items() if old in sound}
        sound -= {each.ref for each in proposals}
        failed = (one for one in result.resources if one.status == "failed" and one.ref in sound)
        faults = [f"{one.ref}: {one.message}" for one in failed]
        faults += (error for error in result.errors if error not in self._errors)
        return f"the next plan would fail: {faults[0]}" if faults else (files, _by_ref(result))

    def _settles(self, proposal: Proposal, results: Results) -> bool:
        if proposal.ref is None:
            return True
        # Two of one name, in different folders, have references that tell them apart.
        alike = [each for ref, each in results.items() if ref.startswith(f"{proposal.ref}[")]
        found = [results[proposal.ref]] if proposal.ref in results else []
        found += [each for each in alike if proposal.addition and each.ref not in self._first]
        if proposal.addition and len(found) > 1 and proposal.ref in self._first:
            del found[0]
        left = next((each for each in found if each.status != "unchanged" or each.differs), None)
        if found and left is None:
            return True
        changes = [change for change in left.changes if change.path != _OWNER] if left else []
        if left and left.action == "update" and left.changes and not changes and left.differs:
            proposal.report.message = "the next apply adds this manifest's owner mark to it"
            return True
        if left is None or not left.differs or not changes:
            proposal.fail((left and left.message) or "a plan could not confirm the edit")
        elif all(change == change.hidden() for change in changes):
            proposal.fail("what differs is secret or hidden, and cannot be pulled; set it by hand")
        else:
            proposal.fail("it must be edited by hand, as pull cannot write all that differs")
        step = self._steps.get(proposal.ref) if not proposal.addition else None
        proposal.report.changes = changes
        proposal.report.location = (
            step.at(*(c.path.split("/")[0] for c in changes[:1])) if step else None
        )
        return False

    def _report(self, proposal: Proposal) -> Pulled:
        report = proposal.report
        if report.status == "updated" and proposal.is_empty:
            report.status = "unchanged"
        report.message = report.message and self.scrub(report.message)
        report.warnings = [
            self.scrub(text) for text in report.warnings if report.status != "failed"
        ]
        return report


def _by_ref(result: Result) -> Results:
    return {each.ref: each for each in result.resources}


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


def _disk_with(files: Mapping[Path, bytes]) -> Disk:
    disk = Disk()
    disk.plan(files)
    return disk
