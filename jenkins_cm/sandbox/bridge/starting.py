"""What `hello` says of the next start. The sandbox reads a `jenkins.yaml`, and applies none."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

from jenkins_cm.sandbox.bridge.building import plugins_of
from jenkins_cm.sandbox.bridge.protocol import Context, Json, verb
from jenkins_cm.sandbox.model.jenkins import Jenkins

_CASC = "configuration-as-code"


def security_plugins(context: Context) -> Json:
    needs: Json = {}
    for slot, tag in (("realm", "securityRealm"), ("authorization", "authorizationStrategy")):
        for name in plugins_of(context, context.jenkins.config.child(tag)):
            needs.setdefault(name, []).append(slot)
    return needs


def lifecycle(jenkins: Jenkins) -> Json:
    return {"exits": bool(jenkins.home.read("exits-to-restart")), "supervisor": None}


def casc(jenkins: Jenkins) -> Json | None:
    file, archive = jenkins.home.path / "jenkins.yaml", jenkins.plugins.on_disk.get(_CASC)
    if not (_CASC in jenkins.plugins.active and archive and archive.enabled and file.exists()):
        return None
    try:
        root = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError:
        return {"keys": [], "users": [], "unread": 1}
    users = root
    for key in ("jenkins", "securityRealm", "local", "users"):
        users = users.get(key) if isinstance(users, dict) else None
    return {
        "keys": sorted(_keys(root, 3)),
        "users": sorted(str(user["id"]) for user in users or ()),
        "unread": 0,
    }


def _keys(value: Any, depth: int) -> Iterator[str]:
    for key, inner in value.items() if depth and isinstance(value, dict) else ():
        yield str(key)
        yield from (f"{key}.{below}" for below in _keys(inner, depth - 1))


@verb("variables")
def variables(context: Context, call: Json) -> Json:
    """Its one secret source is a document in its home."""
    known = context.jenkins.home.read("variables") or {}
    found = {name: known.get(name) for name in call["names"]}
    return {
        name: value if value is None or call.get("reveal") else context.digest(value.encode())
        for name, value in found.items()
    }
