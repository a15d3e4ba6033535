"""What Jenkins dropped from a config as it loaded it, which it does without an error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jenkins_cm.config_xml.align import pair_children
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import Node, normal
from jenkins_cm.config_xml.table import class_of, table


@dataclass(frozen=True, slots=True)
class Loss:
    """One dropped element. `str()` gives a sentence for the user, with no value in it."""

    path: str
    name: str  # of the class, or of the field
    is_class: bool  # a class is a failure; a field is worth a warning
    plugin: str | None = None  # the plugin that a class belongs to, where that is known

    def __str__(self) -> str:
        if not self.is_class:
            return f"Jenkins dropped the field {self.path}: it may be obsolete or misspelt"
        owner = f"plugin {self.plugin}" if self.plugin else "its plugin"
        return f"Jenkins dropped <{self.name}>: is {owner} installed?"


def losses(sent: Element, read_back: Element) -> list[Loss]:
    """The outermost parts of `sent` that are gone from `read_back`.

    Defaults, migrations and fields that the rules know to be obsolete are no loss. Nor is a value
    that came back changed: `compare` shows those.
    """
    return list(_lost(normal(migrated(sent)), normal(migrated(read_back))))


def needed_plugins(root: Element) -> list[str]:
    """The short names of the plugins that a config uses, sorted.

    They come from `plugin` attributes and from a table of well-known packages, so the list can
    be incomplete. An attribute can name a plugin that has since been renamed or split.
    """
    names = {_plugin(node.element) for node in _walk(normal(migrated(root)))}
    return sorted(name for name in names if name)


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.fields + node.items:
        yield from _walk(child)


def _lost(sent: Node, kept: Node) -> Iterator[Loss]:
    if sent.key == kept.key:
        return
    pairs = pair_children(sent, kept)
    # Jenkins sorts some lists. What stands elsewhere in the list is not lost.
    moved = [theirs for ours, theirs in pairs if ours is None and theirs is not None]
    for ours, theirs in pairs:
        if ours is None:
            continue
        if theirs is None and not ours.text:
            theirs = next((node for node in moved if node.sort == ours.sort), None)
            moved = [node for node in moved if node is not theirs]
        if theirs is not None and ours.sort == theirs.sort:
            yield from _lost(ours, theirs)
        elif not (ours.text and _is_back_as_default(ours, kept)):
            yield from _dropped(ours)


def _is_back_as_default(field: Node, kept: Node) -> bool:
    nodes = {node.element for node in kept.fields + kept.items}
    return any(one.text and one not in nodes for one in kept.element.iterchildren(field.tag))


def _dropped(node: Node) -> Iterator[Loss]:
    name = class_of(node.element)
    if name is not None and not node.rules.holder and name not in table().item_tags:
        # A class of Jenkins itself goes too when a class inside it cannot be loaded.
        plugins = (_plugin(inner.element) for inner in _walk(node))
        yield Loss(path_of(node.element), name, True, next(filter(None, plugins), None))
        return
    children = node.fields + node.items
    classes = [loss for child in children for loss in _dropped(child) if loss.is_class]
    yield from classes or [Loss(path_of(node.element), node.tag, False)]


def _plugin(element: Element) -> str | None:
    if named := element.get("plugin", "").partition("@")[0]:
        return named
    name, plugins = (class_of(element) or "").partition("$")[0], table().plugins
    while name and name not in plugins:
        name = name.rpartition(".")[0]
    return plugins.get(name) or None
