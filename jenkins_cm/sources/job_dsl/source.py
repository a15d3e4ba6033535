"""Job DSL scripts as a source of jobs and views."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm import config_xml
from jenkins_cm.errors import InputError, Location, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.yaml_reader import locate, placed
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.fields import Duration, Sensitive
from jenkins_cm.resources.folders import effects, paths
from jenkins_cm.resources.jobs.view import View
from jenkins_cm.resources.providers.needed_plugins import require_plugin
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.shorthand import Texts
from jenkins_cm.sources.job_dsl.random_ids import steadied
from jenkins_cm.sources.job_dsl.rendering import Note, Rendering
from jenkins_cm.sources.job_dsl.script import Script
from jenkins_cm.sources.job_dsl.workspace import Workspace
from jenkins_cm.sources.local_files import existing, glob_start, is_glob, named_files, within
from jenkins_cm.sources.xml_source import FAMILIES, XmlSource

_UNMANAGED = {
    "userContent": "userContent '{}' is not compared or written",
    "configFiles": "the config file '{}' is not compared or written; declare it in "
    "`setting: globalConfigFiles`",
}


class ListedScript(Attributes):
    script: str | None = Field(None, description="The script, as text.")
    file: str | None = Field(
        None,
        description="A local file. If it does not exist locally, it is read on the controller.",
    )
    url: str | None = Field(None, description="A URL from which the controller reads the script.")
    variables: dict[str, Sensitive] = Field({}, description="Additional variables for this script.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.script, self.file, self.url].count(None) != 2:
            raise ValueError("give one of script, file and url")
        return self


class JobDsl(XmlSource):
    """Your existing Job DSL scripts.

    The name is a file, a folder of `.groovy` files, or a glob. The Job DSL plugin renders the
    scripts on the controller, without saving the result.

    Each job and folder becomes a `job` resource, and each view becomes a `view`. They are compared,
    planned, owned and pruned like any other. It is an error if the files produce no job and no
    view. See docs/reference/job-dsl.md for details.
    """

    yields = FAMILIES
    labelled = True
    relative_paths = ("workspace", "classpath")
    static_attributes = ("scripts", "workspace", "classpath")
    example = """\
