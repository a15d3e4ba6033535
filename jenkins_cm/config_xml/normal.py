"""The normal form of a tree: what is left when noise and defaults are taken out."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from lxml import etree

from jenkins_cm.config_xml.document import Element, attributes_of
from jenkins_cm.config_xml.references import points_up
from jenkins_cm.config_xml.table import (
    ClassRules,
    after_loading,
    is_item,
    rules_at,
    rules_for,
    table,
)

# Tag, attributes, text, and the keys of the fields and of the items.
Key: TypeAlias = tuple[str, tuple[tuple[str, str], ...], str, tuple[Any, ...], tuple[Any, ...]]

_TYPE_ATTRIBUTES = frozenset({"class", "resolves-to", "serialization"})
_key = attrgetter("key")


class Node(NamedTuple):
    """An element that means something. Two nodes mean the same when their keys are equal."""

    key: Key
    element: Element
    rules: ClassRules
    fields: tuple[Node, ...] = ()  # by name: each name occurs once, and their order is noise
    items: tuple[Node, ...] = ()  # in order, unless the rules call them a set

    @property
    def children(self) -> tuple[Node, ...]:
        return self.fields + self.items

    @property
    def children_as_written(self) -> list[Node]:
        nodes = {child.element: child for child in self.children}
        return [nodes[element] for element in self.element if element in nodes]

    @property
    def tag(self) -> str:
        return self.key[0]

    @property
    def attributes(self) -> dict[str, str]:
        return dict(self.key[1])

    @property
    def text(self) -> str:
        return self.key[2]

    @property
    def sort(self) -> tuple[str, str]:
        """Nodes of different sorts are never the same thing, edited."""
        return self.key[0], self.rules.name

    def without(self, elements: set[Element]) -> Node:
        """The node as if these elements were not in it."""
        fields, items = (
            [child.without(elements) for child in children if child.element not in elements]
            for children in (self.fields, self.items)
        )
        fields = [node for node in fields if any(node.key[1:])]
        key = (*self.key[:3], tuple(map(_key, fields)), tuple(map(_key, items)))
        return Node(key, self.element, self.rules, tuple(fields), tuple(items))

    def has_retired(self, tag: str) -> bool:
        """Whether this was written by a version of its class that no longer has that field."""
        marker = self.rules.retired.get(tag)
        written = {child.tag for child in self.element}
        return marker in written and tag not in written


class _Child(NamedTuple):
    """All that the table says of one tag inside one class."""

    rules: ClassRules
    skipped: bool
    item: bool
    may_be_empty: bool
    spellings: dict[str, str]
    default_texts: frozenset[str]
    default_trees: tuple[str, ...]


def normal(element: Element, *, loaded: bool = False) -> Node:
    """The normal form of an element, which should come from a `migrated` tree.

    `loaded` says that the controller wrote it, and leaves out the rules that are then not needed.
    """
    rules = rules_at(element)
    rules = after_loading(rules) if loaded else rules
    return _node(element, element.tag, _attributes(element), rules)


def is_noise(element: Element) -> bool:
    """Whether an element says no more than its absence would."""
    parent = element.getparent()
    if parent is None:
        return False
    node = normal(parent)
    return all(child.element is not element for child in node.children)


def _node(element: Element, tag: str, attributes: Any, rules: ClassRules) -> Node:
    fields: list[Node] = []
    items: list[Node] = []
    text = element.text or ""
    children = [(child, child.tag) for child in element]
    repeated = _repeated([name for _, name in children])
    for child, name in children:
        own = _attributes(child) if child.keys() else ()
        plan = _plan(rules, name, child.get("class") if own else None)
        if plan.skipped or (own and points_up(child)):
            continue
        item = plan.item or name in repeated
        if len(child):
            node = _node(child, name, own, plan.rules)
            key = node.key
            empty = not (key[2] or key[3] or key[4])
        else:
            value = child.text or ""
            if "\n" in value and value.isspace():
                value = ""
            if len(value) < 40:
                value = plan.spellings.get(value, value)
            if value in plan.default_texts and not own and not item:
                continue
            empty = not value
            node = Node((name, own, value, (), ()), child, plan.rules)
        if empty and (plan.rules.inert or not (item or own or plan.may_be_empty)):
            continue
        if plan.default_trees and _is_default(node, rules, plan.default_trees):
            continue
        (items if item else fields).append(node)
    fields.sort(key=_key)
    if rules.unordered:
        # The same permission twice is one permission, but the same trigger twice fires twice.
        texts = {node.key: node for node in items if node.text}
        items = sorted([*texts.values(), *(node for node in items if not node.text)], key=_key)
    elif repeated:  # implicit lists, whose items are named like fields: each has its own order
        items.sort(key=lambda node: "" if _plan(rules, node.tag, None).item else node.tag)
    if children:
        # XStream reads no text between elements, but a secret may be redacted to a child.
        text = "" if text.isspace() else text.strip()
    elif "\n" in text and text.isspace():
        text = ""
    key = (tag, attributes, text, tuple(map(_key, fields)), tuple(map(_key, items)))
    return Node(key, element, rules, tuple(fields), tuple(items))


def _is_default(node: Node, parent: ClassRules, trees: tuple[str, ...]) -> bool:
    """A default is written briefly, so it takes all the rules to know it."""
    if parent.whole is None or node.rules.whole is None:
        return node.key in _default_keys(parent, trees)
    keys = _default_keys(parent.whole, trees)
    if all(key[:2] != node.key[:2] for key in keys):
        return False
    return _node(node.element, *node.key[:2], node.rules.whole).key in keys


def _repeated(names: list[str]) -> set[str]:
    if len(set(names)) == len(names):
        return set()
    return {name for name, following in pairwise(sorted(names)) if name == following}


def _attributes(element: Element) -> tuple[tuple[str, str], ...]:
    return _meaningful(attributes_of(element))


@lru_cache(maxsize=4096)
def _meaningful(attributes: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    collection = table().collections.fullmatch
    return tuple(
        (name, value)
        for name, value in sorted(attributes)
        if name != "plugin" and not (name in _TYPE_ATTRIBUTES and collection(value))
    )


@lru_cache(maxsize=16384)
def _plan(parent: ClassRules, tag: str, named: str | None) -> _Child:
    item = parent.is_list or is_item(tag)
    defaults = parent.defaults.get(tag)
    spellings = dict(parent.same.get(tag, {}))
    boolean = tag in parent.booleans or not (item or tag in table().text_fields)
    if boolean and parent.whole is None:
        spellings |= {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
    if defaults is None:
        # XStream runs no constructor, so a primitive field that is left out stays false.
        defaults = ["false"] if parent.audited and boolean else []
    trees = [default for default in defaults if default.startswith("<")]
    return _Child(
        rules=rules_for(parent, tag, named),
        skipped=tag in parent.obsolete or tag in parent.derived,
        item=item,
        may_be_empty=tag in parent.present,
        spellings=spellings,
        default_texts=frozenset(defaults) - frozenset(trees),
        default_trees=(*trees, *(xml for xml in parent.implied if xml.startswith(f"<{tag}"))),
    )


@lru_cache(maxsize=1024)
def _default_keys(parent: ClassRules, trees: tuple[str, ...]) -> frozenset[Key]:
    return frozenset(
        _node(one, one.tag, _attributes(one), rules_for(parent, one.tag, one.get("class"))).key
        for one in map(etree.fromstring, trees)
    )
