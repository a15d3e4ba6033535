"""One difference between what is live and what is declared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Action: TypeAlias = Literal["create", "update", "delete", "rename", "run"]
Cause: TypeAlias = Literal["drift", "manifest"]
"""Why the two sides differ: the controller was changed, or the declaration was."""
Value: TypeAlias = str | int | bool | list[str] | None

HIDDEN = "(hidden)"
UNKNOWN = "(known after apply)"
TYPE = "type"
"""A creation whose first change has this path goes on to a preview of what is declared."""


@dataclass(frozen=True, slots=True)
class Change:
    """`old` is live and `new` is declared; None means that the side has no such thing.

    `path` is an attribute's name, or a path in an XML document below its root. Text of several
    lines is shown as a line diff.
    """

    path: str
    old: Value
    new: Value

    @classmethod
    def secret(cls, path: str, *, was_set: bool = True) -> Change:
        """A change whose values nobody may see."""
        return cls(path, HIDDEN if was_set else None, HIDDEN)

    def hidden(self) -> Change:
        """The same change without its values."""
        old, new = (
            value if value is None or value == UNKNOWN else HIDDEN for value in (self.old, self.new)
        )
        return Change(self.path, old, new)


def without_preview(action: str | None, changes: Sequence[Change]) -> Sequence[Change]:
    """For what is stored: a preview only repeats the manifest."""
    return changes[:1] if action == "create" and changes and changes[0].path == TYPE else changes
