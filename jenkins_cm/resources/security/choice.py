"""What a realm and a strategy share: one object of any class, switched under guard."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.kinds import root_class
from jenkins_cm.controller import BridgeError, Call, Controller
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift, Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import InputFile, Sensitive
from jenkins_cm.resources.plugins.plugin import installer_of, plugins_at_next_start
from jenkins_cm.resources.providers.describable.changes import argument_changes
from jenkins_cm.resources.providers.describable.overlaid import Home, Overlaid
from jenkins_cm.resources.providers.describable.pulling import LiveObject
from jenkins_cm.resources.providers.describable.resource import Comparison, DescribableResource
from jenkins_cm.resources.providers.describable.spelling import plain, same
from jenkins_cm.resources.providers.needed_plugins import require_plugin
from jenkins_cm.resources.security import as_xml, next_start
from jenkins_cm.resources.security.grants import PERMISSIONS
from jenkins_cm.resources.security.known import BASES, BY_SLOT, TYPES, Known, look_up
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.undo import BackupSource, Kept, Undo
from jenkins_cm.resources.values.places import Named, Path, places, words_of
from jenkins_cm.resources.values.pulling import Entry
from jenkins_cm.secrets import is_secret

Read = dict[str, Any]
"""An answer of the bridge's `read` or `build`: class, symbol, xml, arguments and plugins.

A `Comparison` has one as `built`, with no XML if it was only outlined, and a digest as `live`.
"""


@dataclass(slots=True, repr=False)
class Progress:
    """What the realm's turn tells the strategy's, which follows it."""

    realm_in_force: bool = False
    refused_alone: Comparison | None = None
    """A realm that needs the new strategy, and waits to be switched with it."""
    refusal: str = ""
    """Why it was refused. This is its error if the strategy's turn does not switch it either."""
    switched_together: bool = False
    unreachable: str | None = None
    """Why the new realm's directory could not be reached in the trial."""


