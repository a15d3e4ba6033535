"""Cycle after cycle: load, converge, tell, and wait for a reason to do it again."""

from __future__ import annotations

import gc
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from click import unstyle

from jenkins_cm.errors import JenkinsCmError, StateError, describe_bug
from jenkins_cm.report.formats import write_reports
from jenkins_cm.report.result import Result
from jenkins_cm.report.text import summary_line
from jenkins_cm.resources.registry import is_local
from jenkins_cm.run.converge import converge
from jenkins_cm.run.options import Options
from jenkins_cm.run.recording import record
from jenkins_cm.state import StateDirectory
from jenkins_cm.watch import journal
from jenkins_cm.watch.events import Event, Standing
from jenkins_cm.watch.flapping import Flapping
from jenkins_cm.watch.hooks import Hooks
from jenkins_cm.watch.reach import Reach
from jenkins_cm.watch.settings import Settings
from jenkins_cm.watch.source import ManifestSource
from jenkins_cm.watch.status import Status

Cause = Literal["start", "interval", "edit", "signal", "recovery"]

_NAP = 0.05
_POLL = 0.2
_POLL_SHARE = 25
"""Looking at the files takes no more than one part in this many of the time."""
_LONGEST_SETTLING = 5.0


class Loop:
    """Raises at once if the manifest is bad. After that, only `options.stop` ends it."""

    def __init__(self, path: Path | str, options: Options, settings: Settings) -> None:
        self._settings, self._stop = settings, options.stop
        self._reach = Reach(settings, options.stop)
        self._options = options if options.sandbox else replace(options, admit=self._reach.admit)
        # The working folder may not outlast the loop, as when git-sync swaps a checkout.
        self._state_dir = StateDirectory(options.state_dir).root
        self._reports = [(format, path.absolute()) for format, path in settings.reports]
        own_files = [*options.own_files, *(path for _, path in self._reports)]
        self._options = replace(self._options, own_files=own_files)
        self._source = ManifestSource(path, options)
        self._hooks = Hooks(settings, self._scrub)
        self._flapping, self._standing, self._journal = Flapping(), Standing(), journal.Journal()
        self._status = Status()
        self._asked = False

    def status(self) -> Status:
        return replace(self._status, hook_failures=self._hooks.failures)

    def ask(self) -> None:
        """For a cycle at once, or after the one in hand. A signal handler may call this."""
        self._asked = True

    def run(self) -> None:
        cause: Cause | None = "start"
        try:
            while cause:
                self.cycle(cause)
                gc.collect()  # The last manifest is full of cycles, and there is time now.
                cause = self.wait()
        finally:
            self.close()

    def close(self) -> None:
        self._hooks.close()

    def cycle(self, cause: Cause = "interval") -> Result:
        source = self._source
        self._status = replace(self._status, busy_since=time.monotonic())
        if cause != "start":
            self._reload()
        catalog = source.manifest.catalog
        self._reach.begin(
            catalog.document, len(catalog.selected), eager=cause in ("edit", "signal")
        )
        result = self._converge()
        try:
            write_reports(result, self._reports)
        except JenkinsCmError as error:
            result.errors.append(str(error))
        ran = any(r.action == "run" and is_local(r.ref) for r in result.resources)
        written = [*(path for _, path in self._reports), self._state_dir]
        source.discount(written, ran_commands=ran and not result.planned)
        self._conclude(result, cause)
        return result

    def wait(self) -> Cause | None:
        """Why the next cycle is due; None if the loop is to stop."""
        up, result = self._status.up, self._status.result
        all_down = up and result and not any(up.get(name, True) for name in result.controllers)
        due = time.monotonic() + self._settings.pause()
        if all_down and result and result.controllers:
            due = self._reach.next_retry
        look = 0.0
        # Not `stop.wait`: a signal handler sets that event on this very thread, under its lock.
        while not self._stop.is_set():
            now = time.monotonic()
            if self._asked:
                self._asked = False
                return "signal"
            if now >= min(look, due):
                moved = self._source.stamps.moved()
                look = now + max(_POLL, _POLL_SHARE * (time.monotonic() - now))
                if moved:
                    self._settle()
                    return None if self._stop.is_set() else "edit"
            if self._reach.recovered:
                return "recovery"
            if now >= due:
                return "interval"
            time.sleep(min(_NAP, due - now))
        return None

    def _settle(self) -> None:
        """Wait for an editor or a `git pull` to finish: half of a file may be a valid manifest."""
        deadline, before = time.monotonic() + _LONGEST_SETTLING, None
        while (now := self._source.stamps.moved()) != before and time.monotonic() < deadline:
            before = now
            time.sleep(_POLL)

    def _reload(self) -> None:
        source = self._source
        before = source.fault
        source.reload()
        if source.fault and before and source.fault != before:
            journal.write("error", "still_broken", f"The manifest is still broken: {source.fault}")
        self._tell(self._standing.of_manifest(source.fault))

    def _converge(self) -> Result:
        source, noop, began = self._source, self._settings.noop, time.time()
        try:
            with self._locked() as state:
                result = converge(
                    source.manifest,
                    self._options,
                    state,
                    planning=noop,
                    review=None if noop else self._flapping.note,
                    disk=source.disk(),
                )
                record(result, state)
        except Exception as error:
            known = isinstance(error, JenkinsCmError | OSError)
            text = self._scrub(str(error)) if known else describe_bug(error)
            return Result(planned=noop, errors=[text], started=began, seconds=time.time() - began)
        return result

    @contextmanager
    def _locked(self) -> Iterator[StateDirectory]:
        """Waits for another run as `apply` does, but not past a request to stop."""
        state = StateDirectory(self._state_dir)
        deadline = time.monotonic() + self._options.lock_timeout
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(state.locked(0))
                    break
                except StateError:
                    if self._stop.is_set() or time.monotonic() >= deadline:
                        raise
                time.sleep(_NAP)
            yield state

    def _conclude(self, result: Result, cause: Cause) -> None:
        before, tried = self._status, self._reach.tried
        down = {name: self._scrub(fault) for name, fault in tried.items() if fault}
        self._flapping.count(result)
        self._journal.result(result, set(down))
        events = list(self._standing.of_controllers(result, down, self._flapping.current))
        if self._stop.is_set():
            # What a stopped run did not get to has neither failed nor converged.
            events = [event for event in events if event.name in ("drift", "fight")]
        else:
            events += self._standing.of_errors(result.errors)
        self._tell(events)
        corrected = (r for r in result.resources if r.drifted and r.status == "changed")
        self._status = Status(
            result=result,
            broken=bool(self._source.fault),
            up={name: name not in down for name in tried} if result.controllers else before.up,
            fights=frozenset(self._flapping.current),
            cycles=before.cycles + 1,
            failed_cycles=before.failed_cycles + result.failed,
            corrections=before.corrections
            + Counter(r.controller for r in corrected if not result.planned),
            last_success=before.last_success if result.failed else time.time(),
        )
        remarks = [*result.errors, *(f"{name} is down." for name in down)]
        remarks += ["This is the last good manifest."] * self._status.broken
        journal.write(
            "error" if result.failed else "warning" if remarks else "info",
            "cycle",
            " ".join(
                [f"Cycle {before.cycles + 1} ({cause}).", unstyle(summary_line(result)), *remarks]
            ),
            cycle=before.cycles + 1,
            cause=cause,
            noop=result.planned,
            summary=result.summary,
            seconds=round(result.seconds, 3),
            errors=result.errors,
            down=list(down),
            manifest_valid=not self._status.broken,
        )

    def _tell(self, events: Iterable[Event]) -> None:
        for event in events:
            grave, calm = ("failure", "down", "broken"), ("converged", "up", "mended")
            journal.write(
                "error" if event.name in grave else "info" if event.name in calm else "warning",
                event.name,
                event.text,
                controller=event.controller,
                refs=[resource.ref for resource in event.resources],
            )
            self._hooks.tell(event)

    def _scrub(self, text: str) -> str:
        return self._source.manifest.catalog.redactor.scrub(text)
