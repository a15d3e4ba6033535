"""What type of thing a config describes."""

from __future__ import annotations

from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.table import java_name, table

# A plugin's type is known by how classes are named, or by fields that it inherits.
_SIGNS = {
    "view": (("View", "Dashboard"), {"filterExecutors", "filterQueue"}),
    "job": (("Job", "Project", "Folder"), {"keepDependencies", "builders", "healthMetrics"}),
}


def kind(root: Element) -> str:
    """The type in words, such as "pipeline" or "folder"; the class for an unknown type."""
    name = root_class(root)
    return str(table().kinds.get(name, {}).get("name", name))


def family(root: Element) -> str | None:
    """Whether it is a "job" (or folder) or a "view"; None for other XML, such as a node's."""
    name = root_class(root)
    if name in table().kinds:
        return None if kind(root) == "node" else "job"
    for found, (endings, fields) in _SIGNS.items():
        if name.endswith(endings) or any(child.tag in fields for child in root):
            return found
    return None


def same_kind(first: Element, second: Element) -> bool:
    """Whether one config can be posted over the other. Jenkins throws for another root type."""
    return kind(first) == kind(second)


def can_disable(root: Element) -> bool:
    """Whether the item can be disabled. An unknown type can if it has a `<disabled>`."""
    known = table().kinds.get(root_class(root), {})
    return bool(known.get("can_disable", root.find("disabled") is not None))


def add_lists(root: Element) -> Element:
    """Add, in place, the lists whose absence makes Jenkins answer 500 for this type."""
    for tag in table().kinds.get(root_class(root), {}).get("lists", ()):
        if root.find(tag) is None:
            root.append(root.makeelement(tag))
    return root


def root_class(root: Element) -> str:
    """In Jenkins' own config.xml the root is the field, with the class as an attribute."""
    return root.get("class") or java_name(root.tag)
