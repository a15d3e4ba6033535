"""`restore`."""

from __future__ import annotations

import os
from typing import Any

import click

from jenkins_cm.cli.options import connection_options
from jenkins_cm.cli.terminal import show

_DEFAULT_MANIFEST = "jenkins.yaml"


@click.command()
@click.argument("job", required=False)
@click.argument("file", type=click.Path(), required=False)
@click.option("--list", "listing", is_flag=True, help="List its backups; without JOB, all jobs'.")
@click.option(
    "--backup",
    "number",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Which one, as --list numbers them. Default: 1, the newest.",
)
@connection_options
def restore(job: str | None, file: str | None, listing: bool, number: int, **options: Any) -> None:
    """Put back the config that a job had before its last update or delete.

    A deleted job is made again, and a deleted folder with all that went with it. Builds are not
    brought back. The controller is that of FILE, or of ./jenkins.yaml, or else $JENKINS_URL.
    """
    from jenkins_cm.report.text import printable
    from jenkins_cm.resources.jobs import restoring
    from jenkins_cm.run.connect import connect
    from jenkins_cm.run.options import Options

    if job is None and not listing:
        raise click.UsageError("name the JOB to restore; --list shows which have a backup")
    if file is None and os.path.exists(_DEFAULT_MANIFEST):
        file = _DEFAULT_MANIFEST
    with connect(file, Options(**options)) as context:
        backups = context.backups
        if job is None:
            for backup in backups.newest():
                show(printable(f"{backup.taken}  before {backup.before:<8} {backup.item}"))
        elif listing:
            for position, backup in enumerate(restoring.backups_of(backups, job), 1):
                show(f"{position:>2}  {backup.taken}  before {backup.before}")
        else:
            source = context.backup_source("", lambda text: show(printable(text), err=True))
            for line in restoring.restore(source, job, number):
                show(printable(line))
            show("The next apply undoes this, unless the manifest is changed to match.", err=True)
