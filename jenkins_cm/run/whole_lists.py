"""A declared list is complete, so one that came out too short would remove live entries."""

from __future__ import annotations

from typing import Any

from jenkins_cm.change import Change
from jenkins_cm.errors import ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.checking import list_attributes
from jenkins_cm.manifest.deferred import deferred_in
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Drift, Managed
from jenkins_cm.run.step_turn import StepTurn


def unless_emptied(step: Step, turn: StepTurn, attribute: str, value: Any) -> Any:
    """A value that was just worked out; None for a list that an empty `!file` left empty."""
    path = turn.empty_file
    empty = not value.strip() if isinstance(value, str) else value in ([], {})
    if not (path and empty and attribute in list_attributes(step.kind)):
        return value
    field = step.kind.model_fields.get(attribute)
    if not (issubclass(step.kind, Managed) and field and field.default is None):
        return value  # To leave it out would not mean to keep the live list.
    turn.warn(
        f"{attribute} is left as it is, since {shown(path)} is empty; "
        "to remove all its entries, write an empty list"
    )
    return None


def refuse_doubtful_removal(step: Step, turn: StepTurn, drift: Drift) -> None:
    """A file that is not whole may have held the rest of a list, or a variable that it reads."""
    if drift.action != "update" or step.path or not (gap := turn.first_gap()):
        return
    lists = [
        step.declared.values[key] for key in list_attributes(step.kind) & {*step.declared.values}
    ]
    templated = any(value.tag == "template" for value in deferred_in(lists))
    in_that_file = bool(lists) and gap.file == step.declared.location.file
    if (templated or in_that_file) and (cut := next(filter(_removes, drift.changes), None)):
        raise ResourceError(f"not written, since it would remove from {cut.path}, and {gap.reason}")


def _removes(change: Change) -> bool:
    if isinstance(change.old, list) and isinstance(change.new, list):
        return not set(change.old) <= set(change.new)
    return change.new is None
