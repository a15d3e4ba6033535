"""After the declared resources: a turn for each job of this owner that is no longer declared."""

from __future__ import annotations

from collections.abc import Collection

from jenkins_cm.errors import JenkinsCmError, Location
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import resource_type
from jenkins_cm.run.context import StepTurn
from jenkins_cm.run.ledger import Ledger, Pending
from jenkins_cm.run.step import Reviewer, Taking


def prune(
    ledger: Ledger, result: Result, review: Reviewer | None, controller: str
) -> list[ResourceResult]:
    """Why nothing was pruned goes into the warnings or errors of `result`."""
    from jenkins_cm.resources.items.prune import FAMILIES, orphans

    options, document = ledger.fleet.options, ledger.fleet.document
    on = f" on {controller}" if len(document.controllers) > 1 else ""
    if why := _reason_against(ledger, controller, FAMILIES):
        result.warnings.append(f"nothing was pruned{on}, since {why}")
        return []
    turn = StepTurn(_step(ledger, controller, None), ledger, Pending.NOTHING)
    try:
        doomed = orphans(turn, limit=document.prune.limit, force=options.force)
    except JenkinsCmError as error:
        result.errors.append(f"nothing was pruned{on}: {error}")
        return []
    result.warnings += turn.warnings
    results = []
    for resource in doomed:
        taking = Taking(_step(ledger, controller, resource), ledger, Pending.NOTHING, review)
        taking.take()
        taking.result.message = taking.result.message or "pruned: it is no longer declared"
        results.append(taking.result)
        if taking.blocks or options.stop.is_set():
            break
    return results


def _reason_against(ledger: Ledger, controller: str, families: Collection[str]) -> str | None:
    if ledger.manifest.filtered:
        return "a filter is in force"
    failed = [step for step in ledger.graph.steps if step.index in ledger.blocked]
    if any(controller in (step.controller, step.target) for step in failed):
        return "a resource failed"
    sites = ledger.fleet.sites
    for name, site in sites.items():
        if name != controller and site.key == sites[controller].key:
            return f"'{name}' has the same address, and each would prune the other's jobs"
    gaps = (*ledger.manifest.catalog.disk.gaps, *ledger.fleet.disk.gaps)
    return next((gap.reason for gap in gaps if gap.may_hide(controller, families)), None)


def _step(ledger: Ledger, controller: str, resource: Resource | None) -> Step:
    path, kind = ledger.fleet.document.path, resource_type("job")
    name = resource.name if resource else ""
    declared = Declared("job", name, {"ensure": "absent"}, path.parent, Location(shown(path)))
    relations = Relations.model_construct()
    step = Step(declared, kind, "job", name, f"job:{name}", controller, relations, {}, -1)
    step.resource, step.index = resource, len(ledger.graph.steps)
    return step
