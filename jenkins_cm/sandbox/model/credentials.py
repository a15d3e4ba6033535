"""A store of credentials: the system's, or a folder's, which is part of the folder's XML."""

from __future__ import annotations

from jenkins_cm.sandbox.classes.credentials import DOMAIN, FOLDER_STORE, SYSTEM_STORE
from jenkins_cm.sandbox.model.items import Item
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.xstream.markup import Node

GLOBAL = "_"


class Domain:
    def __init__(self, entry: Node) -> None:
        self.entry = entry
        self.name = entry.value(f"{DOMAIN}/name") or GLOBAL
        lists = (child for child in entry.children if child.tag != DOMAIN)
        self.credentials = (next(lists, None) or entry.child("list")).children

    def get(self, id: str | None) -> Node | None:
        return next((each for each in self.credentials if each.value("id") == id), None)

    def replace(self, old: Node, new: Node) -> None:
        self.credentials[self.credentials.index(old)] = new

    def define(self, definition: Node) -> None:
        self.entry.remove(DOMAIN)
        self.entry.children.insert(0, definition)


class Store:
    """A copy to edit. Nothing is kept until `save`."""

    def __init__(self, jenkins: Jenkins, owner: Item) -> None:
        self._jenkins = jenkins
        self._owner = owner
        if owner.parent:
            self._config = owner.config()
            properties = self._config.child("properties")
            holder = properties.find(FOLDER_STORE) or properties.put(
                jenkins.load(Node(FOLDER_STORE))
            )
        else:
            self._config = holder = jenkins.setting(SYSTEM_STORE).copy()
        self.holder = holder
        self._entries = holder.child("domainCredentialsMap").children

    def domains(self) -> list[Domain]:
        return [Domain(entry) for entry in self._entries]

    def domain(self, name: str) -> Domain | None:
        return next((each for each in self.domains() if each.name == name), None)

    def add(self, definition: Node) -> None:
        self._entries.append(Node("entry", children=[definition, Node("list")]))

    def remove(self, domain: Domain) -> None:
        self._entries.remove(domain.entry)

    def save(self) -> None:
        if self._owner.parent:
            self._owner.save(self._config)
        else:
            self._jenkins.settings.put(SYSTEM_STORE, self._config)
