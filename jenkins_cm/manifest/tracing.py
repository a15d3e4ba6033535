"""Keys and scalars that know where they are written. Only `pull` reads YAML so.

They stay the same objects through every copy, merge and translation of the data that holds them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jenkins_cm.scalars import Unquoted

TRACING = ContextVar("tracing", default=False)


@dataclass(frozen=True, slots=True)
class Origin:
    file: Path
    text: str = field(repr=False)
    """What was parsed: the file, or a document that one of its values holds."""
    index: int


class _Text(str):
    origin: Origin


class _Unquoted(Unquoted):
    origin: Origin


@contextmanager
def tracing() -> Iterator[None]:
    token = TRACING.set(True)
    try:
        yield
    finally:
        TRACING.reset(token)


def traced(text: str, origin: Origin | None) -> str:
    if origin is None:
        return text
    copy = _Unquoted(text) if isinstance(text, Unquoted) else _Text(text)
    copy.origin = origin
    return copy


def origin_of(value: Any) -> Origin | None:
    return value.origin if isinstance(value, _Text | _Unquoted) else None


def as_written(value: Any, written: Any) -> Any:
    """A value that is worked out, with origins only where it is written as it is."""
    if isinstance(value, dict):
        own = written if isinstance(written, dict) else {}
        return {
            key if own else str(key): as_written(item, own.get(key)) for key, item in value.items()
        }
    if isinstance(value, list):
        items = written if isinstance(written, list) and len(written) == len(value) else None
        return list(map(as_written, value, items or [None] * len(value)))
    if origin_of(value) is None or value is written:
        return value
    return Unquoted(value) if isinstance(value, Unquoted) else str(value)
