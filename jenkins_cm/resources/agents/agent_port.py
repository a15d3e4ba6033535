"""The `agent_port` type."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pydantic import Field, field_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import Controller, Overview
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift, Managed
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.system.core import JENKINS_CLASS
from jenkins_cm.resources.system.known import ports_of
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undo import Kept, Undo

_WORDS = {"disabled": -1, "random": 0}


class AgentPort(Managed[Overview]):
    """The TCP port on which the controller listens for inbound agents.

    The value is a port number, `random` or `disabled`. If the controller cannot open the port, the
    resource fails and the old port stays open.
    """

    singleton = True
    example = "- agent_port: 50000\n"

    name: str = Field(description="A port, `random` (or 0), or `disabled` (or -1).")
    ensure: Literal["present"] = Field(
        "present", description="To close the port, write `agent_port: disabled`."
    )

    @field_validator("name")
    @classmethod
    def _a_port(cls, name: str) -> str:
        if name not in _WORDS and not (re.fullmatch(r"-1|[0-9]{1,5}", name) and int(name) < 65536):
            raise ValueError("the agent port is a number up to 65535, 'random' or 'disabled'")
        return name

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return ["jenkins.slaveAgentPort"]

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, int]]:
        overview = source.jenkins.require_administer("exporting the agent port")
        return [] if overview.agent_port_enforced else [("", overview.agent_port)]

    @classmethod
    def entry(cls, source: Export, name: str, live: int) -> dict[str, Any]:
        return {"agent_port": _shown(live)}

    @property
    def _port(self) -> int:
        return _WORDS[self.name] if self.name in _WORDS else int(self.name)

    def read(self, turn: Turn) -> Overview:
        return turn.jenkins.require_administer("managing the agent port")

    def compare(self, turn: Turn, live: Overview | None) -> Sequence[Change]:
        assert live is not None
        # Jenkins only logs that a port was taken when it started.
        closed = live.agent_port != _WORDS["disabled"] and not live.agent_port_open
        if live.agent_port == self._port and not closed:
            return []
        shown = f"{_shown(live.agent_port)} (not open)" if closed else _shown(live.agent_port)
        return [Change("agent_port", shown, _shown(self._port))]

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.live.agent_port_enforced:
            raise ResourceError(
                f"the port is fixed at {drift.changes[0].old} by the system property "
                "jenkins.model.Jenkins.slaveAgentPortEnforce; change it where Jenkins is started"
            )

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        return Undo([{family: str(_shown(drift.live.agent_port))}])

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        return [connect().require_administer("a rollback").agent_port] * len(kept)

    def update(self, turn: Turn, live: Overview, changes: Sequence[Change]) -> None:
        values, ports = {"slaveAgentPort": self._port}, ports_of(JENKINS_CLASS)
        turn.jenkins.bridge.call("set", target="jenkins", values=values, ports=ports)


def _shown(port: int) -> int | str:
    return next((word for word, number in _WORDS.items() if number == port), port)
