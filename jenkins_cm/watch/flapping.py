"""Resources that drift again after every correction: something else manages them too."""

from __future__ import annotations

from jenkins_cm.report.result import Result
from jenkins_cm.run.review import declared, digest
from jenkins_cm.run.step_runner import Intent

ROUNDS = 3
"""Corrections in a row that count as flapping."""

Key = tuple[str, str]
"""A controller and a reference."""


class Flapping:
    """A resource that changes because its declaration does is not flapping."""

    def __init__(self) -> None:
        self._streaks: dict[Key, tuple[str | None, int]] = {}
        self._declared: dict[Key, str] = {}

    @property
    def current(self) -> set[Key]:
        return {key for key, (_, rounds) in self._streaks.items() if rounds >= ROUNDS}

    def note(self, intent: Intent) -> None:
        """The run's reviewer, which sees what is declared even where the result hides it."""
        step, mark = intent.step, digest(declared(intent))
        # A local file is written in any controller's turn, and reported for the first.
        self._declared["" if step.path else step.controller, step.ref] = mark

    def count(self, result: Result, *, partial: bool) -> None:
        """Only a full cycle ends a streak: a partial one may come right after our own write."""
        streaks = dict(self._streaks) if partial else {}
        for resource in result.resources:
            key = resource.controller, resource.ref
            if resource.status == "changed" and resource.drifted and not result.planned:
                now = self._declared.get(key) or self._declared.get(("", resource.ref))
                before, rounds = self._streaks.get(key, (now, 0))
                streaks[key] = now, rounds + 1 if now == before else 1
            elif resource.status in ("failed", "skipped") and key in self._streaks:
                streaks[key] = self._streaks[key]  # A cycle that could not look says nothing.
        if result.resources:
            self._streaks = streaks
        self._declared = {}
