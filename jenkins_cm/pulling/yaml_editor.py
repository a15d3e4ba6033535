"""Makes edits to a YAML text, and leaves every other character as it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import yaml

from jenkins_cm.manifest.yaml_reader import LOADER
from jenkins_cm.pulling.yaml_nodes import Document, Member, Node
from jenkins_cm.pulling.yaml_style import Style, needs_lines


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class New:
    key: str | None
    value: Any


@dataclass(frozen=True, slots=True, repr=False)
class Replace:
    node: Node
    value: Any


@dataclass(frozen=True, slots=True, repr=False)
class Remove:
    node: Node
    """The value of the item or pair that goes."""


@dataclass(frozen=True, slots=True, repr=False)
class Place:
    """Put a member into a collection, or move it there. After None is first."""

    node: Node
    member: Member | New
    after: Member | New | None


Edit: TypeAlias = Replace | Remove | Place


def edited(document: Document, edits: Iterable[Edit]) -> str:
    return _Editor(document, edits).result()


class _Editor:
    def __init__(self, document: Document, edits: Iterable[Edit]) -> None:
        self._document, self._text, self._style = document, document.text, Style(document)
        self._values: dict[Node, Any] = {}
        self._orders: dict[Node, list[Member | New]] = {}
        self._touched: set[Node] = set()
        gone: list[Member] = []
        for edit in edits:
            self._touched.update(edit.node.around())
            if isinstance(edit, Replace):
                self._values[edit.node] = edit.value
            elif isinstance(edit, Remove):
                gone += filter(None, [edit.node.member])
            else:
                order = self._order(edit.node)
                order[:] = (each for each in order if each is not edit.member)
                order.insert(order.index(edit.after) + 1 if edit.after else 0, edit.member)
        for member in gone:
            self._order(member.holder).remove(member)
        for node, order in self._orders.items():
            if not (order and node.members):
                new = [each for each in order if isinstance(each, New)]
                is_list = node.kind == "sequence"
                self._values[node] = (
                    [n.value for n in new] if is_list else {n.key: n.value for n in new}
                )

    def _order(self, node: Node) -> list[Member | New]:
        return self._orders.setdefault(node, list(node.members))

    def result(self) -> str:
        root, original = self._document.root, self._document.original
        text = self._text[: root.start] + self._node(root) + self._text[root.end :]
        if original == self._text:
            return text
        # It had no final line end. A block of text that now ends the file may need one.
        bare = text.removesuffix(self._document.newline)
        same_end = bare.rpartition("\n")[2] == original.rpartition("\n")[2]
        return bare if same_end or _scalars(bare) == _scalars(text) else text

    def _node(self, node: Node) -> str:
        if node not in self._touched:
            return self._text[node.start : node.end]
        if node in self._values:
            in_flow = bool(node.member and node.member.holder.flow)
            new = self._style.inline(self._values[node], in_flow=in_flow, like=node)
            return self._text[node.start : node.content] * (node.tag is None) + new
        first, last = node.members[0], node.members[-1]
        inside = self._members(node)
        return self._text[node.start : first.start] + inside + self._text[last.end : node.end]

    def _members(self, node: Node) -> str:
        """What stands before a member goes with it. Of one that is removed, the comments stay."""
        members, order = node.members, self._orders.get(node, list(node.members))
        gaps: dict[Member | New, str] = {
            member: self._text[before.end : member.start] for before, member in pairwise(members)
        }
        usual, left, staying = self._usual_gap(node, list(gaps.values())), "", set(order)
        for member in members:
            gap = gaps.get(member, usual)
            if member in staying:
                gaps[member], left = _joined(left, gap), ""
            elif "#" in gap:
                left = _joined(left, gap)
        pieces = []
        for each in order:
            pieces += [gaps.get(each, usual), self._member(node, each)]
        pieces[0] = _without_comma(pieces[0]).lstrip()
        return "".join(pieces) + (_without_comma(left) if node.flow else left.rstrip())

    def _usual_gap(self, node: Node, gaps: list[str]) -> str:
        newline, first = self._document.newline, node.members[0]
        line = newline + " " * self._document.column(first.start)
        if node.flow:
            own_lines = "\n" in "".join([self._text[node.start : first.start], *gaps])
            return "," + line if own_lines else next(iter(gaps), ", ")
        spaced = gaps and re.search(r"\n[ \t\r]*\n", gaps[-1])
        return newline * bool(spaced and node.kind == "sequence") + line

    def _member(self, holder: Node, member: Member | New) -> str:
        if isinstance(member, New):
            return self._new(holder, member).replace("\n", self._document.newline)
        key, value, text = member.key, member.value, self._text
        start = key.end if key else member.start
        head = self._node(key) if key else ""
        if value in self._values and not holder.flow and not self._fits_in_place(value):
            return head + self._laid_out(member, start)
        new = self._node(value)
        if value.start == value.end and new:  # Nothing was written after the colon.
            new = f" {new}" if ":" in text[start : value.start] or not key else f": {new}"
        return head + text[start : value.start] + new + text[value.end : member.end]

    def _fits_in_place(self, old: Node) -> bool:
        new = self._values[old]
        if old.is_block or old.style in ("|", ">"):
            return False
        return (
            bool(old.flow and old.members)
            or (old.style == '"' and isinstance(new, str))
            or not needs_lines(new)
        )

    def _laid_out(self, member: Member, start: int) -> str:
        """A value that begins or ceases to have lines of its own. A comment beside it stays."""
        document, old = self._document, member.value
        first_line = self._text[start : document.line_end(start)]
        margin = None
        if old.style in ("|", ">"):
            lines = self._text[document.line_end(old.content) : old.end].splitlines()
            margin = min((len(x) - len(x.lstrip(" ")) for x in lines if x.strip()), default=None)
        elif not old.is_block:
            first_line = self._text[old.end : member.end]
        elif document.line_end(start) >= old.members[0].start:
            first_line = ""
        comment = re.search(r"\s+#.*", first_line)
        layout = self._style.after_key if member.key else self._style.after_dash
        text = layout(self._values[old], document.column(member.start), margin)
        top, line_end, rest = text.partition("\n")
        lines_inside = (
            self._text[start : old.members[0].start].splitlines()[1:-1] if old.is_block else []
        )
        kept = "".join(f"\n{line}" for line in lines_inside if line.strip())
        text = top + (comment[0] if comment else "") + line_end + rest + kept
        return (":" if member.key else "-") + text.replace("\n", document.newline)

    def _new(self, holder: Node, new: New) -> str:
        style, last = self._style, holder.members[-1].value
        like = last if new.key is None else None
        if holder.flow:
            key = "" if new.key is None else style.inline(new.key, in_flow=True) + ": "
            return key + style.inline(new.value, in_flow=True, like=like)
        if like and (
            like.flow if isinstance(new.value, dict | list) else not needs_lines(new.value)
        ):
            return "- " + style.inline(new.value, in_flow=False, like=like)
        return style.member(new.key, new.value, self._document.column(holder.members[0].start))


def _joined(comments: str, gap: str) -> str:
    """Two gaps as one. The first, if there is one, ends in a comment."""
    if not comments or "#" not in gap:
        return comments or gap
    rest = _without_comma(gap)
    return comments + rest.lstrip() if "#" in rest.partition("\n")[0] else comments.rstrip() + rest


def _without_comma(gap: str) -> str:
    return re.sub(r"#[^\n]*|,", lambda found: found[0].removeprefix(","), gap)


def _scalars(text: str) -> list[str]:
    return [e.value for e in yaml.parse(text, Loader=LOADER) if isinstance(e, yaml.ScalarEvent)]
