"""What a realm and a strategy share: one object of any class, switched under guard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Answer, BridgeError, Call
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift, Managed
from jenkins_cm.resources.fields import InputFile, Sensitive
from jenkins_cm.resources.plugins.plugin import installer_of, plugins_at_next_start
from jenkins_cm.resources.providers.describable.changes import changes
from jenkins_cm.resources.providers.describable.overlay import overlay
from jenkins_cm.resources.security import as_xml, next_start, outline
from jenkins_cm.resources.security.known import BASES, BY_SLOT, Known, look_up
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.places import places
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import is_secret

Read = dict[str, Any]
"""An answer of the bridge's `read` or `build`: class, symbol, xml, arguments and plugins."""


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    changes: Sequence[Change] = ()
    wanted: Any = None
    """The bridge's value for the object to switch to."""
    outcome: Read = field(default_factory=dict)
    """What is in force once the changes are made. It has no XML if it was only outlined."""
    outlined: str | None = None
    """The declaration as text, if it was compared without making the object."""
    live_digest: str | None = None
    """Of the live object that it was compared with, and that `wanted` may hold parts of."""


@dataclass(slots=True, repr=False)
class Progress:
    """What the realm's turn tells the strategy's, which follows it."""

    realm_in_force: bool = False
    refused_alone: Comparison | None = None
    """A realm that needs the new strategy, and waits to be switched with it."""
    switched_together: Comparison | None = None
    """That realm, once it has been."""
    unreachable: str | None = None


