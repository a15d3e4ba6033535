"""What a plan shows of an item that does not exist yet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.change import HIDDEN, Change
from jenkins_cm.config_xml import Element
from jenkins_cm.resources.providers.xml.declaration import Config
from jenkins_cm.resources.providers.xml.round_trip import sealed_on_loading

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
    return config_xml.contents(root, sealed_on_loading(config))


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
