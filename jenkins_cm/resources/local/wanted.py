"""How one local path should be, and making it so."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jenkins_cm.atomic import write_atomically


@dataclass(frozen=True, slots=True)
class Wanted:
    """How one path should be. A file with no content only has to exist."""

    path: Path
    kind: str
    """`file`, `directory` or `absent`."""
    content: bytes | None = None
    mode: int | None = None
    new_mode: int | None = None
    """The mode that it gets if it is created and `mode` is None."""


def status(wanted: Wanted) -> os.stat_result | None:
    """A symbolic link is followed, except that removing one removes the link."""
    try:
        return os.stat(wanted.path, follow_symlinks=wanted.kind != "absent")
    except (FileNotFoundError, NotADirectoryError):
        return None


def make(wanted: Wanted, secret: bool) -> None:
    path, live = wanted.path, status(wanted)
    if wanted.kind == "absent":
        if live is not None:
            (shutil.rmtree if stat.S_ISDIR(live.st_mode) else os.unlink)(path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if wanted.kind == "directory":
        path.mkdir(mode=0o777 if wanted.mode is None else 0o700, exist_ok=True)
    elif live is None or (wanted.content is not None and wanted.content != path.read_bytes()):
        mode = wanted.mode
        if mode is None and live is None:
            mode = 0o600 if secret else wanted.new_mode
        write_atomically(Path(os.path.realpath(path)), wanted.content or b"", mode)
    if wanted.mode is not None:
        path.chmod(wanted.mode)


@contextmanager
def writable(folder: Path) -> Iterator[None]:
    """`mode: 0444` makes the folders of a tree read-only too, and they must still be filled."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & stat.S_IWUSR:
        yield
        return
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)
