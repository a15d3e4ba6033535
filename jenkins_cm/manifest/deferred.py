"""A tagged value, which stands in the manifest's data until its resource's turn."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from jenkins_cm.errors import JenkinsCmError, Location
from jenkins_cm.scalars import NoOutput, leaves

TAGS = ("env", "file", "command", "template", "fact", "md5", "sha256", "base64", "join", "secret")


class NotYet(JenkinsCmError):
    """A value depends on a part of the run that has not happened."""


class Withheld(NotYet):
    """A value is the result of a resource with `noop`, which an apply does not run either."""


class NotRun(JenkinsCmError):
    """A value is the output of a command that had no cause to run.

    Empty text in its place would make the second run undo the first.
    """


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Deferred:
    tag: str
    argument: Any
    location: Location
    base: Path

    def __repr__(self) -> str:
        return f"<!{self.tag} at {self.location}>"

    def __str__(self) -> NoReturn:
        raise TypeError(f"{self!r} was used as text before it was worked out")

    def fault(self) -> str | None:
        """What is wrong with the shape of its argument."""
        argument = self.argument
        if self.tag == "secret":
            return None
        if isinstance(argument, dict):
            return f"!{self.tag} takes text or a list, not a mapping"
        if self.tag == "command" and not (isinstance(argument, list) and argument):
            return "!command takes a list of arguments, as in: !command [pass, show, jenkins]"
        if self.tag == "env" and isinstance(argument, list) and len(argument) not in (1, 2):
            return "!env takes a name, or [name, default]"
        if self.tag in ("env", "file", "fact") and not argument:
            return f"!{self.tag} needs a {'path' if self.tag == 'file' else 'name'}"
        return None


def deferred_in(value: Any) -> Iterator[Deferred]:
    """Every deferred value in some data, including those that are arguments of others."""
    for leaf in leaves(value):
        if isinstance(leaf, Deferred):
            yield leaf
            yield from deferred_in(leaf.argument)


def is_literal(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(is_literal, value.values()))
    if isinstance(value, list):
        return all(map(is_literal, value))
    return not isinstance(value, Deferred | NoOutput)
