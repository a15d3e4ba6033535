"""What a plan shows for a resource that it cannot compare yet."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from jenkins_cm.change import UNKNOWN, Action, Change
from jenkins_cm.errors import InputError, JenkinsCmError, NotReady
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Managed, overrides
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.turn import Turn


def likely_action(step: Step, turn: Turn, known: Mapping[str, Any]) -> Action:
    if step.declared.absent:
        return "delete"
    if step.kind.labelled or step.kind.refreshable or step.kind.yields:
        return "run"
    if step.path is not None:
        return "update" if os.path.exists(step.path) else "create"
    with suppress(InputError):
        resource = step.resource or step.build(known)
        if isinstance(resource, Managed) and overrides(step.kind, "create"):
            try:
                return "create" if resource.read(turn) is None else "update"
            except JenkinsCmError as error:
                return "create" if isinstance(error, NotReady) else "update"
    return "update"


def likely_losses(step: Step, turn: Turn, known: Mapping[str, Any]) -> Sequence[Loss]:
    """What would go with it as it is now, if it does come to be deleted."""
    with suppress(JenkinsCmError):
        if drift := (step.resource or step.build(known)).inspect(turn):
            return drift.losses
    return ()


def unknown_changes(step: Step, unknown: Sequence[str]) -> list[Change]:
    """With every attribute known, what is unknown lies in the files or parts that it reads."""
    files = [key for key in step.declared.values if key in marked(step.kind, Mark.INPUT_FILE)]
    attributes = unknown or files or (["content"] if step.path else [])
    return [Change(attribute, None, UNKNOWN) for attribute in attributes]
