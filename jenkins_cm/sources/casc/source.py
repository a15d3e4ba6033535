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
    """Your existing Configuration as Code (JCasC) files.

    The name is a file, a folder, a glob or a Helm values file. Separate several with commas.

    Each part of the files becomes a resource of the matching type, such as `user:jane` or
    `setting:location`. Values have the same meaning as in the JCasC plugin. See
    docs/reference/casc.md for details.
    """

    generator = from_casc = True
    example = """\
- casc: casc/
- casc: helm/values.yaml
  variables: {DOMAIN: example.org}
  controller_variables: true
"""

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    merge: Literal["errorOnConflict", "override"] | None = Field(
        None,
        description="What happens when two files give one key different values. With `override`, "
        "the later file wins. Default: `$CASC_MERGE_STRATEGY`.",
    )
    variables: dict[str, str | None] = Field(
        {},
        description="Values for `${NAME}`. They take precedence over environment variables. Null "
        "means that the variable is not set.",
    )
    controller_variables: bool = Field(
        False,
        description="If a variable or file is not available locally, fetch it from the "
        "controller's own secret sources. Anyone who can edit the JCasC files can then read those "
        "secrets.",
    )
    groovy_sandbox: bool = Field(
        True,
        description="Whether the Job DSL scripts under `jobs` run in the Groovy sandbox. See "
        "`job_dsl`.",
    )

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
