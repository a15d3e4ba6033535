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

    ensure: Literal["present"] = Field("present", description="Only `present` has a meaning here.")


class Fact(_Setter):
    """Gives a value a name, for the templates and conditions of later resources.

    Setting a fact is never a change, and happens in a plan too.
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
    """Reads variables from a YAML file at its turn, so an earlier resource may make the file.

    They replace those under `vars`, but not those given with `--var`.
    """

    example = "- include_vars: vars/production.yaml\n"

    name: InputFile = Field(description="The file.")

    @classmethod
    def sets(cls, declared: Declared) -> str:
        return "*"

    def inspect(self, turn: Turn) -> None:
        turn.local.load_vars(self.name)
