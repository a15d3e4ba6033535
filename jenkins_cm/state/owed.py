"""Owed refreshes: recorded before the change that earns them, cleared when they succeed."""

from __future__ import annotations

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jenkins_cm.state.directory import FORMAT_VERSION, StateDirectory, file_name

Target = tuple[str, str]
"""A controller, and the reference of a resource on it."""


@dataclass(slots=True)
class Promise:
    """A debt that stands unless the change is known not to have happened."""

    kept: bool = True


class OwedRefreshes:
    """One file for each debt. Its name alone says what is owed, so damage cannot lose one.

    Debts belong to a manifest. Those of a manifest that no longer exists pass to the next one
    that declares the same resource, which is what happens when a checkout moves.
    """

    def __init__(self, state: StateDirectory, manifest: Path) -> None:
        self._state = state
        self._manifest = str(manifest)
        self._lock = threading.Lock()
        self._files: dict[str, set[str]] = {}
        self._unsure: Counter[str] = Counter()
        self._scope = file_name(self._manifest)
        for name in state.names("owed"):
            key, _, scope = name.partition(".")
            if key and (scope == self._scope or self._orphaned(name)):
                self._files.setdefault(key, set()).add(name)
        self._certain = set(self._files)

    def __contains__(self, target: Target) -> bool:
        return bool(self._certain) and file_name(*target) in self._certain

    @contextmanager
    def promise(self, targets: Iterable[Target]) -> Iterator[Promise]:
        """Owe the targets a refresh for the change that is made inside."""
        promise = Promise(kept=False)
        keys = []
        try:
            with self._lock:
                for target in targets:
                    keys.append(self._record(target))
            promise.kept = True
            yield promise
        finally:
            with self._lock:
                self._unsure.subtract(keys)
                for key in keys:
                    if promise.kept:
                        self._certain.add(key)
                    elif key not in self._certain:
                        self._forget(key)

    def settle(self, target: Target) -> None:
        key = file_name(*target)
        with self._lock:
            self._certain.discard(key)
            self._forget(key)

    def _record(self, target: Target) -> str:
        key = file_name(*target)
        if key not in self._files:
            name = f"{key}.{self._scope}"
            note = {"version": FORMAT_VERSION, "manifest": self._manifest, "ref": target[1]}
            self._state.write(f"owed/{name}", json.dumps(note).encode())
            self._files[key] = {name}
        self._unsure[key] += 1
        return key

    def _forget(self, key: str) -> None:
        if self._unsure[key] <= 0:
            for name in self._files.pop(key, ()):
                self._state.remove(f"owed/{name}")

    def _orphaned(self, name: str) -> bool:
        try:
            manifest = json.loads(self._state.read(f"owed/{name}") or b"")["manifest"]
            return not os.path.exists(manifest)
        except (ValueError, KeyError, TypeError):
            return False
