"""A live object as a manifest would declare it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from jenkins_cm.controller import Bridge, Call
from jenkins_cm.resources.providers.describable.changes import blank, casc_name, changes
from jenkins_cm.resources.providers.describable.overlaid import Described, Home
from jenkins_cm.resources.providers.describable.overlay import OTHER_NAMES
from jenkins_cm.scalars import leaves, map_leaves
from jenkins_cm.secrets import has_digest, is_digest

_Argument = tuple[str, str, Any]
"""A class, one of its arguments, and a value of it."""


def plain(bridge: Bridge, value: Any) -> Any:
    """All that is set. For a class that must not be made just to try a spelling."""
    if isinstance(value, list):
        return [plain(bridge, item) for item in value]
    if not isinstance(value, dict):
        return value
    if xml := value.get("$xml"):
        return {"$xml": xml} if xml.count("<") > 1 else {"$class": value["$class"]}
    binary: list[str] = []
    if "$class" in value and any(map(is_digest, value.values())):
        bridge.expect(call := Call("describe", **{"class": value["$class"]}))
        binary = [one["name"] for one in bridge.ask(call)["parameters"] if "Bytes" in one["type"]]
    return {
        name: {"$base64": item} if name in binary else plain(bridge, item)
        for name, item in value.items()
        if name not in OTHER_NAMES and not blank(item, bridge.digest(""))
    }


@dataclass(frozen=True, slots=True)
class Spelling:
    """A way to write one object, and any part of it."""

    without: set[_Argument]
    names: tuple[str, ...] = ()
    """An object whose description has one of these keys is written under its class's name."""

    def arguments(self, value: Described) -> Described:
        return {
            name: self.of(value[name])
            for name in sorted(value, key=lambda name: name not in ("$class", "name"))
            if name not in OTHER_NAMES
            and value[name] is not None
            and _key(value, name) not in self.without
        }

    def of(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.of(item) for item in value]
        if not isinstance(value, dict) or "$class" not in value:
            return value
        kept = self.arguments(value)
        if "$class" in kept and any(map(value.get, self.names)) and "$xml" not in kept:
            del kept["$class"]
            return {casc_name(value): kept} if kept else casc_name(value)
        return kept


def shortest(bridge: Bridge, home: Home, live: Described) -> Described | None:
    spelling = spelling_of(bridge, home, live)
    return spelling.arguments(live) if spelling else None


def spelling_of(bridge: Bridge, home: Home, live: Described) -> Spelling | None:
    """The briefest from which the controller builds the same again; None if there is none."""
    if any(has_digest(str(leaf)) and not is_digest(leaf) for leaf in leaves(live)):
        return None

    def rebuilt(spellings: list[Described]) -> list[bool]:
        usual = replace(home, as_casc=False)  # There `$class` cannot stand everywhere.
        answers = bridge.batch([usual.building(one) for one in spellings])
        return [not one.error and same(bridge, live, home.built(one.ok)) for one in answers]

    def spelt(without: set[_Argument]) -> Described:
        return Spelling(without).arguments(live)

    if not any(isinstance(one, dict) for one in _items(list(live.values()))) and not home.base:
        return Spelling(set())
    # No table knows the defaults of every class, so try leaving out each that might be one.
    doubtful = sorted(dict.fromkeys(_doubtful(live)), key=lambda one: not one[2].startswith("'"))
    unchanged = rebuilt([spelt({one}) for one in doubtful])
    left = [one for one, fits in zip(doubtful, unchanged, strict=True) if fits]
    # Of two arguments that say the same, one must stay: the number, and not its text.
    while left and not rebuilt([spelt(set(left))])[0]:
        del left[rebuilt([spelt(set(left[: at + 1])) for at in range(len(left))]).index(False)]
    needless = set(left)
    names = ("$class",) if home.as_casc else ("$symbol",)
    spellings = [Spelling(needless, names), Spelling(needless), Spelling(set())]
    fitting = rebuilt([one.arguments(live) for one in spellings])
    return next((one for one, fits in zip(spellings, fitting, strict=True) if fits), None)


def without_digests(value: Any) -> Any:
    """A digest has its state directory's key, and so differs from one machine to the next."""
    return map_leaves(value, lambda leaf: None if has_digest(str(leaf)) else leaf)


def same(bridge: Bridge, one: Any, other: Any) -> bool:
    return not any(changes("", one, other, bridge.digest("")))


def _items(value: Any) -> Iterator[Any]:
    for item in value:
        yield from _items(item) if isinstance(item, list) else [item]


def _key(described: Described, name: str) -> _Argument:
    return described.get("$class", ""), name, repr(described[name])


def _doubtful(value: Any) -> Iterator[_Argument]:
    """Each argument that may be a default. Free text is taken to be the user's own."""
    for item in value if isinstance(value, list) else ():
        yield from _doubtful(item)
    if isinstance(value, dict) and "$xml" not in value:
        for name, item in value.items():
            constant = isinstance(item, str) and (
                (item.isupper() and item.isidentifier()) or item.isdigit() or name == "$class"
            )
            if "$class" in value and (
                constant or isinstance(item, int | float) or item in ("", [], {})
            ):
                yield _key(value, name)
            yield from _doubtful(item)
