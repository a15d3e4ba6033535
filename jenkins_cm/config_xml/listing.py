"""All that a config says, value by value."""

from __future__ import annotations

from collections.abc import Iterator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import secrets
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import Node, normal


def contents(root: Element, sealed: frozenset[secrets.Field] = frozenset()) -> list[Change]:
    """Each value that is neither noise nor a default, as an addition with a path like `compare`'s.

    No change holds a secret. `sealed` names further fields that are secret.
    """
    root = migrated(root)
    return list(_below(normal(root), sealed | secrets.sealed_fields([root])))


def _below(parent: Node, sealed: frozenset[secrets.Field]) -> Iterator[Change]:
    for node in parent.children_as_written:
        path, children = path_of(node.element), node.children
        for name, value in node.attributes.items():
            yield Change(f"{path}/@{name}", None, secrets.shown_attribute(name, value))
        if children and all(each.tag == "string" and not each.children for each in children):
            yield Change(path, None, [secrets.shown(each.element, sealed) for each in children])
        elif children:
            yield from _below(node, sealed)
        elif node.text or not node.attributes:
            yield Change(path, None, secrets.shown(node.element, sealed) if node.text else "")
