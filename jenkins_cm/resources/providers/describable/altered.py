"""Declared values that do not come out of their class's constructor or setters as they went in.

An object is compared as Jenkins would hold it, so these would otherwise pass for no drift.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jenkins_cm.change import Change
from jenkins_cm.resources.providers.describable.changes import blank
from jenkins_cm.resources.providers.describable.overlay import label, names_class, wrapped
from jenkins_cm.scalars import leaves, truth
from jenkins_cm.secrets import holds_secret, is_digest, name_at


@dataclass(frozen=True, slots=True, repr=False)
class Altered:
    path: str
    stored: Any = None
    """What Jenkins makes of it; None if it drops it."""
    readable: bool = True
    """False if the class gives no way to read it, so that nobody can tell."""

    def told(self, *, hide: bool) -> str:
        if not self.readable:
            return f"cannot read back '{self.path}', so a change there is not seen"
        if self.stored is None:
            return f"drops '{self.path}'"
        hidden = hide or holds_secret(name_at(self.path.split("/")), self.stored)
        return f"stores '{self.path}' as {'another value' if hidden else json.dumps(self.stored)}"


def altered(path: str, given: Any, built: Any, empty_secret: str) -> Iterator[Altered]:
    """`built` is the bridge's description of what it made of `given`."""
    if blank(built, empty_secret):
        if not all(map(_says_nothing, leaves(given))):
            yield Altered(path)
    elif isinstance(built, list):
        if isinstance(given, list) or len(built) == 1:
            items = given if isinstance(given, list) else [given]
            yield from _in_list(path, items, built, empty_secret)
    elif isinstance(built, dict):
        spelt = {name.lower(): name for name in built}
        for key, value in _arguments(given, built).items():
            name = key if key in built or "$class" not in built else spelt.get(key.lower(), key)
            if name in built or "$class" not in built:
                yield from altered(
                    f"{path}/{name}".lstrip("/"), value, built.get(name), empty_secret
                )
            elif value is not None:
                yield Altered(f"{path}/{name}".lstrip("/"), readable=False)
    elif isinstance(given, str) and given.strip() and not _same(given, built):
        yield Altered(path, built)


def _in_list(path: str, given: list[Any], built: list[Any], empty: str) -> Iterator[Altered]:
    """A class may sort a list, so an item is sought wherever it has gone."""
    by_label: dict[str | None, list[Any]] = {}
    for one in built:
        by_label.setdefault(label(one), []).append(one)
    for at, item in enumerate(given):
        where = f"{path}/{label(item) or at + 1}"
        in_place = list(altered(where, item, built[at] if at < len(built) else None, empty))
        others = by_label.get(label(item), ()) if in_place else ()
        elsewhere = (list(altered(where, item, other, empty)) for other in others)
        yield from min([*elsewhere, in_place], key=_weight)


def _weight(found: list[Altered]) -> tuple[int, int]:
    return sum(one.readable for one in found), len(found)


def _arguments(given: Any, built: dict[str, Any]) -> dict[str, Any]:
    """Those that are given by name, whichever way the class is."""
    if not isinstance(given, dict) or "$xml" in built or given.keys() & {"$xml", "$args"}:
        return {}
    if "$class" in built and wrapped(given, built):
        (inner,) = given.values()
        if names_class(given, built) or isinstance(inner, dict):
            return _arguments(inner, built)
    return {name: value for name, value in given.items() if not name.startswith("$")}


def _says_nothing(value: Any) -> bool:
    text = "" if value is None else str(value).strip()
    return text in ("", "0") or truth(text) is False


def _same(given: str, built: Any) -> bool:
    if isinstance(built, bool):
        return truth(given) is built
    if isinstance(built, int | float):
        try:
            return float(given) == built
        except ValueError:
            return False
    return is_digest(built) or _plain(given) == _plain(str(built))


def only_spelling(change: Change) -> bool:
    """Whether the live value is the declared one, tidied or in another order."""
    old, new = (one if isinstance(one, list) else [one] for one in (change.old, change.new))
    same = sorted(_plain(str(each)) for each in old) == sorted(_plain(str(each)) for each in new)
    return same and change != change.hidden()


def _plain(text: str) -> str:
    """Spacing, the letter case of a constant and the closing slash of a URL are only spelling."""
    return " ".join(text.split()).casefold().rstrip("/")
