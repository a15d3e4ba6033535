"""`history`."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

import click

from jenkins_cm.cli.options import format_option, place_options
from jenkins_cm.cli.terminal import show, show_json

_OUTCOMES = {
    "corrected": ("corrected", "green"),
    "seen": ("seen, not corrected", "yellow"),
    "failed": ("failed", "red"),
}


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
@click.option("--controller", "controllers", multiple=True, metavar="NAME", help="Name or URL.")
@click.option("--since", callback=_moment, metavar="TIME", help="An age (7d), or a time in UTC.")
@click.option("--until", callback=_moment, metavar="TIME", help="Likewise.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the newest N.")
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
    """List past drift, with its times and its old and new values.

    REF is a resource such as job:Tools/lint, a pattern such as 'job:Tools/*', or a type.
    """
    from jenkins_cm import api
    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION
    from jenkins_cm.report.text import change_lines

    entries = api.history(
        *refs, controllers=controllers, since=since, until=until, state_dir=state_dir
    )
    entries = [each for each in entries if not sandbox or each.address.startswith("sandbox:")]
    entries = entries[-last:] if last else entries
    if format == "json":
        show_json({"version": JSON_VERSION, "entries": [entry.to_json() for entry in entries]})
        return
    several = len({entry.address for entry in entries}) > 1
    lines = []
    for entry in entries:
        word, colour = _OUTCOMES[entry.outcome]
        where = f" on {entry.controller} ({entry.address})" if several else ""
        name = click.style(printable(entry.ref), bold=True) + printable(f"{where}  {entry.action}")
        lines.append(f"{entry.time:%Y-%m-%d %H:%M:%SZ}  {name}: {click.style(word, fg=colour)}")
        lines += [f"    {line}" for line in change_lines(entry.changes)]
        lines += [f"    ... and {entry.more_changes:,} more"] * bool(entry.more_changes)
    show("\n".join(lines) or "No drift is recorded.")
