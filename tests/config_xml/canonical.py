"""The form in which configs are compared, written out as XML."""

from lxml import etree

from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import normal


def normalise(root):
    """The canonical form: equal for two configs that differ only by noise."""
    return _element(normal(migrated(root)))


def _element(node):
    element = etree.Element(node.tag, node.attributes)
    element.text = node.text or None
    element.extend(map(_element, node.children))
    return element
