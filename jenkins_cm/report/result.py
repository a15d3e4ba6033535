"""What a run did, or in a plan would do. Plain data, with no secret in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from jenkins_cm.advisory import Advisory
from jenkins_cm.change import Action, Cause, Change
from jenkins_cm.errors import Location

JSON_VERSION = 1

Status: TypeAlias = Literal["changed", "unchanged", "failed", "skipped"]


@dataclass(slots=True)
class ResourceResult:
    ref: str
    controller: str
    status: Status = "unchanged"
    """In a plan, `changed` means that it would change."""
    action: Action | None = None
    refreshed: bool = False
    message: str | None = None
    changes: Sequence[Change] = ()
    warnings: Sequence[str] = ()
    noop: bool = False
    """It has drifted, and its `noop` keeps it from being corrected."""
    drifted: bool = False
    """It was seen to differ: not a refresh, a command that always runs, or an unknown value."""
    pending: bool = False
    """A refresh is owed to it: in a plan, from an earlier run; after an apply, still."""
    selected: bool = True
    """False if a filter left it out."""
    location: Location | None = None
    seconds: float = 0.0
    cause: Cause | None = None
    """If it has `drifted`: which side has moved since the two last agreed. None if not known."""
    saved_by: str | None = None
    """If it has drifted: the user who last saved it, where the controller knows."""

    @property
    def differs(self) -> bool:
        return self.status == "changed" or self.noop

    def to_json(self) -> dict[str, Any]:
        return {
            "ref": self.ref,
            "controller": self.controller,
            "status": self.status,
            "action": self.action,
            "refreshed": self.refreshed,
            "message": self.message,
            "changes": changes_as_json(self.changes),
            "warnings": list(self.warnings),
            "noop": self.noop,
            "pending": self.pending,
            "cause": self.cause,
            "saved_by": self.saved_by,
        }


@dataclass(frozen=True, slots=True)
class Unmanaged:
    """Something that is on a controller and is not declared."""

    ref: str
    controller: str


@dataclass(slots=True)
class Result:
    resources: list[ResourceResult] = field(default_factory=list)
    """In the manifest's order, controller by controller."""
    planned: bool = False
    errors: list[str] = field(default_factory=list)
    """Failures that belong to no one resource."""
    warnings: list[str] = field(default_factory=list)
    controllers: dict[str, str] = field(default_factory=dict)
    """The selected controllers, each with what tells it from others: mostly its URL."""
    started: float = 0.0
    """Seconds since the epoch."""
    seconds: float = 0.0
    inputs: Mapping[Path, bytes | None] = field(default_factory=dict, repr=False)
    """The files and folders that were read, with the SHA-256 of each file. Never shown."""
    advisories: dict[str, list[Advisory]] = field(default_factory=dict)
    """For each controller whose update sites' data was seen. `warnings` has them as text."""
    advisories_fetched: dict[str, float] = field(default_factory=dict)
    """When each of those got that data, in seconds since the epoch."""
    unmanaged: list[Unmanaged] | None = None
    """None unless it was asked for."""
    run: str | None = None
    """Its id in the history, if it found or changed anything."""
    commit: str | None = None
    """With `run`: the Git commit of the manifest."""
    undoes: str | None = None
    """For a rollback: the id of the run that it undoes."""
    logins: dict[str, str | None] = field(default_factory=dict)
    """By controller."""

    @property
    def summary(self) -> dict[str, int]:
        counts = dict.fromkeys(("changed", "unchanged", "failed", "skipped", "refreshed"), 0)
        for resource in self.resources:
            counts[resource.status] += 1
            counts["refreshed"] += resource.refreshed
        return counts

    @property
    def failed(self) -> bool:
        return bool(self.errors) or any(each.status == "failed" for each in self.resources)

    @property
    def differs(self) -> bool:
        return any(resource.differs for resource in self.resources)

    def exit_status(self, *, detailed: bool = True) -> int:
        return 1 if self.failed else 2 if detailed and (self.differs or self.unmanaged) else 0

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "plan": self.planned,
            "run": None if self.planned else self.run,  # The same plan gives the same text.
            "undoes": self.undoes,
            "summary": self.summary,
            "resources": [resource.to_json() for resource in self.resources],
            "errors": self.errors,
            "warnings": self.warnings,
            "advisories": [
                {"controller": name, **asdict(each)}
                for name, found in self.advisories.items()
                for each in found
            ],
        } | ({} if self.unmanaged is None else {"unmanaged": list(map(asdict, self.unmanaged))})


def changes_as_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
    return [{"path": change.path, "from": change.old, "to": change.new} for change in changes]
