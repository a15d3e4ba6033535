"""A pipeline job, without XML."""

from __future__ import annotations

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, part, put, text_at
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes
from jenkins_cm.resources.jobs.parts.git import Checkout, CheckoutOrUrl
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.jobs.parts.parameters import PROPERTY as PARAMETERS
from jenkins_cm.resources.jobs.parts.parameters import (
    Parameter,
    described_parameters,
    set_parameters,
)
from jenkins_cm.resources.jobs.parts.retention import DISCARDER, LogRotation, LogRotationOrFalse
from jenkins_cm.resources.jobs.parts.triggers import PROPERTY as TRIGGERS
from jenkins_cm.resources.jobs.parts.triggers import Trigger, described_triggers, set_triggers
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.values.pulling import UNSAYABLE, Entry, Found, NewText
from jenkins_cm.resources.values.savable import unsavable
from jenkins_cm.resources.values.shorthand import Filled

_INLINE = "org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition"
_FROM_SCM = "org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition"
_ONE_AT_A_TIME = "org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty"
_IN_PROPERTY = {
    "parameters": "parameters",
    "triggers": "pipelinetriggers",
    "log_rotation": "builddiscarder",
    "concurrent": "disableconcurrentbuilds",
}


class Pipeline(ItemByAttributes):
    """A pipeline job, declared with attributes instead of XML. Its reference is `job:PATH`.

    It needs the Pipeline plugins, and the plugin `git` if the script is in Git. Give the script
    with one of `script`, `script_file` and `git`.

    An attribute that you omit keeps its live value, at any depth. With `strict`, it is reset to its
    default instead. A list replaces the live list, so `[]` clears it.

    Settings that the Jenkinsfile makes are kept, even with `strict`. Do not declare them here too,
    or each build and each apply will overwrite the other's value.
    """

    root_tag = "flow-definition"
    property_class = "hudson.model.JobProperty"
    own_properties = (PARAMETERS, TRIGGERS, DISCARDER, _ONE_AT_A_TIME)
    example = """\
- pipeline: payments/deploy
  git: {url: "https://git.example.org/payments.git", branch: main, credentials_id: git}
  script_path: ci/deploy.groovy
  parameters:
    - {name: TARGET, kind: choice, choices: [staging, production]}
  triggers:
    - cron: H 4 * * 1-5
  log_rotation: {builds: 30}
  concurrent: false
"""

    script: str | None = Field(None, description="The pipeline script, as text.")
    script_file: InputFile | None = Field(
        None, description="A local file that contains the script."
    )
    sandbox: bool | None = Field(
        None,
        description="Whether `script` or `script_file` runs in the Groovy sandbox. Outside the "
        "sandbox, an administrator must approve the script. Default for a new job: `true`.",
    )
    git: CheckoutOrUrl | None = Field(
        None, description="The Git repository that contains the script, as a URL or a mapping."
    )
    script_path: Filled | None = Field(
        None,
        description="The script's path in the `git` repository. Default for a new job: "
        "`Jenkinsfile`.",
    )
    parameters: list[Parameter] | None = Field(
        None, description="The complete list of build parameters, in order."
    )
    triggers: list[Trigger] | None = Field(None, description="The complete list of triggers.")
    log_rotation: LogRotationOrFalse | None = Field(
        None, description="When to discard old builds. `false` keeps all builds."
    )
    concurrent: bool | None = Field(None, description="Whether builds may run at the same time.")
    abort_previous: bool | None = Field(
        None, description="With `concurrent: false`: a new build aborts the running build."
    )

    @field_validator("parameters")
    @classmethod
    def _each_name_once(cls, parameters: list[Parameter] | None) -> list[Parameter] | None:
        names = [parameter.name.strip() for parameter in parameters or ()]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"the parameter '{twice[0]}' is declared twice")
        return parameters

    @field_validator("triggers")
    @classmethod
    def _each_kind_once(cls, triggers: list[Trigger] | None) -> list[Trigger] | None:
        if triggers and len({trigger.kind for trigger in triggers}) < len(triggers):
            raise ValueError(
                "a job can have only one trigger of each kind; put several schedules on separate "
                "lines, or give 'upstream' a list"
            )
        return triggers

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        inline = sum(given is not None for given in (self.script, self.script_file))
        if inline + (self.git is not None) > 1:
            raise ValueError("give only one of 'script', 'script_file' and 'git'")
        if self.sandbox is not None and not inline:
            raise ValueError("'sandbox' needs 'script' or 'script_file'")
        if self.script_path and self.git is None:
            raise ValueError("'script_path' is a path in 'git'; a local file is 'script_file'")
        for attribute, word in _IN_PROPERTY.items():
            rivals = [name for name in self.properties if word in name.lower()]
            if rivals and getattr(self, attribute) is not None:
                raise ValueError(f"'{attribute}' sets the property '{rivals[0]}'; give one of them")
        if self.abort_previous is not None and self.concurrent is not False:
            raise ValueError("'abort_previous' needs 'concurrent: false'")
        return self

    def inspect(self, turn: Turn) -> Drift | None:
        for parameter in self.parameters or ():
            if parameter.password:
                turn.conceal(parameter.password)
        return super().inspect(turn)

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "create" and (core := self.undeclared_core()):
            raise ResourceError(f"a new pipeline needs {core[1]}")
        super().preflight(turn, drift)

    def undeclared_core(self) -> tuple[str, str] | None:
        has_script = self.script is not None or self.script_file or self.git
        return None if has_script else ("definition", "one of 'script', 'script_file' and 'git'")

    def left_to_others(self, turn: Turn) -> list[str]:
        """A password that is not known here stays, even in a strict job."""
        unknown = (each.unknown_password for each in self.parameters or () if self.strict)
        return [*super().left_to_others(turn), *filter(None, unknown)]

    def edit(self, files: Files, root: Element) -> None:
        self._edit_definition(files, root)
        properties = part(root, "properties")
        if self.log_rotation is not None:
            self.log_rotation.edit(root)
        if self.concurrent is not None:
            # Generators write this field, and on loading it overrides the property.
            drop(root, "concurrentBuild")
            if self.concurrent:
                drop(properties, _ONE_AT_A_TIME)
            else:
                put(part(properties, _ONE_AT_A_TIME), "abortPrevious", self.abort_previous, False)
        if self.parameters is not None:
            set_parameters(properties, self.parameters)
        if self.triggers is not None:
            set_triggers(root, self.triggers)

    def _edit_definition(self, files: Files, root: Element) -> None:
        script = self.script if self.script_file is None else files.read_text(self.script_file)
        if self.script_file and (fault := unsavable(script or "")):
            line, reason = fault
            raise ResourceError(f"{self.script_file}:{line}: the script {reason}")
        if script is not None:
            definition = part(root, "definition", _INLINE)
            part(definition, "script")
            put(definition, "script", script)
            put(definition, "sandbox", self.sandbox, True)
        elif self.git is not None:
            definition = part(root, "definition", _FROM_SCM)
            self.git.edit(definition)
            put(definition, "scriptPath", self.script_path, "Jenkinsfile")

    @classmethod
    def own_attributes(cls, root: Element, objects: LiveObjects) -> Found:
        one_at_a_time = root.find(f"properties/{_ONE_AT_A_TIME}")
        values = _described_definition(root.find("definition")) | {
            "parameters": described_parameters(root),
            "triggers": described_triggers(root),
            "log_rotation": LogRotation.described(root),
            "concurrent": one_at_a_time is None,
        }
        if one_at_a_time is not None:
            values["abort_previous"] = text_at(one_at_a_time, "abortPrevious") == "true"
        usual = {"script": None, "sandbox": True, "script_path": "Jenkinsfile", "concurrent": True}
        return Found.of(values, **usual)

    def with_live_config(self, entry: Entry, now: XmlComparison, source: Export) -> Entry:
        """A property that the entry gives by its class is not given by an attribute too."""
        file = entry.get("script_file")
        script = now.config.turn.read_text(file) if file else None
        result = super().with_live_config(entry | ({"script": script} if file else {}), now, source)
        for attribute, word in _IN_PROPERTY.items():
            if any(word in name.lower() for name in self.properties):
                result.pop(attribute, None)
        if "concurrent" not in result:
            result.pop("abort_previous", None)
        if file and (pulled := result.pop("script", None)) is None:
            del result["script_file"]
        elif file and pulled != script:
            result["script_file"] = NewText(pulled)
        return result


def _described_definition(definition: Element | None) -> dict[str, Any]:
    if definition is not None and definition.get("class") == _INLINE:
        sandbox = text_at(definition, "sandbox") == "true"
        return {"script": text_at(definition, "script"), "sandbox": sandbox}
    if definition is not None and (git := Checkout.described(definition)) is not UNSAYABLE:
        return {"git": git, "script_path": text_at(definition, "scriptPath")}
    return dict.fromkeys(("script", "sandbox", "git", "script_path"), UNSAYABLE)
