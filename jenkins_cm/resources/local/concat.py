"""The `concat` and `fragment` types."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.local.local_file import LocalFile, encoded
from jenkins_cm.resources.local.wanted import Wanted
from jenkins_cm.resources.turn import Files, Turn


class Concat(LocalFile):
    """A local file that is assembled from `fragment` resources.

    The fragments are joined without a separator. The file is written only when the content of every
    fragment is known. It always contains all fragments, even if a filter selects only some.
    """

    example = """\
- concat: build/motd
- fragment: greeting
  target: build/motd
  content: "Welcome\\n"
"""

    order: Literal["alpha", "numeric"] = Field(
        "alpha",
        description="How the `order` values of the fragments are sorted. Fragments with the same "
        "`order` are sorted by name.",
    )

    def wanted(self, turn: Turn) -> list[Wanted]:
        path = turn.path(self.name)
        if path.is_dir():
            raise ResourceError(f"{path} is a folder; move it away first")
        if self.ensure == "absent":
            return [Wanted(path, "absent")]
        parts = sorted(turn.parts(), key=lambda part: self._place(part.resource))
        content = b"".join(part.content or b"" for part in parts)
        if (gap := turn.gap("fragment")) and path.is_file() and _drops_lines(path, content):
            raise ResourceError(f"it is not rewritten, since a fragment may be missing: {gap}")
        return [Wanted(path, "file", content, self.permission_bits)]

    def _place(self, fragment: Resource) -> tuple[Any, str]:
        assert isinstance(fragment, Fragment)
        if self.order == "alpha":
            return fragment.order, fragment.name
        try:
            return float(fragment.order), fragment.name
        except ValueError:
            raise ResourceError(f"the order of fragment:{fragment.name} is not a number") from None


def _drops_lines(path: Path, content: bytes) -> bool:
    return not set(path.read_bytes().splitlines()) <= set(content.splitlines())


class Fragment(Resource):
    """One piece of a `concat` file.

    A resource that subscribes to a fragment is refreshed when the assembled file changes.
    """

    labelled = True
    pure = True
    needs_controller = False
    concurrency = "ordered"
    permissions = "none"
    static_attributes = ("target",)
    example = Concat.example

    target: str = Field(description="The path of the `concat` that this fragment belongs to.")
    content: str | None = Field(None, description="The fragment's text.")
    source: InputFile | None = Field(
        None, description="A local file that contains the fragment's text."
    )
    order: str = Field("10", description="The fragment's position in the file.")

    @model_validator(mode="after")
    def _one_content(self) -> Self:
        if self.ensure == "present" and (self.content is None) == (self.source is None):
            raise ValueError("give either content or source")
        return self

    @classmethod
    def aggregate(cls, declared: Declared) -> str | None:
        target = declared.text("target")
        return target and f"concat:{target}"

    def check(self, files: Files) -> None:
        self.contribute(files)

    def contribute(self, turn: Files) -> bytes:
        if self.ensure == "absent":
            return b""
        return turn.read_bytes(self.source) if self.source else encoded(self.content or "")

    def inspect(self, turn: Turn) -> None:
        return None
