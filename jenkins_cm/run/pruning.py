"""After the declared resources: a turn for each one of this owner that is no longer declared."""

from __future__ import annotations

from collections.abc import Sequence

from jenkins_cm.errors import IncompleteDeclaration, JenkinsCmError, Location, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.losses import Loss, by_kind, with_losses
from jenkins_cm.resources.registry import PRUNED, resource_type
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_runner import Intent, Reviewer, Scheduler, StepRunner
from jenkins_cm.run.step_turn import StepTurn


def prune(
    run: RunState, result: Result, review: Reviewer | None, scheduler: Scheduler, controller: str
) -> list[ResourceResult]:
    """Why nothing was pruned goes into the warnings or errors of `result`."""
    on = f" on {controller}" if len(run.fleet.document.controllers) > 1 else ""
    try:
        _require_whole_run(run, controller)
        doomed = [step for name in PRUNED for step in _undeclared(run, result, controller, name)]
    except IncompleteDeclaration as why:
        result.warnings.append(f"nothing was pruned{on}, since {why}")
        return []
    except JenkinsCmError as error:
        result.errors.append(f"nothing was pruned{on}: {error}")
        return []
    pruning, results = _Pruning(run, review, scheduler), []
    for step in doomed:
        results.append(pruning.take(step))
        if results[-1].status == "failed" or run.fleet.options.stop.is_set():
            break
    return results


class _Pruning:
    """The turns of one controller's undeclared resources, each after what it holds."""

    def __init__(self, run: RunState, review: Reviewer | None, scheduler: Scheduler) -> None:
        self._run, self._review, self._scheduler = run, review, scheduler
        self._left: dict[tuple[str, str | None], str] = {}
        """By family and identity: why it is left for the next run."""
        self._told: set[str] = set()
        self._losses: Sequence[Loss] = ()

    def take(self, step: Step) -> ResourceResult:
        key, name = (step.family, step.identity), step.declared.name
        if key not in self._left:
            runner = StepRunner(step, self._run, Pending.NOTHING, self._reviewed, self._scheduler)
            runner.take()
        if key in self._left:
            for link in step.kind.links(step.declared):
                if link.kind == "inside":
                    self._left.setdefault((link.family, link.identity), f"it holds {name}")
            warning = f"left for the next run to prune, since {self._left[key]}"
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
            reason = f"it has {'; '.join(by_kind(active))}"
            self._left[intent.step.family, intent.step.identity] = reason
            raise ResourceError(reason)
        if self._review:
            self._review(intent)


def _require_whole_run(run: RunState, controller: str) -> None:
    if run.manifest.filtered:
        raise IncompleteDeclaration("a filter is in force")
    failed = [step for step in run.graph.steps if step.index in run.blocked]
    if any(controller in (step.controller, step.target) for step in failed):
        raise IncompleteDeclaration("a resource failed")
    contexts = run.fleet.controllers
    for name, context in contexts.items():
        if name != controller and context.key == contexts[controller].key:
            raise IncompleteDeclaration(
                f"'{name}' has the same address, and each would prune the other's jobs"
            )


def _undeclared(run: RunState, result: Result, controller: str, type_name: str) -> list[Step]:
    kind, document = resource_type(type_name), run.fleet.document
    where, relations = Location(shown(document.path)), Relations.model_construct()

    def step_for(name: str) -> Step:
        declared = Declared(type_name, name, {"ensure": "absent"}, document.path.parent, where)
        identity, ref = kind.identity(name, declared), f"{type_name}:{name}"
        step = Step(declared, kind, type_name, identity, ref, controller, relations, {}, -1)
        step.index = len(run.graph.steps)
        return step

    turn, steps = StepTurn(step_for(""), run, Pending.NOTHING), []
    for each in kind.undeclared(turn, limit=document.prune.limit, force=run.fleet.options.force):
        steps.append(step_for(each.name))
        steps[-1].resource = each
    result.warnings += turn.warnings
    return steps
