"""Flags that several commands share. Their names are the fields of `Options`."""

from __future__ import annotations

import os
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
        raise click.BadParameter("the value is empty")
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
            help="Use the built-in simulated controller instead of a real Jenkins.",
            **extra,
        ),
        click.option(
            "--state-dir",
            type=click.Path(file_okay=False),
            callback=_inherited,
            help="Where to keep backups, history and other state. Default: $JENKINS_CM_STATE_DIR, "
            "or ~/.local/state/jenkins-cm.",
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


def or_default(file: str | None) -> str | None:
    return "jenkins.yaml" if file is None and os.path.exists("jenkins.yaml") else file


def manifest_options(function: F) -> F:
    """limit, vars"""
    return _all_of(
        click.option(
            "--limit",
            multiple=True,
            callback=_words,
            metavar="NAME",
            help="Use only the named controllers of the manifest. Repeatable.",
        ),
        click.option(
            "--var",
            "vars",
            multiple=True,
            callback=_variables,
            metavar="NAME=VALUE",
            help="Set a manifest variable, overriding `vars`. Repeatable.",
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
        help="How long to wait if another run is using the state directory.",
    )
    return _all_of(manifest_options, place_options, lock_timeout)(function)


def run_options(function: F) -> F:
    """Every field of `Options` that is a flag."""
    return _all_of(
        click.option(
            "--tags",
            multiple=True,
            callback=_words,
            metavar="TAG,...",
            help="Select only resources with one of these tags.",
        ),
        click.option(
            "--skip-tags",
            multiple=True,
            callback=_words,
            metavar="TAG,...",
            help="Skip resources with one of these tags.",
        ),
        click.option(
            "--target",
            "targets",
            multiple=True,
            metavar="REF",
            help="Select only this resource, such as job:Tools/lint, without the resources that "
            "it requires. Repeatable.",
        ),
        click.option(
            "--parallel",
            type=click.IntRange(1, 256),
            metavar="N",
            help="Work on up to N resources at once on each controller. By default N is 8, and "
            "commands and files run one at a time in manifest order. With this option they also "
            "run in parallel, unless a dependency orders them.",
        ),
        click.option(
            "--unmanaged",
            is_flag=True,
            help="Also list what is on the controller but not in the manifest.",
        ),
        click.option(
            "--prune",
            is_flag=True,
            help="Delete the jobs of this manifest's `owner` that are no longer declared. If the "
            "manifest sets `prune.types`, delete all undeclared resources of those types.",
        ),
        click.option(
            "--force",
            is_flag=True,
            help="Prune even if more resources would be deleted than the prune limit allows.",
        ),
        click.option(
            "--fail-on-security-warning",
            is_flag=True,
            help="Exit with status 1 if an update site has a security warning for Jenkins or one "
            "of its plugins.",
        ),
        connection_options,
    )(function)


def format_option(*formats: str) -> Callable[[F], F]:
    """format; the first is the default."""
    return click.option(
        "--format",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
        help="The output format.",
    )
