"""Shorter ways to type an attribute, kept in the JSON Schema too."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field


def listed(value: Any) -> Any:
    """One item stands for a list of it."""
    return value if isinstance(value, list) else [value]


def unsplit(value: Any, split: Callable[[str], list[str]], advice: str) -> Any:
    """Refuse an item that Jenkins would take for several, once the list is joined into one text.

    One text in place of the list is in Jenkins' own notation, and may name several.
    """
    for number, item in enumerate(value if isinstance(value, list) else (), 1):
        if isinstance(item, str) and len(split(item)) > 1:
            raise ValueError(f"Jenkins would split item {number} {advice}")
    return listed(value)


def _joined(split: Callable[[str], list[str]], advice: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: unsplit(value, split, advice), json_schema_input_type=str | list[str]
    )


def at_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def at_commas_and_spaces(text: str) -> list[str]:
    return text.replace(",", " ").split()


def split_labels(text: str) -> list[str]:
    """Quotes keep a label with a space in one piece."""
    return re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", text)


def label_set(text: str | None) -> list[str]:
    """Sorted and without repeats, since neither counts."""
    return sorted(set(split_labels(text or "")))


_APART = "an item cannot contain one, so list the parts separately"
LABEL_ADVICE = "at its space; list each label by itself, or keep quotes in it: '\"one label\"'"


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
Labels: TypeAlias = Annotated[list[str], _joined(split_labels, LABEL_ADVICE)]
SpaceSeparated: TypeAlias = Annotated[list[str], _joined(str.split, f"at its space; {_APART}")]
CommaSeparated: TypeAlias = Annotated[list[str], _joined(at_commas, f"at its comma; {_APART}")]
Words: TypeAlias = Annotated[
    list[str], _joined(at_commas_and_spaces, f"at its comma or space; {_APART}")
]
Filled: TypeAlias = Annotated[str, Field(pattern=r"\S")]
Limit: TypeAlias = Annotated[
    int, BeforeValidator(_limit, json_schema_input_type=int | Literal["unlimited"])
]
"""How many or how long to keep. Jenkins stores -1 for no limit."""
