"""A declaration laid over a live Java object, and what the controller would make of that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from jenkins_cm.change import Change
from jenkins_cm.controller import Call
from jenkins_cm.controller.protocol import Answer
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.providers.describable.altered import altered
from jenkins_cm.resources.providers.describable.changes import argument_changes
from jenkins_cm.resources.providers.describable.overlay import (
    LACKING,
    afresh,
    or_unsaved,
    overlay,
    without_key,
)
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.values.places import places
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import has_digest

Described = dict[str, Any]
"""An object's arguments or fields, as docs/contributing/bridge.md describes them."""

AsCasc = Annotated[
    bool,
    Field(
        description="Read the values as Configuration as Code does: an omitted argument is reset "
        "to its default, and only a null argument keeps its live value."
    ),
]
OBSOLETE = frozenset(
    """adminAddress agentProtocols excludeClientIPFromCrumb myViewsTabBar
    vmargs""".split()  # noqa: SIM905
)
"""Keys that many files of Configuration as Code have, and that newer versions of Jenkins lack."""


def obsolete(key: str) -> str:
    return f"'{key}' is left out: Jenkins no longer has that setting"


@dataclass(frozen=True, slots=True)
class Home:
    """Where an object lives, which is also where its secrets are found."""

    target: str
    base: str | None = None
    """The class that a new one must have. None for the fields of the target itself."""
    as_casc: bool = False
    whole: bool = False
    """What is declared is all that it had, as in a backup, and takes nothing from the live one."""
    strict: bool = False
    """What is left out has its default, as with `as_casc`, but values are read as usual."""

    def building(self, value: Described, **options: Any) -> Call:
        """Makes the object, or converts the fields, and attaches nothing."""
        options |= {"secrets_from": self._secrets_for(value), "as_casc": self.as_casc or None}
        if self.base is None:
            return Call("get", target=self.target, values=value, **options)
        return Call("build", object=value, base=self.base, **options)

    def signature(self, name: str) -> Call:
        """Gives the class behind a name or symbol, and its parameters."""
        return Call("describe", **{"class": name, "base": self.base})

    def built(self, answer: Mapping[str, Any]) -> Described:
        described: Described = answer["arguments" if self.base else "declared"]
        return described

    def set(self, turn: Turn, values: Described, compared: Described, **more: Any) -> None:
        """Set fields of the target, while they are as `compared`. Raises `Stale` otherwise."""
        condition = {
            "target": self.target,
            "values": {name: compared[name] for name in values},
            "live_state": more.get("live_state"),
        } | ({"only": more["only"]} if "only" in more else {})
        turn.jenkins.bridge.call(
            "set",
            target=self.target,
            values=values,
            secrets_from=self._secrets_for(values),
            if_unchanged=[condition],
            as_casc=self.as_casc or None,
            **more,
        )

    def _secrets_for(self, value: Described) -> str | None:
        return self.target if any(has_digest(str(leaf)) for leaf in leaves(value)) else None


class Overlaid:
    """`options` are those of the bridge's `build`."""

    def __init__(
        self, turn: Turn, home: Home, declared: Described, live: Described | None, **options: Any
    ) -> None:
        self._turn, self.home, self.declared, self.live = turn, home, declared, live
        self._options = options
        # An outline has no defaults to compare, so there the live values must stand in.
        anew = (home.as_casc or home.strict) and not options.get("outline")
        self._afresh, self.wanted = anew or home.whole, declared
        if not home.whole:
            lacking = LACKING if home.as_casc else None
            self.wanted = afresh(declared, live, lacking) if anew else overlay(declared, live)
        self.call = home.building(self.wanted, **options)

    @cached_property
    def answer(self) -> dict[str, Any]:
        """Only now is it known which of the declared values are secrets."""
        bridge = self._turn.jenkins.bridge
        while (key := self._obsolete(got := bridge.batch([self.call])[0])) is not None:
            self._turn.warn(obsolete(key))
            self.declared, self.wanted = (without_key(v, key) for v in (self.declared, self.wanted))
            self.call = self.home.building(self.wanted, **self._options)
        answer: dict[str, Any] = got.value()
        if self.home.as_casc:
            for place in places(Resource, afresh(self.declared, self.live)):
                if place.value is LACKING:
                    self._turn.lacks(str(place))
        sealed = f"{answer.get('xml')} {self.home.built(answer)}"
        for text in leaves(self.declared) if has_digest(sealed) else ():
            if isinstance(text, str) and bridge.digest(text) in sealed:
                self._turn.conceal(text)
        return answer

    def _obsolete(self, answer: Answer) -> str | None:
        error = answer.error or {}
        key = error.get("name") if error.get("kind") == "unknown_field" else None
        found = (
            self.home.as_casc and key in OBSOLETE and without_key(self.wanted, key) != self.wanted
        )
        return key if found else None

    @cached_property
    def built(self) -> Described:
        saved = self.home.built(self.answer)
        unsaved = self.answer.get("unsaved")
        return or_unsaved(saved, unsaved, self.live) if unsaved and self.live else saved

    def changes(self) -> Iterator[Change]:
        """Only in the declared arguments: the others are the live ones, or defaults."""
        built = {k: v for k, v in self.built.items() if self._afresh or k in self.declared}
        return argument_changes(self.live, built, self._turn.jenkins.bridge.digest(""))

    def warn_of_altered(self, *, unreadable: bool = True) -> list[str]:
        """`unreadable`: also of what cannot be read back, unless the caller compares the XML."""
        turn, built = self._turn, self.built
        found = altered("", self.declared, built, turn.jenkins.bridge.digest(""))
        hide = turn.is_secret()
        warnings = [f"Jenkins {one.told(hide=hide)}" for one in found if one.readable or unreadable]
        for warning in warnings:
            turn.warn(warning)
        return warnings
