"""The configs that items, views and nodes had before they were updated or deleted."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from jenkins_cm.errors import StateError
from jenkins_cm.letter_case import fold
from jenkins_cm.state.directory import FORMAT_VERSION, StateDirectory, file_name
from jenkins_cm.state.runs import MOST_RUNS

MOST_PER_ITEM = 10
MOST_BYTES = 256 * 2**20
"""For one controller. The oldest go first, but never those of the run in hand."""
_NAME = re.compile(r"\d{12}\.json")

Withhold = Callable[[str, Sequence[str]], tuple[str, list[str]]]
"""From a config and the XPaths of its declared secrets, to what may be kept and what was not."""


@dataclass(frozen=True, slots=True)
class Backup:
    item: str
    """A job's path, which cannot hold a colon; else a reference, such as `view:Releases`."""
    xml: str = field(repr=False)
    withheld: list[str]
    """XPaths of the secrets that were left out, because they were not encrypted."""
    before: str
    """What was about to happen: `update`, `delete` or `restore`."""
    taken: str
    run: str
    """The same for all that one run backed up."""
    earlier_runs: Sequence[str] = ()
    """Those that backed up the very same config before it."""
    sealed: str | None = field(default=None, repr=False)
    """If any secret was left out: the whole config as the controller's ciphertext."""


class Backups:
    """One controller's backups: a folder for each item, and in it a numbered file for each."""

    def __init__(
        self,
        state: StateDirectory,
        controller: str,
        withhold: Withhold | None = None,
        run: str | None = None,
    ) -> None:
        self._state = state
        self._withhold = withhold or (lambda xml, named: (xml, list(named)))
        self._saved: list[tuple[str, str]] = []
        self._folder = f"backups/{file_name(controller)}"
        self._run = run or os.urandom(6).hex()
        self._lock = threading.Lock()
        self._trimmed = False

    def save(
        self,
        item: str,
        xml: str,
        secrets: Sequence[str],
        before: str,
        seal: Callable[[], str] | None = None,
    ) -> None:
        """Raises if it cannot be stored, so that the write which it guards does not happen."""
        xml, withheld = self._withhold(xml, secrets)
        sealed = seal() if seal and withheld else None
        with self._lock:
            if not self._trimmed:
                self._trimmed = True
                self._trim()
        folder = self._item_folder(item)
        names = self._names(folder)
        number = int(names[0].removesuffix(".json")) + 1 if names else 1
        # A write that is refused on every run must not push the useful backups out.
        earlier: list[str] = []
        if names and (last := self._load(folder, names[0])) and last.xml == xml:
            number, names = number - 1, names[1:]
            earlier = [*last.earlier_runs, last.run][-MOST_RUNS:]
        taken = datetime.now(UTC).isoformat(timespec="seconds")
        name = f"{number:012}.json"
        try:
            self._write(
                folder, name, Backup(item, xml, withheld, before, taken, self._run, earlier, sealed)
            )
        except StateError as error:
            raise StateError(
                f"'{item}' was not changed, since the backup failed: {error}"
            ) from None
        self._saved.append((folder, name))
        for old in names[MOST_PER_ITEM - 1 :]:
            self._state.remove(f"{folder}/{old}")

    def withhold_again(self) -> None:
        """For the secrets that the run has met since it made its backups."""
        for folder, name in self._saved:
            if backup := self._load(folder, name):
                xml, more = self._withhold(backup.xml, ())
                if more:
                    withheld = list(dict.fromkeys([*backup.withheld, *more]))
                    self._write(folder, name, replace(backup, xml=xml, withheld=withheld))

    def of(self, item: str) -> list[Backup]:
        """An item's backups, the newest first."""
        # Folders are named by `lower`, which keeps apart a few spellings that Jenkins does not.
        spellings = [item, *(backup.item for backup in self._newest_in_each_folder())]
        folders = dict.fromkeys(self._item_folder(s) for s in spellings if fold(s) == fold(item))
        found = (b for f in folders for b in self._all_in(f) if fold(b.item) == fold(item))
        return sorted(found, key=lambda backup: backup.taken, reverse=True)

    def made_by(self, run: str, item: str) -> Backup | None:
        found = self._all_in(self._item_folder(item))
        return next((one for one in found if run in (one.run, *one.earlier_runs)), None)

    def newest(self) -> list[Backup]:
        """The newest backup of each job and folder, parents first."""
        jobs = (backup for backup in self._newest_in_each_folder() if ":" not in backup.item)
        by_age = sorted(jobs, key=lambda backup: backup.taken)
        newest = {fold(backup.item): backup for backup in by_age}
        return [newest[key] for key in sorted(newest, key=lambda key: key.split("/"))]

    def _newest_in_each_folder(self) -> Iterator[Backup]:
        folders = (f"{self._folder}/{name}" for name in self._state.names(self._folder))
        return filter(None, (next(self._all_in(folder), None) for folder in folders))

    def _write(self, folder: str, name: str, backup: Backup) -> None:
        document = json.dumps({"version": FORMAT_VERSION, **asdict(backup)})
        self._state.write(f"{folder}/{name}", document.encode())

    def _item_folder(self, item: str) -> str:
        return f"{self._folder}/{file_name(item.lower())}"

    def _all_in(self, folder: str) -> Iterator[Backup]:
        return filter(None, (self._load(folder, name) for name in self._names(folder)))

    def _names(self, folder: str) -> list[str]:
        return sorted(filter(_NAME.fullmatch, self._state.names(folder)), reverse=True)

    def _load(self, folder: str, name: str) -> Backup | None:
        """None for a damaged file, which must not hide the others."""
        try:
            stored = json.loads(self._state.read(f"{folder}/{name}") or b"")
            if stored.pop("version") == FORMAT_VERSION and isinstance(stored["xml"], str):
                return Backup(**stored)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        return None

    def _trim(self) -> None:
        files: list[tuple[float, int, Path]] = []
        for path in (self._state.root / self._folder).glob("*/*.json"):
            with suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in files) - MOST_BYTES
        for _, size, path in sorted(files):
            if excess <= 0:
                break
            excess -= size
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()
