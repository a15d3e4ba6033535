"""What a realm and a strategy share: one object of any class, switched under guard."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Answer, BridgeError, Call
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Managed
from jenkins_cm.resources.fields import InputFile, Sensitive
from jenkins_cm.resources.security import documents
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.changes import changes, named_secrets
from jenkins_cm.resources.values.overlay import overlay
from jenkins_cm.scalars import leaves

Read = dict[str, Any]
"""An answer of the bridge's `read` or `build`: class, symbol, xml and arguments."""


@dataclass(frozen=True, slots=True)
class Known:
    """A well-known class. Most have no symbol of their own, so its usual one is given here."""

    class_name: str
    plugin: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for a new one, where leaving them out would fail or be unsafe."""


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    changes: Sequence[Change] = ()
    wanted: Any = None
    """The bridge's value for the object to switch to."""
    outcome: Read = field(default_factory=dict)
    """What is in force once the changes are made."""


@dataclass(slots=True, repr=False)
class Progress:
    """What the realm's turn tells the strategy's, which follows it."""

    realm_in_force: bool = False
    refused_alone: Any = None
    """A realm that needs the new strategy, and waits to be switched with it."""
    unreachable: str | None = None


class LockedOut(ResourceError):
    """`reason` is `login` or `permission`."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class Choice(Managed[Comparison]):
    """Give `slot`, `base` and `known`."""

    slot: ClassVar[Literal["realm", "authorization"]]
    base: ClassVar[str]
    known: ClassVar[Mapping[str, Known]]
    ways: ClassVar[tuple[str, ...]] = ("arguments", "config", "config_file")
    singleton = True

    ensure: Literal["present"] = Field("present", description="There is always one.")
    arguments: Sensitive = Field(
        None,
        description="A list, in the order of a constructor; or a mapping by name, nested, in which "
        "what is left out keeps its live value.",
    )
    config: str | None = Field(None, description="Its XML, as in Jenkins' own `config.xml`.")
    config_file: InputFile | None = Field(None, description="A file that holds that XML.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        given = [way for way in self.ways if getattr(self, way) is not None]
        if len(given) > 1:
            raise ValueError(f"give '{given[0]}' or '{given[1]}', not both")
        if not isinstance(self.arguments, list | dict | None):
            raise ValueError("'arguments' is a list or a mapping")
        return self

    @classmethod
    def lookup(cls, name: str) -> Known:
        for symbol, known in cls.known.items():
            if name.lower() == symbol.lower() or name == known.class_name:
                return known
        return Known(name)

    @classmethod
    def short_name(cls, read: Read) -> str:
        symbols = (name for name, known in cls.known.items() if known.class_name == read["class"])
        return str(next(symbols, read["symbol"] or read["class"]))

    @classmethod
    def reading(cls) -> Call:
        return Call("read", target=cls.slot, describe=True)

    def check(self, files: Files) -> None:
        documents.declared(files, self.config, self.config_file)

    def given_arguments(self) -> Any:
        """The arguments as the class should get them."""
        return self.arguments

    def live(self, turn: Turn, *also: Call) -> Read:
        """The live object. The calls in `also` travel with that request."""
        jenkins, known = turn.jenkins, self.lookup(self.name)
        jenkins.bridge.expect(self.reading(), *also)
        jenkins.require_administer(f"managing the {self.slot}")
        if known.plugin:
            jenkins.require_plugin(known.plugin, f"'{self.name}'")
        read: Read = jenkins.bridge.ask(self.reading())
        return read

    def read(self, turn: Turn) -> Comparison:
        root = documents.declared(turn, self.config, self.config_file)
        if root is not None:
            return self._by_xml(turn, root)
        given = self.given_arguments()
        for secret in named_secrets(given):
            turn.conceal(secret)
        comparison = self._by_arguments(turn, given)
        built = comparison.outcome["xml"]
        for text in leaves(given):
            if isinstance(text, str) and turn.jenkins.bridge.digest(text) in built:
                turn.conceal(text)
        return comparison

    def _by_xml(self, turn: Turn, root: Element) -> Comparison:
        for secret in config_xml.secret_texts(root):
            turn.conceal(secret)
        wanted = {"$xml": config_xml.serialise(root)}
        live = self.live(turn, self._building(wanted))
        built = turn.jenkins.bridge.ask(self._building(wanted))
        named = self.lookup(self.name).class_name
        if "." in named and named != built["class"]:
            raise ResourceError(f"the XML is of {built['class']}, not of {named}; correct one")
        documents.check_kept(turn, root, built["xml"])
        return Comparison(self._differences(turn, live, built, by_xml=True), wanted, built)

    def _by_arguments(self, turn: Turn, given: Any) -> Comparison:
        known, bridge = self.lookup(self.name), turn.jenkins.bridge
        by_position = isinstance(given, list) and bool(given)
        named = {} if by_position else given or {}
        wanted = {"$class": known.class_name, **known.defaults, **named}
        if by_position:
            wanted = {"$class": known.class_name, "$args": given}
        # Mostly the declaration alone makes the live object, and one request proves it.
        live = self.live(turn, self._building(wanted))
        answer = alone = bridge.batch([self._building(wanted)])[0]
        is_live = known.class_name in (live["class"], live["symbol"]) or (
            alone.ok is not None and alone.ok["class"] == live["class"]
        )
        if is_live and (not given or (alone.ok and alone.ok["xml"] == live["xml"])):
            return Comparison(outcome=live)
        if is_live and not by_position:
            merged = overlay({"$class": live["class"], **named}, live["arguments"])
            over_live = bridge.ask(self._building(merged))
            # Going through the getters writes their defaults out, which is best avoided.
            if not alone.ok or self._differences(turn, alone.ok, over_live, by_xml=False):
                wanted, answer = merged, Answer(over_live)
        built = answer.value()
        # An argument that has no getter shows only in the XML.
        by_xml = by_position or not _names(named) <= _names(built["arguments"])
        return Comparison(self._differences(turn, live, built, by_xml=by_xml), wanted, built)

    def compare(self, turn: Turn, live: Comparison | None) -> Sequence[Change]:
        assert live is not None
        return live.changes

    def switch(self, turn: Turn, **wanted: Any) -> str | None:
        """Try the `realm`, the `authorization` or both, and keep them or raise `LockedOut`.

        Gives the trouble of a directory that could not be reached, which a token survives.
        """
        connection = turn.jenkins.connection
        login = {"username": connection.username, "secret": connection.token}
        try:
            answer = turn.jenkins.bridge.call(
                "secure",
                login=login if connection.has_login else None,
                secrets_from=next(iter(wanted)),
                **wanted,
            )
        except BridgeError as error:
            if error.kind != "locked_out":
                raise
            reason = str(error.details.get("reason"))
            message = f"refused, and nothing was changed: {error}; {self.advice(turn, reason)}"
            raise LockedOut(message, reason) from None
        unreachable: str | None = answer.get("unreachable")
        return unreachable

    def advice(self, turn: Turn, reason: str) -> str:
        """What to do about a change that would have locked the login out."""
        raise NotImplementedError

    def class_change(self, live: Read, built: Read) -> list[Change]:
        if live["class"] == built["class"]:
            return []
        return [Change("class", self.short_name(live), self.short_name(built))]

    def structure(self, turn: Turn, live: Read, built: Read) -> list[Change] | None:
        """The changes of a class whose XML is understood here; None for any other."""
        return None

    def _building(self, wanted: Any) -> Call:
        return Call("build", object=wanted, base=self.base, secrets_from=self.slot)

    def _differences(self, turn: Turn, live: Read, built: Read, *, by_xml: bool) -> list[Change]:
        found = self.class_change(live, built)
        if (structured := self.structure(turn, live, built)) is not None:
            return found + structured
        old, new = ({} if found else live["arguments"]), built["arguments"]
        empty = turn.jenkins.bridge.digest("")
        for name, value in new.items():
            if not name.startswith("$") and (old or value is not False):
                found += changes(name, old.get(name), value, empty)
        if not found and (by_xml or "$xml" in new) and live["xml"] != built["xml"]:
            trees = documents.live(built["xml"]), documents.live(live["xml"])
            found = config_xml.compare(*trees, digest=turn.jenkins.bridge.digest, keep=False)
        return found


def _names(value: Any) -> set[str]:
    """The names of all arguments, at any depth."""
    if isinstance(value, list):
        return set().union(*map(_names, value))
    if not isinstance(value, dict):
        return set()
    return {key for key in value if key[:1] != "$"}.union(*map(_names, value.values()))
