"""Items that are asked for before anything wants them, while the manifest is still loading."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Generic, TypeVar

from jenkins_cm.letter_case import fold

Item = TypeVar("Item")

_IN_FLIGHT = 2


class EarlyItems(Generic[Item]):
    """Each answer is given out once, and not after a write that may have changed it."""

    def __init__(self) -> None:
        self._pages: dict[str, Future[dict[str, Item]]] = {}
        self._waiting: deque[tuple[list[str], Future[dict[str, Item]]]] = deque()
        self._written: set[str] = set()

    def start(
        self, names: list[str], size: int, read: Callable[[list[str]], Mapping[str, Item]]
    ) -> None:
        """`read` gets `size` names at a time."""

        def work() -> None:
            while True:
                try:
                    page, answer = self._waiting.popleft()
                except IndexError:
                    return
                try:
                    answer.set_result(dict(read(page)) if self._pages else {})
                except Exception:  # Whoever wants these asks again, and reports what goes wrong.
                    answer.set_result({})
                    self._pages = {}

        for first in range(0, len(names), size):
            page = names[first : first + size]
            answer: Future[dict[str, Item]] = Future()
            self._waiting.append((page, answer))
            self._pages.update(dict.fromkeys(page, answer))
        for _ in range(_IN_FLIGHT):
            # Not a pool's threads, which would hold up the exit after a bad manifest.
            threading.Thread(target=work, daemon=True).start()

    def peek(self, name: str) -> list[Item]:
        """Its answer, which stays to be taken; none if the read has failed."""
        page = self._pages.get(name)
        answers = page.result() if page else {}
        return [answers[name]] if name in answers else []

    def take(self, names: Iterable[str]) -> dict[str, Item]:
        found = {}
        for name in names:
            page = self._pages.pop(name, None)
            if page and (item := page.result().pop(name, None)) and not self._is_written(name):
                found[name] = item
        return found

    def void(self, target: str | None) -> None:
        """A write to an item leaves all but what is in it. Any other may have changed any."""
        kind, _, name = (target or "").partition(":")
        if kind == "item" and self._pages:
            self._written.add(fold(name))
        else:
            self._pages = {}

    def _is_written(self, name: str) -> bool:
        path = fold(name) if self._written else ""
        while path and path not in self._written:
            path = path.rpartition("/")[0]
        return bool(path)
