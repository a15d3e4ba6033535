"""Tells drift from a change of the manifest, by what was declared when both last agreed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from jenkins_cm.change import Cause
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.scalars import leaves

_DIGITS = 4
"""So few that nobody can test a guess at a declared password against them."""
_ANY = "declared"


class LastAgreed:
    def __init__(self, step: Step, turn: StepTurn, values: Mapping[str, Any]) -> None:
        self._step, self._turn, self._values = step, turn, values
        self._key = f"{_ANY}:{step.family}:{step.identity}"

    def cause(self) -> Cause | None:
        """None if this state directory has seen nothing of the controller yet."""
        if (then := self._turn.receipts.get(self._key)) is None:
            return "manifest" if self._turn.receipts.had(_ANY) else None
        return "drift" if then == self._digest() else "manifest"

    def note(self) -> None:
        self._turn.receipts.put(self._key, self._digest())
        self._turn.receipts.put(_ANY, "")

    def _digest(self) -> str:
        step, turn = self._step, self._turn
        parts = [ascii([step.declared.name, turn.owner, sorted(self._values.items())]).encode()]
        for attribute in marked(step.kind, Mark.INPUT_FILE).intersection(self._values):
            for path in leaves(self._values[attribute]):
                with suppress(JenkinsCmError):  # It may be a folder or a URL.
                    parts.append(turn.disk.read(turn.path(path)) if isinstance(path, str) else b"")
        return turn.state.digest(b"".join(parts))[:_DIGITS]
