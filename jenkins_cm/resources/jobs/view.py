"""A view, of the controller or of a folder."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, Self

from lxml import etree
from pydantic import Field, field_validator, model_validator

from jenkins_cm.config_xml import Element, get_text, kind, set_text
from jenkins_cm.config_xml.editing import drop, entries, fill, part, put, text_at
from jenkins_cm.config_xml.table import java_name, xml_name
from jenkins_cm.controller import Controller, routes
from jenkins_cm.errors import ResourceError, nearest, suggestion
from jenkins_cm.resources.base import Drift, Resource, Snapshot
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.folders import paths, spelling
from jenkins_cm.resources.folders.enclosing import (
    DEFAULT_VIEW_NAMES,
    inside,
    is_default_view,
    require_folder,
    saved_with,
)
from jenkins_cm.resources.jobs.contents import VIEW_NAMES, is_accounted_for
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.xml.by_class import XmlAttributesOrClass
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept
from jenkins_cm.resources.values.shorthand import Texts

COLUMNS = {
    "status": "hudson.views.StatusColumn",
    "weather": "hudson.views.WeatherColumn",
    "name": "hudson.views.JobColumn",
    "last_success": "hudson.views.LastSuccessColumn",
    "last_failure": "hudson.views.LastFailureColumn",
    "last_stable": "hudson.views.LastStableColumn",
    "last_duration": "hudson.views.LastDurationColumn",
    "build_button": "hudson.views.BuildButtonColumn",
}
_COLUMN_NAMES = {java_class: name for name, java_class in COLUMNS.items()}
_USUAL_COLUMNS = [name for name in COLUMNS if name != "last_stable"]
# Python's and Java's patterns differ, but neither takes these.
_NO_PATTERN = ("nothing to repeat", "missing )", "unbalanced", "unterminated character set")


class View(XmlAttributesOrClass):
    """A view. For a view in a folder, write the name as `Folder/Name`.

    Declare a list view with attributes, or any view with `kind` and `arguments` or with its XML. An
    attribute or argument that you omit keeps its live value. With `strict`, it is reset to its
    default instead.

    Views are applied after jobs, because Jenkins edits a view when one of its jobs is renamed or
    deleted.
    """

    family = bridge_kind = "view"
    heading = "Views"
    place = "name"
    prunable = True
    base_class = "hudson.model.View"
    root_tag = "hudson.model.ListView"
    of_any_class = ("description",)
    permissions = "View/Read, Create, Configure and Delete"
    example = """\
- view: Releases
  regex: .*-release
  recurse: true
- view: Team/Overview
  jobs: [api, web]
  columns: [status, name, last_success, build_button]
