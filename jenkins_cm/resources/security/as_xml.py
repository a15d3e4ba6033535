"""A realm or strategy as XML: the user's, and the controller's."""

from __future__ import annotations

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import NeedsPlugin
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.given_xml import given_xml


def declared(files: Files, config: str | None, config_file: str | None) -> Element | None:
    if config is None and config_file is None:
        return None
    return given_xml(files, config, config_file)


def class_of(root: Element) -> str:
    """In Jenkins' own config.xml the root is the field, with the class as an attribute."""
    return root.get("class") or str(root.tag).replace("_-", "$").replace("__", "_")


def live(xml: str) -> Element:
    return config_xml.parse(xml, "the controller's XML")


def check_kept(turn: Turn, sent: Element, loaded_xml: str) -> None:
    """Jenkins drops what it cannot load with no error, and a realm would then be half set up."""
    loaded = live(loaded_xml)
    sent.attrib.pop("class", "")
    sent.tag = loaded.tag
    for loss in config_xml.losses(sent, loaded):
        if loss.is_class:
            raise NeedsPlugin(str(loss))
        turn.warn(str(loss))
