"""A multibranch project's sources. A branch's builds hang on its source's id, so ids stay."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias

from lxml import etree
from pydantic import BeforeValidator, Field

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import entries, fill
from jenkins_cm.resources.fields import Sensitive
from jenkins_cm.resources.jobs.parts.git import GitSource
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects, by_class
from jenkins_cm.resources.jobs.parts.objects import ByClass, Objects, Rounds
from jenkins_cm.resources.providers.describable.pulling import ObjectPart
from jenkins_cm.resources.values.pulling import UNSAYABLE, Found
from jenkins_cm.resources.values.shorthand import Filled, by_url

_ENTRY = "jenkins.branch.BranchSource"


class SourceByClass(ByClass):
    """A source of any class, such as GitHub's."""

    id: Filled | None = Field(None, description="The source's id, as for a Git source.")
    strategy: Sensitive = Field(
        None,
        description="The branch property strategy, which sets the properties of the source's "
        "branches.",
    )
    build_strategies: list[Sensitive] | None = Field(
        None, description="The build strategies, which decide which changes are built."
    )

    def build(self, objects: Objects, live: Element, source_id: str | None) -> Rounds[Element]:
        name = yield from objects.class_of("jenkins.scm.api.SCMSource", self.kind)
        if live.find(f"source[@class='{name}']") is None:
            self.warn_if_no_traits(objects.config.turn)
        declared = {
            "$class": _ENTRY,
            "source": {"$class": name, **self.arguments, "id": source_id},
            "strategy": self.strategy,
            "buildStrategies": self.build_strategies,
        }
        given = {key: value for key, value in declared.items() if value is not None}
        return (yield from objects.made(_ENTRY, given, live if len(live) else None))


AnySource: TypeAlias = GitSource | SourceByClass


def _source(value: Any) -> AnySource:
    """Chosen here, so that an error speaks of one form alone."""
    if isinstance(value, dict) and value.keys() & {"kind", "arguments"}:
        if "url" in value:
            raise ValueError("give 'url' for plain Git, or 'kind' with 'arguments', not both")
        inner = value.get("arguments")
        given = {"id": inner["id"]} if isinstance(inner, dict) and "id" in inner else {}
        return SourceByClass.model_validate(given | value)
    return GitSource.model_validate(by_url(value))


Source = Annotated[AnySource, BeforeValidator(_source, json_schema_input_type=str | AnySource)]


def set_sources(data: Element, sources: Sequence[AnySource]) -> list[str | None]:
    """Make these the project's sources, and give their ids. One by class has yet to be built."""
    paired = _pair(sources, entries(data))
    taken = {item.findtext("source/id") for item in entries(data)} | {s.id for s in sources}
    wanted, ids = [], []
    for index, source in enumerate(sources):
        if index in paired:
            element = paired[index]
            source_id = element.findtext("source/id")
        else:
            element = etree.Element(_ENTRY)
            source_id = source.id or _new_id(str(source.place), taken)
            taken.add(source_id)
        if isinstance(source, GitSource):
            source.edit(element, source_id)
        wanted.append(element)
        ids.append(source_id)
    fill(data, wanted)
    return ids


def build_sources(objects: Objects, data: Element, sources: Sequence[AnySource]) -> Rounds[None]:
    fill(data, objects.live_in(data))
    for at, (source, source_id) in enumerate(zip(sources, set_sources(data, sources), strict=True)):
        if isinstance(source, SourceByClass):
            data[at : at + 1] = [(yield from source.build(objects, data[at], source_id))]
        elif objects.replaced is not None:
            data[at].clear()
            source.edit(data[at], source_id)


def described_sources(root: Element, objects: LiveObjects) -> Any:
    found = []
    for live in root.iterfind(f"sources/data/{_ENTRY}"):
        if git := GitSource.described(live, lambda url: _new_id(url, set())):
            found.append(git)
        elif one := objects.read(_ENTRY, live):
            source, strategy = one.live["source"], one.live.get("strategy") or {}
            values = {
                "id": source.get("id"),
                "strategy": ObjectPart(one, strategy),
                "build_strategies": ObjectPart(one, one.live.get("buildStrategies") or []),
            }
            sets_something = any(item for key, item in strategy.items() if key[0] != "$")
            said = ["id"] * bool(source.get("id")) + ["strategy"] * sets_something
            said += ["build_strategies"] * bool(one.live.get("buildStrategies"))
            found.append(by_class(one, source, ["id"]).like(Found(values, said)))
        else:
            return UNSAYABLE
    return found


def _pair(sources: Sequence[AnySource], live: list[Element]) -> dict[int, Element]:
    """Which live source each declared one is: by id, by place, and then as one that moved."""
    tests: tuple[Callable[[AnySource, Element], bool], ...] = (
        lambda source, item: bool(source.id) and item.findtext("source/id") == source.id,
        lambda source, item: source.is_at(item.find("source")),
        lambda source, item: True,
    )
    paired: dict[int, Element] = {}
    for test in tests:
        for index, source in enumerate(sources):
            found = next((item for item in live if test(source, item)), None)
            if index not in paired and found is not None:
                paired[index] = found
                live.remove(found)
    return paired


def _new_id(place: str, taken: set[str | None]) -> str:
    """The same on every controller and in every plan."""
    made = uuid.uuid5(uuid.NAMESPACE_URL, place)
    while str(made) in taken:
        made = uuid.uuid5(made, "next")
    return str(made)
