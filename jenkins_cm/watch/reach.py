"""Which controllers are down, and when each is tried again.

A controller that is down stays in every cycle, and its resources fail at once. So `run_once` and
shared files mean what they do in an `apply`, and nobody waits for it.
"""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field, replace

from jenkins_cm.controller import Connection, Controller
from jenkins_cm.errors import ControllerUnusable, describe
from jenkins_cm.manifest.document import Document
from jenkins_cm.watch.settings import Settings

PATIENCE = 3.0
"""How long the others wait for a controller that was up in the last cycle."""


class _Probe:
    """A first contact on a thread of its own, which may outlast the cycle that began it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.done = threading.Event()
        self.fault: str | None = None
        self.seconds = 0.0
        threading.Thread(target=self._run, name="probe", daemon=True).start()

    @property
    def succeeded(self) -> bool:
        return self.done.is_set() and self.fault is None

    def _run(self) -> None:
        began = time.monotonic()
        try:
            with Controller(replace(self.connection, wait=0, startup_timeout=0)) as jenkins:
                _ = jenkins.session
        except Exception as error:
            self.fault = describe(error)
        self.seconds = time.monotonic() - began
        self.done.set()


@dataclass(slots=True)
class _Health:
    lock: threading.Lock = field(default_factory=threading.Lock)
    probe: _Probe | None = None
    cycle: int = 0
    fault: str | None = None
    """Why it was left out of that cycle."""
    failures: int = 0
    retry_at: float = 0.0


class Reach:
    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        self._settings, self._stop = settings, stop
        self._health: dict[str, _Health] = {}
        self._cycle = 0
        self._eager = self._alone = False
        self._restarting: set[str] = set()

    def begin(self, document: Document, selected: int, *, eager: bool) -> None:
        """A cycle begins. `eager` tries every controller, whatever its back-off."""
        self._cycle += 1
        self._eager, self._alone = eager, selected == 1
        self._health = {n: self._health.get(n) or _Health() for n in document.controllers}
        self._restarting = {
            name
            for name, block in document.controllers.items()
            if block.data.keys() & {"allow_restart", "startup_timeout"}
        }

    def admit(self, name: str, connection: Connection) -> Connection:
        """For `Options.admit`."""
        health = self._health[name]
        with health.lock:
            if health.cycle != self._cycle:
                health.cycle = self._cycle
                self._probe_if_due(health, connection)
        if health.fault:
            raise ControllerUnusable(health.fault)
        if self._alone or name in self._restarting:
            return connection
        # If it goes away in mid-cycle, a later cycle carries on; the others must not wait.
        return replace(connection, wait=0, startup_timeout=PATIENCE)

    @property
    def tried(self) -> dict[str, str | None]:
        """The controllers that the last cycle needed, each with its fault if it was down."""
        return {n: c.fault for n, c in self._health.items() if c.cycle == self._cycle}

    @property
    def recovered(self) -> bool:
        """Whether one that was down in the last cycle has answered since."""
        return any(health.probe and health.probe.succeeded for health in self._down())

    @property
    def next_retry(self) -> float:
        return min(health.retry_at for health in self._down())

    def _down(self) -> list[_Health]:
        return [c for c in self._health.values() if c.cycle == self._cycle and c.fault]

    def _probe_if_due(self, health: _Health, connection: Connection) -> None:
        last = health.probe
        other = last is None or last.connection != connection
        hopeful = other or (last is not None and last.succeeded)
        if not (hopeful or self._eager or time.monotonic() >= health.retry_at):
            health.fault = (last and last.fault) or health.fault
            return
        probe = health.probe = (
            _Probe(connection) if last is None or other or last.done.is_set() else last
        )
        # One that is always slow must not be taken for down in every other cycle.
        patience = max(PATIENCE, 2 * last.seconds if last and last.succeeded else 0)
        deadline = time.monotonic() + (patience if hopeful else 0)
        while (self._alone or time.monotonic() < deadline) and not probe.done.wait(0.05):
            if self._stop.is_set():
                break
        if probe.succeeded:
            health.fault, health.failures = None, 0
            return
        silent = f"Jenkins at {connection.base_url} has not answered yet, so this cycle skips it."
        health.fault = probe.fault or health.fault or silent
        health.failures += 1
        health.retry_at = time.monotonic() + self._settings.pause(health.failures)
