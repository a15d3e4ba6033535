"""Diffs of lines in about linear time. `difflib` alone is quadratic when changes are scattered."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise

_WINDOW = 200
"""So many lines on each side are left to `difflib`."""

_Pair = tuple[int, int]


class LineMatcher(SequenceMatcher[str]):
    """A long text is first cut at the lines that stand once on each side, in the same order."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        if len(old) * len(new) <= _WINDOW**2:
            return super().get_matching_blocks()
        runs: list[list[int]] = []
        for i, j in _equal_lines(old, new):
            if runs and (i - runs[-1][0], j - runs[-1][1]) == (runs[-1][2],) * 2:
                runs[-1][2] += 1
            else:
                runs.append([i, j, 1])
        return [*(Match(*run) for run in runs), Match(len(old), len(new), 0)]


def unified_diff(old: Sequence[str], new: Sequence[str], context: int = 3) -> Iterator[str]:
    """The hunks, without the two lines that name the files."""
    for hunk in LineMatcher(old, new).get_grouped_opcodes(context):
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n"
        for verb, i, j, k, m in hunk:
            yield from ((" " if verb == "equal" else "-") + line for line in old[i:j])
            yield from ("+" + line for line in new[k:m] if verb != "equal")


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _equal_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[_Pair]:
    for (i, j), (k, m) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        yield from ((i + 1 + a, j + 1 + b) for a, b in _between(old[i + 1 : k], new[j + 1 : m]))
        if k < len(old):
            yield k, m


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """The longest rising run among the lines that are unique on both sides."""
    ours, theirs = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if ours[line] == theirs[line] == 1}
    ends: list[_Pair] = []
    before: dict[_Pair, _Pair | None] = {}
    for pair in ((i, places[line]) for i, line in enumerate(old) if line in places):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run, last = [], ends[-1] if ends else None
    while last:
        run.append(last)
        last = before[last]
    return run[::-1]


def _between(old: Sequence[str], new: Sequence[str]) -> Iterator[_Pair]:
    """With no anchor, a window moves down both sides. What they end with alike is kept out."""
    ours, theirs = len(old), len(new)
    while ours and theirs and old[ours - 1] == new[theirs - 1]:
        ours, theirs = ours - 1, theirs - 1
    i = j = 0
    while i < ours and j < theirs:
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        one, other = old[i : min(i + _WINDOW, ours)], new[j : min(j + _WINDOW, theirs)]
        blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()[:-1]
        for a, b, size in blocks:
            yield from ((i + a + n, j + b + n) for n in range(size))
        a, b, size = blocks[-1] if blocks else (0, 0, 0)
        # Half of a window is passed at the least, or one early match each time would be slow.
        i, j = i + max(a + size, len(one) // 2, 1), j + max(b + size, len(other) // 2, 1)
    yield from zip(range(ours, len(old)), range(theirs, len(new)), strict=True)
