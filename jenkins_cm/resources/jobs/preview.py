"""What a plan shows of an item that does not exist yet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.change import HIDDEN, Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.secrets import fields_with_text
from jenkins_cm.resources.providers.xml.declaration import Config
from jenkins_cm.resources.providers.xml.round_trip import plain_on_loading

_PLAIN = frozenset(
    """script command scriptPath targets tasks url remote name credentialsId spec upstreamProjects
    description displayName defaultValue string artifacts testResults recipients
    daysToKeep numToKeep artifactDaysToKeep artifactNumToKeep""".split()  # noqa: SIM905
)
"""Where one of these is secret, as a password parameter's default is, the usual rules know it."""
# What it runs, where that comes from, when it runs, and with what: as attributes, and in XML.
_MAIN_PARTS = re.compile(
    r"(script|sandbox|definition|builders|prebuilders|postbuilders|factory)"
    r"|(git|scm|sources|navigators)"
    r"|(triggers|scan_interval|properties/[^/]*Triggers)"
    r"|(parameters|properties/[^/]*Parameters)"
)


def main_parts_first(changes: Iterable[Change]) -> list[Change]:
    def rank(change: Change) -> int:
        found = _MAIN_PARTS.match(change.path)
        return (found and found.lastindex) or _MAIN_PARTS.groups + 1

    return sorted(changes, key=rank)


def of_xml(config: Config, root: Element) -> list[Change]:
    if xpaths := list(config.resource.secrets):
        for element, _ in config_xml.select(root := deepcopy(root), xpaths):
            config_xml.set_text(element, HIDDEN)
    # A plugin may keep a secret under any name, so a field is shown only if it is known as plain.
    unknown = fields_with_text(config.tree) - plain_on_loading(config)
    return config_xml.contents(root, frozenset(one for one in unknown if one[1] not in _PLAIN))


def of_attributes(value: Any, path: str = "") -> Iterator[Change]:
    """The items of a list go by their position, since a path is shown where values are hidden."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from of_attributes(item, f"{path}/{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for position, item in enumerate(value, 1):
            yield from of_attributes(item, f"{path}[{position}]")
    else:
        yield Change(path, None, value)
