"""Expands a document's entries into steps: for each controller, loop item and generated entry."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jenkins_cm.errors import InputError, JenkinsCmError, Location, Problem, suggestion
from jenkins_cm.manifest.checking import checked
from jenkins_cm.manifest.deferred import Deferred, NotYet, is_literal
from jenkins_cm.manifest.document import Document, Written
from jenkins_cm.manifest.entries import Entry, expression_problems, read_entry, template_problems
from jenkins_cm.manifest.files import Disk, LocalFiles
from jenkins_cm.manifest.resolver import NO_ITEM, Resolver
from jenkins_cm.manifest.scope import ANY_FACT, Scope
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.redaction import Redactor
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import family_of

MAX_LOOP_ITEMS = 100_000
MAX_STEPS = 1_000_000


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
) -> Catalog:
    entries = []
    found += template_problems(list(document.variables.values()))
    for written in document.entries:
        try:
            entries.append(read_entry(written))
            found += expression_problems(entries[-1])
        except InputError as error:
            found += error.problems
    unsettled = {fact for entry in entries if (fact := _fact_of(entry))}
    catalog = Catalog(document, disk, redactor, selected, Scope(document.variables, unsettled))
    expander = _Expander(catalog, found)
    # A change to a local file owes refreshes even on the controllers that --limit leaves out.
    shares_files = any(entry.type_name in ("file", "concat") for entry in entries)
    others = [name for name in document.controllers if shares_files and name not in selected]
    for number, entry in enumerate(entries):
        expander.add(number, entry, [*selected, *others])
    for index, step in enumerate(catalog.steps):
        step.index = index
    return catalog


def _fact_of(entry: Entry) -> str | None:
    written = entry.written
    name = entry.name if isinstance(entry.name, str) else ANY_FACT
    values = {k: ANY_FACT if isinstance(v, Deferred) else v for k, v in entry.values.items()}
    return entry.kind.sets(Declared(entry.type_name, name, values, written.base, written.location))


class _Expander:
    def __init__(self, catalog: Catalog, problems: list[Problem]) -> None:
        self._catalog, self._problems = catalog, problems
        self._naming = Scope(catalog.document.variables)
        self._plain = Relations.model_construct()
        self._first: dict[tuple[str, ...], Step] = {}
        self._refs: set[tuple[str, str]] = set()
        self._built: dict[tuple[int, str], Resource] = {}
        self._generated: dict[str, list[dict[str, Any]]] = {}

    def add(self, number: int, entry: Entry, controllers: Sequence[str]) -> None:
        if isinstance(entry.name, str):
            self._catalog.stepless.add(f"{family_of(entry.type_name)}:{entry.name}")
        self._built.clear()
        made: list[tuple[int, Step]] = []
        for controller in controllers:
            try:
                steps = self._on(controller, number, entry)
            except InputError as error:
                self._problems += error.problems
                continue
            made += steps
            if any(step.relations.run_once for _, step in steps):
                break
        # Item by item across controllers, so that the order does not depend on --limit.
        for _, step in sorted(made, key=lambda pair: pair[0]):
            self._register(step)

    def _on(self, controller: str, number: int, entry: Entry) -> list[tuple[int, Step]]:
        steps = []
        items = self._items(entry, controller)
        for position, item in enumerate(items):
            step = self._step(entry, controller, number, item)
            if step is not None:
                steps.append((position, step))
        if entry.kind.labelled and len({step.ref for _, step in steps}) < len(steps):
            words = [_label(item) for item in items]
            distinct = None not in words and len(set(words)) == len(words)
            for position, step in steps:
                step.ref += f"[{words[position] if distinct else position + 1}]"
        return steps

    def _items(self, entry: Entry, controller: str) -> Sequence[Any]:
        if "for_each" not in entry.relations:
            return (NO_ITEM,)
        where = locate(entry.written.data, ("for_each",), entry.written.location)
        resolver = Resolver(self._naming, self._catalog.redactor, controller)
        try:
            loop = resolver.loop(entry.relations["for_each"])
        except InputError:
            raise
        except JenkinsCmError as error:
            raise InputError.at(where, _too_late("for_each", error)) from None
        if isinstance(loop, Mapping):
            loop = [{"key": key, "value": value} for key, value in loop.items()]
        if not isinstance(loop, list):
            advice = 'for a variable, write: for_each: !template "{{ name }}"'
            raise InputError.at(where, f"for_each: expected a list or a mapping; {advice}")
        if len(loop) > MAX_LOOP_ITEMS or len(loop) + len(self._catalog.steps) > MAX_STEPS:
            limits = f"{MAX_LOOP_ITEMS:,} items for a loop and {MAX_STEPS:,} resources in all"
            raise InputError.at(where, f"for_each: past the limit of {limits}")
        if resolver.secrets_used:
            return [Deferred("secret", item, where, entry.written.base) for item in loop]
        return loop

    def _step(self, entry: Entry, controller: str, number: int, item: Any) -> Step | None:
        written, kind = entry.written, entry.kind
        resolver = Resolver(self._naming, self._catalog.redactor, controller, item)
        relations = self._relations(entry, resolver)
        if relations.only_on is not None and controller not in relations.only_on:
            return None
        name = self._early(entry, resolver, entry.type_name, entry.name)
        if not isinstance(name, str) or not name:
            raise InputError.at(written.location, f"the name of this {entry.type_name} is not text")
        values = self._values(entry, resolver, controller, item)
        declared = Declared(entry.type_name, str(name), values, written.base, written.location)
        family = family_of(entry.type_name)
        ref = family if kind.singleton else f"{family}:{name}"
        step = Step(declared, kind, family, "", ref, controller, relations, written.data, number)
        step.item = item
        self._decide(step, entry.relations.get("when"))
        self._check(step)
        try:
            step.identity, step.path = (
                kind.identity(declared.name, declared),
                kind.local_path(declared),
            )
        except ValueError as error:
            raise InputError.at(written.location, f"{ref}: {error}") from None
        return step

    def _relations(self, entry: Entry, resolver: Resolver) -> Relations:
        data, where = entry.written.data, entry.written.location
        values = {
            key: self._early(entry, resolver, key, value)
            for key, value in entry.relations.items()
            if key not in ("when", "for_each")
        }
        if not values:
            return self._plain
        try:
            relations = checked(Relations, values, data, where, subject=entry.type_name)
        except InputError as error:
            self._problems += error.problems
            return self._plain
        known = self._catalog.document.controllers
        named = [("only_on", name) for name in relations.only_on or ()]
        if relations.delegate_to and entry.kind.needs_controller:
            named.append(("delegate_to", relations.delegate_to))
        for key, name in named:
            if name not in known:
                message = f"{key}: no controller is named '{name}'{suggestion(name, known)}"
                raise InputError.at(locate(data, (key,), where), message)
        if relations.delegate_facts and not relations.delegate_to:
            where = locate(data, ("delegate_facts",), where)
            raise InputError.at(where, "delegate_facts needs delegate_to")
        return relations

    def _values(
        self, entry: Entry, resolver: Resolver, controller: str, item: Any
    ) -> Mapping[str, Any]:
        if is_literal(entry.values):
            return entry.values
        values = dict(entry.values)
        for key in values:
            if entry.kind.generator or key in entry.kind.early:
                values[key] = self._early(entry, resolver, key, values[key])
        if isinstance(values.get("ensure"), Deferred):
            # Known now, it can order deletions. Otherwise it is worked out at its turn.
            try:
                settled = Resolver(self._catalog.settled, self._catalog.redactor, controller, item)
                values["ensure"] = settled.resolve(values["ensure"])
            except JenkinsCmError:
                pass
        return values

    def _early(self, entry: Entry, resolver: Resolver, key: str, value: Any) -> Any:
        if isinstance(value, str):
            return value
        where = locate(entry.written.data, (key,), entry.written.location)
        before = resolver.secrets_used
        try:
            value = resolver.resolve(value)
        except NotYet as error:
            raise InputError.at(where, _too_late(key, error)) from None
        except InputError as error:
            problems = (replace(p, message=_too_late(key, p.message)) for p in error.problems)
            raise InputError(problems) from None
        if resolver.secrets_used > before and not entry.kind.generator:
            raise InputError.at(where, f"{key}: this is shown in reports, so it cannot be secret")
        return value

    def _decide(self, step: Step, condition: Any) -> None:
        if condition is None or isinstance(condition, dict):
            return
        scope = self._naming if step.kind.generator else self._catalog.settled
        try:
            resolver = Resolver(scope, self._catalog.redactor, step.controller, step.item)
            step.ruled_out = not resolver.holds(condition)
        except (JenkinsCmError, AttributeError):
            step.when = condition

    def _check(self, step: Step) -> None:
        values = step.declared.values
        key = (id(values), step.declared.name)
        try:
            step.resource = self._built[key] = self._built.get(key) or step.build(values)
        except InputError as error:
            self._problems += error.problems

    def _register(self, step: Step) -> None:
        if step.kind.generator:
            self._catalog.generators.append(step)
            try:
                for child in self._children(step):
                    self._register(child)
            except InputError as error:
                self._problems += error.problems
            except JenkinsCmError as error:
                self._problems.append(Problem(step.declared.location, f"{step.ref}: {error}"))
            return
        if not step.ruled_out:
            label = (step.ref,) if step.kind.labelled else step.thing
            first = self._first.setdefault((step.controller, *label), step)
            # Two conditions that wait for the run may exclude each other; the run then checks.
            if first is not step and (first.when is None or step.when is None):
                self._problems.append(_duplicate(step, first))
                return
            if (step.controller, step.ref) in self._refs and first is step:
                step.ref += f"[{step.relations.delegate_to or step.identity}]"
            self._refs.add((step.controller, step.ref))
        self._catalog.steps.append(step)

    def _children(self, generator: Step) -> Iterator[Step]:
        resource, declared = generator.resource, generator.declared
        if resource is None:
            return
        key = f"{declared.base}:{resource.model_dump()}"
        if key not in self._generated:
            try:
                files = LocalFiles(self._catalog.disk, declared.base)
                self._generated[key] = list(resource.generate(files))
            except JenkinsCmError:
                if generator.ruled_out:
                    return
                raise
        for data in self._generated[key]:
            entry = read_entry(Written(data, declared.base, declared.location))
            self._built.clear()
            for _, child in self._on(generator.controller, generator.entry, entry):
                child.generator, child.relations = generator, generator.relations
                child.item, child.when = generator.item, generator.when
                child.ruled_out = generator.ruled_out
                yield child


def _duplicate(step: Step, first: Step) -> Problem:
    where: Location = first.declared.location
    if where == step.declared.location and step.item is not NO_ITEM:
        advice = 'make its name depend on the item, as in: !template "{{ item }}"'
        return Problem(where, f"{step.ref} is declared more than once by this loop; {advice}")
    spelt = "" if first.ref == step.ref else f", as {first.ref}"
    return Problem(step.declared.location, f"{step.ref} is already declared at {where}{spelt}")


def _label(item: Any) -> str | None:
    """A word that tells an item of a loop from the others."""
    if isinstance(item, dict):
        item = item.get("key", item.get("name"))
    return item if isinstance(item, str) and len(item) <= 60 and item.isprintable() else None


def _too_late(key: str, reason: object) -> str:
    return f"{key} is needed before the run, from `vars` and `item` alone: {reason}"
