"""Moving parts of the live tree to their places in the declared one."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy

from lxml import etree

from jenkins_cm.config_xml.align import pair_children
from jenkins_cm.config_xml.document import Element, attributes_of
from jenkins_cm.config_xml.ignoring import Part
from jenkins_cm.config_xml.normal import Node, normal
from jenkins_cm.config_xml.table import class_of, is_item, rules_at


class Grafting:
    """Knows which element of `target` stands for which of `live`, and changes `target` only."""

    def __init__(self, target: Element, live: Element, selected: Iterable[Part]) -> None:
        self._selected = {element for element, attribute in selected if attribute is None}
        self._ours: dict[Element, Element] = {}
        self._theirs: dict[Element, Element] = {}
        self._pair_elements(target, live)

    def leave_to_live(self, declared: Iterable[Part], live: Iterable[Part]) -> None:
        """Make the selected parts of the target what they are in the live tree.

        A part of an item that only one side has shares that item's fate: a new build step is
        written whole, and a step that is no longer declared goes whole.
        """
        wanted = dict.fromkeys(live)
        for element, attribute in declared:
            parent = element.getparent()
            theirs = self._theirs.get(element)
            if theirs is not None and (attribute or not is_item(element.tag)):
                wanted[theirs, attribute] = None
            elif attribute or parent is None or (theirs, None) in wanted:
                continue
            elif self._has_live_place(parent):
                parent.remove(element)
                if theirs is not None:
                    del self._ours[theirs]
        whole = {element for element, attribute in wanted if attribute is None}
        for element, attribute in wanted:
            if not whole.isdisjoint(element.iterancestors()):
                continue
            if attribute is None:
                self._graft(element)
            elif (ours := self._ours.get(element)) is not None:
                ours.attrib.pop(attribute, "")
                if attribute in element.attrib:
                    ours.set(attribute, element.get(attribute, ""))

    def _graft(self, element: Element) -> None:
        ours, above = self._ours.get(element), element.getparent()
        copy = deepcopy(element)
        if above is None:
            self._ours[element][:] = list(copy)
            return
        parent = self._place(above)
        if parent is None:
            return
        if ours is not None and ours.getparent() is parent:
            parent.replace(ours, copy)
        else:
            before = (self._ours.get(one) for one in element.itersiblings(preceding=True))
            after = next((one for one in before if one is not None and one in parent), None)
            parent.insert(0 if after is None else parent.index(after) + 1, copy)
        self._link(copy, element)

    def _place(self, element: Element) -> Element | None:
        """The counterpart of a live element, made if it is a mere container."""
        ours, above = self._ours.get(element), element.getparent()
        if ours is not None or above is None or not _is_container(element):
            return ours
        parent = self._place(above)
        if parent is None:
            return None
        made = etree.SubElement(parent, element.tag, dict(attributes_of(element)))
        self._link(made, element)
        return made

    def _has_live_place(self, element: Element) -> bool:
        parent = element.getparent()
        return element in self._theirs or (
            parent is not None and _is_container(element) and self._has_live_place(parent)
        )

    def _link(self, ours: Element, theirs: Element) -> None:
        self._ours[theirs], self._theirs[ours] = ours, theirs

    def _pair_elements(self, ours: Element, theirs: Element) -> None:
        # Parts that are about to move must not decide the pairs, or the next run finds others.
        self._pair(*(normal(element).without(self._selected) for element in (ours, theirs)))

    def _pair(self, ours: Node, theirs: Node) -> None:
        self._link(ours.element, theirs.element)
        if ours.sort != theirs.sort:
            return
        for left, right in pair_children(ours, theirs):
            if left is not None and right is not None:
                self._pair(left, right)
        # Empty and default elements have no node, but may be what is selected or its container.
        free = {one.tag: one for one in ours.element if one not in self._theirs}
        for element in theirs.element:
            single = not is_item(element.tag) or rules_at(element).holder
            if single and element not in self._ours and element.tag in free:
                self._pair_elements(free.pop(element.tag), element)


def _is_container(element: Element) -> bool:
    return class_of(element) is None or rules_at(element).holder
