"""Several entries for one resource, of a type that says that they merge.

They become one step. Those that must be treated differently, as when only one has `noop`, stay
steps of their own, which then may not disagree about a field.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from jenkins_cm.errors import InputError, Location
from jenkins_cm.manifest.expansion import Expander
from jenkins_cm.manifest.merging import Conflict, Placed, joined
from jenkins_cm.manifest.settings import REFERENCES
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.yaml_reader import Seq


class SplitEntries:
    def __init__(self, steps: list[Step], expander: Expander) -> None:
        self._steps, self._expander = steps, expander
        self._places: dict[Hashable, list[int]] = {}
        """For each resource, the places of its steps in that list."""

    def merge(self, step: Step, thing: Hashable) -> bool:
        """Whether it has gone into an earlier step. If not, the caller adds it to the list."""
        steps, places = self._steps, self._places.setdefault(thing, [])
        into, rival = None, None
        for place in places:
            if (why := _kept_apart(steps[place], step, self._expander)) is None:
                into = place
                continue
            try:
                _refuse_overlap(steps[place], step, why, self._expander)
            except InputError:
                if step.when is None or steps[place].when is None:
                    raise
                rival = steps[place]  # The conditions may exclude each other; the run then checks.
        if into is not None and rival is None:
            steps[into] = _merged(steps[into], step, self._expander)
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
        return "only the run can tell a `when`"
    one, other = first.declared.values, second.declared.values
    for key in sorted({*one, *other} - {first.kind.merges, "ensure"}, key=str):
        if not same(one.get(key), other.get(key)):
            return f"they differ in `{key}`"
    return None


def _merged(first: Step, second: Step, expander: Expander) -> Step:
    """It stands where the first does, and has the relations of both."""
    key, parts = str(first.kind.merges), first.parts()
    try:
        nothing = Placed(None, first.declared.location)
        fields = (step.parts().get(key, nothing) for step in (first, second))
        parts[key] = expander.merger(first).combined(next(fields), next(fields))
    except Conflict as conflict:
        raise _two_values(first, second, conflict) from None
    for name in (*REFERENCES, "tags"):
        if getattr(second.relations, name):
            parts[name] = _added_up(first, second, name)
    step = expander.revised(first, joined(parts, first.declared.location), first.overridden)
    refs = (ref for name in REFERENCES for ref in getattr(second.relations, name))
    step.bases = {ref: second.holder_of(ref).base for ref in refs} | dict(first.bases or {})
    step.entry = max(first.entry, second.entry)  # It may read the facts that are set in between.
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


def _added_up(first: Step, second: Step, name: str) -> Placed:
    places: dict[Any, Location] = {}
    for step in (first, second):
        for number, word in enumerate(getattr(step.relations, name)):
            places.setdefault(word, step.at(name, number))
    words = Seq(places)
    words.location, words.lines = second.at(name), dict(enumerate(places.values()))
    return Placed(words, words.location)
