"""Tells drift from a change of the manifest, by what was declared when both last agreed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from jenkins_cm.change import Cause
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.fields import input_files
from jenkins_cm.run.load import Manifest
from jenkins_cm.run.step_turn import StepTurn

_DIGITS = 4
"""So few that nobody can test a guess at a declared password against them."""
_NEVER_AGREED = "?"


class LastAgreed:
    def __init__(
        self, step: Step, turn: StepTurn, values: Mapping[str, Any], manifest: Manifest
    ) -> None:
        self._step, self._turn, self._values = step, turn, values
        # The file's name, unlike its path, is the same in each checkout.
        name = manifest.catalog.document.path.name
        thing = f"{step.family}:{step.identity}" + f"[{step.part}]" * bool(step.part)
        self._key = f"declared in {name}/{turn.owner or ''}:{thing}"
        self._key_of_earlier_releases = f"declared:{thing}"
        self._whole_run = f"whole run:{name}"
        if not manifest.filtered:
            turn.receipts.put(self._whole_run, "")

    def cause(self) -> Cause | None:
        """What no earlier run of the whole manifest has met is new in it."""
        receipts = self._turn.receipts
        then = receipts.get(self._key) or receipts.get(self._key_of_earlier_releases)
        if then is None and receipts.had(self._whole_run):
            return "manifest"
        if then in (None, _NEVER_AGREED):
            receipts.put(self._key, _NEVER_AGREED)
            return None
        return "drift" if then == self._digest() else "manifest"

    def note(self) -> None:
        self._turn.receipts.put(self._key, self._digest())

    def _digest(self) -> str:
        step, turn = self._step, self._turn
        parts = [ascii([step.declared.name, turn.owner, sorted(self._values.items())]).encode()]
        for path in input_files(step.kind, self._values):
            with suppress(JenkinsCmError):  # It may be a folder or a URL.
                parts.append(turn.disk.read(turn.path(path)))
        return turn.state.digest(b"".join(parts))[:_DIGITS]
