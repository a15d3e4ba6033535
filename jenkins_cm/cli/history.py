"""`history`."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from jenkins_cm.cli.options import format_option, place_options
from jenkins_cm.cli.terminal import show, show_json

if TYPE_CHECKING:
    from jenkins_cm.state.runs import Run


def _moment(
    context: click.Context, parameter: click.Parameter, value: str | None
) -> datetime | None:
    from jenkins_cm.scalars import seconds

    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(value)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError:
        pass
    try:
        return datetime.now(UTC) - timedelta(seconds=seconds(value))
    except (ValueError, OverflowError):
        raise click.BadParameter("expected an age such as 2h or 7d, or 2026-03-01T12:00") from None


@click.command()
@click.argument("refs", metavar="[REF]...", nargs=-1)
@click.option(
    "--controller",
    "controllers",
    multiple=True,
    metavar="NAME",
    help="Show only this controller, by name or URL. Repeatable.",
)
@click.option(
    "--since",
    callback=_moment,
    metavar="TIME",
    help="Show only entries since this time: an age such as 7d, or a UTC time such as "
    "2026-03-01T12:00.",
)
@click.option(
    "--until",
    callback=_moment,
    metavar="TIME",
    help="Show only entries up to this time, written as for --since.",
)
@click.option("--last", type=click.IntRange(1), metavar="N", help="Show only the newest N entries.")
@format_option("text", "json")
@place_options
def history(
    refs: tuple[str, ...],
    controllers: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    format: str,
    sandbox: bool,
    state_dir: str | None,
) -> None:
    """List past runs and the changes that they found or made.

    Each change is shown with its old and new value. To see only some resources, give a REF: a
    reference such as job:Tools/lint, a pattern such as 'job:Tools/*', or a type such as plugin.

    \b
    Examples:
      jenkins-cm history --since 7d
      jenkins-cm history job:Tools/lint --last 3
    """
    from jenkins_cm import api
    from jenkins_cm.report.history import as_text
    from jenkins_cm.report.result import JSON_VERSION

    entries = api.history(
        *refs, controllers=controllers, since=since, until=until, state_dir=state_dir
    )
    entries = [each for each in entries if not sandbox or each.address.startswith("sandbox:")]
    entries = entries[-last:] if last else entries
    named, places = {entry.run for entry in entries}, {name.rstrip("/") for name in controllers}

    def is_sought(run: Run) -> bool:
        """One that only ran commands has no entry."""
        writes = [each for each in run.writes if not sandbox or each.address.startswith("sandbox:")]
        here = any(not places or places & {each.controller, each.address} for each in writes)
        return (
            here and not (refs or last) and (since or run.time) <= run.time <= (until or run.time)
        )

    runs = [run for run in api.runs(state_dir=state_dir) if run.id in named or is_sought(run)]
    if format == "json":
        listed = {
            "entries": [each.to_json() for each in entries],
            "runs": [each.to_json() for each in runs],
        }
        show_json({"version": JSON_VERSION, **listed})
    else:
        show(as_text(entries, runs, whole=not refs) or "No drift is recorded.")
