"""The verbs for plugins."""

from __future__ import annotations

import base64
import hashlib
import re

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.plugins import Plugin, from_archive
from jenkins_cm.sandbox.model.update_centre import download, offers


def _short_name(call: Json) -> str:
    if not re.fullmatch(r"\w[\w.-]*", call["name"]):
        raise BridgeError("bad_value", f"'{call['name']}' is not a plugin's short name")
    return str(call["name"])


@verb("plugins")
def plugins(context: Context, call: Json) -> Json:
    state = context.jenkins.plugins

    def archive(plugin: Plugin) -> Json:
        checksum = {"sha256": plugin.sha256} if plugin.name in (call.get("checksums") or []) else {}
        return checksum | {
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
    }


@verb("update_center")
def update_center(context: Context, call: Json) -> Json:
    found: Json = {}
    try:
        offered = offers(context.jenkins, refresh=bool(call.get("refresh")))
    except JavaException as error:
        offered = context.jenkins.home.read("update-site")["offers"] or {}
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


@verb("install_plugin", writes=True)
def install_plugin(context: Context, call: Json) -> Json:
    name = _short_name(call)
    if call.get("data") is None:
        archive = download(call["url"], call.get("authorization"))
    else:
        archive = base64.b64decode(call["data"])
    checksum = hashlib.sha256(archive).hexdigest()
    if (call.get("sha256") or checksum).lower() != checksum:
        raise BridgeError("bad_value", f"the archive's SHA-256 is {checksum}, not {call['sha256']}")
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
