"""The `exec` type."""

from __future__ import annotations

import os
from typing import Annotated, Any

from pydantic import Field

from jenkins_cm import process
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift
from jenkins_cm.resources.fields import Mark
from jenkins_cm.resources.local.command import Command, result_of
from jenkins_cm.resources.turn import Turn
from jenkins_cm.secrets import secrets_in

Line = Annotated[str, Field(min_length=1)] | Annotated[list[str], Field(min_length=1)]

_CONTROLLER_VARIABLES = ("JENKINS_URL", "JENKINS_USER_ID", "JENKINS_API_TOKEN")
# Any user can read a process's arguments, but not its environment.
_FROM_ENVIRONMENT = 'eval "unset JENKINS_CM_COMMAND; $JENKINS_CM_COMMAND"'


class Exec(Command):
    """Runs a command on the machine where jenkins-cm runs.

    A command given as text is run by `/bin/sh`. A command given as a list is a program and its
    arguments. The command's environment includes `JENKINS_URL`.

    The guards `creates`, `onlyif` and `unless` decide whether the command runs, also on a refresh.
    A plan runs the guards, but never the command.
    """

    needs_controller = False
    permissions = "none"
    example = """\
- exec: reload the proxy
  command: [systemctl, reload, nginx]
  refreshonly: true
"""

    command: Line | None = Field(
        None, description="The command to run. Default: the resource's name."
    )
    refresh: Line | None = Field(
        None,
        description="A command to run on a refresh. With `refreshonly` it runs instead of "
        "`command`, and otherwise after it.",
    )
    onlyif: Line | None = Field(None, description="Run only if this command succeeds.")
    unless: Line | None = Field(None, description="Run only if this command fails.")
    cwd: str = Field(".", description="The working folder, relative to the manifest file.")
    env: Annotated[dict[str, str | None], Mark.SENSITIVE] = Field(
        {}, description="Environment variables to add. Null removes a variable."
    )
    login: bool = Field(
        False,
        description="Also pass the Jenkins login to the command, as `JENKINS_USER_ID` and "
        "`JENKINS_API_TOKEN`.",
    )
    returns: int | list[int] = Field(0, description="The exit statuses that mean success.")

    def inspect(self, turn: Turn) -> Drift | None:
        if drift := super().inspect(turn):
            process.require_folder(turn.path(self.cwd))
        return drift

    def actions(self, turn: Turn) -> list[str]:
        if not (turn.refresh_due and self.refresh):
            return ["command"]
        return ["refresh"] if self.refreshonly else ["command", "refresh"]

    def guards_allow(self, turn: Turn) -> bool:
        return (self.onlyif is None or self._succeeds(turn, "onlyif")) and (
            self.unless is None or not self._succeeds(turn, "unless")
        )

    def attempt(self, turn: Turn, action: str) -> tuple[dict[str, Any], str | None]:
        finished = self._run(turn, action)
        allowed = self.returns if isinstance(self.returns, list) else [self.returns]
        fault = None
        if finished.timed_out:
            fault = f"timed out after {self.timeout:g} s"
        elif finished.rc not in allowed:
            fault = f"exit status {finished.rc}"
        return result_of(finished), fault

    def _succeeds(self, turn: Turn, guard: str) -> bool:
        finished = self._run(turn, guard)
        if finished.timed_out:
            raise ResourceError(f"{guard} timed out after {self.timeout:g} s")
        if finished.rc == 127:
            turn.warn(f"{guard} counts as failed: {process.last_lines(finished.stderr, 1)}")
        return finished.rc == 0

    def _run(self, turn: Turn, attribute: str) -> process.Finished:
        line = getattr(self, attribute) or self.name
        env = {
            **dict.fromkeys(_CONTROLLER_VARIABLES),
            **turn.local.environment(login=self.login),
            **self.env,
        }
        for secret in secrets_in({**os.environ, **env}):
            turn.conceal(secret)
        if isinstance(line, str) and turn.is_secret(attribute):
            env["JENKINS_CM_COMMAND"], line = line, _FROM_ENVIRONMENT
        elif turn.is_secret(attribute):
            turn.warn(f"{attribute} has a secret among its arguments, which `ps` shows; use `env`")
        argv = ["/bin/sh", "-c", line] if isinstance(line, str) else line
        return process.run(argv, turn.path(self.cwd), env, self.timeout)
