"""The `file` type."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.local_files.local_file import LocalFile, encoded
from jenkins_cm.resources.local_files.wanted import Wanted
from jenkins_cm.resources.turn import Files, Turn


class File(LocalFile):
    """A file or folder on the machine where jenkins-cm runs.

    Each file is written atomically, and missing parent folders are made. With `recurse`, every
    file that changed is reported, and any of them refreshes the subscribers.
    """

    example = """\
- file: build/jobs
  source: jobs
  recurse: true
  purge: true
"""

    ensure: Literal["present", "absent", "file", "directory"] = Field(  # type: ignore[assignment]
        "present", description="`present` takes its kind from `source`, or from what is there."
    )
    content: str | None = Field(None, description="The file's text.")
    source: InputFile | None = Field(None, description="A file or folder to copy.")
    recurse: bool = Field(
        False,
        description="Manage all that the folder holds. Needed to remove one that is not empty.",
    )
    purge: bool = Field(
        False, description="Remove what is neither in `source` nor declared by another resource."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.content is not None and self.source is not None:
            raise ValueError("give content or source, not both")
        if self.content is not None and (self.recurse or self.ensure == "directory"):
            raise ValueError("a folder has no content; use source")
        if self.purge and not self.recurse:
            raise ValueError("purge needs recurse: true")
        return self

    def check(self, files: Files) -> None:
        if self.source and self.ensure != "absent" and files.listing(self.source) is None:
            files.read_bytes(self.source)

    def wanted(self, turn: Turn) -> list[Wanted]:
        root = turn.path(self.name)
        if self.ensure == "absent":
            if not self.recurse and not root.is_symlink() and root.is_dir() and turn.listing(root):
                raise ResourceError("the folder is not empty; to remove it all, add recurse: true")
            # A link is removed by itself, and what it points to stays.
            _keep_manifest(_real(root.parent) / root.name, turn)
            return [Wanted(root, "absent")]
        source = turn.path(self.source) if self.source else None
        if source is not None and turn.listing(source) is None:
            if self.ensure == "directory":
                turn.read_bytes(source)
                raise ResourceError(f"source {self.source} is not a folder")
            return [self._copy(turn, source, root)]
        if source is not None and (self.ensure == "file" or not self.recurse):
            raise ResourceError(f"source {self.source} is a folder; add recurse: true to copy it")
        if self.content is not None:
            return [Wanted(root, "file", encoded(self.content), self.permission_bits)]
        if self.ensure == "file" or not (
            self.recurse or self.ensure == "directory" or root.is_dir()
        ):
            return [Wanted(root, "file", None, self.permission_bits)]
        if not self.recurse:
            return [self._folder(root)]
        if source is not None and _nested(_real(source), _real(root)):
            raise ResourceError("the folder and its source must not lie inside one another")
        if self.purge:
            _keep_manifest(_real(root), turn)
        declared = [each for family in ("file", "concat") for each in turn.declared(family)]
        others = {self.local_path(each) for each in declared}
        others = {path for path in others if path != root and path.is_relative_to(root)}
        return list(self._tree(turn, source, root, others))

    def _tree(
        self, turn: Turn, source: Path | None, folder: Path, others: set[Path]
    ) -> Iterator[Wanted]:
        yield self._folder(folder)
        given = (turn.listing(source) or []) if source else []
        live = os.listdir(folder) if folder.is_dir() else []
        for name in sorted({*given, *live}):
            path = folder / name
            if path in others:
                continue
            if source and name in given:
                if turn.listing(source / name) is None:
                    yield self._copy(turn, source / name, path)
                else:
                    yield from self._tree(turn, source / name, path, others)
            elif self.purge and not any(other.is_relative_to(path) for other in others):
                yield from _removal(path)
            elif path.is_symlink():
                continue
            elif path.is_dir():
                yield from self._tree(turn, None, path, others)
            elif path.is_file():
                yield Wanted(path, "file", None, self.permission_bits)

    def _copy(self, turn: Turn, source: Path, path: Path) -> Wanted:
        content = turn.read_bytes(source)
        source_mode = source.stat().st_mode & 0o777 | 0o200 if source.exists() else None
        return Wanted(path, "file", content, self.permission_bits, source_mode)

    def _folder(self, path: Path) -> Wanted:
        bits = self.permission_bits
        return Wanted(path, "directory", None, None if bits is None else bits | (bits & 0o444) >> 2)


def _removal(path: Path) -> Iterator[Wanted]:
    """Each file by itself, so that each is reported."""
    if path.is_dir() and not path.is_symlink():
        for name in sorted(os.listdir(path)):
            yield from _removal(path / name)
    yield Wanted(path, "absent")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a loop of links."""
    return Path(os.path.realpath(path))


def _nested(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _keep_manifest(folder: Path, turn: Turn) -> None:
    for what, path in (("manifest", turn.path(".")), ("state directory", turn.state.root)):
        if _real(path).is_relative_to(folder):
            raise ResourceError(f"{folder} holds the {what}, so it is never emptied")
