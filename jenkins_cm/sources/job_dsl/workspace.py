"""The local files that scripts may use. Only those that they name are sent to the controller."""

from __future__ import annotations

import base64
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jenkins_cm.decoding import decode
from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.local_paths import absolute, shown
from jenkins_cm.resources.turn import Files
from jenkins_cm.sources.local_files import within

LARGEST_FILE = 16 * 1024 * 1024
_READ = re.compile(r"""FileFromWorkspace[\s(]+(?:'([^'\n]+)'|"([^"\n]+)")(?!\s*[,+])""")
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$\w+")
_WORD = re.compile(r"\w+")

Content = str | dict[str, str]
"""As the bridge takes it: a text, or `base64`, or the `error` that reading it gives."""


class Workspace:
    """`root` is None if there is none. `named` are the folders of the scripts and the classpath."""

    def __init__(
        self, files: Files, root: Path | None, named: Iterable[Path], state: Path | None
    ) -> None:
        self._files, self.root, self._named = files, root, list(dict.fromkeys(named))
        self._state = state and _real(state)
        self._listed: dict[Path, dict[str, list[Path]]] = {}
        self.helpers: dict[str, str] = {}
        """The source of helper classes, by `key`."""
        self.contents: dict[str, Content] = {}
        """By the path as a script spells it."""

    def key(self, path: Path) -> str:
        """The same on every machine, since a script sees it as `__FILE__`."""
        return Path(os.path.relpath(path, self._base)).as_posix()

    def path(self, key: str) -> Path:
        return Path(os.path.abspath(self._base / key))

    @property
    def _base(self) -> Path:
        return self.root or self._files.path(".")

    def source(self, path: Path) -> str:
        """Of a script or helper class, which may also lie beside the workspace."""
        self._allow(path, filter(None, [self.root, *self._named]))
        return self._files.read_text(path)

    def take_named(self, text: str, classpath: list[Path]) -> None:
        """The classes and files that some Groovy names, as far as its text tells."""
        waiting = [text]
        seen: set[str] = set()
        while waiting:
            for spelt in self._literal_paths(text := waiting.pop()):
                self.take(spelt)
            words = set(_WORD.findall(text)) - seen
            seen |= words
            for path in (p for f in classpath for w in words for p in self._classes(f).get(w, ())):
                if (key := self.key(path)) not in self.helpers:
                    self.helpers[key] = self.source(path)
                waiting.append(self.helpers[key])

    def take(self, spelt: str) -> None:
        if spelt not in self.contents:
            try:
                self.contents[spelt] = self._content(spelt)
            except ResourceError as error:
                self.contents[spelt] = {"error": str(error)}  # Only reading it is a fault.

    def _classes(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listed:
            found = self._listed[folder] = {}
            for path in self._files.matches(within(folder, "**/*.groovy")):
                found.setdefault(path.stem, []).append(path)
        return self._listed[folder]

    def _literal_paths(self, text: str) -> Iterator[str]:
        """A path that is put together otherwise costs another request."""
        for plain, template in _READ.findall(text):
            pieces = _PLACEHOLDER.split(template)
            if len(pieces) == 1:
                yield plain or template
            elif self.root and _WORD.search(pieces[0]) and ".." not in template:
                pattern = "*".join(map(glob.escape, pieces)).lstrip("/")
                yield from map(self.key, self._files.matches(within(self.root, pattern)))

    def _content(self, spelt: str) -> Content:
        if self.root is None:
            raise ResourceError(f"'{spelt}' cannot be read, since this entry has no `workspace`")
        if "\0" in spelt:
            raise ResourceError("a path cannot hold a NUL character")
        path = absolute(self.root, os.path.join(".", spelt))
        self._allow(path, [self.root])
        if os.path.isfile(path) and os.path.getsize(path) > LARGEST_FILE:
            raise ResourceError(
                f"{shown(path)} is larger than the limit of {LARGEST_FILE >> 20} MiB"
            )
        data = self._files.read_bytes(path)
        with suppress(InputError):
            if "\0" not in (text := decode(data, spelt)):
                return text
        return {"base64": base64.b64encode(data).decode()}

    def _allow(self, path: Path, roots: Iterable[Path]) -> None:
        """A checkout holds more than was committed: `.git/config` may have the runner's token."""
        real = _real(path)
        around = [root for root in map(_real, roots) if real.is_relative_to(root)]
        if not around:
            how = "is a link that leads" if os.path.islink(path) else "is"
            raise ResourceError(
                f"{shown(path)} {how} out of the workspace; set `workspace` to a folder around it"
            )
        if self._state and real.is_relative_to(self._state):
            raise ResourceError(
                f"{shown(path)} is in the state directory, which no script may read"
            )
        # As they are spelt: a link in place of one of them must not open a hidden folder.
        spelt = (absolute(_real(self._base), self.key(each)) for each in self._named)
        named = [*around, *(each for each in spelt if real.is_relative_to(each))]
        below = min((real.relative_to(each).parts for each in named), key=len)
        # Kubernetes keeps the files of a volume in a folder that starts with two dots.
        if any(name.startswith(".") and not name.startswith("..") for name in below):
            raise ResourceError(
                f"{shown(path)} is hidden, so no script may read it; a hidden folder that is "
                "named in `classpath` is allowed"
            )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
