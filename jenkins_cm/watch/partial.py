"""A partial cycle: which resources it covers, and how its result joins that of the full cycle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from jenkins_cm.graph.selection import Filters, with_sources
from jenkins_cm.letter_case import fold
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.run.load import Manifest
from jenkins_cm.watch.flapping import Key


class LastFullCycle:
    """Its manifest with all that the sources produced, and its result as updated since."""

    def __init__(self, manifest: Manifest, result: Result) -> None:
        catalog = replace(manifest.catalog, wants_controller=False, connect=None)
        self._manifest, self._full = replace(manifest, catalog=catalog), result
        self._results = {_key(each): each for each in result.resources}

    @cached_property
    def _steps(self) -> dict[Key, Step]:
        return {(step.controller, step.ref): step for step in self._manifest.graph.steps}

    @cached_property
    def _by_file(self) -> dict[tuple[str, str], list[Step]]:
        found = defaultdict(list)
        for step in (step for step in self._manifest.chosen if not step.ruled_out):
            for target in step.kind.saved_in(step.declared):
                found[step.target, fold(target)].append(step)
        return found

    def saved(self, targets: Mapping[str, Collection[str]]) -> set[Step]:
        """The resources in what each controller has saved."""
        return {
            step
            for controller, own in targets.items()
            for target in {*own, *(each.partition(":")[0] + ":" for each in own)}
            for step in self._by_file.get((controller, fold(target)), ())
        }

    def with_news(self, saved: set[Step], plan: Result, flapping: Collection[Key]) -> set[Step]:
        """Those of which a plan says something new, unless a write could repeat without end."""
        found = set()
        for now in (each for each in plan.resources if each.selected):
            step, before = self._steps.get(_key(now)), self._results.get(_key(now))
            if step is None or step not in saved or now.status == "skipped":
                continue
            trouble = _trouble(now, planned=True)
            if trouble == (before and _trouble(before, planned=self._full.planned)):
                continue
            # A value that differs at each reading would be written again after each write.
            restless = now.cause == "manifest" or _key(now) in flapping
            failed = before is not None and before.status == "failed"
            if self._full.planned or not trouble or not (restless or failed):
                found.add(step)
        return found

    def with_dependents(self, steps: set[Step]) -> set[Step]:
        graph, found, new = self._manifest.graph, set(steps), steps
        while new:
            audiences = {each for step in new for each in graph.notifies.get(step, ())}
            listeners = (step for each in audiences for group in each.groups for step in group)
            wholes = (whole for whole, parts in graph.parts.items() if not new.isdisjoint(parts))
            new = {*graph.dependents(new), *listeners, *wholes} - found
            found |= new
        return {step for step in found if not step.kind.yields}

    def manifest_for(self, steps: set[Step]) -> Manifest | None:
        """With the facts that they read. None if none of them can run without the rest."""
        whole, graph = self._manifest, self._manifest.graph
        steps = steps & whole.chosen
        chosen = with_sources(graph, steps) & whole.chosen
        failed = (self._steps.get(k) for k, r in self._results.items() if r.status == "failed")
        chosen -= graph.dependents({step for step in failed if step} - chosen)
        while unable := self._lacking_a_value(chosen):
            chosen -= unable | graph.dependents(unable)
        if chosen.isdisjoint(steps):
            return None
        return replace(whole, chosen=chosen, filters=Filters(targets=[s.ref for s in chosen]))

    def _lacking_a_value(self, chosen: set[Step]) -> set[Step]:
        """Such as the output of a command, which must not run merely because a file was saved."""
        uses, left_out = self._manifest.graph.uses, self._manifest.chosen - chosen
        groups = {id(group): group for step in chosen for group in uses.get(step, ())}
        lacking = {key for key, group in groups.items() if not left_out.isdisjoint(group)}
        return {step for step in chosen if not lacking.isdisjoint(map(id, uses.get(step, ())))}

    def merge(self, partial: Result) -> Result:
        """What a full cycle would have found, if nothing else has changed."""
        full, results = self._full, self._results
        for key, each in list(results.items()):
            if key not in self._steps and each.status == "changed" and not full.planned:
                del results[key]  # It was pruned.
            elif each.status == "changed" and not full.planned:
                results[key] = ResourceResult(each.ref, each.controller, location=each.location)
        results.update((_key(each), each) for each in partial.resources)
        return replace(
            full,
            resources=list(results.values()),
            errors=list(dict.fromkeys([*full.errors, *partial.errors])),
            warnings=list(dict.fromkeys([*full.warnings, *partial.warnings])),
            started=partial.started,
            seconds=partial.seconds,
            run=partial.run,
            commit=partial.commit,
        )


def own_part(partial: Result, standing_warnings: Iterable[str]) -> Result:
    """Less what the filter left out, and the warnings that the filter itself causes."""
    standing = set(standing_warnings)
    return replace(
        partial,
        resources=[each for each in partial.resources if each.selected],
        warnings=[text for text in partial.warnings if text not in standing],
    )


def _key(result: ResourceResult) -> Key:
    return result.controller, result.ref


def _trouble(result: ResourceResult, *, planned: bool) -> tuple[object, ...] | None:
    """What is still amiss with a resource."""
    if result.status == "failed":
        return (result.message,)
    left = result.noop or (planned and result.status == "changed")
    routine = result.action == "run" and not result.drifted
    return (result.action, list(result.changes)) if left and not routine else None
