"""The commands that need no controller: `validate`, `graph`, `diff`, `types` and `schema`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import click

from jenkins_cm.cli.completion import types_for
from jenkins_cm.cli.options import format_option, manifest_argument, manifest_options, offline
from jenkins_cm.cli.terminal import show, show_json

if TYPE_CHECKING:
    from jenkins_cm.errors import Problem


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path())
@format_option("text", "json")
@manifest_options
@offline
def validate(files: tuple[str, ...], format: str, **options: Any) -> int:
    """Check manifests for errors, without a controller.

    Checks each FILE (default: jenkins.yaml) and the files that it names. Job DSL scripts are not
    run, since they need a controller.
    """
    from jenkins_cm import api
    from jenkins_cm.errors import InputError, JenkinsCmError, Location, Problem
    from jenkins_cm.printable import printable
    from jenkins_cm.report.result import JSON_VERSION

    problems: list[Problem] = []
    warnings: list[Problem] = []
    for file in files or ["jenkins.yaml"]:
        try:
            count = len(api.validate(file, warn=warnings.append, **options))
        except InputError as error:
            problems += error.problems
        except JenkinsCmError as error:
            problems.append(Problem(Location(file), str(error)))
        else:
            if format == "text":
                show(f"{printable(file)} is valid: {count:,} resource{'s' * (count != 1)}.")
    for warning in warnings:
        show(printable(f"warning: {warning}"), err=True)
    if format == "json":
        found = {"errors": list(map(_as_json, problems)), "warnings": list(map(_as_json, warnings))}
        show_json({"version": JSON_VERSION, "valid": not problems, **found})
    if problems:
        raise InputError(problems)
    return 0


def _as_json(problem: Problem) -> dict[str, Any]:
    where = problem.location
    return {"file": where.file, "line": where.line or None, "message": problem.message}


@click.command()
@manifest_argument
@format_option("dot", "mermaid", "json")
@manifest_options
@offline
def graph(file: str, format: Literal["dot", "mermaid", "json"], **options: Any) -> None:
    """Print the dependency graph of a manifest.

    The graph shows which resources are applied before which. FILE is the manifest (default:
    jenkins.yaml). No controller is needed.

    \b
    Example:
      jenkins-cm graph | dot -Tsvg > graph.svg
    """
    from jenkins_cm import api

    show(api.draw(file, format, **options))


@click.command()
@click.argument("declared", type=click.Path())
@click.argument("live", type=click.Path())
@click.option(
    "--ignore",
    multiple=True,
    metavar="XPATH",
    help="Do not compare the parts that this XPath selects. Repeatable.",
)
@format_option("text", "json")
@offline
def diff(declared: str, live: str, ignore: tuple[str, ...], format: str) -> int:
    """Compare two config.xml files, without a controller.

    DECLARED is the XML that you want, and LIVE is the XML that Jenkins has. Differences that mean
    nothing to Jenkins are ignored, such as plugin versions, the order of fields and known defaults.

    Exit status: 0 if the files are equivalent, 1 for an error, 2 if they differ.
    """
    from jenkins_cm import api
    from jenkins_cm.report.result import JSON_VERSION, changes_as_json
    from jenkins_cm.report.text import change_lines

    changes = api.diff(declared, live, ignore=ignore)
    if format == "json":
        show_json({"version": JSON_VERSION, "changes": changes_as_json(changes)})
    else:
        show("\n".join(change_lines(changes)) or "No differences.")
    return 2 if changes else 0


@click.command()
@click.argument("name", metavar="[TYPE]", required=False, shell_complete=types_for)
@format_option("text", "json", "markdown")
@offline
def types(name: str | None, format: str) -> None:
    """List the resource types, or describe one.

    With TYPE, shows its attributes, the permissions that it needs and an example.

    \b
    Example:
      jenkins-cm types pipeline
    """
    from jenkins_cm.manifest import reference

    pages = reference.pages(name)
    if format == "json":
        show_json(reference.as_json(pages))
    elif format == "markdown":
        show(reference.as_markdown(pages))
    else:
        show(reference.as_text(pages[0]) if name else reference.as_list(pages))


@click.command()
@click.argument("name", metavar="[TYPE]", required=False, shell_complete=types_for)
@click.option(
    "--editor-tags",
    is_flag=True,
    help="Print the editor setting that allows YAML tags such as !env, instead of the schema.",
)
@click.option("--format", type=click.Choice(["json"]), expose_value=False, hidden=True)
@offline
def schema(name: str | None, editor_tags: bool) -> None:
    """Print the JSON Schema of a manifest, for editors.

    With TYPE, prints the schema of one entry of that type.

    \b
    Example:
      jenkins-cm schema > manifest.schema.json
    """
    from jenkins_cm.manifest import json_schema

    if editor_tags:
        show_json(json_schema.editor_tags())
    else:
        show_json(json_schema.type_schema(name) if name else json_schema.manifest_schema())
