"""Noticing that input has changed.

By polling `stat`, which follows symbolic links afresh each time. That sees an editor's rename,
Kubernetes' swap of `..data` and a change on NFS, each of which slips past a watch on an inode.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Collection
from pathlib import Path
from typing import TypeAlias

from jenkins_cm.atomic import TEMPORARY_SUFFIX
from jenkins_cm.manifest.files import Disk

Followed: TypeAlias = Path | tuple[Path, str, bool]
"""A file, a folder, or a glob, as the arguments of `Disk.matches`."""
Stamp: TypeAlias = tuple[int, ...] | frozenset[str] | None
"""A file's identity and times, or the paths in a folder or glob."""


def stamp(followed: Followed) -> Stamp:
    try:
        if isinstance(followed, tuple):
            return frozenset(map(str, Disk().matches(*followed)))
        found = os.stat(followed)
        if stat.S_ISDIR(found.st_mode):
            names = (name for name in os.listdir(followed) if not name.endswith(TEMPORARY_SUFFIX))
            return frozenset(os.path.join(followed, name) for name in names)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(found.st_mode):
        return ()  # The times of a device or pipe say nothing of its content.
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class Stamps:
    """How each input was just before it was read."""

    def __init__(self) -> None:
        self.taken: dict[Followed, Stamp] = {}

    def note(self, followed: Followed) -> None:
        if followed not in self.taken:
            self.retake(followed)

    def retake(self, followed: Followed) -> None:
        self.taken[followed] = stamp(followed)

    def moved(self) -> dict[Followed, Stamp]:
        """What is no longer so, with how it is now."""
        pairs = ((each, old, stamp(each)) for each, old in list(self.taken.items()))
        return {each: now for each, old, now in pairs if now != old}

    def explained(self, followed: Followed, now: Stamp, own: Collection[Path]) -> bool:
        """Whether writes to the paths `own`, or below them, account for a move."""
        old = self.taken[followed]
        if isinstance(old, frozenset) and isinstance(now, frozenset):
            paths = [Path(each) for each in old ^ now]
        else:
            paths = [followed[0] if isinstance(followed, tuple) else followed]
        return all(
            any(path.is_relative_to(mine) or mine.is_relative_to(path) for mine in own)
            for path in paths
        )
