"""One script, and where each of its lines stands in the user's files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from jenkins_cm.errors import JenkinsCmError, Location
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.turn import Files

_BLOCK = re.compile(r"([ -]*).*?:\s+(?:[&!]\S*\s+)*([|>])[-+\d]*\s*(?:#.*)?")


@dataclass(repr=False)
class Script:
    files: Files
    declared: Location
    """The line of the YAML key that gives it."""
    text: str | None = None
    path: Path | None = None
    """Its local file."""
    remote: Mapping[str, str] = field(default_factory=dict)
    """With no text: the `file` or `url` that the controller reads."""
    variables: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """Groovy names its class after it."""
        stem = re.sub(r"\W|^(?=\d)", "_", self.path.stem, flags=re.ASCII) if self.path else "script"
        return f"{stem}.groovy"

    def place(self, line: int | None) -> Location:
        if self.path:
            return Location(shown(self.path), line or 0)
        if line and line <= len(self._lines):
            return Location(self.declared.file, self._lines[line - 1])
        return self.declared

    def aside(self, line: int | None) -> str:
        """What `place` cannot say."""
        if self.path or not line or line <= len(self._lines):
            return ""
        return f" (line {line} of {next(iter(self.remote.values()), 'the script')})"

    @cached_property
    def _lines(self) -> Sequence[int]:
        """For a block of YAML: the file's line at which each line of the text starts."""
        with suppress(JenkinsCmError):
            if self.text is not None and self.declared.line:
                lines = re.split(
                    r"\r?\n", self.files.read_text(os.path.abspath(self.declared.file))
                )
                starts = list(_starts(lines, self.declared.line))
                # A variable may have brought lines of its own.
                if len(starts) == self.text.rstrip().count("\n") + 1:
                    return starts
        return ()


def _starts(lines: Sequence[str], key_line: int) -> Iterator[int]:
    """`>` joins lines that are not indented further, and drops one empty line between them."""
    head = _BLOCK.fullmatch("".join(lines[key_line - 1 : key_line]))
    if head is None:
        return
    margin, foldable = None, False
    empty: list[int] = []
    for number, line in enumerate(lines[key_line:], key_line + 1):
        indent = len(line) - len(line.lstrip(" "))
        if not line.strip() and (margin is None or len(line) <= margin):
            empty.append(number)
            continue
        margin = margin or max(indent, len(head[1]) + 1)
        if indent < margin:
            return
        plain = head[2] == ">" and not line[margin].isspace()
        if not (plain and foldable):
            yield from (*empty, number)
        elif empty:
            yield from (*empty[1:], number)
        foldable, empty = plain, []
