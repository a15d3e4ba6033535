"""Runs a checked manifest from the first turn to the result."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from jenkins_cm import process
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.graph.applier import walk
from jenkins_cm.graph.order import Edge
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.run import advisories
from jenkins_cm.run.fleet import open_fleet
from jenkins_cm.run.head_start import HeadStart
from jenkins_cm.run.journal import Journal
from jenkins_cm.run.load import Manifest
from jenkins_cm.run.options import Options
from jenkins_cm.run.prefetch import Prefetcher
from jenkins_cm.run.pruning import prune
from jenkins_cm.run.redact import redact
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_runner import Reviewer, StepRunner
from jenkins_cm.run.unmanaged import report_unmanaged
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.runs import Run


def converge(
    manifest: Manifest,
    options: Options,
    state: StateDirectory,
    *,
    planning: bool,
    review: Reviewer | None = None,
    disk: Disk | None = None,
    undoes: Run | None = None,
    keep: Callable[[Manifest], None] | None = None,
    head_start: HeadStart | None = None,
) -> Result:
    """The caller holds the state directory's lock. `undoes` makes it the rollback of that run.

    `keep` is given the manifest as it was run, with all that its sources produced.
    """
    catalog = manifest.catalog
    result = Result(planned=planning, started=time.time())
    with open_fleet(catalog.document, options, state, catalog.redactor, head_start) as fleet:
        fleet.disk = disk or catalog.disk.successor()
        if catalog.wants_controller:
            manifest = manifest.connected(fleet.disk, lambda name: fleet.controllers[name].jenkins)
        result.warnings += map(str, manifest.warnings)
        journal = Journal(fleet, undoes)
        run = RunState(manifest, fleet, journal, planning=planning)
        scheduler = _Scheduler(run, result, review)
        try:
            scheduler.take_all()
        except KeyboardInterrupt:
            options.stop.set()
            process.end_all()
            raise
        scheduler.finish()
        journal.finish(result)
        if keep:
            keep(run.manifest)
        result.warnings += [
            text
            for text in map(str, sorted(set(fleet.disk.remarks)))
            if text not in result.warnings
        ]
        for name in catalog.selected:
            result.controllers[name] = catalog.redactor.scrub(fleet.controllers[name].key)
            result.logins[name] = fleet.controllers[name].login
            advisories.report(
                fleet.controllers[name],
                result,
                strict=options.fail_on_security_warning and not options.stop.is_set(),
                several=len(catalog.selected) > 1,
            )
        if head_start:
            files = {path: catalog.disk.seen[path] for path in catalog.document.files}
            head_start.note(files, fleet.controllers.values())
    if options.keeps_receipts and not head_start:  # Its owner has more to put in.
        catalog.disk.cache.save()
    result.inputs = {**fleet.disk.seen, **catalog.disk.seen}
    result.seconds = time.time() - result.started
    redact(result, catalog.redactor)
    return result


class _Scheduler:
    def __init__(self, run: RunState, result: Result, review: Reviewer | None) -> None:
        self._run, self._result, self._review = run, result, review
        self._options, self._parallel = run.fleet.options, run.fleet.options.parallel
        self._stopped = False
        self._taken: set[int] = set()
        self._prefetcher = Prefetcher(run)

    def take_all(self) -> None:
        """A source that needs the controller goes early, and what it gives joins the graph."""
        run = self._run
        while sources := [
            step
            for step in run.manifest.catalog.unexpanded
            if step in run.manifest.chosen and step not in run.results
        ]:
            walk(run.graph, partial(self._visit_if, run.graph.ahead_of(sources)), self._parallel)
            if run.yielded:
                self._expand()
        walk(run.graph, self.visit, self._parallel)

    def _visit_if(self, among: set[int], node: int) -> None:
        if node in among:
            self.visit(node)

    def _expand(self) -> None:
        run = self._run
        yielded, run.yielded = dict(sorted(run.yielded.items(), key=lambda p: p[0].index)), {}
        try:
            run.follow(run.manifest.with_yielded(yielded))
        except JenkinsCmError as error:
            for source in yielded:
                run.results[source].status, run.results[source].message = "failed", str(error)
                run.blocked[source.index] = f"{source.ref}, which failed"
            return
        # Junctions are numbered anew.
        self._taken = {node for node in self._taken if node >= 0}
        run.pending = {node: kinds for node, kinds in run.pending.items() if node >= 0}
        run.blocked = {node: why for node, why in run.blocked.items() if node >= 0}
        self._prefetcher = Prefetcher(run)
        for source in yielded:
            if any(s.family in source.kind.yields for s in run.results):
                run.fleet.controllers[source.target].forget()  # They saw only some of their family.

    def prefetch(self, step: Step) -> None:
        self._prefetcher.before(step)

    def take_early(self, first: Step, family: str) -> None:
        for step in self._run.family(first.target, family):
            if self._run.graph.directly_follows(step, first):
                self.visit(step.index)

    def visit(self, node: int) -> None:
        if node in self._taken:
            return
        self._taken.add(node)
        run = self._run
        behind = Pending.NOTHING
        for other, kind in run.graph.before[node].items():
            needed = Edge.NEEDED in kind
            if other in run.pending:
                behind |= run.pending[other] if needed else Pending.ANYTHING
            if needed and other in run.blocked:
                run.blocked.setdefault(node, run.blocked[other])
        if node >= 0:
            behind |= self._step(run.graph.steps[node], behind)
        if behind:
            run.pending[node] = behind

    def _step(self, step: Step, behind: Pending) -> Pending:
        run = self._run
        skipped = ResourceResult(step.ref, step.controller, "skipped")
        if step not in self._run.manifest.chosen:
            skipped.selected, skipped.message = False, "left out by the filter"
        elif step.index in run.blocked:
            skipped.message = f"it depends on {run.blocked[step.index]}"
        elif self._options.stop.is_set():
            self._stopped, skipped.message = True, "the run was stopped"
        else:
            if self._options.progress:
                self._options.progress(len(run.results), len(run.graph.steps), step.ref)
            runner = StepRunner(step, run, behind, self._review, self)
            runner.take()
            run.results[step] = runner.result
            if runner.blocks:
                how = "was skipped" if runner.result.status == "skipped" else "failed"
                run.blocked[step.index] = f"{step.ref}, which {how}"
            return self._left_pending(step, runner)
        run.results[step] = skipped
        return Pending.NOTHING

    def _left_pending(self, step: Step, runner: StepRunner) -> Pending:
        run, pending = self._run, runner.leaves_pending
        if run.planning and step in run.followers and (shared := run.shared_by(step)):
            leader = shared.leader
            if leader and run.results[leader].status == "changed":
                pending = Pending.ANYTHING | (Pending.FILE if step.path else Pending.NOTHING)
        if pending:
            run.leave_pending(step, pending)
        return pending

    def finish(self) -> None:
        run, catalog = self._run, self._run.manifest.catalog
        pruned: dict[str, list[ResourceResult]] = {}
        if self._stopped:
            self._result.errors.append("The run was stopped before its end; run again to finish.")
        elif self._options.prune or catalog.document.prune.enable:
            with ThreadPoolExecutor() as pool:
                prune_on = partial(prune, run, self._result, self._review, self)
                outcomes = pool.map(prune_on, catalog.selected)
                pruned = dict(zip(catalog.selected, outcomes, strict=True))
        if self._options.unmanaged and not self._stopped:
            with ThreadPoolExecutor() as pool:
                lists = pool.map(partial(report_unmanaged, run, self._result), catalog.selected)
                self._result.unmanaged = [each for found in lists for each in found]
        by_controller: dict[str, list[ResourceResult]] = {name: [] for name in catalog.selected}
        for step in sorted(run.graph.steps, key=lambda step: step.position):
            if step.controller in by_controller and (result := self._reported(step)):
                result.controller, result.pending = step.controller, run.owed_before(step)
                by_controller[step.controller].append(result)
        for name, results in by_controller.items():
            self._result.resources += [*results, *pruned.get(name, ())]

    def _reported(self, step: Step) -> ResourceResult | None:
        run = self._run
        result = run.results[step]
        shared = run.shared_by(step)
        if shared and shared.leader and (step is shared.leader or step in run.followers):
            # It is reported for the first controller, whichever of them got there first.
            first = next(s for s in shared.steps if s is shared.leader or s in run.followers)
            return run.results[shared.leader] if step is first else None
        silent = result.status in ("unchanged", "skipped") and not result.warnings
        expanded = step in run.manifest.catalog.expanded
        return None if silent and (step.kind.implicit or expanded) else result
