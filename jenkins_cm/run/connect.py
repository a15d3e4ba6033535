"""One controller, for the commands that do not converge: doctor, export and restore."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jenkins_cm.errors import InputError, JenkinsCmError, Problem, nearest
from jenkins_cm.manifest.document import Document, bare_document
from jenkins_cm.manifest.files import Disk
from jenkins_cm.redaction import Redactor
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.fleet import open_fleet
from jenkins_cm.run.load import load_document, selected_controllers
from jenkins_cm.run.options import Options


def read_settings(
    manifest: Path | str | None, options: Options
) -> tuple[Document, list[str], Redactor]:
    """A manifest with its selected controllers; with none, the one that the environment names."""
    redactor = Redactor()
    problems: list[Problem] = []
    document = bare_document(Path.cwd())
    if manifest is not None:
        document = load_document(manifest, options, Disk(), redactor, problems)
    if problems:
        raise InputError(problems)
    return document, selected_controllers(document, options), redactor


@contextmanager
def connect_all(manifest: Path | str | None, options: Options) -> Iterator[list[ControllerContext]]:
    document, names, redactor = read_settings(manifest, options)
    with (
        options.locked_state() as state,
        open_fleet(document, options, state, redactor) as fleet,
    ):
        try:
            yield [fleet.controllers[name] for name in names]
        except JenkinsCmError as error:
            error.args = (redactor.scrub(str(error)),)
            raise


@contextmanager
def connect(manifest: Path | str | None, options: Options) -> Iterator[ControllerContext]:
    """Its `jenkins` is the controller, and its `key` names it in its `state`."""
    with connect_all(manifest, options) as contexts:
        require_one([context.name for context in contexts])
        yield contexts[0]


def require_one(controllers: Sequence[str]) -> None:
    if len(controllers) > 1:
        raise JenkinsCmError(f"choose one controller with --limit: {nearest('', controllers)}")
