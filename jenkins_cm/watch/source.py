"""The manifest that the loop runs: the one on disk, or while that is broken, the last good one."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from jenkins_cm.errors import InputError, Problem, describe
from jenkins_cm.local_paths import absolute
from jenkins_cm.manifest.deferred import NotYet
from jenkins_cm.manifest.files import Disk, LocalFiles, MissingFile
from jenkins_cm.manifest.gaps import Gap
from jenkins_cm.manifest.yaml_reader import read_yaml
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.run.load import Manifest, load
from jenkins_cm.run.options import Options
from jenkins_cm.watch.stamps import Followed, Stamps

_LARGEST_KEPT = 32 * 1024 * 1024


@dataclass(slots=True)
class _Kept:
    """What a manifest's files held when it was good. None: to be read again, and kept."""

    files: dict[Path, bytes | None] = field(default_factory=dict)
    folders: dict[Path, list[str] | None] = field(default_factory=dict)


class _Noting(dict[Path, bytes | None]):
    def __init__(self, stamps: Stamps) -> None:
        self._stamps = stamps

    def setdefault(self, path: Path, digest: bytes | None = None, /) -> bytes | None:
        self._stamps.note(path)
        return super().setdefault(path, digest)


class _FollowedDisk(Disk):
    """Stamps all that is read, and gives a run the same files that its manifest was checked with.

    What only a run reads, such as a `!file` with a token in it, is always read afresh.
    """

    def __init__(self, stamps: Stamps, kept: _Kept, *, loading: bool) -> None:
        super().__init__()
        self.seen = _Noting(stamps)
        self._stamps, self._kept, self._loading = stamps, kept, loading

    def matches(self, base: Path, pattern: str, folders: bool = False) -> list[Path]:
        self._stamps.note((base, pattern, folders))
        return super().matches(base, pattern, folders)

    def listing(self, folder: Path) -> list[str] | None:
        # In a plan, a folder also holds what the run has yet to write.
        if self._planned or self._planned_in or self.unknown:
            return super().listing(folder)
        if (names := self._kept.folders.get(folder)) is None:
            if folder in self._kept.folders:
                self._stamps.retake(folder)
            if (names := super().listing(folder)) is not None:
                self._kept.folders[folder] = names
        return names

    def changed(self) -> None:
        super().changed()
        for moved in self._stamps.moved():
            for kept in (self._kept.files, self._kept.folders):
                if isinstance(moved, Path) and moved in kept:
                    kept[moved] = None

    def _fetch(self, path: Path, limit: int) -> bytes:
        kept = self._kept
        if (content := kept.files.get(path)) is None:
            if not self._loading:
                self._stamps.retake(path)
            content = super()._fetch(path, limit)
            wanted = self._loading or path in kept.files or path.parent in kept.folders
            if wanted and len(content) <= _LARGEST_KEPT:
                kept.files[path] = content
        return content


class ManifestSource:
    """Raises if the manifest is bad from the start, when there is none to fall back on."""

    def __init__(self, path: Path | str, options: Options) -> None:
        self._path, self._options = Path(path).absolute(), options
        self._restless: dict[Followed, int] = {}
        self.stamps = Stamps()
        self.fault: str | None = None
        """Why the manifest on disk is not the one that runs."""
        self.manifest, self._kept = self._load(_Kept())

    def reload(self) -> None:
        self.stamps = Stamps()
        try:
            self.manifest, self._kept = self._load(self._kept)
            self.fault = None
        except Exception as error:
            self.fault = describe(error)
            for path in (*self._kept.files, *self._kept.folders):
                self.stamps.note(path)

    def disk(self, *, partial: bool) -> Disk:
        """For one run of `manifest`. A file that a partial run reads still counts as edited."""
        disk = _FollowedDisk(Stamps() if partial else self.stamps, self._kept, loading=False)
        if self.fault:
            disk.gaps.append(
                Gap("the manifest on disk is broken, and may declare more than this one")
            )
        return disk

    def discount(self, written: Iterable[Path], *, ran_commands: bool) -> None:
        """After a run: let none of its own writes set off the next.

        What a command writes cannot be told from an edit, except that it happens every time.
        """
        own = {*written, *(step.path for step in self.manifest.graph.steps if step.path)}
        before, self._restless = self._restless, {}
        for followed, now in self.stamps.moved().items():
            if not self.stamps.explained(followed, now, own):
                self._restless[followed] = before.get(followed, 0) + 1
                if self._restless[followed] < (2 if ran_commands else 5):
                    continue
            self.stamps.taken[followed] = now

    def _load(self, before: _Kept) -> tuple[Manifest, _Kept]:
        kept = _Kept()
        disk = _FollowedDisk(self.stamps, kept, loading=True)
        manifest = load(self._path, self._options, disk)
        _check_variable_files(manifest, disk)
        edited = {p for p, old in before.files.items() if old and kept.files.get(p, old) != old}
        _check_edited_files(manifest, disk, edited)
        return manifest, kept


def _check_edited_files(manifest: Manifest, disk: Disk, edited: set[Path]) -> None:
    """Loading excuses a bad file that a command may yet rewrite. An edit has no such excuse."""
    for step in manifest.graph.steps if edited else ():
        names = (step.declared.text(key) for key in marked(step.kind, Mark.INPUT_FILE))
        if step.resource and any(absolute(step.declared.base, n) in edited for n in names if n):
            with suppress(NotYet, MissingFile):
                step.resource.check(LocalFiles(disk, step.declared.base))


def _check_variable_files(manifest: Manifest, disk: Disk) -> None:
    """A run reads `include_vars` only in its turn, which is too late to fall back."""
    problems: list[Problem] = []
    made = {step.path for step in manifest.graph.steps}
    for step in manifest.graph.steps:
        if not step.loads_variables or step not in manifest.chosen:
            continue
        path = absolute(step.declared.base, step.declared.name)
        independent = not list(manifest.graph.needed_by(step.index)) and path not in made
        if independent and not step.ruled_out and path.is_file():
            read_yaml(disk, path, problems)
    if problems:
        raise InputError(problems)
