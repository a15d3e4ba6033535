"""A live Java object laid into its declaration."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jenkins_cm.controller import Bridge
from jenkins_cm.resources.providers.describable.changes import blank, casc_name, class_label
from jenkins_cm.resources.providers.describable.overlaid import Described, Home, Overlaid
from jenkins_cm.resources.providers.describable.overlay import (
    arguments_for,
    counterparts,
    is_made_up,
)
from jenkins_cm.resources.providers.describable.spelling import Spelling, plain, same, spelling_of
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.pulling import Entry, Nested, as_listed, with_texts


class LiveObject:
    """`harmless`: it may be built just to try a spelling."""

    def __init__(
        self, bridge: Bridge, home: Home, live: Described, *, whole: bool, harmless: bool = True
    ) -> None:
        self._bridge, self._home, self.live = bridge, home, live
        self.whole, self._harmless = whole, harmless

    @cached_property
    def spelling(self) -> Spelling | None:
        return spelling_of(self._bridge, self._home, self.live) if self._harmless else None

    def brief(self, live: Any) -> Any:
        """Of any part of it."""
        if blank(live, self._bridge.digest("")):
            return [] if isinstance(live, list) else ""
        if not isinstance(live, dict | list):
            return live
        return self.spelling.of(live) if self.spelling else plain(self._bridge, live)

    def brief_arguments(self, live: Described, skip: Collection[str] = ()) -> Described:
        said = self.spelling.arguments(live) if self.spelling else plain(self._bridge, live)
        return {name: value for name, value in said.items() if name not in ("$class", *skip)}

    def arguments(
        self, declared: Described, built: Described, live: Described, skip: Collection[str] = ()
    ) -> Described:
        """`built` is what the controller makes of the declaration."""
        if built.get("$class") != live.get("$class"):
            return self.brief_arguments(live, skip)
        result, written = dict(declared), {key.lower(): key for key in declared}
        for name, value in live.items():
            if name.startswith("$") or name in skip:
                continue
            if (key := name if name in declared else written.get(name.lower())) is not None:
                result[key] = self.laid_in(declared[key], built.get(name), value)
            elif self._must_be_added(name, built.get(name), live):
                result[name] = self.brief(value)
        return result

    def _must_be_added(self, name: str, built: Any, live: Described) -> bool:
        """Configuration as Code and a strict entry mean the default by what they leave out."""
        value = live[name]
        if (self._home.as_casc or self._home.strict) and self._harmless:
            differs = not same(self._bridge, value, built)
            return differs and (value is None or name in self.brief_arguments(live))
        empty = blank(value, self._bridge.digest("")) or (value is False and not self._harmless)
        wanted = self.whole and not empty and not is_made_up(name, value)
        return wanted and name in self.brief_arguments(live)

    def laid_in(self, declared: Any, built: Any, live: Any) -> Any:
        equal = same(self._bridge, live, built)
        if declared is None or (equal and not self.whole):
            return declared
        if isinstance(live, list) and live:
            was = built if isinstance(built, list) else []
            if any(isinstance(item, dict) for item in live):
                return as_listed(declared, lambda items: self._items(items, was, live))
            return declared if equal else with_texts(declared, was, live)
        if not (isinstance(live, dict) and live and isinstance(built, dict)):
            emptied = isinstance(built, list) and not live
            return declared if equal else [] if emptied else self.brief(live)
        if "$class" not in live and isinstance(declared, dict):
            return {
                key: self.laid_in(declared[key], built.get(key), live[key])
                if key in declared
                else self.brief(live[key])
                for key in declared | live
                if key in live
            }
        return self._object(declared, built, live, equal)

    def _object(self, declared: Any, built: Described, live: Described, equal: bool) -> Any:
        """It stays named as it is: by a symbol alone or above its arguments, or by `$class`."""
        given = arguments_for(declared, live) if isinstance(declared, dict) else {}
        if given is None or "$xml" in live or built.get("$class") != live.get("$class"):
            return declared if equal else self.brief(live)
        if (arguments := self.arguments(given, built, live)) == given:
            return declared
        if not isinstance(declared, dict):
            return {declared: arguments}
        if "$class" in declared:
            return declared | arguments
        return arguments if given is declared else {next(iter(declared)): arguments}

    def _items(self, declared: list[Any], built: list[Any], live: list[Any]) -> list[Any]:
        made = dict(enumerate(counterparts(declared, built)))
        order = [id(one) for one in made.values()]
        keeps_order = order == [id(one) for one in built]
        # One that has not changed is found wherever the others have pushed it.
        sources: dict[int, int] = {}
        for place, item in enumerate(live):
            free = (at for at in made if at not in sources.values())
            at = next((at for at in free if same(self._bridge, item, made[at])), None)
            sources |= {} if at is None else {place: at}
        rest = [at for at in made if at not in sources.values()]
        others = {id(item): place for place, item in enumerate(live) if place not in sources}
        found = counterparts([declared[at] for at in rest], [live[p] for p in others.values()])
        sources |= {others[id(one)]: at for at, one in zip(rest, found, strict=True) if one}
        result = [
            (len(declared), self.brief(item))
            if (at := sources.get(place)) is None
            else (at, self.laid_in(declared[at], made[at], item))
            for place, item in enumerate(live)
        ]
        if not keeps_order:  # The class sorts them, or drops those that say nothing.
            result += ((i, declared[i]) for i in rest if not made[i] and i not in sources.values())
            result.sort(key=lambda pair: pair[0])
        return [item for _, item in result]


@dataclass(frozen=True, eq=False)
class ObjectPart(Nested):
    """For an attribute that holds a part of a live object: itself, or only its arguments."""

    owner: LiveObject
    live: Any
    skip: Collection[str] | None = None
    """With this it stands for the arguments, less these."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectPart) and self.live == other.live

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return repr(self.live)

    def laid_in(self, declared: Any, was: Any) -> Any:
        if not isinstance(was, ObjectPart):
            return self.brief()
        if self.skip is None:
            return self.owner.laid_in(declared, was.live, self.live)
        given = declared if isinstance(declared, dict) else {}
        arguments = self.owner.arguments(given, was.live, self.live, self.skip)
        return declared if arguments == given else arguments

    def brief(self) -> Any:
        if self.skip is None:
            return self.owner.brief(self.live)
        return self.owner.brief_arguments(self.live, self.skip)


def live_arguments(
    source: Export,
    overlaid: Overlaid,
    declared: Described | None,
    skip: Collection[str] = (),
    *,
    harmless: bool = True,
) -> Described:
    """`declared` are the arguments as the entry has them. Those in `skip` stay as they are."""
    live = overlaid.live or {}
    found = LiveObject(
        source.jenkins.bridge, overlaid.home, live, whole=source.whole, harmless=harmless
    )
    return found.arguments(declared or {}, overlaid.built, live, skip)


def with_live_object(
    entry: Entry, source: Export, overlaid: Overlaid, skip: Collection[str]
) -> Entry:
    """For an entry with `kind` and `arguments`."""
    arguments = live_arguments(source, overlaid, entry.get("arguments"), skip)
    if overlaid.live and overlaid.live["$class"] != overlaid.built["$class"]:
        entry = entry | {
            "kind": (casc_name if overlaid.home.as_casc else class_label)(overlaid.live)
        }
    return entry | {"arguments": arguments} if arguments or "arguments" in entry else entry
