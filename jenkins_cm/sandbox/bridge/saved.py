"""The verb that tells what has been saved.

Here all nodes share one file, as do all users, all settings and all plugins. So saving one moves
the stamps of the others too.
"""

from __future__ import annotations

import hashlib

from jenkins_cm.sandbox.bridge.protocol import Context, Json, verb


@verb("saved")
def saved(context: Context, call: Json) -> Json:
    jenkins, known, stamp = context.jenkins, call.get("known") or {}, context.jenkins.home.stamp
    items = jenkins.items.root.descendants()
    kinds = {
        "item": {item.full_name: stamp(f"items/{item.id}") for item in items},
        "node": dict.fromkeys(dict(jenkins.nodes.items()), stamp("nodes")),
        "user": dict.fromkeys((user.id for user in jenkins.users.all()), stamp("users")),
        "file": {"config.xml": stamp("settings")},
        "plugin": {f"{name}.jpi": stamp("plugins") for name in jenkins.plugins.on_disk},
    }
    answer = {}
    for kind, stamps in kinds.items():
        digest = hashlib.sha256(ascii(sorted(stamps.items())).encode()).hexdigest()
        if digest != known.get(kind):
            answer[kind] = {"digest": digest, "stamps": stamps}
    return answer
