"""How an agent is connected and kept: the parts of its XML that are objects of their own."""

from __future__ import annotations

import re
from typing import Any

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, part, put, text_at

LAUNCHERS = {"inbound": "hudson.slaves.JNLPLauncher", "ssh": "hudson.plugins.sshslaves.SSHLauncher"}
RETENTIONS = {
    "always": "hudson.slaves.RetentionStrategy$Always",
    "demand": "hudson.slaves.RetentionStrategy$Demand",
}
FIELDS = {
    "inbound": {"websocket": "webSocket", "tunnel": "tunnel"},
    "ssh": {
        "host": "host",
        "port": "port",
        "credentials_id": "credentialsId",
        "java_path": "javaPath",
        "jvm_options": "jvmOptions",
    },
    "always": {},
    "demand": {"in_demand_delay": "inDemandDelay", "idle_delay": "idleDelay"},
}
"""For each launcher and retention: its attributes, and their tags."""
_NUMBERS = ("port", "in_demand_delay", "idle_delay")

_CHECK = "sshHostKeyVerificationStrategy"
_VERIFIER = "hudson.plugins.sshslaves.verifiers.{}KeyVerificationStrategy"
_PINNED, _TRUSTED = _VERIFIER.format("ManuallyProvided"), _VERIFIER.format("ManuallyTrusted")
HOST_KEY_CHECKS = {
    "known_hosts": _VERIFIER.format("KnownHostsFile"),
    "first_seen": _TRUSTED,
    "approved": _TRUSTED,
    "unchecked": _VERIFIER.format("NonVerifying"),
}


def chosen(root: Element, tag: str, classes: dict[str, str]) -> str:
    """Our word for the object's class, else the class. Jenkins takes none for the first."""
    found = root.find(tag)
    java_class = None if found is None else found.get("class")
    names = (name for name, known in classes.items() if java_class in (known, None))
    return next(names, str(java_class))


def described(root: Element) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, tag, classes in (
        ("launcher", "launcher", LAUNCHERS),
        ("retention", "retentionStrategy", RETENTIONS),
    ):
        found[name] = chosen(root, tag, classes)
        for attribute, field in FIELDS.get(found[name], {}).items():
            text = text_at(root, f"{tag}/{field}")
            found[attribute] = int(text) if attribute in _NUMBERS and text.isdigit() else text
    if found["launcher"] == "inbound":
        found["websocket"] = found["websocket"] == "true"
    if found["launcher"] == "ssh":
        found["host_key"] = _host_key(root.find(f"launcher/{_CHECK}"))
    return found


def set_launcher(root: Element, name: str, values: dict[str, Any]) -> None:
    new = root.find("launcher") is None or chosen(root, "launcher", LAUNCHERS) != name
    launcher = part(root, "launcher", LAUNCHERS[name])
    if new and name == "inbound":
        # Without these Jenkins takes it for an old agent, and turns its work directory off.
        settings = part(launcher, "workDirSettings")
        put(settings, "disabled", False)
        put(settings, "internalDir", "remoting")
        put(settings, "failIfWorkDirIsMissing", False)
    elif new:
        # With no strategy the plugin accepts any host key.
        values = {"port": 22, "host_key": "known_hosts"} | values
    _set_fields(launcher, name, values)
    if "host_key" in values:
        _set_host_key(launcher, values["host_key"])


def set_retention(root: Element, name: str, values: dict[str, Any]) -> None:
    if name == "demand" and chosen(root, "retentionStrategy", RETENTIONS) != name:
        values = {"in_demand_delay": 0, "idle_delay": 1} | values
    _set_fields(part(root, "retentionStrategy", RETENTIONS[name]), name, values)


def _set_fields(holder: Element, name: str, values: dict[str, Any]) -> None:
    for attribute, tag in FIELDS[name].items():
        put(holder, tag, values.get(attribute))
        if values.get(attribute) == "":
            drop(holder, tag)


def _host_key(check: Element | None) -> str:
    if check is None:
        return "unchecked"
    if check.get("class") == _PINNED:
        # XStream breaks base64 into lines.
        key = re.sub(r"\s", "", text_at(check, "key/key"))
        return f"{text_at(check, 'key/algorithm')} {key}"
    if text_at(check, "requireInitialManualTrust") == "true":
        return "approved"
    names = (name for name, known in HOST_KEY_CHECKS.items() if known == check.get("class"))
    return next(names, str(check.get("class")))


def _set_host_key(launcher: Element, value: str) -> None:
    check = part(launcher, _CHECK, HOST_KEY_CHECKS.get(value, _PINNED))
    if check.get("class") == _TRUSTED:
        put(check, "requireInitialManualTrust", value == "approved")
    elif check.get("class") == _PINNED:
        algorithm, key = value.split()
        put(part(check, "key"), "algorithm", algorithm)
        put(part(check, "key"), "key", key)
