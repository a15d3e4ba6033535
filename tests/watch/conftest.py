import json
import logging
import threading
import time

import pytest

from jenkins_cm.run.options import Options
from jenkins_cm.watch import loop as loop_module
from jenkins_cm.watch.loop import Loop
from jenkins_cm.watch.settings import Settings
from tests.workspace import Workspace


@pytest.fixture
def work(tmp_path, jenkins):
    return Workspace(tmp_path, jenkins)


class Watching(Loop):
    """A loop whose cycles the test takes one at a time."""

    def __init__(self, workspace, records, options, settings):
        self.options = Options(state_dir=workspace.state, **options)
        super().__init__(workspace.manifest, self.options, Settings(**settings))
        self._records = records

    def events(self):
        """Those since the last call."""
        routine = ("cycle", "resource", "log")
        found = [r.event for r in self._records if getattr(r, "event", "log") not in routine]
        self._records.clear()
        return found

    def wait(self):
        """A cause that never comes must fail the test, not hang it."""
        watchdog = threading.Timer(20, self.options.stop.set)
        watchdog.start()
        try:
            return super().wait()
        finally:
            watchdog.cancel()

    def catch_up(self):
        """Poll each controller once from now on, and take the partial cycle that is then due."""
        for poller in self._polling._pollers.values():
            assert poller.idle.wait(60)
            poller.start()
            assert poller.idle.wait(60)
            poller.due = time.monotonic() + 0.1
        return self.partial_cycle() if self._poll() else None

    def log(self):
        return "\n".join(
            r.getMessage() + json.dumps(getattr(r, "fields", 0)) for r in self._records
        )


@pytest.fixture
def watching(monkeypatch):
    records, loops = [], []
    handler, logger = logging.Handler(), logging.getLogger("jenkins_cm")
    handler.emit = records.append
    monkeypatch.setattr(logger, "handlers", [handler])
    monkeypatch.setattr(loop_module, "_POLL", 0.01)
    logger.setLevel(logging.INFO)

    def start(workspace, options=None, **settings):
        for name, value in workspace.env.items():
            if value:
                monkeypatch.setenv(name, value)
        settings = {"interval": 0.02, "poll": 3600, **settings}
        loops.append(Watching(workspace, records, options or {}, settings))
        return loops[-1]

    yield start
    logger.setLevel(logging.NOTSET)
    for loop in loops:
        loop.close()
