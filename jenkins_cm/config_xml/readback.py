"""What Jenkins dropped from a config as it loaded it, which it does without an error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jenkins_cm.config_xml.align import pair_children
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import Node, normal
from jenkins_cm.config_xml.table import class_of, table

_CORE = ""  # in place of a plugin's name


@dataclass(frozen=True, slots=True)
class DroppedElement:
    """One dropped element. `str()` gives a sentence for the user, with no value in it."""

    path: str
    name: str  # of the class, or of the field
    is_class: bool  # a class is a failure; a field is worth a warning
    plugin: str | None = None  # the plugin that seems to be missing, where its name is known
    installed: bool = False  # the class is Jenkins' own, or the read-back shows its plugin

    def __str__(self) -> str:
        if not self.is_class:
            return f"Jenkins dropped the field {self.path}: it may be obsolete or misspelt"
        if self.installed:
            return f"Jenkins dropped <{self.name}>: check its name and its values"
        owner = f"plugin {self.plugin}" if self.plugin else "its plugin"
        return f"Jenkins dropped <{self.name}>: is {owner} installed?"


def losses(sent: Element, read_back: Element) -> list[DroppedElement]:
    """The outermost parts of `sent` that are gone from `read_back`.

    Defaults, migrations and fields that the rules know to be obsolete are no loss. Nor is a value
    that came back changed: `compare` shows those.
    """
    if _has_all(read_back, sent):
        return []
    kept = migrated(read_back)
    # Only a version proves that Jenkins wrote the attribute, and did not just store the text.
    marks = (element.get("plugin", "").partition("@") for element in kept.iter("*"))
    installed = {_CORE, *(name for name, _, version in marks if version)}
    return [
        loss
        for node in _gone(normal(migrated(sent)), normal(kept))
        for loss in _explained(node, installed)
    ]


def _has_all(kept: Element, sent: Element) -> bool:
    """The usual case, which takes no rules: each element is still there, with its class."""
    if sent.get("class") != kept.get("class"):
        return False
    left: dict[Any, list[Element]] = {}
    for child in reversed(kept):
        left.setdefault(child.tag, []).append(child)
    return all(left.get(child.tag) and _has_all(left[child.tag].pop(), child) for child in sent)


def needed_plugins(root: Element) -> list[str]:
    """The short names of the plugins that a config uses, sorted.

    They come from `plugin` attributes and from a table of well-known packages, so the list can
    be incomplete. An attribute can name a plugin that has since been renamed or split.
    """
    names = {_plugin(node.element) for node in _walk(normal(migrated(root)))}
    return sorted(name for name in names if name)


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _walk(child)


def _gone(sent: Node, kept: Node) -> Iterator[Node]:
    if sent.key == kept.key:
        return
    pairs = pair_children(sent, kept)
    # Jenkins sorts some lists, and what is back as its default has no node. Neither is lost.
    nodes = {node.element for node in kept.children}
    spare = [theirs for ours, theirs in pairs if ours is None and theirs and not theirs.text]
    spare += [normal(element) for element in kept.element if element not in nodes]
    for ours, theirs in pairs:
        if ours is None or kept.has_retired(ours.tag):
            continue
        if theirs is None:
            theirs = next((node for node in spare if node.sort == ours.sort), None)
            spare = [node for node in spare if node is not theirs]
        if theirs is not None and ours.sort == theirs.sort:
            yield from _gone(ours, theirs)
        else:
            yield ours


def _explained(node: Node, installed: set[str]) -> list[DroppedElement]:
    path, name, plugin = path_of(node.element), class_of(node.element), _plugin(node.element)
    if name is not None and name not in table().item_tags and plugin not in installed:
        return [DroppedElement(path, name, True, plugin)]
    # A class that is there goes too when one inside it cannot be loaded.
    inner = [loss for child in node.children for loss in _explained(child, installed)]
    if missing := [loss for loss in inner if loss.is_class and not loss.installed]:
        return missing
    if name is not None and name not in table().item_tags:
        return [DroppedElement(path, name, True, installed=True)]
    return [loss for loss in inner if loss.is_class] or [DroppedElement(path, node.tag, False)]


def _plugin(element: Element) -> str | None:
    if named := element.get("plugin", "").partition("@")[0]:
        return named
    name, plugins = (class_of(element) or "").partition("$")[0], table().plugins
    if f"{name.rpartition('.')[0]}.*" in plugins and name not in plugins:
        return _CORE
    while name and name not in plugins:
        name = name.rpartition(".")[0]
    return plugins.get(name)
