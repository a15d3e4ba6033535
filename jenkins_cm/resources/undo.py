"""How a write can be undone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from jenkins_cm.errors import ResourceError

if TYPE_CHECKING:
    from collections.abc import Callable

    from jenkins_cm.controller import Controller
    from jenkins_cm.state.backups import Backups

Kept: TypeAlias = Mapping[str, Any]
"""JSON data with no secret but the controller's ciphertext. It begins as an entry does, with its
type and name, and unless its type has a `restoring` hook it is one."""


@dataclass(frozen=True, slots=True)
class Undo:
    kept: Sequence[Kept] = ()
    """In the order in which to put them back."""
    lost: str | None = None
    """What cannot be put back, and why."""


class NoBackup(ResourceError):
    """What was kept is not there, or cannot be read."""


@dataclass(frozen=True, slots=True)
class BackupSource:
    """What `Resource.restoring` may read."""

    connect: Callable[[], Controller]
    backups: Backups
    run: str
    """The id of the run that is being undone."""
    texts: Sequence[str]
    """Where to look for a plain secret that a backup lacks, besides the live config."""
    digest: Callable[[str], str]
    conceal: Callable[[str], None]
    warn: Callable[[str], None]

    @property
    def jenkins(self) -> Controller:
        return self.connect()


def name_of(kept: Kept) -> str:
    return str(next(iter(kept.values())))
