"""What a pull did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from jenkins_cm.change import Change
from jenkins_cm.errors import Location
from jenkins_cm.report.result import JSON_VERSION, changes_as_json


@dataclass(slots=True)
class Pulled:
    ref: str
    status: Literal["updated", "added", "removed", "unchanged", "skipped", "failed"]
    message: str | None = None
    location: Location | None = None
    """Where a person must make the edit."""
    changes: Sequence[Change] = ()
    """What still differs. As in a plan, `old` is live and `new` is declared."""
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "ref": self.ref,
            "status": self.status,
            "message": self.message,
            "location": self.location and str(self.location),
            "changes": changes_as_json(self.changes),
            "files": self.files,
            "warnings": self.warnings,
        }


@dataclass(slots=True)
class PullResult:
    noop: bool = False
    resources: list[Pulled] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those that were written, or with `noop` would be."""
    diff: str = ""
    """Of those files, in the unified format and without secrets."""
    variables: list[str] = field(default_factory=list)
    """The new environment variables that stand for secrets."""
    warnings: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(each.status == "failed" for each in self.resources)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "noop": self.noop,
            "resources": [each.to_json() for each in self.resources],
            "files": self.files,
            "diff": self.diff,
            "variables": self.variables,
            "warnings": self.warnings,
        }
