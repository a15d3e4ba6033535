"""Jenkins Job Builder's YAML as a source of jobs and views."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pydantic import Field

from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.local_paths import not_found, shown
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.sources.job_builder.rendering import Rendered, Rendering, Request, render

_YAML = {".yaml", ".yml", ".inc"}
_CONTENT = re.compile(rb"^(?!---\s*$)[ \t]*[^\s#]", re.MULTILINE)


class JobBuilder(Resource):
    """Existing Jenkins Job Builder YAML. The name is a file or folder, or several: `a:b`.

    The real Job Builder renders it before the run, without a controller and without its cache.
    Each job becomes a `job` and each view a `view`, so they are compared, planned, owned and
    pruned like any other, and can be referred to as `job:PATH`. YAML that renders to nothing is an
    error. Needs `pip install 'jenkins-cm[job-builder]'`, or `jenkins-jobs` on PATH.
    """

    generator = True
    permissions = "Those of `job` and `view`"
    example = """\
- job_builder: jobs
- job_builder: macros:teams/payments
  recursive: true
  conf: jenkins_jobs.ini
  names: ["payments-*"]
"""

    names: list[str] | None = Field(
        None, min_length=1, description="Globs over full names: only these jobs and views."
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
        None, description="Globs of subfolders that `recursive` leaves out. Default: as in `conf`."
    )
    plugins_info: str | None = Field(
        None,
        description="A file from `jenkins-jobs get-plugins-info`, for plugins so old that Job "
        "Builder writes other XML for them. Default: the XML for current versions.",
    )
    ignore: list[str] = Field([], description="XPaths left to Jenkins, in every job.")
    show_diff: bool = Field(True, description="False hides the values of every job's changes.")

    def generate(self, files: Files) -> Iterable[dict[str, Any]]:
        rendering = render(request := self._request(files))
        for path in rendering.inputs:
            files.note(path)
        if rendering.problems:
            raise InputError(rendering.problems)
        self._refuse_nothing(rendering)
        for gap in _gaps(request, rendering):
            files.note_gap(gap, "job", "view")
        return [
            *(self._entry("job", job) for job in rendering.jobs),
            *(self._entry("view", view) for view in rendering.views),
        ]

    def _request(self, files: Files) -> Request:
        def existing(path: str) -> str:
            found = files.path(path)
            files.note(found)
            if not os.path.exists(found):
                raise ResourceError(not_found(found))
            return str(found)

        whole = ":\\" in self.name or os.path.exists(files.path(self.name))
        paths = [self.name] if whole else self.name.split(":")
        if not all(paths):
            raise ResourceError("one of its paths is empty; remove the extra ':'")
        conf = self.conf or os.environ.get("JJB_CONF")
        return Request(
            cwd=str(files.path(".")),
            paths=tuple(map(existing, paths)),
            names=tuple(self.names or ()),
            conf=existing(conf) if conf else None,
            plugins_info=existing(self.plugins_info) if self.plugins_info else None,
            recursive=self.recursive,
            exclude=None if self.exclude is None else tuple(self.exclude),
        )

    def _refuse_nothing(self, rendering: Rendering) -> None:
        """A wrong path or glob would otherwise look like the removal of all its jobs."""
        found = [item.name for item in (*rendering.jobs, *rendering.views)]
        for glob in self.names or ():
            if not any(fnmatch(name, glob) for name in found):
                raise ResourceError(f"'{glob}' in names matches no job or view; mend or remove it")
        if not found:
            raise ResourceError(
                "it renders no job and no view. Check the path, set 'recursive: true' if the YAML "
                "is in subfolders, or remove this entry if no job is meant to be left"
            )

    def _entry(self, type_name: str, item: Rendered) -> dict[str, Any]:
        if self.ensure == "absent":
            # The XML says what kind of item may be deleted.
            return {type_name: item.name, "ensure": "absent", "config": item.xml}
        entry: dict[str, Any] = {type_name: item.name, "config": item.xml}
        if type_name == "job":
            if ignore := self.ignore + item.left_alone:
                entry["ignore"] = ignore
            if not self.show_diff:
                entry["show_diff"] = False
        return entry

    def inspect(self, turn: Turn) -> None:
        """Its jobs and views take the turns."""


def _gaps(request: Request, rendering: Rendering) -> Iterator[str]:
    """Job Builder passes over an empty file or folder in silence."""
    read = [path for path in map(Path, rendering.inputs) if not _YAML.isdisjoint(path.suffixes)]
    read = [path for path in read if path.is_file()]
    for path in read:
        if not _CONTENT.search(path.read_bytes()):
            yield f"{shown(path)} is empty; write `[]` in it if that is meant"
    for path in map(Path, request.paths):
        if path.is_dir() and not any(each.is_relative_to(path) for each in read):
            yield f"{shown(path)} holds no YAML; take it out of the `job_builder` if that is meant"
