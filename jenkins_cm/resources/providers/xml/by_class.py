"""A view or node that may also be declared by its class and arguments, and built by Jenkins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, parse, serialise
from jenkins_cm.config_xml.table import xml_name
from jenkins_cm.controller import Call
from jenkins_cm.resources.base import Drift, Managed
from jenkins_cm.resources.fields import Sensitive
from jenkins_cm.resources.providers.describable.changes import casc_name, class_label
from jenkins_cm.resources.providers.describable.overlaid import AsCasc, Home, Overlaid
from jenkins_cm.resources.providers.describable.pulling import LiveObject, with_live_object
from jenkins_cm.resources.providers.xml.by_attributes import XmlOrAttributes
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.values.pulling import Entry

_OWN = ("kind", "arguments", "as_casc")
_NAMING = ("name", "nodeName")


class XmlAttributesOrClass(XmlOrAttributes):
    """By class it is compared argument by argument, and written as the XML that Jenkins builds."""

    base_class: ClassVar[str]

    kind: str | None = Field(
        None,
        description="A symbol or class, to declare it with `arguments` instead of the attributes. "
        "Needs Overall/Administer.",
    )
    arguments: dict[str, Sensitive] = Field(
        {}, description="With `kind`: the arguments, written as in Configuration as Code."
    )
    as_casc: AsCasc = False

    @model_validator(mode="after")
    def _class_alone(self) -> Self:
        if self.kind is None and self.arguments:
            raise ValueError("`arguments` need `kind`")
        if self.kind and (self.by_xml or self._attributes):
            other = self._attributes[0] if self._attributes else "config"
            raise ValueError(f"give either `kind` with its arguments, or '{other}'")
        if self.kind and (self.ignore or self.secrets):
            raise ValueError("`ignore` and `secrets` are for XML, and do not go with `kind`")
        return self

    @property
    def _attributes(self) -> list[str]:
        return [name for name in super()._attributes if name not in _OWN]

    @property
    def is_complete(self) -> bool:
        return self.kind is None and super().is_complete

    @classmethod
    def _describing(cls, name: str) -> Call:
        return Call("read", target=cls.bridge_target(name), describe=True)

    def _overlaid(self, turn: Turn, live: LiveConfig | None) -> Overlaid:
        jenkins = turn.jenkins
        jenkins.require_administer(f"building '{self.kind}' from its arguments")
        read = live and jenkins.bridge.ask(self._describing(live.name))
        home = Home(
            self.bridge_target(self.name), self.base_class, self.as_casc, strict=self.strict
        )
        declared = {"$class": self.kind, **self.arguments, "name": self.name.rpartition("/")[2]}
        return Overlaid(turn, home, declared, read["arguments"] if read else None, sealed=True)

    def _as_xml(self, turn: Turn, live: LiveConfig | None) -> Self:
        answer = self._overlaid(turn, live).answer
        root = parse(answer["sealed_xml"], self.name)
        if root.tag != self.root_tag:  # Only Jenkins' own config.xml has aliases such as listView.
            root.tag = xml_name(answer["class"])
        return self.model_copy(update={"kind": None, "arguments": {}, "config": serialise(root)})

    def questions(self, config: Config, live: LiveConfig | None) -> Iterator[list[Call]]:
        if self.kind is None:
            yield from super().questions(config, live)
            return
        if live:
            yield [self._describing(live.name)]
        yield [self._overlaid(config.turn, live).call]

    def declared_kind(self, files: Files) -> Element | None:
        return None if self.kind else super().declared_kind(files)

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        return Managed.drift(self, turn, live) if self.kind else super().drift(turn, live)

    def compare(self, turn: Turn, live: LiveConfig | None) -> Sequence[Change]:
        if self.kind is None:
            return super().compare(turn, live)
        (overlaid := self._overlaid(turn, live)).warn_of_altered()
        old, new = class_label(overlaid.live), class_label(overlaid.built)
        found = [change for change in overlaid.changes() if change.path not in _NAMING]
        return [Change("kind", old, new)] * (old != new) + found

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if self.kind is None or drift.action == "delete":
            super().preflight(turn, drift)
        else:
            self._as_xml(turn, drift.live).preflight(turn, drift)

    def create(self, turn: Turn) -> None:
        XmlOrAttributes.create(self._as_xml(turn, None) if self.kind else self, turn)

    def update(self, turn: Turn, live: LiveConfig, changes: Sequence[Change]) -> None:
        XmlOrAttributes.update(self._as_xml(turn, live) if self.kind else self, turn, live, changes)

    def with_live(self, turn: Turn, source: Export, entry: Entry, live: LiveConfig) -> Entry:
        if self.kind is None:
            return super().with_live(turn, source, entry, live)
        return with_live_object(entry, source, self._overlaid(turn, live), _NAMING)

    @classmethod
    def entry(cls, source: Export, name: str, live: Element) -> Entry | None:
        if not source.as_casc:
            return super().entry(source, name, live)
        bridge = source.jenkins.bridge
        home = Home(cls.bridge_target(name), cls.base_class, as_casc=True)
        found = bridge.ask(cls._describing(name))["arguments"]
        arguments = LiveObject(bridge, home, found, whole=True).brief_arguments(found, _NAMING)
        return {cls.family: name, "kind": casc_name(found), "arguments": arguments}
