"""A realm or strategy as XML: the user's, and the controller's."""

from __future__ import annotations

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import InputError, NotReady, ResourceError
from jenkins_cm.resources.turn import Files, Turn


def declared(files: Files, config: str | None, config_file: str | None) -> Element | None:
    if config_file is not None:
        return config_xml.parse(files.read_bytes(config_file), str(files.path(config_file)))
    if config is None:
        return None
    try:
        return config_xml.parse(config, "config")
    except InputError as error:
        problem = error.problems[0]
        raise ResourceError(f"config, line {problem.location.line}: {problem.message}") from None


def live(xml: str) -> Element:
    return config_xml.parse(xml, "the controller's XML")


def check_kept(turn: Turn, sent: Element, loaded_xml: str) -> None:
    """Jenkins drops what it cannot load with no error, and a realm would then be half set up."""
    loaded = live(loaded_xml)
    # In Jenkins' own config.xml the root is the field, with the class as an attribute.
    sent.attrib.pop("class", "")
    sent.tag = loaded.tag
    for loss in config_xml.losses(sent, loaded):
        if loss.is_class:
            raise NotReady(str(loss))
        turn.warn(str(loss))
