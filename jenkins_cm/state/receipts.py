"""Receipts: digests of what was declared and of what the controller held when the two agreed."""

from __future__ import annotations

import json
import logging
import threading

from jenkins_cm.errors import StateError
from jenkins_cm.state.directory import FORMAT_VERSION, StateDirectory, file_name

log = logging.getLogger(__name__)


def receipts_file(controller: str) -> str:
    return f"receipts/{file_name(controller)}.json"


class Receipts:
    """Short texts by key, for one controller. A receipt only ever confirms a live read.

    Anything that is derived from a secret goes through `StateDirectory.digest` first.
    """

    def __init__(self, state: StateDirectory, controller: str) -> None:
        self._state = state
        self._name = receipts_file(controller)
        self._lock = threading.Lock()
        self._dirty = False
        self._entries = self._load()
        self._at_first = frozenset(self._entries)

    def had(self, key: str) -> bool:
        """Whether an earlier run has left this one."""
        return key in self._at_first

    def get(self, key: str) -> str | None:
        return self._entries.get(key)

    def put(self, key: str, value: str | None) -> None:
        """Keep a receipt, or with None drop it."""
        with self._lock:
            if self._entries.get(key) == value:
                return
            self._dirty = True
            if value is None:
                del self._entries[key]
            else:
                self._entries[key] = value

    def save(self) -> None:
        with self._lock:
            if not self._dirty:
                return
            document = {"version": FORMAT_VERSION, "receipts": self._entries}
            try:
                self._state.write(self._name, json.dumps(document).encode())
                self._dirty = False
            except StateError as error:
                log.warning(
                    "the comparison cache (receipts) was not saved, so the next run compares "
                    "everything again: %s",
                    error,
                )

    def _load(self) -> dict[str, str]:
        stored = self._state.read(self._name)
        if stored is None:
            return {}
        try:
            entries = json.loads(stored)["receipts"].items()
            return {key: value for key, value in entries if isinstance(value, str)}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            log.warning("%s is damaged; comparing in full", self._state.root / self._name)
            self._dirty = True
            return {}
