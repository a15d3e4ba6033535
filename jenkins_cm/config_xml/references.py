"""XStream writes an object once, and `reference="../path"` wherever it occurs again."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import cast

from lxml import etree

from jenkins_cm.config_xml.document import MAX_DEPTH, Element, parse
from jenkins_cm.errors import InputError, Location

_REFERRING = etree.XPath("descendant::*[@reference]")
_STEP = re.compile(r"([^\[\]]+)(?:\[([1-9][0-9]{0,5})\])?")
# References can double a tree at each level, like entities. Past this, they are left as written.
_MOST_COPIED = 10_000


def parse_declared(data: bytes | str, source: str) -> Element:
    """`parse`, for a user's XML. At a reference to nothing, Jenkins silently stops loading."""
    root = parse(data, source)
    for element in cast("list[Element]", _REFERRING(root)):
        # A view's owner is never posted, and a path from the top is left to Jenkins.
        owner = element.tag == "owner" and element.getparent() is root
        if not (owner or element.get("reference", "").startswith("/")) and _target(element) is None:
            raise InputError.at(
                Location(source, getattr(element, "sourceline", 0)),
                f"the reference of <{element.tag}> points to nothing in this XML, so Jenkins would "
                "drop it and the fields after it; put a copy of what it pointed to in its place, "
                "or remove the element",
            )
    return root


def expand_references(root: Element) -> None:
    """Put a copy in place of each reference, so that parts can be compared and moved alone.

    A reference to an enclosing element stays, and holds wherever the depth stays the same.
    """
    budget = _MOST_COPIED
    for element in cast("list[Element]", _REFERRING(root)):
        if points_up(element):
            continue
        target = _target(element)
        above = list(element.iterancestors())
        if target is None or target is element or target in above or target.get("reference"):
            continue
        inside = list(target.iter())
        budget -= len(inside) + sum(len(inner.text or "") for inner in inside) // 100
        if budget < 0:
            return
        shift = len(above) - depth(target)
        if max(map(depth, inside)) + shift >= MAX_DEPTH:
            continue
        copy = deepcopy(target)
        shift_references(copy, shift)
        del element.attrib["reference"]
        element.text = copy.text
        element[:] = list(copy)


def shift_references(moved: Element, levels: int) -> None:
    """Fix the references to enclosing elements in a subtree that goes `levels` deeper."""
    for inner in moved.iterfind(".//*[@reference]"):
        steps = inner.get("reference", "").count("..")
        if points_up(inner) and steps > depth(inner) - depth(moved):
            inner.set("reference", "/".join([".."] * (steps + levels)))


def points_up(element: Element) -> bool:
    """A reference to an enclosing object, such as a view's owner, follows from the nesting."""
    reference = element.get("reference")
    return reference is not None and not reference.strip("./")


def depth(element: Element) -> int:
    return sum(1 for _ in element.iterancestors())


def _target(element: Element) -> Element | None:
    here: Element | None = element
    for step in element.get("reference", "").split("/"):
        found = _STEP.fullmatch(step)
        if here is None or found is None:
            return None
        if step == "..":
            here = here.getparent()
        elif step != ".":
            named = [child for child in here if child.tag == found[1]]
            index = int(found[2] or 1) - 1
            here = named[index] if index < len(named) else None
    return here
