"""The edits that would pull one resource, and the files that a number of those come to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jenkins_cm.decoding import decode, encode_like
from jenkins_cm.export.driver import TEMPLATE
from jenkins_cm.export.names import Variable, variables_in
from jenkins_cm.export.text import template_lines
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.files import LocalFiles
from jenkins_cm.manifest.steps import Step
from jenkins_cm.pulling.result import Pulled
from jenkins_cm.pulling.yaml_difference import Difference, Documents, NotEditable
from jenkins_cm.pulling.yaml_editor import Edit, New, Place, Replace, edited
from jenkins_cm.pulling.yaml_nodes import Document, Member
from jenkins_cm.resources.values.pulling import Entry


@dataclass(slots=True, eq=False, repr=False)
class Proposal:
    report: Pulled
    ref: str | None
    """Its reference once it is pulled; None if its entry goes."""
    edits: list[Edit] = field(default_factory=list)
    files: dict[Path, bytes] = field(default_factory=dict)
    """The new content of those that its entry names."""
    variables: list[Variable] = field(default_factory=list)
    addition: Entry | None = None
    generator: Step | None = None
    """The one into whose files the addition goes. None stands for the manifest."""
    needs: list[Proposal] = field(default_factory=list)
    """Those of the folders that it is in."""
    carried: dict[str, str] = field(default_factory=dict)
    """For a rename: the new reference of each entry that follows it, by the old one."""
    left_out: list[str] = field(default_factory=list)
    """The attributes with new secrets for which a source's files have no place."""

    @property
    def is_empty(self) -> bool:
        return not (self.edits or self.files or self.addition)

    def name_files(self, edits: Sequence[Edit]) -> None:
        paths = [*(edit.node.document.path for edit in edits), *self.files]
        self.report.files = list(dict.fromkeys(map(shown, paths)))

    def name_variables(self, entry: Entry, written: Any) -> None:
        """`written` is the entry as its file spells it."""
        self.variables = variables_in(written)
        held = {variable.name for variable in self.variables}
        self.left_out = [
            key for key in entry if any(one.name not in held for one in variables_in(entry[key]))
        ]

    def fail(self, reason: str) -> None:
        self.report.status, self.report.message, self.report.files = "failed", reason, []


def new_files(
    proposals: Sequence[Proposal], catalog: Catalog, documents: Documents
) -> dict[Path, bytes]:
    """New ones first, so that no entry is ever written before the file that it names."""
    files = {path: content for each in proposals for path, content in each.files.items()}
    edits: dict[Document, list[Edit]] = {}
    # Of two edits to a path the later one counts, and that must not be the one of its folder.
    for edit in [
        *(e for each in sorted(proposals, key=lambda each: len(each.needs)) for e in each.edits),
        *additions(proposals, catalog, documents),
    ]:
        edits.setdefault(edit.node.document, []).append(edit)
    for document, own in edits.items():
        files[document.path] = encode_like(edited(document, own), catalog.disk.read(document.path))
    uses = {each.report.ref: each.variables for each in proposals if each.variables}
    if uses and os.path.isfile(template := catalog.document.path.with_name(TEMPLATE)):
        text = decode(original := catalog.disk.read(template), shown(template))
        lines = template_lines(uses).replace("\n", "\r\n" if "\r\n" in text else "\n")
        files[template] = encode_like(text + lines, original)
    return files


def additions(proposals: Sequence[Proposal], catalog: Catalog, documents: Documents) -> list[Edit]:
    by_place: dict[Step | None, list[Entry]] = {}
    for each in proposals:
        if each.addition:
            by_place.setdefault(each.generator, []).append(each.addition)
    edits: list[Edit] = []
    for source, entries in by_place.items():
        if source is None:
            edits += _appended(documents.at(catalog.document.path), entries)
        elif data := holding(source, catalog, entries):
            edits += Difference(documents, substitutes=source.kind.from_casc).edits(*data)
    return edits


def holding(source: Step, catalog: Catalog, entries: Sequence[Entry]) -> tuple[Entry, Entry] | None:
    files, alone = LocalFiles(catalog.disk, source.declared.base), not catalog.document.files
    return source.resource.holding(files, entries, alone=alone) if source.resource else None


def _appended(manifest: Document, entries: list[Entry]) -> list[Edit]:
    root = manifest.root
    if (listed := root.pair("resources")) is None:
        return [Place(root, New("resources", entries), root.members[-1] if root.members else None)]
    node = listed.value
    if node.kind == "alias" or node.aliased:
        raise NotEditable("an anchor shares `resources` with another place", node.location)
    if not node.members:
        return [Replace(node, entries)]
    new = [New(None, entry) for entry in entries]
    before: list[Member | New] = [node.members[-1], *new]
    return [Place(node, member, after) for member, after in zip(new, before, strict=False)]
