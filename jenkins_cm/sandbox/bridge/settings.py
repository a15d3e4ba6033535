"""The verbs for bean properties: those of the controller, and of its descriptors."""

from __future__ import annotations

from typing import Any

from jenkins_cm.sandbox.bridge import core
from jenkins_cm.sandbox.bridge.binding import Parameter, parameters, refuse_unknown
from jenkins_cm.sandbox.bridge.building import convert
from jenkins_cm.sandbox.bridge.describing import as_read, named, value_of, xml_of
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.bridge.saving import durably
from jenkins_cm.sandbox.bridge.targets import look_up
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node, write
from jenkins_cm.sandbox.xstream.schema import JavaClass
from jenkins_cm.sandbox.xstream.table import class_of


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
    live: list[Any] = node.all(f"{parameter.tag}/*")
    if node.find(parameter.tag) is None:
        live = parameter.field.initial or []
    try:
        return [
            live[each["$live"]] if isinstance(each, dict) and "$live" in each else each
            for each in value
        ]
    except IndexError:
        raise BridgeError("stale", f"'{parameter.name}' has changed meanwhile") from None


def _assigned(context: Context, call: Json) -> Node:
    """A copy of the target with the call's values in it. No setter has seen them yet."""
    live, known, fields = _bean(context, call["target"])
    values = call.get("values") or {}
    refuse_unknown(values, fields, known)
    node, shown = live.copy(), as_read(known, live).copy()
    for name, value in values.items():
        node.remove(fields[name].tag)
        value = _with_live_items(value, shown, fields[name])
        if call["target"] == "jenkins":
            value = core.checked(name, value, value_of(context, shown, fields[name]))
        converted = convert(context, value, fields[name])
        try:
            write(converted or Node(name))
        except JavaException as error:
            message = f"Jenkins cannot save '{name}' ({error.message})"
            raise BridgeError("bad_value", message) from None
        node.children += filter(None, [converted])
    return node


def _place_of(items: list[Json], only: Json) -> int:
    names = [next(filter(None, map(item.get, only["by"])), None) for item in items]
    return names.index(only["name"]) if only["name"] in names else len(items)


def _among_the_others(context: Context, call: Json, name: str) -> list[Json]:
    node, known, fields = _bean(context, call["target"])
    live: Any = value_of(context, as_read(known, node), fields[name])
    at, kept = _place_of(live, call["only"]), [{"$live": each} for each in range(len(live))]
    return [*kept[:at], *call["values"][name], *kept[at + 1 :]]


@verb("get")
def get(context: Context, call: Json) -> Json:
    node, known, fields = _bean(context, call["target"])
    values = call.get("values") or {}
    asked = [*(call.get("fields") or []), *values]
    getters = {
        name: Parameter(name, name, kind, False)
        for name, kind in (known.fields | known.transient).items()
    } | fields
    spelt = {name.lower(): one for name, one in getters.items()}
    getters |= {name: spelt[name.lower()] for name in asked if name.lower() in spelt}
    refuse_unknown((name for name in asked if name not in getters), fields, known)
    xml_of(context, node)  # Notes its secrets, for which the values may hold digests.
    live, assigned = as_read(known, node), _assigned(context, call)
    declared = context.jenkins.load(assigned)
    for name in values.keys() & known.transient.keys():
        loaded = [context.jenkins.load(each) for each in assigned.all(f"{name}/*")]
        declared.put(Node(name, children=loaded))
    described: Json = {name: value_of(context, live, getters[name]) for name in asked or fields}
    for name, rule in (call.get("live_state") or {}).items():
        if items := described.get(name):
            described[name] = [
                {key: value for key, value in item.items() if key not in rule["fields"]}
                for item in items
            ]
    if only := call.get("only"):
        described = {name: items[_place_of(items, only) :][:1] for name, items in described.items()}
    return named(node) | {
        "fields": {name: each.type_name for name, each in fields.items()},
        "unordered": [name for name in described if getters[name].field.unordered],
        "values": described,
        "declared": {name: value_of(context, declared, fields[name]) for name in values},
    }


def _keep_state(before: Node, after: Node, name: str, rule: Json) -> None:
    known = class_of(before)
    shown = as_read(known, before) if known else before
    items = after.child(rule["among"]).children
    settled = {each.value("name") for each in (*shown.all(f"{name}/*"), *items)}
    old = {each.value("name"): each for each in before.all(f"{rule['among']}/*")}
    for item in items:
        if (was := old.get(item.value("name"))) and was is not item:
            item.children = [
                *(each for each in item.children if each.tag not in rule["fields"]),
                *(each for each in was.children if each.tag in rule["fields"]),
            ]
    items += [each for label, each in old.items() if label not in settled]


@verb("set", writes=True)
def set_(context: Context, call: Json) -> None:
    jenkins, target, values = context.jenkins, call["target"], call.get("values") or {}
    live, known, fields = _bean(context, target)
    if call.get("only"):
        call = call | {"values": {name: _among_the_others(context, call, name) for name in values}}
    node = _assigned(context, call)
    for name in values.keys() & (call.get("ports") or {}).keys():
        if (port := int(node.value(name) or 0)) in jenkins.taken_ports:
            raise BridgeError(
                "bad_value",
                f"the controller cannot open port {port} (Address already in use); "
                "free it, or choose another",
            )
    given = [name for name in values if (node.value(fields[name].tag) or "").strip()]
    if known.construct:
        known.construct(node)
    for name in given:
        if as_read(known, node).find(fields[name].tag) is None:
            raise BridgeError(
                "bad_value",
                f"Jenkins drops the value of '{name}', so the old one was put back; "
                "its log may say why",
            )
    for name, rule in (call.get("live_state") or {}).items():
        if name in values:
            _keep_state(live, node, name, rule)
    kind, _, name = target.partition(":")
    if kind == "jenkins":
        core.take_effect(context, node, values)
    if kind in ("jenkins", "extension"):
        with durably(lambda: jenkins.settings.assume(node.tag, live)):
            jenkins.settings.put(node.tag, node)
        if "slaveAgentPort" in values:
            jenkins.open_agent_port()
    elif kind == "node":
        with durably(lambda: jenkins.nodes.assume(name, live)):
            jenkins.nodes.put(name, node)
    elif kind == "item" and (item := jenkins.items.get(name)):
        with durably(item.reload):
            item.save(node)
    else:
        raise BridgeError("failed", f"the sandbox cannot set the fields of {target}")
