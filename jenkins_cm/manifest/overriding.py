"""Entries with `override: true`, and what they make of the steps before them."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jenkins_cm.errors import InputError, Names, Problem
from jenkins_cm.local_paths import from_folder
from jenkins_cm.manifest.checking import attribute_names
from jenkins_cm.manifest.deferred import Bindings, Deferred
from jenkins_cm.manifest.expansion import Expander
from jenkins_cm.manifest.merging import Placed, joined
from jenkins_cm.manifest.settings import REFERENCES, Relations
from jenkins_cm.manifest.steps import Overridden, Step
from jenkins_cm.resources.fields import Mark, marked

_OWN = ("override", "when", "only_on", "for_each")
"""These say where an override applies, and are not passed on."""


@dataclass(frozen=True, slots=True)
class Overrides:
    """A step for each override, item and controller, by what it names. None takes a turn."""

    named: dict[tuple[str, str, str], list[Step]] = field(default_factory=dict)
    by_entry: dict[int, list[Step]] = field(default_factory=dict)

    def add(self, override: Step) -> None:
        key = override.controller, override.family, override.identity
        self.named.setdefault(key, []).append(override)
        self.by_entry.setdefault(override.entry, []).append(override)

    def __iter__(self) -> Iterator[Step]:
        return (override for overrides in self.named.values() for override in overrides)

    def of(self, step: Step) -> list[Step]:
        """Those that name it, wherever they stand. `label[item]` names one item of a loop."""
        names = {step.identity}
        if step.kind.labelled and (item := re.search(r"\[.*\]$", step.ref)):
            names.add(step.identity + item[0])
        found = (self.named.get((step.controller, step.family, name), ()) for name in names)
        return sorted((each for some in found for each in some), key=lambda each: each.entry)


class Overrider:
    def __init__(self, overrides: Overrides, expander: Expander) -> None:
        self._overrides, self._expander = overrides, expander
        self._touched: dict[Step, list[Step]] = {}
        """For each override, the steps that it has changed."""

    def applied(self, step: Step, number: int) -> Step:
        """What the overrides after entry `number` make of a step."""
        overrides = [each for each in self._overrides.of(step) if each.entry > number]
        for override in overrides:
            self._touched.setdefault(override, [])
        for override in overrides:
            step = self._changed(step, override)
        for override in overrides:
            self._touched[override].append(step)
        return step

    def new_fields(self, override: Step) -> Step | None:
        """For a type whose entries merge: a step for the fields that no earlier entry sets.

        It is like the entry that was overridden, and so merges with that.
        """
        key = override.kind.merges
        earlier = [step for step in self._touched.get(override, ()) if not step.ruled_out]
        if not key or not earlier:
            return None
        taken = {name for step in earlier for name in self._expander.fields(step)}
        given = self._expander.fields(override).items()
        fields = {k: v for k, v in given if k not in taken and v.value is not None}
        if not fields:
            return None
        host = min(earlier, key=lambda step: (step.generator is not None, step.when is not None))
        parts = host.parts()
        if host.generator:  # What a source says of its own fields does not hold for these.
            parts = {k: v for k, v in parts.items() if k not in host.declared.values}
        where = override.declared.location
        parts[key] = joined(fields, override.at(key))
        step = self._expander.revised(host, joined(parts, where), host.overridden)
        return self.applied(step, override.entry)

    def unused(
        self, overrides: Iterable[Step], sources: Sequence[Step]
    ) -> tuple[list[Step], list[Step]]:
        """Those that changed nothing on any controller: some wait for a source, and some don't."""
        fine = {(each.entry, each.identity) for each in self._touched}
        left = [each for each in overrides if (each.entry, each.identity) not in fine]
        # What `when` has skipped is not known, and may be what it names.
        gaps = self._expander.skipped
        fine = {
            (o.entry, o.identity)
            for o in left
            if any(g.may_hide(o.target, [o.family]) for g in gaps)
        }
        left = [each for each in left if (each.entry, each.identity) not in fine]
        waiting = [each for each in left if any(_may_yield(source, each) for source in sources)]
        fine = {(each.entry, each.identity) for each in waiting}
        idle = {(each.entry, each.identity): each for each in reversed(left)}
        return waiting, [override for key, override in idle.items() if key not in fine]

    def _changed(self, step: Step, override: Step) -> Step:
        old, new = step.parts(), _given(override, step)
        own_name = old.pop(step.declared.type_name)
        if step.kind.singleton and step.declared.name != override.declared.name:
            # The name is its value or its class, and the old attributes belong to the old one.
            own_name = override.parts()[override.declared.type_name]
            old = {key: part for key, part in old.items() if key not in step.declared.values}
        if (key := step.kind.merges) and key in new and new[key].value is not None:
            own = self._expander.fields(step)
            given = self._expander.fields(override).items()
            new[key] = joined({k: v for k, v in given if k in own}, new[key].location)
        where = step.declared.location
        merged = self._expander.merger(step).overridden(joined(old, where), joined(new, where))
        # A null that takes nothing out stays, so that a misspelt key is found.
        known = {
            key for kind in (step.kind, override.kind, Relations) for key in attribute_names(kind)
        }
        parts = {**{k: v for k, v in new.items() if k not in known}, **merged.parts()}
        inherited = frozenset(old.keys() - new.keys() - attribute_names(Relations))
        type_name = _type_of(step, override, inherited, new)
        given_before = step.overridden.given if step.overridden else frozenset()
        if "ensure" in new:
            given_before &= attribute_names(Relations)  # The rest described it as it was.
        step = self._expander.revised(
            step,
            joined({type_name: own_name, **parts}, where),
            Overridden(override.declared.location, inherited, given_before.union(new)),
        )
        return _with_context(step, override, new)


