"""Two mappings of manifest data as one, in which each key keeps its own file and line.

The keys and scalars of the result are the very objects that were read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jenkins_cm.errors import InputError, JenkinsCmError, Location
from jenkins_cm.manifest.deferred import Deferred, is_literal
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.stray_keys import is_bare
from jenkins_cm.manifest.yaml_reader import Map, locate

_MAY_GIVE_A_MAPPING = ("template", "fact", "secret")


@dataclass(frozen=True, slots=True)
class Placed:
    """A value, and the line that it stands on."""

    value: Any
    location: Location

    def __getitem__(self, key: str) -> Placed:
        return Placed(self.value.get(key), locate(self.value, (key,), self.location))

    def parts(self) -> dict[str, Placed]:
        return {key: self[key] for key in self.value}


class _Combined(Map):
    """Made by `Merger.combined`, and so no part of any entry as it was read."""


def joined(parts: Mapping[str, Placed], where: Location, kind: type[Map] = Map) -> Placed:
    mapping = kind((key, part.value) for key, part in parts.items())
    mapping.location, mapping.lines = where, {key: part.location for key, part in parts.items()}
    return Placed(mapping, where)


class Conflict(Exception):
    """Two entries give one field different values."""

    def __init__(self, path: tuple[str, ...], earlier: Location, later: Location) -> None:
        self.field, self.earlier, self.later = ".".join(path), earlier, later


class Merger:
    """`resolver` makes one that gives only what the run cannot change."""

    def __init__(self, resolver: Callable[[], Resolver]) -> None:
        self._resolver = resolver

    def overridden(self, old: Placed, new: Placed) -> Placed:
        """Mappings merge, null takes a key out, and any other value replaces."""
        if (pair := self._mappings(old, new)) is None:
            return new
        parts = pair[0].parts()
        for key, part in pair[1].parts().items():
            if part.value is None and not is_bare(key):
                parts.pop(key, None)
            else:
                parts[key] = self.overridden(parts[key], part) if key in parts else part
        return joined(parts, new.location)

    def combined(self, first: Placed, second: Placed, path: tuple[str, ...] = ()) -> Placed:
        """Mappings merge and null gives way. Raises `Conflict` for any other two that differ.

        If `first` is an earlier result, it is added to in place, so that many entries cost little.
        """
        if first.value is None:
            return second
        if second.value is None:
            return first
        if self.same(first.value, second.value):
            # A tag may mark the value as secret.
            return second if is_literal(first.value) and not is_literal(second.value) else first
        if (pair := self._mappings(first, second)) is None:
            raise Conflict(path, first.location, second.location)
        whole = pair[0]
        if not isinstance(whole.value, _Combined):
            whole = joined(whole.parts(), first.location, _Combined)
        for key, part in pair[1].parts().items():
            both = self.combined(whole[key], part, (*path, key)) if key in whole.value else part
            whole.value[key], whole.value.lines[key] = both.value, both.location
        return whole

    def same(self, one: Any, other: Any) -> bool:
        """Whether they are sure to be equal in the run."""
        if isinstance(one, Deferred) or isinstance(other, Deferred):
            if _same_tag(one, other) and self.same(one.argument, other.argument):
                return True
            try:
                return bool(self._resolver().resolve(one) == self._resolver().resolve(other))
            except JenkinsCmError:
                return False
        if isinstance(one, dict) and isinstance(other, dict):
            return one.keys() == other.keys() and all(self.same(one[k], other[k]) for k in one)
        if isinstance(one, list) and isinstance(other, list):
            return len(one) == len(other) and all(map(self.same, one, other))
        return bool(one == other)

    def opened(self, placed: Placed) -> Placed:
        """With a tag that gives a mapping worked out, though not the tags inside that mapping."""
        tagged = placed.value
        if not isinstance(tagged, Deferred) or tagged.tag not in _MAY_GIVE_A_MAPPING:
            return placed
        resolver = self._resolver()
        try:
            value = resolver.unfolded(tagged)
        except JenkinsCmError as error:
            reason = error.problems[0].message if isinstance(error, InputError) else error
            message = f"this value is needed before the run, to merge it with another: {reason}"
            raise InputError.at(placed.location, message) from None
        if not isinstance(value, dict):
            return placed
        return Placed(
            dict(_secret(value, tagged)) if resolver.secrets_used else value, placed.location
        )

    def _mappings(self, one: Placed, other: Placed) -> tuple[Placed, Placed] | None:
        if not (
            isinstance(one.value, dict | Deferred) and isinstance(other.value, dict | Deferred)
        ):
            return None
        try:
            pair = self.opened(one), self.opened(other)
        except InputError:
            if isinstance(one.value, dict) or isinstance(other.value, dict):
                raise
            return None
        return pair if all(isinstance(each.value, dict) for each in pair) else None


def _same_tag(one: Any, other: Any) -> bool:
    """Whether equal arguments would give them equal values."""
    if not (isinstance(one, Deferred) and isinstance(other, Deferred)) or one.tag != other.tag:
        return False
    if one.tag in ("file", "command"):
        return one.base == other.base
    return one.tag != "template" or one.bindings == other.bindings


def _secret(mapping: Mapping[str, Any], origin: Deferred) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        yield key, None if value is None else origin.secret(value)
