"""The reads that were announced, and their answers until a write may have changed them."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from jenkins_cm.controller.protocol import Answer, Call
from jenkins_cm.letter_case import fold

ANY_TARGET = "*"
# These look at the classes that Jenkins has, and at nothing that a write to one target changes.
_OF_CLASSES = frozenset({"build", "describe", "round_trip"})


class KeptAnswers:
    """The caller keeps threads apart."""

    def __init__(self) -> None:
        self.expected: dict[bytes, Call] = {}
        """What is to go with the next reading request."""
        self._answers: dict[bytes, Answer] = {}
        self._unused: dict[bytes, Call] = {}
        self._by_target: dict[str, set[bytes]] = defaultdict(set)

    def expect(self, calls: Iterable[Call]) -> None:
        for call in calls:
            if call.reads and (key := key_of(call)) not in self._answers:
                self.expected[key] = call

    def keep(self, call: Call, answer: Answer) -> None:
        self._answers[key := key_of(call)] = answer
        if call.verb not in _OF_CLASSES:
            self._unused[key] = call
            for name in _read_by(call.target or ANY_TARGET):
                self._by_target[name].add(key)

    def get(self, call: Call) -> Answer | None:
        if not self._answers:
            return None
        self._unused.pop(key := key_of(call), None)
        return self._answers.get(key)

    def void(self, target: str) -> None:
        """After a write. What nobody has used yet is read again with the next request."""
        names = [*self._by_target] if target == ANY_TARGET else [ANY_TARGET, *_changed_by(target)]
        for key in {key for name in names for key in self._by_target.pop(name, ())}:
            self._answers.pop(key, None)
            if call := self._unused.pop(key, None):
                self.expected[key] = call


def key_of(call: Call) -> bytes:
    return hashlib.sha256(call.json.encode()).digest()


def _folder_of(target: str) -> str | None:
    """A folder's XML holds its views and its credentials."""
    kind, _, name = target.partition(":")
    return {"view": name.rpartition("/")[0], "store": name}.get(kind)


def _read_by(target: str) -> list[str]:
    folder = _folder_of(target := fold(target))
    return [target, f"in:{folder}"] if folder else [target]


def _changed_by(target: str) -> list[str]:
    kind, _, name = (target := fold(target)).partition(":")
    if kind == "item":
        return [target, f"in:{name}"]
    folder = _folder_of(target)
    return [target, f"item:{folder}"] if folder else [target]
