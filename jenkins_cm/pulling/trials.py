"""The plans of a pull: of the files as they are, and as each set of edits would leave them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from jenkins_cm.controller import Controller
from jenkins_cm.errors import InputError
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.settings import Prune
from jenkins_cm.manifest.steps import Step
from jenkins_cm.pulling.proposal import Proposal, new_files
from jenkins_cm.pulling.yaml_difference import Documents
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.registry import unqualified
from jenkins_cm.run.converge import converge
from jenkins_cm.run.fleet import open_fleet
from jenkins_cm.run.load import Manifest, load
from jenkins_cm.run.options import Options
from jenkins_cm.secrets import secrets_in
from jenkins_cm.state import StateDirectory

_OWNER = "owner"
"""The path of the change that only puts the manifest's mark on something."""
IN_FAILED = "it is in {}, which could not be pulled"
Results = Mapping[str, ResourceResult]


class Trials:
    _state: StateDirectory

    def __init__(self, path: Path | str, options: Options) -> None:
        self._path = path
        self._options = replace(options, targets=(), prune=False, unmanaged=False)
        self.manifest = self._load({})
        self.documents = Documents(self.manifest.catalog.disk)
        self._first: Results = {}
        """The plan of the files as they are."""
        self._errors: list[str] = []

    def begin(self, state: StateDirectory) -> Results:
        """The caller holds its lock from now on."""
        self._state = state
        with self.controller() as jenkins:
            jenkins.overview()  # One that cannot be used is one error, and not one for each entry.
        first = self._plan(self.manifest, {})
        self._first, self._errors = _by_ref(first), first.errors
        return self._first

    def visit(self, visit: Callable[..., None]) -> Results:
        """A plan in which `visit` takes each resource's turn."""
        return _by_ref(self._plan(self.manifest, {}, visit=visit))

    def plan_what_was_written(self) -> None:
        """Only now do the two sides agree, which tells the next edit in the web UI for drift."""
        self._plan(self._load({}), {})

    @contextmanager
    def controller(self) -> Iterator[Controller]:
        catalog = self.manifest.catalog
        with open_fleet(catalog.document, self._options, self._state, catalog.redactor) as fleet:
            yield fleet.controllers[catalog.selected[0]].jenkins

    def _load(self, files: Mapping[Path, bytes]) -> Manifest:
        manifest = load(self._path, self._options, _disk_with(files))
        for secret in secrets_in(os.environ):  # As in an export, whether or not an entry reads it.
            manifest.catalog.redactor.add(secret)
        manifest.catalog.document.prune = Prune.model_construct(enable=False)
        return manifest

    def _problems_without_limit(self, files: Mapping[Path, bytes]) -> set[str]:
        try:
            if len(self.manifest.catalog.document.controllers) > 1:
                load(self._path, replace(self._options, limit=()), _disk_with(files), prepare=False)
        except InputError as error:
            return {problem.message for problem in error.problems}
        return set()

    def _plan(self, manifest: Manifest, files: Mapping[Path, bytes], **more: Any) -> Result:
        options = replace(self._options, **more)
        return converge(manifest, options, self._state, planning=True, disk=_disk_with(files))

    @cached_property
    def _problems(self) -> set[str]:
        return self._problems_without_limit({})

    def verified(self, proposals: list[Proposal], steps: Mapping[str, Step]) -> dict[Path, bytes]:
        """The files of those proposals after which a plan has nothing left to do."""
        while True:
            for each in proposals:
                if failed := [
                    one.report.ref for one in each.needs if one.report.status == "failed"
                ]:
                    each.fail(IN_FAILED.format(failed[0]))
            standing = [
                each for each in proposals if each.report.status not in ("failed", "skipped")
            ]
            if (tried := self._harmless([one for one in standing if not one.is_empty])) is None:
                continue
            files, results = tried
            # Two of one name, in different folders, have references that tell them apart.
            alike: dict[str | None, list[ResourceResult]] = defaultdict(list)
            for ref, result in results.items():
                if ref not in self._first and (plain := unqualified(ref)[0]) != ref:
                    alike[plain].append(result)
            unsettled = [x for x in standing if not self._settles(x, results, alike[x.ref], steps)]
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
            files = new_files(proposals, self.manifest.catalog, self.documents)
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

    def _settles(
        self,
        proposal: Proposal,
        results: Results,
        alike: list[ResourceResult],
        steps: Mapping[str, Step],
    ) -> bool:
        if proposal.ref is None:
            return True
        found = [results[proposal.ref]] if proposal.ref in results else []
        found += alike if proposal.addition else ()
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
        step = steps.get(proposal.ref) if not proposal.addition else None
        proposal.report.changes = changes
        proposal.report.location = (
            step.at(*(c.path.split("/")[0] for c in changes[:1])) if step else None
        )
        return False


def _by_ref(result: Result) -> Results:
    return {each.ref: each for each in result.resources}


def _disk_with(files: Mapping[Path, bytes]) -> Disk:
    disk = Disk()
    disk.plan(files)
    return disk
