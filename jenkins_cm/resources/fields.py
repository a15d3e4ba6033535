"""Kinds of attribute that the engine treats specially."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BaseModel, BeforeValidator, WithJsonSchema

from jenkins_cm.scalars import typed


class Mark(enum.Enum):
    SECRET = enum.auto()
    SENSITIVE = enum.auto()
    INPUT_FILE = enum.auto()


_UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST = 365 * 86400


def seconds(value: object) -> float:
    """A duration such as `90`, `0.5`, `30s`, `5m` or `2h`, in seconds."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d|)", str(value).strip())
    if not match:
        raise ValueError("expected seconds, or a duration such as 30s, 5m or 2h")
    return min(float(match[1]) * _UNITS[match[2]], _LONGEST)


Secret: TypeAlias = Annotated[str, Mark.SECRET]
"""Text that is scrubbed from all output. Also works as `dict[str, Secret]` or `list[Secret]`."""

InputFile: TypeAlias = Annotated[str, Mark.INPUT_FILE]
"""A local path to read through `Files`. A `file` or `concat` that makes it goes first."""

Data: TypeAlias = Annotated[Any, BeforeValidator(typed)]
"""Free-form data. Unquoted `true` and `3` arrive as bool and int; `007` and `1.10` stay text."""

Sensitive: TypeAlias = Annotated[Any, Mark.SENSITIVE]
"""Free-form data with every scalar as the text typed, some of which may be secret.

`!file` drops its closing newline here. The type calls `Turn.conceal` for the secret parts.
"""

Duration: TypeAlias = Annotated[
    float, BeforeValidator(seconds), WithJsonSchema({"type": ["number", "string"]})
]


@cache
def marked(model: type[BaseModel], mark: Mark) -> frozenset[str]:
    """The attributes that carry a mark, at any depth of their type."""
    return frozenset(
        field.alias or name
        for name, field in model.model_fields.items()
        if any(found is mark for found in (*field.metadata, *_arguments(field.annotation)))
    )


def _arguments(annotation: Any) -> Iterator[Any]:
    for argument in get_args(annotation):
        yield argument
        yield from _arguments(argument)
