"""Jenkins Job Builder's YAML, or a folder of XML, as a source of jobs and views."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pydantic import Field

from jenkins_cm.errors import InputError, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.yaml_reader import placed
from jenkins_cm.resources.turn import Files
from jenkins_cm.sources.job_builder.rendering import Rendered, Rendering, Request, render
from jenkins_cm.sources.job_builder.search import Search
from jenkins_cm.sources.job_builder.written_xml import read_folder
from jenkins_cm.sources.local_files import existing
from jenkins_cm.sources.xml_source import FAMILIES, XmlSource

_YAML = {".yaml", ".yml", ".inc"}
_CONTENT = re.compile(rb"^(?!---\s*$)[ \t]*[^\s#]", re.MULTILINE)
_LEAVE_OUT = "take it out of the `job_builder`, or put it in `exclude`, if that is meant"


class JobBuilder(XmlSource):
    """Your existing Jenkins Job Builder YAML, or a folder of XML from `jenkins-jobs test -o`.

    The name is a file, a folder or a glob. Separate several with colons, as in `a:b`.

    Job Builder itself renders the YAML before the run, without a controller and without its cache.
    Each folder that a glob matches is rendered separately. Rendering YAML needs
    `pip install 'jenkins-cm[job-builder]'`, or `jenkins-jobs` on PATH.

    Each job becomes a `job` resource, with the reference `job:PATH`, and each view becomes a
    `view`. They are compared, planned, owned and pruned like any other. It is an error if the files
    contain no job and no view.
    """

    generator = True
    repeatable = True
    relative_paths = ("conf",)
    permissions = "The same as for `job` and `view`"
    example = """\
- job_builder: jobs
- job_builder: macros:teams/payments
  recursive: true
  conf: jenkins_jobs.ini
  names: ["payments-*"]
- job_builder: "*/config/definitions"
  exclude: [attic]
"""

    names: list[str] | None = Field(
        None,
        min_length=1,
        description="Manage only the jobs and views whose full names match these globs.",
    )
    conf: str | None = Field(
        None,
        description="Job Builder's INI file. Default: `$JJB_CONF`, then Job Builder's usual "
        "places. Its URL and login are not used.",
    )
    recursive: bool | None = Field(
        None, description="Whether subfolders are searched for YAML. Default: as in `conf`."
    )
    exclude: list[str] | None = Field(
        None,
        description="Globs of paths to skip. They apply to subfolders under `recursive` (default: "
        "as in `conf`), to the matches of a glob, and to anything in a folder of XML.",
    )
    plugins_info: str | None = Field(
        None,
        description="A file from `jenkins-jobs get-plugins-info`. Needed only for old plugin "
        "versions, for which Job Builder writes different XML. Default: the XML for current "
        "versions.",
    )

    def generate(self, files: Files) -> Iterable[dict[str, Any]]:
        search = Search(files, self.name, self.exclude or ())
        requests = {own: self._request(files, each) for own, each in search.renderings().items()}
        found: dict[Path, list[Rendered]] = {}
        problems: list[Problem] = []
        last_wins = False
        renderings = render(list(requests.values()), files.cache, files.observations)
        for own, rendering in zip(requests, renderings, strict=True):
            for path in rendering.inputs:
                files.note(path)
            for gap in _gaps(requests[own], rendering):
                files.note_gap(gap, *FAMILIES)
            found[own] = [*rendering.jobs, *rendering.views]
            problems += rendering.problems
            last_wins = rendering.allow_duplicates
        for folder in search.xml:
            found[folder.path] = list(filter(self._chosen, read_folder(files, folder, problems)))
        for empty in search.empty:
            files.note_gap(f"{shown(empty)} holds no YAML and no XML; {_LEAVE_OUT}", *FAMILIES)
        items, clashes = _each_once(found)
        for clash in clashes:
            if last_wins:
                files.remark(replace(clash, message=f"{clash.message}; the later one is used"))
            else:
                advice = "rename one, or `exclude` its folder"
                problems.append(replace(clash, message=f"{clash.message}; {advice}"))
        if problems:
            raise InputError(problems)
        self._refuse_nothing(items, search)
        return list(map(self._entry, items))

    def _request(self, files: Files, paths: list[Path]) -> Request:
        conf = self.conf or os.environ.get("JJB_CONF")
        return Request(
            cwd=str(files.path(".")),
            paths=tuple(map(str, paths)),
            names=tuple(self.names or ()),
            conf=str(existing(files, conf)) if conf else None,
            plugins_info=str(existing(files, self.plugins_info)) if self.plugins_info else None,
            recursive=self.recursive,
            exclude=None if self.exclude is None else tuple(self.exclude),
        )

    def _chosen(self, item: Rendered) -> bool:
        return any(fnmatch(item.name, glob) for glob in self.names or ["*"])

    def _refuse_nothing(self, items: list[Rendered], search: Search) -> None:
        """A wrong path or glob would otherwise look like the removal of all its jobs."""
        for glob in self.names or ():
            if not any(fnmatch(item.name, glob) for item in items):
                raise ResourceError(f"'{glob}' in names matches no job or view; fix or remove it")
        if not items:
            cause = (
                "set 'recursive: true' if the YAML is in subfolders, `exclude` any YAML in a "
                "folder of XML"
                if search.yaml
                else "write the XML before this run"
            )
            raise ResourceError(
                f"it {'renders' if search.yaml else 'holds'} no job and no view. Check the path, "
                f"{cause}, or remove this entry if no job is meant to be left"
            )

    def _entry(self, item: Rendered) -> dict[str, Any]:
        left_alone = item.left_alone if item.family == "job" else ()
        return placed(self.entry_for(item.family, item.name, item.xml, left_alone), item.location)


def _each_once(found: dict[Path, list[Rendered]]) -> tuple[list[Rendered], list[Problem]]:
    """A job in shared YAML comes from every folder's rendering, and is still one job."""
    kept: dict[tuple[str, str], tuple[Path, Rendered]] = {}
    clashes = []
    for folder, items in found.items():
        for item in items:
            other, first = kept.get((item.family, item.name), (folder, item))
            if first.xml != item.xml:
                message = (
                    f"{item.family}:{item.name} comes from {shown(other)} ({first.location}), and "
                    f"again, with other XML, from {shown(folder)}"
                )
                clashes.append(Problem(item.location, message))
            kept[item.family, item.name] = folder, item
    return [item for _, item in kept.values()], clashes


def _gaps(request: Request, rendering: Rendering) -> Iterator[str]:
    """Job Builder passes over an empty file or folder in silence."""
    read = [path for path in map(Path, rendering.inputs) if not _YAML.isdisjoint(path.suffixes)]
    read = [path for path in read if path.is_file()]
    for path in read:
        if not _CONTENT.search(path.read_bytes()):
            yield f"{shown(path)} is empty; write `[]` in it if that is meant"
    for path in map(Path, request.paths):
        # Job Builder opens a file by its real path, so a link's place is not among those read.
        real = {each.resolve() for each in (path, *path.glob("*.y*ml"))}
        if path.is_dir() and all(real.isdisjoint((each, *each.parents)) for each in read):
            yield f"{shown(path)} holds no YAML; {_LEAVE_OUT}"
