"""A config without its noise, for people to keep."""

from __future__ import annotations

from lxml import etree

from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.kinds import add_lists
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import Node, normal


def tidy(root: Element) -> Element:
    """An indented copy without defaults, run-time state and plugin versions, in the same order.

    Posting it gives the same config, and `compare(tidy(x), x)` is empty. Secrets stay as they are.
    """
    tidy_in_place(copy := migrated(root))
    etree.indent(copy)
    copy.tail = None
    return copy


def tidy_in_place(root: Element) -> None:
    """For a `migrated` tree."""
    for element in root.iter("*"):
        if "plugin" in element.attrib:
            element.set("plugin", element.get("plugin", "").partition("@")[0])
    _prune(normal(root))
    add_lists(root)


def _prune(node: Node) -> None:
    meaningful = {child.element: child for child in node.children}
    for element in list(node.element):
        if element in meaningful:
            _prune(meaningful[element])
        elif not _needed_to_load(element, node):
            node.element.remove(element)
    if not len(node.element) and not node.text:
        node.element.text = None


def _needed_to_load(element: Element, parent: Node) -> bool:
    """A field that is left out loads as null, and many classes fail on null but not on empty."""
    tag, rules = element.tag, parent.rules
    if tag in rules.needed:
        return True
    if tag in rules.obsolete or tag in rules.defaults or rules.is_list:
        return False
    if parent.element.getparent() is None and rules.audited:
        return False
    return tag in rules.derived or (element.text or "").lower() != "false"
