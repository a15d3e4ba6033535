"""The `jenkins-cm` command. Start-up imports click alone; each command imports what it needs."""

from __future__ import annotations

import click

from jenkins_cm import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jenkins-cm")
def main() -> None:
    """Make a running Jenkins controller match a manifest, and keep it so."""
