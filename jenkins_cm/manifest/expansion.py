"""Turns one entry into its steps on one controller, from what is known before the run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jenkins_cm.errors import InputError, JenkinsCmError, Problem, suggestion
from jenkins_cm.manifest import templates
from jenkins_cm.manifest.budget import PastLimit
from jenkins_cm.manifest.checking import attribute_names, checked
from jenkins_cm.manifest.deferred import Deferred, NotYet, is_literal, template_text
from jenkins_cm.manifest.document import Written
from jenkins_cm.manifest.entries import Entry, is_condition, read_entry
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.manifest.loops import MAX_LOOP_ITEMS, items_of, label
from jenkins_cm.manifest.merging import Merger, Placed
from jenkins_cm.manifest.resolver import NO_ITEM, Resolver, WrongProduct
from jenkins_cm.manifest.scope import Scope
from jenkins_cm.manifest.settings import REFERENCES, Relations
from jenkins_cm.manifest.steps import Overridden, Step
from jenkins_cm.manifest.stray_keys import StrayKey
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.redaction import Redactor
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import family_of
from jenkins_cm.scalars import Unquoted, leaves

MAX_STEPS = 1_000_000
_LIMITS = f"{MAX_LOOP_ITEMS:,} items for a loop and {MAX_STEPS:,} resources in all"


class _Unresolved(InputError):
    """A value that is needed early cannot be had. It does not matter where `when` is false."""


class Expander:
    def __init__(
        self, settled: Scope, redactor: Redactor, problems: list[Problem], *, strict: bool
    ) -> None:
        self._settled, self._redactor, self._problems = settled, redactor, problems
        self._strict = strict
        self._naming = Scope(settled.variables, runaways=settled.runaways)
        """For names and loops. It gives a variable even if a fact may replace it in the run."""
        self._plain = Relations.model_construct()
        self._entry: Entry | None = None
        self._built: dict[tuple[int, str], Resource] = {}
        """The checked resources of that entry, which its controllers share."""
        self._count = 0
        self._too_long: set[tuple[int, str]] = set()
        self.gaps: list[Gap] = []
        self.skipped: list[Gap] = []
        """Those of the gaps that `when` has left."""

    def elsewhere(self, entry: Entry, controller: str) -> bool:
        """Whether `only_on` names other controllers, whose variables the entry may well need."""
        if "only_on" not in entry.relations:
            return False
        try:
            resolver = Resolver(self._naming, self._redactor, controller)
            names = set(leaves(resolver.resolve(entry.relations["only_on"])))
        except JenkinsCmError:
            return False
        return controller not in names and names <= self._naming.variables.keys()

    def refuse_too_many(self, entries: Sequence[Entry], controllers: Sequence[str]) -> None:
        """Counted ahead, since making a million steps takes minutes and gigabytes."""
        count = 0
        for entry in (entry for entry in entries if not entry.override):
            # Where these apply is known only item by item, and `_items` then has the last word.
            unsure = "run_once" in entry.relations or not is_literal(entry.relations.get("only_on"))
            own = [each for each in controllers if not self.elsewhere(entry, each)]
            for controller in own[:1] if unsure else own:
                count += self._length(entry, controller)
                if count > MAX_STEPS:
                    where = locate(entry.written.data, ("for_each",), entry.written.location)
                    looping = "for_each: " * ("for_each" in entry.relations)
                    raise InputError.at(where, f"{looping}past the limit of {_LIMITS}")

    def _length(self, entry: Entry, controller: str) -> int:
        """0 for a loop that is wrong, which its entry reports."""
        if "for_each" not in entry.relations:
            return 1
        with suppress(JenkinsCmError):
            resolver = Resolver(self._naming, self._redactor, controller)
            if (length := resolver.length(loop := entry.relations["for_each"])) <= MAX_LOOP_ITEMS:
                return length
            if getattr(loop, "tag", None) != "product":  # That has a message of its own.
                self._too_long.add((id(entry), controller))
        return 0

    def leave_out(self, entry: Entry, controller: str, selected: Sequence[str]) -> None:
        """Note what an entry may hand to a selected controller from one that `--limit` hides."""
        delegate = entry.relations.get("delegate_to")
        if delegate is None or entry.override or self.elsewhere(entry, controller):
            return
        fixed = is_literal([entry.name, entry.relations]) and not entry.kind.generator
        if fixed and not all(self.elsewhere(entry, each) for each in selected):
            return  # A selected controller declares the very same.
        why = f"is delegated by '{controller}', which --limit leaves out"
        self._note_gap(entry, controller, why)

    def _note_gap(self, entry: Entry, controller: str, why: str) -> None:
        if entry.override:
            return  # It declares nothing.
        target = entry.relations.get("delegate_to", controller)
        try:
            target = Resolver(self._naming, self._redactor, controller).resolve(target)
        except JenkinsCmError:
            target = None
        self.gaps.append(
            Gap(
                f"the {entry.type_name} at {entry.written.location} {why}",
                () if entry.kind.generator else entry.kind.yields or (family_of(entry.type_name),),
                target if isinstance(target, str) else None,
            )
        )

    def _skip(self, entry: Entry, controller: str, error: _Unresolved) -> None:
        """What `when` rules out is still declared, but of this entry not even the name is known."""
        cause = error.problems[0].message
        why = f"is skipped by `when`, and the resources that it declares are not known: {cause}"
        before = len(self.gaps)
        self._note_gap(entry, controller, why)
        self.skipped += self.gaps[before:]

    def steps(self, entry: Entry, controller: str, number: int) -> list[tuple[int, Step]]:
        """Each with the place of its item in the loop."""
        if entry is not self._entry:
            self._entry, self._built = entry, {}
        try:
            items = self._items(entry, controller)
        except _Unresolved as error:
            if self._when(entry, controller, NO_ITEM) is False:
                self._skip(entry, controller, error)
                return []
            raise
        steps = []
        for position, item in enumerate(items):
            try:
                if step := self._step(entry, controller, number, item):
                    steps.append((position, step))
            except _Unresolved as error:
                if self._when(entry, controller, item) is not False:
                    raise
                self._skip(entry, controller, error)
        self._count += len(steps)
        if entry.kind.labelled and "for_each" in entry.relations and not entry.override:
            _tell_apart(steps, items, one_label=isinstance(entry.name, str))
        return steps

    def revised(self, step: Step, data: Placed, overridden: Overridden | None) -> Step:
        """The step that stands in this one's place, with other data for its entry."""
        written = Written(data.value, step.declared.base, data.location, None, step.bindings)
        entry = read_entry(written, generated=step.generator is not None)
        self._entry, self._built = entry, {}
        new = self._step(entry, step.controller, step.entry, step.item, overridden)
        assert new is not None  # Its `only_on` is the same.
        new.ref, new.bases, new.part = step.ref, step.bases, step.part
        new.when, new.ruled_out = step.when, step.ruled_out
        if step.generator:
            own, given = new.relations, overridden.given if overridden else ()
            keys = attribute_names(Relations).intersection(given).difference(REFERENCES)
            new.generator, new.own_relations = step.generator, own
            new.relations = step.relations.model_copy(update={k: getattr(own, k) for k in keys})
        return new

    def merger(self, step: Step) -> Merger:
        return Merger(lambda: Resolver(self._settled, self._redactor, step.controller, step.item))

    def fields(self, step: Step) -> dict[str, Placed]:
        """Those that it sets, for a type whose entries merge."""
        key = step.kind.merges or ""
        if (given := step.parts().get(key)) is None or given.value is None:
            return {}
        if not isinstance((given := self.merger(step).opened(given)).value, dict):
            raise InputError.at(given.location, f"{step.ref}: {key}: expected a mapping")
        return given.parts()

    def _items(self, entry: Entry, controller: str) -> Sequence[Any]:
        if "for_each" not in entry.relations:
            if "for_each" in entry.written.data:
                self._note_gap(entry, controller, "has nothing after `for_each:`")
            return (NO_ITEM,)
        where = locate(entry.written.data, ("for_each",), entry.written.location)
        if (id(entry), controller) in self._too_long:
            raise InputError.at(where, f"for_each: past the limit of {_LIMITS}")
        resolver = Resolver(self._naming, self._redactor, controller)
        try:
            loop = items_of(resolver.unfolded(entry.relations["for_each"]))
        except WrongProduct:
            raise
        except PastLimit as error:
            raise InputError.at(where, f"for_each: {error}") from None
        except InputError as error:
            raise _Unresolved(error.problems) from None
        except JenkinsCmError as error:
            raise _Unresolved.at(where, _too_late("for_each", error)) from None
        if loop is None:
            advice = 'for a variable, write: for_each: !template "{{ name }}"'
            raise InputError.at(where, f"for_each: expected a list or a mapping; {advice}")
        if len(loop) > MAX_LOOP_ITEMS or len(loop) + self._count > MAX_STEPS:
            raise InputError.at(where, f"for_each: past the limit of {_LIMITS}")
        if resolver.secrets_used:
            loop = [Deferred("secret", item, where, entry.written.base) for item in loop]
        if not any(loop) and (name := self._empty_source(entry, controller)):
            why = f"loops over '{name}', which is empty; give it `[]` if no item is meant"
            self._note_gap(entry, controller, why)
        return loop

    def _empty_source(self, entry: Entry, controller: str) -> str | None:
        """A variable that the loop reads and that is null or blank, which an empty list is not."""
        whole = entry.relations["for_each"]
        is_product = isinstance(whole, Deferred) and whole.tag == "product"
        for loop in leaves(whole.argument) if is_product else [whole]:
            if (text := template_text(loop)) is None:
                continue
            variables: Mapping[str, Any] = loop.bindings.among(self._naming.variables[controller])
            for name in sorted(templates.template(text).names & variables.keys()):
                with suppress(JenkinsCmError):
                    value = Resolver(self._naming, self._redactor, controller).resolve(
                        variables[name]
                    )
                    if value is None or (isinstance(value, str) and not value.strip()):
                        return name
        return None

    def _step(
        self,
        entry: Entry,
        controller: str,
        number: int,
        item: Any,
        overridden: Overridden | None = None,
    ) -> Step | None:
        written, kind = entry.written, entry.kind
        resolver = Resolver(self._naming, self._redactor, controller, item)
        relations = self._relations(entry, resolver)
        if relations.only_on is not None and controller not in relations.only_on:
            return None
        name = self._early(entry, resolver, entry.type_name, entry.name)
        if not isinstance(name, str) or not name:
            raise InputError.at(written.location, f"the name of this {entry.type_name} is not text")
        values = self._values(entry, resolver, controller, item)
        if overridden and "ensure" in overridden.given and values.get("ensure") == "absent":
            values = _to_delete(kind, values, overridden)
        declared = Declared(entry.type_name, str(name), values, written.base, written.location)
        family = family_of(entry.type_name)
        ref = family if kind.singleton else f"{family}:{name}"
        step = Step(declared, kind, family, "", ref, controller, relations, written.data, number)
        step.item, step.bindings, step.overridden = item, written.bindings, overridden
        if (wanted := self._when(entry, controller, item)) is None:
            step.when = entry.relations["when"]
        step.ruled_out = wanted is False
        if entry.override:
            self._check_override(step, entry)
        else:
            self._check(step)
        try:
            step.identity = kind.identity(declared.name, declared)
            step.path = kind.local_path(declared)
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
        known = self._naming.variables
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
        # Neither what a source gives nor a backup was written with this default in mind.
        by_hand = not entry.generated and entry.written.kind is None
        inherits = self._strict and by_hand and "strict" in attribute_names(entry.kind)
        if inherits and entry.values.get("strict") is None:
            entry.values["strict"] = Unquoted("true")
        if is_literal(entry.values):
            return entry.values
        values = dict(entry.values)
        for key in values:
            early = entry.kind.generator or key in entry.kind.static_attributes
            if early and not is_literal(values[key]):  # A copy would lose its lines.
                values[key] = self._early(entry, resolver, key, values[key])
        if isinstance(values.get("ensure"), Deferred):
            # Known now, it can order deletions. Otherwise it is worked out at its turn.
            with suppress(JenkinsCmError):
                settled = Resolver(self._settled, self._redactor, controller, item)
                values["ensure"] = settled.resolve(values["ensure"])
        return values

    def _early(self, entry: Entry, resolver: Resolver, key: str, value: Any) -> Any:
        if isinstance(value, str):
            return value
        where = locate(entry.written.data, (key,), entry.written.location)
        before = resolver.secrets_used
        try:
            value = resolver.resolve(value)
        except NotYet as error:
            raise _Unresolved.at(where, _too_late(key, error)) from None
        except InputError as error:
            problems = (replace(p, message=_too_late(key, p.message)) for p in error.problems)
            raise _Unresolved(problems) from None
        if resolver.secrets_used > before and not entry.kind.generator:
            raise InputError.at(where, f"{key}: this is shown in reports, so it cannot be secret")
        return value

    def _when(self, entry: Entry, controller: str, item: Any) -> bool | None:
        """None if only the run can tell."""
        condition = entry.relations.get("when")
        if not is_condition(condition):
            return True  # What is no condition has been reported with its line.
        scope = self._naming if entry.kind.generator or entry.override else self._settled
        resolver = Resolver(scope, self._redactor, controller, item, entry.written.bindings)
        try:
            return resolver.holds(condition)
        except JenkinsCmError as error:
            if not entry.override:
                return None
            where = locate(entry.written.data, ("when",), entry.written.location)
            reason = error.problems[0].message if isinstance(error, InputError) else error
            raise InputError.at(where, _too_late("the `when` of an override", reason)) from None

    def _check_override(self, step: Step, entry: Entry) -> None:
        """Its values are checked in the entry that it changes, unless it is ruled out."""
        known = attribute_names(entry.kind) | attribute_names(Relations)
        for key, value in entry.values.items() if step.ruled_out else ():
            if key not in known and value is not None and not isinstance(key, StrayKey):
                message = f"{step.ref}: unknown key '{key}'{suggestion(key, known)}"
                self._problems.append(Problem(step.at(key), message))

    def _check(self, step: Step) -> None:
        values = step.declared.values
        key = (id(values), step.declared.name)
        try:
            step.resource = self._built[key] = self._built.get(key) or step.build(values)
        except InputError as error:
            self._problems += error.problems


def _tell_apart(steps: list[tuple[int, Step]], items: Sequence[Any], *, one_label: bool) -> None:
    """A loop of one item is treated alike: refreshes are owed to a reference, which must last."""
    if one_label or len({step.ref for _, step in steps}) < len(steps):
        words = [label(item) for item in items]
        distinct = None not in words and len(set(words)) == len(words)
        for position, step in steps:
            step.ref += f"[{words[position] if distinct else position + 1}]"


def _to_delete(
    kind: type[Resource], values: Mapping[str, Any], overridden: Overridden
) -> Mapping[str, Any]:
    """Less what described it while it was present, whose files and secrets may not be here."""
    if kind.generator or kind.yields:
        return values  # They say what it stands for.
    required = (
        field.alias or name for name, field in kind.model_fields.items() if field.is_required()
    )
    kept = {*overridden.given, *kind.static_attributes, *required}
    return {key: value for key, value in values.items() if key in kept}


def _too_late(key: str, reason: object) -> str:
    return f"{key} must be known before the run, so it can use only `vars` and `item`: {reason}"
