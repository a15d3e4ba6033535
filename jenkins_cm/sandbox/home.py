"""The sandbox's directory: JSON documents, each replaced whole, under one lock."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.sandbox.model.failures import JavaException

FORMAT = 1
_MARKER = "sandbox"
_LOCK = "sandbox.lock"
_UNFINISHED = ".tmp"


class SandboxError(JenkinsCmError):
    """The sandbox cannot start: its home or its port cannot be used."""


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / _LOCK, timeout=0, mode=0o600, thread_local=False)

    def open(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._refuse_foreign_directory()
            self._lock.acquire()
            self.path.chmod(0o700)
            if self.read(_MARKER) is None:
                self._write(_MARKER, {"format": FORMAT})
        except Timeout:
            raise SandboxError(
                f"{self.path}: another sandbox is serving this home; "
                "stop it, or choose another directory"
            ) from None
        except OSError as error:
            self.close()
            raise SandboxError(
                f"{self.path}: cannot be the sandbox's home ({error.strerror}); "
                "choose a directory that you may write to"
            ) from None

    def close(self) -> None:
        self._lock.release()

    def _refuse_foreign_directory(self) -> None:
        marker = self.read(_MARKER)
        if marker is None:
            if set(os.listdir(self.path)) <= {_LOCK, f"{_MARKER}.json{_UNFINISHED}"}:
                return
        elif isinstance(marker, dict) and isinstance(marker.get("format"), int):
            if marker["format"] <= FORMAT:
                return
            raise SandboxError(
                f"{self.path}: this sandbox home has format {marker['format']}, and this version "
                f"reads up to {FORMAT}; upgrade jenkins-cm, or choose another directory"
            )
        raise SandboxError(
            f"{self.path}: holds other files and is not a sandbox home; "
            "choose a new or empty directory"
        )

    def read(self, name: str) -> Any:
        """The document of that name, or None."""
        file = self.path / f"{name}.json"
        try:
            return json.loads(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise self.damaged(file) from None

    def stamp(self, name: str) -> str:
        """Differs after each write of that document."""
        try:
            found = os.stat(f"{self.path}/{name}.json")
        except OSError:
            return ""
        return f"{found.st_mtime_ns} {found.st_size} {found.st_ino}"

    def damaged(self, where: Path) -> SandboxError:
        return SandboxError(f"{where}: is damaged; delete {self.path} to start with a new sandbox")

    def read_all(self, folder: str) -> Iterator[tuple[str, Any]]:
        directory = self.path / folder
        for file in sorted(os.listdir(directory)) if directory.is_dir() else ():
            if file.endswith(".json"):
                key = file.removesuffix(".json")
                yield key, self.read(f"{folder}/{key}")

    def write(self, name: str, document: Any) -> None:
        """A failing disk fails the request, and whatever has changed in memory stays changed."""
        try:
            self._write(name, document)
        except OSError as error:
            raise JavaException("java.io.IOException", str(error.strerror)) from None

    def _write(self, name: str, document: Any) -> None:
        file = self.path / f"{name}.json"
        file.parent.mkdir(mode=0o700, exist_ok=True)
        unfinished = f"{file}{_UNFINISHED}"
        with open(unfinished, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            out.write(json.dumps(document).encode())
        os.replace(unfinished, file)

    def delete(self, name: str) -> None:
        (self.path / f"{name}.json").unlink(missing_ok=True)
