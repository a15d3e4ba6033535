"""Several entries for one resource, of a type that says that they merge.

They become one step. Those that must be treated differently, as when only one has `noop`, stay
steps of their own, which then may not disagree about a field.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.manifest.expansion import Expander
from jenkins_cm.manifest.merging import Conflict, Placed, joined
from jenkins_cm.manifest.settings import REFERENCES
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.yaml_reader import placed_list


class SplitEntries:
    def __init__(self, steps: list[Step], expander: Expander) -> None:
        self._steps, self._expander = steps, expander
        self._places: dict[Hashable, list[int]] = {}
        """For each resource, the places of its steps in that list."""
        self._merging: dict[int, _Merging] = {}

    def finish(self, problems: list[Problem]) -> None:
        """Make the merged steps. Each is checked once, however many entries have gone into it."""
        for place in list(self._merging):
            try:
                self._whole(place)
            except InputError as error:
                problems += error.problems

    def _whole(self, place: int) -> Step:
        if merging := self._merging.pop(place, None):
            self._steps[place] = merging.step()
        return self._steps[place]

    def merge(self, step: Step, thing: Hashable) -> bool:
        """Whether it has gone into an earlier step. If not, the caller adds it to the list."""
        steps, places = self._steps, self._places.setdefault(thing, [])
        into, rival = None, None
        for place in places:
            if (why := _kept_apart(steps[place], step, self._expander)) is None:
                into = place
                continue
            try:
                _refuse_overlap(self._whole(place), step, why, self._expander)
            except InputError:
                if step.when is None or steps[place].when is None:
                    raise
                rival = steps[place]  # The conditions may exclude each other; the run then checks.
        if into is not None and rival is None:
            if into not in self._merging:
                self._merging[into] = _Merging(steps[into], self._expander)
            self._merging[into].add(step)
            return True
        if places:
            step.part = rival.part if rival else len(places) + 1
        places.append(len(steps))
        return False


def _kept_apart(first: Step, second: Step, expander: Expander) -> str | None:
    """Why they cannot be one step; None if they can."""
    if (source := first.generator or second.generator) and first.generator is not second.generator:
        return f"one comes from {source.ref}"
    for key in ("noop", "run_once"):
        if getattr(first.relations, key) != getattr(second.relations, key):
            return f"only one has `{key}`"
    same = expander.merger(first).same
    if (first.when is not None or second.when is not None) and not (
        same(first.when, second.when) and first.own_bindings == second.own_bindings
    ):
        return "a `when` cannot be evaluated before the run"
    one, other = first.declared.values, second.declared.values
    for key in sorted({*one, *other} - {first.kind.merges, "ensure"}, key=str):
        if not same(one.get(key), other.get(key)):
            return f"they differ in `{key}`"
    return None


class _Merging:
    """The step stands where the first entry does, and has the relations of all."""

    def __init__(self, first: Step, expander: Expander) -> None:
        self._first, self._expander = first, expander
        self._key, self._parts = str(first.kind.merges), first.parts()
        self._bases = dict(first.bases or {})
        self._entry = first.entry
        self._words: dict[str, dict[Any, Location]] = {}
        self._lists_at: dict[str, Location] = {}

    def add(self, second: Step) -> None:
        first, key = self._first, self._key
        nothing = Placed(None, first.declared.location)
        fields = self._parts.get(key, nothing), second.parts().get(key, nothing)
        try:
            self._parts[key] = self._expander.merger(first).combined(*fields)
        except Conflict as conflict:
            raise _two_values(first, second, conflict) from None
        for name in (name for name in (*REFERENCES, "tags") if getattr(second.relations, name)):
            self._lists_at[name] = second.at(name)
            for step in [second] if name in self._words else [first, second]:
                for number, word in enumerate(getattr(step.relations, name)):
                    self._words.setdefault(name, {}).setdefault(word, step.at(name, number))
        for ref in (ref for name in REFERENCES for ref in getattr(second.relations, name)):
            self._bases.setdefault(ref, second.holder_of(ref).base)
        self._entry = max(self._entry, second.entry)  # It may read the facts set in between.

    def step(self) -> Step:
        first, parts = self._first, self._parts
        for name, places in self._words.items():
            words = placed_list(list(places.items()), self._lists_at[name])
            parts[name] = Placed(words, words.location)
        data = joined(parts, first.declared.location)
        step = self._expander.revised(first, data, first.overridden)
        step.bases, step.entry = self._bases, self._entry
        return step


def _refuse_overlap(first: Step, second: Step, why: str, expander: Expander) -> None:
    """Two steps that give one field different values would undo each other in every run."""
    kind, name = first.kind, first.declared.name
    earlier = {kind.field_of(name, key): (key, part) for key, part in _set(first, expander).items()}
    for key, part in _set(second, expander).items():
        spelt, other = earlier.get(kind.field_of(name, key), (key, None))
        if other and (spelt != key or not expander.merger(first).same(other.value, part.value)):
            later_source = second.generator and not second.overridden and not first.generator
            how = "`override: true`" + f" and `{spelt}: null`" * (spelt != key)
            advice = "put that entry after the source, with" if later_source else "give this one"
            raise InputError.at(
                part.location,
                f"{second.ref}: '{spelt}' is already set at {other.location}, and the two entries"
                f" cannot merge, since {why}; set it in one place, or {advice} {how}",
            )


def _set(step: Step, expander: Expander) -> dict[str, Placed]:
    return {key: part for key, part in expander.fields(step).items() if part.value is not None}


def _two_values(first: Step, second: Step, conflict: Conflict) -> InputError:
    start = f"{second.ref}: '{conflict.field or first.kind.merges}'"
    if conflict.earlier == conflict.later and (how := second.repeated_by(first)):
        return InputError.at(conflict.later, f"{start} is given different values by {how}")
    advice = "to change it, give this entry `override: true`"
    message = f"{start} already has another value at {conflict.earlier}; {advice}"
    return InputError.at(conflict.later, message)
