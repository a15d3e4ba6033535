"""After the declared resources: a turn for each undeclared one that is to be removed."""

from __future__ import annotations

from collections.abc import Sequence

from jenkins_cm.errors import IncompleteDeclaration, JenkinsCmError, ResourceError
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.losses import Loss, by_kind, some, with_losses
from jenkins_cm.resources.registry import PARTS, PRUNED
from jenkins_cm.resources.undeclared import Undeclared
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_runner import Intent, Reviewer, Scheduler, StepRunner
from jenkins_cm.run.unmanaged import Search

LEAST_LIMIT = 5
LIMIT_SHARE = 10
"""With no `limit`, a run may prune one in this many of each type, or `LEAST_LIMIT`."""


def prune(
    run: RunState, result: Result, review: Reviewer | None, scheduler: Scheduler, controller: str
) -> list[ResourceResult]:
    """Why nothing was pruned goes into the warnings or errors of `result`."""
    on = f" on {controller}" if len(run.fleet.document.controllers) > 1 else ""
    types = run.fleet.document.prune.types
    search = Search(run, controller, PRUNED if types is None else types, own_only=types is None)
    try:
        _require_whole_run(run, controller)
        found = [each for name in reversed(search.types()) for each in search.undeclared(name)]
        doomed = [each for each in found if not isinstance(each.removal, str)]
        _keep_to_the_limit(run, doomed)
    except IncompleteDeclaration as why:
        result.warnings.append(f"nothing was pruned{on}, since {why}")
        return []
    except JenkinsCmError as error:
        result.errors.append(f"nothing was pruned{on}: {error}")
        return []
    for each in (each for each in found if isinstance(each.removal, str)):
        result.warnings.append(f"{each.ref} is not pruned{on}, since {each.removal}")
    pruning, results = _Pruning(run, search, review, scheduler), []
    for each in doomed:
        try:
            results.append(pruning.take(_step_for(search, each)))
        except JenkinsCmError as error:
            results.append(ResourceResult(each.ref, controller, "failed", message=str(error)))
        if results[-1].status == "failed" or run.fleet.options.stop.is_set():
            break
    return results


def _step_for(search: Search, undeclared: Undeclared) -> Step:
    assert not isinstance(undeclared.removal, str)
    resource = undeclared.removal()
    given = resource.model_fields_set & {"ensure", *resource.static_attributes}
    values = {attribute: getattr(resource, attribute) for attribute in given}
    step = search.step(PARTS.get(undeclared.kind, undeclared.kind), resource.name, values)
    step.ref, step.resource = undeclared.ref, resource
    return step


def _keep_to_the_limit(run: RunState, doomed: Sequence[Undeclared]) -> None:
    """A `limit` is for all together."""
    document, groups = run.fleet.document, dict[str, list[Undeclared]]()
    limit = document.prune.limit
    for each in () if run.fleet.options.force else doomed:
        groups.setdefault(each.kind if limit is None else "", []).append(each)
    for group in groups.values():
        among = sum({each.kind: each.among for each in group}.values())
        most = max(LEAST_LIMIT, among // LIMIT_SHARE) if limit is None else limit
        if len(group) <= most:
            continue
        if document.prune.types is None:
            what, names = f"items of '{document.owner}'", [each.name for each in group[::-1]]
        else:
            kinds = ", ".join(dict.fromkeys(each.kind for each in group))
            what, names = f"of the type {kinds}", sorted(each.ref for each in group)
        raise ResourceError(
            f"{len(group)} of the {among} {what} would be pruned ({some(names)}), and the limit "
            f"is {most}, so nothing is pruned; if that is meant, pass --force or raise `prune: "
            "{limit: N}`"
        )


class _Pruning:
    """The turns of one controller's undeclared resources, each after what it holds."""

    def __init__(
        self, run: RunState, search: Search, review: Reviewer | None, scheduler: Scheduler
    ) -> None:
        self._run, self._search, self._review, self._scheduler = run, search, review, scheduler
        self._left: dict[tuple[str, str | None], str] = {}
        """By family and identity: why it is left for the next run."""
        self._told: set[str] = set()
        self._losses: Sequence[Loss] = ()

    def take(self, step: Step) -> ResourceResult:
        key, name = (step.family, step.identity), step.ref.partition(":")[2]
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
            since = "no longer" if self._run.fleet.document.prune.types is None else "not"
            runner.result.message = with_losses(f"pruned: it is {since} declared", new)
        return runner.result

    def _reviewed(self, intent: Intent) -> None:
        """Called again if the last look before the delete finds more than the first."""
        self._losses = intent.drift.losses
        active = [loss for loss in self._losses if loss.active]
        allowed = [loss for loss in self._losses if loss.ref and self._search.allows(loss.ref)]
        if active or allowed:
            reason = f"it has {'allowed ' * (not active)}{'; '.join(by_kind(active or allowed))}"
            self._left[intent.step.family, intent.step.identity] = reason
            raise ResourceError(reason)
        if self._review:
            self._review(intent)


def _require_whole_run(run: RunState, controller: str) -> None:
    if run.manifest.filtered:
        raise IncompleteDeclaration("the run is filtered")
    failed = [step for step in run.graph.steps if step.index in run.blocked]
    if any(controller in (step.controller, step.target) for step in failed):
        raise IncompleteDeclaration("a resource failed")
    contexts = run.fleet.controllers
    for name, context in contexts.items():
        if name != controller and context.key == contexts[controller].key:
            raise IncompleteDeclaration(
                f"'{name}' has the same address, and each would prune what the other declares"
            )
