"""Which child of one node is which child of another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from jenkins_cm.config_xml.normal import Key, Node

Pair: TypeAlias = tuple[Node | None, Node | None]

_NAMING_FIELDS = ("name", "id", "remote", "repository", "url")
# Past this many comparisons of item with item, those that differ are paired by position.
_MOST_COMPARISONS = 10_000


def pair_children(left: Node, right: Node) -> list[Pair]:
    """Every child of both nodes, beside its counterpart or None."""
    # One element of an implicit list looks like a field.
    listed = {node.tag for node in left.items + right.items}
    (our_fields, ours), (their_fields, theirs) = _split(left, listed), _split(right, listed)
    pairs: list[Pair] = [
        (our_fields.get(tag), their_fields.get(tag)) for tag in our_fields | their_fields
    ]
    return pairs + (pair_freely if left.rules.unordered else pair_in_order)(ours, theirs)


def _split(node: Node, listed: set[str]) -> tuple[dict[str, Node], list[Node]]:
    fields = {child.tag: child for child in node.fields if child.tag not in listed}
    return fields, [*node.items, *(child for child in node.fields if child.tag in listed)]


def pair_freely(left: Sequence[Node], right: Sequence[Node]) -> list[Pair]:
    """Pair the members of two sets: equals first, then the most alike of each class."""
    unmatched: dict[Key, list[Node]] = {}
    for node in right:
        unmatched.setdefault(node.key, []).append(node)
    pairs: list[Pair] = []
    ours = []
    for node in left:
        if unmatched.get(node.key):
            pairs.append((node, unmatched[node.key].pop(0)))
        else:
            ours.append(node)
    theirs = [node for nodes in unmatched.values() for node in nodes]
    if len(ours) * len(theirs) > _MOST_COMPARISONS:
        return pairs + _pair_by_position(ours, theirs)
    scores = _scores(ours, theirs)
    ranked = sorted((-score, i, j) for i, row in enumerate(scores) for j, score in enumerate(row))
    free_left, free_right = dict(enumerate(ours)), dict(enumerate(theirs))
    for score, i, j in ranked:
        # One permission in a set does not turn into another: one goes and one comes.
        if score and i in free_left and j in free_right and not ours[i].text:
            pairs.append((free_left.pop(i), free_right.pop(j)))
    pairs += [(node, None) for node in free_left.values()]
    return pairs + [(None, node) for node in free_right.values()]


def pair_in_order(left: list[Node], right: list[Node]) -> list[Pair]:
    shorter = min(len(left), len(right))
    head = next((i for i in range(shorter) if left[i].key != right[i].key), shorter)
    rest = shorter - head
    tail = next((i for i in range(rest) if left[-1 - i].key != right[-1 - i].key), rest)
    ours, theirs = left[head : len(left) - tail], right[head : len(right) - tail]
    small = len(ours) * len(theirs) <= _MOST_COMPARISONS
    return [
        *zip(left[:head], right[:head], strict=True),
        *(_best_alignment if small else _pair_by_position)(ours, theirs),
        *zip(left[len(left) - tail :], right[len(right) - tail :], strict=True),
    ]


def _best_alignment(left: list[Node], right: list[Node]) -> list[Pair]:
    scores = _scores(left, right)
    best = [[0.0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i in reversed(range(len(left))):
        for j in reversed(range(len(right))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + scores[i][j])
    pairs: list[Pair] = []
    i = j = 0
    while i < len(left) and j < len(right):
        if scores[i][j] and best[i][j] == best[i + 1][j + 1] + scores[i][j]:
            pairs.append((left[i], right[j]))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            pairs.append((left[i], None))
            i += 1
        else:
            pairs.append((None, right[j]))
            j += 1
    return pairs + [(node, None) for node in left[i:]] + [(None, node) for node in right[j:]]


def _pair_by_position(left: list[Node], right: list[Node]) -> list[Pair]:
    pairs: list[Pair] = []
    for ours, theirs in zip(left, right, strict=False):
        pairs += [(ours, theirs)] if ours.sort == theirs.sort else [(ours, None), (None, theirs)]
    pairs += [(node, None) for node in left[len(right) :]]
    return pairs + [(None, node) for node in right[len(left) :]]


def _scores(left: list[Node], right: list[Node]) -> list[list[float]]:
    """How alike each two are: 0 for different classes, and most for equals."""
    if not left or not right:
        return [[] for _ in left]
    traits = [(node, set(_traits(node)), _names(node)) for node in left + right]
    return [
        [
            0.0
            if ours.sort != theirs.sort
            else 0.1
            + len(our_traits & their_traits) / len(our_traits | their_traits)
            + (2 if ours.key == theirs.key else 1 if our_names & their_names else 0)
            for theirs, their_traits, their_names in traits[len(left) :]
        ]
        for ours, our_traits, our_names in traits[: len(left)]
    ]


def _traits(node: Node) -> Iterator[tuple[str, str]]:
    yield from ((node.tag, line) for line in node.text.split("\n"))
    for child in node.children:
        yield from _traits(child)


def _names(node: Node) -> set[Key]:
    return {child.key for child in node.fields if child.tag in _NAMING_FIELDS}
