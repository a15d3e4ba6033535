"""Shorter ways to type an attribute, kept in the JSON Schema too."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field


def listed(value: Any) -> Any:
    """One item stands for a list of it."""
    return value if isinstance(value, list) else [value]


def by_url(value: Any) -> Any:
    """A repository's URL stands for a mapping with only that."""
    return {"url": value} if isinstance(value, str) else value


def _limit(value: Any) -> int:
    text = str(value).strip()
    if text in ("unlimited", "-1"):
        return -1
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise ValueError("expected a number from 1 up, or 'unlimited'")
    return int(text)


Texts: TypeAlias = Annotated[
    list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])
]
Filled: TypeAlias = Annotated[str, Field(pattern=r"\S")]
Limit: TypeAlias = Annotated[
    int, BeforeValidator(_limit, json_schema_input_type=int | Literal["unlimited"])
]
"""How many or how long to keep. Jenkins stores -1 for no limit."""
