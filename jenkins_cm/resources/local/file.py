"""The `file` type."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm.errors import ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.local.local_file import LocalFile, encoded
from jenkins_cm.resources.local.purge import Purge, place_of, real, route_to
from jenkins_cm.resources.local.wanted import Wanted
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.turn import Files, Turn

_FAMILIES = ("file", "concat")


class File(LocalFile):
    """A file or folder on the machine where jenkins-cm runs.

    Each file is written atomically, and missing parent folders are created. With `recurse`, every
    changed file is reported, and a change to any file refreshes the subscribers. A symbolic link
    that points outside the folder, or outside its source, is never followed.
    """

    example = """\
- file: build/jobs
  source: jobs
  recurse: true
  purge: true
"""

    ensure: Literal["present", "absent", "file", "directory"] = Field(  # type: ignore[assignment]
        "present",
        description="With `present`, `source` or the existing path decides whether it is a file "
        "or a folder.",
    )
    content: str | None = Field(None, description="The file's text.")
    source: InputFile | None = Field(None, description="A file or folder to copy.")
    recurse: bool = Field(
        False,
        description="Manage everything in the folder. Required to remove a folder that is not "
        "empty.",
    )
    purge: bool = Field(
        False,
        description="With `recurse`: delete files that are not in `source`. Files that another "
        "resource declares, or that the run reads, are kept.",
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
            _refuse_emptying(place_of(root), turn)
            for path in turn.local.manifest_files():
                if place_of(root) in route_to(path):
                    raise ResourceError(
                        f"it is not removed, since that would delete the manifest {shown(path)}"
                    )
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
        if source is not None and _nested(real(source), real(root)):
            raise ResourceError("the folder and its source must not lie inside one another")
        declared = {self.local_path(each) for name in _FAMILIES for each in turn.declared(name)}
        others = {place_of(path) for path in declared - {root}}
        on_the_way = {place for path in declared - {root} for place in route_to(path)}
        purge = self._purge(turn, root, source) if self.purge else None
        found = list(self._tree(_Tree(turn, root, source, others, on_the_way, purge), source, root))
        if purge:
            purge.report()
        return found

    def losses(self, turn: Turn, live: Any) -> Sequence[Loss]:
        root = turn.path(self.name)
        files = () if root.is_symlink() else _files_in(turn, root)
        return [Loss("files", str(path.relative_to(root))) for path in files]

    def _purge(self, turn: Turn, root: Path, source: Path | None) -> Purge:
        _refuse_emptying(real(root), turn)
        if source is not None and not turn.listing(source):
            return Purge(turn, f"{self.source} is empty; to empty the folder, leave `source` out")
        return Purge(turn, turn.gap(*_FAMILIES))

    def _tree(self, tree: _Tree, source: Path | None, folder: Path) -> Iterator[Wanted]:
        yield self._folder(folder)
        turn = tree.turn
        given = set((turn.listing(source) or []) if source else [])
        live = os.listdir(folder) if folder.is_dir() else []
        place = real(folder)
        for name in sorted({*given, *live}):
            path = folder / name
            if place / name in tree.others:
                continue
            if source and name in given:
                tree.refuse_links(source / name, path)
                if turn.listing(source / name) is None:
                    yield self._copy(turn, source / name, path)
                else:
                    yield from self._tree(tree, source / name, path)
            elif tree.purge and place / name not in tree.on_the_way:
                yield from tree.purge.removals(path)
            elif path.is_symlink():
                continue
            elif path.is_dir():
                yield from self._tree(tree, None, path)
            elif path.is_file():
                yield Wanted(path, "file", None, self.permission_bits)

    def _copy(self, turn: Turn, source: Path, path: Path) -> Wanted:
        content = turn.read_bytes(source)
        source_mode = source.stat().st_mode & 0o777 | 0o200 if source.exists() else None
        return Wanted(path, "file", content, self.permission_bits, source_mode)

    def _folder(self, path: Path) -> Wanted:
        bits = self.permission_bits
        return Wanted(path, "directory", None, None if bits is None else bits | (bits & 0o444) >> 2)


@dataclass(frozen=True, slots=True)
class _Tree:
    turn: Turn
    root: Path
    source: Path | None
    others: set[Path]
    """The real paths that other resources manage."""
    on_the_way: set[Path]
    """The folders and links that lead to what other resources manage."""
    purge: Purge | None

    def refuse_links(self, source: Path, path: Path) -> None:
        """A purge follows no link at all: it would empty the link's target of its own files."""
        for each, top in ((source, self.source), (path, self.root)):
            if top and each.is_symlink() and not real(each).is_relative_to(real(top)):
                raise ResourceError(
                    f"{shown(each)} is a symbolic link that leads out of {shown(top)}, and "
                    "`recurse` does not follow it; remove the link, or declare that path by itself"
                )
        if self.purge and path.is_symlink():
            raise ResourceError(
                f"{shown(path)} is a symbolic link, and `purge` does not follow it; remove the link"
            )


def _files_in(turn: Turn, folder: Path) -> Iterator[Path]:
    for path in (folder / name for name in turn.listing(folder) or ()):
        yield from _files_in(turn, path) if path.is_dir() and not path.is_symlink() else [path]


def _nested(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _refuse_emptying(folder: Path, turn: Turn) -> None:
    if real(turn.path(".")).is_relative_to(folder):
        raise ResourceError(f"{folder} holds the manifest, so it is never emptied")
    if folder in route_to(turn.state.root.absolute()):
        raise ResourceError(f"{folder} holds the state directory, so it is never emptied")
    if folder.is_relative_to(real(turn.state.root)):
        raise ResourceError(f"{folder} is in the state directory, so it is never emptied")
