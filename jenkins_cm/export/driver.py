"""Asks each type for its live resources, and writes what they give."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from jenkins_cm.controller import Controller, Forbidden
from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.export.destination import refuse_clashes, write_all
from jenkins_cm.export.names import Paths, Variable, Variables, variables_in
from jenkins_cm.export.selection import Selection
from jenkins_cm.export.text import ExportedEntry, manifest_text, reference, template_text
from jenkins_cm.export.withholding import Withholding
from jenkins_cm.redaction import Redactor
from jenkins_cm.resources import Export
from jenkins_cm.resources.registry import (
    family_of,
    lists_live,
    resource_type,
    type_names,
    type_suggestion,
)
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import secrets_in

MANIFEST = "jenkins.yaml"
TEMPLATE = "secrets.env.example"


@dataclass(slots=True)
class Exported:
    """What an export wrote."""

    manifest: Path
    counts: dict[str, int] = field(default_factory=dict)
    """The number of resources of each type that has any."""
    files: list[str] = field(default_factory=list)
    """All that was written, relative to the manifest's folder."""
    variables: list[str] = field(default_factory=list)
    """The environment variables that stand for secrets."""
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """Each type that is missing for another reason than the login's permissions, and why."""


def export_controller(
    jenkins: Controller,
    directory: Path | str,
    *,
    only: Iterable[str] = (),
    force: bool = False,
    typed: bool = False,
    known: Redactor | None = None,
) -> Exported:
    """Write a controller as `jenkins.yaml` and its XML files. Nothing on it is changed.

    `only` holds types, paths and `type:name` references. With `force`, files are overwritten.
    With `typed`, a job is written by its attributes wherever those say all of it.
    `known` has secrets to leave out besides the login and those in the environment.
    """
    directory = Path(directory)
    if os.path.isfile(directory / MANIFEST) and not force:
        raise JenkinsCmError(
            f"{directory / MANIFEST} exists, and an export would replace all of it. To bring the"
            f" controller's changes into it, run `jenkins-cm pull {directory / MANIFEST}`, with"
            " `--target REF` for one resource; or name another directory"
        )
    refuse_clashes(directory, [MANIFEST], force=force)
    selection = Selection([only] if isinstance(only, str) else only)
    source = Exporting(jenkins, selection, known or Redactor(), Variables())
    source.typed = typed
    sections = source.read()
    entries = [entry for section in sections.values() for entry in section]
    uses: dict[str, list[Variable]] = {}
    for entry in entries:
        if found := variables_in(entry):
            uses.setdefault(reference(entry), []).extend(found)
    files = {name: source.files[name] for entry in entries for name in source.files_of(entry)}
    if uses:
        files[TEMPLATE] = template_text(uses)
    files[MANIFEST] = manifest_text(sections)
    write_all(directory, files, force=force)
    counts = {name: len(section) for name, section in sections.items() if section}
    names = [variable.name for found in uses.values() for variable in found]
    return Exported(
        directory / MANIFEST, counts, list(files), names, source.warnings, source.failures
    )


class Exporting(Export):
    def __init__(
        self, jenkins: Controller, selection: Selection, known: Redactor, variables: Variables
    ) -> None:
        self.jenkins = jenkins
        self.files: dict[str, str] = {}
        self.warnings: list[str] = []
        self.failures: dict[str, str] = {}
        self._selection = selection
        self._family = ""
        self._variables = variables
        self._paths = Paths([MANIFEST, TEMPLATE])
        self._redactor = known
        self._redactor.add(jenkins.connection.token or "")
        for secret in secrets_in(os.environ):
            self._redactor.add(secret)
        self.withholding = Withholding(
            self.files, known, self._variables, jenkins.bridge.digest(""), self.warn
        )

    def wanted(self, path: str, *, itself: bool = False) -> bool:
        return self._selection.wanted(self._family, path, itself)

    def includes(self, family: str) -> bool:
        return self._selection.covers(family)

    def holds_secret(self, text: str) -> bool:
        return bool(self.withholding.spans(text))

    def secret(self, *hint: str) -> Variable:
        return self._variables.new(hint)

    def file(self, path: str, text: str) -> str:
        name = self._paths.new(path)
        self.files[name] = text
        return name

    def warn(self, message: str) -> None:
        if (message := self._redactor.scrub(message)) not in self.warnings:
            self.warnings.append(message)

    def files_of(self, entry: ExportedEntry) -> list[str]:
        return [leaf for leaf in leaves(entry) if isinstance(leaf, str) and leaf in self.files]

    def read(self) -> dict[str, list[ExportedEntry]]:
        sections: dict[str, list[ExportedEntry]] = {}
        denied = []
        for name in filter(lists_live, type_names()):
            kind, self._family = resource_type(name), family_of(name)
            if not self._selection.covers(self._family):
                continue
            try:
                entries = (one for one in kind.export(self) if self._is_selected(one, kind.place))
                sections[name] = list(filter(None, map(self.withholding.without_secrets, entries)))
            except (ResourceError, Forbidden) as error:
                if self.jenkins.administer:
                    self.failures[name] = self._redactor.scrub(str(error))
                else:
                    denied.append(name)
        self.withholding.name_repeats()
        if denied:
            self.warn(f"left out, as {self.jenkins.obstacle.cause}: {', '.join(denied)}")
        for selector in self._selection.unmatched:
            reasons = [*self.failures.values(), *self.warnings]
            hint = "" if selector.family else type_suggestion(selector.text)
            raise JenkinsCmError(
                "\n".join([f"--only '{selector.text}' matches nothing to export{hint}", *reasons])
            )
        return sections

    def _is_selected(self, entry: ExportedEntry, place_in: str | None) -> bool:
        """`place_in` is the attribute that has its path among the folders."""
        name = str(next(iter(entry.values())))
        place = name if place_in is None or place_in == "name" else entry.get(place_in, "")
        return self._selection.admits(self._family, name, place)
