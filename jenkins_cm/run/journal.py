"""Notes each write of a run before it is made, with what a rollback will need."""

from __future__ import annotations

import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from jenkins_cm import process, secrets
from jenkins_cm.errors import JenkinsCmError, StateError
from jenkins_cm.manifest.steps import Step
from jenkins_cm.redaction import Kind
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.registry import resource_type
from jenkins_cm.resources.undo import Kept, Undo
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.fleet import Fleet
from jenkins_cm.state.runs import Run, Runs, Write

_GIT_TIMEOUT = 10


class Journal:
    def __init__(self, fleet: Fleet, undoes: Run | None) -> None:
        self._fleet, self.undoes, self._runs = fleet, undoes, Runs(fleet.state)
        self._started = datetime.now(UTC).replace(microsecond=0)
        self._lock = threading.Lock()
        self._writes: dict[Step, tuple[Write, ResourceResult]] = {}

    @cached_property
    def run(self) -> Run:
        """A rollback goes by the manifest of the run that it undoes."""
        document, undone = self._fleet.document, self.undoes
        name, owner = (
            (undone.manifest, undone.owner) if undone else (document.path.name, document.owner)
        )
        commit = None if undone else self._commit()
        return Run(
            self._fleet.run_id, self._started, name, owner, commit, undone.id if undone else None
        )

    def note(self, step: Step, result: ResourceResult, undo: Undo) -> None:
        """A second note of one step takes the place of the first, whose write was not made."""
        context = (
            self._fleet.controllers.get(step.target) or self._fleet.controllers[step.controller]
        )
        address = self._fleet.redactor.scrub(context.key)
        action, kept = str(result.action), list(undo.kept)
        write = Write(context.name, address, context.login, step.ref, action, kept, undo.lost)
        self._keep_secrets_out(write)
        with self._lock:
            try:
                self._runs.add(self.run, write)
            except StateError as error:
                raise StateError(f"it was not changed, since the backup failed: {error}") from None
            self._writes.pop(step, None)
            self._writes[step] = write, result

    def left(self, step: Step, state: Any) -> None:
        """What reading back has shown, if anything."""
        if state is not None:
            self._writes[step][0].after = [digest_of(self._fleet.controllers[step.target], state)]

    def finish(self, result: Result) -> None:
        if self._writes or any(each.drifted for each in result.resources):
            result.run, result.commit = self.run.id, self.run.commit
        if not self._writes:
            return
        for write, own in self._writes.values():
            write.status = own.status
            self._keep_secrets_out(write)  # The run knows more of them by now.
        self.run.writes = [w for w, _ in self._writes.values() if w.status in ("changed", "failed")]
        self.run.failed = result.failed
        unread = [write for write in self.run.writes if not write.after]
        if any(write.status == "changed" for write in self.run.writes):
            for name, context in self._fleet.controllers.items():
                own_writes = [write for write in unread if write.controller == name]
                digests = iter(live_digests(context, [k for w in own_writes for k in w.kept]))
                for write in own_writes:
                    write.after = [next(digests) for _ in write.kept]
        try:
            self._runs.finish(self.run)
        except StateError as error:
            result.warnings.append(f"a rollback of this run will need --force, since {error}")

    def _keep_secrets_out(self, write: Write) -> None:
        def is_secret(text: Any) -> bool:
            plain = isinstance(text, str) and not secrets.is_sealed(text)
            redactor = self._fleet.redactor
            return plain and bool(secrets.plain_spans(text) or redactor.spans(text, Kind.DERIVED))

        if len(clean := [k for k in write.kept if not any(map(is_secret, k.values()))]) < len(
            write.kept
        ):
            write.kept, write.after, write.lost = clean, (), "its backup would hold a secret"

    def _commit(self) -> str | None:
        """With `-dirty` if a tracked file differs from it."""
        argv = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(JenkinsCmError):
            quiet = {"GIT_OPTIONAL_LOCKS": "0"}
            finished = process.run(argv, self._fleet.document.path.parent, quiet, _GIT_TIMEOUT)
            return finished.stdout.strip() if finished.rc == 0 else None
        return None


def live_digests(context: ControllerContext, kept: Sequence[Kept]) -> list[str | None]:
    """Of what is live where each would be put back. None where that cannot be read."""
    places: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(kept):
        places[next(iter(each))].append(number)
    found: dict[int, str] = {}
    for type_name, numbers in places.items():
        with suppress(JenkinsCmError, OSError):
            own = [kept[number] for number in numbers]
            states: Iterable[Any] = resource_type(type_name).live_states(
                lambda: context.jenkins, own
            )
            found.update(zip(numbers, (digest_of(context, one) for one in states), strict=True))
    return [found.get(number) for number in range(len(kept))]


def digest_of(context: ControllerContext, state: Any) -> str:
    return context.state.digest(json.dumps(state, sort_keys=True))
