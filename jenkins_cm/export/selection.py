"""What `--only` lets through."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from jenkins_cm.letter_case import fold
from jenkins_cm.resources.registry import family_of, name_key, resource_type, type_names


@dataclass(frozen=True, slots=True)
class Selector:
    """`TYPE`, `PATH` or `TYPE:NAME`. A path takes in all below it, and may hold `*` and `?`."""

    text: str
    family: str | None
    pattern: str | None

    @classmethod
    def parse(cls, text: str) -> Selector:
        head, _, rest = text.partition(":")
        if head in type_names():
            return cls(text, family_of(head), rest.strip("/") or None)
        return cls(text, None, text.strip("/"))

    def covers(self, family: str) -> bool:
        if self.family:
            return family == self.family
        return family in type_names() and resource_type(family).place is not None

    def fits(self, path: str) -> bool:
        if self.pattern is None:
            return True
        below = path.count("/") - self.pattern.count("/")
        if not path or below < 0:
            return False
        pattern = self.pattern + "/*" * below
        key = partial(name_key, self.family) if self.family else fold
        wanted, parts = (key(each).split("/") for each in (pattern, path))
        return all(map(fnmatchcase, parts, wanted))


class Selection:
    """The union of its selectors; everything if there are none."""

    def __init__(self, only: Iterable[str]) -> None:
        self._selectors = [Selector.parse(word) for text in only for word in _words(text)]
        self._matched: set[Selector] = set()

    def covers(self, family: str) -> bool:
        return not self._selectors or any(one.covers(family) for one in self._selectors)

    def wanted(self, family: str, path: str, itself: bool) -> bool:
        """A resource's name, such as a credential's id, may say nothing of its folder."""
        return not self._selectors or any(
            one.covers(family) and (one.fits(path) or (one.family and not itself))
            for one in self._selectors
        )

    def admits(self, family: str, name: str, place: str) -> bool:
        """Whether to keep an entry. `place` is its path among the folders, if it has one."""
        fitting = {
            one
            for one in self._selectors
            if one.covers(family) and one.fits(name if one.family else place)
        }
        self._matched |= fitting
        return bool(fitting) or not self._selectors

    @property
    def unmatched(self) -> Sequence[Selector]:
        return [one for one in self._selectors if one not in self._matched]


def _words(text: str) -> list[str]:
    """A job's name may hold a comma, so only a list of types is split."""
    words = [word.strip() for word in text.split(",")]
    return words if set(words) <= set(type_names()) else [text]
