import json
import logging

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
        settings = {"interval": 0.02, **settings}
        loops.append(Watching(workspace, records, options or {}, settings))
        return loops[-1]

    yield start
    logger.setLevel(logging.NOTSET)
    for loop in loops:
        loop.close()
