"""A multibranch pipeline, without XML."""

from __future__ import annotations

from typing import Annotated

from lxml import etree
from pydantic import BeforeValidator, Field, field_validator

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import part, put
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.jobs.parts.objects import ByClass, Objects, Rounds
from jenkins_cm.resources.jobs.parts.sources import (
    AnySource,
    Source,
    build_sources,
    described_sources,
    set_sources,
)
from jenkins_cm.resources.jobs.scanning import ScanningItem
from jenkins_cm.resources.turn import Files
from jenkins_cm.resources.values.pulling import Found
from jenkins_cm.resources.values.shorthand import listed

_FACTORY = "org.jenkinsci.plugins.workflow.multibranch.WorkflowBranchProjectFactory"
_SOURCES = "jenkins.branch.MultiBranchProject$BranchSourceList"
Sources = Annotated[
    list[Source],
    BeforeValidator(listed, json_schema_input_type=Source | list[Source]),
]


class Multibranch(ScanningItem):
    """A multibranch project, which has a pipeline for each branch of a repository.

    Its reference is `job:PATH`. It needs the plugin `workflow-multibranch`, and the plugin for its
    sources, such as `git`. To scan it, declare a `build` with the same path.

    An attribute that you omit keeps its live value, at any depth. With `strict`, it is reset to its
    default instead.
    """

    root_tag = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
    example = """\
- multibranch: payments/api
  sources:
    - url: https://git.example.org/api.git
      credentials_id: git
      include: [main, "release/*"]
  scan_interval: 1h
  orphans: {days: 7}
- multibranch: payments/web
  sources:
    - kind: github
      arguments:
        repoOwner: example
        repository: web
        traits: [{gitHubBranchDiscovery: {strategyId: 1}}]
"""

    sources: Sources | None = Field(
        None,
        description="The complete list of branch sources, or a single source. Each is a Git URL, "
        "a mapping with `url`, or a mapping with `kind`.",
    )

    @field_validator("sources")
    @classmethod
    def _each_id_once(cls, sources: list[AnySource] | None) -> list[AnySource] | None:
        ids = [source.id for source in sources or () if source.id]
        if len(set(ids)) < len(ids):
            raise ValueError("two sources have the same id")
        return sources

    def edit(self, files: Files, root: Element) -> None:
        super().edit(files, root)
        if self.sources is not None and not self._any_by_class:
            set_sources(self._source_list(root), self.sources)
        if self.script_path is not None:
            put(self._owned(root, "factory", _FACTORY), "scriptPath", self.script_path)

    def undeclared_core(self) -> tuple[str, str] | None:
        return ("sources", "'sources'") if self.sources is None else None

    def build_objects(self, objects: Objects, root: Element) -> Rounds[None]:
        yield from super().build_objects(objects, root)
        if self.sources and self._any_by_class:
            yield from build_sources(objects, self._source_list(root), self.sources)

    @classmethod
    def own_attributes(cls, root: Element, objects: LiveObjects) -> Found:
        sources = Found.of({"sources": described_sources(root, objects)})
        return sources.like(super().own_attributes(root, objects))

    @property
    def _any_by_class(self) -> bool:
        return any(isinstance(source, ByClass) for source in self.sources or ())

    def _source_list(self, root: Element) -> Element:
        return part(self._owned(root, "sources", _SOURCES), "data")

    def _owned(self, root: Element, tag: str, java_class: str) -> Element:
        """A part that points back at its project, and cannot be saved if it does not."""
        found = part(root, tag, java_class)
        if not len(found):
            etree.SubElement(found, "owner", {"class": self.root_tag, "reference": "../.."})
        return found
