"""The verbs for bean properties: those of the controller, and of its descriptors."""

from __future__ import annotations

from typing import Any

from jenkins_cm.sandbox.bridge.binding import Parameter, parameters, refuse_unknown
from jenkins_cm.sandbox.bridge.building import convert
from jenkins_cm.sandbox.bridge.describing import as_read, named, value_of, xml_of
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.bridge.targets import look_up
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import JavaClass, class_of


def _bean(context: Context, target: str) -> tuple[Node, JavaClass, dict[str, Parameter]]:
    node = look_up(context, target)
    if node is None or (known := class_of(node)) is None:
        raise BridgeError("not_found", f"{target} does not exist")
    return (
        node,
        known,
        {each.name: each for each in sorted(parameters(known), key=lambda p: p.name)},
    )


def _with_live_items(value: Any, node: Node, parameter: Parameter) -> Any:
    if not isinstance(value, list):
        return value
    live = node.all(f"{parameter.tag}/*")
    try:
        return [
            live[each["$live"]] if isinstance(each, dict) and "$live" in each else each
            for each in value
        ]
    except IndexError:
        raise BridgeError("bad_value", f"'{parameter.name}' has changed meanwhile") from None


def _assigned(context: Context, call: Json) -> Node:
    """A copy of the target with the call's values in it. No setter has seen them yet."""
    live, known, fields = _bean(context, call["target"])
    values = call.get("values") or {}
    refuse_unknown(values, fields, known)
    node = live.copy()
    for name, value in values.items():
        node.remove(fields[name].tag)
        converted = convert(context, _with_live_items(value, live, fields[name]), fields[name])
        node.children += filter(None, [converted])
    return node


@verb("get")
def get(context: Context, call: Json) -> Json:
    node, known, fields = _bean(context, call["target"])
    values = call.get("values") or {}
    asked = [*(call.get("fields") or []), *values]
    getters = {
        name: Parameter(name, name, kind, False)
        for name, kind in (known.fields | known.transient).items()
    } | fields
    refuse_unknown((name for name in asked if name not in getters), fields, known)
    xml_of(context, node)  # Notes its secrets, for which the values may hold digests.
    live, declared = as_read(known, node), context.jenkins.load(_assigned(context, call))
    return named(node) | {
        "fields": {name: each.type_name for name, each in fields.items()},
        "values": {name: value_of(context, live, getters[name]) for name in asked or fields},
        "declared": {name: value_of(context, declared, fields[name]) for name in values},
    }


@verb("set", writes=True)
def set_(context: Context, call: Json) -> None:
    node, target = _assigned(context, call), call["target"]
    kind, _, name = target.partition(":")
    if (known := class_of(node)) and known.construct:
        known.construct(node)
    if kind in ("jenkins", "extension"):
        context.jenkins.settings.put(node.tag, node)
    elif kind == "node":
        context.jenkins.nodes.put(name, node)
    elif kind == "item" and (item := context.jenkins.items.get(name)):
        item.save(node)
    else:
        raise BridgeError("failed", f"the sandbox cannot set the fields of {target}")
