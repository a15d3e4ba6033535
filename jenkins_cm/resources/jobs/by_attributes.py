"""What `folder`, `pipeline` and `multibranch` share: an item that is described by attributes."""

from __future__ import annotations

from typing import ClassVar

from lxml import etree
from pydantic import Field

from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.config_xml.editing import drop, part, put
from jenkins_cm.resources.jobs.item import ItemResource
from jenkins_cm.resources.providers.xml.declaration import Config
from jenkins_cm.resources.turn import Files


class ItemByAttributes(ItemResource):
    """One set of edits makes a new item out of an empty document, and amends a live one."""

    root_tag: ClassVar[str]

    description: str | None = Field(None, description="Shown on its page.")
    display_name: str | None = Field(None, description='Shown in place of its name; `""` for none.')

    def edit(self, files: Files, root: Element) -> None:
        """Set the attributes of the subclass, and whatever an item of its type cannot lack."""

    def declared_xml(self, files: Files) -> str:
        return serialise(self._edited(files, etree.Element(self.root_tag)))

    def declared_kind(self, files: Files) -> Element:
        return etree.Element(self.root_tag)

    def amend(self, config: Config, live: Element) -> Element:
        return self._edited(config.turn, live)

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
