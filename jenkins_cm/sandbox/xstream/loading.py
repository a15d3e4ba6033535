"""Load XML into Jenkins' classes and back: what a save, or a read from memory, does to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from jenkins_cm.sandbox.model.cipher import Cipher
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node, parse
from jenkins_cm.sandbox.xstream.schema import FREE, Field, JavaClass, class_name
from jenkins_cm.sandbox.xstream.table import class_name_of, class_of, known_classes

_ALIASES = (
    "string",
    "int",
    "long",
    "boolean",
    "null",
    "entry",
    "list",
    "a",
    "pendingScript",
    "jdk",
)
Provider = Callable[[str], str | None]
"""For a class: `plugin@version`, the empty string for Jenkins' own, None when it is missing."""


@dataclass(slots=True)
class Loader:
    provider: Provider
    cipher: Cipher
    attached: bool = True
    """False for the serialiser alone, with none of what an item does when it joins the tree."""
    _root: str = ""

    def load(self, node: Node, role: str | None = None) -> Node:
        """Only at the root is a missing class an error. Further in, it is dropped silently."""
        known = class_of(node)
        self._root = class_name_of(node)
        if known and known.on_load and self.attached:
            node = replace(self, attached=False).load(node)
            known.on_load(node)
        loaded = self._object(node.copy(), self._root, "")  # A migration edits in place.
        if loaded is None:
            raise JavaException(
                "com.thoughtworks.xstream.mapper.CannotResolveClassException", self._root
            )
        if role and known and known.role != role:
            raise JavaException("java.lang.ClassCastException", f"{self._root} is no {role}")
        return loaded

    def _object(self, node: Node, name: str, enclosing: str) -> Node | None:
        known = known_classes().get(name)
        plugin = self.provider(known.name if known else name)
        if plugin is None:
            return None
        tag = known.tag if known and class_name(node.tag) == known.name else node.tag
        loaded = Node(tag, attributes=_without_plugin(node))
        if "reference" in node.attributes:
            return loaded
        if plugin and (known is None or known.stamped):
            # XStream names a plugin only where it differs from the nearest one further out.
            if plugin != enclosing:
                loaded.attributes["plugin"] = plugin
            enclosing = plugin
        if known and known.recorded:
            each = (self._field(c, known.fields.get(c.tag, FREE), enclosing) for c in node.children)
            loaded.children += filter(None, each)
        elif known:
            self._fields(node, known, loaded, enclosing)
            if known.vital and loaded.find(known.vital) is None:
                return None
        else:
            self._content(node, loaded, enclosing)
        return loaded

    def _fields(self, node: Node, known: JavaClass, loaded: Node, enclosing: str) -> None:
        if known.migrate:
            known.migrate(node)
        given = {child.tag: child for child in node.children}
        for name, kind in known.fields.items():
            if kind.repeated:
                each = (self._field(child, kind, enclosing) for child in node.all(name))
                loaded.children += filter(None, each)
                continue
            value = self._field(given[name], kind, enclosing) if name in given else None
            late = known.role == "item" and kind.kind in ("list", "object")
            if value is None and kind.default is not None and (self.attached or not late):
                value = self._default(name, kind, enclosing)
            if value:
                loaded.children.append(value)

    def _field(self, node: Node, kind: Field, enclosing: str) -> Node | None:
        text = node.text or ""
        if kind.recorded and kind.kind not in ("secret", "bytes"):
            if "." in (name := node.attributes.get("class", "")):
                return self._object(node, name, enclosing)
            if kind.kind == "object" and not name and kind.type in known_classes():
                return self._object(node, kind.type, enclosing)
            loaded = Node(node.tag, attributes=_without_plugin(node))
            self._content(node, loaded, enclosing)
            return loaded
        match kind.kind:
            case "text":
                return Node(node.tag, text)
            case "flag":
                return Node(node.tag, str(text.lower() == "true").lower())
            case "number":
                is_number = re.fullmatch(r"[-+]?[0-9]{1,19}", text)
                return Node(node.tag, str(int(text))) if is_number else None
            case "secret":
                return Node(node.tag, self.cipher.as_secret(text))
            case "bytes":
                return Node(node.tag, self.cipher.as_secret_bytes(text))
            case "owner":
                return None
            case "list":
                items = (self._free(each, enclosing) for each in node.children if _is_class(each))
                return Node(node.tag, None, _without_plugin(node), list(filter(None, items)))
            case "object":
                # Without a class, XStream can only make the declared type, if that is concrete.
                name = node.attributes.get("class") or kind.type or ""
                is_class = "." in name or "class" in node.attributes
                return self._object(node, name, enclosing) if is_class else None
        return self._free(node, enclosing)

    def _default(self, name: str, kind: Field, enclosing: str) -> Node | None:
        default = kind.default or ""
        if kind.kind == "owner":
            declared = {} if kind.type == self._root else {"class": self._root}
            return Node(name, attributes=declared | {"reference": default})
        if kind.kind == "list":
            node = parse(f"<{name}>{default}</{name}>") if default else Node(name)
        elif kind.kind == "object":
            node = Node(name, attributes={} if default == kind.type else {"class": default})
        else:
            node = Node(name, default)
        return self._field(node, kind, enclosing)

    def _free(self, node: Node, enclosing: str) -> Node | None:
        """An element of no known field: an item of a list, or part of a class without a table."""
        name = node.attributes.get("class") or class_name(node.tag)
        if "." in name or name in known_classes():
            return self._object(node, name, enclosing)
        loaded = Node(node.tag, attributes=_without_plugin(node))
        self._content(node, loaded, enclosing)
        return loaded

    def _content(self, node: Node, loaded: Node, enclosing: str) -> None:
        loaded.children += filter(None, (self._free(child, enclosing) for child in node.children))
        if not node.children:
            # With no table to say, a plural or a class is taken for a container.
            container = node.tag.endswith("s") or "." in node.tag or bool(node.attributes)
            loaded.text = None if container and not (node.text or "").strip() else node.text


def _is_class(item: Node) -> bool:
    """A list's item is named for its class. A short name is an alias, which may be missing."""
    return (
        "." in item.tag
        or item.tag in _ALIASES
        or item.tag in known_classes()
        or "class" in item.attributes
    )


def _without_plugin(node: Node) -> dict[str, str]:
    return {name: value for name, value in node.attributes.items() if name != "plugin"}
