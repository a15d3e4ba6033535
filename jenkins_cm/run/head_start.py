"""Starts to read a controller's jobs before the manifest is loaded: both sides work at once.

A run notes whom it logged in to and which jobs it read. The next asks for the same at its very
start, if the manifest's own files and the login are as they were. This module imports little, since
the other imports are part of the time to be filled.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jenkins_cm.controller import Connection, Controller
from jenkins_cm.controller.update_sites import Mirror
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.observing import observe
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache

if TYPE_CHECKING:
    from jenkins_cm.run.controller_context import ControllerContext

FEWEST_ITEMS = 50
"""Fewer are read in too short a time to be worth it."""
_ENTRY = "head start"
FILE_SETTINGS = ("ca_file", "client_cert", "client_key")


@dataclass(slots=True)
class _Started:
    controller: Controller
    mirror: list[Callable[[], Mirror | None]]
    """Empty until the manifest has been read."""


class HeadStart:
    def __init__(self, state: StateDirectory, cache: Cache) -> None:
        self._state, self._cache = state, cache
        self._started: dict[str, _Started] = {}
        self.used: dict[str, Controller] | None = None
        """After `note`: the run's controllers, if each of them will have a head start."""

    def started(self) -> dict[str, tuple[Controller, Mapping[str, str]]]:
        """Each with the items that it is reading, and their digests in the last run."""
        noted = self._cache.get(_ENTRY)["controllers"]
        return {name: (one.controller, noted[name]["items"]) for name, one in self._started.items()}

    def is_possible(self) -> bool:
        noted = self._cache.get(_ENTRY)
        if not noted:
            return False
        files = [observe("file", path) for path in noted["files"]]
        return bool(noted["digest"] == self._digest(files, noted["variables"]))

    def begin(self) -> None:
        """If it `is_possible`. The caller holds the state directory's lock."""
        for name, noted in self._cache.get(_ENTRY)["controllers"].items():
            settings = {key: _value_of(variable) for key, variable in noted["login"].items()}
            for key, value in noted["settings"].items():
                settings[key] = Path(value) if value and key in FILE_SETTINGS else value
            with suppress(JenkinsCmError):
                self._begin(name, Connection(**settings), noted["items"])

    def _begin(self, name: str, connection: Connection, items: Mapping[str, str]) -> None:
        mirror: list[Callable[[], Mirror | None]] = []
        jenkins = Controller(connection, self._state.controller_key, lambda: mirror[0]())
        jenkins.read_early(items)
        self._started[name] = _Started(jenkins, mirror)

    def take(
        self, name: str, connection: Connection, mirror: Callable[[], Mirror | None]
    ) -> Controller | None:
        """The controller that has a head start, if the manifest has come to the same settings."""
        started = self._started.pop(name, None)
        if started and started.controller.connection == connection:
            started.mirror.append(mirror)
            return started.controller
        if started:
            started.controller.abandon()
        return None

    def end(self) -> None:
        """Drop the controllers that nobody has taken."""
        for name in list(self._started):
            if started := self._started.pop(name, None):
                started.controller.abandon()

    def note(self, files: Mapping[Path, bytes | None], used: Iterable[ControllerContext]) -> None:
        """For the next run. `files` are the manifest's own, each with its SHA-256 as it was read.

        Of a login, only the variables that hold it are noted.
        """
        controllers = {}
        variables: set[str] = set()
        contacted = {each: each.contacted for each in used if each.contacted}
        for context, jenkins in contacted.items():
            answers = jenkins.bridge.observations.answers.items()
            items = {name: digest for (kind, name), digest in answers if kind == "item"}
            if len(items) < FEWEST_ITEMS or (named := context.connection_variables()) is None:
                continue
            settings = asdict(jenkins.connection)
            login = {key: name for key, name in named.items() if _value_of(name) == settings[key]}
            settings = {key: value for key, value in settings.items() if key not in login}
            settings |= {key: str(settings[key]) for key in FILE_SETTINGS if settings.get(key)}
            if not settings.get("token"):
                variables.update(named.values())
                controllers[context.name] = {"login": login, "settings": settings, "items": items}
        noted: dict[str, Any] | None = None
        if controllers and all(path.is_file() for path in files):  # A pipe can be read only once.
            noted = {"files": list(map(str, files)), "variables": sorted(variables)}
            noted["digest"] = self._digest(
                [each.hex() if each else None for each in files.values()], noted["variables"]
            )
            noted["controllers"] = controllers
            if len(controllers) == len(contacted):
                self.used = {context.name: jenkins for context, jenkins in contacted.items()}
        if noted or self._cache.get(_ENTRY):
            self._cache.put(_ENTRY, noted)

    def _digest(self, files: list[str | None], variables: list[str]) -> str:
        return self._state.digest(ascii((files, list(map(os.environ.get, variables)))))


def _value_of(variable: str) -> Any:
    return os.environ.get(variable, "").strip("\r\n") or None
