"""The full paths of items: which are allowed, which are the same, and which hold which."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from jenkins_cm.letter_case import fold
from jenkins_cm.printable import printable

_LONGEST_NAME = 255
_REFUSED = re.compile(r"[?*\\%!@#$^&|<>\[\]:;\x00-\x1f\x7f-\x9f]")


def tidy(path: str) -> str:
    """Jenkins trims each name, and reads a full path the same with a slash at either end."""
    if " " not in path:
        return path.strip("/")
    return "/".join(name.strip(" ") for name in path.strip(" ").strip("/").split("/"))


def checked(path: str, noun: str = "") -> str:
    """The tidy path, or a `ValueError` for one that Jenkins would refuse.

    `noun` says what it is the name of, if that is not a job or folder.
    """
    path = tidy(path)
    if found := _REFUSED.search(path):
        advice = "; separate folders with /, not with a backslash" * (found[0] in "\\\a\b\t\f\v")
        where = f"in the name of a {noun or 'job'}"
        raise ValueError(f"Jenkins does not allow '{printable(found[0])}' {where}{advice}")
    for name in path.split("/"):
        if not name:
            raise ValueError(
                f"a {noun or 'job or folder'} needs a name; write the path as Folder/job"
            )
        if len(name.encode(errors="replace")) > _LONGEST_NAME:
            raise ValueError(
                f"a name can have at most {_LONGEST_NAME} bytes, since Jenkins uses it as a "
                "folder name"
            )
        if name.endswith("."):
            raise ValueError(f"Jenkins does not allow the name '{name}', which ends in a dot")
    return path


@lru_cache(maxsize=1 << 15)
def key(path: str) -> str:
    """Equal for two paths of the same item: Jenkins ignores letter case."""
    return fold(tidy(path))


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def leaf(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def ancestors(path: str) -> Iterator[str]:
    """The folders around an item, the nearest first."""
    while path := parent(path):
        yield path


def within(path: str, folder: str) -> bool:
    """Whether the path is the folder's own, or lies below it."""
    return f"{fold(path)}/".startswith(f"{fold(folder)}/")


def rebased(path: str, moves: dict[str, str]) -> str:
    """The path after the nearest move that carries it along. `moves` is by `key`."""
    if moves:
        for start in (path, *ancestors(path)):
            if (moved := moves.get(fold(start))) is not None:
                return moved + path[len(start) :]
    return path
