"""What the changes that a plan has passed over would bring or take away.

A thing is named `kind:name`, such as `plugin:git`, by the types that give and need it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import ANYTHING, Drift
from jenkins_cm.resources.registry import BUILT_IN

_THIS_MACHINE = None


class Effects:
    def __init__(self) -> None:
        self._last: dict[tuple[str | None, str], tuple[bool, Step]] = {}

    def add(self, step: Step, drift: Drift, controllers: Iterable[str]) -> None:
        """`controllers` are those that a command or script may reach."""
        for thing, brought in _effects(step, drift).items():
            for controller in controllers if thing == ANYTHING else [step.target]:
                self._last[controller, thing] = brought, step
                if brought:
                    self._last[controller, thing.partition(":")[0]] = brought, step
        for directory in _directories(step, drift):
            self._last[_THIS_MACHINE, f"directory:{directory}"] = True, step

    def outcome(self, step: Step, thing: str) -> bool | None:
        found = self._last.get((step.target, thing))
        return found[0] if found else None

    def source(self, step: Step, needs: Iterable[str]) -> Step | None:
        """An earlier step that can bring one of these things."""
        places = [(place, thing) for thing in needs for place in (step.target, _THIS_MACHINE)]
        for place in (*places, (step.target, ANYTHING), (step.controller, ANYTHING)):
            if (found := self._last.get(place)) and found[0]:
                return found[1]
        return None


def _effects(step: Step, drift: Drift) -> Mapping[str, bool]:
    if drift.effects is not None:
        return drift.effects
    unknown = step.kind.invalidates_cache or step.declared.type_name not in BUILT_IN
    return {ANYTHING: True} if unknown else {}


def _directories(step: Step, drift: Drift) -> set[Path]:
    if step.path is None or drift.action == "delete":
        return set()
    made = {step.path, *drift.folders, *(file.parent for file in drift.files)}
    real = [Path(os.path.realpath(path)) for path in made]
    return {each for path in real for each in (path, *path.parents)}
