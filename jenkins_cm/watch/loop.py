"""Cycle after cycle: load, converge, report, and wait for a reason to do it again."""

from __future__ import annotations

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from click import unstyle

from jenkins_cm.controller import Connection
from jenkins_cm.errors import JenkinsCmError, StateError, describe_bug
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.formats import write_reports
from jenkins_cm.report.result import Result
from jenkins_cm.report.text import summary_line
from jenkins_cm.resources.registry import is_local
from jenkins_cm.run.converge import converge
from jenkins_cm.run.load import Manifest
from jenkins_cm.run.options import Options
from jenkins_cm.run.recording import record
from jenkins_cm.state import StateDirectory
from jenkins_cm.watch import journal
from jenkins_cm.watch.events import Event, Reported
from jenkins_cm.watch.flapping import Flapping
from jenkins_cm.watch.hooks import Hooks
from jenkins_cm.watch.partial import LastFullCycle, own_part
from jenkins_cm.watch.polling import Polling
from jenkins_cm.watch.reach import Reach
from jenkins_cm.watch.settings import Settings
from jenkins_cm.watch.source import ManifestSource
from jenkins_cm.watch.status import Status

Cause = Literal["start", "interval", "edit", "signal", "recovery", "saved"]

_NAP = 0.05
_POLL = 0.2
_POLL_SHARE = 30
"""Looking at the files takes no more than one part in this many of the time."""
_LONGEST_SETTLING = 5.0


