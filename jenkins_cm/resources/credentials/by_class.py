"""A credential of any class, built on the controller from its arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.controller import Call
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.credentials.kinds import BASE_CLASS, class_of
from jenkins_cm.resources.credentials.store import target
from jenkins_cm.resources.providers.describable.changes import changes
from jenkins_cm.resources.providers.describable.overlay import overlay
from jenkins_cm.resources.turn import Turn
from jenkins_cm.scalars import leaves

SHARED = ("id", "scope", "description")
"""The arguments that every credential has, and that are attributes of their own."""


def describing(folder: str, live: Element) -> Call:
    """The call whose `arguments` would build a live credential again."""
    xml = serialise(live, declaration=False)
    return Call("build", object={"$xml": xml}, base=BASE_CLASS, secrets_from=target(folder))


def _signature_of(name: str) -> Call:
    return Call("describe", **{"class": name, "base": BASE_CLASS})


@dataclass(frozen=True, slots=True, repr=False)
class ByClass:
    turn: Turn
    folder: str
    identifier: str
    name: str
    """A class or its symbol."""
    arguments: Mapping[str, Any]

    def same_class(self, live: Element) -> bool:
        return bool(class_of(live) == self.signature()["class"])

    def changes(self, live: Element | None) -> Iterator[Change]:
        bridge = self.turn.jenkins.bridge
        built = bridge.ask(self.building(live, {}))
        for leaf in leaves(dict(self.arguments)):
            if isinstance(leaf, str) and bridge.digest(leaf) in built["xml"]:
                self.turn.conceal(leaf)
        old = self._described(live)
        for name, value in built["arguments"].items():
            if name in self.arguments:
                yield from changes(name, old.get(name), value, bridge.digest(""))

    def xml(self, live: Element | None, shared: Mapping[str, str | None]) -> str:
        built = self.turn.jenkins.bridge.ask(self.building(live, shared, sealed=True))
        return str(built["sealed_xml"])

    def building(
        self, live: Element | None, shared: Mapping[str, str | None], *, sealed: bool = False
    ) -> Call:
        known = self.signature()
        for parameter in known["parameters"]:
            if parameter["secret"] and isinstance(self.arguments.get(parameter["name"]), str):
                self.turn.conceal(self.arguments[parameter["name"]])
        names = {parameter["name"] for parameter in known["parameters"]}
        common = {"id": self.identifier, **shared}
        declared = _unwrapped(dict(self.arguments))
        if live is None and (gaps := [k for k, v in declared.items() if None in leaves(v)]):
            raise ResourceError(
                f"a new credential needs a value for {', '.join(gaps)}; declare what is missing, "
                "or set the variable that it comes from"
            )
        declared |= {name: value for name, value in common.items() if name in names}
        value = overlay({"$class": known["class"], **declared}, self._described(live) or None)
        source = None if live is None else target(self.folder)
        return Call("build", object=value, base=BASE_CLASS, secrets_from=source, sealed=sealed)

    def signature(self) -> dict[str, Any]:
        known: dict[str, Any] = self.turn.shared(
            (ByClass, self.name), lambda: self.turn.jenkins.bridge.ask(_signature_of(self.name))
        )
        return known

    def _described(self, live: Element | None) -> dict[str, Any]:
        if live is None:
            return {}
        return dict(self.turn.jenkins.bridge.ask(describing(self.folder, live))["arguments"])


def _unwrapped(value: Any) -> Any:
    """Binary data whose variable is unset is left out, like any other secret."""
    if isinstance(value, dict):
        return None if value == {"$base64": None} else {k: _unwrapped(v) for k, v in value.items()}
    return [_unwrapped(item) for item in value] if isinstance(value, list) else value
