"""`lock`."""

from __future__ import annotations

from typing import Any

import click

from jenkins_cm.cli.options import connection_options, format_option
from jenkins_cm.cli.terminal import show, show_json

_ALL = "*"


@click.command()
@click.argument("file", type=click.Path(), required=False)
@click.option(
    "--upgrade",
    multiple=True,
    is_flag=False,
    flag_value=_ALL,
    metavar="[NAME]",
    help="Upgrade the plugin NAME to the newest release that supports this Jenkins. Without NAME, "
    "upgrade all plugins. Repeatable.",
)
@format_option("text", "json")
@connection_options
def lock(file: str | None, upgrade: tuple[str, ...], format: str, **options: Any) -> int:
    """Pin the version and checksum of every plugin.

    Writes plugins.lock beside the manifest FILE (default: jenkins.yaml). Later runs install the
    versions in that file. A plugin that is already locked or installed keeps its version, unless
    you pass --upgrade.

    \b
    Examples:
      jenkins-cm lock
      jenkins-cm lock --upgrade git
    """
    from jenkins_cm import api
    from jenkins_cm.local_paths import shown
    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION, changes_as_json
    from jenkins_cm.report.text import change_lines

    if file is None and upgrade and upgrade[-1].endswith((".yaml", ".yml", ".json")):
        file, upgrade = upgrade[-1], (*upgrade[:-1], _ALL)  # As in `lock --upgrade ci.yaml`.
    names = [name.strip() for value in upgrade for name in value.split(",")]
    result = api.lock(file or "jenkins.yaml", upgrade=_ALL in names or names, **options)
    if format == "json":
        controllers = {
            name: {"plugins": versions, "changes": changes_as_json(result.changes[name])}
            for name, versions in result.plugins.items()
        }
        head = {"version": JSON_VERSION, "path": shown(result.path), "written": result.written}
        show_json(head | {"controllers": controllers, "warnings": result.warnings})
        return 0
    for name, changes in result.changes.items():
        if changes and len(result.changes) > 1:
            show(click.style(f"[{printable(name)}]", bold=True))
        for line in change_lines(changes):
            show(line)
    for text in result.warnings:
        show(click.style(f"warning: {printable(text)}", fg="yellow"))
    count = len({plugin for versions in result.plugins.values() for plugin in versions})
    state = "was written" if result.written else "is up to date"
    show(f"{printable(shown(result.path))} {state}: {count:,} plugin{'s' * (count != 1)}.")
    return 0
