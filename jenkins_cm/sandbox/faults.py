"""What may go wrong with one request."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "none", "status", "reset", "cut_off", "stall", "lost_answer", "expired_crumb", "restart"
]


@dataclass(frozen=True, slots=True)
class Fault:
    """Returned by `Sandbox.fault`. With only `before` or `after`, the request goes as usual."""

    kind: Kind = "none"
    code: int = 500
    seconds: float | None = None
    before: Callable[[], object] | None = None
    """Called before the controller sees the request."""
    after: Callable[[], object] | None = None
    """Called when the work is done and the answer is not yet sent."""

    @classmethod
    def status(cls, code: int, retry_after: int | None = None) -> Fault:
        """An error page, as from a proxy. The controller never sees the request."""
        return cls("status", code=code, seconds=retry_after)

    @classmethod
    def reset(cls) -> Fault:
        """The connection is reset. The controller never sees the request."""
        return cls("reset")

    @classmethod
    def cut_off(cls) -> Fault:
        """The work is done, and the connection closes in the middle of the answer's body."""
        return cls("cut_off")

    @classmethod
    def stall(cls, seconds: float = 3600) -> Fault:
        """Silence, until the client gives up or the time is over. The work is never done."""
        return cls("stall", seconds=seconds)

    @classmethod
    def lost_answer(cls) -> Fault:
        """The work is done, and the connection is reset with no answer."""
        return cls("lost_answer")

    @classmethod
    def expired_crumb(cls) -> Fault:
        """Every session, and so every crumb, ends just before the request."""
        return cls("expired_crumb")

    @classmethod
    def restart(cls, seconds: float = 0.05) -> Fault:
        """The controller restarts: this request gets 503, as do others for that long."""
        return cls("restart", seconds=seconds)
