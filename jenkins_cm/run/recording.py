"""What a run leaves in the history."""

from __future__ import annotations

from datetime import UTC, datetime

from jenkins_cm.change import without_preview
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.history import DriftStatus, History, HistoryEntry


def record(result: Result, state: StateDirectory) -> None:
    """The caller holds the state directory's lock."""
    moment = datetime.fromtimestamp(int(result.started), UTC)

    def address(resource: ResourceResult) -> str:
        return result.controllers.get(resource.controller, "")

    def outcome(resource: ResourceResult) -> DriftStatus:
        if resource.status == "failed":
            return "failed"
        return "seen" if result.planned or resource.noop else "corrected"

    found = [
        HistoryEntry(
            *(moment, r.controller, address(r), r.ref, r.action, outcome(r)),
            changes=without_preview(r.action, r.changes),
            run=result.run,
            login=result.logins.get(r.controller),
            commit=result.commit,
            cause=r.cause,
            saved_by=r.saved_by,
        )
        for r in result.resources
        if r.drifted and r.action
    ]
    History(state).record(
        found, lambda: {(address(r), r.ref) for r in result.resources if r.status == "unchanged"}
    )
