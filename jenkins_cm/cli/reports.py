"""The `--report` flag."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from jenkins_cm.cli.options import F
from jenkins_cm.report import FORMATS

if TYPE_CHECKING:
    from pathlib import Path


def _reports(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, Path]]:
    from pathlib import Path

    reports: list[tuple[str, Path]] = []
    for format, _, name in (value.partition("=") for value in values):
        if format not in FORMATS or not name:
            raise click.BadParameter(f"expected FORMAT=FILE, with one of {', '.join(FORMATS)}")
        # A shell leaves a ~ alone after the =.
        path = Path(os.path.expanduser(name))
        if os.path.isdir(path):
            raise click.BadParameter(f"{name} is a folder; name a file in it")
        if path.suffix in (".yaml", ".yml"):
            # A run that fails early has not read its manifest, so cannot know to spare it.
            raise click.BadParameter(
                f"{name} has a YAML extension, so it could be a manifest; choose another name for "
                "the report"
            )
        if any(os.path.abspath(path) == os.path.abspath(other) for _, other in reports):
            raise click.BadParameter(f"{name} is given twice")
        reports.append((format, path))
    return reports


def report_option(function: F) -> F:
    """reports"""
    return click.option(
        "--report",
        "reports",
        multiple=True,
        callback=_reports,
        metavar="FORMAT=FILE",
        shell_complete=lambda _, __, typed: [f"{f}=" for f in FORMATS if f.startswith(typed)],
        help="Also write a report to a file, such as junit=report.xml. Repeatable.",
    )(function)
