"""The `fact` and `include_vars` types."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.turn import Turn


class _Setter(Resource):
    labelled = True
    pure = True
    needs_controller = False
    concurrency = "ordered"
    permissions = "none"

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")


class Fact(_Setter):
    """Stores a value under a name, for the templates and conditions of later resources.

    Facts are also set during a plan. Setting a fact never counts as a change.
    """

    example = """\
- fact: commit
  value: !command [git, rev-parse, HEAD]
"""

    value: Any = Field(None, description="Text, a number, a list or a mapping.")

    @classmethod
    def sets(cls, declared: Declared) -> str:
        return declared.name

    def inspect(self, turn: Turn) -> None:
        turn.local.publish(self.name, self.value)


class IncludeVars(_Setter):
    """Reads variables from a YAML file.

    The file is read when this resource is applied, so an earlier resource can create it. Its
    variables override those under `vars`, but not those given with `--var`.
    """

    example = "- include_vars: vars/production.yaml\n"

    name: InputFile = Field(description="The file.")

    @classmethod
    def sets(cls, declared: Declared) -> str:
        return "*"

    def inspect(self, turn: Turn) -> None:
        turn.local.load_vars(self.name)