- job_dsl: jobs/*.groovy
  classpath: src/main/groovy
  variables:
    GIT_HOST: git.example.org
    HOOK_TOKEN: !env HOOK_TOKEN
"""

    scripts: list[ListedScript] | None = Field(
        None,
        min_length=1,
        description="A list of scripts to run in order. The entry's name is then only a label.",
    )
    variables: dict[str, Sensitive] = Field(
        {}, description="Variables for every script. They replace the parameters of a seed job."
    )
    groovy_sandbox: bool = Field(
        True,
        description="Whether the scripts run in the Groovy sandbox. With `false`, they can do "
        "anything to the controller, even during a plan.",
    )
    workspace: str | None = Field(
        None,
        description="The folder that `readFileFromWorkspace` reads. Default: the manifest's "
        "folder, or no folder if `scripts` is given.",
    )
    classpath: Texts = Field(
        [],
        description="Folders that contain the source of helper classes. Each script's own folder "
        "is also searched.",
    )
    relative_to: str | None = Field(
        None,
        description="The Jenkins folder that job names are relative to. Use it in place of a seed "
        "job's lookup strategy `SEED_JOB`.",
    )
    templates: Texts = Field(
        [],
        description="Existing jobs on the controller that a sandboxed script may use as templates "
        "with `using`.",
    )
    timeout: Duration = Field(
        120, gt=0, le=86400, description="The time limit for all scripts together."
    )

    @field_validator("relative_to")
    @classmethod
    def _a_path(cls, folder: str) -> str:
        return paths.checked(folder)

    def check(self, files: Files) -> None:
        self._read(files, [Location("")] * len(self.scripts or ()), None)

    def expand(self, turn: Turn) -> Iterable[dict[str, Any]]:
        rendering = self._read(turn, self._lines(turn), turn.state.root)
        turn.jenkins.require_administer("rendering Job DSL")
        require_plugin(turn, "job-dsl", "rendering Job DSL")
        answer = rendering.answer(
            turn,
            variables=self.variables,
            sandbox=self.groovy_sandbox,
            relative_to=self.relative_to,
            templates=list(map(paths.tidy, self.templates)),
            timeout=self.timeout,
        )
        # A wrong path would otherwise look like the removal of all its jobs.
        if not (self.scripts or answer["items"] or answer["views"] or answer["unmanaged"]):
            raise ResourceError(
                "it renders no job and no view. Check the path, or remove this entry if no job is "
                "meant to be left"
            )
        for note, message in _warnings(answer):
            turn.warn(str(rendering.problem(note, message)))
        # The plugin writes them in order, so of two with one name the later stays.
        items = {paths.key(item["name"]): item for item in answer["items"]}
        views = {View.key(view["name"]): view for view in answer["views"]}
        yield from (self._job(rendering, item) for item in items.values())
        yield from (self._entry(rendering, "view", view) for view in views.values())
        if self.ensure == "present":
            yield from _builds(turn, rendering, answer["queued"], items)

    # Input

    def _read(self, files: Files, lines: list[Location], state: Path | None) -> Rendering:
        folder = self.workspace or (None if self.scripts else ".")
        root = None if folder is None else _folder(files, folder)
        classpath = [_folder(files, each) for each in self.classpath]
        if self.scripts:
            scripts = [_listed(files, *pair) for pair in zip(self.scripts, lines, strict=True)]
            named = [script.path.parent for script in scripts if script.path]
        else:
            scripts = [Script(files, Location(shown(p)), path=p) for p in self._paths(files)]
            named = [self._start(files)]
        workspace = Workspace(files, root, [*named, *classpath], state)
        for script in scripts:
            if script.path:
                script.text = workspace.source(script.path)
                if not script.text.strip():
                    reason = (
                        f"{shown(script.path)} is empty; write a comment in it if that is meant"
                    )
                    files.note_gap(reason, *self.yields)
        return Rendering(workspace, scripts, classpath)

    def _paths(self, files: Files) -> list[Path]:
        path = files.path(self.name)
        if os.path.isdir(path):
            if found := files.matches(within(path, "*.groovy")):
                return found
            raise ResourceError(
                f"{shown(path)} holds no .groovy file; for those in its subfolders, "
                f"write {self.name.rstrip('/')}/**/*.groovy"
            )
        return named_files(files, self.name)

    def _start(self, files: Files) -> Path:
        """The folder that the name spells out."""
        if is_glob(files, self.name):
            return glob_start(files, self.name)
        path = files.path(self.name)
        return path if os.path.isdir(path) else path.parent

    def _lines(self, turn: Turn) -> list[Location]:
        """Of the key that gives each of `scripts`."""
        entry = next(each for each in turn.declared("job_dsl") if each.name == self.name)
        return [
            locate(entry.values.get("scripts"), (at, "script"), entry.location)
            for at in range(len(self.scripts or ()))
        ]

    # Output

    def _entry(self, rendering: Rendering, family: str, item: Note, **more: Any) -> dict[str, Any]:
        entry = self.entry_for(family, item["name"], steadied(item["xml"], item["name"]))
        return placed(entry | more, rendering.place(item))

    def _job(self, rendering: Rendering, item: Note) -> dict[str, Any]:
        earlier = [name for name in item["previous"] if paths.key(name) != paths.key(item["name"])]
        if len(earlier) > 1:
            message = f"previousNames must match one job at most, and matches {', '.join(earlier)}"
            raise InputError([rendering.problem(item, message)])
        if earlier and self.ensure == "present":
            return self._entry(rendering, "job", item, renamed_from=earlier[0])
        return self._entry(rendering, "job", item)


def _folder(files: Files, name: str) -> Path:
    if os.path.isdir(path := files.path(name)):
        return path
    existing(files, name)
    raise ResourceError(f"{shown(path)} is not a folder; a jar cannot be used, only Groovy source")


def _listed(files: Files, given: ListedScript, where: Location) -> Script:
    script = Script(files, where, given.script, variables=given.variables)
    if given.file is not None:
        files.note(given.file)
        if os.path.isfile(path := files.path(given.file)):
            script.path = path
        else:
            script.remote = {"file": given.file}
    elif given.url is not None:
        script.remote = {"url": given.url}
    return script


def _warnings(answer: Note) -> Iterator[tuple[Note, str]]:
    yield from ((note, note["message"]) for note in answer["warnings"])
    for note in answer["unmanaged"]:
        yield note, _UNMANAGED[note["kind"]].format(note["name"])
    for item in (item for item in answer["items"] if item["more"]):
        extra = f"the extra files that a plugin keeps beside the config of '{item['name']}'"
        yield item, f"{extra} are not managed"


def _builds(
    turn: Turn, rendering: Rendering, queued: list[Note], items: dict[str, Note]
) -> Iterator[dict[str, Any]]:
    """A seed job starts these at each run. Here a run that changes nothing starts nothing."""
    declared = {paths.key(each.name) for each in turn.declared("build")}
    for key, note in {paths.key(note["name"]): note for note in queued}.items():
        if key in declared:
            continue
        if (item := items.get(key)) is None:
            message = (
                f"queue('{note['name']}') starts nothing, since these scripts do not make that "
                "job; declare a `build` for it"
            )
            turn.warn(str(rendering.problem(note, message)))
        elif _can_build(item["xml"]):
            entry = {"build": item["name"], "subscribe": f"job:{item['name']}"}
            yield placed(entry, rendering.place(item))


def _can_build(xml: str) -> bool:
    """The plugin passes over the others too."""
    root = config_xml.parse_declared(xml, "config")
    sourceless = root.find("sources") is not None and root.find("sources/data/*") is None
    return root.tag != effects.FOLDER and root.findtext("disabled") != "true" and not sourceless
