"""The differences between two described values, by path and without their secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from jenkins_cm.change import Change, Value
from jenkins_cm.resources.providers.describable.overlay import OTHER_NAMES, is_made_up, label
from jenkins_cm.secrets import is_digest, is_secret, name_at


def blank(value: Any, empty_secret: str) -> bool:
    """Jenkins makes no steady difference between null and an empty text, list or secret."""
    return value in (None, "", [], {}, empty_secret)


def changes(path: str, live: Any, declared: Any, empty_secret: str) -> Iterator[Change]:
    live, declared = (None if blank(one, empty_secret) else one for one in (live, declared))
    # Many setters trim their text.
    if live == declared or (isinstance(declared, str) and live == (declared.strip() or None)):
        return
    if not (_nested(live) or _nested(declared)):
        change = Change(path, _shown(live), _shown(declared))
        name = name_at(path.split("/"))
        secret = any(is_digest(one) or is_secret(name, one) for one in (live, declared))
        yield change.hidden() if secret else change
        return
    old, new = _children(live, declared), _children(declared, live)
    if old.get("$class") != new.get("$class"):
        yield Change(path, class_label(old), class_label(new))
        # Nothing of the old object is left, so only what the new one holds is worth showing.
        old = {}
        new = {
            name: value
            for name, value in new.items()
            if _is_worth_showing(name, value)
            and not (name == "name" and path.endswith(f"/{value}"))
        }
    elif isinstance(live, list):
        order = [[name for name in one if name in old and name in new] for one in (old, new)]
        if order[0] != order[1]:
            yield Change(path, list(old), list(new))
    for name in {**new, **old}:
        if name not in ("$class", *OTHER_NAMES):
            yield from changes(f"{path}/{name}", old.get(name), new.get(name), empty_secret)


def argument_changes(
    live: dict[str, Any] | None, built: dict[str, Any], empty_secret: str
) -> Iterator[Change]:
    """Of one object, less its class."""
    old = live if live and live["$class"] == built["$class"] else {}
    for name, value in built.items():
        if not name.startswith("$") and (old or _is_worth_showing(name, value)):
            yield from changes(name, old.get(name), value, empty_secret)


def _is_worth_showing(name: str, value: Any) -> bool:
    """Of a new object. An id that Jenkins makes up would differ between a plan and its apply."""
    return value is not False and not is_made_up(name, value)


def _nested(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict | list) or is_digest(item) for item in value)
    return isinstance(value, dict)


def _children(value: Any, other: Any) -> dict[str, Any]:
    if not isinstance(value, list):
        return value if isinstance(value, dict) else {}
    others = other if isinstance(other, list) else []
    # One item that takes the place of one other reads best as an edit.
    swapped = len(value) == len(others) == 1 and label(value[0]) != label(others[0])
    if swapped or _labels(value) is None or _labels(others) is None:
        return {str(number): item for number, item in enumerate(value, 1)}
    return dict(zip(_labels(value) or (), value, strict=True))


def _labels(items: list[Any]) -> list[str] | None:
    found = [name for item in items if (name := label(item))]
    if not found and len(items) > 1:
        found = [item["$symbol"] for item in items if isinstance(item, dict) and "$symbol" in item]
    return found if len(set(found)) == len(items) else None


def class_label(described: dict[str, Any] | None) -> str | None:
    return (described or {}).get("$symbol") or (described or {}).get("$class")


def casc_name(described: dict[str, Any]) -> str:
    """What Configuration as Code calls its class. It takes no name with a package."""
    simple = re.split(r"[.$]", described["$class"])[-1]
    fallback = simple[:1].lower() + simple[1:]
    return str(described.get("$symbol") or described.get("$aliases", [fallback])[0])


def _shown(value: Any) -> Value:
    if isinstance(value, list):
        return [str(item) for item in value]
    return value if isinstance(value, str | int | None) else str(value)
