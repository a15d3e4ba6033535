"""The `groovy` type."""

from __future__ import annotations

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from jenkins_cm.errors import ResourceError
from jenkins_cm.process import TIMED_OUT, Finished, last_lines
from jenkins_cm.resources.fields import Data, InputFile, Mark
from jenkins_cm.resources.local.command import Command, result_of
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.scalars import TruthWord, as_condition, map_leaves

_NO_LIMIT = 86400


class Groovy(Command):
    """Runs a Groovy script on the controller. Use it for what no other type covers.

    The script reads its input from `args`, which is sent as data and is never evaluated as code.
    In a condition, `result.stdout` is what the script printed and `result.value` is what it
    returned. `result.rc` is 1 if it threw an exception.

    The guards `onlyif` and `unless` are also Groovy scripts. A plan runs the guards, so they must
    not change anything.
    """

    example = """\
- groovy: quiet down
  script: Jenkins.get().doQuietDown(false, 0, args.reason)
  args: {reason: Upgrade at noon}
  unless: Jenkins.get().quietingDown
"""

    script: str | None = Field(None, description="The Groovy script, as text.")
    script_file: InputFile | None = Field(
        None, description="A local file that contains the script."
    )
    args: Annotated[Data, Mark.ANY_CHARACTERS] = Field(
        {}, description="Data that the script and its guards read from the variable `args`."
    )
    refresh: str | None = Field(
        None,
        description="A script to run on a refresh. With `refreshonly` it runs instead of the main "
        "script, and otherwise after it.",
    )
    onlyif: str | None = Field(None, description="Run only if this script returns a true value.")
    unless: str | None = Field(None, description="Run only if this script returns a false value.")

    @model_validator(mode="after")
    def _one_script(self) -> Self:
        if (self.script is None) == (self.script_file is None):
            raise ValueError("give either script or script_file")
        return self

    def check(self, files: Files) -> None:
        self._script(files)

    def actions(self, turn: Turn) -> list[str]:
        if not (turn.refresh_due and self.refresh):
            return [self._script(turn)]
        return [self.refresh] if self.refreshonly else [self._script(turn), self.refresh]

    def guards_allow(self, turn: Turn) -> bool:
        turn.jenkins.require_administer("running Groovy")
        self._script(turn)
        return (self.onlyif is None or self._holds(turn, "onlyif", self.onlyif)) and (
            self.unless is None or not self._holds(turn, "unless", self.unless)
        )

    def attempt(self, turn: Turn, action: str) -> tuple[dict[str, Any], str | None]:
        answer = turn.jenkins.bridge.call(
            "run", script=action, args=_as_json(self.args), timeout=self.timeout or _NO_LIMIT
        )
        rc, fault = 0, None
        if answer["timed_out"]:
            rc, fault = TIMED_OUT, f"timed out after {self.timeout:g} s"
        elif answer["error"] is not None:
            rc, fault = 1, "the script failed"
        finished = Finished(rc, answer["output"] or "", answer["error"] or "", answer["timed_out"])
        return result_of(finished) | {"value": answer["result"]}, fault

    def _holds(self, turn: Turn, guard: str, script: str) -> bool:
        result, fault = self.attempt(turn, script)
        if fault:
            raise ResourceError(f"{guard}: {fault}\n{last_lines(result['stderr'])}".rstrip())
        return bool(as_condition(result["value"]))

    def _script(self, files: Files) -> str:
        return files.read_text(self.script_file) if self.script_file else self.script or ""


def _as_json(value: Any) -> Any:
    """Groovy takes the text "no" for true, so an unquoted `no` must arrive as false."""
    return map_leaves(value, lambda leaf: bool(leaf) if isinstance(leaf, TruthWord) else leaf)
