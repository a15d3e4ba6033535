"""Kinds of attribute that the engine treats specially."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from jenkins_cm.scalars import leaves, seconds, typed


class Mark(enum.Enum):
    SECRET = enum.auto()
    SENSITIVE = enum.auto()
    PLAIN = enum.auto()
    """Nothing in it is a secret by its name, whatever that sounds like."""
    INPUT_FILE = enum.auto()
    ANY_CHARACTERS = enum.auto()
    """It is never saved as text on the controller, so it may hold what XML cannot."""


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

Strict: TypeAlias = Annotated[
    bool,
    Field(
        description="With `true`, anything that you omit is reset to its default instead of "
        "keeping its live value. A config given as XML is always strict."
    ),
]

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


def input_files(model: type[BaseModel], values: Mapping[str, Any]) -> list[str]:
    """The paths in its `InputFile` attributes, in the same order in every run."""
    named = leaves([values.get(key) for key in sorted(marked(model, Mark.INPUT_FILE))])
    return [path for path in named if isinstance(path, str)]


def _arguments(annotation: Any) -> Iterator[Any]:
    for argument in get_args(annotation):
        yield argument
        yield from _arguments(argument)
