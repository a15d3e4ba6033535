"""Named XML documents that are few enough to share one file: nodes, and global settings."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node, document, parse

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins


class Shelf:
    def __init__(self, jenkins: Jenkins, name: str) -> None:
        self._jenkins = jenkins
        self._name = name
        self._stored: dict[str, str] = jenkins.home.read(name) or {}
        self._loaded: dict[str, Node] = {}
        for key in self._stored:
            self.reload(key)

    def reload(self, key: str) -> None:
        """Memory changes first, so after a failed save it is ahead of the disk until this."""
        self._loaded.pop(key, None)
        if key in self._stored:
            # What a missing plugin saved stays on disk, and is back when the plugin is.
            with suppress(JavaException):
                self.assume(key, parse(self._stored[key]))

    def get(self, key: str) -> Node | None:
        return self._loaded.get(key)

    def is_saved(self, key: str) -> bool:
        return key in self._stored

    def items(self) -> list[tuple[str, Node]]:
        return sorted(self._loaded.items())

    def assume(self, key: str, node: Node) -> Node:
        """Hold a document in memory without saving it."""
        loaded = self._loaded[key] = self._jenkins.load(node)
        return loaded

    def put(self, key: str, node: Node) -> None:
        self._store(self._stored | {key: document(self.assume(key, node))})

    def delete(self, key: str) -> None:
        del self._loaded[key]
        self._store({name: xml for name, xml in self._stored.items() if name != key})

    def _store(self, documents: dict[str, str]) -> None:
        self._jenkins.home.write(self._name, documents)
        self._stored = documents
