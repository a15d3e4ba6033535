"""A part of a JCasC document, whose keys have any letter case and whose faults have its line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem, nearest, suggestion
from jenkins_cm.manifest.yaml_reader import Map, locate, placed, without
from jenkins_cm.resources.turn import Files
from jenkins_cm.scalars import leaves

IN_JENKINS = ("user", "node", "cloud", "view")
FAMILIES = (*IN_JENKINS, "credentials", "job", "setting")
"""Those of which a document may declare any number."""


@dataclass(frozen=True, slots=True, repr=False)
class Section:
    files: Files
    key: str
    value: Any
    """None if it is a variable that is not set. An empty list may stand for no value."""
    location: Location

    def error(self, message: str) -> InputError:
        return InputError.at(self.location, f"{self.key}: {message}")

    def skip(self, why: str, *families: str) -> None:
        """`families` are those whose resources it may stand for. None of them is then pruned."""
        self.files.remark(Problem(self.location, f"'{self.key}' is not compared: {why}"))
        if families:
            reason = f"'{self.key}' at {self.location} is not compared: {why}"
            self.files.note_gap(reason, *families)

    def note_unknown(self, *families: str) -> None:
        """Resources of these families are left out for want of a variable, so none is pruned."""
        reason = f"'{self.key}' at {self.location} needs a variable that is not set here"
        self.files.note_gap(reason, *families)

    @property
    def is_known(self) -> bool:
        return None not in leaves(self.value)

    @property
    def mapping(self) -> Map:
        if self.value in ([], None):
            return placed({}, self.location)
        if not isinstance(self.value, Map):
            raise self.error("expected a mapping")
        return self.value

    @property
    def text(self) -> str | None:
        if not isinstance(self.value, str | None):
            raise self.error("expected text")
        return self.value

    def _part(self, key: str) -> Section:
        where = locate(self.mapping, (key,), self.location)
        return Section(self.files, key, self.mapping[key], where)

    def parts(self) -> Iterator[Section]:
        return map(self._part, self.mapping)

    def get(self, key: str) -> Section | None:
        return next((part for part in self.parts() if part.key.lower() == key.lower()), None)

    def text_of(self, key: str, otherwise: str) -> str | None:
        if self.value is None:
            return None
        part = self.get(key)
        return otherwise if part is None or part.value == [] else part.text

    def needed(self, *keys: str) -> str | None:
        """The text under one of these keys; None if it is not known."""
        if self.value is None:
            return None
        if part := next(filter(None, map(self.get, keys)), None):
            return part.text
        raise self.error(f"needs '{keys[0]}'")

    def items(self) -> list[Section]:
        """A list, for which one item may stand."""
        if not isinstance(self.value, list):
            return [self]
        return [
            Section(self.files, self.key, item, locate(self.value, (at,), self.location))
            for at, item in enumerate(self.value)
        ]

    def items_of(self, key: str) -> list[Section]:
        """Where the list is not known, one item that is not known."""
        if self.value is None:
            return [self]
        return part.items() if (part := self.get(key)) else []

    def choice(self) -> Section:
        """`symbol: {arguments}` or the symbol alone, with the symbol as its key."""
        if self.value is None:
            return self
        if isinstance(self.value, str):
            return Section(self.files, self.value, [], self.location)
        if len(self.mapping) != 1:
            raise self.error("expected one key, which names a kind, and its arguments under it")
        return next(self.parts())

    def less(self, *keys: str) -> Map:
        lower = {key.lower() for key in keys}
        return without(self.mapping, [key for key in self.mapping if key.lower() in lower])

    def only(self, *keys: str) -> Section:
        for key in self.less(*keys):
            advice = suggestion(key, keys) or f"; the keys are {nearest(key, keys)}"
            raise InputError.at(
                self._part(key).location, f"{self.key}: unknown key '{key}'{advice}"
            )
        return self

    def entry(self, type_name: str, name: str, **attributes: Any) -> Map:
        entry = Translated({type_name: name, **attributes})
        entry.location, entry.lines = self.location, dict.fromkeys(entry, self.location.line)
        entry.section = self
        return entry


class Translated(Map):
    """An entry, with the part that it was made of."""

    __slots__ = ("section",)
    section: Section
