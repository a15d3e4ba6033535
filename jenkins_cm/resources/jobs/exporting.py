"""Live items as manifest entries, with their configs as tidy files in a tree of their folders."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import remove
from jenkins_cm.controller import Controller, Forbidden
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import listing
from jenkins_cm.resources.jobs.ownership import unmark
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.registry import resource_type, type_names
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, Path, words_of

# The types `credentials` and `view` export these.
_OF_OTHER_TYPES = (
    "properties/*[contains(name(), 'FolderCredentialsProperty')]",
    "folderViews[views]",
)
_PARALLEL_READS = 8
_LONGEST_INLINE_SCRIPT = 10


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
    remove(element for element, _ in config_xml.select(live, _OF_OTHER_TYPES))
    return live


def entry(source: Export, path: str, live: Element) -> dict[str, Any]:
    unmark(own_part(live))
    if source.typed and (typed := _typed(source, path, live)):
        return typed
    file = source.file(f"jobs/{path}.xml", config_xml.serialise(config_xml.tidy(live)))
    return Named({"job": path, "config_file": file}, lambda at: (path, *words_of(at)))


def _typed(source: Export, path: str, live: Element) -> dict[str, Any] | None:
    if any(source.holds_secret(config_xml.get_text(each)) for each in live.iter()):
        return None  # Only XML can keep the text around a secret.
    for name in type_names():
        kind: Any = resource_type(name)
        if kind.family == "job" and getattr(kind, "root_tag", None) == live.tag:
            if (attributes := kind.typed_attributes(source, path, live)) is None:
                return None
            if attributes.get("script", "").count("\n") >= _LONGEST_INLINE_SCRIPT:
                file = source.file(f"jobs/{path}.groovy", attributes["script"])
                attributes = dict(
                    ("script_file", file) if pair[0] == "script" else pair
                    for pair in attributes.items()
                )
            return Named({name: path, **attributes}, partial(_words, path, attributes))
    return None


def _words(path: str, value: Any, at: Path) -> list[str]:
    """As for XML, a parameter's secret goes by that parameter's name."""
    return [path, value[at[0]][at[1]]["name"]] if at[0] == "parameters" else [path, *words_of(at)]
