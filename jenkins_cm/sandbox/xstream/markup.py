"""XML as a small tree, read as Jenkins' parser reads it and written as XStream writes it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from jenkins_cm.sandbox.model.failures import JavaException

DECLARATION = '<?xml version="1.1" encoding="UTF-8"?>'
MAX_DEPTH = 200
# Expat reads XML 1.0 only, so the control characters of 1.1 pass through it as private ones.
_PRIVATE = 0x10FF00
_FROM_PRIVATE = {_PRIVATE + code: code for code in range(1, 32)}
_ESCAPES = {code: f"&#x{code:x};" for code in (*range(32), *range(127, 160)) if code not in (9, 10)}
_ESCAPES |= {38: "&amp;", 60: "&lt;", 62: "&gt;", 34: "&quot;", 39: "&apos;"}
_ATTRIBUTE_ESCAPES = _ESCAPES | {9: "&#x9;", 10: "&#xa;"}
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f&<>\"'\ud800-\udfff\ufffe\uffff]")
_INVALID = re.compile("[\x00\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True)
class Node:
    tag: str
    text: str | None = None
    """None is written `<tag/>`, and the empty string `<tag></tag>`."""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)

    def all(self, path: str) -> list[Node]:
        """The descendants at a path such as `builders/*/command`."""
        found = [self]
        for tag in path.split("/"):
            found = [child for node in found for child in node.children if tag in (child.tag, "*")]
        return found

    def find(self, path: str) -> Node | None:
        return next(iter(self.all(path)), None)

    def value(self, path: str) -> str | None:
        node = self.find(path)
        return None if node is None else node.text or ""

    def child(self, tag: str) -> Node:
        """The child of that name, added if there is none."""
        return self.find(tag) or self.put(Node(tag))

    def put(self, child: Node) -> Node:
        """Add a child in place of any of the same name."""
        self.remove(child.tag)
        self.children.append(child)
        return child

    def fill(self, **defaults: str) -> None:
        """Add each of these children that is missing."""
        self.children += [Node(tag, text) for tag, text in defaults.items() if not self.find(tag)]

    def remove(self, tag: str) -> Node | None:
        removed = self.find(tag)
        self.children = [child for child in self.children if child.tag != tag]
        return removed

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def copy(self) -> Node:
        children = [child.copy() for child in self.children]
        return Node(self.tag, self.text, dict(self.attributes), children)


def _hide_control(match: re.Match[str]) -> str:
    if not (match[1] or match[2]):
        return match[0]
    code = int(match[1], 16) if match[1] else int(match[2])
    return chr(_PRIVATE + code) if 0 < code < 32 else match[0]


def _refuse(*_: object) -> None:
    raise expat.ExpatError("entities are not allowed")


def parse(text: str) -> Node:
    hidden = False
    if re.match(r"<\?xml\s+version\s*=\s*.1\.1", text):
        text = re.sub("\r?\x85|\u2028", "\n", text)
        if hidden := "&#" in text:
            references = r"<!\[CDATA\[.*?\]\]>|&#x([0-9a-fA-F]+);|&#(\d{1,9});"
            text = re.sub(references, _hide_control, text, flags=re.S)
    stack = [Node("", "")]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise expat.ExpatError("nested too deeply")
        if hidden:
            attributes = {key: value.translate(_FROM_PRIVATE) for key, value in attributes.items()}
        node = Node(tag, "", attributes)
        stack[-1].children.append(node)
        stack.append(node)

    def characters(data: str) -> None:
        stack[-1].text = f"{stack[-1].text}{data.translate(_FROM_PRIVATE) if hidden else data}"

    parser = expat.ParserCreate("UTF-8")
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = _refuse
    try:
        if text.startswith("\ufeff"):
            raise expat.ExpatError("Content is not allowed in prolog.")
        parser.Parse(text, True)
    except (expat.ExpatError, UnicodeError) as error:
        raise JavaException("com.thoughtworks.xstream.io.StreamException", str(error)) from None
    return stack[0].children[0]


def write(node: Node, indent: str = "") -> str:
    opening = node.tag
    for name, value in node.attributes.items():
        opening += f' {name}="{value.translate(_ATTRIBUTE_ESCAPES)}"'
    if node.children:
        inner = "\n".join([write(child, indent + "  ") for child in node.children])
        return f"{indent}<{opening}>\n{inner}\n{indent}</{node.tag}>"
    if node.text is None:
        return f"{indent}<{opening}/>"
    text = _escaped(node.text) if _NEEDS_ESCAPE.search(node.text) else node.text
    return f"{indent}<{opening}>{text}</{node.tag}>"


def _escaped(text: str) -> str:
    if found := _INVALID.search(text):
        raise JavaException(
            "com.thoughtworks.xstream.io.StreamException",
            f"Invalid character 0x{ord(found[0]):x} in XML stream",
        )
    return text.translate(_ESCAPES)


def document(node: Node) -> str:
    return f"{DECLARATION}\n{write(node)}"
