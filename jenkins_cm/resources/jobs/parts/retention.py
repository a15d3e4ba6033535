"""How long old builds and dead branches are kept."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, part, put, text_at
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.values.pulling import Found
from jenkins_cm.resources.values.shorthand import Limit
from jenkins_cm.scalars import truth

DISCARDER = "jenkins.model.BuildDiscarderProperty"
_ROTATOR = "hudson.tasks.LogRotator"
_STRATEGY = "com.cloudbees.hudson.plugins.folder.computed.DefaultOrphanedItemStrategy"


class LogRotation(Attributes):
    """Limits on old builds. Each is a number or `unlimited`."""

    days: Limit | None = Field(None, description="Days to keep a build.")
    builds: Limit | None = Field(None, description="How many builds to keep.")
    artifact_days: Limit | None = Field(None, description="Days to keep a build's artifacts.")
    artifact_builds: Limit | None = Field(None, description="How many builds keep their artifacts.")

    def edit(self, root: Element) -> None:
        limits = {
            "daysToKeep": self.days,
            "numToKeep": self.builds,
            "artifactDaysToKeep": self.artifact_days,
            "artifactNumToKeep": self.artifact_builds,
        }
        properties = part(root, "properties")
        # Generators write an old field, which Jenkins obeys for as long as there is no property.
        rotator = root.find("logRotator")
        if rotator is None or properties.find(DISCARDER) is not None:
            drop(root, "logRotator")
            rotator = part(part(properties, DISCARDER), "strategy", _ROTATOR)
        for field, limit in limits.items():
            # Left out, the first two would load as 0, and the others as no limit.
            put(rotator, field, limit, None if field.startswith("artifact") else -1)
        if all(rotator.findtext(field, "-1") == "-1" for field in limits):
            drop(root, "logRotator")
            drop(properties, DISCARDER)

    @classmethod
    def described(cls, root: Element) -> Found | Literal[False]:
        fields = ("daysToKeep", "numToKeep", "artifactDaysToKeep", "artifactNumToKeep")
        limits = (_limit(root, f"properties/{DISCARDER}/strategy/{field}") for field in fields)
        values = dict(zip(cls.model_fields, limits, strict=True))
        found = Found.of(values, **dict.fromkeys(values, "unlimited"))
        return found if found.said else False


def _limit(root: Element, path: str) -> int | str:
    text = text_at(root, path)
    return int(text) if text.isdigit() and int(text) else "unlimited"


def _or_false(value: Any) -> Any:
    if isinstance(value, str | bool) and truth(str(value)) is False:
        return dict.fromkeys(LogRotation.model_fields, "unlimited")
    return value


LogRotationOrFalse = Annotated[
    LogRotation, BeforeValidator(_or_false, json_schema_input_type=LogRotation | Literal[False])
]


class Orphans(Attributes):
    """What becomes of the job of a branch that is gone."""

    discard: bool | None = Field(
        None,
        description="Whether an orphaned job is deleted, with its builds. Default for a new "
        "project: `true`.",
    )
    days: Limit | None = Field(
        None, description="How many days to keep an orphaned job before deleting it."
    )
    keep: Limit | None = Field(None, description="How many orphaned jobs to keep.")
    abort_builds: bool | None = Field(
        None, description="Whether the running builds of an orphaned job are aborted."
    )

    @property
    def _limited(self) -> bool:
        return max(self.days or -1, self.keep or -1) > 0

    @model_validator(mode="after")
    def _limits_need_discarding(self) -> Self:
        if self.discard is False and self._limited:
            raise ValueError("'days' and 'keep' mean nothing with 'discard: false'")
        return self

    def edit(self, root: Element) -> None:
        strategy = part(root, "orphanedItemStrategy", _STRATEGY)
        put(strategy, "pruneDeadBranches", self._limited or self.discard, True)
        put(strategy, "daysToKeep", -1 if self.discard is False else self.days, -1)
        put(strategy, "numToKeep", -1 if self.discard is False else self.keep, -1)
        put(strategy, "abortBuilds", self.abort_builds, False)

    @staticmethod
    def described(root: Element) -> Found:
        values = {
            "discard": text_at(root, "orphanedItemStrategy/pruneDeadBranches") != "false",
            "days": _limit(root, "orphanedItemStrategy/daysToKeep"),
            "keep": _limit(root, "orphanedItemStrategy/numToKeep"),
            "abort_builds": text_at(root, "orphanedItemStrategy/abortBuilds") == "true",
        }
        return Found.of(values, discard=True, days="unlimited", keep="unlimited")