class Loop:
    """Raises at once if the manifest is bad. After that, only `options.stop` ends it."""

    def __init__(self, path: Path | str, options: Options, settings: Settings) -> None:
        self._settings, self._stop = settings, options.stop
        self._reach = Reach(settings, options.stop)
        self._polling = Polling(settings, options.stop)
        # The working folder may not outlast the loop, as when git-sync swaps a checkout.
        self._state_dir = StateDirectory(options.state_dir).root
        self._reports = [(format, path.absolute()) for format, path in settings.reports]
        own_files = [*options.own_files, *(path for _, path in self._reports)]
        admit = options.admit if options.sandbox else self._admit
        self._options = replace(options, admit=admit, own_files=own_files)
        self._partial_options = replace(
            self._options, prune=False, unmanaged=False, fail_on_security_warning=False
        )
        self._source = ManifestSource(path, options)
        self._hooks = Hooks(settings, self._scrub)
        self._flapping, self._reported, self._journal = Flapping(), Reported(), journal.Journal()
        self._status = Status()
        self._asked = False
        self._last_full: LastFullCycle | None = None
        self._saved: set[Step] = set()
        self._full_due: float | None = None
        self._partial_due = self._look_due = 0.0

    def status(self) -> Status:
        return replace(self._status, hook_failures=self._hooks.failures)

    def ask(self) -> None:
        """For a cycle at once, or after the one in hand. A signal handler may call this."""
        self._asked = True

    def run(self) -> None:
        cause: Cause | None = "start"
        try:
            while cause:
                if cause == "saved":
                    self.partial_cycle()
                    gc.collect(1)
                else:
                    self.cycle(cause)
                    gc.collect()  # Frees the last manifest, which has circular references.
                cause = self.wait()
        finally:
            self.close()

    def close(self) -> None:
        self._polling.close()
        self._hooks.close()

    def cycle(self, cause: Cause = "interval") -> Result:
        source = self._source
        self._status = replace(self._status, busy_since=time.monotonic())
        self._last_full, self._saved, self._full_due = None, set(), None
        if cause != "start":
            self._reload()
        catalog = source.manifest.catalog
        self._reach.begin(
            catalog.document, len(catalog.selected), eager=cause in ("edit", "signal")
        )
        self._polling.begin(catalog.selected)
        ran: list[Manifest] = []
        try:
            with self._locked(self._options.lock_timeout) as state:
                result = self._converge(source.manifest, state, keep=ran.append)
        except Exception as error:
            result = self._failure(error)
        self._conclude(result, result, cause)
        if ran and self._settings.poll:
            self._last_full = LastFullCycle(ran[0], result)
        return result

    def partial_cycle(self) -> Result | None:
        """For what has been saved. None if that brought nothing new, as after our own write."""
        last, saved = self._last_full, self._saved
        if not (last and (manifest := last.manifest_for(saved))):
            self._saved = set()
            return None
        self._status = replace(self._status, busy_since=time.monotonic())
        result = None
        with ExitStack() as held:
            try:
                state = held.enter_context(self._locked(0))
            except StateError:  # Another run is at work, and these are kept until it ends.
                self._partial_due = time.monotonic() + self._settings.poll
            else:
                self._saved = set()
                result = self._converge_saved(last, saved, manifest, state)
        if result:
            self._conclude(last.merge(result), result, "saved")
        self._status = replace(self._status, busy_since=None)
        return result

    def _converge_saved(
        self, last: LastFullCycle, saved: set[Step], manifest: Manifest, state: StateDirectory
    ) -> Result | None:
        """A plan goes first, so that no dependent command runs for a save that changed nothing."""
        try:
            disk = self._source.disk(partial=True)
            plan = converge(manifest, self._partial_options, state, planning=True, disk=disk)
            news = last.with_news(saved, plan, self._flapping.current)
            if not news or not (due := last.manifest_for(last.with_dependents(news))):
                return None
            result = own_part(self._converge(due, state), plan.warnings)
        except Exception as error:
            return self._failure(error)
        return replace(result, started=plan.started, seconds=time.time() - plan.started)

    def wait(self) -> Cause | None:
        """Why the next cycle is due; None if the loop is to stop."""
        if self._full_due is None:
            self._full_due, self._look_due = self._next_full_cycle(), 0.0
        due = self._full_due
        # Not `stop.wait`: a signal handler sets that event on this very thread, under its lock.
        while not self._stop.is_set():
            now = time.monotonic()
            if self._asked:
                self._asked = False
                return "signal"
            if now >= min(self._look_due, due):
                moved = self._source.stamps.moved()
                self._look_due = now + max(_POLL, _POLL_SHARE * (time.monotonic() - now))
                if moved:
                    self._settle()
                    return None if self._stop.is_set() else "edit"
            if self._reach.recovered:
                return "recovery"
            if now >= due:
                return "interval"
            if self._poll() and now >= self._partial_due:
                return "saved"
            time.sleep(min(_NAP, due - now))
        return None

    def _next_full_cycle(self) -> float:
        up, result = self._status.up, self._status.result
        names = result.controllers if result else ()
        if names and not any(up.get(name, True) for name in names):
            return self._reach.next_retry
        return time.monotonic() + self._settings.pause()

    def _poll(self) -> bool:
        """Whether a resource has been saved."""
        for text in self._polling.warnings():
            journal.write("warning", "warning", self._scrub(text))
        if self._last_full:
            if targets := self._polling.take():
                self._saved |= self._last_full.saved(targets)
            self._polling.ask_those_due()
        return bool(self._saved)

    def _admit(self, name: str, connection: Connection) -> Connection:
        admitted = self._reach.admit(name, connection)
        self._polling.follow(name, connection)
        return admitted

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
        self._tell(self._reported.of_manifest(source.fault))

    def _converge(
        self,
        manifest: Manifest,
        state: StateDirectory,
        keep: Callable[[Manifest], None] | None = None,
    ) -> Result:
        noop, partial = self._settings.noop, manifest is not self._source.manifest
        result = converge(
            manifest,
            self._partial_options if partial else self._options,
            state,
            planning=noop,
            review=None if noop else self._flapping.note,
            disk=self._source.disk(partial=partial),
            keep=keep,
        )
        record(result, state)
        return result

    def _failure(self, error: Exception) -> Result:
        known = isinstance(error, JenkinsCmError | OSError)
        text = self._scrub(str(error)) if known else describe_bug(error)
        seconds = time.monotonic() - (self._status.busy_since or 0)
        return Result(
            planned=self._settings.noop,
            errors=[text],
            started=time.time() - seconds,
            seconds=seconds,
        )

    @contextmanager
    def _locked(self, timeout: float) -> Iterator[StateDirectory]:
        """Waits for another run as `apply` does, but not past a request to stop."""
        state = StateDirectory(self._state_dir)
        deadline = time.monotonic() + timeout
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

    def _conclude(self, result: Result, own: Result, cause: Cause) -> None:
        """`result` has every resource, and `own` those of this cycle."""
        try:
            write_reports(result, self._reports)
        except JenkinsCmError as error:
            own.errors.append(str(error))
            result.errors = list(dict.fromkeys([*result.errors, str(error)]))
        ran = any(r.action == "run" and is_local(r.ref) for r in own.resources)
        written = [*(path for _, path in self._reports), self._state_dir]
        self._source.discount(written, ran_commands=ran and not own.planned)
        before, tried = self._status, self._reach.tried
        down = {name: self._scrub(fault) for name, fault in tried.items() if fault}
        self._flapping.count(own, partial=cause == "saved")
        self._journal.result(result, set(down))
        events = list(self._reported.of_controllers(result, down, self._flapping.current))
        if self._stop.is_set():
            # What a stopped run did not get to has neither failed nor converged.
            events = [event for event in events if event.name in ("drift", "fight")]
        else:
            events += self._reported.of_errors(result.errors)
        self._tell(events)
        corrected = (r for r in own.resources if r.drifted and r.status == "changed")
        self._status = Status(
            result=result,
            broken=bool(self._source.fault),
            up={name: name not in down for name in tried} if result.controllers else before.up,
            flapping=frozenset(self._flapping.current),
            cycles=before.cycles + 1,
            failed_cycles=before.failed_cycles + own.failed,
            corrections=before.corrections
            + Counter(r.controller for r in corrected if not result.planned),
            last_success=before.last_success if result.failed else time.time(),
        )
        remarks = [*own.errors, *(f"{name} is down." for name in down)]
        remarks += ["The last good manifest was used."] * self._status.broken
        journal.write(
            "error" if own.failed else "warning" if remarks else "info",
            "cycle",
            " ".join(
                [f"Cycle {before.cycles + 1} ({cause}).", unstyle(summary_line(own)), *remarks]
            ),
            cycle=before.cycles + 1,
            cause=cause,
            noop=result.planned,
            summary=own.summary,
            seconds=round(result.seconds, 3),
            errors=own.errors,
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
