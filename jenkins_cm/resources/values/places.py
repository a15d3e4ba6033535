"""Each single value in an entry, with what decides whether it is a secret."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pydantic import BaseModel

from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.secrets import name_in

Path: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Place:
    path: Path
    """The attribute, and then the keys and list indexes inside it."""
    value: Any
    name: str
    """What it goes by, for `jenkins_cm.secrets`; empty where names say nothing."""
    marked: bool
    """Its type says that it is a secret."""

    def __str__(self) -> str:
        return "/".join(str(key + 1 if isinstance(key, int) else key) for key in self.path)


class Named(dict[str, Any]):
    """An exported entry that chooses the words for its secrets' variables, given their paths."""

    def __init__(self, entry: Mapping[str, Any], words: Callable[[Path], Sequence[str]]) -> None:
        super().__init__(entry)
        self.words = words


def words_of(path: Path) -> list[str]:
    """Without an attribute that only holds the rest, and with list items counted from 1."""
    inner = path[1:] or path
    return [str(key + 1 if isinstance(key, int) else key) for key in inner if key != "$base64"]


def places(kind: type[BaseModel], values: Mapping[str, Any]) -> Iterator[Place]:
    secret, plain = marked(kind, Mark.SECRET), marked(kind, Mark.PLAIN)
    for attribute, value in values.items():
        for path, leaf, name in _below((attribute,), value, attribute):
            yield Place(path, leaf, "" if attribute in plain else name, attribute in secret)


def _below(path: Path, value: Any, name: str) -> Iterator[tuple[Path, Any, str]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            # `$base64` says how a value is written, and not what it is.
            inner = name if key == "$base64" else name_in(value, str(key))
            yield from _below((*path, str(key)), item, inner)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _below((*path, index), item, name)
    else:
        yield path, value, name
