"""Between cycles, asks each controller what it has saved.

Each request has a thread of its own, so a controller that hangs holds up nothing else.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace

from jenkins_cm.controller import Blocked, Connection, Controller, Forbidden, NotFound
from jenkins_cm.controller.saves import Saves
from jenkins_cm.errors import ControllerUnusable, describe
from jenkins_cm.watch import reach
from jenkins_cm.watch.settings import Settings

_SHARE = 40
"""Answering takes a controller no more than one part in this many of the time."""


class _Poller:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection, self._settings = connection, settings
        self.idle = threading.Event()
        self.idle.set()
        self.due = math.inf
        self.fault: str | None = None
        self.reported = False
        self._saves = Saves()
        self._jenkins: Controller | None = None
        self._moved: deque[set[str]] = deque()
        self._seconds: deque[float] = deque(maxlen=3)
        self._failures = 0

    def start(self) -> None:
        self.idle.clear()
        threading.Thread(target=self._run, name="poll", daemon=True).start()

    def take(self) -> set[str]:
        return {target for _ in range(len(self._moved)) for target in self._moved.popleft()}

    def close(self) -> None:
        if jenkins := self._jenkins:
            self._jenkins = None
            jenkins.close()

    def _run(self) -> None:
        try:
            pause = self._poll()
        except Exception as error:
            self.close()
            pause = self._failed(error)
        self.due = time.monotonic() + pause
        self.idle.set()

    def _poll(self) -> float:
        connection, began = replace(self.connection, wait=0, startup_timeout=0), time.monotonic()
        if self._jenkins and self._jenkins.connection != connection:
            self.close()
        jenkins = self._jenkins = self._jenkins or Controller(connection)
        if moved := self._saves.since_last(jenkins.bridge):
            self._moved.append(moved)
        else:
            # Neither a long answer nor one slow request says what the next will cost.
            self._seconds.append(time.monotonic() - began)
        self.fault, self.reported, self._failures = None, False, 0
        enough = len(self._seconds) == self._seconds.maxlen
        return max(self._settings.poll, _SHARE * min(self._seconds) if enough else 0)

    def _failed(self, error: Exception) -> float:
        why = describe(error)
        if isinstance(error, Forbidden | Blocked | NotFound):
            self.fault = f"polling needs the script console ({why})"
            return math.inf
        self.fault = f"polling has failed ({why})"
        if isinstance(error, ControllerUnusable) and self.connection.uses_password:
            return math.inf  # A directory locks an account whose old password is tried often.
        self._failures = min(self._failures + 1, 30)
        return min(self._settings.poll * 2.0**self._failures, self._settings.interval)


class Polling:
    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        self._settings, self._stop = settings, stop
        self._pollers: dict[str, _Poller] = {}
        self._up: set[str] = set()
        self._alone = False

    def begin(self, controllers: Collection[str]) -> None:
        """A full cycle begins. It will read all that has been saved so far."""
        for name in self._pollers.keys() - controllers:
            self._pollers.pop(name).close()
        self.take()
        self._up, self._alone = set(), len(controllers) == 1

    def follow(self, name: str, connection: Connection) -> None:
        """Call it before a cycle reads, so that any later edit differs from the first stamps."""
        if not self._settings.poll:
            return
        poller = self._pollers.get(name)
        if poller and poller.connection.url == connection.url:
            poller.connection = connection
            if name not in self._up:
                poller.due = min(poller.due, time.monotonic() + self._settings.poll)
        else:
            if poller:
                poller.close()
            poller = self._pollers[name] = _Poller(connection, self._settings)
            self._take_baseline(poller)
        self._up.add(name)

    def _take_baseline(self, poller: _Poller) -> None:
        """If its answer is late, everything counts as saved, and is checked once more."""
        poller.start()
        deadline = math.inf if self._alone else time.monotonic() + reach.PATIENCE
        while not poller.idle.wait(0.05):
            if self._stop.is_set() or time.monotonic() > deadline:
                return
        poller.take()

    def ask_those_due(self) -> None:
        for name in self._up:
            poller = self._pollers[name]
            if poller.idle.is_set() and time.monotonic() >= poller.due:
                poller.start()

    def take(self) -> dict[str, set[str]]:
        """By controller: what it has saved since this was last called."""
        return {name: moved for name, each in self._pollers.items() if (moved := each.take())}

    def warnings(self) -> Iterator[str]:
        """One for each controller that has stopped answering polls."""
        for name, poller in self._pollers.items():
            if (fault := poller.fault) and not poller.reported:
                poller.reported = True
                yield f"Controller {name} is checked only at the interval, because {fault}."

    def close(self) -> None:
        for poller in self._pollers.values():
            poller.close()
