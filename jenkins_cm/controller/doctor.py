"""What a login can do on a controller, and what to fix. Only reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jenkins_cm.controller.controller import Controller, Overview
from jenkins_cm.controller.reply import Forbidden
from jenkins_cm.controller.startup import EXITS_TO_RESTART, RESTART_POLICY
from jenkins_cm.controller.versions import MINIMUM, is_before
from jenkins_cm.errors import ControllerError, JenkinsCmError

_PLUGINS = {
    "cloudbees-folder": "folders",
    "workflow-job": "pipelines",
    "workflow-multibranch": "multibranch projects",
    "credentials": "credentials",
    "mailer": "a user's email",
    "matrix-auth": "authorization by grants",
}


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    text: str
    advice: str | None = None


def diagnose(controller: Controller) -> list[Finding]:
    """Never raises: a failure is the last finding."""
    findings: list[Finding] = []
    try:
        for check in (_server, _login, _powers, _plugins, _advisories):
            findings.extend(check(controller))
    except ControllerError as error:
        findings.append(Finding("error", error.cause, error.advice))
    except JenkinsCmError as error:
        findings.append(Finding("error", str(error)))
    return findings


def _server(controller: Controller) -> Iterator[Finding]:
    connection = controller.connection
    yield Finding("ok", f"Jenkins {controller.version} answers at {connection.base_url}")
    if is_before(controller.version, MINIMUM):
        yield Finding(
            "error", f"It is older than {MINIMUM}, the oldest that is supported", "upgrade Jenkins"
        )
    elif controller.version == "unknown":
        yield Finding(
            "warning",
            f"A proxy hides its version, which must be {MINIMUM} or later",
            "let the X-Jenkins header through",
        )
    secure = connection.base_url.startswith("https:")
    if secure and not connection.verify:
        yield Finding("warning", "Its certificate is not checked", "set ca_file, and drop verify")
    if not secure and not connection.is_loopback:
        yield Finding("warning", "The login and all secrets travel unencrypted", "use https")


def _login(controller: Controller) -> Iterator[Finding]:
    connection = controller.connection
    who = controller.rest.get_json("whoAmI/", "name,anonymous") or {}
    if who.get("anonymous", True):
        if connection.has_login:
            yield Finding(
                "warning",
                f"The login '{connection.username}' is ignored, and requests are anonymous",
                "this is expected until a security_realm is set; otherwise let the Authorization "
                "header through the proxy",
            )
        else:
            yield Finding("ok", "No login is set, so requests are anonymous")
    elif connection.uses_password:
        yield Finding(
            "warning",
            f"Logged in as '{who.get('name')}' with a password",
            "use an API token: it is faster, and keeps working if the password or realm changes",
        )
    else:
        yield Finding("ok", f"Logged in as '{who.get('name')}' with an API token")


def _powers(controller: Controller) -> Iterator[Finding]:
    if overview := controller.overview():
        yield Finding(
            "ok", "This login has Overall/Administer and the bridge runs: every type can be used"
        )
        yield from _state(overview, controller.connection.base_url)
        return
    limits = (
        "it can manage only jobs, views, agents and credentials, and cannot compare all secrets"
    )
    if (obstacle := controller.obstacle).by_proxy:
        text = f"Without the script console {limits}: {obstacle.cause}"
        yield Finding("warning", text, obstacle.advice)
    else:
        yield Finding(
            "warning",
            f"This login lacks Overall/Administer: {limits}",
            "that is enough to seed jobs; use an administrator's login for the other types",
        )
    items = controller.rest.list_items()
    if not items:
        yield Finding("warning", "This login sees no jobs", "if there are any, grant Job/Read")
        return
    name = items[0]["name"]
    try:
        xml = controller.rest.item_xml(name) or ""
    except Forbidden:
        yield Finding(
            "error", f"This login may not read the config of '{name}'", "grant Job/Configure"
        )
        return
    yield Finding("ok", f"This login sees {len(items)} items, and may read the config of '{name}'")
    if re.search(r">\*{6,}<", xml):
        yield Finding(
            "warning", "Secrets in configs are redacted for this login", "grant Job/Configure"
        )


def _state(overview: Overview, url: str) -> Iterator[Finding]:
    if overview.authorization.endswith("$Unsecured"):
        yield Finding(
            "warning",
            "Anyone who can reach this controller may administer it",
            "declare a user, a security_realm and an authorization_strategy",
        )
    if overview.url and overview.url.rstrip("/") != url.rstrip("/"):
        yield Finding(
            "warning",
            f"Jenkins gives its own address as {overview.url}",
            "if writes are redirected, use that as the url",
        )
    if overview.quieting_down:
        yield Finding("warning", "Jenkins is preparing to shut down", "builds will not start")
    if overview.restart_may_stop:
        yield Finding("warning", EXITS_TO_RESTART, RESTART_POLICY)
    if casc := overview.casc:
        sections = sorted(key for key in casc.keys if key.count(".") == 1 or key == "jobs")
        sections += ["whatever is in the sources that could not be read"] if casc.unread else []
        yield Finding(
            "warning",
            f"At each start, Configuration as Code sets {', '.join(sections)}",
            "that undoes changes made here, so manage each of these in one place",
        )


def _plugins(controller: Controller) -> Iterator[Finding]:
    plugins = controller.plugins()
    if plugins is None:
        yield Finding(
            "warning",
            "This login may not list plugins, so a missing plugin is noticed only after a write",
            "grant Overall/SystemRead, and enable that permission: it is disabled by default",
        )
        return
    running = {name for name, plugin in plugins.items() if plugin.active}
    yield Finding("ok", f"{len(running)} plugins are running")
    for name, purpose in _PLUGINS.items():
        if name not in running:
            yield Finding("warning", f"'{name}' is not running", f"install it to manage {purpose}")
    if pending := sorted(name for name, p in plugins.items() if p.active != p.enabled):
        advice = "fix any errors, then restart Jenkins"
        yield Finding("warning", f"Changes wait for a restart: {', '.join(pending)}", advice)


def _advisories(controller: Controller) -> Iterator[Finding]:
    if not controller.administer:
        return
    sites = controller.sites
    advice = "let it reach its update site, or give it an update_mirror and run `lock`"
    if sites.fetched is None:
        yield Finding(
            "warning",
            "Jenkins has no update site data, so security warnings cannot be checked",
            advice,
        )
    elif stale := sites.staleness:
        yield Finding("warning", stale[0].upper() + stale[1:], advice)
    elif not sites.advisories:
        yield Finding("ok", "Its update sites list no security warning or deprecation for it")
    for each in sites.advisories:
        yield Finding("warning", each.text, each.url and f"see {each.url}")
