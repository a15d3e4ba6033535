"""Scalars keep the text that was typed. This is where they gain a type, when one is wanted."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,8})\.[0-9]{1,6}")
_UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST = 365 * 86400


class Unquoted(str):
    """Text that was typed without quotes, and so may mean a number or a truth value."""

    __slots__ = ()


class TruthWord(str):
    """`yes`, `Off`, or `false` with a line end: a truth value in a condition, and else its text."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return bool(truth(self))

    def __eq__(self, other: object) -> bool:
        return bool(self) is other if isinstance(other, bool) else str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class NoOutput:
    """Stands for the output of a command that had no cause to run."""

    def __init__(self, fact: str) -> None:
        self.fact = fact


def truth(text: str) -> bool | None:
    """What a word such as `true` or `no` means; None for any other text."""
    return _TRUTH.get(text.strip().lower())


def as_condition(value: Any) -> Any:
    """A value that is about to be tested. Even quoted or computed, the text `false` is false."""
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return TruthWord(value)
    return value


def seconds(value: object) -> float:
    """A duration such as `90`, `0.5`, `30s`, `5m` or `2h`, in seconds."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d|)", str(value).strip())
    if not match:
        raise ValueError("expected seconds, or a duration such as 30s, 5m or 2h")
    return min(float(match[1]) * _UNITS[match[2]], _LONGEST)


def typed(value: Any) -> Any:
    """Give unquoted scalars their type, wherever that loses none of the text typed."""
    return map_leaves(value, _typed)


def _typed(value: Any) -> Any:
    if not isinstance(value, Unquoted):
        return value
    if value in ("true", "false"):
        return value == "true"
    if truth(value) is not None:
        return TruthWord(value)
    if _INTEGER.fullmatch(value):
        return int(value)
    if _DECIMAL.fullmatch(value) and repr(float(value)) == value:
        return float(value)
    return str(value)


def untyped(value: Any) -> Any:
    """The reverse of `typed`: a computed value, as if it had been typed into the manifest."""
    if isinstance(value, bool):
        return Unquoted("true" if value else "false")
    if isinstance(value, TruthWord | int | float):
        return Unquoted(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {str(untyped(key)): untyped(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [untyped(item) for item in value]
    raise TypeError(f"{type(value).__name__} is not text, a number, a list or a mapping")


def leaves(value: Any) -> Iterator[Any]:
    """Everything in nested lists and mappings, less the keys."""
    if isinstance(value, dict):
        for item in value.values():
            yield from leaves(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def map_leaves(value: Any, change: Callable[[Any], Any] = lambda leaf: leaf) -> Any:
    """A copy of nested lists and mappings, with each of their `leaves` changed."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_leaves(item, change) for item in value]
    return change(value)
