"""The verbs for plugins."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.model import update_centre
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.plugins import Plugin, from_archive

_LIBRARIES = "bouncycastle-api javax-activation-api javax-mail-api"
# Jenkins has some twenty of these. Here are the last few: name, oldest version, split, exceptions.
_DETACHED = [
    ("sshd", "3.236.ved5e1b_cb_50b_2", "2.281", _LIBRARIES),
    ("javax-activation-api", "1.2.0-2", "2.330", ""),
    ("javax-mail-api", "1.6.2-5", "2.330", "javax-activation-api"),
    ("instance-identity", "3.1", "2.356", _LIBRARIES),
]


def _short_name(call: Json) -> str:
    if not re.fullmatch(r"\w[\w.-]*", call["name"]):
        raise BridgeError("bad_value", f"'{call['name']}' is not a plugin's short name")
    return str(call["name"])


@contextmanager
def _downloading() -> Iterator[None]:
    try:
        yield
    except update_centre.DownloadFailed as error:
        raise BridgeError("failed", error.message, again=error.again) from None


def advisories(context: Context, others: Mapping[str, str]) -> Json:
    jenkins, listed = context.jenkins, []
    site = update_centre.stored_data(jenkins)
    setting = jenkins.setting("jenkins.security.UpdateSiteWarningsConfiguration")
    ignored = [each.text for each in setting.all("ignoredWarnings/*")]
    loaded = {(name, plugin.version) for name, plugin in jenkins.plugins.loaded.items()}
    for name, version in [(None, jenkins.version), *sorted({*loaded, *others.items()})]:
        found = {"name": name, "version": version, "loaded": not name or (name, version) in loaded}
        found["offered"] = (site.get("offers") or {}).get(name, {}).get("version")
        for warning in site.get("warnings", []):
            about = warning["name"] if warning["type"] == "plugin" else None
            patterns = [each["pattern"] for each in warning.get("versions", [])] or [".*"]
            applies = about == name and any(re.fullmatch(each, version) for each in patterns)
            if applies and warning["id"] not in ignored:
                said = {key: warning[key] for key in ("id", "message", "url")}
                listed.append({"kind": "security", **found, **said})
        if notice := site.get("deprecations", {}).get(name):
            said = {"id": None, "message": None, "url": notice["url"]}
            listed.append({"kind": "deprecation", **found, **said})
    return {"fetched": site.get("fetched"), "listed": listed}


@verb("plugins")
def plugins(context: Context, call: Json) -> Json:
    state = context.jenkins.plugins

    def archive(plugin: Plugin) -> Json:
        asked = plugin.name in (call.get("checksums") or [])
        return ({"sha256": update_centre.checksum(plugin)} if asked else {}) | {
            "required_core": plugin.required_core,
            "version": plugin.version,
            "dependencies": plugin.dependencies(),
            "loadable": plugin.loadable,
            "enabled": plugin.enabled,
            "tried": state.was_tried(plugin),
        }

    return {
        "restart_required": state.restart_required,
        "can_restart": True,
        "plugins": [
            state.status(name) | {"dependencies": plugin.dependencies()}
            for name, plugin in sorted(state.loaded.items())
        ],
        "archives": {name: archive(plugin) for name, plugin in state.on_disk.items()},
        "failed": state.failed,
        "detached": [
            {"name": name, "version": version, "split": split, "not_for": exceptions.split()}
            for name, version, split, exceptions in _DETACHED
        ],
        "advisories": advisories(
            context, call.get("expected") or {n: p.version for n, p in state.on_disk.items()}
        ),
    }


@verb("update_center")
def update_center(context: Context, call: Json) -> Json:
    found: Json = {}
    try:
        offered = update_centre.offers(context.jenkins, call)
    except JavaException as error:
        offered = update_centre.stored_data(context.jenkins).get("offers") or {}
        found["$troubles"] = [f"update site 'default': {error.message}"]
    waiting = list(call["names"])
    for name in waiting:
        if name not in found:
            offer = found[name] = offered.get(name)
            waiting += [
                each["name"]
                for each in (offer or {}).get("dependencies", [])
                if not each["optional"]
            ]
    return found


@verb("releases")
def releases(context: Context, call: Json) -> list[Json]:
    with _downloading():
        listed = update_centre.releases(context.jenkins, call)
    return [each for each in listed if call.get("version") in (None, each["version"])]


@verb("install_plugin", writes=True)
def install_plugin(context: Context, call: Json) -> Json:
    name = _short_name(call)
    if call.get("data") is None:
        with _downloading():
            archive = update_centre.download_for(context.jenkins, call["url"], call)
    else:
        archive = base64.b64decode(call["data"])
    checksum = hashlib.sha256(archive).hexdigest()
    if (call.get("sha256") or checksum).lower() != checksum:
        said = f"the archive's SHA-256 is {checksum}, not {call['sha256']}"
        raise BridgeError("bad_value", said, again=call.get("data") is None)
    try:
        plugin = from_archive(archive)
    except JavaException:
        raise BridgeError("bad_value", "the archive is not a plugin") from None
    if plugin.name != name:
        raise BridgeError("bad_value", f"the archive holds '{plugin.name}', not '{name}'")
    if not call.get("inspect"):
        context.jenkins.plugins.put_archive(plugin)
    return {
        "version": plugin.version,
        "dependencies": plugin.dependencies(),
        "required_core": plugin.required_core,
        "sha256": checksum,
    }


@verb("load_plugins", writes=True)
def load_plugins(context: Context, call: Json) -> Json:
    state = context.jenkins.plugins
    if not all(state.can_load_now(name) for name in call["names"]):
        return {"restart_required": True}
    for name in call["names"]:
        state.load_now(name)
    return {"restart_required": False}


@verb("set_plugin", writes=True)
def set_plugin(context: Context, call: Json) -> None:
    state, name = context.jenkins.plugins, _short_name(call)
    if call["state"] == "absent":
        state.uninstall(name)
    elif name not in state.on_disk:
        raise BridgeError("not_found", f"the plugin '{name}' is not installed")
    else:
        state.set_enabled(name, call["state"] != "disabled")
