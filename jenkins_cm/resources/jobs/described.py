"""An item's config read back as the attributes that would make it."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, ClassVar

from lxml import etree

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import entries, put, remove, text_at
from jenkins_cm.config_xml.merging import without_jenkinsfile_parts
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.jobs.exporting import own_part
from jenkins_cm.resources.jobs.item import ItemResource
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.pulling import Entry, Found, Laying, brief


class DescribedItem(ItemResource):
    """For `pull`, and for an export in the typed forms."""

    root_tag: ClassVar[str]
    property_class: ClassVar[str]
    own_properties: ClassVar[tuple[str, ...]] = ()
    """The tags of the properties that attributes of their own say."""

    @classmethod
    def described(cls, root: Element, objects: LiveObjects) -> Found:
        """Of a `migrated` config."""
        properties = entries(root.find("properties"))
        return Found.of(
            {
                "display_name": text_at(root, "displayName"),
                "description": text_at(root, "description"),
                "enable": text_at(root, "disabled").strip() != "true",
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
        remove(objects.exactly_said())
        others = brief(cls.described(rest, LiveObjects(source.jenkins, name, by_class=False)))
        try:
            cls.model_validate({"name": name, **attributes})
            made = cls.model_validate({"name": name, **others}).config_from(etree.Element(live.tag))
        except (ValueError, ResourceError):
            return None
        if not others.get("enable", True):
            put(made, "disabled", True)
        differs = config_xml.compare(made, rest, ignore=["actions"], keep=False)
        return None if differs else attributes

    def config_from(self, empty: Element) -> Element:
        """For one that names no file."""
        raise NotImplementedError
