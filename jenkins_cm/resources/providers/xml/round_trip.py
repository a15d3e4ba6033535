"""Asking the controller what it would make of a config, without saving it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import cast

from lxml import etree

from jenkins_cm import config_xml
from jenkins_cm.config_xml import DroppedElement, Element
from jenkins_cm.config_xml.secrets import Field, fields_with_text, sealed_fields
from jenkins_cm.controller import Call
from jenkins_cm.errors import NeedsPlugin, ResourceError
from jenkins_cm.resources.providers.xml.comparison import XmlComparison, dropped
from jenkins_cm.resources.providers.xml.declaration import Config, parse_stored
from jenkins_cm.secrets import has_digest

_CLASS_ATTRIBUTES = etree.XPath("//@class", smart_strings=False)


class RoundTrip:
    def __init__(self, config: Config, sent: Element, live_name: str | None = None) -> None:
        self._config, self._sent = config, sent
        xml, resource = config_xml.serialise(sent), config.resource
        source = resource.bridge_target(live_name) if live_name and has_digest(xml) else None
        self.call = Call("round_trip", kind=resource.bridge_kind, xml=xml, secrets_from=source)

    @classmethod
    def of_update(cls, comparison: XmlComparison) -> RoundTrip | None:
        """None if the very text of the live config would be sent."""
        if comparison.wanted is None:
            return None
        sent, live = comparison.reconciled()
        if config_xml.serialise(sent) == config_xml.serialise(live):
            return None
        return cls(comparison.config, sent, comparison.live.name)

    @classmethod
    def of_creation(cls, config: Config) -> RoundTrip:
        """The first new config with just these classes, which answers for all of them."""
        return config.turn.shared((__name__, _classes_in(config)), lambda: cls(config, config.tree))

    def loaded(self) -> tuple[Element, list[DroppedElement]] | None:
        """What Jenkins makes of it, and the fields that it drops. Raises if it drops a class.

        None if it cannot be loaded detached, which does not show that a write would fail.
        """
        config, resource = self._config, self._config.resource
        (answer,) = config.turn.jenkins.bridge.batch([self.call])
        match answer.error:
            case {"kind": "unknown_class"}:
                tag = self._sent.tag
                raise NeedsPlugin(f"Jenkins has no type <{tag}>: {plugin_question(self._sent)}")
            case {"kind": "wrong_kind"}:
                raise ResourceError(f"<{self._sent.tag}> is not the XML of a {resource.family}")
            case dict():
                return None
        root = parse_stored(answer.ok["xml"], resource.name)
        losses = dropped(config, self._sent, root)
        if classes := dict.fromkeys(str(loss) for loss in losses if loss.is_class):
            raise NeedsPlugin("\n".join(classes))
        return root, losses


def creation_questions(config: Config) -> Iterator[list[Call]]:
    """The rounds of calls that `check_creation` will make."""
    yield [RoundTrip.of_creation(config).call]
    if _plain_in_sample(config) is None:
        yield [RoundTrip(config, config.tree).call]


def check_creation(config: Config) -> None:
    """Jenkins would accept the write, and drop the classes that it cannot load."""
    if _plain_in_sample(config) is None:
        RoundTrip(config, config.tree).loaded()


def plain_on_loading(config: Config) -> frozenset[Field]:
    """The fields that `check_creation` has seen Jenkins keep as plain text."""
    return (config.turn.jenkins.administer and _plain_in_sample(config)) or frozenset()


def _plain_in_sample(config: Config) -> frozenset[Field] | None:
    """None if the sample does not load."""

    def ask() -> frozenset[Field] | None:
        with suppress(ResourceError):
            if loaded := RoundTrip.of_creation(config).loaded():
                return fields_with_text(loaded[0]) - sealed_fields([loaded[0]])
        return None

    return config.turn.shared((_plain_in_sample, _classes_in(config)), ask)


def plugin_question(root: Element) -> str:
    bare = root.makeelement(root.tag, {"plugin": root.get("plugin", "")})
    named = config_xml.needed_plugins(bare)
    return f"is plugin {named[0]} installed?" if named else "is its plugin installed?"


def _classes_in(config: Config) -> frozenset[str]:
    return _classes(config.tree) | {config.resource.bridge_kind}


@lru_cache(maxsize=64)
def _classes(root: Element) -> frozenset[str]:
    tags = (each.tag for each in root.iter("*") if "." in each.tag)
    return frozenset([root.tag, *tags, *cast("list[str]", _CLASS_ATTRIBUTES(root))])