class LockedOut(ResourceError):
    """`reason` is `login` or `permission`."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class SecurityChoice(Managed[Comparison]):
    """Give `slot`."""

    slot: ClassVar[Literal["realm", "authorization"]]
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
        return look_up(cls.slot, name)

    @classmethod
    def short_name(cls, read: Read) -> str:
        table = BY_SLOT[cls.slot].items()
        symbols = (name for name, known in table if known.class_name == read["class"])
        return str(next(symbols, read["symbol"] or read["class"]))

    @classmethod
    def reading(cls) -> Call:
        return Call("read", target=cls.slot, describe=True)

    def check(self, files: Files) -> None:
        as_xml.declared(files, self.config, self.config_file)

    def given_arguments(self) -> Any:
        """The arguments as the class should get them."""
        return self.arguments

    def live(self, turn: Turn, *also: Call) -> Read:
        """The live object. The calls in `also` travel with that request."""
        jenkins, known = turn.jenkins, self.lookup(self.name)
        jenkins.bridge.expect(self.reading(), *also)
        if (known.plugin or not known.harmless(None)) and not turn.declared("plugin"):
            jenkins.bridge.expect(Call("plugins", checksums=[]))
        jenkins.require_administer(f"managing the {self.slot}")
        if known.plugin:
            jenkins.require_plugin(known.plugin, f"'{self.name}'")
        read: Read = jenkins.bridge.ask(self.reading())
        return read

    def read(self, turn: Turn) -> Comparison:
        root = as_xml.declared(turn, self.config, self.config_file)
        if root is not None:
            return self._by_xml(turn, root)
        given = self.given_arguments()
        for place in places(type(self), {"arguments": given}):
            if is_secret(place.name, place.value):  # It may have been given by position.
                turn.conceal(place.value)
        if self.lookup(self.name).harmless(given or {}):
            comparison = self._by_arguments(turn, given)
        else:
            comparison = self._by_outline(turn, given)
        built = comparison.outcome.get("xml") or str(comparison.outcome["arguments"])
        for text in leaves(given):
            if isinstance(text, str) and turn.jenkins.bridge.digest(text) in built:
                turn.conceal(text)
        return comparison

    def _by_xml(self, turn: Turn, root: Element) -> Comparison:
        for secret in config_xml.secret_texts(root):
            turn.conceal(secret)
        wanted = {"$xml": config_xml.serialise(root)}
        harmless = self.lookup(as_xml.class_of(root)).harmless(None)
        call = self._building(wanted) if harmless else outline.outlining(self.slot, wanted)
        live = self.live(turn, call, *([] if harmless else [outline.lasting_read(turn, self.slot)]))
        built = turn.jenkins.bridge.ask(call)
        named = self.lookup(self.name).class_name
        if "." in named and named != built["class"]:
            raise ResourceError(f"the XML is of {built['class']}, not of {named}; correct one")
        if harmless:
            as_xml.check_kept(turn, root, built["xml"])
            found = self._differences(turn, live, built, by_xml=True)
            return Comparison(found, wanted, built, live_digest=live["digest"])
        found = self.class_change(live, built)
        found += outline.xml_changes(turn, root, None if found else live["xml"])
        comparison = Comparison(found, wanted, built, wanted["$xml"], live["digest"])
        return self._unless_accepted(turn, comparison)

    def _value(self, class_name: str, given: Any) -> dict[str, Any]:
        if isinstance(given, list) and given:
            return {"$class": class_name, "$args": given}
        return {"$class": class_name, **self.lookup(class_name).defaults, **(given or {})}

    def _by_outline(self, turn: Turn, given: Any) -> Comparison:
        bridge = turn.jenkins.bridge
        wanted = self._value(self.lookup(self.name).class_name, given)
        declared, call = repr(wanted), outline.outlining(self.slot, wanted)
        live = self.live(turn, call, outline.lasting_read(turn, self.slot))
        new = bridge.ask(call)
        if self.lookup(new["class"]).harmless(given or {}):
            return self._by_arguments(turn, given, new["class"])  # It went by another name.
        if new["class"] == live["class"]:
            new = new | {"arguments": overlay(new["arguments"], live["arguments"])}
            if "$args" not in wanted and self._differences(turn, live, new, by_xml=False):
                wanted = overlay(wanted | {"$class": live["class"]}, live["arguments"])
                new = bridge.ask(outline.outlining(self.slot, wanted))
        found = self._differences(turn, live, new, by_xml=False)
        found = [change.hidden() if "$xml" in change.path else change for change in found]
        return self._unless_accepted(turn, Comparison(found, wanted, new, declared, live["digest"]))

    def _unless_accepted(self, turn: Turn, comparison: Comparison) -> Comparison:
        if comparison.changes and outline.is_accepted(turn, self.slot, comparison.outlined or ""):
            return replace(comparison, changes=())
        return comparison

    def _by_arguments(self, turn: Turn, given: Any, class_name: str | None = None) -> Comparison:
        known, bridge = self.lookup(class_name or self.name), turn.jenkins.bridge
        by_position = isinstance(given, list) and bool(given)
        named = {} if by_position else given or {}
        wanted = self._value(known.class_name, given)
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
        found = self._differences(turn, live, built, by_xml=by_xml)
        return Comparison(found, wanted, built, live_digest=live["digest"])

    def outcome(self, drift: Drift) -> Any:
        return drift.live.outcome.get("arguments") or None

    def compare(self, turn: Turn, live: Comparison | None) -> Sequence[Change]:
        assert live is not None
        return live.changes

    def drift(self, turn: Turn, live: Comparison | None) -> Drift | None:
        if (drift := super().drift(turn, live)) is None:
            return None
        plugins = drift.live.outcome["plugins"]
        return replace(drift, effects=next_start.switching(self.slot, plugins))

    def check_next_start(self, turn: Turn, comparison: Comparison) -> None:
        if plugins := comparison.outcome["plugins"]:
            installer_of(turn).forget()
            next_start.check_switch(self.slot, plugins, plugins_at_next_start(turn))

    def warn_of_next_start(self, turn: Turn) -> None:
        """For one that is as declared."""
        needed = next_start.live_needs(turn.jenkins.require_administer("managing security"))
        own = [(name, slot) for name, slot in needed if slot == self.slot]
        if own and (obstacle := next_start.first_obstacle(own, plugins_at_next_start(turn))):
            turn.warn(obstacle)

    def check_written(self, turn: Turn, written: Drift) -> None:
        if written.live.outlined is None:
            super().check_written(turn, written)
        elif (left := self.read(turn)).changes:
            if any(change.path == "class" for change in left.changes):
                super().check_written(turn, written)
            outline.accept(turn, self.slot, written.live.outlined, left.changes)

    def switch(self, turn: Turn, **wanted: Comparison) -> str | None:
        """Try the `realm`, the `authorization` or both, and keep them or raise `LockedOut`.

        Gives the trouble of a directory that could not be reached, which a token survives.
        """
        connection = turn.jenkins.connection
        login = {"username": connection.username, "secret": connection.token}
        files = [
            file
            for slot, one in wanted.items()
            for file in look_up(slot, one.outcome["class"]).files
        ]
        try:
            answer = turn.jenkins.bridge.call(
                "secure",
                login=login if connection.has_login else None,
                secrets_from=next(iter(wanted)),
                files=files or None,
                if_unchanged=[
                    {"target": slot, "digest": one.live_digest} for slot, one in wanted.items()
                ],
                **{slot: one.wanted for slot, one in wanted.items()},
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
        return Call("build", object=wanted, base=BASES[self.slot], secrets_from=self.slot)

    def _differences(self, turn: Turn, live: Read, built: Read, *, by_xml: bool) -> list[Change]:
        found = self.class_change(live, built)
        if (structured := self.structure(turn, live, built)) is not None:
            return found + structured
        old, new = ({} if found else live["arguments"]), built["arguments"]
        empty = turn.jenkins.bridge.digest("")
        for name, value in new.items():
            if not name.startswith("$") and (old or value is not False):
                found += changes(name, old.get(name), value, empty)
        if not found and (by_xml or "$xml" in new) and built.get("xml") not in (None, live["xml"]):
            trees = as_xml.live(built["xml"]), as_xml.live(live["xml"])
            digest = turn.jenkins.bridge.digest
            found = config_xml.compare(*trees, digest=digest, keep=False, loaded=True)
        return found


def _names(value: Any) -> set[str]:
    """The names of all arguments, at any depth."""
    if isinstance(value, list):
        return set().union(*map(_names, value))
    if not isinstance(value, dict):
        return set()
    return {key for key in value if key[:1] != "$"}.union(*map(_names, value.values()))
