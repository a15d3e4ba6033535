"""`doctor`."""

from __future__ import annotations

from typing import Any

import click

from jenkins_cm.cli.options import connection_options, format_option
from jenkins_cm.cli.terminal import show, show_json

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command()
@click.argument("file", type=click.Path(), required=False)
@format_option("text", "json")
@connection_options
def doctor(file: str | None, format: str, **options: Any) -> int:
    """Check the connection, the login and its permissions.

    Reports each problem with advice on how to fix it. With a manifest as FILE, checks the
    controllers that it declares, and whether the login can manage its resources. Without FILE,
    checks the controller at $JENKINS_URL.
    """
    from dataclasses import asdict

    from jenkins_cm import api
    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION

    report = api.doctor(file, **options)
    found = [(name, finding) for name, findings in report.items() for finding in findings]
    if format == "json":
        entries = [{"controller": name, **asdict(finding)} for name, finding in found]
        show_json({"version": JSON_VERSION, "findings": entries})
    for name, findings in report.items() if format == "text" else ():
        if len(report) > 1:
            show(click.style(f"[{printable(name)}]", bold=True))
        for finding in findings:
            level = click.style(f"{finding.level:<8}", fg=_COLOURS[finding.level])
            show(level + printable(finding.text))
            if finding.advice:
                show(" " * 8 + printable(finding.advice))
    return int(any(finding.level == "error" for _, finding in found))
