"""Which steps a run's filters let through. The rest stay in the graph, so order holds."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass
from pathlib import Path

from jenkins_cm.errors import JenkinsCmError, Location, suggestion
from jenkins_cm.graph.order import ResourceGraph
from jenkins_cm.graph.references import References
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.declared import Declared


@dataclass(frozen=True, slots=True)
class Filters:
    tags: Collection[str] = ()
    skip_tags: Collection[str] = ()
    targets: Collection[str] = ()

    def __bool__(self) -> bool:
        return bool(self.tags or self.skip_tags or self.targets)


def select(
    catalog: Catalog, graph: ResourceGraph, references: References, filters: Filters
) -> set[Step]:
    controllers, base = catalog.selected, catalog.document.path.parent
    steps = [step for step in graph.steps if step.controller in controllers]
    if not filters:
        return set(steps)
    _check_tags(filters, steps, catalog.written_tags)
    chosen = {step for step in steps if not filters.tags or step.tags.intersection(filters.tags)}
    if filters.targets:
        chosen &= {
            s for ref in filters.targets for s in _target(ref, references, controllers, base)
        }
    skipped = {step for step in steps if step.tags.intersection(filters.skip_tags)}
    chosen -= skipped
    if not chosen:
        raise JenkinsCmError("together, these filters match no resource")
    return {step for step in with_sources(graph, chosen, skipped) if step.controller in controllers}


def with_sources(
    graph: ResourceGraph, steps: set[Step], skipped: Container[Step] = ()
) -> set[Step]:
    """These steps, the wholes that they are parts of, and the pure steps whose values they read."""
    chosen = set(steps)
    for whole, parts in graph.parts.items():
        if whole not in skipped and not chosen.isdisjoint(parts):
            chosen.add(whole)
    pending, seen = list(chosen), set()
    while pending:
        step = pending.pop()
        # A whole is never made from only some of its parts.
        sources = list(graph.parts.get(step, ()))
        for group in graph.uses.get(step, ()):
            if id(group) not in seen:
                seen.add(id(group))
                sources += (source for source in group if source not in skipped)
        for source in sources:
            if source.kind.pure and source not in chosen:
                chosen.add(source)
                pending.append(source)
    return chosen


def _check_tags(filters: Filters, steps: list[Step], written: set[str]) -> None:
    """Skipping what these controllers do not have is no slip: a fleet's shards share one call."""
    here = {tag for step in steps for tag in step.tags}
    flags = (("--tags", filters.tags, here), ("--skip-tags", filters.skip_tags, here | written))
    faults = [
        f"{flag}: no resource has the tag '{tag}'{suggestion(tag, known)}"
        for flag, tags, known in flags
        for tag in tags
        if tag not in known
    ]
    if faults:
        raise JenkinsCmError("\n".join(faults))


def _target(
    ref: str, references: References, controllers: Collection[str], base: Path
) -> list[Step]:
    try:
        found = references.find(ref, Declared("", "", {}, base, Location("--target")))
    except JenkinsCmError as error:
        raise JenkinsCmError(f"--target: {error}") from None
    if steps := [step for step in found if step.controller in controllers]:
        return steps
    raise JenkinsCmError(f"--target: '{ref}' matches no resource on the selected controllers")
