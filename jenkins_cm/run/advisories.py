"""Puts what the update sites warn of into a result, and fails the run for it if that is asked."""

from __future__ import annotations

import time

from jenkins_cm.controller import Controller
from jenkins_cm.controller.update_sites import DAY
from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.report.result import Result
from jenkins_cm.run.controller_context import ControllerContext


def report(context: ControllerContext, result: Result, *, strict: bool, several: bool) -> None:
    where = f"{context.name}: " if several else ""
    if strict:
        try:
            result.warnings += (where + text for text in _bring_up_to_date(context.jenkins))
        except JenkinsCmError as error:
            result.errors.append(f"{where}security warnings cannot be checked: {error}")
    if (jenkins := context.contacted) is None or jenkins.sites.fetched is None:
        return
    found = result.advisories[context.name] = jenkins.sites.advisories
    result.advisories_fetched[context.name] = jenkins.sites.fetched
    result.warnings += (f"{where}{each}" for each in (*found, jenkins.sites.staleness) if each)
    # The plan that gets rid of a warning must pass, or it could never be merged or saved.
    mending = result.planned and any(
        each.status == "changed" and each.controller == context.name for each in result.resources
    )
    grave = {
        f"{each.id} ({each.component})": None
        for each in found
        if each.kind == "security" and not (mending and each.state == "outgoing")
    }
    if strict and grave:
        result.errors.append(f"{where}--fail-on-security-warning: {', '.join(grave)}")


def _bring_up_to_date(jenkins: Controller) -> list[str]:
    jenkins.require_administer("reading them")
    sites = jenkins.sites
    troubles = [] if time.time() - (sites.fetched or 0) < DAY else list(sites.renew())
    if sites.fetched is None or sites.staleness:
        raise ResourceError("; ".join(troubles) or "the controller has no update site")
    return troubles
