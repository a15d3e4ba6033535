"""From the name of an entry, with its paths and globs, to what is rendered and what is read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from jenkins_cm.errors import ResourceError, backslashes
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.turn import Files
from jenkins_cm.sources.job_builder.folder import Folder, is_excluded, is_xml, is_yaml
from jenkins_cm.sources.local_files import existing, glob_start, is_glob
from jenkins_cm.sources.xml_source import FAMILIES


class Search:
    def __init__(self, files: Files, name: str, exclude: Sequence[str]) -> None:
        self._files, self._exclude = files, exclude
        self.xml: list[Folder] = []
        self.yaml: list[Path] = []
        self._apart: list[Path] = []
        self.empty: list[Path] = []
        for path, matched in self._paths(name).items():
            files.observations.look("file", str(path))
            if os.path.isdir(path):
                self._add(Folder(files, path, exclude), apart=matched)
            elif not matched or is_yaml(path):
                if is_xml(path):
                    raise ResourceError(f"{shown(path)} is XML; give the folder that it is in")
                self.yaml.append(path)
            elif not os.path.exists(path):
                files.note_gap(f"{shown(path)} is a broken link; fix or remove it", *FAMILIES)
            elif is_xml(path):
                raise ResourceError(
                    f"its glob matches {shown(path)}, which is XML; give the folder that it is "
                    "in, or put it in `exclude`"
                )

    def renderings(self) -> dict[Path, list[Path]]:
        """The paths to render together: each folder of a glob, with all that is not one."""
        apart = set(self._apart)
        return {
            own: [path for path in self.yaml if path == own or path not in apart]
            for own in self._apart or self.yaml[:1]
        }

    def _add(self, folder: Folder, *, apart: bool) -> None:
        if folder.holds == "xml":
            self.xml.append(folder)
        elif folder.holds == "yaml":
            self.yaml.append(folder.path)
            self._apart += [folder.path] * apart
        elif folder.faults:
            raise folder.faults[0]
        else:
            self.empty.append(folder.path)

    def _paths(self, name: str) -> dict[Path, bool]:
        """In order, each with whether only a glob names it."""
        for part in (name, *name.split(":")):
            self._files.observations.look("path", str(self._files.path(part)))
        whole = ":\\" in name or os.path.exists(self._files.path(name))
        parts = [name] if whole else name.split(":")
        if not all(parts):
            raise ResourceError("one of its paths is empty; remove the extra ':'")
        found: dict[Path, bool] = {}
        for part in parts:
            if is_glob(self._files, part):
                for path in self._matches(part):
                    found.setdefault(path, True)
            else:
                found[existing(self._files, part)] = False
        return found

    def _matches(self, pattern: str) -> list[Path]:
        found = self._files.matches(pattern, folders=True)
        if not any(os.path.isdir(path) or is_yaml(path) or is_xml(path) for path in found):
            raise ResourceError(
                f"'{pattern}' matches no file of YAML and no folder{backslashes(pattern)}"
            )
        kept = [path for path in found if not any(self._exclusions(pattern, path))]
        if not kept:
            raise ResourceError(f"`exclude` leaves out all that '{pattern}' matches")
        return kept

    def _exclusions(self, pattern: str, path: Path) -> Iterator[bool]:
        """For a match, and for each folder that the glob went through to find it."""
        start = glob_start(self._files, pattern)
        for each in takewhile(lambda each: start in each.parents, (path, *path.parents)):
            yield is_excluded(self._files, each, self._exclude)
