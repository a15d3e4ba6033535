"""`jobs` as one `job_dsl`, by the rules of the Job DSL plugin's SeedJobConfigurator."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from jenkins_cm.errors import Location, Problem
from jenkins_cm.manifest.yaml_reader import Map, placed, placed_list
from jenkins_cm.sources.casc.section import Section

_SOURCES = ("script", "file", "url")


def job_dsl(jobs: Section, label: str, *, groovy_sandbox: bool) -> Iterator[Map]:
    found: list[tuple[Map, Location]] = []
    provided: dict[str, str | None] = {}  # Each counts for the scripts after it.
    for item in jobs.items():
        if isinstance(item.value, str):
            item.skip("a script needs `script:` before it", "job", "view")
            continue
        source = item if item.value is None else _first(item)
        if source.key.lower() == "providedenv":
            if source.value is None:
                raise source.error("expected a mapping")
            provided |= {p.key: "" if p.value == [] else p.text for p in source.parts()}
        elif source.value is None or _may_read_unknown(source, provided):
            reason = f"the script at {source.location} needs a variable that is not set here"
            jobs.files.note_gap(reason, "job", "view")
        elif source.value == []:
            raise source.error("expected text")
        else:
            known = {name: value for name, value in provided.items() if value is not None}
            script = {source.key.lower(): source.text, "variables": known}
            found.append((placed(script, source.location), source.location))
    if scripts := placed_list(found, jobs.location):
        yield jobs.entry("job_dsl", label, scripts=scripts, groovy_sandbox=groovy_sandbox)


def _first(item: Section) -> Section:
    if not (parts := list(item.only(*_SOURCES, "providedEnv").parts())):
        raise item.error("expected script, file, url or providedEnv")
    for part in parts[1:]:
        message = f"the plugin ignores '{part.key}' here; start it with '- ' to make it an item"
        item.files.remark(Problem(part.location, message))
    return parts[0]


def _may_read_unknown(source: Section, provided: dict[str, str | None]) -> bool:
    if not (unknown := {name for name, value in provided.items() if value is None}):
        return False
    files, key, text = source.files, source.key.lower(), source.text or ""
    if key == "file" and os.path.isfile(files.path(text)):
        text = files.read_text(text)
    elif key != "script":
        return True
    return "binding" in text or any(re.search(rf"\b{re.escape(name)}\b", text) for name in unknown)
