"""`pull`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jenkins_cm.cli.options import connection_options, format_option, manifest_argument
from jenkins_cm.cli.terminal import show, show_json

if TYPE_CHECKING:
    from jenkins_cm.pulling.result import Pulled, PullResult

_SIGNS = {
    "updated": ("~", "yellow"),
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "unchanged": ("=", None),
    "skipped": ("=", None),
    "failed": ("!", "red"),
}
_WORDS = {"skipped": "left alone", "failed": "not pulled"}


@click.command()
@manifest_argument
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="REF",
    help="Pull this resource completely, and add it to the manifest if it is not declared. REF "
    "can contain * and ?. Repeatable. Default: every resource that has drifted.",
)
@click.option("--noop", is_flag=True, help="Print the edits as a diff, without writing any file.")
@click.option(
    "--typed",
    is_flag=True,
    help="Add a job as attributes instead of XML, if attributes can express its complete config.",
)
@format_option("text", "json")
@connection_options
def pull(file: str, format: str, **options: Any) -> int:
    """Copy changes made on the controller into your files.

    Use this to keep an edit that someone made in the web UI. FILE is the manifest (default:
    jenkins.yaml). Only the lines that differ are rewritten, in the files that declare the resource.
    The controller is only read.

    \b
    Examples:
      jenkins-cm pull --noop
      jenkins-cm pull --target job:Tools/lint
    """
    from jenkins_cm import api
    from jenkins_cm.printable import printable, printable_lines

    result = api.pull(file, **options)
    if format == "json":
        show_json(result.to_json())
        return int(result.failed)
    if result.noop and result.diff:
        show(printable_lines(result.diff.replace("\r\n", "\n").removesuffix("\n")))
    lines = [line for resource in result.resources for line in _lines(resource)]
    lines += (click.style(printable(f"warning: {text}"), fg="yellow") for text in result.warnings)
    for line in (*lines, *_summary(result)):
        show(line, err=result.noop)
    return int(result.failed)


def _lines(resource: Pulled) -> Iterator[str]:
    from jenkins_cm.printable import printable
    from jenkins_cm.report.text import change_lines

    sign, colour = _SIGNS[resource.status]
    what = _WORDS.get(resource.status, resource.status)
    files = f" ({', '.join(resource.files)})" if resource.files else ""
    yield click.style(printable(f"{sign} {resource.ref}  {what}"), fg=colour) + printable(files)
    place = f"{resource.location}: " if resource.location else ""
    for line in f"{place}{resource.message}".split("\n") if resource.message else ():
        yield f"    {printable(line)}"
    if resource.changes:
        yield "    live -> declared:"
        yield from (f"      {line}" for line in change_lines(resource.changes))
    for text in resource.warnings:
        yield click.style(f"    warning: {printable(text)}", fg="yellow")


def _summary(result: PullResult) -> Iterator[str]:
    if names := ", ".join(result.variables):
        yield (f"Secrets were not written. The files refer to these variables instead: {names}.")
    failed = sum(each.status == "failed" for each in result.resources)
    count = len(result.files)
    verb = "would be written" if result.noop else "was written" if count == 1 else "were written"
    written = f"{count} file{'s' * (count != 1)} {verb}" if count else "No file has changed"
    if failed:
        yield f"{written}; {failed} resource{'s' * (failed != 1)} could not be pulled."
    else:
        yield f"{written}." if count else "Nothing to pull."
