"""A pull: plan, ask each type for its entry as it is live, try the edits, and write them."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from jenkins_cm.controller import Controller
from jenkins_cm.errors import ControllerUnusable, InputError, JenkinsCmError, suggestion
from jenkins_cm.export.names import Variables
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.settings import Prune
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.tracing import tracing
from jenkins_cm.pulling import writing
from jenkins_cm.pulling.declared import Declarations
from jenkins_cm.pulling.proposal import Proposal, additions, new_files
from jenkins_cm.pulling.result import Pulled, PullResult
from jenkins_cm.pulling.undeclared import Additions, fits, has_wildcard
from jenkins_cm.pulling.yaml_difference import Documents, NotEditable
from jenkins_cm.report.result import ResourceResult
from jenkins_cm.resources.base import Managed, Resource, overrides
from jenkins_cm.resources.registry import holder_of, name_key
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
        self._first: Results = {}
        self._proposals: dict[str, Proposal] = {}
        self._warnings: list[str] = []
        self._lock = threading.Lock()

    def result(self, noop: bool) -> PullResult:
        with self._controller() as jenkins:
            jenkins.overview()  # One that cannot be used is one error, and not one for each entry.
        self._first = self._plan(self._manifest, {})
        proposals = self._declared()
        proposals += self._undeclared() if self._targets else []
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

    def _plan(self, manifest: Manifest, files: Mapping[Path, bytes], **more: Any) -> Results:
        options = replace(self._options, **more)
        result = converge(manifest, options, self.state, planning=True, disk=_disk_with(files))
        return {each.ref: each for each in result.resources}

    # What to pull

    def _declared(self) -> list[Proposal]:
        seen = self._plan(self._manifest, {}, visit=self._visit)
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
        blocked = first is not None and first.status == "skipped" and step.when is None
        return first is not None and (first.differs or first.status == "failed" or blocked)

    def _is_named(self, ref: str) -> bool:
        return any(not has_wildcard(one) and fits(("", ""), ref, one) for one in self._targets)

    def _visit(
        self, step: Step, turn: StepTurn, values: dict[str, Any], resource: Resource
    ) -> None:
        with self._lock:
            self._steps[step.ref] = step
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
        try:
            proposal = self._declarations.proposal(step, turn, values, resource)
        except ControllerUnusable:
            raise
        except JenkinsCmError as error:
            refused = only("failed", str(error))
            if isinstance(error, NotEditable):
                refused.report.message = f"it must be edited by hand, as {error}"
            refused.report.location = getattr(error, "location", None) or step.declared.location
            refused.report.changes = first.changes if first.action != "create" else ()
            return refused
        if proposal.ref is None and cause is None:
            reason = "it is not on the controller, and may never have been applied"
            return only("skipped", f"{reason}; {_NAME_IT} remove its entry")
        return proposal

    def _undeclared(self) -> list[Proposal]:
        catalog = self._catalog
        steps = [*self._steps.values(), *catalog.steps]
        declared = {
            (step.family, step.identity) for step in steps if step.target in catalog.selected
        }
        for key, proposal in self._proposals.items():
            if proposal.ref not in (None, key):  # It goes by another name now.
                family, _, name = str(proposal.ref).partition(":")
                declared.add((family, name_key(family, name)))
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

    # Trying it

    def _verified(self, proposals: list[Proposal]) -> dict[Path, bytes]:
        """The files of those proposals after which a plan has nothing left to do."""
        while True:
            for each in proposals:
                if failed := [
                    one.report.ref for one in each.needs if one.report.status == "failed"
                ]:
                    each.fail(f"it is in {failed[0]}, which could not be pulled")
            standing = [
                each for each in proposals if each.report.status not in ("failed", "skipped")
            ]
            files, manifest = self._loadable(standing)
            results = self._plan(manifest, files, keeps_receipts=False) if files else self._first
            standing = [each for each in standing if each.report.status != "failed"]
            unsettled = [each for each in standing if not self._settles(each, results)]
            if all(each.is_empty for each in unsettled):
                return files

    def _loadable(self, proposals: list[Proposal]) -> tuple[dict[Path, bytes], Manifest]:
        """Fails each proposal with which the manifest could no longer be read."""
        good: list[Proposal] = []
        found: tuple[dict[Path, bytes], Manifest] = {}, self._manifest
        trials = [[each for each in proposals if not each.is_empty]]
        while trials and (trial := trials.pop()):
            try:
                files = new_files([*good, *trial], self._catalog, self._documents)
                found, good = (files, self._load(files)), [*good, *trial]
            except InputError as error:
                if half := len(trial) // 2:
                    trials += [trial[half:], trial[:half]]
                else:
                    trial[0].fail(f"with its live state the manifest would not be valid: {error}")
        return found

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


def _has_state(kind: type[Resource]) -> bool:
    """Unlike a command or a build, it is a thing that the controller keeps."""
    kept = issubclass(kind, Managed) or overrides(kind, "pulled")
    return kept and kind.needs_controller and not kind.implicit


def _disk_with(files: Mapping[Path, bytes]) -> Disk:
    disk = Disk()
    disk.plan(files)
    return disk
