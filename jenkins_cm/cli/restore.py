"""`restore`."""

from __future__ import annotations

from typing import Any

import click

from jenkins_cm.cli.options import connection_options, or_default
from jenkins_cm.cli.terminal import show


@click.command()
@click.argument("job", required=False)
@click.argument("file", type=click.Path(), required=False)
@click.option(
    "--list",
    "listing",
    is_flag=True,
    help="List the backups of JOB. Without JOB, list the newest backup of every job.",
)
@click.option(
    "--backup",
    "number",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="The backup to restore, as --list numbers them. Default: 1, the newest.",
)
@connection_options
def restore(job: str | None, file: str | None, listing: bool, number: int, **options: Any) -> None:
    """Restore one job or folder from its backup.

    Puts back the config that JOB had before jenkins-cm last updated or deleted it. A deleted job is
    created again, and a deleted folder is created again with its contents. Builds are not restored.
    To undo a complete run, use `rollback`.

    The controller comes from the manifest FILE (default: jenkins.yaml), or from $JENKINS_URL if
    there is no manifest.

    \b
    Examples:
      jenkins-cm restore Tools/lint --list
      jenkins-cm restore Tools/lint --backup 2
    """
    from jenkins_cm.printable import printable
    from jenkins_cm.resources.jobs import restoring
    from jenkins_cm.run.connect import connect
    from jenkins_cm.run.options import Options

    if job is None and not listing:
        raise click.UsageError("name the JOB to restore; --list shows which have a backup")
    with connect(or_default(file), Options(**options)) as context:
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
