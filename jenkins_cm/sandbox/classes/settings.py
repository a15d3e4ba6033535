"""The controller's own configuration, and the descriptors that do more than hold values."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.model.approval import APPROVAL
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    LIST,
    MAYBE_FLAG,
    TEXT,
    Field,
    JavaClass,
    enum,
    many,
    number,
    one,
    text,
)

_LOCKABLE = "org.jenkins.plugins.lockableresources.LockableResource"
_NAMING = "jenkins.model.ProjectNamingStrategy"
_CENTRE = "hudson.model.UpdateCenter"
_PUBLIC_SITE = {"id": "default", "url": "https://updates.jenkins.io/update-center.json"}
_PUBLIC_CENTRE = {
    "$class": _CENTRE,
    "sites": [{"$class": "hudson.model.UpdateSite", **_PUBLIC_SITE}],
}
_ALL_VIEW = (
    "<hudson.model.AllView><name>all</name>"
    '<properties class="hudson.model.View$PropertyList"/></hudson.model.AllView>'
)


def _tidy_location(location: Node) -> None:
    if re.match("https?://.", url := location.value("jenkinsUrl") or ""):
        location.put(Node("jenkinsUrl", url if url.endswith("/") else f"{url}/"))
    else:
        location.remove("jenkinsUrl")
    if not (location.value("adminAddress") or "").strip():
        location.remove("adminAddress")


def _unconfigured_address(location: Node) -> None:
    location.fill(adminAddress="address not configured yet <nobody@nowhere>")


def _check_controller(config: Node) -> None:
    config.put(Node("label", (config.value("label") or "").strip()))
    if int(config.value("numExecutors") or 0) < 0:
        raise JavaException(
            "java.lang.IllegalArgumentException", 'Incorrect field "# of executors"'
        )
    if not -1 <= int(config.value("slaveAgentPort") or 0) <= 65535:
        raise JavaException("java.lang.IllegalArgumentException", "Port value out of range")


def _tidy_mailer(mailer: Node) -> None:
    for name in ("smtpHost", "smtpPort", "charset", "replyToAddress"):
        if not (mailer.value(name) or "").strip():
            mailer.remove(name)


def _declared_resources(manager: Node) -> None:
    lasting = [each for each in manager.all("resources/*") if each.value("ephemeral") != "true"]
    manager.put(Node("declaredResources", children=lasting))


def _declare_resources(manager: Node) -> None:
    """Less careful than the plugin, which spares a resource while it is locked."""
    if declared := manager.remove("declaredResources"):
        manager.put(Node("resources", children=declared.children))


def _warn_at_double(monitor: Node) -> None:
    if (threshold := monitor.value("freeSpaceThreshold")) is None:
        raise JavaException("java.lang.NullPointerException", '"size" is null')
    if size := re.fullmatch(r"([0-9]+)(\w*)", threshold):
        monitor.fill(freeSpaceWarningThreshold=f"{2 * int(size[1])}{size[2]}")


CLASSES = [
    *(
        JavaClass(f"hudson.node_monitors.{kind}SpaceMonitor", construct=_warn_at_double)
        for kind in ("Disk", "Temporary")
    ),
    JavaClass(
        f"{_LOCKABLE}sManager",
        {"resources": many(_LOCKABLE, "")},
        transient={"declaredResources": many(_LOCKABLE)},
        construct=_declare_resources,
        getters=_declared_resources,
    ),
    JavaClass(
        _LOCKABLE,
        {
            "name": TEXT,
            "description": text(""),
            "labels": text(""),
            "reservedBy": TEXT,
            "note": text(""),
            "ephemeral": FLAG,
        },
    ),
    JavaClass(APPROVAL, {"approvedScriptHashes": LIST, "pendingScripts": LIST}),
    JavaClass(
        "hudson.model.Hudson",
        {
            "numExecutors": number(2),
            "mode": enum("NORMAL EXCLUSIVE", "NORMAL"),
            "authorizationStrategy": one(
                "authorization", "hudson.security.AuthorizationStrategy$Unsecured"
            ),
            "securityRealm": one("realm", "hudson.security.SecurityRealm$None"),
            "disableRememberMe": FLAG,
            "projectNamingStrategy": one(default=f"{_NAMING}$DefaultProjectNamingStrategy"),
            "systemMessage": TEXT,
            "markupFormatter": one(default="hudson.markup.EscapedMarkupFormatter"),
            "clouds": many("cloud", ""),
            "quietPeriod": number(5),
            "scmCheckoutRetryCount": number(0),
            "views": many(default=_ALL_VIEW),
            "primaryView": text("all"),
            "slaveAgentPort": number(-1),
            "label": text(""),
            "nodeProperties": many("node_property", ""),
            "globalNodeProperties": many("node_property", ""),
            "noUsageStatistics": MAYBE_FLAG,
            "proxy": one("hudson.ProxyConfiguration"),
            "updateCenter": Field("object", type=_CENTRE, initial=_PUBLIC_CENTRE, recorded=True),
        },
        alias="hudson",
        construct=_check_controller,
        stored_as={"labelString": "label"},
    ),
    JavaClass(
        "jenkins.model.JenkinsLocationConfiguration",
        {"adminAddress": TEXT, "jenkinsUrl": TEXT},
        stored_as={"url": "jenkinsUrl"},
        construct=_tidy_location,
        getters=_unconfigured_address,
    ),
    JavaClass(
        "hudson.tasks.Mailer$DescriptorImpl",
        {
            "defaultSuffix": TEXT,
            "authentication": one("hudson.tasks.SMTPAuthentication"),
            "replyToAddress": TEXT,
            "smtpHost": TEXT,
            "useSsl": FLAG,
            "useTls": FLAG,
            "smtpPort": TEXT,
            "charset": text("UTF-8"),
        },
        construct=_tidy_mailer,
    ),
]
