"""A credential of any class, built on the controller from its arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.controller import Call
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.credentials.kinds import BASE_CLASS, class_of
from jenkins_cm.resources.credentials.store import target
from jenkins_cm.resources.providers.describable.overlaid import Home, Overlaid
from jenkins_cm.resources.turn import Turn
from jenkins_cm.scalars import leaves

SHARED = ("id", "scope", "description")
"""The arguments that every credential has, and that are attributes of their own."""


def home(folder: str) -> Home:
    return Home(target(folder), BASE_CLASS)


def loading(folder: str, xml: Element, **options: Any) -> Call:
    """The call whose `arguments` would build this credential again."""
    return home(folder).building({"$xml": serialise(xml, declaration=False)}, **options)


@dataclass(frozen=True, slots=True, repr=False)
class ByClass:
    turn: Turn
    folder: str
    identifier: str
    name: str
    """A class or its symbol."""
    arguments: Mapping[str, Any]
    as_casc: bool = False

    def same_class(self, live: Element) -> bool:
        return bool(class_of(live) == self._signature()["class"])

    def changes(self, live: Element | None) -> Iterator[Change]:
        (overlaid := self.overlaid(live, {})).warn_of_altered()
        return (change for change in overlaid.changes() if change.path not in SHARED)

    def xml(self, live: Element | None, shared: Mapping[str, str | None]) -> str:
        return str(self.overlaid(live, shared, sealed=True).answer["sealed_xml"])

    def overlaid(
        self, live: Element | None, shared: Mapping[str, str | None], **options: Any
    ) -> Overlaid:
        known, bridge = self._signature(), self.turn.jenkins.bridge
        for parameter in known["parameters"]:
            if parameter["secret"] and isinstance(self.arguments.get(parameter["name"]), str):
                self.turn.conceal(self.arguments[parameter["name"]])
        declared = _unwrapped(dict(self.arguments))
        gaps = [key for key, value in declared.items() if None in leaves(value)]
        if live is None and gaps and not self.as_casc:  # There the run holds back the write.
            raise ResourceError(
                f"a new credential needs a value for {', '.join(gaps)}; declare what is missing, "
                "or set the variable that it comes from"
            )
        names = {parameter["name"] for parameter in known["parameters"]}
        common = {"id": self.identifier, **shared}
        declared |= {name: value for name, value in common.items() if name in names}
        old = None if live is None else bridge.ask(loading(self.folder, live))["arguments"]
        declared = {"$class": known["class"], **declared}
        own = replace(home(self.folder), as_casc=self.as_casc)
        return Overlaid(self.turn, own, declared, old, **options)

    def _signature(self) -> dict[str, Any]:
        self.turn.jenkins.bridge.expect(call := home(self.folder).signature(self.name))
        known: dict[str, Any] = self.turn.jenkins.bridge.ask(call)
        return known


class AsBackedUp(ByClass):
    """Its one argument is `$xml`."""

    def overlaid(
        self, live: Element | None, shared: Mapping[str, str | None], **options: Any
    ) -> Overlaid:
        old = None if live is None else self.turn.jenkins.bridge.ask(loading(self.folder, live))
        whole = replace(home(self.folder), whole=True)
        return Overlaid(self.turn, whole, dict(self.arguments), old and old["arguments"], **options)


def _unwrapped(value: Any) -> Any:
    """Binary data whose variable is unset is left out, like any other secret."""
    if isinstance(value, dict):
        return None if value == {"$base64": None} else {k: _unwrapped(v) for k, v in value.items()}
    return [_unwrapped(item) for item in value] if isinstance(value, list) else value
