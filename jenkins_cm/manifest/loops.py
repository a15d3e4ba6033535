"""The items of a loop: those of a list, a mapping or a product, and a label for each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

from jenkins_cm.errors import ResourceError

MAX_LOOP_ITEMS = 100_000

_LONGEST_LABEL = 60


class Combination(dict[str, Any]):
    """An item of a `!product`: one value from each of its lists."""

    __slots__ = ()


def items_of(loop: Any) -> list[Any] | None:
    """None for what is neither a list nor a mapping."""
    if isinstance(loop, Mapping):
        return [{"key": key, "value": value} for key, value in loop.items()]
    return loop if isinstance(loop, list) else None


def product(named: Mapping[str, Any]) -> list[Combination]:
    """The last list varies fastest."""
    lists = []
    for name, value in named.items():
        if (items := items_of(value)) is None:
            advice = f'for a variable, write: {name}: !template "{{{{ name }}}}"'
            raise ResourceError(f"'{name}' must be a list or a mapping; {advice}")
        lists.append(items)
    if math.prod(map(len, lists)) > MAX_LOOP_ITEMS:
        sizes = " x ".join(f"{len(items):,}" for items in lists)
        raise ResourceError(f"{sizes} is past the limit of {MAX_LOOP_ITEMS:,} items for a loop")
    return [Combination(zip(named, each, strict=True)) for each in itertools.product(*lists)]


def label(item: Any) -> str | None:
    """A word that tells an item of a loop from the others."""
    if isinstance(item, Combination):
        words = [word for value in item.values() if (word := label(value)) is not None]
        return "/".join(words) if len(words) == len(item) else None
    if isinstance(item, dict):
        item = item.get("key", item.get("name"))
    fits = isinstance(item, str) and len(item) <= _LONGEST_LABEL and item.isprintable()
    return item if fits else None