def _may_yield(source: Step, override: Step) -> bool:
    earlier = source.controller == override.controller and source.entry < override.entry
    return earlier and override.family in source.kind.yields


def _given(override: Step, step: Step) -> dict[str, Placed]:
    """What it passes on, with its relative paths as the other entry's file would spell them."""
    parts = override.parts()
    for key in (override.declared.type_name, *_OWN):
        parts.pop(key, None)
    if (base := override.declared.base) != step.declared.base:
        folder = os.path.relpath(base, step.declared.base)
        kinds = step.kind, override.kind
        paths = {key for k in kinds for key in (*marked(k, Mark.INPUT_FILE), *k.relative_paths)}
        for key in paths.intersection(parts):
            parts[key] = replace(parts[key], value=_from_folder(folder, parts[key].value))
    return parts


def _from_folder(folder: str, value: Any) -> Any:
    if isinstance(value, Deferred):
        return replace(value, tag="from_folder", argument=[folder, value])
    return from_folder(folder, value)


def _type_of(
    step: Step, override: Step, inherited: Collection[str], given: Mapping[str, Placed]
) -> str:
    """Within a family, it stays of its type for as long as that has all the attributes."""
    old, new = step.declared.type_name, override.declared.type_name
    only_new = attribute_names(override.kind) - attribute_names(step.kind)
    needed = [key for key, part in given.items() if key in only_new and part.value is not None]
    if not needed:
        return old
    if in_the_way := sorted(set(inherited) - attribute_names(override.kind)):
        nulls = ", ".join(f"`{key}: null`" for key in in_the_way)
        raise InputError.at(
            given[needed[0]].location,
            f"{step.ref} is declared as `{old}` at {step.declared.location}, which has no"
            f" '{needed[0]}'; to declare it as `{new}` instead, add {nulls}",
        )
    return new


def _with_context(step: Step, override: Step, given: Collection[str]) -> Step:
    """What the override gave is read as it would be where the override stands."""
    if override.declared.base != step.declared.base:
        refs = (ref for key in REFERENCES for ref in getattr(override.relations, key))
        step.bases = {**(step.bases or {}), **dict.fromkeys(refs, override.declared.base)}
    if any(key in given for key in step.kind.conditions):
        old, new = step.bindings, override.own_bindings
        step.bindings = Bindings({**old.given, **new.given}, {**old.defaults, **new.defaults})
    if not (step.kind.generator or step.kind.yields or step.kind.sets(step.declared)):
        step.entry = override.entry  # It may read the facts that are set in between.
    return step


def nothing_to_override(overrides: Sequence[Step], declared: Iterable[Step]) -> Iterator[Problem]:
    """`declared` are all steps, with the generators."""
    identified, names = defaultdict(list), defaultdict(list)
    by_ref: dict[str, Step] = {}
    for step in declared if overrides else ():
        identified[step.family, step.identity].append(step)
        by_ref.setdefault(step.ref, step)
        names[step.family].append(step.ref.partition(":")[2])
    known = {family: Names(names[family]) for family in {each.family for each in overrides}}
    for each in overrides:
        same = identified[each.family, each.identity]
        yield _idle(each, same, by_ref.get(each.ref), known[each.family])


def _idle(override: Step, same: list[Step], other: Step | None, names: Names) -> Problem:
    if same:
        holder = [same[0], *same[0].sources][-1]
        advice = f"; it is declared later, at {holder.declared.location}, so put this after that"
        if all(step.controller != override.controller for step in same):
            advice = f" on '{override.controller}'; it is declared for '{holder.controller}'"
    elif other:
        keys = [f"`{key}`" for key in other.kind.static_attributes if key in other.declared.values]
        how = "its path from this file" if other.path else f"the same {' and '.join(keys)}"
        advice = f"; for the one at {other.declared.location}" + (
            f", give {how}" if other.path or keys else ", write the name exactly as it is there"
        )
    else:
        close = names.suggestion(override.declared.name)
        advice = close.replace("'", f"'{override.family}:", 1) or (
            "; to declare it here, remove `override`"
        )
    message = f"{override.ref}: there is nothing to override{advice}"
    return Problem(override.declared.location, message)
