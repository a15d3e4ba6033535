"""A multibranch pipeline, without XML."""

from __future__ import annotations

from typing import Annotated, Any

from lxml import etree
from pydantic import BeforeValidator, Field, field_validator

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, part, put
from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes
from jenkins_cm.resources.jobs.parts.git import GitSource, GitSourceOrUrl, set_sources
from jenkins_cm.resources.jobs.parts.retention import Orphans
from jenkins_cm.resources.turn import Files
from jenkins_cm.resources.values.shorthand import Filled, listed
from jenkins_cm.scalars import seconds

_FACTORY = "org.jenkinsci.plugins.workflow.multibranch.WorkflowBranchProjectFactory"
_SOURCES = "jenkins.branch.MultiBranchProject$BranchSourceList"
_PERIODIC = "com.cloudbees.hudson.plugins.folder.computed.PeriodicFolderTrigger"
_HOUR, _DAY = 3600, 86400
# How often the plugin wakes to see whether a scan is due, by the longest interval it serves.
_WAKE_UPS = {
    300: "* * * * *",
    1800: "H/5 * * * *",
    _HOUR: "H/15 * * * *",
    8 * _HOUR: "H/30 * * * *",
    _DAY: "H H/4 * * *",
    2 * _DAY: "H H/12 * * *",
    30 * _DAY: "H H * * *",
}


def _interval(value: Any) -> int:
    if value == "never":
        return 0
    interval = seconds(value)
    if not 60 <= interval <= 30 * _DAY:
        raise ValueError("expected a time from 1m to 30d, or 'never'")
    return round(interval)


Interval = Annotated[int, BeforeValidator(_interval, json_schema_input_type=int | str)]
Sources = Annotated[
    list[GitSourceOrUrl],
    BeforeValidator(listed, json_schema_input_type=GitSourceOrUrl | list[GitSourceOrUrl]),
]


class Multibranch(ItemByAttributes):
    """A pipeline for each branch of a Git repository, referred to as `job:PATH`.

    Needs the plugins `workflow-multibranch` and `git`. Whatever is left out, at any depth, keeps
    its live value. A `build` of the same path scans it.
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
"""

    sources: Sources | None = Field(
        None, description="All its sources: each a Git URL, or a mapping. One needs no list."
    )
    script_path: Filled | None = Field(
        None, description="The script's path in each branch. At first `Jenkinsfile`."
    )
    scan_interval: Interval | None = Field(
        None, description="The longest time between scans, from `1m` to `30d`; or `never`."
    )
    orphans: Orphans | None = Field(None, description="What becomes of branches that are gone.")

    @field_validator("sources")
    @classmethod
    def _each_id_once(cls, sources: list[GitSource] | None) -> list[GitSource] | None:
        ids = [source.id for source in sources or () if source.id]
        if len(set(ids)) < len(ids):
            raise ValueError("two sources have the same id")
        return sources

    def edit(self, files: Files, root: Element) -> None:
        if self.orphans is not None:
            self.orphans.edit(root)
        if self.scan_interval == 0:
            drop(root, f"triggers/{_PERIODIC}")
        elif self.scan_interval is not None:
            self._edit_scans(part(part(root, "triggers"), _PERIODIC), self.scan_interval)
        if self.sources is not None:
            set_sources(part(self._owned(root, "sources", _SOURCES), "data"), self.sources)
        if self.script_path is not None:
            put(self._owned(root, "factory", _FACTORY), "scriptPath", self.script_path)

    @staticmethod
    def _edit_scans(trigger: Element, interval: int) -> None:
        # Versions of the plugin differ in the wake-ups, so those of an equal interval stay.
        if trigger.findtext("interval") != str(interval * 1000):
            put(trigger, "spec", next(spec for most, spec in _WAKE_UPS.items() if interval <= most))
            put(trigger, "interval", interval * 1000)

    def _owned(self, root: Element, tag: str, java_class: str) -> Element:
        """A part that points back at its project, and cannot be saved if it does not."""
        found = part(root, tag, java_class)
        if not len(found):
            etree.SubElement(found, "owner", {"class": self.root_tag, "reference": "../.."})
        return found
