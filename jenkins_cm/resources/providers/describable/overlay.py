"""Declared values laid over live ones, so that what is left out stays as it is at any depth."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_NAMING = ("name", "id", "key")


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
    if not (isinstance(live, dict) and isinstance(declared, dict)):
        return declared
    if "$class" not in live:
        return {k: overlay(item, live[k]) if k in live else item for k, item in declared.items()}
    arguments = _arguments_for(declared, live)
    if arguments is None:
        return declared
    kept = {name: value for name, value in live.items() if value is not None}
    return kept | {name: overlay(value, live.get(name)) for name, value in arguments.items()}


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
        return all(key in described and _within(given[key], described[key]) for key in given)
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
    return live[index] if index < len(live) and label(live[index]) == name else None


def _arguments_for(declared: dict[str, Any], live: Mapping[str, Any]) -> dict[str, Any] | None:
    """The declared arguments, if they are for an object of the live one's class."""
    if "$xml" in live or "$xml" in declared or "$args" in declared:
        return None
    names = (live["$class"], live.get("$symbol"))
    if "$class" in declared:
        rest = {name: value for name, value in declared.items() if name != "$class"}
        return rest if declared["$class"] in names else None
    if len(declared) == 1 and not declared.keys() & live.keys():
        ((symbol, inner),) = declared.items()
        return (inner or {}) if symbol in names and isinstance(inner, dict | None) else None
    return declared
