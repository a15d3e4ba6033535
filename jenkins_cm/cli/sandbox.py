"""`sandbox`."""

from __future__ import annotations

import click

from jenkins_cm.cli.options import format_option, place_options
from jenkins_cm.cli.terminal import show, stopping_on_signals


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 picks one."
)
@click.option(
    "--home",
    type=click.Path(file_okay=False),
    help="Where it keeps its data. Default: the home that --sandbox uses.",
)
@click.option("--prefix", default="", metavar="PATH", help="A context path, such as /jenkins.")
@click.option(
    "--jenkins-version", metavar="VERSION", help="Imitate this version's way with config.xml."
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
    """Serve the embedded practice controller on loopback."""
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
