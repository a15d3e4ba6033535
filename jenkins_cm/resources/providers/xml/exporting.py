"""Live views and nodes as manifest entries: by attributes wherever those say it all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lxml import etree

from jenkins_cm.config_xml import Element, compare, parse, serialise, tidy
from jenkins_cm.controller import Call
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.providers.xml.by_attributes import XmlOrAttributes
from jenkins_cm.resources.turn import Export


def exported(kind: type[XmlOrAttributes], source: Export) -> Iterator[dict[str, Any]]:
    names = sorted(kind.live_names(source))
    for name, xml in zip(names, _read(kind, source, names), strict=True):
        if xml is None:
            continue
        live = parse(xml, f"the live {kind.family} '{name}'")
        attributes = kind.as_attributes(source, name, live)
        if attributes is None or not _say_all(kind, name, attributes, live):
            kind.model_construct(name=name).complete(live, None)
            file = source.file(f"{kind.family}s/{name}.xml", serialise(tidy(live)))
            yield {kind.family: name, "config_file": file}
        elif attributes or not kind.comes_by_itself(name, live):
            yield {kind.family: name, **attributes}


def _read(kind: type[XmlOrAttributes], source: Export, names: list[str]) -> list[str | None]:
    if not source.jenkins.administer:
        return [source.jenkins.rest.get_xml(kind.route(name)) for name in names]
    calls = [Call("read", target=f"{kind.family}:{name}") for name in names]
    return [(answer.value() or {}).get("xml") for answer in source.jenkins.bridge.batch(calls)]


def _say_all(
    kind: type[XmlOrAttributes], name: str, attributes: dict[str, Any], live: Element
) -> bool:
    """Whether a new one with these attributes would be the live one again."""
    made = etree.Element(live.tag)
    try:
        resource = kind.model_validate({"name": name, **attributes})
        resource.edit(made)
    except (ValueError, ResourceError):
        return False
    resource.complete(made, live)
    return not compare(made, live, keep=False)
