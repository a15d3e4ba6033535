"""What starts a pipeline by itself."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from lxml import etree
from pydantic import AfterValidator, Field, model_validator

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, entries, fill, part, put, text_at
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.values.pulling import UNSAYABLE, Found
from jenkins_cm.resources.values.shorthand import CommaSeparated, at_commas

PROPERTY = "org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty"
_CLASSES = {
    "cron": "hudson.triggers.TimerTrigger",
    "poll_scm": "hudson.triggers.SCMTrigger",
    "upstream": "jenkins.triggers.ReverseBuildTrigger",
}
_RESULTS = {"success": (0, "BLUE"), "unstable": (1, "YELLOW"), "failure": (2, "RED")}

_ALIASES = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_FIELDS = {
    "minute": (0, 59),
    "hour": (0, 23),
    "day of the month": (1, 31),
    "month": (1, 12),
    "day of the week": (0, 7),
}
_TERM = r"(?:(?:\*|H|H\((\d+)-(\d+)\)|(\d+)-(\d+))(?:/(\d+))?|(\d+))"


def _schedule(text: str) -> str:
    """Jenkins accepts XML with a bad schedule, and drops the trigger without a word."""
    for number, line in enumerate(map(str.strip, text.splitlines())):
        if line[:1] in ("", "#") or line in _ALIASES or (number == 0 and line.startswith("TZ=")):
            continue
        fields = line.split()
        if len(fields) != len(_FIELDS):
            raise ValueError(f"'{line}' is not five fields such as 'H 4 * * 1-5', nor like @daily")
        for field, (name, (low, high)) in zip(fields, _FIELDS.items(), strict=True):
            if not all(_fits(term, low, high) for term in field.split(",")):
                raise ValueError(
                    f"'{field}' is not a valid {name}; use *, H, or numbers from {low} to {high}"
                )
    return text


def _fits(term: str, low: int, high: int) -> bool:
    match = re.fullmatch(_TERM, term, re.ASCII)
    if not match:
        return False
    numbers = [int(number) for number in match.group(1, 2, 3, 4, 6) if number]
    in_range = all(low <= number <= high for number in numbers)
    step = int(match[5] or 1)
    # A plain H keeps to the days that every month has, and counts Sunday once.
    first, last = numbers if match[1] else (low, {31: 28, 7: 6}.get(high, high))
    if term.startswith("H") and step > last - first + 1:
        return False
    return in_range and numbers == sorted(numbers) and step > 0


Schedule = Annotated[str, AfterValidator(_schedule)]


class Trigger(Attributes):
    """One of `cron`, `poll_scm` and `upstream`."""

    cron: Schedule | None = Field(
        None, description="Build on this schedule, such as `H 4 * * 1-5`."
    )
    poll_scm: Schedule | None = Field(
        None,
        description='Poll for new commits on this schedule. With `""`, poll only when notified of '
        "a commit.",
    )
    upstream: CommaSeparated | None = Field(
        None,
        description="Build after these jobs. A path is relative to this job's folder, unless it "
        "starts with `/`.",
    )
    threshold: Literal["success", "unstable", "failure"] | None = Field(
        None,
        description="For `upstream`: the worst result that still triggers a build. Default for a "
        "new trigger: `success`.",
    )

    @model_validator(mode="after")
    def _is_one_trigger(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _CLASSES) != 1:
            raise ValueError("each trigger has exactly one of 'cron', 'poll_scm' and 'upstream'")
        if self.threshold and self.upstream is None:
            raise ValueError("'threshold' belongs to an 'upstream' trigger")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in _CLASSES if getattr(self, kind) is not None)

    def edit(self, trigger: Element) -> None:
        part(trigger, "spec")  # A trigger without one cannot be loaded.
        if self.cron is not None:
            put(trigger, "spec", self.cron)
        elif self.poll_scm is not None:
            put(trigger, "spec", self.poll_scm)
            put(trigger, "ignorePostCommitHooks", None, False)
        elif self.upstream is not None:
            if at_commas(trigger.findtext("upstreamProjects") or "") != self.upstream:
                put(trigger, "upstreamProjects", ", ".join(self.upstream))
            if self.threshold or trigger.find("threshold") is None:
                name = self.threshold or "success"
                threshold = part(trigger, "threshold")
                put(threshold, "name", name.upper())
                put(threshold, "ordinal", _RESULTS[name][0])
                put(threshold, "color", _RESULTS[name][1])
                put(threshold, "completeBuild", True)


def set_triggers(root: Element, triggers: Sequence[Trigger]) -> None:
    """Make these the pipeline's triggers. Their order means nothing, so the live one stays."""
    properties = part(root, "properties")
    # A generator's XML holds them at the top, from where loading moves them over the property's.
    found = entries(root.find("triggers")) or entries(properties.find(f"{PROPERTY}/triggers"))
    drop(root, "triggers/*")
    if not triggers:
        if found:
            drop(properties, PROPERTY)
        return
    declared = {_CLASSES[trigger.kind]: trigger for trigger in triggers}
    kept = {item.tag: item for item in found if item.tag in declared}
    for tag, trigger in declared.items():
        trigger.edit(kept.setdefault(tag, etree.Element(tag)))
    fill(part(part(properties, PROPERTY), "triggers"), kept.values())


def described_triggers(root: Element) -> Any:
    kinds, found = {tag: kind for kind, tag in _CLASSES.items()}, []
    for live in root.iterfind(f"properties/{PROPERTY}[1]/triggers/*"):
        if (kind := kinds.get(live.tag)) is None:
            return UNSAYABLE
        values: dict[str, Any] = {kind: text_at(live, "spec")}
        if kind == "upstream":
            values[kind] = at_commas(text_at(live, "upstreamProjects"))
            values["threshold"] = text_at(live, "threshold/name").lower() or "success"
        found.append(Found.of(values, **{kind: None}, threshold="success"))
    return found
