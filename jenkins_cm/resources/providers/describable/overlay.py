"""Declared values laid over live ones, so that what is left out stays as it is at any depth."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

_NAMING = ("name", "id", "key")
_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
OTHER_NAMES = ("$symbol", "$aliases")
"""The keys of a described object that only repeat its class."""


class _Lacking(str):
    __slots__ = ()


LACKING = _Lacking()
"""An empty text, which any constructor takes. An object with it can be shown, and not written."""


def overlay(declared: Any, live: Any) -> Any:
    """What to give the bridge for a field. A live secret comes along as its digest."""
    if declared is None:
        return live
    if isinstance(live, list) and not isinstance(declared, list):
        declared = [] if declared == "" else [declared]
    if isinstance(declared, list):
        before = live if isinstance(live, list) else []
        pairs = zip(declared, counterparts(declared, before), strict=True)
        return [item if old is None else overlay(item, old) for item, old in pairs]
    if declared == "" and isinstance(live, dict | None):
        return None
    if isinstance(declared, str) and names_class(declared, live):
        return live
    if not (isinstance(live, dict) and isinstance(declared, dict)):
        return declared
    if "$class" not in live:
        return {k: overlay(item, live[k]) if k in live else item for k, item in declared.items()}
    arguments = arguments_for(declared, live)
    if arguments is None:
        return declared
    kept = {name: value for name, value in live.items() if value is not None}
    given = {name: overlay(value, live.get(name)) for name, value in arguments.items()}
    # What changes is set last, since another argument may stand for the same thing.
    last = [name for name in given if _differs(given[name], live.get(name))]
    return kept | given | ({"$last": last} if last else {})


def afresh(declared: Any, live: Any, lacking: str | None = LACKING) -> Any:
    """For objects that are built anew, so that what is left out is its default.

    Only a value that is null, and an id that Jenkins has made up, are taken from the live one.
    Where that has none it is `lacking`.
    """
    if declared is None:
        return lacking if live is None else live
    if isinstance(live, list) and isinstance(declared, dict):
        declared = [declared]
    if isinstance(declared, list):
        before = live if isinstance(live, list) else []
        pairs = zip(declared, counterparts(declared, before), strict=True)
        return [afresh(item, old, lacking) for item, old in pairs]
    if not isinstance(declared, dict):
        return {"$class": live["$class"]} if _is_short_name(declared, live) else declared
    live = live if isinstance(live, dict) else {}
    if (arguments := arguments_for(declared, live) if "$class" in live else declared) is None:
        return afresh(declared, None, lacking)
    known = {name.lower(): value for name, value in live.items()}
    given = {
        name: afresh(value, known.get(name.lower()), lacking) for name, value in arguments.items()
    }
    if is_made_up("id", live.get("id")):
        given.setdefault("id", live["id"])
    if "$class" in declared:
        return {"$class": declared["$class"], **given}
    if arguments is declared:
        return given
    (name,) = declared
    return {"$class": live["$class"], **given} if _is_short_name(name, live) else {name: given}


def _is_short_name(name: Any, live: Any) -> bool:
    """Several plugins may have a class of one short name, and JCasC takes any of them."""
    return names_class(name, live) and name != live.get("$symbol")


def or_unsaved(saved: Any, unsaved: Any, live: Any) -> Any:
    """What loading would rewrite is no drift while the live object has yet to be loaded."""
    if unsaved == live:
        return live
    if all(isinstance(each, dict) for each in (saved, unsaved, live)):
        return {k: or_unsaved(item, unsaved.get(k, item), live.get(k)) for k, item in saved.items()}
    if all(isinstance(each, list) and len(each) == len(saved) for each in (saved, unsaved, live)):
        return list(map(or_unsaved, saved, unsaved, live))
    return saved


def without_key(value: Any, key: str) -> Any:
    """At any depth."""
    if isinstance(value, dict):
        return {name: without_key(item, key) for name, item in value.items() if name != key}
    return [without_key(item, key) for item in value] if isinstance(value, list) else value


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
    return next((text for key, text in _names(item).items() if not is_made_up(key, text)), None)


def is_made_up(name: str, value: Any) -> bool:
    """Whether it looks like an id that Jenkins gives each new object."""
    return name == "id" and _UUID.fullmatch(str(value)) is not None


def _names(item: Any) -> dict[str, str]:
    if not isinstance(item, dict):
        return {}
    if len(item) == 1 and isinstance(inner := next(iter(item.values())), dict):
        item = inner
    return {key: item[key] for key in _NAMING if isinstance(item.get(key), str)}


def counterparts(declared: list[Any], live: list[Any]) -> list[Any]:
    """The live item that each declared one is, or None: by name, by class, and then by place."""
    paired: dict[int, int] = {}
    left = {place: _names(one) for place, one in enumerate(live)}
    # One that is named is never taken for one of another name, and chooses first.
    for at, item in sorted(enumerate(declared), key=lambda pair: not _names(pair[1])):
        name = list(_names(item).items())[:1]
        free = [place for place, its in left.items() if not name or name[0] in its.items()]
        alike = [place for place in free if names_class(item, live[place])]
        if name and len(free) == 1:
            paired[at] = free[0]
        elif len(alike) == 1 and (name or label(live[alike[0]]) is None):
            paired[at] = alike[0]
        elif at in free:
            paired[at] = at
        left.pop(paired.get(at, -1), None)
    return [live[paired[at]] if at in paired else None for at in range(len(declared))]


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
    if name.lower() not in map(str.lower, described):
        return True
    is_symbol = name == described.get("$symbol")
    return is_symbol and isinstance(inner, dict) and not isinstance(described.get(name), dict)


def arguments_for(declared: dict[str, Any], live: Mapping[str, Any]) -> dict[str, Any] | None:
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
