"""Holds the writes of a run to those of a plan that was reviewed."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Snapshot
from jenkins_cm.resources.fields import input_files
from jenkins_cm.resources.losses import Loss, by_kind, some
from jenkins_cm.run.step_runner import Intent


@dataclass(frozen=True, slots=True)
class Write:
    """One intended write, the same on any machine. Its digests are of secrets too: never stored."""

    action: str
    known: bool
    address: str
    declared: dict[str, str]
    changes: dict[str, str]
    """The path of each change, by the change's digest."""
    unshown: str
    """A digest of live state that would be lost, and that the changes do not show."""
    losses: Sequence[Loss]
    """What a delete takes along."""
    stored: str
    """A digest of the configuration that a delete destroys."""
    message: str | None
    generated: bool


class Review:
    """`note` is the reviewer of a plan, and `enforce` that of the apply which follows it."""

    def __init__(self) -> None:
        self.writes: dict[tuple[str, str], Write] = {}

    def note(self, intent: Intent) -> None:
        self.writes[_key(intent.step)] = _write(intent)

    def enforce(self, intent: Intent) -> None:
        if reason := _departure(self.writes.get(_key(intent.step)), _write(intent)):
            raise ResourceError(f"not written, since {reason}; make a new plan")


def digest(value: Any) -> str:
    data = value if isinstance(value, bytes) else json.dumps(value, default=str).encode()
    return hashlib.sha256(data).hexdigest()


def _key(step: Step) -> tuple[str, str]:
    # What several controllers share is written in the turn of whichever gets there first.
    return "" if step.path else step.controller if step.kind.labelled else step.target, step.ref


def _write(intent: Intent) -> Write:
    drift, local = intent.drift, intent.step.path is not None
    compared = drift.changes if drift.action in ("update", "rename") or local else ()
    snapshot = _snapshot(intent)
    deleted = snapshot if drift.action == "delete" else None
    return Write(
        drift.action,
        intent.resource is not None,
        "" if local else intent.turn.controller_key,
        declared(intent),
        {digest(astuple(change)): change.path for change in compared},
        digest(snapshot.own) if snapshot and snapshot.stable else "",
        drift.losses,
        digest([deleted.own, *deleted.inside]) if deleted else "",
        drift.message,
        intent.step.generator is not None,
    )


def _snapshot(intent: Intent) -> Snapshot | None:
    """Only where the changes do not show all that would be lost."""
    resource, drift = intent.resource, intent.drift
    unshown = drift.action == "delete" or any(each == each.hidden() for each in drift.changes)
    if resource is None or drift.live is None or not unshown:
        return None
    return resource.snapshot(intent.turn, drift)


def declared(intent: Intent) -> dict[str, str]:
    """A digest for each attribute, and for each file that one names."""
    turn = intent.turn
    files = {}
    for path in input_files(intent.step.kind, intent.values):
        # A folder is covered by the files that it yields, and a URL by its text.
        with suppress(JenkinsCmError):
            files[f"the file {path}"] = digest(turn.read_bytes(path))
    if intent.drift.files:
        files["its content"] = digest([digest(each) for each in intent.drift.files.values()])
    values = {attribute: digest(value) for attribute, value in intent.values.items()}
    return values if turn.doubtful and intent.resource is None else values | files


def unreviewed(now: Iterable[Loss], reviewed: Iterable[Loss]) -> str | None:
    """To take less than the plan showed is no departure from it."""
    covered = set(reviewed)
    more = by_kind(loss for loss in now if loss not in covered)
    return f"would now also delete {'; '.join(more)}" if more else None


def _departure(reviewed: Write | None, now: Write) -> str | None:
    if reviewed is None:
        return "the plan has no change for it"
    if moved := [key for key, old in reviewed.declared.items() if now.declared.get(key) != old]:
        return f"{', '.join(moved)} has changed since the plan"
    # A plan guesses between creating and updating what it cannot compare.
    guessed = not reviewed.known and now.action != "delete"
    if now.action != reviewed.action and not guessed:
        return f"the plan says {reviewed.action}, and it now needs {now.action}"
    if more := unreviewed(now.losses, reviewed.losses):
        return f"it {more}"
    if guessed or not reviewed.known:
        return None
    if new := [path for mark, path in now.changes.items() if mark not in reviewed.changes]:
        return f"it has changed since the plan, at {some(new)}"
    if now.unshown and now.unshown != reviewed.unshown:
        return "it has been edited on the controller since the plan"
    return None
