"""Paths on this machine: from a manifest's spelling, and back to one for messages."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from jenkins_cm.errors import Names, backslashes


@lru_cache(maxsize=1 << 15)
def absolute(base: Path, path: str) -> Path:
    """Where a path in a manifest points, from an absolute base. Symbolic links stay as they are."""
    return Path(os.path.abspath(os.path.join(base, with_home(path))))


def from_folder(folder: str, path: Any) -> Any:
    """A relative path, or a list of them, with a folder in front. Anything else stays as it is."""
    if isinstance(path, list):
        return [from_folder(folder, each) for each in path]
    if not isinstance(path, str) or not path or "://" in path or os.path.isabs(with_home(path)):
        return path
    return os.path.join(folder, path)


def with_home(path: str) -> str:
    """With a leading `~` spelt out, unless what follows it can be no account."""
    try:
        return os.path.expanduser(path)
    except ValueError:
        return path


def shown(path: Path) -> str:
    """A path as a message gives it: from the working folder if it lies below it."""
    try:
        return str(path.relative_to(os.getcwd()))
    except (ValueError, OSError):
        return str(path)


def not_found(path: Path) -> str:
    """The message for a path that does not exist, with the likely cause."""
    try:
        beside = _names_in(path.parent, os.stat(path.parent).st_mtime_ns)
    except (OSError, ValueError):
        beside = Names(())
    name = shown(path)
    return f"{name} does not exist{backslashes(name) or beside.suggestion(path.name)}"


@lru_cache(maxsize=64)
def _names_in(folder: Path, _changed: int) -> Names:
    return Names(os.listdir(folder))
