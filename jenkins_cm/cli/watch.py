"""`watch`."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from jenkins_cm.cli.options import duration, manifest_argument, run_options
from jenkins_cm.cli.reports import report_option
from jenkins_cm.cli.terminal import stopping_on_signals


def _interval(context: click.Context, parameter: click.Parameter, value: str) -> float:
    if (seconds := duration(context, parameter, value)) <= 0:
        raise click.BadParameter("it must be more than 0")
    return seconds


def _share(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if math.isnan(value):
        raise click.BadParameter("expected a number from 0 to 0.9")
    return value


def _address(
    context: click.Context, parameter: click.Parameter, value: str | None
) -> tuple[str, int] | None:
    if value is None:
        return None
    from jenkins_cm.watch.endpoint import address

    try:
        return address(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _webhook(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip().lower().startswith(("http://", "https://")):
        raise click.BadParameter("expected an http or https URL")
    return value and value.strip()


@click.command()
@manifest_argument
@click.option(
    "--interval",
    default="5m",
    show_default=True,
    callback=_interval,
    metavar="TIME",
    help="The time between full cycles, which check every resource.",
)
@click.option(
    "--poll",
    default="3s",
    show_default=True,
    callback=duration,
    metavar="TIME",
    help="How often to ask each controller for edits between full cycles. 0 switches this off.",
)
@click.option(
    "--jitter",
    type=click.FloatRange(0, 0.9),
    callback=_share,
    default=0.1,
    show_default=True,
    metavar="SHARE",
    help="Vary each interval at random by up to this fraction.",
)
@click.option(
    "--max-backoff",
    default="15m",
    show_default=True,
    callback=duration,
    metavar="TIME",
    help="The longest wait before retrying a controller that is down.",
)
@click.option("--noop", is_flag=True, help="Report drift, and change nothing.")
@click.option(
    "--listen",
    callback=_address,
    metavar="[HOST:]PORT",
    help="Serve a status page, /metrics, /healthz and /readyz. HOST defaults to 127.0.0.1.",
)
@click.option(
    "--hook",
    metavar="COMMAND",
    help="Run this command for each event, such as new drift. It gets the event as JSON on stdin.",
)
@click.option(
    "--webhook",
    envvar="JENKINS_CM_WEBHOOK",
    callback=_webhook,
    metavar="URL",
    help="POST each event to this URL as JSON. Give a secret URL as $JENKINS_CM_WEBHOOK.",
)
@click.option(
    "--log-format",
    "--format",
    "log_format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="The format of the log, which goes to stderr.",
)
@report_option
@run_options
def watch(file: str, listen: tuple[str, int] | None, log_format: str, **arguments: Any) -> int:
    """Keep the controller matching FILE until stopped.

    The manifest is applied at each interval, when one of its files changes, and on SIGHUP.
    In between, a resource that someone edits on the controller is corrected within seconds.
    """
    # Until there is a loop to wake, a SIGHUP must not end the process.
    with _on_hangup(lambda: None):
        return _watch(file, listen, log_format == "json", arguments)


def _watch(
    file: str, listen: tuple[str, int] | None, as_json: bool, arguments: dict[str, Any]
) -> int:
    from dataclasses import fields

    from jenkins_cm.errors import JenkinsCmError
    from jenkins_cm.run.options import Options
    from jenkins_cm.watch import journal
    from jenkins_cm.watch.endpoint import serving
    from jenkins_cm.watch.loop import Loop
    from jenkins_cm.watch.settings import Settings

    settings = Settings(**{field.name: arguments.pop(field.name) for field in fields(Settings)})
    with ExitStack() as stack:
        stack.enter_context(journal.logging_to(sys.stderr, as_json=as_json))
        stop = stack.enter_context(stopping_on_signals(end_commands=False, silent=as_json))
        try:
            loop = Loop(file, Options(stop=stop, **arguments), settings)
            stack.enter_context(_on_hangup(loop.ask))
            url = stack.enter_context(serving(*listen, loop.status)) if listen else None
        except JenkinsCmError as error:
            if not as_json:
                raise
            journal.write("error", "refused", str(error))
            return 1
        text = f"Watching {file}, with a full cycle every {settings.interval:g} s"
        journal.write("info", "start", text + (f"; see {url}/metrics" if url else "."), listen=url)
        loop.run()
        journal.write("info", "stop", "Stopped.")
    return 0


@contextmanager
def _on_hangup(call: Callable[[], None]) -> Iterator[None]:
    import signal

    before = signal.signal(signal.SIGHUP, lambda number, frame: call())
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)
