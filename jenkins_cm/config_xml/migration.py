"""What Jenkins rewrites as it loads a config, done here to both sides before they are compared."""

from __future__ import annotations

import re
from copy import deepcopy
from functools import lru_cache
from typing import Any

from lxml import etree

from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.references import expand_references
from jenkins_cm.config_xml.table import table


def migrated(root: Element) -> Element:
    """A copy in today's format, with references expanded."""
    return migrate(deepcopy(root))


def migrate(root: Element) -> Element:
    """Bring a tree to today's format, in place."""
    expand_references(root)
    triggers, rules = _rules(root.tag)
    present = {element.tag for element in root.iter(*triggers)}
    for rule in rules:
        if rule["field"] in present:
            for element in list(root.iter(rule["field"])):
                if element.getparent() is not None and _test(rule.get("when", "true()"))(element):
                    _apply(rule, element)
    return root


@lru_cache(maxsize=256)
def _rules(root: str) -> tuple[frozenset[str], list[dict[str, Any]]]:
    rules = [rule for rule in table().migrations if root in rule.get("roots", (root,))]
    return frozenset(rule["field"] for rule in rules), rules


@lru_cache(maxsize=256)
def _test(condition: str) -> etree.XPath:
    return etree.XPath(f"boolean({condition})")


def _apply(rule: dict[str, Any], element: Element) -> None:
    parent = element.getparent()
    assert parent is not None
    if "replace" in rule:
        pattern, replacement = rule["replace"]
        element.text = re.sub(pattern, replacement, element.text or "")
        return
    element.tail = None
    for name, value in rule.get("attributes", {}).items():
        element.set(name, element.get(name, value))
    parent.remove(element)
    if "to" in rule:
        *way, tag = rule["to"].split("/")
        holder = reach(parent, way)
        existing = holder.find(tag)
        if existing is None:
            element.tag = tag
            holder.append(element)
        elif len(element) and rule.get("join"):
            existing.extend(child for child in list(element) if existing.find(child.tag) is None)
        else:
            element.tag = tag
            holder.replace(existing, element)
    elif "makes" in rule:
        reach(parent, rule["makes"].split("/"))


def reach(element: Element, way: list[str]) -> Element:
    """The element at the end of a path of tags and `..`, made where it is missing."""
    for tag in way:
        found = element.getparent() if tag == ".." else element.find(tag)
        element = etree.SubElement(element, tag) if found is None else found
    return element
