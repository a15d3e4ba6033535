"""A user's properties of any plugin's class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jenkins_cm.controller import Bridge, Call
from jenkins_cm.resources.providers.describable.overlaid import Described, Home, Overlaid
from jenkins_cm.resources.providers.describable.spelling import plain
from jenkins_cm.resources.turn import Turn

_BASE = "hudson.model.UserProperty"
_PERSONAL = ("hudson.model.MyViewsProperty", "com.cloudbees.plugins.credentials.")
_DEFAULTS = {"insensitiveSearch": True, "providerId": "default"}


def unusual_properties(
    bridge: Bridge, live: Iterable[Described | None]
) -> Iterator[tuple[str, Described]]:
    """Those that a new user would not have so, as an entry declares them."""
    for each in live:
        if each and not each["$class"].startswith(_PERSONAL):
            arguments = plain(bridge, {k: v for k, v in each.items() if v != _DEFAULTS.get(k)})
            if len(arguments) > 1:
                del arguments["$class"]
                yield each.get("$symbol") or each["$class"], arguments


def property_plugins(bridge: Bridge, kinds: Iterable[str]) -> Iterator[str]:
    """The plugins that bring the properties with these symbols or classes."""
    calls = [Home("jenkins", _BASE).building({"$class": kind}, outline=True) for kind in kinds]
    for answer in bridge.batch(calls):
        yield from answer.ok["plugins"] if answer.ok else ()


class UserProperties:
    def __init__(self, user: str, declared: Mapping[str, Described], *, as_casc: bool) -> None:
        self._user, self._declared = user, declared
        self._home = Home("jenkins", _BASE, as_casc)

    def rounds(self, turn: Turn) -> Iterator[list[Call]]:
        if self._declared:
            yield [self._home.signature(kind) for kind in self._declared]
            yield [self._reading(turn)]
            yield [each.call for each in self.overlaid(turn).values()]

    def classes(self, turn: Turn) -> dict[str, str]:
        calls = {kind: self._home.signature(kind) for kind in self._declared}
        turn.jenkins.bridge.expect(*calls.values())
        return {kind: turn.jenkins.bridge.ask(call)["class"] for kind, call in calls.items()}

    def _reading(self, turn: Turn) -> Call:
        return Call("user", id=self._user, properties=list(self.classes(turn).values()))

    def overlaid(self, turn: Turn) -> dict[str, Overlaid]:
        if not self._declared:
            return {}
        user: dict[str, Any] | None = turn.jenkins.bridge.ask(self._reading(turn))
        live = user["properties"] if user else {}
        return {
            kind: Overlaid(
                turn, self._home, {"$class": name, **self._declared[kind]}, live.get(name)
            )
            for kind, name in self.classes(turn).items()
        }
