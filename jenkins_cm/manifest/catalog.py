"""Collects the steps of a document: those of each entry on each controller, and no two alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from jenkins_cm.errors import InputError, JenkinsCmError, Location, Problem
from jenkins_cm.manifest.deferred import Deferred
from jenkins_cm.manifest.document import RESERVED_NAMES, Document, Written
from jenkins_cm.manifest.entries import Entry, expression_problems, read_entry, template_problems
from jenkins_cm.manifest.expansion import Expander
from jenkins_cm.manifest.files import Disk, LocalFiles
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.manifest.overriding import Overrider, Overrides, nothing_to_override
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.scope import ANY_FACT, FactValue, Scope
from jenkins_cm.manifest.split_entries import SplitEntries
from jenkins_cm.manifest.steps import Step
from jenkins_cm.redaction import Kind, Redactor
from jenkins_cm.resources.base import Resource, overrides
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import family_of
from jenkins_cm.scalars import leaves

if TYPE_CHECKING:
    from jenkins_cm.controller import Controller


@dataclass(slots=True)
class Catalog:
    document: Document
    disk: Disk
    redactor: Redactor
    selected: Sequence[str]
    """The controllers that `--limit` lets through."""
    settled: Scope
    """Gives only what the run cannot change."""
    steps: list[Step] = field(default_factory=list)
    generators: list[Step] = field(default_factory=list)
    stepless: set[str] = field(default_factory=set)
    """References that are sound though they may name no step, as that of an empty loop."""
    written_tags: set[str] = field(default_factory=set)
    """Likewise the tags that stand in the manifest, on whichever controller."""
    empty_loops: dict[tuple[str, str], FactValue] = field(default_factory=dict)
    """What loops without items register, by controller and name."""
    connect: Callable[[str], Controller] | None = None
    """Gives a controller by its name, once a run has begun."""
    wants_controller: bool = False
    """A generator would have asked it."""
    expanded: set[Step] = field(default_factory=set)
    overrides: Overrides = field(default_factory=Overrides)
    waiting: Sequence[Step] = ()
    """The overrides that have changed nothing so far, but may change what a source yields."""

    @property
    def unexpanded(self) -> list[Step]:
        """The sources whose resources only their turn can tell."""
        return [step for step in self.steps if step.kind.yields and step not in self.expanded]

    def peek(self, step: Step, *, leniently: bool = False) -> Resource | None:
        """A resource ahead of its turn. `leniently` leaves out values that depend on the run."""
        if step.resource is not None:
            return step.resource
        resolver = Resolver(self.settled, self.redactor, step.controller, step.item)
        values = {}
        for attribute in step.declared.values:
            try:
                values[attribute] = step.resolve(resolver, attribute)
            except JenkinsCmError:
                if not leniently:
                    return None
        try:
            return step.build(values)
        except InputError:
            return None


def build_catalog(
    document: Document,
    disk: Disk,
    redactor: Redactor,
    selected: Sequence[str],
    found: list[Problem],
    connect: Callable[[str], Controller] | None = None,
) -> Catalog:
    entries = []
    found += template_problems(document.all_variables)
    for written in document.entries:
        try:
            entries.append(read_entry(written))
            found += expression_problems(entries[-1])
            if (fact := _fact_of(entries[-1])) in RESERVED_NAMES:
                found.append(Problem(written.location, f"'{fact}' is reserved; rename it"))
        except InputError as error:
            found += error.problems
    unsettled = {fact for entry in entries if (fact := _fact_of(entry))}
    settled = Scope(document.variables, unsettled)
    catalog = Catalog(document, disk, redactor, selected, settled, connect=connect)
    collector = _Collector(catalog, found)
    # A change to a local file owes refreshes even on the controllers that --limit leaves out.
    shares_files = any(overrides(entry.kind, "local_path") for entry in entries)
    others = [name for name in document.controllers if name not in selected]
    # And what an override names may be declared for those alone.
    overriding = [(number, entry) for number, entry in enumerate(entries) if entry.override]
    controllers = [*selected, *others] if shares_files or overriding else selected
    try:
        collector.expander.refuse_too_many(entries, controllers)
    except InputError as error:
        found += error.problems
        return catalog
    for number, entry in overriding:
        collector.note_override(number, entry, controllers)
    for number, entry in enumerate(entries):
        collector.add(number, entry, controllers)
        for name in others:
            collector.expander.leave_out(entry, name, selected)
    collector.finish(catalog.overrides)
    disk.gaps += collector.expander.gaps
    return catalog


def extended(
    catalog: Catalog, yielded: Mapping[Step, Sequence[dict[str, Any]]], found: list[Problem]
) -> Catalog:
    """A copy that also has what these sources gave in their turns."""
    copy = replace(catalog, steps=[], expanded={*catalog.expanded, *yielded})
    collector = _Collector(copy, found)
    collector.take_over(catalog.steps)
    for source, entries in yielded.items():
        collector.adopt(source, entries)
    collector.finish(catalog.waiting)
    return copy


def _fact_of(entry: Entry) -> str | None:
    if not overrides(entry.kind, "sets"):
        return None
    written = entry.written
    name = entry.name if isinstance(entry.name, str) else ANY_FACT
    values = {k: ANY_FACT if isinstance(v, Deferred) else v for k, v in entry.values.items()}
    return entry.kind.sets(Declared(entry.type_name, name, values, written.base, written.location))


class _GeneratorFiles(LocalFiles):
    def __init__(self, catalog: Catalog, generator: Step) -> None:
        super().__init__(catalog.disk, generator.declared.base)
        self._catalog, self._generator = catalog, generator

    def conceal(self, secret: str) -> None:
        self._catalog.redactor.add(secret)

    def note_gap(self, reason: str, *families: str, identity: str | None = None) -> None:
        self.disk.gaps.append(Gap(reason, families, identity=identity, of_generator=True))

    def controller(self) -> Controller | None:
        catalog, generator = self._catalog, self._generator
        if generator.ruled_out or generator.controller not in catalog.selected:
            return None
        catalog.wants_controller = True
        return catalog.connect(generator.target) if catalog.connect else None


class _Collector:
    def __init__(self, catalog: Catalog, problems: list[Problem]) -> None:
        self._catalog, self._problems = catalog, problems
        self.expander = Expander(
            catalog.settled, catalog.redactor, problems, strict=catalog.document.strict
        )
        self._overrider = Overrider(catalog.overrides, self.expander)
        self._split = SplitEntries(catalog.steps, self.expander)
        self._first: dict[tuple[str, ...], Step] = {}
        self._refs: set[tuple[str, str]] = set()
        self._generated: dict[str, list[dict[str, Any]]] = {}

    def note_override(self, number: int, entry: Entry, controllers: Sequence[str]) -> None:
        """Ahead of all other entries, so that a source is changed before it is read."""
        for controller in (c for c in controllers if not self.expander.elsewhere(entry, c)):
            with self._reporting():
                for _, step in self.expander.steps(entry, controller, number):
                    if not step.ruled_out:
                        self._catalog.overrides.add(step)

    def finish(self, overrides: Iterable[Step]) -> None:
        """After the last entry. Each of these overrides must have found something to change."""
        self._split.finish(self._problems)
        catalog = self._catalog
        sources = catalog.unexpanded if catalog.overrides.named else ()
        catalog.waiting, idle = self._overrider.unused(overrides, sources)
        self._problems += nothing_to_override(idle, chain(catalog.steps, catalog.generators))
        for index, step in enumerate(catalog.steps):
            step.index = index

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._problems += error.problems

    def add(self, number: int, entry: Entry, controllers: Sequence[str]) -> None:
        family = family_of(entry.type_name)
        tags = (entry.type_name, family, *entry.kind.yields, *leaves(entry.relations.get("tags")))
        self._catalog.written_tags.update(tag for tag in tags if isinstance(tag, str))
        if entry.override:
            for override in self._catalog.overrides.by_entry.get(number, ()):
                with self._reporting():
                    if step := self._overrider.new_fields(override):
                        self._register(step)
            return
        if entry.kind.singleton:
            self._catalog.stepless.add(family)
        if isinstance(entry.name, str):
            self._catalog.stepless.add(f"{family}:{entry.name}")
        made: list[tuple[int, Step]] = []
        for controller in controllers:
            if self.expander.elsewhere(entry, controller):
                continue
            try:
                steps = self.expander.steps(entry, controller, number)
            except InputError as error:
                self._problems += error.problems
                continue
            if self._catalog.overrides.named:
                steps = [(place, self._overridden(step)) for place, step in steps]
            made += steps
            if not steps and (fact := _fact_of(entry)) and (idle := entry.kind.idle_fact(fact)):
                self._catalog.empty_loops[controller, fact] = FactValue({**idle, "results": []})
            if any(step.relations.run_once for _, step in steps):
                break
        # Item by item across controllers, so that the order does not depend on --limit.
        for _, step in sorted(made, key=lambda pair: pair[0]):
            self._register(step)

    def _overridden(self, step: Step) -> Step:
        try:
            return self._overrider.applied(step, step.entry)
        except InputError as error:
            self._problems += error.problems
            return step

    def take_over(self, steps: list[Step]) -> None:
        self._catalog.steps += steps
        for step in (step for step in steps if not step.ruled_out):
            self._first.setdefault(_thing(step), step)

    def adopt(self, source: Step, entries: Iterable[dict[str, Any]]) -> None:
        """An entry that knows its own place, as those of the YAML reader do, keeps it."""
        declared = source.declared
        for data in entries:
            where = getattr(data, "location", declared.location)
            with self._reporting():
                entry = read_entry(Written(data, declared.base, where), generated=True)
                if source.kind.yields and self._catalog.redactor.spans(entry.name, Kind.DERIVED):
                    message = (
                        f"the name of this {entry.type_name} holds a secret, and would be shown"
                    )
                    raise InputError.at(where, message)
                for _, child in self.expander.steps(entry, source.controller, source.entry):
                    child.generator, child.own_relations = source, child.relations
                    child.relations = source.relations
                    child.item, child.ruled_out = source.item, source.ruled_out
                    child.when = None if source.kind.yields else source.when
                    child.bindings = source.bindings
                    self._register(self._overridden(child))

    def _register(self, step: Step) -> None:
        if step.kind.generator:
            self._catalog.generators.append(step)
            try:
                self.adopt(step, self._entries_of(step))
            except InputError as error:
                self._problems += error.problems
            except JenkinsCmError as error:
                self._problems.append(Problem(step.declared.location, f"{step.ref}: {error}"))
            return
        if not step.ruled_out:
            try:
                if step.kind.merges and self._split.merge(step, _thing(step)):
                    return
            except InputError as error:
                self._problems += error.problems
                return
            first = self._first.setdefault(_thing(step), step)
            # Two conditions that wait for the run may exclude each other; the run then checks.
            if first is not step and (first.when is None or step.when is None):
                self._problems.append(_duplicate(step, first))
                return
            if (step.controller, step.ref) in self._refs and first is step:
                step.ref += f"[{step.part or step.relations.delegate_to or step.identity}]"
            self._refs.add((step.controller, step.ref))
        self._catalog.steps.append(step)

    def _entries_of(self, generator: Step) -> list[dict[str, Any]]:
        resource, declared = generator.resource, generator.declared
        if resource is None:
            return []
        key = f"{declared.base}:{resource.model_dump()}"
        key += generator.target if self._catalog.connect and generator.kind.from_casc else ""
        if key not in self._generated:
            try:
                files = _GeneratorFiles(self._catalog, generator)
                self._generated[key] = list(resource.generate(files))
            except JenkinsCmError as error:
                if not generator.ruled_out:
                    raise
                reason = (
                    f"{generator.ref} is skipped by `when`, and the resources that it declares "
                    "are not known: " + str(error).partition("\n")[0]
                )
                self._catalog.disk.gaps.append(gap := Gap(reason, controller=generator.target))
                self.expander.skipped.append(gap)
                return []
        return self._generated[key]


def _thing(step: Step) -> tuple[str, ...]:
    return (step.controller, *((step.ref,) if step.kind.labelled else step.thing))


def _duplicate(step: Step, first: Step) -> Problem:
    where: Location = first.declared.location
    if where == step.declared.location and (how := step.repeated_by(first)):
        advice = 'the item, as in: !template "{{ item }}"'
        if step.bindings.location != first.bindings.location:
            advice = "the include's variables"
        message = (
            f"{step.ref} is declared more than once by {how}; make its name depend on {advice}"
        )
        return Problem(where, message)
    one, other = first.generator, step.generator
    if where == step.declared.location and one and other and one is not other:
        places = f"{one.declared.location} and {other.declared.location}"
        return Problem(where, f"{step.ref} is declared twice, by the entries at {places}")
    spelt = "" if first.ref == step.ref else f", as {first.ref}"
    advice = ""
    if not other and step.family == first.family:
        advice = "; to change that one, add `override: true`"
    elif not one and step.family == first.family:
        advice = "; to change this one, put that entry after the source, with `override: true`"
    message = f"{step.ref} is already declared at {where}{spelt}{advice}"
    return Problem(step.declared.location, message)