"""

    description: str | None = Field(None, description="The description shown above the jobs.")
    jobs: Texts | None = Field(
        None, description="The jobs to list, in any order. Paths are relative to the view's folder."
    )
    regex: str | None = Field(
        None, description='Also list the jobs that match this regular expression. `""` removes it.'
    )
    recurse: bool | None = Field(
        None,
        description="Whether the view includes jobs in subfolders. A path with a folder in `jobs` "
        "turns this on.",
    )
    columns: Texts | None = Field(
        None,
        description="The columns, in order. Each is "
        f"{', '.join(f'`{name}`' for name in COLUMNS)}, or a class.",
    )

    @field_validator("name")
    @classmethod
    def _allowed(cls, name: str) -> str:
        return paths.checked(name, "view")

    @field_validator("jobs")
    @classmethod
    def _job_paths(cls, jobs: list[str]) -> list[str]:
        return sorted({paths.key(job): job for job in map(paths.tidy, jobs) if job}.values())

    @field_validator("regex")
    @classmethod
    def _a_pattern(cls, regex: str) -> str:
        """Jenkins drops a pattern that does not compile, and says nothing."""
        try:
            re.compile(re.sub(r"\\Q.*?(\\E|$)|\\.|\[[^]]+\]", "x", regex))
        except re.error as error:
            if error.msg.startswith(_NO_PATTERN):
                raise ValueError(
                    f"not a regular expression ({error.msg}); .* is any text"
                ) from None
        return regex

    @field_validator("columns")
    @classmethod
    def _known_columns(cls, columns: list[str]) -> list[str]:
        for name in columns:
            if name not in COLUMNS and not re.fullmatch(r"[a-z]\w*(\.[\w$]+)+", name, re.ASCII):
                advice = suggestion(name, COLUMNS) or f"; give a class, or {nearest(name, COLUMNS)}"
                raise ValueError(f"there is no column '{name}'{advice}")
        return columns

    @model_validator(mode="after")
    def _reaches_its_jobs(self) -> Self:
        if self.recurse is False and self._nested:
            raise ValueError("a job in a folder is listed only with `recurse: true`")
        return self

    @property
    def _nested(self) -> bool:
        return any("/" in job for job in self.jobs or ())

    @classmethod
    def key(cls, name: str) -> str:
        """Letter case counts in a view's own name, unlike a folder's."""
        name = paths.tidy(name)
        return paths.join(paths.key(paths.parent(name)), paths.leaf(name))

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        folder = inside(paths.parent(paths.tidy(declared.name)))
        return folder if declared.absent else [*folder, Link("after", "job")]

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return saved_with(paths.parent(paths.tidy(declared.name)))

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return [] if paths.parent(paths.tidy(declared.name)) else ["jenkins.views"]

    def located(self, turn: Turn) -> Self:
        return self.model_copy(update={"name": spelling.in_live_folder(turn, self.name)})

    @classmethod
    def route(cls, name: str) -> str:
        return routes.view(name)

    @classmethod
    def described(cls, root: Element) -> dict[str, Any]:
        columns = (java_name(each.tag) for each in _columns(root))
        return {
            "description": text_at(root, "description"),
            "jobs": sorted(map(get_text, root.iterfind("jobNames/string"))),
            "regex": text_at(root, "includeRegex"),
            "recurse": text_at(root, "recurse") == "true",
            "columns": [_COLUMN_NAMES.get(name, name) for name in columns],
        }

    def edit(self, root: Element) -> None:
        put(root, "description", self.description)
        put(root, "includeRegex", self.regex)
        put(root, "recurse", self._nested or self.recurse)
        if self.jobs is not None:
            names = _job_names(root)
            drop(names, "string")
            for job in self.jobs:
                set_text(etree.SubElement(names, "string"), job)
        if self.columns is not None:
            fill(part(root, "columns"), list(self._column_elements(_columns(root))))

    def complete(self, root: Element, live: Element | None) -> None:
        drop(root, "owner")
        # Jenkins also answers to the translated names of its default view, such as `All`.
        put(root, "name", paths.leaf(self.name) if live is None else text_at(live, "name"))
        if root.tag == self.root_tag and root.find("columns") is None:
            fill(part(root, "columns"), (etree.Element(COLUMNS[name]) for name in _USUAL_COLUMNS))
        if live is None or live.find("jobNames") is None:
            return
        # An update leaves null in each list that it omits, and the view's page then fails.
        names = _job_names(root)
        if set(self.described(root)["jobs"]) == set(self.described(live)["jobs"]):
            names[:] = deepcopy(list(_job_names(live)))  # A set, in Jenkins' own order.
        part(root, "jobFilters")
        if live.find("includeRegex") is not None:
            # With no pattern at all, the one compiled before goes on matching until a restart.
            part(root, "includeRegex")
        if root.find("columns") is None:
            fill(part(root, "columns"), map(deepcopy, _columns(live)))

    def check_xml(self, root: Element) -> None:
        if "." not in str(root.tag) or kind(root) in ("folder", "pipeline"):
            raise ResourceError(f"<{root.tag}> is not a view; a list view is <{self.root_tag}>")

    def require(self, turn: Turn, wanted: Element, live: Element | None) -> None:
        if live is None:
            require_folder(turn.jenkins, paths.parent(self.name), "folder")

    def inspect(self, turn: Turn) -> Drift | None:
        drift = super().inspect(turn)
        return drift and replace(drift, effects={f"view:{self.name}": drift.action != "delete"})

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "delete" and len(_names_in(turn.jenkins, paths.parent(self.name))) == 1:
            raise ResourceError("Jenkins cannot delete the last view; `require` another one first")
        super().preflight(turn, drift)

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot:
        return replace(super().snapshot(turn, drift), stable=False)

    def last_saved_by(self, turn: Turn, drift: Drift) -> None:
        """Job Config History does not record views."""

    def holdings(self, turn: Turn, live: Element) -> Iterable[Loss]:
        """A view of the Nested View plugin, or one like it, holds other views."""
        for inner in live.iterfind(".//views/*[name]"):
            around = [*inner.iterancestors()][:-1][::-1]
            names = (text_at(each, "name") for each in (*around, inner))
            yield Loss("views", "/".join(filter(None, names)))

    def post_new(self, turn: Turn, xml: str) -> None:
        turn.jenkins.rest.create_view(self.name, xml)

    @classmethod
    def live_names(cls, source: Export) -> Iterable[str]:
        jenkins = source.jenkins
        # Multibranch projects and organization folders work out their own views.
        folders = (
            item["name"]
            for item in jenkins.rest.list_items()
            if item["container"] and item["class"].endswith(".Folder")
        )
        for folder in ("", *folders):
            if source.wanted(folder) or not folder:
                yield from (paths.join(folder, name) for name in _names_in(jenkins, folder))

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterator[Undeclared]:
        names = list(cls.live_names(survey))
        declared = {cls.key(each.name) for each in turn.declared(family)}

        def is_declared(name: str, folder: str) -> bool:
            return cls.key(paths.join(folder, name)) in declared

        for view in (each for each in names if cls.key(each) not in declared):
            folder, name = paths.parent(view), paths.leaf(view)
            if name in DEFAULT_VIEW_NAMES or is_accounted_for(
                turn, folder, VIEW_NAMES, name, partial(is_declared, name)
            ):
                continue
            primary = turn.shared((cls, folder), partial(_primary_in, turn.jenkins, folder))
            removal = "it is the default view" if name == primary else cls.removal(view)
            yield Undeclared(family, view, removal, len(names))

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        return _Restored, super().restoring(source, kept)[1]

    @classmethod
    def as_attributes(cls, name: str, live: Element) -> dict[str, Any] | None:
        found = {key: value for key, value in cls.described(live).items() if value}
        if live.tag != cls.root_tag:
            return found if cls.comes_by_itself(name, live) else None
        if found.setdefault("columns", []) == _USUAL_COLUMNS:
            del found["columns"]
        return found

    @classmethod
    def comes_by_itself(cls, name: str, live: Element) -> bool:
        return is_default_view(paths.leaf(name), live.tag)

    def _column_elements(self, live: list[Element]) -> Iterator[Element]:
        """A live column keeps its own settings."""
        for name in self.columns or ():
            tag = xml_name(COLUMNS.get(name, name))
            found = next((each for each in live if each.tag == tag), None)
            if found is not None:
                live.remove(found)
            yield etree.Element(tag) if found is None else found


class _Restored(View):
    """It was written after the jobs, so it is put back before them, while its folder is there."""

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return inside(paths.parent(paths.tidy(declared.name)))


def _columns(root: Element) -> list[Element]:
    return entries(root.find("columns"))


def _job_names(root: Element) -> Element:
    if root.find("jobNames") is None:
        comparator = {"class": "java.lang.String$CaseInsensitiveComparator"}
        etree.SubElement(part(root, "jobNames"), "comparator", comparator)
    return part(root, "jobNames")


def _names_in(jenkins: Controller, folder: str) -> list[str]:
    listing = jenkins.rest.get_json(routes.item(folder), "views[name]") or {}
    return [view["name"] for view in listing.get("views", ())]


def _primary_in(jenkins: Controller, folder: str) -> str | None:
    listing = jenkins.rest.get_json(routes.item(folder), "primaryView[name]") or {}
    return (listing.get("primaryView") or {}).get("name")
