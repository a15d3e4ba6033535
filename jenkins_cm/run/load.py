"""Reads and checks a manifest. Every fault that can be known offline is found here, at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jenkins_cm.errors import InputError, JenkinsCmError, Problem, backslashes, nearest, suggestion
from jenkins_cm.graph.links import link
from jenkins_cm.graph.order import ResourceGraph
from jenkins_cm.graph.selection import Filters, select
from jenkins_cm.manifest.catalog import Catalog, build_catalog, extended
from jenkins_cm.manifest.deferred import NotYet
from jenkins_cm.manifest.document import Document, read_document
from jenkins_cm.manifest.files import Disk, LocalFiles, MissingFile
from jenkins_cm.manifest.shared_files import FilesBeside
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.undefined import undefined_names
from jenkins_cm.redaction import Redactor
from jenkins_cm.resources.base import Resource, overrides
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.run.missing_secrets import unexpanded
from jenkins_cm.run.options import Options
from jenkins_cm.scalars import untyped
from jenkins_cm.state.cache import Cache

if TYPE_CHECKING:
    from jenkins_cm.controller import Controller


@dataclass(frozen=True, slots=True)
class Manifest:
    """A checked manifest. It can be run any number of times."""

    catalog: Catalog
    graph: ResourceGraph
    chosen: set[Step]
    filters: Filters
    prepared: Mapping[type[Resource], Any]
    """What the types' `prepare` gave."""

    @property
    def filtered(self) -> bool:
        return bool(self.filters)

    def connected(self, disk: Disk, connect: Callable[[str], Controller]) -> Manifest:
        """A copy whose generators have had the controller to ask."""
        old = self.catalog
        disk.gaps += (gap for gap in old.disk.gaps if not gap.of_generator)
        disk.seen.update(old.disk.seen)
        disk.cache = old.disk.cache
        problems: list[Problem] = []
        return self._of(
            build_catalog(old.document, disk, old.redactor, old.selected, problems, connect),
            problems,
        )

    def with_yielded(self, yielded: Mapping[Step, Sequence[dict[str, Any]]]) -> Manifest:
        """A copy that also has what these sources gave in their turns."""
        problems: list[Problem] = []
        manifest = self._of(extended(self.catalog, yielded, problems), problems)
        return replace(manifest, chosen=manifest.chosen | yielded.keys())

    def _of(self, catalog: Catalog, problems: list[Problem]) -> Manifest:
        graph, references = link(catalog, problems)
        _refuse(problems, catalog.redactor)
        chosen = select(catalog, graph, references, self.filters)
        return replace(self, catalog=catalog, graph=graph, chosen=chosen)

    @property
    def warnings(self) -> list[Problem]:
        """What was accepted, but is unlikely to mean what was intended."""
        found = {*self.catalog.document.warnings, *self.catalog.disk.remarks}
        for step in self.catalog.steps:
            if step.path and (advice := backslashes(step.declared.name)):
                message = f"{step.ref} is used exactly as written{advice}"
                found.add(Problem(step.declared.location, message))
        scrub = self.catalog.redactor.scrub
        return [replace(each, message=scrub(each.message)) for each in sorted(found)]


def load(
    path: Path | str,
    options: Options,
    disk: Disk | None = None,
    *,
    thorough: bool = False,
    prepare: bool = True,
    cache: Cache | None = None,
) -> Manifest:
    """`disk` remembers what was read, even if loading fails.

    `thorough` also tries the templates, whose faults a run finds at their resources' turns.
    Without `prepare` it can be looked at but not run.
    """
    disk, redactor = disk or Disk(), Redactor()
    disk.cache = cache or options.cache(path)
    problems: list[Problem] = []
    document = load_document(path, options, disk, redactor, problems)
    selected = selected_controllers(document, options)
    catalog = build_catalog(document, disk, redactor, selected, problems)
    graph, references = link(catalog, problems)
    problems += _check_files(catalog, graph)
    prepared = _prepared(catalog, problems) if prepare and not problems else {}
    for step in catalog.steps if thorough else ():
        if step.controller in selected:
            problems += undefined_names(step, catalog)
            document.warnings += unexpanded(step)
    _refuse(problems, redactor)
    if options.prune and document.prune.types is None and not document.owner:
        raise JenkinsCmError("--prune needs an `owner` in the manifest, to identify its jobs")
    filters = Filters(options.tags, options.skip_tags, options.targets)
    chosen = select(catalog, graph, references, filters)
    return Manifest(catalog, graph, chosen, filters, prepared)


