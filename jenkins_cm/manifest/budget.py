"""Limits on what working out a value may cost, so that one that runs away ends as an error."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from typing import Any

from jenkins_cm.errors import ResourceError

MAX_SECONDS = 3.0
MAX_CHARACTERS = 64 * 1024 * 1024
MAX_VALUES = 2_000_000
MAX_DIGITS = 4_000
OUT_OF_TIME = f"it takes longer than the limit of {MAX_SECONDS:g} s of CPU time"

_LARGE = 1024 * 1024
_MAX_MADE = 3 * MAX_CHARACTERS
_GLANCE = 0.05
_LONGEST_CHARGE = 1.0


class PastLimit(ResourceError):
    """A value takes too long, or is too large."""


class _Budget(threading.local):
    """As a context: for one value, with all the values that it reads."""

    depth = 0

    def __enter__(self) -> None:
        if not self.depth:
            self.spent, self.made = 0.0, 0
            self.cpu: float | None = None
            self.next_look = time.monotonic() + _GLANCE
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1

    def tick(self) -> None:
        """Only this thread's CPU time counts, so waiting for a command or a controller is free."""
        if not self.depth or (now := time.monotonic()) < self.next_look:
            return
        cpu = time.thread_time()
        if self.cpu is not None:
            # One long pause may be that of the garbage collector, for the whole process.
            self.spent += min(cpu - self.cpu, _LONGEST_CHARGE)
        self.cpu, self.next_look = cpu, now + _GLANCE
        if self.exhausted:
            raise PastLimit(OUT_OF_TIME)

    def charge(self, seconds: float) -> bool:
        """For CPU time that another process has spent on the value. Gives `exhausted`."""
        if self.depth:
            self.spent += seconds
        return bool(self.depth) and self.exhausted

    @property
    def exhausted(self) -> bool:
        return self.spent > MAX_SECONDS

    def characters(self, count: int) -> None:
        """For a text of this length."""
        if count > _LARGE:  # A loop may well add to a shorter one many times.
            self.add(count)

    def add(self, count: int) -> None:
        """Characters that count towards what the value has made in all."""
        self.made = self.made + count if self.depth else 0
        if count > MAX_CHARACTERS or self.made > _MAX_MADE:
            raise too_much_text()


budget = _Budget()


def too_much_text() -> PastLimit:
    return PastLimit(f"it makes more text than the limit of {MAX_CHARACTERS >> 20} MiB")


def limit_values(count: int) -> None:
    if count > MAX_VALUES:
        raise PastLimit(f"it makes more than the limit of {MAX_VALUES:,} values")


def limit_size(value: Any, times: int = 1) -> None:
    """Before nested data is copied or spelt out. It may hold one large part many times."""
    pending, values, characters = [[value]], 0, 0
    while pending:
        for each in pending.pop():
            if isinstance(each, str):
                characters += len(each)
            elif isinstance(each, dict | list | tuple | range):
                values += len(each)
                limit_values(values * times)
                pending += ([*each], [*each.values()]) if isinstance(each, dict) else [each]  # type: ignore[list-item]
        if characters * times > MAX_CHARACTERS:
            raise too_much_text()


def concatenated(pieces: Iterable[str]) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        if (length := length + len(piece)) > MAX_CHARACTERS:
            raise too_much_text()
    budget.characters(length)
    return "".join(kept)
