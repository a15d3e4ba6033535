"""What `file` and `concat` share: comparing local paths with what is wanted of them."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from jenkins_cm.change import Action, Change
from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.local_paths import absolute
from jenkins_cm.resources.base import ANYTHING, Drift, Outcome, Resource
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.local import backups
from jenkins_cm.resources.local.wanted import Wanted, make, status, writable
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.undo import Kept, Undo, name_of

if TYPE_CHECKING:
    from jenkins_cm.controller import Controller

_LONGEST_SHOWN = 256 * 1024


class LocalFile(Resource):
    needs_controller = False
    concurrency = "ordered"
    permissions = "none"

    mode: str | None = Field(
        None,
        description="The permissions in octal, such as `0644`. Folders also get execute "
        "permission wherever the mode has read permission. Default for a new file that is made "
        "from a secret: `0600`.",
    )
    show_diff: bool | None = Field(
        None,
        description="Whether reports show changes to the content. Default: `true`, unless only "
        "the file's owner can read it.",
    )

    @field_validator("mode")
    @classmethod
    def _octal(cls, mode: str) -> str:
        if not re.fullmatch(r"(0o?)?[0-7]{3,4}", mode):
            raise ValueError("expected an octal mode, such as 0644")
        return mode

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        if "\0" in name:
            raise ValueError("a path cannot hold a NUL")
        return str(absolute(declared.base, name))

    @classmethod
    def local_path(cls, declared: Declared) -> Path:
        return absolute(declared.base, declared.name)

    @classmethod
    def links(cls, declared: Declared) -> Iterator[Link]:
        for folder in cls.local_path(declared).parents:
            yield Link("inside", "file", str(folder))

    @property
    def permission_bits(self) -> int | None:
        return None if self.mode is None else int(self.mode, 8)

    @abstractmethod
    def wanted(self, turn: Turn) -> list[Wanted]:
        """Folders before what they hold."""

    def inspect(self, turn: Turn) -> Drift | None:
        root = turn.path(self.name)
        try:
            found = [(w, list(self._changes(w, root, turn))) for w in self.wanted(turn)]
        except OSError as error:
            raise ResourceError(f"{error.filename}: {error.strerror}") from None
        except UnicodeEncodeError:
            raise ResourceError(
                "its path cannot be encoded in this locale; set LC_ALL=C.UTF-8"
            ) from None
        pending = [wanted for wanted, changes in found if changes]
        if not pending:
            return None
        action: Action = "update" if os.path.lexists(root) else "create"
        if action == "create":
            _require_room(root, turn)
        changes = [change for _, each in found for change in each]
        is_file = pending[0].path == root and pending[0].kind == "file"
        return Drift(
            "delete" if self.ensure == "absent" else action,
            changes,
            pending,
            files=dict(_contents(pending)),
            folders=[wanted.path for wanted in pending if wanted.kind == "directory"],
            effects={f"file:{root}": is_file},
            losses=self.losses(turn, pending) if self.ensure == "absent" else (),
        )

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        root = turn.path(self.name)
        for wanted in drift.live:
            try:
                with nullcontext() if wanted.path == root else writable(wanted.path.parent):
                    # Each file of a tree takes its own source's mode, whatever its neighbours hold.
                    make(wanted, turn.is_secret() and wanted.path == root)
            except OSError as error:
                in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
                reason = "a file is in the way of a folder" if in_the_way else error.strerror
                raise ResourceError(f"{wanted.path} cannot be written: {reason}") from None
        return Outcome()

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        paths = [(wanted.path, wanted.kind == "absent") for wanted in drift.live]
        try:
            return backups.as_they_are(paths, secret=turn.is_secret() or self.show_diff is False)
        except OSError as error:
            return Undo(lost=f"{error.filename} could not be read ({error.strerror})")

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        return [backups.state_of(Path(name_of(each))) for each in kept]

    def _changes(self, wanted: Wanted, root: Path, turn: Turn) -> Iterator[Change]:
        inner = None if wanted.path == root else str(wanted.path.relative_to(root))
        live = status(wanted)
        kind = None if live is None else "directory" if stat.S_ISDIR(live.st_mode) else "file"
        if wanted.kind == "absent":
            yield from [Change(inner or "ensure", kind, None)] if kind else []
            return
        if live is not None and (kind != wanted.kind or not _ordinary(live)):
            found = f"a {kind}" if _ordinary(live) else "a special file"
            raise ResourceError(
                f"{wanted.path} is {found}, not a {wanted.kind}; move it away first"
            )
        live_mode = None if live is None else stat.S_IMODE(live.st_mode)
        if wanted.content is not None:
            old = None if live is None else wanted.path.read_bytes()
            if old != wanted.content:
                change = Change(inner or "content", _shown(old), _shown(wanted.content))
                modes = [m for m in (live_mode, wanted.mode, wanted.new_mode) if m is not None]
                private = any(not mode & 0o044 for mode in modes)
                hide = turn.is_secret() or (
                    private if self.show_diff is None else not self.show_diff
                )
                yield change.hidden() if hide else change
        elif live is None:
            yield Change(inner or "ensure", None, wanted.kind)
        if wanted.mode not in (None, live_mode) and not (live is None and inner):
            old_mode = None if live_mode is None else f"{live_mode:04o}"
            yield Change(f"{inner} (mode)" if inner else "mode", old_mode, f"{wanted.mode:04o}")


def _require_room(path: Path, turn: Turn) -> None:
    for folder in path.parents:
        if turn.planned(f"file:{folder}") or (
            os.path.lexists(folder) and not os.path.isdir(folder)
        ):
            message = f"{path} cannot be written: a file is in the way of a folder"
            raise NotReady(message, needs=[ANYTHING])
        if os.path.isdir(folder):
            return


def _contents(pending: list[Wanted]) -> Iterator[tuple[Path, bytes | None]]:
    for wanted in pending:
        if wanted.content is not None or wanted.kind == "absent":
            yield wanted.path, wanted.content
        elif wanted.kind == "file" and not wanted.path.exists():
            yield wanted.path, b""


def _ordinary(live: os.stat_result) -> bool:
    return stat.S_ISREG(live.st_mode) or stat.S_ISDIR(live.st_mode)


def _shown(content: bytes | None) -> str | None:
    if content is None:
        return None
    if len(content) <= _LONGEST_SHOWN and b"\0" not in content:
        try:
            return content.decode()
        except UnicodeDecodeError:
            pass
    return f"({len(content):,} bytes, sha256 {hashlib.sha256(content).hexdigest()[:12]})"


def encoded(text: str) -> bytes:
    """Bytes from the environment that are not UTF-8 go back out as they came."""
    return text.encode("utf-8", "surrogateescape")
