"""Asking the controller what it would make of a config, for many items in one request."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterable

from jenkins_cm.controller import Answer, Blocked, Call
from jenkins_cm.resources.turn import Turn


class RoundTrips:
    """Answers by question. A question that was guessed wrongly is merely never asked for."""

    def __init__(self, turn: Turn) -> None:
        self._bridge = turn.jenkins.bridge
        self._lock = threading.Lock()
        self._answers: dict[bytes, Answer] = {}
        self.foreseen: set[str] = set()
        """The items whose questions have been looked for."""
        self.loadable: dict[frozenset[str], bool] = {}
        """Whether a config with exactly these classes was seen to keep them all."""

    @classmethod
    def of(cls, turn: Turn) -> RoundTrips:
        return turn.shared(__name__, lambda: cls(turn))

    def ask(self, call: Call, upcoming: Callable[[], Iterable[Call]]) -> Answer:
        """If the answer costs a request, the `upcoming` questions go with it."""
        with self._lock:
            if _key(call) not in self._answers:
                calls = {_key(each): each for each in (call, *upcoming())}
                new = {key: each for key, each in calls.items() if key not in self._answers}
                try:
                    self._answers.update(zip(new, self._bridge.batch([*new.values()]), strict=True))
                except Blocked:
                    # A firewall objects to one of the configs, which is to fail alone.
                    (self._answers[_key(call)],) = self._bridge.batch([call])
            return self._answers[_key(call)]


def _key(call: Call) -> bytes:
    return hashlib.sha256(call.json.encode()).digest()