def made_of(document: Document, selected: Sequence[str], redactor: Redactor) -> Manifest:
    """For entries that stand in no file, and name none."""
    problems: list[Problem] = []
    catalog = build_catalog(document, Disk(), redactor, selected, problems)
    graph, _ = link(catalog, problems)
    _refuse(problems, redactor)
    return Manifest(catalog, graph, set(catalog.steps), Filters((), (), ()), {})


def _prepared(catalog: Catalog, problems: list[Problem]) -> dict[type[Resource], Any]:
    steps = [s for s in catalog.steps if not s.ruled_out and s.controller in catalog.selected]
    files, prepared = FilesBeside(catalog.disk, catalog.document.path.parent), {}
    for kind in (kind for kind in {step.kind for step in steps} if overrides(kind, "prepare")):
        entries: dict[str, list[tuple[Declared, Resource | None]]] = {}
        for step in (step for step in steps if step.kind is kind):
            entries.setdefault(step.target, []).append((step.declared, catalog.peek(step)))
        try:
            prepared[kind] = kind.prepare(entries, files)
        except InputError as error:
            problems += error.problems
    return prepared


def _refuse(problems: list[Problem], redactor: Redactor) -> None:
    if problems:
        raise InputError(replace(each, message=redactor.scrub(each.message)) for each in problems)


def load_document(
    path: Path | str, options: Options, disk: Disk, redactor: Redactor, problems: list[Problem]
) -> Document:
    overrides = untyped(options.vars)
    return read_document(Path(os.path.abspath(path)), disk, redactor, overrides, problems)


def selected_controllers(document: Document, options: Options) -> list[str]:
    known = document.controllers
    for name in options.limit:
        if name not in known:
            advice = suggestion(name, known) or f"; there are {nearest(name, known)}"
            raise JenkinsCmError(f"--limit: no controller is named '{name}'{advice}")
    return [name for name in known if not options.limit or name in options.limit]


def _check_files(catalog: Catalog, graph: ResourceGraph) -> list[Problem]:
    """Check the files that resources name, but for those that the run may yet write."""
    disk = catalog.disk
    behind_command: set[int] = set()
    problems: list[Problem] = []
    seen: set[int] = set()
    runs_commands = any(step.runs_command for step in catalog.steps)
    disk.unknown = {
        step.path
        for step in catalog.steps
        if step.path
        and (step.declared.values.keys() & {"content", "source"} or not os.path.exists(step.path))
    } | {step.path for step in graph.parts if step.path}
    for node in graph.order or range(len(catalog.steps)):
        if not behind_command.isdisjoint(graph.needed_by(node)):
            behind_command.add(node)
        step = catalog.steps[node] if node >= 0 else None
        if step is None or step.ruled_out or step.controller not in catalog.selected:
            continue
        if step.resource is None or id(step.resource) not in seen:
            seen.add(id(step.resource))
            problems += _check(step, catalog, node in behind_command, runs_commands)
        if step.runs_command:
            behind_command.add(node)
    disk.unknown = set()
    return problems


def _check(
    step: Step, catalog: Catalog, behind_command: bool, runs_commands: bool
) -> list[Problem]:
    resource = catalog.peek(step, leniently=True)
    if resource is None:
        return []
    given = [key for key in step.declared.values if key in marked(step.kind, Mark.INPUT_FILE)]
    try:
        resource.check(LocalFiles(catalog.disk, step.declared.base))
    except NotYet:
        return []
    except InputError as error:
        return [] if behind_command and given else error.problems
    except JenkinsCmError as error:
        missing = isinstance(error, MissingFile)
        if missing and (behind_command or step.when is not None):
            return []
        hint = (
            " (if a command makes it, `require` that command)" if missing and runs_commands else ""
        )
        return [Problem(step.at(*given[:1]), f"{step.ref}: {error}{hint}")]
    return []
