"""Lets many requests run at once, or one alone."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """While a realm is on trial, any other request could be refused by a realm that never lands."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside = 0
        self._closed = False

    @contextmanager
    def passing(self, *, alone: bool = False) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._closed)
            if alone:
                self._closed = True
                self._changed.wait_for(lambda: not self._inside)
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                if alone:
                    self._closed = False
                self._changed.notify_all()
