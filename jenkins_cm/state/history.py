"""The record of past drift: JSON lines, so that damage costs one entry."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import Any, Literal, get_args

from jenkins_cm.change import Change, Value
from jenkins_cm.errors import StateError
from jenkins_cm.state.directory import StateDirectory, file_name

VERSION = 1
FILE_BYTES = 4 * 1024 * 1024
FILES = 8
_MOST_CHANGES = 40
_LONGEST_VALUE = 2_000
_CONTEXT = 200
_OF_THE_RUN = ("run", "login", "commit", "cause", "saved_by")
_OPEN = "history/open.json"

DriftStatus = Literal["corrected", "seen", "failed"]

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """One drift. It holds what a report may show, so no secret."""

    time: datetime
    controller: str
    address: str
    """Tells apart the controllers of manifests that share a state directory."""
    ref: str
    action: str
    outcome: DriftStatus
    changes: Sequence[Change] = ()
    more_changes: int = 0
    run: str | None = None
    login: str | None = None
    commit: str | None = None
    """The Git commit of the manifest."""
    cause: str | None = None
    """`drift` or `manifest`; None if not known."""
    saved_by: str | None = None

    def to_json(self) -> dict[str, Any]:
        changes = [{"path": c.path, "from": c.old, "to": c.new} for c in self.changes]
        moment = self.time.isoformat(timespec="seconds").replace("+00:00", "Z")
        return {**asdict(self), "time": moment, "changes": changes}


class History:
    """Writing needs the directory's lock. Reading does not."""

    def __init__(self, state: StateDirectory) -> None:
        self._state = state
        self._folder = state.root / "history"

    def record(
        self, found: Sequence[HistoryEntry], settled: Callable[[], set[tuple[str, str]]]
    ) -> None:
        """Add what is news. `settled` gives the (address, ref) of all that is as declared.

        A drift that stays uncorrected is added once. History is never worth failing a run for.
        """
        try:
            before = self._open()
            if not found and not before:
                return
            gone = settled() if before else set()
            still = {key: mark for key, mark in before.items() if key not in gone}
            news = []
            for entry in found:
                key, mark = (entry.address, entry.ref), _mark(entry)
                if entry.outcome == "corrected":
                    still.pop(key, None)
                    news.append(entry)
                elif mark not in still.get(key, ()):
                    # Plans and failing applies may take turns, so each outcome has its own mark.
                    others = [m for m in still.get(key, ()) if not m.startswith(entry.outcome)]
                    still[key] = [*others, mark]
                    news.append(entry)
            self._append(news)
            if still != before:
                self._keep_open(still)
        except (OSError, StateError) as error:
            log.warning("the history was not recorded: %s", error)

    def search(
        self,
        controllers: Sequence[str],
        since: datetime | None,
        until: datetime | None,
    ) -> list[HistoryEntry]:
        """The oldest first. A filter that is empty lets all through."""
        places = {name.rstrip("/") for name in controllers}
        return [
            entry
            for entry in self._entries()
            if (not places or places & {entry.controller, entry.address})
            and (since is None or entry.time.timestamp() >= int(since.timestamp()))
            and (until is None or entry.time.timestamp() <= until.timestamp())
        ]

    def _entries(self) -> Iterator[HistoryEntry]:
        self._state.check_version()
        unread = 0
        for number in self._numbers():
            for line in (self._state.read(f"history/{number}.jsonl") or b"").splitlines():
                try:
                    yield _parsed(json.loads(line))
                except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                    unread += bool(line.strip())
        if unread:
            log.warning("history lines skipped, as damaged or from a newer jenkins-cm: %d", unread)

    def _numbers(self) -> list[int]:
        stems = (path.stem for path in self._folder.glob("*.jsonl"))
        return sorted(int(stem) for stem in stems if stem.isascii() and stem.isdigit())

    def _append(self, news: Sequence[HistoryEntry]) -> None:
        lines = [
            json.dumps({"version": VERSION, **_bounded(entry).to_json()}).encode() + b"\n"
            for entry in reversed(news)
        ]
        while lines:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            numbers = self._numbers() or [1]
            newest = self._folder / f"{numbers[-1]}.jsonl"
            if newest.exists() and newest.stat().st_size >= FILE_BYTES:
                numbers.append(numbers[-1] + 1)
            for number in numbers[:-FILES]:
                (self._folder / f"{number}.jsonl").unlink(missing_ok=True)
            with open(self._folder / f"{numbers[-1]}.jsonl", "a+b", opener=_private) as file:
                if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
                    file.write(b"\n")  # A crash or a full disk left half a line.
                file.write(lines.pop())
                while lines and file.tell() < FILE_BYTES:
                    file.write(lines.pop())

    def _open(self) -> dict[tuple[str, str], list[str]]:
        """The drift that is recorded and not yet corrected. If this is lost, it is added again."""
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            rows = json.loads(self._state.read(_OPEN) or b"")["open"]
            return {(address, ref): list(map(str, marks)) for address, ref, marks in rows}
        return {}

    def _keep_open(self, still: dict[tuple[str, str], list[str]]) -> None:
        if not still:
            self._state.remove(_OPEN)
            return
        # Resources that leave the manifest while they differ are never settled.
        rows = [[*key, marks] for key, marks in still.items()][-100_000:]
        self._state.write(_OPEN, json.dumps({"version": VERSION, "open": rows}).encode())


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _mark(entry: HistoryEntry) -> str:
    return f"{entry.outcome} {file_name(entry.action, repr(list(entry.changes)))}"


def _bounded(entry: HistoryEntry) -> HistoryEntry:
    kept = [_excerpt(change) for change in entry.changes[:_MOST_CHANGES]]
    return replace(entry, changes=kept, more_changes=len(entry.changes) - len(kept))


def _excerpt(change: Change) -> Change:
    """Of long texts, the part where they begin to differ."""
    old, new, start = change.old, change.new, 0
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _LONGEST_VALUE:
        alike = sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
        start = max(0, alike - _CONTEXT)

    def part(value: Value) -> Value:
        if isinstance(value, list) and len(json.dumps(value)) > _LONGEST_VALUE:
            value = "\n".join(map(str, value))
        if not isinstance(value, str):
            return value
        end = start + _LONGEST_VALUE
        return "[...]" * bool(start) + value[start:end] + "[...]" * (len(value) > end)

    return Change(change.path, part(old), part(new))


def _parsed(line: Any) -> HistoryEntry:
    names = [line[key] for key in ("controller", "address", "ref", "action")]
    changes = [Change(each["path"], each["from"], each["to"]) for each in line["changes"]]
    moment = datetime.fromisoformat(line["time"])
    texts = all(isinstance(text, str) for text in (*names, *(each.path for each in changes)))
    if line["version"] != VERSION or line["outcome"] not in get_args(DriftStatus):
        raise ValueError("an entry of a later version")
    if not texts or moment.tzinfo is None:
        raise ValueError("not an entry")
    controller, address, ref, action = names
    more = int(line["more_changes"])
    entry = HistoryEntry(moment, controller, address, ref, action, line["outcome"], changes, more)
    return replace(entry, **{key: str(line[key]) for key in _OF_THE_RUN if line.get(key)})  # type: ignore[arg-type]
