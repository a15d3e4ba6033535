"""`completion`, and what the shell is offered."""

from __future__ import annotations

import click

from jenkins_cm.cli.options import offline
from jenkins_cm.cli.terminal import show


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@offline
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the tab completion script for a shell.

    The script completes commands, options and resource types. To load it:

    \b
    bash:  eval "$(jenkins-cm completion bash)"
    zsh:   eval "$(jenkins-cm completion zsh)"    (after compinit)
    fish:  jenkins-cm completion fish | source
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script is not None
    show(script(context.find_root().command, {}, "jenkins-cm", "_JENKINS_CM_COMPLETE").source())


def types_for(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from jenkins_cm.resources.registry import type_names

    return [name for name in type_names() if name.startswith(typed)]
