"""The plugins that a resource needs must run now, and still after this run's restart."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.turn import Turn

SOME_STOP = "stopping:plugins"
"""In `Drift.effects`: the restart would stop at least one."""


def require_plugin(turn: Turn, name: str, why: str) -> None:
    refuse_stopped(turn, lambda: [name])
    turn.jenkins.require_plugin(name, why)


def refuse_stopped(turn: Turn, needed: Callable[[], Iterable[str | None]]) -> None:
    for name in needed() if turn.planned(SOME_STOP) else ():
        if turn.planned(f"plugin:{name}") is False:
            raise ResourceError(
                f"it needs the plugin '{name}', which this run's restart would stop; keep the"
                " plugin, or remove what uses it"
            )
