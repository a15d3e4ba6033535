"""HTTP sessions and their crumbs. They live in memory, so a restart ends them."""

from __future__ import annotations

import hmac
import secrets

MAX_SESSIONS = 10_000


class Sessions:
    def __init__(self) -> None:
        self._salt = secrets.token_bytes(16)
        self._live: dict[str, None] = {}

    def __contains__(self, session: str) -> bool:
        return session in self._live

    def resume(self, session: str | None) -> str:
        """The session of that id if it lives, or else an id for one that may be kept."""
        return session if session and session in self._live else secrets.token_hex(16)

    def keep(self, session: str) -> None:
        self._live[session] = None
        if len(self._live) > MAX_SESSIONS:
            del self._live[next(iter(self._live))]

    def expire(self) -> None:
        self._live.clear()

    def crumb(self, session: str, login: str) -> str:
        """A crumb holds for one login in one session."""
        return hmac.digest(self._salt, f"{login};{session}".encode(), "sha256").hex()
