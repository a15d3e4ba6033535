"""What Jenkins rewrites as it loads a config, done here to both sides before they are compared."""

from __future__ import annotations

import re
from copy import deepcopy
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

from lxml import etree

from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.references import depth, expand_references, shift_references
from jenkins_cm.config_xml.table import table

_ByField: TypeAlias = dict[str, list[tuple[int, dict[str, Any]]]]


def migrated(root: Element) -> Element:
    """A copy in today's format, with references expanded."""
    return migrate(deepcopy(root))


def migrate(root: Element) -> Element:
    """Bring a tree to today's format, in place."""
    expand_references(root)
    return _rewrite(root, _rules(root.tag))


def complete(root: Element) -> Element:
    """Apply, in place, only the rules that Jenkins would not apply to a new item by itself."""
    return _rewrite(root, _rules(root.tag, only_always=True))


def _rewrite(root: Element, rules: _ByField) -> Element:
    # Every condition is about the config as it was written, not as another rule has left it.
    due = [
        (place, rule, element)
        for element in root.iterdescendants(*rules)
        for place, rule in rules[element.tag]
        if _test(rule.get("when", "true()"))(element)
    ]
    for _, rule, element in sorted(due, key=itemgetter(0)):
        _apply(rule, element)
    return root


def reach(element: Element, way: list[str]) -> Element:
    """The element at the end of a path, made where missing. A step is `tag` or `tag@class`."""
    for step in way:
        tag, _, named = step.partition("@")
        found = element.find(tag)
        if found is None:
            found = etree.SubElement(element, tag, {"class": named} if named else {})
        element = found
    return element


@lru_cache(maxsize=256)
def _rules(root: str, *, only_always: bool = False) -> _ByField:
    by_field: _ByField = {}
    for place, rule in enumerate(table().migrations):
        if root in rule.get("roots", (root,)) and (rule.get("always") or not only_always):
            for tag in rule["field"].split():
                by_field.setdefault(tag, []).append((place, rule))
    return by_field


@lru_cache(maxsize=256)
def _test(condition: str) -> etree.XPath:
    return etree.XPath(f"boolean({condition})")


def _apply(rule: dict[str, Any], element: Element) -> None:
    parent = element.getparent()
    if parent is None:
        return
    for name, value in rule.get("attributes", {}).items():
        element.set(name, element.get(name, value))
    for tag, text in rule.get("fills", {}).items():
        reach(element, [tag]).text = text
    if "replace" in rule:
        pattern, replacement = rule["replace"]
        element.text = re.sub(pattern, replacement, element.text or "")
    if rule.get("unwrap"):
        parent.attrib.clear()
        parent[:] = list(element)
    if "makes" in rule:
        reach(parent, rule["makes"].split("/"))
    if "to" in rule:
        *way, tag = rule["to"].split("/")
        holder = reach(parent, way)
        shift_references(element, depth(holder) - depth(parent))
        parent.remove(element)
        element.tag = element.tag if tag == "*" else tag
        for replaced in holder.findall(element.tag):
            holder.remove(replaced)
        holder.append(element)
    elif "makes" in rule or rule.get("drop"):
        parent.remove(element)
