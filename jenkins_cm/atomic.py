"""Writing a file so that a reader, or a crash, finds either the old one or the new one."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

TEMPORARY_SUFFIX = ".jenkins-cm-tmp"


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace a file. The mode is in force before the first byte is written.

    With no mode, an existing file keeps its own, and a new one follows the umask. An existing
    file also keeps its owner, where this process may give it.
    """
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if mode is None and old is not None:
        mode = old.st_mode & 0o7777
    temporary = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        with open(os.open(temporary, flags, 0o666 if mode is None else 0o600), "wb") as file:
            if old is not None:
                # Not only EPERM: a rootless container answers EINVAL for an owner outside it.
                with contextlib.suppress(OSError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
