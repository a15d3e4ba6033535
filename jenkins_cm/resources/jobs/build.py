"""Starting a job."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from jenkins_cm.controller import routes
from jenkins_cm.errors import NotReady, ResourceError, nearest, suggestion
from jenkins_cm.resources.base import ANYTHING, Drift, Outcome, Resource
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Duration
from jenkins_cm.resources.folders import effects, paths, spelling
from jenkins_cm.resources.folders.effects import is_computed
from jenkins_cm.resources.jobs.launch import Launch
from jenkins_cm.resources.turn import Turn
from jenkins_cm.scalars import truth

_JOB = (
    "buildable,color,jobs[name]{0,1},sources[_class],"
    "property[parameterDefinitions[name,type,choices]]"
)


class Build(Resource):
    """Starts a build of the job at this path, or a scan of a multibranch project.

    By default it starts only on a refresh, that is, when a resource that it subscribes to has
    changed. If the manifest declares the job, the job is applied first.

    If the controller's answer is lost, jenkins-cm looks for the build in the queue and in the job's
    builds. It never repeats the request without checking.
    """

    refreshable = True
    labelled = True
    concurrency = "ordered"
    permissions = "Job/Read, Job/Build"
    example = """\
- build: payments/smoke-test
  subscribe: job:payments/deploy
  parameters:
    TARGET: staging
    TOKEN: !env SMOKE_TOKEN
  wait: true
"""

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    parameters: dict[str, str] = Field(
        {},
        description="Values for the job's parameters. Omitted parameters use their defaults. The "
        "value of a password parameter is treated as a secret.",
    )
    refreshonly: bool = Field(
        True,
        description="With `false`, a build starts on every apply instead of only on a refresh.",
    )
    wait: bool = Field(
        False, description="Wait for the build to finish, and fail unless it succeeds."
    )
    timeout: Duration = Field(
        1800,
        gt=0,
        description="How long `wait` waits, including time in the queue. A timeout does not stop "
        "the build.",
    )
    allow_unstable: bool = Field(False, description="With `wait`: also accept an unstable build.")

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        return paths.key(name)

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        key = paths.key(declared.name)
        # A branch's job is not declared, but the multibranch project around it may be.
        return [Link("needs", "job", path) for path in (key, *paths.ancestors(key))]

    def located(self, turn: Turn) -> Self:
        return self.model_copy(update={"name": spelling.as_live(turn, self.name)})

    @field_validator("name")
    @classmethod
    def _is_a_path(cls, name: str) -> str:
        # Not `paths.checked`: a branch's job is called `release%2F1.0`.
        if not all(step.strip(".") for step in paths.tidy(name).split("/")):
            raise ValueError("expected the path of a job, such as Folder/job")
        return paths.tidy(name)

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift | None:
        always = truth(str(known.get("refreshonly"))) is False
        waits = truth(str(known.get("wait", False))) is not False
        brings = ANYTHING if waits else effects.thing("below", known["name"])
        return replace(likely, effects={brings: True}) if always or turn.refresh_due else None

    def inspect(self, turn: Turn) -> Drift | None:
        if self.refreshonly and not turn.refresh_due:
            return None
        if any(turn.planned(each) is False for each in effects.needs("enabled", self.name)):
            raise ResourceError("it cannot be built: this run deletes or disables the job first")
        job = turn.jenkins.rest.get_json(routes.named_item(self.name), _JOB)
        if job is None:
            error = self._unfit("there is no such job, or this login may not see it")
            error.others = [
                self._unfit_parameter(name, f"the job has no parameter '{name}'")
                for name in self.parameters
                if not turn.planned(effects.thing(f"parameter {name}", self.name))
            ]
            raise error
        # Older plugins tell neither a pipeline's `disabled` nor a multibranch's `buildable`.
        if job.get("color") in ("disabled", "disabled_anime"):
            raise self._unfit("it cannot be built: it is disabled", "enabled")
        if not job.get("buildable", is_computed(job["_class"]) and job.get("sources", True)):
            raise self._unfit("it cannot be built: it is a folder, or has no source to scan")
        if "jobs" in job:
            if self.wait or self.parameters:
                raise ResourceError(
                    "a scan takes no 'parameters' and cannot be waited for; "
                    f"to build a branch, name it: {self.name}/main"
                )
            scan = Launch(turn.jenkins.rest, self.name, None, scan=True)
            return Drift("run", live=scan, effects={effects.thing("below", self.name): True})
        launch = Launch(turn.jenkins.rest, self.name, self._values(turn, job))
        return Drift("run", live=launch, effects={ANYTHING: True} if self.wait else {})

    def _unfit(self, message: str, need: str = "job") -> NotReady:
        return NotReady(message, needs=effects.needs(need, self.name))

    def _unfit_parameter(self, name: str, message: str) -> NotReady:
        unknown = effects.thing("parameter *", self.name)
        return NotReady(message, needs=[unknown, *effects.needs(f"parameter {name}", self.name)])

    def _values(self, turn: Turn, job: dict[str, Any]) -> dict[str, str] | None:
        """What to send; None to a job without parameters, which has a route of its own."""
        definitions = {
            definition["name"]: definition
            for holder in job.get("property") or ()
            for definition in holder.get("parameterDefinitions") or ()
        }
        values = {}
        for name, value in self.parameters.items():
            if name not in definitions:
                # Jenkins would drop it without a word, and build with the defaults.
                known = nearest(name, definitions) or "none"
                raise self._unfit_parameter(
                    name,
                    f"the job has no parameter '{name}' (it has {known})"
                    + suggestion(name, definitions),
                )
            kind, choices = definitions[name].get("type"), definitions[name].get("choices")
            if kind == "PasswordParameterDefinition":
                value = value.removesuffix("\n").removesuffix("\r")
                turn.conceal(value)
            elif kind == "BooleanParameterDefinition":
                # Jenkins reads every word but `true` as false, `yes` included.
                if truth(value) is None:
                    raise self._unfit_parameter(name, f"the parameter '{name}' is true or false")
                value = str(truth(value)).lower()
            elif kind == "ChoiceParameterDefinition" and choices and value not in choices:
                raise self._unfit_parameter(
                    name, f"the parameter '{name}' is one of: {nearest(value, choices)}"
                )
            values[name] = value
        return values if definitions else None

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        launch: Launch = drift.live
        launch.start()
        if not self.wait:
            return Outcome(message="scan started" if launch.scan else "queued")
        number, result = launch.result(self.timeout)
        if result == "SUCCESS" or (result == "UNSTABLE" and self.allow_unstable):
            return Outcome(message=f"build #{number}: {result}")
        # The log stays on the controller: it may hold secrets that are not known here.
        log = f"{turn.jenkins.connection.base_url}{routes.item(self.name)}{number}/console"
        raise ResourceError(f"build #{number} ended as {result}; see {log}")
