"""The paths and globs by which a source names its files."""

from __future__ import annotations

import glob
import os
from itertools import takewhile
from pathlib import Path

from jenkins_cm.errors import ResourceError, backslashes
from jenkins_cm.local_paths import not_found
from jenkins_cm.resources.turn import Files


def is_glob(files: Files, name: str) -> bool:
    """The name of a file that exists may hold `[` or `*` too."""
    return glob.has_magic(name) and not os.path.exists(files.path(name))


def named_files(files: Files, name: str) -> list[Path]:
    """One file, or the matches of a glob."""
    if not is_glob(files, name):
        return [files.path(name)]
    if found := files.matches(name):
        return found
    raise ResourceError(f"'{name}' matches no file{backslashes(name)}")


def glob_start(files: Files, pattern: str) -> Path:
    """The folder before the first wildcard."""
    return files.path(Path(*takewhile(lambda part: not glob.has_magic(part), Path(pattern).parts)))


def within(folder: Path, pattern: str) -> str:
    return os.path.join(glob.escape(str(folder)), pattern)


def existing(files: Files, path: str) -> Path:
    files.note(found := files.path(path))
    if not os.path.exists(found):
        raise ResourceError(not_found(found))
    return found
