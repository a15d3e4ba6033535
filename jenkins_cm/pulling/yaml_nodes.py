"""A YAML text as a tree of its parts, each with its place in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml

from jenkins_cm.errors import Location
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.yaml_reader import LOADER

_LINE = re.compile(r"[^\r\n]*")
_DASH = re.compile(r"#[^\r\n]*|-(?=\s)")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    document: Document
    kind: Literal["scalar", "sequence", "mapping", "alias"]
    start: int
    end: int
    """For a block collection, the end of its last line."""
    value: str = ""
    style: str = ""
    """A scalar's quote or block indicator."""
    flow: bool = False
    tag: str | None = None
    aliased: bool = False
    members: list[Member] = field(default_factory=list)
    member: Member | None = None
    """The item or pair that it is part of."""

    @property
    def location(self) -> Location:
        document = self.document
        return Location(shown(document.path), document.text.count("\n", 0, self.start) + 1)

    @property
    def is_block(self) -> bool:
        return bool(self.members) and not self.flow

    @property
    def content(self) -> int:
        """Where a scalar starts, after its anchor and tag."""
        found = _PROPERTIES.match(self.document.text, self.start, self.end)
        return found.end() if found else self.start

    def around(self) -> Iterator[Node]:
        """Itself, and each collection that holds it."""
        yield self
        if self.member:
            yield from self.member.holder.around()

    def pair(self, key: str) -> Member | None:
        return next((m for m in reversed(self.members) if m.key and m.key.value == key), None)


@dataclass(slots=True, eq=False, repr=False)
class Member:
    holder: Node
    key: Node | None
    value: Node
    start: int
    """At its key or dash."""
    end: int


class Document:
    def __init__(self, path: Path, text: str) -> None:
        """`text` is valid YAML."""
        self.path, self.original = path, text
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self.text = text if text.endswith("\n") else text + self.newline
        self.scalars: dict[int, Node] = {}
        """By where each starts."""
        self._anchors: dict[str, Node] = {}
        self._events: Iterator[Any] = yaml.parse(self.text, Loader=LOADER)
        roots = [
            self._node(next(self._events))
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        self.root = next((root for root in roots if root.kind != "scalar"), roots[0])

    def column(self, index: int) -> int:
        return index - self.text.rfind("\n", 0, index) - 1

    def line_end(self, index: int) -> int:
        found = _LINE.match(self.text, index)
        return found.end() if found else index

    def _node(self, event: Any) -> Node:
        node = Node(self, "alias", event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            self._anchors[str(event.anchor)].aliased = True
            return node
        node.tag = event.tag
        if isinstance(event, yaml.ScalarEvent):
            node.kind, node.value, node.style = "scalar", event.value, event.style or ""
            if node.style in ("|", ">"):
                node.end = self._end_of_block(node)
            if node.end > node.start:
                self.scalars[node.start] = node
        else:
            node.kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "sequence"
            node.flow = bool(event.flow_style)
            self._members(node)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _end_of_block(self, node: Node) -> int:
        """The parser takes in the blank lines after it."""
        written = self.text[node.start : node.end]
        if node.value.endswith("\n\n") or not node.value.strip():
            return node.start + len(written.rstrip(" ").removesuffix("\n").removesuffix("\r"))
        return self.line_end(node.start + len(written.rstrip()))

    def _members(self, node: Node) -> None:
        done = node.start
        event: Any
        while not issubclass(type(event := next(self._events)), yaml.CollectionEndEvent):
            first = self._node(event)
            key, value = (
                (first, self._node(next(self._events))) if node.kind == "mapping" else (None, first)
            )
            start, end = first.start, value.end if node.flow else self.line_end(value.end)
            if key is None and not node.flow:
                dashes = _DASH.finditer(self.text, done)
                start = next(found.start() for found in dashes if found[0] == "-")
            first.member = value.member = Member(node, key, value, start, end)
            node.members.append(first.member)
            done = end
        node.end = event.end_mark.index if node.flow else done
