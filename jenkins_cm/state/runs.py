"""The record of each run that wrote: what it wrote, and how to undo that.

A file for each run, of JSON lines. A line is added before each write, so a run that is killed
leaves a record too. At its end the file is written again, with what came of each write.
"""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from jenkins_cm.errors import StateError
from jenkins_cm.state.directory import StateDirectory

VERSION = 1
MOST_RUNS = 200
_NAME = re.compile(r"\d{20}-[0-9a-f]+\.jsonl")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Write:
    controller: str
    address: str
    """What tells its controller from others."""
    login: str | None
    ref: str
    action: str
    kept: Sequence[Mapping[str, Any]] = field(repr=False)
    """What its type needs to undo it."""
    lost: str | None = None
    status: str | None = None
    """`changed` or `failed`. None if the run did not come to its end."""
    after: Sequence[str | None] = ()
    """For each of `kept`, a digest of what the run left there."""


@dataclass(slots=True)
class Run:
    id: str
    time: datetime
    manifest: str
    """The name of its file, which unlike its path is the same in each checkout."""
    owner: str | None
    commit: str | None
    undoes: str | None = None
    """For a rollback: the id of the run that it undid."""
    failed: bool = False
    """Some resource failed, or was refused."""
    writes: list[Write] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """Less the backups."""
        shown = ("controller", "address", "login", "ref", "action", "status")
        return _head(self) | {"writes": [{k: getattr(w, k) for k in shown} for w in self.writes]}


class Runs:
    """Writing needs the directory's lock. Reading does not."""

    def __init__(self, state: StateDirectory) -> None:
        self._state, self._folder = state, state.root / "runs"
        self._files: dict[str, str] = {}

    def add(self, run: Run, write: Write) -> None:
        """Raises if it cannot be stored, so that the write which it guards does not happen."""
        if run.id not in self._files:
            names = self._names()
            number = int(names[0].partition("-")[0]) + 1 if names else 1
            self._state.write(name := f"runs/{number:020}-{run.id}.jsonl", _line(_head(run)))
            self._files[run.id] = name
        try:
            with open(self._state.root / self._files[run.id], "ab") as file:
                file.write(_line(asdict(write)))
        except OSError as error:
            raise StateError(f"{self._folder} cannot be written ({error.strerror})") from None

    def finish(self, run: Run) -> None:
        """A run that changed nothing leaves no record, and so pushes no other out."""
        if run.id not in self._files:
            return
        if not any(write.status == "changed" for write in run.writes):
            self._state.remove(self._files[run.id])
            return
        lines = [_head(run), *map(asdict, run.writes)]
        self._state.write(self._files[run.id], b"".join(map(_line, lines)))
        for name in self._names()[MOST_RUNS:]:
            self._state.remove(f"runs/{name}")

    def __iter__(self) -> Iterator[Run]:
        """The newest first."""
        self._state.check_version()
        for name in self._names():
            try:
                yield _parsed(self._state.read(f"runs/{name}") or b"")
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                log.warning("%s is left out, as damaged or from a newer jenkins-cm", name)

    def _names(self) -> list[str]:
        return sorted(filter(_NAME.fullmatch, self._state.names("runs")), reverse=True)


def _head(run: Run) -> dict[str, Any]:
    own = {
        key: getattr(run, key) for key in ("id", "manifest", "owner", "commit", "undoes", "failed")
    }
    return {"version": VERSION, "time": run.time.isoformat().replace("+00:00", "Z"), **own}


def _line(data: dict[str, Any]) -> bytes:
    return json.dumps(data).encode() + b"\n"


def _parsed(content: bytes) -> Run:
    # What follows the last line's end is from a write that was never made.
    head, *writes = map(json.loads, content.split(b"\n")[:-1])
    if head.pop("version") != VERSION:
        raise ValueError("a run of a later version")
    head["time"] = datetime.fromisoformat(head["time"])
    return Run(**head, writes=[Write(**each) for each in writes])
