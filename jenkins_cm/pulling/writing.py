"""Shows and writes the new content of a manifest's files."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from jenkins_cm.atomic import write_atomically
from jenkins_cm.decoding import xml_encoding
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.line_matching import unified_diff
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.files import Disk


def diff(files: Mapping[Path, bytes], disk: Disk) -> Iterator[str]:
    for path, content in files.items():
        known = disk.seen.get(path) is not None
        old, new = (_lines(one) for one in (disk.read(path) if known else b"", content))
        if old != new:
            yield f"--- {shown(path) if known else '/dev/null'}\n"
            yield f"+++ {shown(path)}\n"
        for line in unified_diff(old, new):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(content: bytes) -> list[str]:
    *lines, last = content.decode(xml_encoding(content), "replace").split("\n")
    return [f"{line}\n" for line in lines] + [last] * bool(last)


def write(files: Mapping[Path, bytes], disk: Disk) -> None:
    """All of them or none, and only while each is as it was read."""
    try:
        with ExitStack() as undo:
            before = {}
            for path in files:
                before[path] = old = path.read_bytes() if os.path.lexists(path) else None
                if disk.seen.get(path) != (None if old is None else hashlib.sha256(old).digest()):
                    raise JenkinsCmError(
                        f"{shown(path)} has changed during the pull, so nothing was written; pull"
                        " again"
                    )
            for path, old in before.items():
                real = path.resolve()  # A symbolic link stays one.
                real.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(real, files[path])
                undo.callback(real.unlink if old is None else partial(write_atomically, real, old))
            undo.pop_all()
    except OSError as error:
        raise JenkinsCmError(
            f"{shown(path)} cannot be written ({error.strerror}); no file has changed"
        ) from None
