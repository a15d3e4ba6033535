"""The `casc` type."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import Field

from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.pulling import Entry
from jenkins_cm.sources.casc import respelling
from jenkins_cm.sources.casc.entries import Translation
from jenkins_cm.sources.casc.jobs import job_dsl
from jenkins_cm.sources.casc.reading import read_merged
from jenkins_cm.sources.casc.section import Section
from jenkins_cm.sources.casc.values import worked_out
from jenkins_cm.sources.casc.variables import Variables


class Casc(Resource):
    """Existing files of the Configuration as Code plugin (JCasC): a file, a folder, a glob or
    Helm values, or several with commas between them.

    Each part becomes a resource of its own type, such as `user:jane` or `setting:location`, and
    means what it means to the plugin. docs/reference/casc.md has the details.
    """

    generator = from_casc = True
    example = """\
- casc: casc/
- casc: helm/values.yaml
  variables: {DOMAIN: example.org}
  controller_variables: true
"""

    ensure: Literal["present"] = Field("present", description="What it sets cannot be removed.")
    merge: Literal["errorOnConflict", "override"] | None = Field(
        None,
        description="`override` lets the later file win. Default: `$CASC_MERGE_STRATEGY`.",
    )
    variables: dict[str, str | None] = Field(
        {}, description="Values for `${NAME}`, ahead of the environment's. Null means not set."
    )
    controller_variables: bool = Field(
        False,
        description="Fetch the variables and files that are not here from the controller's own "
        "secret sources. Whoever can edit the files can then read those.",
    )
    groovy_sandbox: bool = Field(True, description="For the scripts of `jobs`; see `job_dsl`.")

    @property
    def _override(self) -> bool:
        return (self.merge or os.environ.get("CASC_MERGE_STRATEGY", "").strip()) == "override"

    def generate(self, files: Files) -> Iterable[dict[str, Any]]:
        unread: set[str] = set()
        document = read_merged(files, self.name, override=self._override, unread=unread)
        variables = Variables(files, self.variables, reveal=self.controller_variables)
        root = Section(files, self.name, worked_out(document, files, variables), document.location)
        found = Translation(root)
        yield from found.entries
        if found.jobs:
            yield from job_dsl(found.jobs, self.name, groovy_sandbox=self.groovy_sandbox)
        if listed := {
            family: names
            for family, names in found.replaced.items()
            if names is not None and family not in unread
        }:
            yield root.entry("reload", self.name, listed=listed)

    def respelt(self, entry: Entry, new: Entry | None) -> tuple[Any, Any] | None:
        return respelling.respelt(entry, new)

    def holding(self, files: Files, new: Sequence[Entry], *, alone: bool) -> tuple[Any, Any] | None:
        document = read_merged(files, self.name, override=self._override, unread=set())
        whole = respelling.with_entries(document, new, alone=alone)
        return None if whole is None else (document, whole)

    def inspect(self, turn: Turn) -> None:
        """Its resources take the turns."""
