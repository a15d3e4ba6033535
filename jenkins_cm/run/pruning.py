"""After the declared resources: a turn for each job of this owner that is no longer declared."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from jenkins_cm.errors import JenkinsCmError, Location, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.losses import Loss, by_kind, with_losses
from jenkins_cm.resources.registry import resource_type
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_runner import Intent, Reviewer, StepRunner
from jenkins_cm.run.step_turn import StepTurn


def prune(
    run: RunState, result: Result, review: Reviewer | None, controller: str
) -> list[ResourceResult]:
    """Why nothing was pruned goes into the warnings or errors of `result`."""
    from jenkins_cm.resources.jobs.prune import FAMILIES, orphans

    options, document = run.fleet.options, run.fleet.document
    on = f" on {controller}" if len(document.controllers) > 1 else ""
    if why := _reason_against(run, controller, FAMILIES):
        result.warnings.append(f"nothing was pruned{on}, since {why}")
        return []
    turn = StepTurn(_step(run, controller, None), run, Pending.NOTHING)
    try:
        doomed = orphans(turn, limit=document.prune.limit, force=options.force)
    except JenkinsCmError as error:
        result.errors.append(f"nothing was pruned{on}: {error}")
        return []
    result.warnings += turn.warnings
    pruning = _Pruning(run, review, controller)
    results = []
    for resource in doomed:
        results.append(pruning.take(resource))
        if results[-1].status == "failed" or options.stop.is_set():
            break
    return results


class _Pruning:
    """The turns of one controller's undeclared items, each folder after what it holds."""

    def __init__(self, run: RunState, review: Reviewer | None, controller: str) -> None:
        self._run, self._review, self._controller = run, review, controller
        self._left: dict[str, str] = {}
        """Why each is left for the next run."""
        self._told: set[str] = set()
        self._losses: Sequence[Loss] = ()

    def take(self, resource: Resource) -> ResourceResult:
        step, name = _step(self._run, self._controller, resource), resource.name
        if held := [path for path in self._left if paths.within(path, name)]:
            self._left[name] = f"it holds {held[0]}"
        else:
            runner = StepRunner(step, self._run, Pending.NOTHING, self._reviewed)
            runner.take()
        if name in self._left:
            warning = f"left for the next run to prune, since {self._left[name]}"
            return ResourceResult(step.ref, step.controller, "skipped", warnings=[warning])
        if runner.result.status == "changed":
            # In a plan, a folder still holds the items that were just listed by themselves.
            new = [loss for loss in self._losses if loss.shown not in self._told]
            self._told.update([name, *(loss.shown for loss in new)])
            runner.result.message = with_losses("pruned: it is no longer declared", new)
        return runner.result

    def _reviewed(self, intent: Intent) -> None:
        """Called again if the last look before the delete finds more than the first."""
        self._losses = intent.drift.losses
        if active := [loss for loss in self._losses if loss.active]:
            reason = self._left[intent.step.declared.name] = f"it has {'; '.join(by_kind(active))}"
            raise ResourceError(reason)
        if self._review:
            self._review(intent)


def _reason_against(run: RunState, controller: str, families: Collection[str]) -> str | None:
    if run.manifest.filtered:
        return "a filter is in force"
    failed = [step for step in run.graph.steps if step.index in run.blocked]
    if any(controller in (step.controller, step.target) for step in failed):
        return "a resource failed"
    contexts = run.fleet.controllers
    for name, context in contexts.items():
        if name != controller and context.key == contexts[controller].key:
            return f"'{name}' has the same address, and each would prune the other's jobs"
    return run.gap(controller, families)


def _step(run: RunState, controller: str, resource: Resource | None) -> Step:
    path, kind = run.fleet.document.path, resource_type("job")
    name = resource.name if resource else ""
    declared = Declared("job", name, {"ensure": "absent"}, path.parent, Location(shown(path)))
    relations = Relations.model_construct()
    step = Step(declared, kind, "job", name, f"job:{name}", controller, relations, {}, -1)
    step.resource, step.index = resource, len(run.graph.steps)
    return step
