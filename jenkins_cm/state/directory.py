"""The state directory: its format version, its lock, its key and its private files."""

from __future__ import annotations

import hashlib
import hmac
import json
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jenkins_cm.atomic import write_atomically
from jenkins_cm.errors import StateError

FORMAT_VERSION = 1
_KEY_BYTES = 32

log = logging.getLogger(__name__)


def default_state_dir() -> Path:
    if chosen := os.environ.get("JENKINS_CM_STATE_DIR"):
        return Path(chosen).expanduser()
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(home, "jenkins-cm")


def file_name(*parts: str) -> str:
    """A file name that stands for any texts."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class StateDirectory:
    def __init__(self, root: Path | str | None = None) -> None:
        self.root = Path(root or default_state_dir()).absolute()
        self._key: bytes | None = None
        self._key_lock = threading.Lock()

    @contextmanager
    def locked(self, timeout: float) -> Iterator[StateDirectory]:
        """Hold the directory for one run, waiting up to `timeout` seconds for another to end."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.root / "lock", mode=0o600, thread_local=False)
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                if timeout:
                    log.warning("waiting up to %g s for another run in %s", timeout, self.root)
                lock.acquire(timeout=timeout)
        except Timeout:
            raise StateError(
                f"another run is using the state directory {self.root}; wait for it, raise"
                " --lock-timeout, or give this run its own --state-dir"
            ) from None
        except OSError as error:
            raise self._unusable(error) from None
        try:
            if not self.check_version():
                self.write("state.json", json.dumps({"version": FORMAT_VERSION}).encode())
            yield self
        finally:
            lock.release()

    def check_version(self) -> bool:
        """Whether the directory says which format it has. A newer format is refused."""
        try:
            version = int(json.loads(self.read("state.json") or b"")["version"])
        except (ValueError, KeyError, TypeError, OverflowError):
            return False
        if version > FORMAT_VERSION:
            raise StateError(
                f"the state directory {self.root} has format {version}, from a newer jenkins-cm;"
                " upgrade, or choose another --state-dir"
            )
        return True

    @property
    def key(self) -> bytes:
        """The key of every stored digest of a secret. A new one only voids the receipts."""
        if self._key is None:
            with self._key_lock:
                if not self.has_key():
                    key = os.urandom(_KEY_BYTES)
                    try:
                        self.write("key", key)
                    except StateError as error:
                        log.warning("%s", error)
                    self._key = key
        assert self._key is not None
        return self._key

    def has_key(self) -> bool:
        """Whether `key` can be had without writing, as it must be outside the lock."""
        if self._key is None and len(key := self.read("key") or b"") == _KEY_BYTES:
            self._key = key
        return self._key is not None

    @property
    def controller_key(self) -> bytes:
        """For the digests that a controller makes. The directory's own key never leaves."""
        return hashlib.sha256(self.digest("job digests").encode()).digest()

    def digest(self, data: bytes | str) -> str:
        """A digest that may be stored even if the data is secret."""
        raw = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
        return hmac.digest(self.key, raw, "sha256")[:16].hex()

    def read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unusable(error) from None

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.root / folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise StateError(f"{self.root / folder} cannot be read ({error.strerror})") from None

    def write(self, name: str, content: bytes) -> Path:
        """Store a file that only this user can read. `name` may have folders."""
        path = self.root / name
        try:
            for folder in reversed(Path(name).parents):
                (self.root / folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, content, 0o600)
        except OSError as error:
            raise self._unusable(error) from None
        return path

    def remove(self, name: str) -> None:
        try:
            (self.root / name).unlink(missing_ok=True)
        except OSError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: OSError) -> StateError:
        return StateError(
            f"the state directory {self.root} cannot be used ({error.strerror});"
            " repair it, or choose another --state-dir"
        )
