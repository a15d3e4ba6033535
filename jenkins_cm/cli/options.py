"""Flags that several commands share. Their names are the fields of `Options`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _all_of(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _inherited(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """These may also stand before the command's name."""
    return value or (context.parent.params.get(parameter.name or "") if context.parent else value)


def _words(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[str]:
    words = [word.strip() for value in values for word in value.split(",") if word.strip()]
    if values and not words:
        # An empty shell variable must not widen a run to everything.
        raise click.BadParameter("it is empty")
    return words


def _variables(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    from jenkins_cm.scalars import Unquoted

    pairs = [value.partition("=") for value in values]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise click.BadParameter("expected NAME=VALUE")
    return {name.strip(): Unquoted(value) for name, _, value in pairs}


def duration(context: click.Context, parameter: click.Parameter, value: str) -> float:
    from jenkins_cm.scalars import seconds

    try:
        return seconds(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _place(**extra: Any) -> Callable[[F], F]:
    return _all_of(
        click.option(
            "--sandbox",
            is_flag=True,
            callback=_inherited,
            help="Use the embedded practice controller in place of the declared one.",
            **extra,
        ),
        click.option(
            "--state-dir",
            type=click.Path(file_okay=False),
            callback=_inherited,
            help="Where state is kept. Default: $JENKINS_CM_STATE_DIR, or"
            " ~/.local/state/jenkins-cm.",
            **extra,
        ),
    )


def place_options(function: F) -> F:
    """sandbox, state_dir"""
    return _place()(function)


def offline(function: F) -> F:
    """With no controller to use, `--sandbox` and `--state-dir` are accepted and ignored."""
    return _place(expose_value=False, hidden=True)(function)


def manifest_argument(function: F) -> F:
    return click.argument("file", type=click.Path(), default="jenkins.yaml")(function)


def manifest_options(function: F) -> F:
    """limit, vars"""
    return _all_of(
        click.option(
            "--limit",
            multiple=True,
            callback=_words,
            metavar="NAME",
            help="Only these controllers.",
        ),
        click.option(
            "--var",
            "vars",
            multiple=True,
            callback=_variables,
            metavar="K=V",
            help="Set a variable.",
        ),
    )(function)


def connection_options(function: F) -> F:
    """limit, vars, sandbox, state_dir, lock_timeout"""
    lock_timeout = click.option(
        "--lock-timeout",
        default="60s",
        show_default=True,
        callback=duration,
        metavar="TIME",
        help="How long to wait for another run in the same state directory.",
    )
    return _all_of(manifest_options, place_options, lock_timeout)(function)


def run_options(function: F) -> F:
    """Every field of `Options` that is a flag."""
    return _all_of(
        click.option(
            "--tags", multiple=True, callback=_words, metavar="TAG,...", help="Only these tags."
        ),
        click.option(
            "--skip-tags", multiple=True, callback=_words, metavar="TAG,...", help="Not these tags."
        ),
        click.option(
            "--target",
            "targets",
            multiple=True,
            metavar="REF",
            help="Only this resource; repeatable.",
        ),
        click.option(
            "--parallel",
            type=click.IntRange(1, 256),
            metavar="N",
            help="Resources at once on each controller. Default: 8, with commands and files in the"
            " manifest's order. When given, they too keep only the declared order.",
        ),
        click.option(
            "--unmanaged", is_flag=True, help="Also list what is live and is not declared."
        ),
        click.option(
            "--prune",
            is_flag=True,
            help="Remove this owner's undeclared jobs, or the types that `prune` names.",
        ),
        click.option("--force", is_flag=True, help="Prune even past the limit."),
        click.option(
            "--fail-on-security-warning",
            is_flag=True,
            help="Exit with 1 if an update site warns of Jenkins or one of its plugins.",
        ),
        connection_options,
    )(function)


def format_option(*formats: str) -> Callable[[F], F]:
    """format; the first is the default."""
    return click.option(
        "--format", type=click.Choice(formats), default=formats[0], show_default=True
    )
