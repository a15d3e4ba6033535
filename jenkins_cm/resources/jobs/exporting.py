"""Live items as manifest entries, with their configs as tidy files in a tree of their folders."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Controller, Forbidden
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import listing
from jenkins_cm.resources.jobs.ownership import unmark
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, words_of

# The types `credentials` and `view` export these.
_OF_OTHER_TYPES = (
    "properties/*[contains(name(), 'FolderCredentialsProperty')]",
    "folderViews[views]",
)
_PARALLEL_READS = 8


def live_configs(source: Export) -> Iterator[tuple[str, Element]]:
    wanted: dict[str, str] = {}
    for item in listing(source.jenkins):
        if (
            source.wanted(item.path, itself=True)
            and wanted.setdefault(paths.key(item.path), item.path) != item.path
        ):
            source.warn(f"'{item.path}' is left out: another item differs from it only in case")
    for path, xml in _configs(source.jenkins, list(wanted.values())):
        if xml is None:
            source.warn(f"'{path}' is left out: it is gone, or this login may not read its config")
        else:
            yield path, parse_stored(xml, path)


def _configs(jenkins: Controller, names: list[str]) -> Iterator[tuple[str, str | None]]:
    def read(path: str) -> str | None:
        try:
            return jenkins.rest.item_xml(path)
        except Forbidden:
            return None

    if jenkins.administer:
        yield from (
            (path, item.xml if item else None) for path, item in jenkins.bridge.items(names)
        )
    else:
        with ThreadPoolExecutor(_PARALLEL_READS) as pool:
            yield from zip(names, pool.map(read, names), strict=True)


def own_part(live: Element) -> Element:
    """In place: without a folder's views and credentials."""
    for element, _ in config_xml.select(live, _OF_OTHER_TYPES):
        if (parent := element.getparent()) is not None:
            parent.remove(element)
    return live


def entry(source: Export, path: str, live: Element) -> dict[str, Any]:
    unmark(own_part(live))
    file = source.file(f"jobs/{path}.xml", config_xml.serialise(config_xml.tidy(live)))
    return Named({"job": path, "config_file": file}, lambda at: (path, *words_of(at)))
