"""How a run is asked to behave. Each option is a flag of the command line too."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache

if TYPE_CHECKING:
    from jenkins_cm.controller import Connection


@dataclass(frozen=True, kw_only=True)
class Options:
    tags: Sequence[str] = ()
    skip_tags: Sequence[str] = ()
    targets: Sequence[str] = ()
    limit: Sequence[str] = ()
    """The controllers to converge; default: all."""
    vars: Mapping[str, Any] = field(default_factory=dict, repr=False)
    parallel: int | None = None
    prune: bool = False
    unmanaged: bool = False
    """Also list what is live and undeclared."""
    force: bool = False
    fail_on_security_warning: bool = False
    sandbox: bool = False
    state_dir: Path | str | None = None
    lock_timeout: float = 60.0
    own_files: Sequence[Path | str] = ()
    """Files that `purge` spares beside the inputs, such as reports that are written afterwards."""
    progress: Callable[[int, int, str], None] | None = None
    """Told, from any thread: how many turns are over, how many there are, and which has begun."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Once set, the turns in hand finish and no other begins."""
    admit: Callable[[str, Connection], Connection] | None = None
    """Asked before a controller is contacted. It may adjust the connection, or raise."""
    visit: Callable[..., None] | None = None
    """Takes the turn of each resource on a controller: (step, turn, values, resource)."""
    keeps_receipts: bool = True
    """False for the trial of a declaration that may never be written."""

    def locked_state(self) -> AbstractContextManager[StateDirectory]:
        return StateDirectory(self.state_dir).locked(self.lock_timeout)

    def cache(self, manifest: Path | str) -> Cache:
        """That of this way to run a manifest."""
        subject = ascii((os.path.abspath(manifest), sorted(self.limit), sorted(self.vars.items())))
        return Cache(StateDirectory(self.state_dir), subject)

    def __post_init__(self) -> None:
        for name in ("tags", "skip_tags", "targets", "limit"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if self.parallel is not None and self.parallel < 1:
            raise JenkinsCmError("parallel must be at least 1")
