"""The `num_executors` type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pydantic import Field, field_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import Controller
from jenkins_cm.resources.base import Drift, Managed, differences
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undo import Kept, Undo

MOST = 10_000


class NumExecutors(Managed[int]):
    """The number of executors on the built-in node. With 0, all builds run on agents."""

    singleton = True
    heading = "Executors of the built-in node"
    permissions = "Overall/Read to compare, Overall/Administer to change"
    example = "- num_executors: 2\n"

    name: str = Field(description="The number.")
    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")

    @field_validator("name")
    @classmethod
    def _a_count(cls, name: str) -> str:
        if not (name.isascii() and name.isdigit() and len(name) < 10 and int(name) <= MOST):
            raise ValueError(f"the number of executors is a whole number from 0 to {MOST}")
        return name

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return ["jenkins.numExecutors"]

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, int]]:
        overview = source.jenkins.require_administer("exporting the number of executors")
        return [("", overview.num_executors)]

    @classmethod
    def entry(cls, source: Export, name: str, live: int) -> dict[str, Any]:
        return {"num_executors": live}

    def read(self, turn: Turn) -> int | None:
        if overview := turn.jenkins.overview():
            return overview.num_executors
        return (turn.jenkins.rest.get_json("", "numExecutors") or {}).get("numExecutors")

    def compare(self, turn: Turn, live: int | None) -> Sequence[Change]:
        return differences({"num_executors": int(self.name)}, {"num_executors": live})

    def preflight(self, turn: Turn, drift: Drift) -> None:
        turn.jenkins.require_administer("changing the number of executors")

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        return Undo([{family: str(drift.live)}])

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        return [connect().require_administer("a rollback").num_executors] * len(kept)

    def update(self, turn: Turn, live: int, changes: Sequence[Change]) -> None:
        turn.jenkins.bridge.call("set", target="jenkins", values={"numExecutors": int(self.name)})
