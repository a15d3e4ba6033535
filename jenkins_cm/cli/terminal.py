"""What the commands do with the terminal: output, progress and signals."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import threading


def show(text: str, *, err: bool = False) -> None:
    """Colour on a terminal or with FORCE_COLOR, and never with NO_COLOR."""
    forced = os.environ.get("FORCE_COLOR", "").lower() not in ("", "0", "false")
    colour = False if os.environ.get("NO_COLOR") else forced or None
    # A stream that was closed before the start is None, and click then writes nothing.
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err, color=colour)


def error_lines(error: Exception) -> list[str]:
    """One for each fault in the input, even where a name in it holds a line end."""
    from jenkins_cm.errors import InputError

    if isinstance(error, InputError):
        return list(map(str, error.problems))
    return str(error).split("\n")


def escape_log_messages() -> None:
    """What is logged outside `watch` goes to the standard error, by logging's last resort."""
    import logging

    from jenkins_cm.printable import printable_lines

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return printable_lines(super().format(record))

    if logging.lastResort:
        logging.lastResort.setFormatter(Formatter())


def show_json(document: Any) -> None:
    import json

    click.echo(json.dumps(document, indent=1))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None] | None]:
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    from jenkins_cm.printable import printable

    name = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), name
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("reading the manifest", total=None)
        yield lambda done, total, ref: bar.update(
            task, completed=done, total=total, description=printable(ref)
        )


@contextmanager
def stopping_on_signals(*, end_commands: bool, silent: bool = False) -> Iterator[threading.Event]:
    """SIGINT or SIGTERM sets the event, so the writes in hand finish. A second does not wait."""
    import signal
    import threading

    from jenkins_cm import process

    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        if stop.is_set():
            process.end_all(signal.SIGKILL)
            os._exit(1)
        stop.set()
        if end_commands:
            process.end_all()
        if not silent:
            os.write(2, b"Stopping after the work in hand; signal again to stop at once.\n")

    numbers = (signal.SIGINT, signal.SIGTERM)
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if in_main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
