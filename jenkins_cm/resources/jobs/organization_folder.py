"""An organization folder, without XML."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import part, put
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.jobs.parts.objects import ByClass, Objects, Rounds
from jenkins_cm.resources.jobs.scanning import ScanningItem
from jenkins_cm.resources.turn import Export, Files
from jenkins_cm.resources.values.pulling import Found
from jenkins_cm.resources.values.shorthand import listed

_FACTORY = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProjectFactory"
_LISTS = {
    "sources": ("jenkins.scm.api.SCMNavigator", "navigators"),
    "build_strategies": ("jenkins.branch.BranchBuildStrategy", "buildStrategies"),
}
_List = Annotated[
    list[ByClass], BeforeValidator(listed, json_schema_input_type=ByClass | list[ByClass])
]


class OrganizationFolder(ScanningItem):
    """A folder that has a multibranch project for each repository of an organization.

    Its reference is `job:PATH`. It needs the plugin `workflow-multibranch`, and the plugin for its
    sources. To scan it, declare a `build` with the same path.

    An attribute that you omit keeps its live value, at any depth. With `strict`, it is reset to its
    default instead.
    """

    root_tag = "jenkins.branch.OrganizationFolder"
    usual_interval = 24 * 3600
    permissions = "Overall/Administer"
    example = """\
- organization_folder: example
  sources:
    - kind: github
      arguments:
        repoOwner: example
        credentialsId: github
        traits: [{gitHubBranchDiscovery: {strategyId: 1}}]
  scan_interval: 1d
"""

    sources: _List | None = Field(
        None, description="The complete list of places to look for repositories, or a single one."
    )
    build_strategies: _List | None = Field(
        None, description="The build strategies, which decide which changes are built."
    )

    def edit(self, files: Files, root: Element) -> None:
        super().edit(files, root)
        part(root, "navigators")
        if self.script_path is not None or root.find("projectFactories") is None:
            factory = part(part(root, "projectFactories"), _FACTORY)
            put(factory, "scriptPath", self.script_path, "Jenkinsfile")

    def undeclared_core(self) -> tuple[str, str] | None:
        return ("navigators", "'sources'") if self.sources is None else None

    def build_objects(self, objects: Objects, root: Element) -> Rounds[None]:
        yield from super().build_objects(objects, root)
        if not objects.live_in(part(root, "navigators")):
            for source in self.sources or ():
                source.warn_if_no_traits(objects.config.turn)
        for attribute, (base, tag) in _LISTS.items():
            if (items := getattr(self, attribute)) is not None:
                yield from objects.set_list(base, part(root, tag), items)

    @classmethod
    def own_attributes(cls, root: Element, objects: LiveObjects) -> Found:
        lists = {
            attribute: objects.listed(base, root.findall(f"{tag}/*"))
            for attribute, (base, tag) in _LISTS.items()
        }
        return Found.of(lists).like(super().own_attributes(root, objects))

    @classmethod
    def typed_attributes(cls, source: Export, name: str, live: Element) -> dict[str, Any] | None:
        if (attributes := super().typed_attributes(source, name, live)) is not None:
            attributes.setdefault("scan_interval", "never")  # Left out, a new one scans daily.
        return attributes
