"""The history for people: each run, and under it what it found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from click import style

from jenkins_cm.printable import printable
from jenkins_cm.report.text import change_lines
from jenkins_cm.state.history import HistoryEntry
from jenkins_cm.state.runs import Run

_OUTCOMES = {
    "corrected": ("corrected", "green"),
    "seen": ("seen, not corrected", "yellow"),
    "failed": ("failed", "red"),
}
_CAUSES = {"drift": "changed on the controller", "manifest": "changed in the manifest"}
_SHORT_COMMIT = 12


def as_text(entries: Sequence[HistoryEntry], runs: Sequence[Run], *, whole: bool) -> str:
    """`whole`: also the commands and scripts of each run, which are no drift."""
    several, by_id = len({entry.address for entry in entries}) > 1, {run.id: run for run in runs}
    groups = [
        (found[0].time, by_id.pop(name or "", None), found)
        for name, group in groupby(entries, lambda entry: entry.run)
        if (found := list(group))
    ]
    groups += [(run.time, run, []) for run in by_id.values()]
    blocks = []
    for time, run, found in sorted(groups, key=lambda group: group[0]):
        lines = [*_heading(run, found), *(line for one in found for line in _entry(one, several))]
        told = {entry.ref for entry in found}
        for write in run.writes if run and whole else ():
            if write.action == "run" and write.ref not in told:
                outcome = "failed" if write.status == "failed" else "ran"
                lines.append(
                    f"{_moment(time)}  {style(printable(write.ref), bold=True)}  {outcome}"
                )
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _heading(run: Run | None, found: Sequence[HistoryEntry]) -> Iterator[str]:
    """Entries of earlier releases name no run."""
    name, commit = (run.id, run.commit) if run else (found[0].run, found[0].commit)
    if name is None:
        return
    what = "apply" if run or any(each.outcome != "seen" for each in found) else "plan"
    if run:
        what = f"rollback of {run.undoes}" if run.undoes else f"apply of {run.manifest}"
    logins = [
        *(each.login for each in found),
        *(each.login for each in (run.writes if run else ())),
    ]
    if names := ", ".join(sorted(set(filter(None, logins)))):
        what += f" as {names}"
    if commit:
        edited = ", with uncommitted edits" * commit.endswith("-dirty")
        what += f", at commit {commit[:_SHORT_COMMIT]}{edited}"
    yield style(f"Run {printable(name)}", fg="cyan", bold=True) + printable(f": {what}")


def _entry(entry: HistoryEntry, several: bool) -> Iterator[str]:
    word, colour = _OUTCOMES[entry.outcome]
    where = f" on {entry.controller} ({entry.address})" if several else ""
    name = style(printable(entry.ref), bold=True) + printable(f"{where}  {entry.action}")
    notes = [_CAUSES.get(entry.cause or ""), entry.saved_by and f"last saved by {entry.saved_by}"]
    why = printable(f" ({'; '.join(filter(None, notes))})") if any(notes) else ""
    yield f"{_moment(entry.time)}  {name}: {style(word, fg=colour)}{why}"
    yield from (f"    {line}" for line in change_lines(entry.changes))
    yield from [f"    ... and {entry.more_changes:,} more"] * bool(entry.more_changes)


def _moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%SZ}"
