"""Names for an export's variables and files: readable, unique, and usable on any system."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from jenkins_cm.scalars import leaves

_LOGIN = ("JENKINS_URL", "JENKINS_USER_ID", "JENKINS_API_TOKEN")
_UNUSABLE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*\ud800-\udfff]|^[.~]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class Variable:
    """Stands for a secret, and is written as `!env [NAME, null]`."""

    name: str


def variables_in(data: object) -> list[Variable]:
    return [leaf for leaf in leaves(data) if isinstance(leaf, Variable)]


class Variables:
    def __init__(self) -> None:
        self._taken = set(_LOGIN)

    def new(self, hint: Sequence[str]) -> Variable:
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", " ".join(hint))
        plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode()
        words = re.findall(r"[A-Z0-9]+", plain.upper())
        # A word on its own, such as PASSWORD or HOME, may be set already for another purpose.
        if len(words) < 2 or words[0][0].isdigit():
            words.insert(0, "SECRET")
        name = stem = "_".join(words)
        for attempt in count():
            if name not in self._taken:
                break
            # Not a counter, so that a later export gives the same secret the same name.
            name = f"{stem}_{_short_digest(repr((attempt, *hint))).upper()}"
        self._taken.add(name)
        return Variable(name)


class Paths:
    """Keeps files apart even where the file system ignores letter case."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self._taken = {_folded(path) for path in reserved}
        self._folders: dict[str, PurePosixPath] = {"": PurePosixPath()}

    def new(self, path: str) -> str:
        return str(self._claim(path.strip("/")))

    def _claim(self, path: str) -> PurePosixPath:
        parent, _, name = path.rpartition("/")
        if parent not in self._folders:
            self._folders[parent] = self._claim(parent)
        wanted = self._folders[parent] / _usable(name)
        chosen = wanted
        for number in count(2):
            if _folded(str(chosen)) not in self._taken:
                break
            chosen = wanted.with_stem(f"{wanted.stem}-{number}")
        self._taken.add(_folded(str(chosen)))
        return chosen


def _usable(name: str) -> str:
    usable = _UNUSABLE.sub("_", name) or "_"
    if len(usable.encode()) > _LONGEST_NAME:
        usable = f"{usable[:40]}-{_short_digest(usable)}{PurePosixPath(usable).suffix[:8]}"
    return f"_{usable}" if _DEVICE.fullmatch(usable) else usable


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:4]
