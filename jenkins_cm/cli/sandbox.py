"""`sandbox`."""

from __future__ import annotations

import click

from jenkins_cm.cli.options import format_option, place_options
from jenkins_cm.cli.terminal import show, stopping_on_signals


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="The port to listen on. 0 picks a free port.",
)
@click.option(
    "--home",
    type=click.Path(file_okay=False),
    help="The folder for the sandbox's data. Default: the folder that --sandbox uses.",
)
@click.option(
    "--prefix", default="", metavar="PATH", help="Serve under this context path, such as /jenkins."
)
@click.option(
    "--jenkins-version",
    metavar="VERSION",
    help="Report this Jenkins version, and handle config.xml as that version does.",
)
@format_option("text", "json")
@place_options
def sandbox(
    port: int,
    home: str | None,
    prefix: str,
    jenkins_version: str | None,
    format: str,
    sandbox: bool,
    state_dir: str | None,
) -> None:
    """Serve a simulated Jenkins controller for practice.

    The sandbox listens on the loopback address until you press Ctrl-C. Use it when another program
    needs a URL to connect to. Other jenkins-cm commands start their own sandbox with --sandbox.
    """
    import json
    from pathlib import Path

    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION
    from jenkins_cm.sandbox import Sandbox
    from jenkins_cm.state import StateDirectory

    folder = Path(home) if home else StateDirectory(state_dir).root / "sandbox"
    era = {"version": jenkins_version} if jenkins_version else {}
    with (
        stopping_on_signals(end_commands=False) as stop,
        Sandbox(folder, port, prefix=prefix, **era) as server,  # type: ignore[arg-type]
    ):
        if format == "json":
            show(json.dumps({"version": JSON_VERSION, "url": server.url, "home": str(folder)}))
        else:
            where = printable(f"at {server.url} with its home in {folder}")
            show(f"The sandbox is {where}. Ctrl-C stops it.")
        stop.wait()
