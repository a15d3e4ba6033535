"""Parts of an item of any plugin's class: declared by their arguments, and built by Jenkins.

Each edit is a generator. It yields the bridge calls that it is about to make, so that those of many
items can travel together.
"""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field

from jenkins_cm.config_xml import Element, parse, serialise
from jenkins_cm.config_xml.editing import entries, fill
from jenkins_cm.config_xml.table import java_name
from jenkins_cm.controller import Call
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.fields import Sensitive
from jenkins_cm.resources.providers.describable.overlaid import Described, Home, Overlaid
from jenkins_cm.resources.providers.xml.declaration import Config
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.values.shorthand import Filled
from jenkins_cm.scalars import truth

T = TypeVar("T")
Rounds: TypeAlias = Generator[list[Call], None, T]
_PLACES = ("repo", "project", "remote", "url")


class ByClass(Attributes):
    """An object of any class."""

    kind: Filled = Field(description="A symbol, such as `github`, or a class.")
    arguments: dict[str, Sensitive] = Field(
        {},
        description="The arguments, written as in Configuration as Code. An omitted argument "
        "keeps its live value, unless the entry is `strict`.",
    )

    @property
    def place(self) -> dict[str, str]:
        """The arguments that say where its repositories are, and so tell it from others."""
        texts = sorted(pair for pair in self.arguments.items() if isinstance(pair[1], str))
        return {name: text for name, text in texts if any(w in name.lower() for w in _PLACES)}

    def is_at(self, live: Element | None) -> bool:
        found = {each.tag: each.text for each in entries(live)}
        return bool(self.place) and self.place.items() <= found.items()

    def warn_if_no_traits(self, turn: Turn) -> None:
        """For a new source."""
        if "traits" not in self.arguments:
            turn.warn(f"a new {self.kind} source with no `traits` may find nothing")


def _switched(value: Any) -> Any:
    meant = truth(str(value)) if isinstance(value, str | bool) else None
    return value if meant is None else meant and {}


ArgumentsOrFalse = Annotated[
    dict[str, Sensitive] | Literal[False] | None,
    BeforeValidator(_switched, json_schema_input_type=dict[str, Any] | bool | None),
]


@dataclass(frozen=True, slots=True)
class Objects:
    """For one item. `path` is that of the live one, where its secrets are."""

    config: Config
    path: str
    replaced: Element | None = None
    """The live config of a strict item, whose objects go into a new one and are built afresh."""

    def live_in(self, holder: Element) -> list[Element]:
        """The live objects of a list."""
        if self.replaced is None:
            return entries(holder)
        return entries(self.replaced.find(holder.getroottree().getelementpath(holder)))

    def class_of(self, base: str, kind: str) -> Rounds[str]:
        jenkins = self.config.turn.jenkins
        jenkins.require_administer(f"building '{kind}' from its arguments")
        yield [call := self._home(base).signature(kind)]
        return str(jenkins.bridge.ask(call)["class"])

    def made(self, base: str, declared: Described, live: Element | None) -> Rounds[Element]:
        """The live element itself, if it has what is declared."""
        turn, home, old = self.config.turn, self._home(base), None
        if live is not None:
            yield [call := home.building({"$xml": serialise(live, declaration=False)})]
            old = turn.jenkins.bridge.ask(call)["arguments"]
        overlaid = Overlaid(turn, home, declared, old, sealed=True)
        yield [overlaid.call]
        self.config.remarks += overlaid.warn_of_altered()
        if live is not None and not any(overlaid.changes()):
            return live
        return parse(overlaid.answer["sealed_xml"], declared["$class"])

    def set_list(self, base: str, holder: Element, items: Sequence[ByClass]) -> Rounds[None]:
        """Make these the whole of a list."""
        left, wanted = self.live_in(holder), []
        for item in items:
            name = yield from self.class_of(base, item.kind)
            alike = [each for each in left if java_name(each.tag) == name]
            free = (each for each in alike if not any(other.is_at(each) for other in items))
            if (live := next(filter(item.is_at, alike), next(free, None))) is not None:
                left.remove(live)
            wanted.append((yield from self.made(base, {"$class": name, **item.arguments}, live)))
        fill(holder, wanted)

    def set_each(self, base: str, holder: Element, items: Mapping[str, Any]) -> Rounds[None]:
        """In a list that has one object of a class. Those of other classes stay."""
        for kind, arguments in items.items():
            if arguments is None:
                continue
            name = yield from self.class_of(base, kind)
            live = next(
                (each for each in self.live_in(holder) if java_name(each.tag) == name), None
            )
            at = holder.index(live) if live is not None and live in holder else len(holder)
            if arguments is False:
                del holder[at : at + 1]
            else:
                holder[at : at + 1] = [
                    (yield from self.made(base, {"$class": name, **arguments}, live))
                ]

    def _home(self, base: str) -> Home:
        return Home(f"item:{self.path}", base, strict=self.replaced is not None)
