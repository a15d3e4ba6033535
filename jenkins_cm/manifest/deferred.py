"""A tagged value, which stands in the manifest's data until its resource's turn."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from jenkins_cm.errors import JenkinsCmError, Location
from jenkins_cm.observing import Observations
from jenkins_cm.scalars import NoOutput, leaves

TAGS = (
    "env",
    "file",
    "command",
    "template",
    "fact",
    "md5",
    "sha256",
    "base64",
    "join",
    "secret",
    "product",
)
PRODUCT_SHAPE = "!product takes named lists, as in: !product {os: [linux, mac], jdk: [17, 21]}"


class NotYet(JenkinsCmError):
    """A value depends on a part of the run that has not happened."""


class Withheld(NotYet):
    """A value is the result of a resource with `noop`, which an apply does not run either."""


class NotRun(JenkinsCmError):
    """A value is the output of a command that had no cause to run.

    Empty text in its place would make the second run undo the first.
    """


@dataclass(frozen=True, slots=True, repr=False)
class Bindings:
    """The variables that hold only in one part of a manifest: those of an include."""

    given: Mapping[str, Any] = field(default_factory=dict)
    """They beat the manifest's and the controller's."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """The `vars` of the included files, which give way to all others."""
    location: Location | None = field(default=None, compare=False)

    def among(self, variables: Mapping[str, Any]) -> Mapping[str, Any]:
        """All the variables that hold here, given those of the controller."""
        if self is UNBOUND:
            return variables
        return ChainMap(self.given, variables, self.defaults)  # type: ignore[arg-type]

    def with_item(self, item: Any) -> Bindings:
        return replace(self, given={**self.given, "item": item})


UNBOUND = Bindings()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Deferred:
    tag: str
    argument: Any
    location: Location
    base: Path
    bindings: Bindings = UNBOUND
    """Those of the place where it is written, wherever it is read."""

    def __repr__(self) -> str:
        return f"<!{self.tag} at {self.location}>"

    def __str__(self) -> NoReturn:
        raise TypeError(f"{self!r} was used as text before it was worked out")

    @property
    def variable(self) -> str | None:
        """For `!env`: the variable's name, if that is written out."""
        name = next(iter(self.argument), None) if isinstance(self.argument, list) else self.argument
        return name if self.tag == "env" and isinstance(name, str) else None

    def observe(self, observations: Observations) -> None:
        """Note what it depends on, beside files and the controller."""
        if self.variable:
            observations.look("variable", self.variable)
        elif self.tag in ("env", "command"):
            observations.complete = False

    def secret(self, value: Any) -> Deferred:
        """A part of its value, marked as made from a secret."""
        return replace(self, tag="secret", argument=value)

    def fault(self) -> str | None:
        """What is wrong with the shape of its argument."""
        argument = self.argument
        if self.tag == "secret":
            return None
        if self.tag == "product":
            tagged = isinstance(argument, list) and [type(a) for a in argument] == [Deferred]
            usable = tagged or (isinstance(argument, dict) and argument)
            return None if usable else PRODUCT_SHAPE
        if isinstance(argument, dict):
            return f"!{self.tag} takes text or a list, not a mapping"
        if self.tag == "command" and not (isinstance(argument, list) and argument):
            return "!command takes a list of arguments, as in: !command [pass, show, jenkins]"
        if self.tag == "env" and isinstance(argument, list) and len(argument) not in (1, 2):
            return "!env takes a name, or [name, default]"
        if self.tag in ("env", "file", "fact") and not argument:
            return f"!{self.tag} needs a {'path' if self.tag == 'file' else 'name'}"
        return None


def template_text(value: Any) -> str | None:
    """That of a `!template` whose text is written out, and not itself made by a tag."""
    is_template = isinstance(value, Deferred) and value.tag == "template"
    return value.argument if is_template and isinstance(value.argument, str) else None


def deferred_in(value: Any) -> Iterator[Deferred]:
    """Every deferred value in some data, including those that are arguments of others."""
    for leaf in leaves(value):
        if isinstance(leaf, Deferred):
            yield leaf
            yield from deferred_in(leaf.argument)


def with_item(value: Any, item: Any) -> Any:
    """Data that takes the item of its loop along into another entry."""
    if isinstance(value, Deferred):
        if "item" in value.bindings.given:
            return value
        argument = with_item(value.argument, item)
        return replace(value, argument=argument, bindings=value.bindings.with_item(item))
    if not isinstance(value, dict | list) or is_literal(value):
        return value
    bound = copy.copy(value)  # With its lines.
    for key in value if isinstance(value, dict) else range(len(value)):
        bound[key] = with_item(value[key], item)
    return bound


def is_literal(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(is_literal, value.values()))
    if isinstance(value, list):
        return all(map(is_literal, value))
    return not isinstance(value, Deferred | NoOutput)
