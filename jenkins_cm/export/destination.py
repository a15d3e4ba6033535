"""Puts an export's files in place: all of them, or none."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from jenkins_cm.errors import JenkinsCmError


def refuse_clashes(directory: Path, names: Iterable[str], *, force: bool) -> None:
    if os.path.lexists(directory) and not os.path.isdir(directory):
        raise JenkinsCmError(f"{directory} is not a directory; name a new one")
    existing = [name for name in names if os.path.lexists(directory / name)]
    if folders := [name for name in existing if os.path.isdir(directory / name)]:
        raise JenkinsCmError(f"{directory / folders[0]} is a directory, where a file must go")
    if existing and not force:
        more = f" and {len(existing) - 1} more" * (len(existing) > 1)
        raise JenkinsCmError(
            f"{directory / existing[0]}{more} would be overwritten; name another directory, or"
            " pass --force"
        )


def write_all(directory: Path, files: Mapping[str, str], *, force: bool) -> None:
    """Files land in the order given, and only once all are complete on the same disk."""
    refuse_clashes(directory, files, force=force)
    try:
        with ExitStack() as undo:
            _make_folder(directory, undo)
            staging = Path(tempfile.mkdtemp(prefix=".jenkins-cm-export-", dir=directory))
            undo.callback(shutil.rmtree, staging, ignore_errors=True)
            for number, text in enumerate(files.values()):
                (staging / f"{number}.new").write_bytes(text.encode())
            for number, name in enumerate(files):
                target, old = directory / name, staging / f"{number}.old"
                _make_folder(target.parent, undo)
                if os.path.lexists(target):
                    shutil.copy2(target, old, follow_symlinks=False)
                    undo.callback(os.replace, old, target)
                else:
                    undo.callback(target.unlink, missing_ok=True)
                os.replace(staging / f"{number}.new", target)
            undo.pop_all()
        shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise JenkinsCmError(
            f"the export cannot be written to {directory} ({error.strerror}); nothing there has"
            " changed"
        ) from None


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
