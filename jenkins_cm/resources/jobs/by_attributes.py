"""An item that is described by attributes, and not by its XML."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, ClassVar, cast

from lxml import etree
from pydantic import Field

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, compare, contents, mask, serialise
from jenkins_cm.config_xml.editing import drop, entries, part, put, remove, text_at
from jenkins_cm.config_xml.merging import without_jenkinsfile_parts
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.controller import Call
from jenkins_cm.errors import ResourceError, check_all
from jenkins_cm.resources.base import Drift
from jenkins_cm.resources.folders import effects
from jenkins_cm.resources.jobs import preview
from jenkins_cm.resources.jobs.exporting import own_part
from jenkins_cm.resources.jobs.item import ItemResource
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.jobs.parts.objects import ArgumentsOrFalse, Objects, Rounds
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.values.pulling import Entry, Found, Laying, brief


class ItemByAttributes(ItemResource):
    """One set of edits makes a new item out of an empty document, and amends a live one.

    A `strict` one is not amended: the config of a new one is the whole truth, as a job's XML is.
    """

    root_tag: ClassVar[str]
    property_class: ClassVar[str] = "com.cloudbees.hudson.plugins.folder.AbstractFolderProperty"
    own_properties: ClassVar[tuple[str, ...]] = ()
    """The tags of the properties that have attributes of their own."""

    description: str | None = Field(None, description="The description on the item's page.")
    display_name: str | None = Field(
        None, description='The name shown in the web UI, or `""` for none.'
    )
    properties: dict[str, ArgumentsOrFalse] = Field(
        {},
        description="Properties from any plugin, by symbol or class. Give each property its "
        "arguments, or `false` to remove it. Other properties are kept, unless `strict` is set. "
        "Needs Overall/Administer.",
    )

    def edit(self, files: Files, root: Element) -> None:
        """Set the attributes of the subclass, and whatever an item of its type cannot lack."""

    def undeclared_core(self) -> tuple[str, str] | None:
        """If the entry leaves out what the item builds: that part's tag, and what would give it."""
        return None

    def build_objects(self, objects: Objects, root: Element) -> Rounds[None]:
        """After `edit`: set the parts that only the controller can make."""
        yield from objects.set_each(self.property_class, part(root, "properties"), self.properties)

    def declared_xml(self, files: Files) -> str:
        return serialise(self._edited(files, etree.Element(self.root_tag)))

    def declared_kind(self, files: Files) -> Element:
        return etree.Element(self.root_tag)

    def amend(self, config: Config, live: Element, name: str) -> Element:
        root = deepcopy(config.tree) if self.strict else self._edited(config.turn, live)
        return self._with_objects(self._objects(config, name, live), root)

    def keeps_additions(self) -> bool:
        return self.strict

    def attach(self, config: Config, root: Element, live: LiveConfig | None) -> None:
        if live is None:
            self._with_objects(Objects(config, self.name), root)
        super().attach(config, root, live)

    def questions(self, config: Config, live: LiveConfig | None) -> Iterator[list[Call]]:
        if live is None:
            yield from self.build_objects(Objects(config, self.name), deepcopy(config.tree))
        elif live.xml is not None and not config.holding_receipt(live):
            before = live.parsed()
            root = deepcopy(config.tree) if self.strict else before
            yield from self.build_objects(self._objects(config, live.name, before), root)
        yield from super().questions(config, live)

    def previewed(self, config: Config) -> list[Change]:
        if self.secrets:  # They are placed by XPath, so only the XML tells where they are.
            shown = super().previewed(config)
        else:
            objects = LiveObjects(config.turn.jenkins, self.name, by_class=False)
            attributes = brief(self.described(mask(config.tree), objects))
            shown = list(preview.of_attributes(attributes))
        with suppress(ResourceError):  # `preflight` reports it, along with any other fault.
            shown += self._built_parts(config)
        return shown

    def _built_parts(self, config: Config) -> list[Change]:
        """The parts given by class, as the controller builds them: it knows which are secrets."""
        objects = Objects(config, self.name)
        if next(self.build_objects(objects, deepcopy(config.tree)), None) is None:
            return []
        built, others = self._with_objects(objects, deepcopy(config.tree)), contents(config.tree)
        paths = {each.path for each in others}
        return [each for each in preview.of_xml(config, built) if each.path not in paths]

    def preflight(self, turn: Turn, drift: Drift) -> None:
        check_all(
            lambda: super(ItemByAttributes, self).preflight(turn, drift),
            lambda: drift.action == "create" and Config(self, turn).to_create(),
            lambda: self._refuse_emptying(drift),
        )

    def _refuse_emptying(self, drift: Drift) -> None:
        """A manifest that is strict as a whole may have an entry that only sets `enable`."""
        if self.strict and (core := self.undeclared_core()):
            tag, attributes = core
            if any(change.path.partition("/")[0] == tag for change in drift.changes):
                raise ResourceError(
                    f"it is strict, and would be left with nothing to build; give {attributes}, "
                    "or set `strict: false` to keep what the entry leaves out"
                )

    def _objects(self, config: Config, name: str, live: Element) -> Objects:
        return Objects(config, name, live if self.strict else None)

    def _with_objects(self, objects: Objects, root: Element) -> Element:
        for calls in self.build_objects(objects, root):
            objects.config.turn.jenkins.bridge.expect(*calls)
        return root

    def _edited(self, files: Files, live: Element) -> Element:
        put(live, "description", self.description)
        if self.display_name is not None:
            name = self.display_name.strip()
            put(live, "displayName", name)
            if not name:
                drop(live, "displayName")  # An empty one would be shown as the name.
        part(live, "properties")
        self.edit(files, live)
        return live

    # From a config back to attributes: for `pull`, a typed export and the preview

    @classmethod
    def described(cls, root: Element, objects: LiveObjects) -> Found:
        """The attributes that would make this config, which must be `migrated`."""
        properties = entries(root.find("properties"))
        return Found.of(
            {
                "display_name": text_at(root, "displayName"),
                "description": text_at(root, "description"),
                "enable": effects.is_enabled(root),
                **(own := cls.own_attributes(root, objects)),
                "properties": objects.properties(
                    cls.property_class, properties, cls.own_properties
                ),
            },
            enable=True,
        ).like(own)

    @classmethod
    def own_attributes(cls, root: Element, objects: LiveObjects) -> Found:
        return Found({})

    def with_live_config(self, entry: Entry, now: XmlComparison, source: Export) -> Entry:
        if now.wanted is None:
            return entry
        jenkins, name, whole = source.jenkins, now.live.name, source.whole

        def described(root: Element) -> Found:
            named = entry.get("properties") or ()
            objects = LiveObjects(jenkins, name, named, whole=whole, strict=self.strict)
            return self.described(own_part(migrated(root)), objects)

        was, live = described(now.reconciled()[0]), described(now.root)
        if whole:
            live.said &= described(without_jenkinsfile_parts(now.root)).said
            if self.typed_attributes(source, name, own_part(deepcopy(now.root))) is None:
                source.warn(
                    "its config has settings that these attributes cannot express, and those are "
                    "not pulled; to keep them, remove the entry and pull it again, as XML"
                )
        laying = Laying(jenkins.bridge.digest if jenkins.administer else None, whole)
        if "enable" in entry:
            was["enable"] = live["enable"]  # It is compared apart from the XML.
        return dict(laying.laid_in(entry, was, live))

    @classmethod
    def typed_attributes(cls, source: Export, name: str, live: Element) -> dict[str, Any] | None:
        """None unless a new item with these attributes would be the live one again."""
        rest, objects = migrated(live), LiveObjects(source.jenkins, name, whole=True)
        attributes: dict[str, Any] = brief(cls.described(rest, objects))
        remove(objects.reproducible())
        others = brief(cls.described(rest, LiveObjects(source.jenkins, name, by_class=False)))
        try:
            cls.model_validate({"name": name, **attributes})
            new = cls.model_validate({"name": name, **others})
            made = new._edited(cast("Files", None), etree.Element(live.tag))  # It names no file.
        except (ValueError, ResourceError):
            return None
        if not others.get("enable", True):
            put(made, "disabled", True)
        differs = compare(made, rest, ignore=["actions"], keep=False)
        return None if differs else attributes
