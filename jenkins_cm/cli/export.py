"""`export`."""

from __future__ import annotations

from typing import Any

import click

from jenkins_cm.cli.options import connection_options, format_option
from jenkins_cm.cli.terminal import show, show_json


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option(
    "--only",
    multiple=True,
    metavar="WHAT",
    help="Export only this type, folder path or TYPE:NAME. Names can contain * and ?. Repeatable.",
)
@click.option(
    "--typed",
    is_flag=True,
    help="Write a job as attributes instead of XML, if attributes can express its complete config.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Overwrite an existing export in DIR. To update one instead, use `pull`.",
)
@click.option(
    "--manifest",
    type=click.Path(),
    metavar="FILE",
    help="Use the controller that this manifest declares, instead of $JENKINS_URL.",
)
@format_option("text", "json")
@connection_options
def export(
    directory: str,
    only: tuple[str, ...],
    typed: bool,
    force: bool,
    manifest: str | None,
    format: str,
    **options: Any,
) -> int:
    """Write a new manifest from a live controller.

    Creates DIR/jenkins.yaml, with XML files beside it. The controller is only read. Each value that
    is recognised as a secret is replaced by a reference to an environment variable. Read the files
    before you commit them, since a password in ordinary text may not be recognised.

    \b
    Examples:
      jenkins-cm export ci
      jenkins-cm export ci --only plugin --only 'job:Team/*' --typed
    """
    from dataclasses import asdict

    from jenkins_cm.export.driver import TEMPLATE, export_controller
    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION
    from jenkins_cm.run.connect import connect
    from jenkins_cm.run.options import Options

    with connect(manifest, Options(**options)) as context:
        result = export_controller(
            context.jenkins, directory, only=only, force=force, typed=typed, known=context.redactor
        )
    for warning in result.warnings:
        show(printable(f"warning: {warning}"), err=True)
    for type_name, reason in result.failures.items():
        show(printable(f"error: {type_name} was not exported: {reason}"), err=True)
    if format == "json":
        show_json({"version": JSON_VERSION, **asdict(result), "manifest": str(result.manifest)})
    else:
        counts = ", ".join(f"{name} {count}" for name, count in result.counts.items())
        show(printable(f"Wrote {result.manifest}: {counts or 'no resources'}."))
        if result.variables:
            show(printable(f"Secrets were left out; see {result.manifest.with_name(TEMPLATE)}."))
    return int(bool(result.failures))
