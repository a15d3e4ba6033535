"""A change as rows of two cells: what is live, and what is declared."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from jenkins_cm.change import Change
from jenkins_cm.line_matching import LineMatcher
from jenkins_cm.report.text import CONTEXT_LINES, NO_NEWLINE, inline, is_long, lines_of


class Cell(NamedTuple):
    text: str = ""
    kind: Literal["", "old", "new", "gap"] = ""


Row = tuple[Cell, Cell]


def rows(change: Change) -> list[Row]:
    """At least one."""
    if is_long(change) and (found := list(_line_by_line(change))):
        return found
    old = Cell(inline(change.old), "" if change.old is None else "old")
    return [(old, Cell(inline(change.new), "" if change.new is None else "new"))]


def _line_by_line(change: Change) -> Iterator[Row]:
    before, after = lines_of(change.old), lines_of(change.new)
    ends_differ = bool(before and after) and before[-1].endswith("\n") != after[-1].endswith("\n")

    def cell(line: str | None, kind: Literal["", "old", "new"]) -> Cell:
        if line is None:
            return Cell()
        remark = NO_NEWLINE * (ends_differ and not line.endswith("\n"))
        return Cell(line.removesuffix("\n") + remark, kind)

    for hunk in LineMatcher(before, after).get_grouped_opcodes(CONTEXT_LINES):
        _, old_start, _, new_start, _ = hunk[0]
        if old_start or new_start:
            yield Cell(f"line {old_start + 1:,}", "gap"), Cell(f"line {new_start + 1:,}", "gap")
        for verb, i, j, k, m in hunk:
            same = verb == "equal"
            for old, new in zip_longest(before[i:j], after[k:m]):
                yield cell(old, "" if same else "old"), cell(new, "" if same else "new")
