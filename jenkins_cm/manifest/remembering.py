"""Remembers what is made of a large list or mapping, which each item of a loop may read."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")


class _Identity:
    """Holds the object, so that no other can get its id."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def by_identity(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """For data that nothing changes any more. Neither may anything change the result."""
    cached = lru_cache(maxsize=512)(lambda key: function(key.value))
    return lambda value: cached(_Identity(value))
