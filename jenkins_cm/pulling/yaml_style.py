"""New values, written the way that a file writes its own."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from jenkins_cm.export.names import variables_in
from jenkins_cm.export.text import as_yaml
from jenkins_cm.pulling.yaml_nodes import Document, Member, Node
from jenkins_cm.scalars import Unquoted, typed, untyped


class Style:
    """Its texts have plain line feeds."""

    def __init__(self, document: Document) -> None:
        depths: dict[str, int] = {}
        for member in _pairs(document.root):
            if member.value.is_block:
                inner, outer = member.value.members[0].start, member.start
                depths.setdefault(
                    member.value.kind, document.column(inner) - document.column(outer)
                )
        self._step = depths.get("mapping") or depths.get("sequence") or 2
        self._list_step = depths.get("sequence", self._step)
        self._json = bool(re.match(r'\s*\{\s*"', document.text))

    def inline(self, value: Any, *, in_flow: bool, like: Node | None = None) -> str:
        """On one line. `like` is a scalar whose quotes it takes."""
        value = typed(value)  # What was typed without quotes is written without them again.
        if self._json and not variables_in(value):
            return json.dumps(value, ensure_ascii=False)
        if like and like.kind == "scalar" and isinstance(value, str | int | float):
            if like.style in ("'", '"'):
                value = str(untyped(value))
                return as_yaml([value], default_flow_style=True, default_style=like.style)[1:-1]
            if not like.style and _is_number(like.value) and _is_number(value):
                return str(value)
        if in_flow or isinstance(value, dict | list) or needs_lines(value):
            return as_yaml([value], default_flow_style=True)[1:-1]
        return _as_value(value)

    def after_key(self, value: Any, column: int, margin: int | None = None) -> str:
        """What follows the colon of a key at this column. `margin` is for a text's lines."""
        if not needs_lines(value):
            return " " + self.inline(value, in_flow=False)
        if isinstance(value, str):
            return " " + _block_text(value, margin or column + self._step)
        column += self._step if isinstance(value, dict) else self._list_step
        return "\n" + " " * column + self._collection(value, column)

    def after_dash(self, value: Any, column: int, margin: int | None = None) -> str:
        if not needs_lines(value):
            return " " + self.inline(value, in_flow=False)
        if isinstance(value, str):
            return " " + _block_text(value, margin or column + 2)
        return " " + self._collection(value, column + 2)

    def member(self, key: str | None, value: Any, column: int) -> str:
        if key is None:
            return "-" + self.after_dash(value, column)
        return f"{self.inline(key, in_flow=False)}:{self.after_key(value, column)}"

    def _collection(self, value: Any, column: int) -> str:
        members = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        return ("\n" + " " * column).join(self.member(key, item, column) for key, item in members)


def needs_lines(value: Any) -> bool:
    return "\n" in _as_value(value)


def _as_value(value: Any) -> str:
    return as_yaml({"k": value}).removeprefix("k:").removeprefix(" ")


def _block_text(text: str, margin: int) -> str:
    header, *lines = _as_value(text).split("\n")
    return "\n".join([header, *(line and " " * margin + line[2:] for line in lines)])


def _is_number(value: Any) -> bool:
    """One whose text a YAML reader keeps, which that of `1.10` is not."""
    return type(typed(Unquoted(value))) in (int, float)


def _pairs(node: Node) -> Iterator[Member]:
    for member in node.members:
        yield from [member] * (member.key is not None)
        yield from _pairs(member.value)
