"""What a run has worked out from a manifest's files, kept for the next run of that manifest.

Each entry is found by the content of all that it was made from, so none is ever stale. None takes
the place of a read of the controller.
"""

from __future__ import annotations

import base64
import hmac
import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from jenkins_cm import __version__
from jenkins_cm.errors import StateError
from jenkins_cm.state.directory import StateDirectory

VERSION = 1
_HEAD = f"jenkins-cm cache {VERSION} {__version__}\n".encode()
MOST_FILES = 50
_SUFFIX = ".jenkins-cm-cache"
_NONCE_BYTES = 12


class Cache:
    """Nothing is written before `save`, which drops the entries that were not asked for.

    `subject` is text that tells one way to run one manifest from the others.
    """

    def __init__(self, state: StateDirectory | None = None, subject: str = "") -> None:
        self._state, self._subject = state, subject
        self._entries: dict[str, Any] = {}
        self._passed: set[str] = set()
        # The key is made under the directory's lock, so a first run's entries wait for it.
        self._unkeyed: list[Callable[[], object]] = []

    def get(self, name: str) -> Any:
        if name not in self._entries and name in self._stored:
            self._entries[name] = self._stored[name]
        return self._entries.get(name)

    def put(self, name: str, data: Any) -> None:
        """For JSON data with no secret in it."""
        self._entries[name] = data

    def check_once(self, what: bytes, check: Callable[[], object]) -> None:
        """Skip a check that has passed for these very bytes."""
        if self._keyed is None:
            check()
            self._later(lambda: self.check_once(what, lambda: None))
            return
        mark = self._keyed.digest(what)
        if mark not in self._passed and mark not in self._passed_before:
            check()
        self._passed.add(mark)

    def seal(self, name: str, inputs: bytes, data: Any) -> None:
        """For data that may hold its inputs' secrets. Only who has all of `inputs` can read it."""
        if self._keyed is None:
            self._later(lambda: self.seal(name, inputs, data))
            return
        nonce, plain = os.urandom(_NONCE_BYTES), zlib.compress(json.dumps(data).encode(), 1)
        sealed = nonce + _cipher(self._keyed, inputs).encrypt(nonce, plain, None)
        self.put(name, base64.b64encode(sealed).decode())

    def unseal(self, name: str, inputs: bytes) -> Any:
        """None unless it was sealed with the same `inputs`."""
        if self._keyed is None or (text := self.get(name)) is None:
            return None
        from cryptography.exceptions import InvalidTag

        sealed = base64.b64decode(text)
        nonce, sealed = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            plain = _cipher(self._keyed, inputs).decrypt(nonce, sealed, None)
        except InvalidTag:
            return None
        return json.loads(zlib.decompress(plain))

    def save(self) -> None:
        """The caller holds the directory's lock. A failure costs the next run only time."""
        if self._state is None or not (self._entries or self._passed or self._unkeyed):
            return
        state = self._keyed = self._state
        while self._unkeyed:
            self._unkeyed.pop()()
        if self._passed:
            self.put("passed", sorted(self._passed))
        if self._entries == self._stored:
            return
        body = _HEAD + json.dumps(self._entries).encode()
        with suppress(StateError, OSError):
            written = state.write(self._name(state), body + state.digest(body).encode())
            self._stored = dict(self._entries)
            files = sorted(written.parent.glob(f"*{_SUFFIX}"), key=os.path.getmtime)
            for path in files[:-MOST_FILES]:
                path.unlink()

    def _later(self, work: Callable[[], object]) -> None:
        if self._state is not None:
            self._unkeyed.append(work)

    def _name(self, state: StateDirectory) -> str:
        return f"cache/{state.digest(self._subject)}{_SUFFIX}"

    @cached_property
    def _keyed(self) -> StateDirectory | None:
        """The directory, if it has a key."""
        with suppress(StateError):
            if self._state is not None and self._state.has_key():
                return self._state
        return None

    @cached_property
    def _stored(self) -> dict[str, Any]:
        """The file ends with its keyed digest, so what passes is what `save` wrote."""
        with suppress(StateError):
            if (state := self._keyed) and (content := state.read(self._name(state))):
                body, _, digest = content.rpartition(b"}")
                body += b"}"
                if body.startswith(_HEAD) and digest == state.digest(body).encode():
                    return dict(json.loads(body.removeprefix(_HEAD)))
        return {}

    @cached_property
    def _passed_before(self) -> frozenset[str]:
        return frozenset(self._stored.get("passed", ()))


def _cipher(state: StateDirectory, inputs: bytes) -> Any:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(hmac.digest(state.key, b"cache " + inputs, "sha256"))
