"""Secrets that are not really there: empty, a variable that was never expanded, or left out.

A CI system sets a secret that it lacks to the empty text, and other tools write `${NAME}`. Either
would replace a live secret, and credentials have no backup.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from jenkins_cm import secrets
from jenkins_cm.errors import InputError, Problem
from jenkins_cm.manifest.deferred import Deferred
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.values.places import Place, places
from jenkins_cm.scalars import leaves

if TYPE_CHECKING:
    from jenkins_cm.run.step_turn import StepTurn

_SHORTEST_CONCEALED = 4


def unexpanded(step: Step) -> Iterator[Problem]:
    """What can be told from the manifest alone."""
    for place in places(step.kind, step.declared.values):
        if _is_secret(place) and isinstance(place.value, str) and secrets.variable_in(place.value):
            yield Problem(step.at(*place.path), f"{step.ref}: {place} {_fault(place.value)}")


def check_declared(step: Step, values: Mapping[str, Any], turn: StepTurn) -> None:
    """Once the values are worked out. It also conceals those that are secret by name."""
    said = False
    for place in places(step.kind, values):
        if not (isinstance(text := place.value, str) and _is_secret(place)):
            continue
        if len(text) >= _SHORTEST_CONCEALED and secrets.is_secret(place.name, text):
            turn.conceal(text)
        if not (fault := _fault(text)) or values.get("ensure") == "absent":
            continue
        # A typed "" is how one says that there is none, so it counts only when it is written.
        meant = not text.strip() and _origin(step, place) is None
        message = f"{place} {fault}{_source(step, place)}"
        if secrets.is_key_material(place.name) and (place.marked or not meant):
            advice = "a key like that can never work, so nothing was written"
            raise InputError.at(step.at(*place.path), f"{message}; {advice}")
        if not meant:
            turn.warn(message)
            said = True
    if not said and values.get("ensure") != "absent":
        for source, text in turn.hollow.items():
            turn.warn(f"{source} {_fault(text)}")


def check_write(step: Step, values: Mapping[str, Any], turn: StepTurn, outcome: Any) -> None:
    """Before a creation or an update. `outcome` is as `Resource.outcome` gives it."""
    after = list(places(Resource, {"": outcome})) if outcome else []
    sealed = {place.path[-1] for place in after if secrets.is_digest(place.value)}
    digests = {place.value for place in after if secrets.is_digest(place.value)}
    nothing = (None, "", turn.jenkins.bridge.digest("") if sealed else None)
    kept = Counter(place.path[-1] for place in after if place.value not in nothing)
    lacking = {place.path[-1] for place in after if place.value in nothing}
    declared = list(places(step.kind, values))
    wanted = Counter(place.path[-1] for place in declared)
    free_form = marked(step.kind, Mark.SENSITIVE)
    for place in declared:
        if place.value is None and step.from_casc:
            continue  # See `unknown_but_needed`.
        key, secret = place.path[-1], _is_secret(place) or place.path[-1] in sealed
        if isinstance(text := place.value, str) and (fault := _fault(text)):
            # An argument by position has no name, but its digest is in the outcome.
            if secret or (text and digests and turn.jenkins.bridge.digest(text) in digests):
                turn.warn(f"{place} {fault}{_source(step, place)}")
        elif place.value is None and (
            outcome == {} or (key in lacking and kept[key] < wanted[key])
        ):
            # An export also puts a variable in place of a whole text that has a secret in it.
            exported = place.path[0] in free_form and _origin(step, place) is not None
            if secret or exported:
                turn.warn(
                    f"it is written without {place}, which has no value{_source(step, place)}"
                )
    for login, password in _logins_without_password(after, nothing):
        if password not in wanted and any(place.value == login.value for place in declared):
            turn.warn(f"it is written with {login.path[-1]} and without {password}")


def unknown_but_needed(
    step: Step, values: Mapping[str, Any], turn: StepTurn, new: bool
) -> str | None:
    """Why it may not be written: a variable of Configuration as Code would be left empty."""
    plain = [key for key, value in values.items() if value is None and new and step.from_casc]
    if not (lacking := [*plain, *turn.lacking]):
        return None
    return f"it cannot be written without {', '.join(lacking)}, whose variable is not set here"


def _logins_without_password(
    after: list[Place], nothing: tuple[Any, ...]
) -> Iterator[tuple[Place, str | int]]:
    logins = {
        place.path[:-1]: place
        for place in after
        if place.value not in nothing and secrets.is_login_name(place.name)
    }
    given = {each.path[:-1] for each in after if _is_secret(each) and each.value not in nothing}
    for place in after:
        if _is_secret(place) and (holder := place.path[:-1]) in logins.keys() - given:
            yield logins[holder], place.path[-1]


def _is_secret(place: Place) -> bool:
    return place.marked or secrets.is_secret_name(place.name)


def _fault(text: str) -> str | None:
    if name := secrets.variable_in(text):
        return f"is the text ${{{name}}}, which is not expanded; to read that, write `!env {name}`"
    return None if text.strip() else "is empty"


def _origin(step: Step, place: Place) -> Deferred | None:
    """The tag that a value came from; None if it was typed."""
    value: Any = step.declared.values
    for key in place.path:
        if isinstance(value, Deferred):
            break
        value = value[key]
    return value if isinstance(value, Deferred) else None


def _source(step: Step, place: Place) -> str:
    origin = _origin(step, place)
    name = next(leaves(origin.argument), None) if origin and origin.tag in ("env", "file") else None
    return f" (from !{origin.tag} {name})" if origin and isinstance(name, str) else ""
