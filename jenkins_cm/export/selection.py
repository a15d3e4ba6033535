"""What `--only` lets through."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from jenkins_cm.letter_case import fold
from jenkins_cm.resources.registry import (
    family_of,
    holder_of,
    name_key,
    resource_type,
    type_names,
    unqualified,
)


@dataclass(frozen=True, slots=True)
class Selector:
    """`TYPE`, `PATH` or `TYPE:NAME`. A path takes in all below it, and may hold `*` and `?`."""

    text: str
    family: str | None
    pattern: str | None
    qualifier: str = ""
    """What a plan prints in brackets after the name."""

    @classmethod
    def parse(cls, text: str) -> Selector:
        ref, qualifier = unqualified(holder_of(text))
        head, _, rest = ref.partition(":")
        if head in type_names():
            return cls(text, family_of(head), rest.strip("/") or None, qualifier)
        return cls(text, None, text.strip("/"))

    def covers(self, family: str) -> bool:
        if self.family:
            return family == self.family
        return family in type_names() and resource_type(family).place is not None

    def names(self, family: str, name: str, place: str) -> bool:
        """Where a name does not say its folder, `Team/id` and `id[Team/id]` both do."""
        if self.qualifier and name == f"{self.pattern}[{self.qualifier}]":
            return True  # The brackets are part of its name.
        if place == name:
            return self.fits(name)
        whole = name_key(family, f"{place}/{name}")
        if self.qualifier.endswith(f"/{self.pattern}"):
            return name_key(family, self.qualifier) == whole
        return self.fits(name) or name_key(family, self.text.partition(":")[2]) == whole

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
            if one.covers(family)
            and (one.names(family, name, place) if one.family else one.fits(place))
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
