"""Small edits to a config, made in place, that disturb nothing around them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from lxml import etree

from jenkins_cm.config_xml.document import Element, get_text, set_text

Scalar: TypeAlias = str | int | bool


def _child(parent: Element, tag: str) -> Element | None:
    """Several times as fast as `find`, and every run builds every item's XML."""
    return next(parent.iterchildren(tag), None)


def text_at(root: Element, path: str) -> str:
    return get_text(root.find(path))


def part(parent: Element, tag: str, java_class: str | None = None) -> Element:
    """The child with this tag, made if it is missing. One of another class is replaced."""
    found = _child(parent, tag)
    if found is not None and java_class in (None, found.get("class")):
        return found
    made = etree.Element(tag, {"class": java_class} if java_class else {})
    if found is None:
        parent.append(made)
    else:
        parent.replace(found, made)
    return made


def put(parent: Element, tag: str, value: Scalar | None, default: Scalar | None = None) -> None:
    """Set a field. None keeps the live value, and gives `default` only where there is none."""
    if value is None and _child(parent, tag) is None:
        value = default
    # Jenkins leaves out some fields that are empty, and writes others.
    if value is not None and (value != "" or _child(parent, tag) is not None):
        set_text(part(parent, tag), str(value).lower() if isinstance(value, bool) else str(value))


def drop(parent: Element, path: str) -> None:
    remove(parent.findall(path))


def remove(elements: Iterable[Element]) -> None:
    for element in list(elements):
        if (parent := element.getparent()) is not None:
            parent.remove(element)


def entries(holder: Element | None) -> list[Element]:
    return [] if holder is None else list(holder)


def fill(holder: Element, items: Iterable[Element]) -> None:
    """Make these the whole of a list."""
    holder[:] = list(items)
    holder.text = None
    # Java's empty and fixed-size lists cannot be loaded with other items in them.
    holder.attrib.pop("class", "")
