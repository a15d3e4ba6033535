"""Reading local input: bounded, remembered, and in a plan as the run would leave it."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from jenkins_cm.decoding import decode
from jenkins_cm.errors import Problem, ResourceError
from jenkins_cm.local_paths import absolute, not_found, shown, with_home
from jenkins_cm.manifest.deferred import NotYet
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.observing import Observations
from jenkins_cm.resources.turn import Files
from jenkins_cm.state.cache import Cache

MAX_FILE_BYTES = 512 * 1024 * 1024
_CACHED_BYTES = 256 * 1024


class MissingFile(ResourceError):
    """A file does not exist. An earlier resource may yet make it."""


class Disk:
    """All the local reading of one run."""

    def __init__(self) -> None:
        self.seen: dict[Path, bytes | None] = {}
        """Each path that was asked for, with the digest of what it held when first read."""
        self.secret: set[Path] = set()
        """Files that this run makes from secrets."""
        self.unknown: set[Path] = set()
        """Files and folders whose content at the time of reading cannot be known."""
        self.gaps: list[Gap] = []
        """Signs that what was read is not the whole declaration."""
        self.remarks: list[Problem] = []
        self.cache, self.observations = Cache(), Observations()
        self._planned: dict[Path, bytes | None] = {}
        self._planned_in: dict[Path, set[str]] = {}
        self._contents: dict[Path, bytes] = {}

    def successor(self) -> Disk:
        """A disk for a run. The first one takes over what was just read to check the manifest."""
        disk = Disk()
        disk._contents, self._contents = self._contents, {}
        disk.observations = self.observations
        return disk

    def plan(self, files: Mapping[Path, bytes | None], folders: Sequence[Path] = ()) -> None:
        """Read these as written from now on; None stands for removed."""
        self._planned.update(files)
        for folder in folders:
            self._planned_in.setdefault(folder, set())
        for path in (*folders, *(path for path in files if files[path] is not None)):
            for inner, folder in pairwise((path, *path.parents)):
                self._planned_in.setdefault(folder, set()).add(inner.name)

    def is_secret(self, path: Path) -> bool:
        return bool(self.secret) and not self.secret.isdisjoint((path, *path.parents))

    def changed(self) -> None:
        """Something may have written to the disk."""
        self._contents = {}

    def matches(self, base: Path, pattern: str, folders: bool = False) -> list[Path]:
        """The files that a glob finds, in order; with `folders`, those too."""
        if "\0" in pattern:
            return []
        self.observations.look("glob", os.path.join(glob.escape(str(base)), with_home(pattern)))
        found = glob.glob(with_home(pattern), root_dir=base, recursive=True)
        paths = sorted((absolute(base, each) for each in found), key=lambda path: path.parts)
        return [path for path in paths if folders or not os.path.isdir(path)]

    def listing(self, folder: Path) -> list[str] | None:
        self._require_known(folder)
        if any(folder in path.parents for path in list(self.unknown)):
            raise NotYet(f"a file in {shown(folder)} has yet to be written")
        planned = self._planned_in.get(folder)
        self.observations.look("listing", str(folder))
        if self._removed(folder) or not os.path.isdir(folder):
            return None if planned is None else sorted(planned)
        if any(os.path.samefile(folder, above) for above in folder.parents if folder.is_symlink()):
            raise ResourceError(f"{shown(folder)} is a symbolic link to a folder that holds it")
        self.seen.setdefault(folder, None)
        try:
            found = os.listdir(folder)
        except OSError as error:
            raise ResourceError(f"{shown(folder)} cannot be read: {error.strerror}") from None
        kept = {name for name in found if not (self._planned and self._removed(folder / name))}
        return sorted(kept.union(planned or ()))

    def _removed(self, path: Path) -> bool:
        return bool(self._planned) and any(
            self._planned.get(each, b"") is None for each in (path, *path.parents)
        )

    def _require_known(self, path: Path) -> None:
        if self.unknown and not self.unknown.isdisjoint((path, *path.parents)):
            raise NotYet(f"{shown(path)} has yet to be written")

    def read(self, path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
        self._require_known(path)
        if (planned := self._planned.get(path)) is not None:
            return planned
        if self._removed(path):
            raise ResourceError(f"{shown(path)} is removed earlier in this run")
        contents = self._contents
        if (content := contents.get(path)) is None:
            self.seen.setdefault(path, None)
            digest = None
            try:
                digest = hashlib.sha256(content := self._fetch(path, limit)).digest()
            finally:
                self.observations.add("file", str(path), digest.hex() if digest else None)
            self.seen[path] = self.seen[path] or digest
            if len(content) <= _CACHED_BYTES:
                contents[path] = content
        return content

    def _fetch(self, path: Path, limit: int) -> bytes:
        try:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                # A pipe or device reports no size, and must still be read within the limit.
                content = b"" if size > limit else file.read() if size else file.read(limit + 1)
        except FileNotFoundError:
            raise MissingFile(not_found(path)) from None
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise ResourceError(f"{shown(path)} cannot be read: {reason}") from None
        if max(size, len(content)) > limit:
            raise ResourceError(f"{shown(path)} is larger than the limit of {limit >> 20} MiB")
        return content


class LocalFiles(Files):
    """The disk as seen from one manifest file."""

    def __init__(self, disk: Disk, base: Path) -> None:
        self.disk = disk
        self.base = base

    def path(self, path: str | Path) -> Path:
        return absolute(self.base, str(path))

    def read_bytes(self, path: str | Path) -> bytes:
        return self.disk.read(self.path(path))

    def read_text(self, path: str | Path) -> str:
        return decode(self.read_bytes(path), shown(self.path(path)))

    def listing(self, path: str | Path) -> list[str] | None:
        return self.disk.listing(self.path(path))

    def matches(self, pattern: str, *, folders: bool = False) -> list[Path]:
        return self.disk.matches(self.base, pattern, folders)

    @property
    def cache(self) -> Cache:
        return self.disk.cache

    @property
    def observations(self) -> Observations:
        return self.disk.observations

    def remark(self, problem: Problem) -> None:
        self.disk.remarks.append(problem)

    def note(self, path: str | Path) -> None:
        self.disk.seen.setdefault(whole := self.path(path), None)
        self.observations.look("listing" if os.path.isdir(whole) else "file", str(whole))

    def note_gap(self, reason: str, *families: str, identity: str | None = None) -> None:
        self.disk.gaps.append(Gap(reason, families, identity=identity))
