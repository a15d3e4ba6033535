"""What all the turns of one run share: its controllers, its facts and its view of the disk."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jenkins_cm import process
from jenkins_cm.decoding import decode
from jenkins_cm.errors import ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.deferred import Deferred
from jenkins_cm.manifest.document import Document
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.scope import FactValue, Scope
from jenkins_cm.manifest.steps import Step
from jenkins_cm.redaction import Redactor
from jenkins_cm.run.controller_context import ControllerContext, Once
from jenkins_cm.run.facts import Facts
from jenkins_cm.run.head_start import HeadStart
from jenkins_cm.run.options import Options
from jenkins_cm.state import StateDirectory

COMMAND_TIMEOUT = 300


class Fleet:
    def __init__(
        self,
        document: Document,
        options: Options,
        state: StateDirectory,
        redactor: Redactor,
        head_start: HeadStart | None,
    ) -> None:
        self._head_start = head_start
        self.document, self.options, self.state, self.redactor = document, options, state, redactor
        self.run_id = os.urandom(6).hex()
        self.disk = Disk()
        self.facts = Facts()
        self.runaways: set[Hashable] = set()
        self.delegates: set[str] = set()
        self.outputs = Once()
        """Of `!command`, so that a variable which many resources read is fetched once."""
        scope = RunScope(self)
        self.controllers = {
            name: ControllerContext(
                name, document, options, state, scope, redactor, self.run_id, head_start
            )
            for name in document.controllers
        }

    def disk_changed(self) -> None:
        self.disk.changed()
        self.outputs = Once()
        if self._head_start:
            self._head_start.end()  # A command may have changed the jobs, or started Jenkins.


@contextmanager
def open_fleet(
    document: Document,
    options: Options,
    state: StateDirectory,
    redactor: Redactor,
    head_start: HeadStart | None = None,
) -> Iterator[Fleet]:
    fleet = Fleet(document, options, state, redactor, head_start)
    try:
        yield fleet
    finally:
        for context in fleet.controllers.values():
            context.close()


class RunScope(Scope):
    """What deferred values can read during the run, from one place in its order."""

    running = True

    def __init__(self, fleet: Fleet, reader: Step | None = None, place: float = math.inf) -> None:
        super().__init__(fleet.document.variables, runaways=fleet.runaways)
        self._fleet, self._reader, self._place = fleet, reader, place

    def has_controller(self, name: str) -> bool:
        return name in self.variables or name in self._fleet.delegates

    def fact(self, controller: str, name: str) -> FactValue | None:
        return self._fleet.facts.get(controller, name, self._reader, self._place)

    def fact_names(self, controller: str) -> Collection[str]:
        return self._fleet.facts.names(controller, self._reader, self._place)

    def built_in(self, controller: str, name: str) -> Any:
        context = self._fleet.controllers[controller]
        if name == "url":
            return context.url or context.jenkins.connection.url
        if name == "version":
            return context.jenkins.version
        if (plugins := context.jenkins.plugins()) is None:
            raise ResourceError("the fact 'plugins' needs the Overall/Administer permission")
        return {name: plugin.version for name, plugin in plugins.items() if plugin.active}

    def file(self, path: Path) -> tuple[str, bool]:
        disk = self._fleet.disk
        return decode(disk.read(path), shown(path)), disk.is_secret(path)

    def command(self, origin: Deferred, argv: list[str]) -> str:
        return self._fleet.outputs.get((origin, *argv), lambda: _output(argv, origin.base))


def _output(argv: list[str], folder: Path) -> str:
    finished = process.run(argv, folder, {}, COMMAND_TIMEOUT, whole=True)
    if finished.cut:
        raise ResourceError(f"{argv[0]} wrote more than {process.MAX_OUTPUT_BYTES >> 20} MiB")
    if finished.timed_out:
        raise ResourceError(f"{argv[0]} timed out after {COMMAND_TIMEOUT} s")
    if finished.rc:
        # Its standard output is left out: that is where a secret would be.
        said = process.last_lines(finished.stderr, 3)
        raise ResourceError(f"{argv[0]} ended with status {finished.rc}" + (said and f": {said}"))
    return finished.stdout
