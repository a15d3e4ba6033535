"""`doctor`: each controller's own findings, and what a manifest asks that it cannot give."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jenkins_cm.controller import Finding, Overview, diagnose
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.manifest.deferred import deferred_in
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.security import next_start
from jenkins_cm.run import casc
from jenkins_cm.run.connect import connect_all
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options


def examine(manifest: Path | str | None, options: Options) -> dict[str, list[Finding]]:
    steps = [] if manifest is None else load(manifest, options).graph.steps
    report = {}
    with connect_all(manifest, options) as contexts:
        for context in contexts:
            own = [step for step in steps if step.target == context.name and not step.ruled_out]
            scrub = context.redactor.scrub
            report[context.name] = [
                replace(each, text=scrub(each.text), advice=each.advice and scrub(each.advice))
                for each in [*_controller(context, own), *_environment(own)]
            ]
    return report


def _controller(context: ControllerContext, steps: list[Step]) -> Iterator[Finding]:
    if steps and not any(step.kind.needs_controller for step in steps):
        yield Finding("ok", "The manifest needs no controller")
        return
    try:
        findings = diagnose(context.jenkins)
    except JenkinsCmError as error:
        findings = [Finding("error", str(error))]
    yield from findings
    if any(finding.level == "error" for finding in findings):
        return
    if overview := context.jenkins.overview():
        yield from _next_start(context, overview, steps)
        return
    types = {s.declared.type_name for s in steps if s.kind.permissions == Resource.permissions}
    if types:
        declared = f"The manifest declares {', '.join(sorted(types))}"
        if context.jenkins.obstacle.by_proxy:
            text, advice = "for which the script console is needed", context.jenkins.obstacle.advice
        else:
            text, advice = "which this login cannot manage", "grant it Overall/Administer"
        yield Finding("error", f"{declared}, {text}", f"{advice}, or use --skip-tags")


def _next_start(
    context: ControllerContext, overview: Overview, steps: list[Step]
) -> Iterator[Finding]:
    try:
        installed = InstalledPlugins.answered(context.jenkins.bridge.call("plugins"))
        obstacle = next_start.first_obstacle(next_start.live_needs(overview), installed)
    except JenkinsCmError as error:
        yield Finding("error", str(error))
    else:
        yield from [Finding("error", obstacle.cause, obstacle.advice)] if obstacle else ()
    for step in steps:
        if found := casc.overlap(overview.casc, step, changing=False):
            text = f"{step.declared.location} {step.ref}: {found.cause}"
            yield Finding("warning", text, found.advice)


def _environment(steps: list[Step]) -> Iterator[Finding]:
    unset = {
        value.argument: value.location
        for step in reversed(steps)
        for value in deferred_in(dict(step.declared.values))
        if value.tag == "env"
        and isinstance(value.argument, str)
        and value.argument not in os.environ
    }
    for name, location in sorted(unset.items()):
        yield Finding("error", f"{location} reads ${name}, which is not set", "export it")
