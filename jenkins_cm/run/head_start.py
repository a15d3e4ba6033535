"""Starts to read a controller's jobs before the manifest is loaded: both sides work at once.

A run notes whom it logged in to and which jobs it read. The next asks for the same at its very
start, if the manifest's own files and the login are as they were. This module imports little, since
the other imports are part of the time to be filled.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jenkins_cm.controller import Connection, Controller
from jenkins_cm.controller.update_sites import Mirror
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache

FEWEST_ITEMS = 200
"""Fewer are read in too short a time to be worth it."""
_ENTRY = "head start"
_FILES = ("ca_file", "client_cert", "client_key")


@dataclass(slots=True)
class _Started:
    controller: Controller
    mirror: list[Callable[[], Mirror | None]]
    """Empty until the manifest has been read."""


class HeadStart:
    def __init__(self, state: StateDirectory, cache: Cache) -> None:
        self._state, self._cache = state, cache
        self._started: dict[str, _Started] = {}

    def is_possible(self) -> bool:
        noted = self._cache.get(_ENTRY)
        if not noted:
            return False
        files = list(map(_sha256, noted["files"]))
        return bool(noted["digest"] == self._digest(files, noted["variables"]))

    def begin(self) -> None:
        """If it `is_possible`. The caller holds the state directory's lock."""
        for name, noted in self._cache.get(_ENTRY)["controllers"].items():
            settings = noted["connection"]
            settings = settings | {key: Path(settings[key]) for key in _FILES if settings[key]}
            token = os.environ[noted["token"]] if noted["token"] else None
            with suppress(JenkinsCmError):
                self._begin(name, Connection(**settings, token=token), noted["items"])

    def _begin(self, name: str, connection: Connection, items: Mapping[str, str]) -> None:
        mirror: list[Callable[[], Mirror | None]] = []
        jenkins = Controller(connection, self._state.controller_key, lambda: mirror[0]())
        jenkins.client  # noqa: B018 - Its imports are made on this thread.
        self._started[name] = _Started(jenkins, mirror)
        jenkins.bridge.read_early(items, lambda: jenkins.administer)

    def take(
        self, name: str, connection: Connection, mirror: Callable[[], Mirror | None]
    ) -> Controller | None:
        """The controller that has a head start, if the manifest has come to the same settings."""
        started = self._started.pop(name, None)
        if started and started.controller.connection == connection:
            started.mirror.append(mirror)
            return started.controller
        if started:
            _end(started)
        return None

    def end(self) -> None:
        """Drop the controllers that nobody has taken."""
        for name in list(self._started):
            if started := self._started.pop(name, None):
                _end(started)

    def note(self, files: Mapping[Path, bytes | None], used: Mapping[str, Controller]) -> None:
        """For the next run. `files` are the manifest's own, each with its SHA-256 as it was read.

        A token is not noted, but only the variable that held it. With none, there is no head start.
        """
        controllers = {}
        variables: set[str] = set()
        for name, jenkins in used.items():
            settings = asdict(jenkins.connection)
            login = settings.pop("token"), settings["url"], settings["username"]
            holders = [_variables_with(value) for value in login]
            if len(jenkins.bridge.digests) < FEWEST_ITEMS or (login[0] and not holders[0]):
                continue
            variables.update(*holders)
            controllers[name] = {
                "connection": settings | {k: str(settings[k]) for k in _FILES if settings[k]},
                "token": min(holders[0], default=None),
                "items": jenkins.bridge.digests,
            }
        noted: dict[str, Any] | None = None
        if controllers and all(path.is_file() for path in files):  # A pipe can be read only once.
            noted = {"files": list(map(str, files)), "variables": sorted(variables)}
            noted["digest"] = self._digest(list(files.values()), noted["variables"])
            noted["controllers"] = controllers
        if noted or self._cache.get(_ENTRY):
            self._cache.put(_ENTRY, noted)

    def _digest(self, files: list[bytes | None], variables: list[str]) -> str:
        return self._state.digest(ascii((files, list(map(os.environ.get, variables)))))


def _variables_with(value: str | None) -> list[str]:
    return [name for name, held in os.environ.items() if value and held == value]


def _sha256(path: str) -> bytes | None:
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest() if os.path.isfile(path) else None
    except OSError:
        return None


def _end(started: _Started) -> None:
    started.controller.forget()
    started.controller.close()
