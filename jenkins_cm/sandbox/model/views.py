"""Views live in their owner's configuration: the controller's, or a folder's."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.classes.folders import view_owner
from jenkins_cm.sandbox.model.failures import Failure, JavaException
from jenkins_cm.sandbox.model.items import FOLDER, Item, good_name
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.names import caseless
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.table import class_of


class Views:
    def __init__(self, jenkins: Jenkins, owner: Item) -> None:
        self._jenkins = jenkins
        self._owner = owner
        self._config = owner.config() if owner.parent else jenkins.config.copy()
        self._holder = self._config.child("folderViews") if owner.parent else self._config
        self._views = self._holder.child("views")

    def all(self) -> list[Node]:
        return sorted(self._views.children, key=lambda view: view.value("name") or "")

    def get(self, name: str) -> Node | None:
        """Without its owner, as it is served. Unlike an item's, its name is case-sensitive."""
        found = next((view.copy() for view in self.all() if view.value("name") == name), None)
        if found:
            found.remove("owner")
        return found

    def is_primary(self, name: str) -> bool:
        named = self.get(self._holder.value("primaryView") or "")
        return all(each.value("name") == name for each in ([named] if named else self.all()[:1]))

    def create(self, name: str, view: Node) -> None:
        name = good_name(name)
        if self.get(name):
            raise Failure(f'A view already exists with the name "{name}"')
        if (known := class_of(view)) and known.on_create:
            known.on_create(view)
        self._put(name, view)

    def update(self, name: str, view: Node) -> None:
        if (old := self.get(name)) and old.tag != view.tag:
            raise JavaException("java.io.IOException", f"Expecting view type: {old.tag}")
        self._put(name, view)

    def delete(self, name: str) -> None:
        if len(self._views.children) == 1:
            raise JavaException("java.lang.IllegalStateException", "Cannot delete last view")
        self._save(name)

    def rename_member(self, old: str, new: str | None) -> None:
        """Names are relative to the owner. With no new name, the item is forgotten."""
        for view in self.all():
            members = view.find("jobNames") or Node("jobNames")
            affected = [each for each in members.children if f"{each.text}/".startswith(f"{old}/")]
            for each in affected:
                if new is None:
                    members.children.remove(each)
                else:
                    each.text = new + (each.text or "").removeprefix(old)
            if affected:
                self._put(view.value("name") or "", view)

    def items_in(self, view: Node) -> list[Item]:
        if view.tag != "hudson.model.ListView":
            return self._owner.sorted_children()
        recurse = view.value("recurse") == "true"
        candidates = self._owner.descendants() if recurse else self._owner.sorted_children()
        named = {caseless(each.text or "") for each in view.all("jobNames/string")}
        pattern = re.compile(view.value("includeRegex") or "")
        by_name = {item.full_name.removeprefix(_prefix(self._owner)): item for item in candidates}
        return [
            item
            for name, item in by_name.items()
            if caseless(name) in named or pattern.fullmatch(name)
        ]

    def _put(self, name: str, view: Node) -> None:
        view.put(Node("name", name))
        view.remove("owner")
        view.children += [view_owner()] if self._owner.parent else []
        self._save(name, self._jenkins.load(view, "view"))

    def _save(self, name: str, *replacement: Node) -> None:
        others = [each for each in self._views.children if each.value("name") != name]
        self._views.children = [*others, *replacement]
        if self._owner.parent is None:
            self._jenkins.configure(self._views)
        elif self._owner.java_class == FOLDER:
            self._owner.save(self._config)
        else:
            raise JavaException("java.lang.UnsupportedOperationException", "Views are computed")


def _prefix(group: Item) -> str:
    return f"{group.full_name}/".lstrip("/")


def follow(jenkins: Jenkins, parent: Item, old: str, new: str | None) -> None:
    """List views above an item follow it from one full name to another, while they can see it."""
    for group in (jenkins.items.root, *parent.lineage):
        prefix = _prefix(group)
        inside = new.removeprefix(prefix) if new and new.startswith(prefix) else None
        Views(jenkins, group).rename_member(old.removeprefix(prefix), inside)
