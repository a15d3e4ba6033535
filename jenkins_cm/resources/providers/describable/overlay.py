"""Declared values laid over live ones, so that what is left out stays as it is at any depth."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

_NAMING = ("name", "id", "key")
OTHER_NAMES = ("$symbol", "$aliases")
"""The keys of a described object that only repeat its class."""


def overlay(declared: Any, live: Any) -> Any:
    """What to give the bridge for a field. A live secret comes along as its digest."""
    if declared is None:
        return live
    if isinstance(live, list) and not isinstance(declared, list):
        declared = [] if declared == "" else [declared]
    if isinstance(declared, list):
        before = live if isinstance(live, list) else []
        pairs = ((item, _counterpart(item, at, before)) for at, item in enumerate(declared))
        return [item if old is None else overlay(item, old) for item, old in pairs]
    if declared == "" and isinstance(live, dict | None):
        return None
    if isinstance(declared, str) and names_class(declared, live):
        return live
    if not (isinstance(live, dict) and isinstance(declared, dict)):
        return declared
    if "$class" not in live:
        return {k: overlay(item, live[k]) if k in live else item for k, item in declared.items()}
    arguments = _arguments_for(declared, live)
    if arguments is None:
        return declared
    kept = {name: value for name, value in live.items() if value is not None}
    given = {name: overlay(value, live.get(name)) for name, value in arguments.items()}
    # What changes is set last, since another argument may stand for the same thing.
    return (
        kept | given | {"$last": [name for name in given if _differs(given[name], live.get(name))]}
    )


def _differs(given: Any, live: Any) -> bool:
    return isinstance(given, dict | list) or str(given).lower() != str(live).lower()


def keeping_unchanged(overlaid: Any, built: Any, live: Any) -> Any:
    """A list in which each item that would come out as it is stands for the live object.

    A rebuilt one would lose what cannot be read back. `built` describes what `overlaid` gives.
    """
    if not all(isinstance(one, list) for one in (overlaid, built, live)):
        return overlaid
    kept, places = list(overlaid), {label(item): at for at, item in enumerate(live)}
    for at, (given, item) in enumerate(zip(overlaid, built, strict=False)):
        place = at if label(item) is None else places.get(label(item), len(live))
        if (
            isinstance(given, dict)
            and label(given) == label(item)
            and [item] == live[place : place + 1]
        ):
            # An argument that cannot be read back may be the very change.
            kept[at] = {"$live": place} if _within(given, item) else given
    return kept


def _within(given: Any, described: Any) -> bool:
    """Whether the description has every argument that is given, at any depth."""
    if isinstance(given, list) and isinstance(described, list):
        return len(given) == len(described) and all(map(_within, given, described))
    if isinstance(given, dict) and isinstance(described, dict):
        names = given.keys() - {"$last"}
        return all(key in described and _within(given[key], described[key]) for key in names)
    return True


def label(item: Any) -> str | None:
    """What tells one item of a list from the others, if anything does."""
    if not isinstance(item, dict):
        return None
    if len(item) == 1 and isinstance(inner := next(iter(item.values())), dict):
        item = inner
    return next((item[key] for key in _NAMING if isinstance(item.get(key), str)), None)


def _counterpart(item: Any, index: int, live: list[Any]) -> Any:
    name = label(item)
    namesakes = [one for one in live if label(one) == name]
    if name is not None and len(namesakes) < 2:
        return namesakes[0] if namesakes else None
    if len(of_its_class := [one for one in namesakes if names_class(item, one)]) == 1:
        return of_its_class[0]
    return live[index] if index < len(live) and label(live[index]) == name else None


def names_class(declared: Any, live: Any) -> bool:
    """Whether a value says that it is of this object's class, in any of the ways to say so."""
    if not (isinstance(live, dict) and "$class" in live):
        return False
    name = declared
    if isinstance(declared, dict):
        name = declared.get("$class") or (wrapped(declared, live) and next(iter(declared)))
    simple = re.split(r"[.$]", live["$class"])[-1]
    names = (live["$class"], live.get("$symbol") or "", *live.get("$aliases", ()), simple)
    return isinstance(name, str) and name.lower() in map(str.lower, filter(None, names))


def wrapped(declared: Mapping[str, Any], described: Mapping[str, Any]) -> bool:
    """Whether it is `{symbol: {arguments}}`. An argument may have the symbol's own name."""
    if len(declared) != 1:
        return False
    ((name, inner),) = declared.items()
    if name not in described:
        return True
    is_symbol = name == described.get("$symbol")
    return is_symbol and isinstance(inner, dict) and not isinstance(described[name], dict)


def _arguments_for(declared: dict[str, Any], live: Mapping[str, Any]) -> dict[str, Any] | None:
    """The declared arguments, if they are for an object of the live one's class."""
    if "$xml" in live or "$xml" in declared or "$args" in declared:
        return None
    if "$class" in declared:
        rest = {name: value for name, value in declared.items() if name != "$class"}
        return rest if names_class(declared, live) else None
    if wrapped(declared, live):
        (inner,) = declared.values()
        fits = names_class(declared, live) and isinstance(inner, dict | None)
        return (inner or {}) if fits else None
    return declared
