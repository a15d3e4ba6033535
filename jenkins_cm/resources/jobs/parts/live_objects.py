"""The parts of a live item that only their class and arguments can say."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.normal import is_noise, normal
from jenkins_cm.config_xml.table import java_name, rules_at
from jenkins_cm.controller import Controller
from jenkins_cm.resources.providers.describable.changes import class_label
from jenkins_cm.resources.providers.describable.overlaid import Home
from jenkins_cm.resources.providers.describable.overlay import names_class
from jenkins_cm.resources.providers.describable.pulling import LiveObject, ObjectPart
from jenkins_cm.resources.values.pulling import UNSAYABLE, Found


class LiveObjects:
    """For one item. `named` are the properties that its entry has, as that spells them."""

    def __init__(
        self,
        jenkins: Controller,
        path: str,
        named: Collection[str] = (),
        *,
        whole: bool = False,
        strict: bool = False,
        by_class: bool = True,
    ) -> None:
        self._can_read, self._strict = by_class and jenkins.administer, strict
        self._jenkins, self._path, self._named, self._whole = jenkins, path, named, whole
        self._read: list[tuple[Element, Home, LiveObject]] = []

    def read(self, base: str, element: Element) -> LiveObject | None:
        """None if it has no arguments that this login can learn."""
        if not self._can_read:
            return None
        bridge, home = self._jenkins.bridge, Home(f"item:{self._path}", base, strict=self._strict)
        xml = config_xml.serialise(element, declaration=False)
        (answer,) = bridge.batch([home.building({"$xml": xml})])
        if answer.error or "$xml" in answer.ok["arguments"]:
            return None
        found = LiveObject(bridge, home, answer.ok["arguments"], whole=self._whole)
        self._read.append((element, home, found))
        return found

    def listed(self, base: str, elements: Iterable[Element]) -> Any:
        found = [self.read(base, element) for element in elements]
        return [by_class(one, one.live) for one in found if one] if all(found) else UNSAYABLE

    def properties(self, base: str, elements: Iterable[Element], taken: Collection[str]) -> Found:
        """One that the entry names and the item lacks is false. Those `taken` have attributes."""
        values: dict[str, Any] = dict.fromkeys(self._named, False)
        said: list[str] = []
        for element in elements:
            wanted = self._named or ((self._whole or self._strict) and element.tag not in taken)
            if wanted and (one := self.read(base, element)):
                own = (name for name in self._named if names_class(name, one.live))
                key = next(own, class_label(one.live) or java_name(element.tag))
                values[key] = ObjectPart(one, one.live, ())
                idle = rules_at(element).idle and not normal(element).children
                said += [] if idle or is_noise(element) or element.tag in taken else [key]
        return Found(values, said)

    def reproducible(self) -> list[Element]:
        """Those of the elements read whose arguments would build the very same again."""
        found = []
        for element, home, one in self._read:
            spelt = one.spelling and {"$class": one.live["$class"], **one.brief_arguments(one.live)}
            answer = self._jenkins.bridge.batch([home.building(spelt)])[0].ok if spelt else None
            if answer and answer.get("xml"):
                rebuilt = config_xml.parse(answer["xml"], self._path)
                found += [] if config_xml.compare(rebuilt, element, keep=False) else [element]
        return found


def by_class(owner: LiveObject, live: dict[str, Any], skip: Collection[str] = ()) -> Found:
    return Found.of({"kind": class_label(live), "arguments": ObjectPart(owner, live, skip)})
