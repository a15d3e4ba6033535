"""The `plugin_list` type."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field

from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.yaml_reader import Map, placed
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.plugins.release import SHORT_NAME
from jenkins_cm.resources.plugins.resolver import LATEST
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.sources.plugin_list.reading import Listed, from_text, from_yaml, is_url

_INCREMENTALS = "https://repo.jenkins-ci.org/incrementals"


class PluginList(Resource):
    """Your existing plugins.txt or plugins.yaml.

    The formats are those of the Jenkins Docker image and its plugin installation manager. Each
    listed plugin becomes a `plugin` resource, with the reference `plugin:NAME`.

    A name without a version accepts any installed version, and `latest` follows the update site.
    After `jenkins-cm lock`, both use the version in `plugins.lock`.
    """

    generator = True
    example = """\
- plugin_list: plugins.txt
"""

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    incrementals: str | None = Field(
        None,
        description="The repository of incremental builds. Default:"
        f" `$JENKINS_INCREMENTALS_REPO_MIRROR`, then `{_INCREMENTALS}`.",
    )

    def generate(self, files: Files) -> Iterable[dict[str, Any]]:
        path, text = files.path(self.name), files.read_text(self.name)
        problems: list[Problem] = []
        warnings: list[Problem] = []
        signs: list[str] = []
        if path.suffix.lower() in (".yaml", ".yml"):
            lines = from_yaml(text, path, problems, warnings, signs)
        else:
            lines = from_text(text, path, problems, signs)
        entries: dict[str, Map] = {}
        for listed in lines:
            try:
                entry = placed(self._entry(listed, warnings), listed.location)
            except InputError as error:
                problems += error.problems
                continue
            if (first := entries.get(listed.name, entry)) != entry:
                message = (
                    f"{listed.name} is listed again at line {listed.location.line}, which wins"
                )
                warnings.append(Problem(first.location, message))
            entries[listed.name] = entry
        if problems:
            raise InputError(problems)
        if not entries:
            warnings.append(Problem(Location(shown(path), 1), "it lists no plugin"))
            signs.append("lists no plugin")
        for sign in signs:
            files.note_gap(f"{shown(path)} {sign}", "plugin")
        for warning in warnings:
            files.remark(warning)
        return entries.values()

    def _entry(self, listed: Listed, warnings: list[Problem]) -> dict[str, Any]:
        name, version, url, where = listed.name, listed.version, listed.url, listed.location
        # No message quotes the line, which may hold a login.
        if not re.fullmatch(SHORT_NAME, name):
            raise InputError.at(where, "expected a plugin's short name, such as workflow-job")
        if url and not is_url(url):
            message = f"{name}: its URL is not valid and is left out, as the plugin manager does"
            warnings.append(Problem(where, message))
            url = None
        if url and url.lower().startswith("ftp:"):
            raise InputError.at(where, f"{name}: ftp is not supported; use http, https or a file")
        if listed.group and not url:
            root = self.incrementals or os.environ.get("JENKINS_INCREMENTALS_REPO_MIRROR")
            folder = f"{(root or _INCREMENTALS).rstrip('/')}/{listed.group.replace('.', '/')}"
            url = f"{folder}/{name}/{version}/{name}-{version}.hpi"
        if url:
            exact = {} if version in (None, LATEST, "experimental") else {"version": version}
            return {"plugin": name, **exact, "source": re.sub("(?i)^file:/(?!/)", "file:///", url)}
        if version == "experimental":
            message = (
                f"{name}: `experimental` is taken as `latest`, so it finds a beta only if the"
                " controller's first update site is the experimental one; or pin the version"
            )
            warnings.append(Problem(where, message))
            version = LATEST
        return {"plugin": name, "version": version} if version else {"plugin": name}

    def inspect(self, turn: Turn) -> None:
        """Its plugins take the turns."""
