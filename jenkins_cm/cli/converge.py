"""`apply`, `plan` and `rollback`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from jenkins_cm.cli.options import (
    connection_options,
    format_option,
    manifest_argument,
    or_default,
    run_options,
)
from jenkins_cm.cli.reports import report_option
from jenkins_cm.cli.terminal import error_lines, progress_bar, show, stopping_on_signals
from jenkins_cm.report import FORMATS

if TYPE_CHECKING:
    from pathlib import Path

    from jenkins_cm.report.result import Result

_verbose = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Show complete diffs and lists, and also list unchanged resources.",
)


@click.command()
@click.argument("file", type=click.Path(), required=False)
@click.option("--noop", is_flag=True, help="Show the changes without making them, as `plan` does.")
@click.option(
    "--plan",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Apply the plan that `plan --out` saved in this file. Refused if the manifest or the "
    "planned changes are no longer the same.",
)
@click.option(
    "--detailed-exitcodes", is_flag=True, help="Exit with status 2 if there were differences."
)
@format_option(*FORMATS)
@report_option
@_verbose
@run_options
def apply(
    file: str | None, noop: bool, plan: str | None, detailed_exitcodes: bool, **arguments: Any
) -> int:
    """Change the controller to match a manifest.

    FILE is the manifest (default: jenkins.yaml). It can also be a JCasC file or folder, a Job DSL
    script or a plugins.txt. `apply` does not ask for confirmation, so run `plan` first.

    \b
    Examples:
      jenkins-cm apply jenkins.yaml
      jenkins-cm apply --target job:Tools/lint
      jenkins-cm apply --plan plan.json
    """
    from jenkins_cm import api

    if plan is not None and noop:
        raise click.UsageError("--plan cannot go with --noop; `plan` shows what would be done now")

    def run(**options: Any) -> Result:
        if plan is not None:
            return api.apply_plan(plan, file, **options)
        return api.apply("jenkins.yaml" if file is None else file, noop=noop, **options)

    return _reported(run, planned=noop, **arguments).exit_status(detailed=detailed_exitcodes)


@click.command()
@manifest_argument
@click.option(
    "--out",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Save the plan to this file, for `apply --plan`.",
)
@format_option(*FORMATS)
@report_option
@_verbose
@run_options
def plan(file: str, out: str | None, **arguments: Any) -> int:
    """Show what `apply` would change, without changing it.

    FILE is the manifest (default: jenkins.yaml). It can also be a JCasC file or folder, a Job DSL
    script or a plugins.txt.

    \b
    Examples:
      jenkins-cm plan jenkins.yaml
      jenkins-cm plan --out plan.json --report html=plan.html

    Exit status: 0 if nothing differs, 1 for an error, 2 if there are differences. With --unmanaged,
    an undeclared resource counts as a difference.
    """
    from jenkins_cm import api

    def run(**options: Any) -> Result:
        return api.plan(file, out=out, **options)

    return _reported(run, planned=True, **arguments).exit_status()


@click.command()
@click.argument("file", type=click.Path(), required=False)
@click.option(
    "--run",
    "wanted",
    metavar="ID",
    help="Undo this run instead of the last one. `history` lists the IDs.",
)
@click.option("--noop", is_flag=True, help="Show what would be undone, without changing anything.")
@click.option(
    "--force",
    is_flag=True,
    help="Also undo resources that have changed since that run, and remove jobs that it created "
    "even if they have builds.",
)
@format_option(*FORMATS)
@report_option
@_verbose
@connection_options
def rollback(file: str | None, wanted: str | None, noop: bool, **arguments: Any) -> int:
    """Undo the last apply that changed something.

    Restores what that run changed or deleted, and removes what it created. The backups come from
    the state directory of that run.

    FILE is the manifest that was applied (default: jenkins.yaml). If there is no manifest, the last
    run on the controller at $JENKINS_URL is undone.

    \b
    Examples:
      jenkins-cm rollback --noop
      jenkins-cm rollback --run 3f2a9c
    """
    from jenkins_cm import api

    def run(**options: Any) -> Result:
        return api.rollback(or_default(file), run=wanted, noop=noop, **options)

    result = _reported(run, planned=noop, **arguments)
    if result.differs and not noop:
        show("The next apply undoes this, unless the manifest is changed to match.", err=True)
    return result.exit_status(detailed=False)


def _reported(
    run: Callable[..., Result],
    planned: bool,
    format: str,
    reports: list[tuple[str, Path]],
    verbose: bool,
    **options: Any,
) -> Result:
    from jenkins_cm.errors import JenkinsCmError
    from jenkins_cm.report.formats import render, write_reports
    from jenkins_cm.report.result import Result
    from jenkins_cm.report.text import as_text

    written = [path for _, path in reports]
    try:
        with stopping_on_signals(end_commands=True) as stop, progress_bar() as progress:
            result = run(stop=stop, progress=progress, own_files=written, **options)
    except JenkinsCmError as error:
        # The report of an earlier run, left in place, would say that all is well.
        failure = Result(planned=planned, errors=error_lines(error))
        if format != "text":
            show(render(failure, format))
        with suppress(JenkinsCmError):
            write_reports(failure, reports)
        raise
    show(
        as_text(result, verbose=verbose)
        if format == "text"
        else render(result, format, verbose=verbose)
    )
    write_reports(result, reports, verbose=verbose)
    return result
