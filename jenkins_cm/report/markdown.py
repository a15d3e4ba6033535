"""A result for a pull request. Users' text stands only in code, where nothing is rendered."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import accumulate

from click import unstyle

from jenkins_cm.printable import printable
from jenkins_cm.report.grouping import Group
from jenkins_cm.report.result import Result
from jenkins_cm.report.text import MOST_NAMED, details, groups_of, is_notable, kind_of, summary_line

MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_MOST_LINES = 60
_LONGEST_LINE = 200
_NOTICE_BYTES = 200
_GRAVITY = {"failed": 0, "delete": 1}


def as_markdown(result: Result, *, verbose: bool = False) -> str:
    parts = [f"### jenkins-cm: {unstyle(summary_line(result))}"]
    for title, texts in (("Errors", result.errors), ("Warnings", result.warnings)):
        if texts:
            parts.append(f"**{title}**\n\n{_block(texts, most=20)}")
    if result.unmanaged:
        on = len(result.controllers) > 1
        names = [each.ref + f" on {each.controller}" * on for each in result.unmanaged]
        parts.append(f"**Unmanaged**\n\n{_block(names, most=_MOST_LINES)}")
    several = len({resource.controller for resource in result.resources}) > 1
    # What a reviewer must not miss goes first, since the end may be cut.
    notable = groups_of(filter(is_notable, result.resources))
    notable.sort(key=lambda group: _GRAVITY.get(kind_of(group[0]), 2))
    headings = [_heading(group, several, verbose) for group in notable]
    room = MOST_BYTES - _NOTICE_BYTES - sum(map(_size, parts))
    named = 0
    while named < len(headings) and _size(headings[named]) <= room:
        room -= _size(headings[named])
        named += 1
    bare = 0
    for (resource, *_), heading in zip(notable, headings[:named], strict=False):
        parts.append(heading)
        if lines := list(details(resource, whole=verbose)):
            block = _block(lines, most=len(lines) if verbose else _MOST_LINES)
            if _size(block) <= room:
                room -= _size(block)
                parts.append(block)
            else:
                bare += 1
    cuts = [f"the details of {bare:,} above"] * bool(bare)
    cuts += [f"{sum(map(len, notable[named:])):,} more resources"] * (named < len(notable))
    if cuts:
        parts.append(f"*Left out for size: {', and '.join(cuts)}. The text report has them.*")
    return "\n\n".join(parts)


def _heading(group: Group, several: bool, verbose: bool) -> str:
    resource = group[0]
    names = [
        _span(each.ref)
        for each in group[: None if verbose else MOST_NAMED if resource.changes else 1]
    ]
    # A heading that did not fit would take all that follows with it.
    sizes = accumulate(map(_size, names))
    names = [name for name, size in zip(names, sizes, strict=True) if size < MOST_BYTES * 3 // 4]
    others = len(group) - len(names)
    notes = ["noop: not corrected"] * resource.noop + ["refresh pending"] * resource.pending
    notes += ["refresh"] * (resource.refreshed and not resource.pending)
    where = f" on {_span(resource.controller)}" if several else ""
    more = f" and {others:,} more" if others else ""
    remark = f" ({', '.join(notes)})" if notes else ""
    return f"**{kind_of(resource)}** {', '.join(names)}{more}{where}{remark}"


def _span(text: str) -> str:
    text = _clipped(printable(text))
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _block(texts: Iterable[str], most: int) -> str:
    lines = [line for text in texts for line in text.split("\n")]
    # A diff is coloured by its first column.
    shown = [re.sub(r"^  ([-+]) ", r"\1   ", _clipped(printable(line))) for line in lines[:most]]
    shown += [f"... and {len(lines) - most:,} more lines"] * (len(lines) > most)
    body = "\n".join(shown)
    ticks = _ticks(body, 3)
    return f"{ticks}diff\n{body}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."


def _size(part: str) -> int:
    return len(part.encode()) + 2
