"""The `jenkins-cm` command. Start-up imports click alone; each command imports what it needs."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from jenkins_cm import __version__
from jenkins_cm.cli.options import place_options
from jenkins_cm.cli.terminal import error_lines, escape_log_messages, show

# Each command and its module, in the order in which the help lists them.
_COMMANDS = {
    "apply": "converge",
    "plan": "converge",
    "watch": "watch",
    "lock": "lock",
    "history": "history",
    "validate": "offline",
    "graph": "offline",
    "export": "export",
    "pull": "pull",
    "diff": "offline",
    "rollback": "converge",
    "restore": "restore",
    "doctor": "doctor",
    "types": "offline",
    "schema": "offline",
    "sandbox": "sandbox",
    "completion": "completion",
}


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            from jenkins_cm.errors import suggestion

            ctx.fail(f"no command is named '{cmd_name}'{suggestion(cmd_name, _COMMANDS)}")
        module = import_module(f"jenkins_cm.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def main(self, args: Sequence[str] | None = None, *rest: Any, **extra: Any) -> NoReturn:
        # Click exits with 2 on a wrong call, which here would mean "there are differences".
        extra["standalone_mode"] = False
        try:
            sys.exit(super().main(args, *rest, **extra) or 0)
        except click.ClickException as error:
            show(_usage_fault(error), err=True)
        except click.Abort:
            show("Stopped.", err=True)
        except Exception as error:
            show(_explained(error), err=True)
        sys.exit(1)


def _usage_fault(error: click.ClickException) -> str:
    from jenkins_cm.printable import printable_lines

    error.show(text := io.StringIO())
    return printable_lines(text.getvalue().rstrip("\n"))


def _explained(error: Exception) -> str:
    from jenkins_cm.errors import JenkinsCmError, describe_bug
    from jenkins_cm.printable import printable

    if os.environ.get("JENKINS_CM_TRACEBACK") and not isinstance(error, JenkinsCmError):
        raise error
    if isinstance(error, FileNotFoundError) and error.filename is None:
        return "the working folder no longer exists; change to one that does"
    if not isinstance(error, JenkinsCmError | OSError):
        return describe_bug(error)
    return "\n".join(map(printable, error_lines(error)))


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jenkins-cm")
@place_options
def main(sandbox: bool, state_dir: str | None) -> None:
    """Make a running Jenkins controller match a manifest, and keep it that way.

    A manifest is a YAML file that declares jobs, plugins, credentials, users and settings. It can
    also name your existing Configuration as Code (JCasC), Job DSL and Job Builder files.

    The controller and its login come from the manifest, or from $JENKINS_URL, $JENKINS_USER_ID and
    $JENKINS_API_TOKEN. To try a command without a Jenkins, add --sandbox.

    \b
    Examples:
      jenkins-cm export ci               write a manifest from a controller
      jenkins-cm plan ci/jenkins.yaml    show what would change
      jenkins-cm apply ci/jenkins.yaml   make the changes
      jenkins-cm plan --help             show the options of a command

    Exit status: 0 for success, 1 for an error, 2 if `plan` or `diff` finds differences.
    """
    escape_log_messages()


def program() -> None:
    """`main` as a process of its own."""
    # Most objects live as long as the run, and at the usual pace the collector walks them over and
    # over, and once more at exit.
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
    main(prog_name="jenkins-cm")
