"""Local files as they are, in entries that would make them so again."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jenkins_cm.local_paths import shown
from jenkins_cm.resources.losses import some
from jenkins_cm.resources.undo import Kept, Undo

LARGEST = 1 << 20


def as_they_are(paths: Iterable[tuple[Path, bool]], *, secret: bool) -> Undo:
    """Each path comes with whether all that is in it will go too.

    No controller encrypts these, so a file that may hold a secret is not kept.
    """
    kept: list[Kept] = []
    new: list[Kept] = []
    lost: list[str] = []
    touched = [each for top, whole in paths for each in _tree(top, whole)]
    made = [folder for folder in touched[0].parents if not os.path.lexists(folder)]
    for path in (*reversed(made), *touched):
        if not os.path.lexists(path):
            new.insert(0, {"file": str(path), "ensure": "absent"})
            continue
        status = path.lstat()
        entry = {"file": str(path), "mode": f"{stat.S_IMODE(status.st_mode):04o}"}
        if stat.S_ISDIR(status.st_mode):
            kept.append(entry | {"ensure": "directory"})
        elif secret or not _is_ordinary(status):
            lost.append(shown(path))
        else:
            kept.append(entry | {"content": path.read_bytes().decode("utf-8", "surrogateescape")})
    why = "links, and files that are private, secret or larger than 1 MiB, are not backed up"
    return Undo([*new, *kept], f"{why}: {some(lost)}" if lost else None)


def state_of(path: Path) -> Any:
    if not path.is_file():
        return sorted(os.listdir(path)) if path.is_dir() else None
    return hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mode


def _is_ordinary(status: os.stat_result) -> bool:
    readable = bool(status.st_mode & 0o044)
    return stat.S_ISREG(status.st_mode) and readable and status.st_size <= LARGEST


def _tree(path: Path, whole: bool) -> Iterator[Path]:
    yield path
    if whole and path.is_dir() and not path.is_symlink():
        for name in sorted(os.listdir(path)):
            yield from _tree(path / name, whole)
