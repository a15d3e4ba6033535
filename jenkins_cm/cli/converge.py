"""`apply` and `plan`."""

from __future__ import annotations

from typing import Any

import click

from jenkins_cm.cli.options import format_option, manifest_argument, run_options
from jenkins_cm.cli.terminal import progress_bar, show, show_json, stopping_on_signals

_verbose = click.option("-v", "--verbose", is_flag=True, help="List unchanged resources too.")


@click.command()
@manifest_argument
@click.option("--noop", is_flag=True, help="Change nothing, as `plan` does.")
@click.option("--detailed-exitcodes", is_flag=True, help="Exit with 2 if anything differed.")
@format_option("text", "json")
@_verbose
@run_options
def apply(detailed_exitcodes: bool, **arguments: Any) -> int:
    """Make the controller match FILE (default: jenkins.yaml)."""
    return _run(detailed=detailed_exitcodes, **arguments)


@click.command()
@manifest_argument
@format_option("text", "json")
@_verbose
@run_options
def plan(**arguments: Any) -> int:
    """Show what `apply` would do, and change nothing.

    Exits with 2 if there are differences.
    """
    return _run(noop=True, detailed=True, **arguments)


def _run(file: str, noop: bool, detailed: bool, format: str, verbose: bool, **options: Any) -> int:
    from jenkins_cm import api
    from jenkins_cm.errors import JenkinsCmError
    from jenkins_cm.report.result import Result
    from jenkins_cm.report.text import as_text

    try:
        with stopping_on_signals(end_commands=True) as stop, progress_bar() as progress:
            result = api.apply(file, noop=noop, stop=stop, progress=progress, **options)
    except JenkinsCmError as error:
        if format == "json":
            show_json(Result(planned=noop, errors=str(error).split("\n")).to_json())
        raise
    if format == "json":
        show_json(result.to_json())
    else:
        show(as_text(result, verbose=verbose))
    return result.exit_status(detailed=detailed)
