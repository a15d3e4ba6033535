"""What `exec` and `groovy` share: guards, attempts, and the conditions on a result."""

from __future__ import annotations

import os
import re
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.errors import ResourceError
from jenkins_cm.process import Finished, last_lines
from jenkins_cm.resources.base import Drift, Outcome, Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Duration
from jenkins_cm.resources.turn import Turn
from jenkins_cm.scalars import NoOutput, leaves, truth

Condition = str | bool | list[str]

_RETRIES_WITH_UNTIL = 3


class Command(Resource):
    labelled = True
    invalidates_cache = True
    refreshable = True
    concurrency = "ordered"
    static_attributes = ("register",)
    relative_paths = ("creates", "cwd")
    conditions: ClassVar[tuple[str, ...]] = ("until", "changed_when", "failed_when")

    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    refreshonly: bool = Field(
        False,
        description="Run only on a refresh, that is, when a resource that this one subscribes to "
        "has changed.",
    )
    creates: str | list[str] = Field([], description="Do not run if these local paths all exist.")
    timeout: Duration = Field(
        300, description="The time limit for each attempt and each guard. 0 means no limit."
    )
    register_as: str | None = Field(
        None, alias="register", description="Store the result in a fact with this name."
    )
    until: Condition | None = Field(None, description="Retry until this condition is true.")
    retries: int | None = Field(
        None,
        ge=0,
        description="How many more attempts to make after the first. Default: 3 with `until`, "
        "otherwise 0.",
    )
    delay: Duration = Field(1, description="How long to wait between attempts.")
    changed_when: Condition | None = Field(
        None,
        description="A condition that decides whether running it counts as a change. Default: it "
        "always does.",
    )
    failed_when: Condition | None = Field(
        None,
        description="A condition that decides whether it has failed, regardless of its exit "
        "status or `until`.",
    )

    @field_validator("until", "changed_when", "failed_when")
    @classmethod
    def _as_expression(cls, condition: Condition) -> Condition:
        return str(condition).lower() if isinstance(condition, bool) else condition

    @model_validator(mode="after")
    def _usable_name(self) -> Self:
        if self.register_as is not None and not self.register_as.isidentifier():
            raise ValueError("register: use letters, digits and _, so that a template can read it")
        return self

    @classmethod
    def sets(cls, declared: Declared) -> str | None:
        return declared.text("register")

    @classmethod
    def idle_fact(cls, name: str) -> dict[str, Any]:
        output = dict.fromkeys(("rc", "stdout", "stderr", "stdout_lines", "value"), NoOutput(name))
        flags = {"changed": False, "failed": False, "skipped": True, "timed_out": False}
        return {**output, **flags, "attempts": 0}

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift | None:
        idle = _means(known.get("refreshonly")) and not turn.refresh_due
        if idle or _created(known.get("creates"), turn):
            return None
        return Drift("run", harmless=_means(known.get("changed_when")) is False)

    @abstractmethod
    def actions(self, turn: Turn) -> list[Any]:
        """What to run in this turn, in order, if the guards allow."""

    @abstractmethod
    def guards_allow(self, turn: Turn) -> bool:
        """Run `onlyif` and `unless`."""

    @abstractmethod
    def attempt(self, turn: Turn, action: Any) -> tuple[dict[str, Any], str | None]:
        """Run once: the result, and why it is a failure if it is one."""

    def inspect(self, turn: Turn) -> Drift | None:
        wanted = turn.refresh_due or not self.refreshonly
        if wanted and not _created(self.creates, turn) and self.guards_allow(turn):
            never_changes = _means(self.changed_when) is False
            guards = (getattr(self, name, None) for name in ("creates", "onlyif", "unless"))
            guarded = any(guards) and not turn.refresh_due and not never_changes
            return Drift("run", harmless=never_changes, guarded=guarded)
        if self.register_as:
            turn.local.publish(self.register_as, self.idle_fact(self.register_as))
        return None

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        results = [self._until_done(turn, action) for action in self.actions(turn)]
        attempts = results[-1]["attempts"]
        message = f"after {attempts} attempts" if attempts > 1 else None
        return Outcome(any(result["changed"] for result in results), message)

    def _until_done(self, turn: Turn, action: Any) -> dict[str, Any]:
        retries = self.retries
        if retries is None:
            retries = 0 if self.until is None else _RETRIES_WITH_UNTIL
        for number in range(1, retries + 2):
            if number > 1:
                turn.pause(self.delay)
            result, fault = self.attempt(turn, action)
            result.update(attempts=number, failed=fault is not None)
            names = {"result": result, self.register_as or "result": result}
            if self.changed_when is not None:
                result["changed"] = turn.local.holds(self.changed_when, **names)
            if self.failed_when is not None:
                result["failed"] = turn.local.holds(self.failed_when, **names)
                status = fault or f"exit status {result['rc']}"
                fault = f"failed_when is true ({status})"
            if (
                not result["failed"]
                if self.until is None
                else turn.local.holds(self.until, **names)
            ):
                break
        else:
            if self.until is not None and self.failed_when is None:
                result["failed"] = True
                fault = "the `until` condition never became true" + (f" ({fault})" if fault else "")
        if self.register_as:
            turn.local.publish(self.register_as, result)
        if result["failed"]:
            tries = f", after {number} attempts" if number > 1 else ""
            output = "\n".join(filter(None, map(last_lines, (result["stdout"], result["stderr"]))))
            raise ResourceError(f"{fault}{tries}" + (f"\n{output}" if output else ""))
        return result


def _means(word: Any) -> bool | None:
    return truth(word) if isinstance(word, str) else None


def _created(creates: Any, turn: Turn) -> bool:
    paths = [path for path in leaves(creates) if isinstance(path, str)]
    return bool(paths) and all(os.path.exists(turn.path(path)) for path in paths)


def result_of(finished: Finished) -> dict[str, Any]:
    stdout = finished.stdout.rstrip("\r\n")
    return {
        "rc": finished.rc,
        "stdout": stdout,
        "stderr": finished.stderr.rstrip("\r\n"),
        "stdout_lines": re.split(r"\r?\n", stdout) if stdout else [],
        "attempts": 1,
        "changed": True,
        "failed": False,
        "skipped": False,
        "timed_out": finished.timed_out,
    }
