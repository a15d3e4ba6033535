"""What a folder holds: YAML for Job Builder, XML that a generator wrote, or neither."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

from jenkins_cm.decoding import text_encoding
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.turn import Files
from jenkins_cm.sources.local_files import within

_NOTES = re.compile(r"(README|LICEN[CS]E)(\.\w+)?|Thumbs\.db|desktop\.ini")


class Folder:
    """Looks through a folder, up to the first YAML file: XML beside YAML is only its includes."""

    def __init__(self, files: Files, path: Path, exclude: Sequence[str]) -> None:
        self.path = path
        self.files: list[Path] = []
        self.empty: list[Path] = []
        """The folders with nothing in them that counts."""
        self.faults: list[ResourceError] = []
        self._times: dict[Path, int | None] = {}
        self.holds = self._search(files, exclude)

    def _search(self, files: Files, exclude: Sequence[str]) -> Literal["yaml", "xml"] | None:
        folders, passed_yaml = [self.path], False
        for folder in folders:
            self._times[folder] = _modified(folder)
            try:
                inside = [folder / name for name in files.listing(folder) or ()]
            except ResourceError as error:
                self.faults.append(error)
                continue
            count = len(folders) + len(self.files)
            for path in inside:
                if path.name.startswith(".") or is_excluded(files, path, exclude):
                    passed_yaml |= is_yaml(path)  # Job Builder passes over folders only.
                elif os.path.isdir(path):
                    folders.append(path)
                elif is_yaml(path):
                    return "yaml"
                elif not _NOTES.fullmatch(path.name):
                    self.files.append(path)
            emptied = any(is_excluded(files, path, exclude) for path in inside)
            if count == len(folders) + len(self.files) and not emptied:
                self.empty.append(folder)
        for path in (path for path in self.files if not ends_in_xml(path)):
            files.observations.look("file", str(path))  # Its content decides what it is.
        return "xml" if any(map(is_xml, self.files)) else "yaml" if passed_yaml else None

    def has_changed(self) -> bool:
        """Whether a file has come or gone since the search."""
        return any(_modified(folder) != time for folder, time in self._times.items())


def is_excluded(files: Files, path: Path, exclude: Sequence[str]) -> bool:
    """As in Job Builder, a glob with a slash is over the path, and any other over the name."""
    for pattern in exclude:
        whole = os.path.normpath(within(files.path("."), pattern)) if "/" in pattern else None
        if fnmatch(str(path), whole) if whole else fnmatch(path.name, pattern):
            return True
    return False


def is_yaml(path: Path) -> bool:
    """Without `--config-xml`, the XML of a job named `lint.yaml` is in a file of that name."""
    return path.suffix in (".yaml", ".yml") and not is_xml(path)


def ends_in_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def is_xml(path: Path) -> bool:
    """Not read through `Files`, or a saved plan would depend on files that are no input."""
    start = b""
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            start = file.read(1024)
    text = start.decode(text_encoding(start), "replace")
    return ends_in_xml(path) or text.lstrip().startswith("<")


def _modified(folder: Path) -> int | None:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return None
