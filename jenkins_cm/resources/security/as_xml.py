"""A realm or strategy as XML: the user's, and the controller's."""

from __future__ import annotations

from copy import deepcopy

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import NeedsPlugin
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.given_xml import faults_placed


def declared(files: Files, config: str | None, config_file: str | None) -> Element | None:
    source = config if config_file is None else files.read_bytes(config_file)
    with faults_placed(files, config_file):
        return None if source is None else config_xml.parse_declared(source, "config")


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


def changes(turn: Turn, declared: Element, live_xml: str | None) -> list[Change]:
    """By the rules alone. `live_xml` is None if the live object is of another class."""
    root = deepcopy(declared)
    root.attrib.pop("class", "")
    old = root.makeelement(root.tag) if live_xml is None else live(live_xml)
    root.tag, digest = old.tag, turn.jenkins.bridge.digest
    undecided = config_xml.undecided_secrets(root, old, digest=digest, keep=False)
    found = config_xml.compare(root, old, digest=digest, keep=False)
    return found + [Change.secret(path) for path in undecided]


def adopted(turn: Turn, declared: Element, live_xml: str) -> Element:
    """The declared XML with the live values, for an object of the same class."""
    now = live(live_xml)
    now.attrib.pop("class", "")
    now.attrib.update({"class": name} if (name := declared.get("class")) else {})
    return config_xml.adopted(declared, now, lambda root: not changes(turn, root, live_xml))
