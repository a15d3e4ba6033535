"""Turns the results of cycles into events, one for each change of state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.watch.flapping import ROUNDS

Name = Literal[
    "drift", "unmanaged", "failure", "fight", "down", "up", "converged", "broken", "mended"
]

_NAMED = 5


@dataclass(frozen=True, slots=True)
class Event:
    name: Name
    text: str
    controller: str | None = None
    resources: Sequence[ResourceResult] = ()
    """Those that are new to this state."""


class Reported:
    """What has been reported already."""

    def __init__(self) -> None:
        self._told: dict[str, set[tuple[Name, str]]] = {}
        self._broken = self._failing = False

    def of_manifest(self, fault: str | None) -> Iterator[Event]:
        if fault and not self._broken:
            yield Event(
                "broken", f"The manifest is broken, so the last good version is used: {fault}"
            )
        elif self._broken and not fault:
            yield Event("mended", "The manifest loads again.")
        self._broken = bool(fault)

    def of_errors(self, errors: Sequence[str]) -> Iterator[Event]:
        """Failures that belong to no one controller."""
        if errors and not self._failing:
            yield Event("failure", f"The cycle failed: {' '.join(errors)}")
        elif self._failing and not errors:
            yield Event("converged", "Cycles complete again.")
        self._failing = bool(errors)

    def of_controllers(
        self, result: Result, down: Mapping[str, str], flapping: Collection[tuple[str, str]]
    ) -> Iterator[Event]:
        by_controller: dict[str, list[ResourceResult]] = defaultdict(list)
        for resource in result.resources:
            by_controller[resource.controller].append(resource)
        for name in result.controllers:
            told = self._told.setdefault(name, set())
            if name not in down:
                yield from self._of_controller(name, by_controller[name], flapping, result)
            elif ("down", "") not in told:
                # Its earlier drift and failures are kept, since nothing is known of it now.
                told.add(("down", ""))
                yield Event("down", f"Controller {name} is down: {down[name]}", name)

    def _of_controller(
        self,
        name: str,
        resources: list[ResourceResult],
        flapping: Collection[tuple[str, str]],
        result: Result,
    ) -> Iterator[Event]:
        drifted = [resource for resource in resources if resource.drifted]
        unmanaged = [
            ResourceResult(each.ref, name, "skipped", message="it is not declared")
            for each in result.unmanaged or ()
            if each.controller == name
        ]
        left = result.planned or any(resource.status != "changed" for resource in drifted)
        states: dict[Name, tuple[str, list[ResourceResult]]] = {
            "drift": ("Drift" if left else "Drift corrected", drifted),
            "unmanaged": ("Not declared", unmanaged),
            "failure": ("Failed", [r for r in resources if r.status == "failed"]),
            "fight": (
                f"Flapping (corrected {ROUNDS} times in a row; something else changes it too)",
                [r for r in resources if (name, r.ref) in flapping],
            ),
        }
        before = self._told[name]
        self._told[name] = {(kind, r.ref) for kind, (_, found) in states.items() for r in found}
        if ("down", "") in before:
            yield Event("up", f"Controller {name} answers again.", name)
        for kind, (words, found) in states.items():
            if new := [resource for resource in found if (kind, resource.ref) not in before]:
                names = ", ".join(resource.ref for resource in new[:_NAMED])
                more = f" and {len(new) - _NAMED:,} more" * (len(new) > _NAMED)
                yield Event(kind, f"{words} on {name}: {names}{more}", name, new)
        if before - {("down", "")} and not self._told[name]:
            yield Event("converged", f"Controller {name} matches the manifest.", name)
