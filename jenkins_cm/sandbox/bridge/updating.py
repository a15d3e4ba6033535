"""The verb that does what a POST of a `config.xml` does."""

from __future__ import annotations

from jenkins_cm.sandbox.bridge.building import sealed
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.bridge.reading import read
from jenkins_cm.sandbox.bridge.saving import reload
from jenkins_cm.sandbox.bridge.targets import look_up, store_of
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.views import Views
from jenkins_cm.sandbox.xstream.markup import Node, parse


@verb("update_xml", writes=True)
def update_xml(context: Context, call: Json) -> object:
    try:
        _update(context, call)
    except JavaException:
        reload(context, call)
        raise
    return read(context, {"target": call["target"], "id": call.get("id")})


def _update(context: Context, call: Json) -> None:
    jenkins, target = context.jenkins, call["target"]
    kind, _, name = target.partition(":")
    if (live := look_up(context, target)) is None:
        raise BridgeError("not_found", f"{target} does not exist")
    text = sealed(context, call["xml"])
    folder, _, leaf = name.rpartition("/")
    if kind == "item" and (item := jenkins.items.get(name)):
        jenkins.items.update(item, text)
        if call.get("seal") and context.mask(item.xml) != item.xml:
            item.save(item.config())
    elif kind == "view" and (owner := jenkins.items.get(folder)):
        Views(jenkins, owner).update(leaf, parse(text))
    elif kind == "node" and live.value("numExecutors") != "0":
        jenkins.replace_node(name, parse(text))
    elif not (kind == "store" and _updated_in_store(context, name, call, parse(text))):
        raise BridgeError("not_found", f"Jenkins has no page for {target}")


def _updated_in_store(context: Context, folder: str, call: Json, posted: Node) -> bool:
    store = store_of(context, folder)
    if store is None or (domain := store.domain(call["domain"])) is None:
        return False
    if call.get("id") is None:
        domain.define(context.jenkins.load(posted, "domain"))
    elif old := domain.get(call["id"]):
        domain.replace(old, context.jenkins.load(posted, "credentials"))
    else:
        return False
    store.save()
    return True