class LockedOut(ResourceError):
    """The trial on the controller failed. `reason` is `login` or `permission`."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class SecurityChoice(DescribableResource):
    """The realm or the strategy. A subclass gives `slot`, `update` and `advice`."""

    slot: ClassVar[Literal["realm", "authorization"]]
    ways: ClassVar[tuple[str, ...]] = ("arguments", "config", "config_file")
    singleton = True

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    arguments: Sensitive = Field(
        None,
        description="The arguments, as a list in constructor order or as a nested mapping by "
        "name. In a mapping, an omitted argument keeps its live value.",
    )
    config: str | None = Field(
        None, description="The XML, as it appears in Jenkins' own `config.xml`."
    )
    config_file: InputFile | None = Field(None, description="A local file that contains the XML.")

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

    def home(self) -> Home:
        return Home(self.slot, BASES[self.slot], self.as_casc)

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return ["jenkins.securityRealm" if cls.slot == "realm" else "jenkins.authorizationStrategy"]

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, Read]]:
        source.jenkins.require_administer(f"exporting the {TYPES[cls.slot].replace('_', ' ')}")
        live = source.jenkins.bridge.ask(cls.reading())
        return [(cls.short_name(live), live)]

    @classmethod
    def entry(cls, source: Export, name: str, live: Read) -> dict[str, Any]:
        """By arguments, or by XML for a class that takes none."""
        type_name, arguments = TYPES[cls.slot], plain(source.jenkins.bridge, live["arguments"])
        entry: dict[str, Any] = {type_name: name}
        if "$xml" in arguments:
            return entry | {"config_file": source.file(f"{type_name}.xml", live["xml"] + "\n")}
        del arguments["$class"]

        def words(path: Path) -> list[str]:
            """A list mostly has one item, which needs no number."""
            return [type_name, *words_of(tuple(key for key in path if key != 0))]

        return Named(entry | {"arguments": arguments}, words) if arguments else entry

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        sealed = turn.jenkins.bridge.seal(Call("read", target=self.slot))
        return Undo([{family: "", "sealed": sealed}])

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        old = source.jenkins.bridge.unseal(kept["sealed"])
        return cls, {TYPES[cls.slot]: old["class"], "config": old["xml"]}

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        root = as_xml.live(connect().bridge.call("read", target=cls.slot)["xml"])
        return [config_xml.serialise(config_xml.tidy(root))] * len(kept)

    def check(self, files: Files) -> None:
        as_xml.declared(files, self.config, self.config_file)

    def given_arguments(self) -> Any:
        """The arguments as the class should get them."""
        return self.arguments

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        """Only beside other families does this save a request."""
        if not self.as_casc:
            return
        yield [self.reading(), PERMISSIONS, Call("plugins", checksums=[])]
        if self.arguments is not None:
            yield [self._as_in_casc(turn, turn.jenkins.bridge.ask(self.reading())).call]

    def _as_in_casc(self, turn: Turn, live: Read) -> Overlaid:
        known = self.lookup(self.name)
        declared = {"$class": known.class_name, **(self.arguments or {})}
        outline = not known.harmless(self.arguments or {}) or None
        return Overlaid(turn, self.home(), declared, live["arguments"], outline=outline)

    def live(self, turn: Turn, *also: Call) -> Read:
        """The live object. The calls in `also` travel with that request."""
        jenkins, known = turn.jenkins, self.lookup(self.name)
        jenkins.bridge.expect(self.reading(), *also)
        if (known.plugin or not known.harmless(None)) and not turn.declared("plugin"):
            jenkins.bridge.expect(Call("plugins", checksums=[]))
        jenkins.require_administer(f"managing the {self.slot}")
        if known.plugin:
            require_plugin(turn, known.plugin, f"'{self.name}'")
        read: Read = jenkins.bridge.ask(self.reading())
        return read

    def comparison(self, turn: Turn) -> Comparison:
        root = as_xml.declared(turn, self.config, self.config_file)
        if root is not None:
            return self._by_xml(turn, root)
        given = self.given_arguments()
        for place in places(type(self), {"arguments": given}):
            if is_secret(place.name, place.value):  # It may have been given by position.
                turn.conceal(place.value)
        known = self.lookup(self.name)
        exact = known.harmless(given or {})
        if self.as_casc and isinstance(given, dict | None):
            new = self._as_in_casc(turn, live := self.live(turn))
            return self._compared(turn, live, new, exact=exact, by_xml=False)
        return self._by_arguments(turn, known, given, exact=exact)

    def _by_xml(self, turn: Turn, root: Element) -> Comparison:
        for secret in config_xml.secret_texts(root):
            turn.conceal(secret)
        wanted = {"$xml": config_xml.serialise(root)}
        exact = self.lookup(root_class(root)).harmless(None)
        live = self.live(turn, call := self.home().building(wanted, outline=not exact or None))
        built = turn.jenkins.bridge.ask(call)
        named = self.lookup(self.name).class_name
        if "." in named and named != built["class"]:
            raise ResourceError(f"the XML is of {built['class']}, not of {named}; correct one")
        found = self.class_change(live, built)
        if exact:
            as_xml.check_kept(turn, root, built["xml"])
            found = self._differences(turn, live, built, by_xml=True)
        else:
            found += as_xml.changes(turn, root, None if found else live["xml"])
        return Comparison(found, wanted, built, live["digest"], exact=exact)

    def _by_arguments(self, turn: Turn, known: Known, given: Any, *, exact: bool) -> Comparison:
        """Unless `exact`, the object is only outlined, since its constructor may have effects."""
        home, bridge, outline = self.home(), turn.jenkins.bridge, not exact or None
        by_position = isinstance(given, list) and bool(given)
        named = {"$args": given} if by_position else given or {}
        defaults = {} if by_position else known.defaults
        whole = {"$class": known.class_name, **defaults, **named}
        new = Overlaid(turn, home, whole, None, outline=outline)
        # Mostly the declaration alone makes the live object, and one request proves it.
        live = self.live(turn, new.call)
        alone = bridge.batch([new.call])[0].ok
        if alone and not exact and (found := self.lookup(alone["class"])).harmless(given or {}):
            return self._by_arguments(turn, found, given, exact=True)  # It went by another name.
        is_live = known.class_name in (live["class"], live["symbol"]) or (
            alone is not None and alone["class"] == live["class"]
        )
        if is_live and (not given or (alone and new.answer.get("xml") == live["xml"])):
            return Comparison(built=live)
        if is_live and not by_position:
            own = {"$class": live["class"], **named}
            over_live = Overlaid(turn, home, own, live["arguments"], outline=outline)
            # Going through the getters writes their defaults out, which is best avoided.
            if not (exact and alone) or not same(bridge, new.built, over_live.built):
                new = over_live
        return self._compared(turn, live, new, exact=exact, by_xml=by_position)

    def _compared(
        self, turn: Turn, live: Read, new: Overlaid, *, exact: bool, by_xml: bool
    ) -> Comparison:
        if exact:
            new.warn_of_altered(unreadable=False)
        # An argument that has no getter shows only in the XML.
        by_xml = by_xml or not _names(new.built) >= _names(new.declared)
        built = new.answer | {"arguments": new.built}
        changes = self._differences(turn, live, built, by_xml=by_xml)
        changes = [one.hidden() if not exact and "$xml" in one.path else one for one in changes]
        return Comparison(changes, new.wanted, new.answer, live["digest"], exact=exact)

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry:
        found, live = self.comparison(turn), self.live(turn)
        if not found.changes and not source.whole:
            return entry
        if found.built["class"] == live["class"] and (
            own := self.with_live(turn, source, entry, found)
        ):
            return own
        rest = {key: value for key, value in entry.items() if key not in self.ways}
        name = next(iter(entry.values())) if found.built["class"] == live["class"] else None
        return rest | self.entry(source, name or self.short_name(live), live)

    def with_live(
        self, turn: Turn, source: Export, entry: Entry, found: Comparison
    ) -> Entry | None:
        """For a live object of the declared class. None if the entry must be written anew."""
        live, given = self.live(turn), entry.get("arguments")
        if (root := as_xml.declared(turn, self.config, self.config_file)) is not None:
            key = "config" if self.config_file is None else "config_file"
            return entry | {key: as_xml.adopted(turn, root, live["xml"])}
        if isinstance(given, list):
            if not found.changes:
                return entry
            if isinstance(given := self.given_arguments(), list):
                return None  # Only names can be matched with the live arguments.
        if "$xml" in live["arguments"]:
            return entry
        now = live["arguments"]
        harmless = self.lookup(self.name).harmless(now)
        owner = LiveObject(
            turn.jenkins.bridge, self.home(), now, whole=source.whole, harmless=harmless
        )
        arguments = owner.arguments(given or {}, found.built["arguments"], now)
        return entry | {"arguments": arguments} if arguments else entry

    def outcome(self, drift: Drift) -> Any:
        return drift.live.built.get("arguments") or None

    def drift(self, turn: Turn, live: Comparison | None) -> Drift | None:
        if (drift := super().drift(turn, live)) is None:
            return None
        plugins = drift.live.built["plugins"]
        return replace(drift, effects=next_start.switching(self.slot, plugins))

    def check_next_start(self, turn: Turn, comparison: Comparison) -> None:
        if plugins := comparison.built["plugins"]:
            installer_of(turn).forget()
            next_start.check_switch(self.slot, plugins, plugins_at_next_start(turn))

    def warn_of_next_start(self, turn: Turn) -> None:
        """For one that is as declared."""
        needed = next_start.live_needs(turn.jenkins.require_administer("managing security"))
        own = [(name, slot) for name, slot in needed if slot == self.slot]
        if own and (obstacle := next_start.first_obstacle(own, plugins_at_next_start(turn))):
            turn.warn(str(obstacle))

    def switch(self, turn: Turn, **wanted: Comparison) -> str | None:
        """Try the `realm`, the `authorization` or both, and keep them or raise `LockedOut`.

        If the realm's directory could not be reached, gives why. An API token works all the same.
        """
        connection = turn.jenkins.connection
        login = {"username": connection.username, "secret": connection.token}
        files = [
            file for slot, one in wanted.items() for file in look_up(slot, one.built["class"]).files
        ]
        try:
            answer = turn.jenkins.bridge.call(
                "secure",
                login=login if connection.has_login else None,
                secrets_from=next(iter(wanted)),
                files=files or None,
                as_casc=self.as_casc or None,
                if_unchanged=[{"target": slot, "digest": one.live} for slot, one in wanted.items()],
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

    def _differences(self, turn: Turn, live: Read, built: Read, *, by_xml: bool) -> list[Change]:
        found, digest = self.class_change(live, built), turn.jenkins.bridge.digest
        if (structured := self.structure(turn, live, built)) is not None:
            return found + structured
        found += argument_changes(live["arguments"], built["arguments"], digest(""))
        unseen = by_xml or "$xml" in built["arguments"]
        if not found and unseen and built.get("xml") not in (None, live["xml"]):
            trees = as_xml.live(built["xml"]), as_xml.live(live["xml"])
            found = config_xml.compare(*trees, digest=digest, keep=False, loaded=True)
        return found


def _names(value: Any) -> set[str]:
    """The names of all arguments, at any depth."""
    if isinstance(value, list):
        return set().union(*map(_names, value))
    if not isinstance(value, dict):
        return set()
    return {key.lower() for key in value if key[:1] != "$"}.union(*map(_names, value.values()))
