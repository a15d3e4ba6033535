"""The verbs that read objects, or load them without keeping them."""

from __future__ import annotations

from jenkins_cm.sandbox.bridge import building, starting
from jenkins_cm.sandbox.bridge.binding import available, find_class, parameters, role_of
from jenkins_cm.sandbox.bridge.describing import describe, named, xml_of
from jenkins_cm.sandbox.bridge.plugins import advisories
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.bridge.targets import look_up, setting_name, store_of
from jenkins_cm.sandbox.model.approval import APPROVAL, queue_for_approval
from jenkins_cm.sandbox.model.items import FOLDER, Item
from jenkins_cm.sandbox.model.names import name_pattern, naming_refusal
from jenkins_cm.sandbox.model.permissions import IDS, switched_off
from jenkins_cm.sandbox.xstream.markup import write
from jenkins_cm.sandbox.xstream.table import class_of

_LOCATION = "jenkins.model.JenkinsLocationConfiguration"


@verb("hello")
def hello(context: Context, call: Json) -> Json:
    jenkins, config = context.jenkins, context.jenkins.config
    realm, strategy = map(named, map(config.child, ("securityRealm", "authorizationStrategy")))
    return {
        "version": jenkins.version,
        "user": context.login.name,
        "groups": ["anonymous" if context.login.name == "anonymous" else "authenticated"],
        "session": jenkins.boot_id,
        "url": jenkins.setting(_LOCATION).value("jenkinsUrl"),
        "quieting_down": jenkins.quieting_down,
        "num_executors": int(config.value("numExecutors") or 0),
        "agent_port": int(config.value("slaveAgentPort") or 0),
        "agent_port_enforced": False,
        "agent_port_open": jenkins.agent_port_open,
        "names_restricted": name_pattern(jenkins.config) is not None,
        "security_plugins": starting.security_plugins(context),
        "lifecycle": starting.lifecycle(jenkins),
        "casc": starting.casc(jenkins),
        "realm": realm,
        "authorization": strategy,
        "plugins": [jenkins.plugins.status(name) for name in sorted(jenkins.plugins.loaded)],
        "advisories": advisories(context, {}),
    }


@verb("read")
def read(context: Context, call: Json) -> Json | None:
    if (node := look_up(context, call["target"])) is None:
        return None
    arguments = {"arguments": describe(context, node)} if call.get("describe") else {}
    kind, _, name = call["target"].partition(":")
    item = context.jenkins.items.get(name) if kind == "item" else None
    xml = _item_xml(context, item) if item else xml_of(context, node)
    if call.get("id") is not None and (store := store_of(context, name)):
        found = ((domain.name, domain.get(call["id"])) for domain in store.domains())
        copies = {domain: xml_of(context, each) for domain, each in found if each}
        return {"copies": copies, "digest": context.hmac(xml.encode())}
    return named(node) | {"xml": xml, "digest": context.hmac(xml.encode())} | arguments


def _item_xml(context: Context, item: Item) -> str:
    return context.mask(item.xml.partition("\n")[2])


def _entry(context: Context, item: Item, call: Json, asked: str) -> Json:
    entry: Json = {
        "name": item.full_name,
        "class": item.java_class,
        "folder": item.java_class == FOLDER,
        "disabled": item.disabled if item.has_field("disabled") else None,
        "description": item.description,
    }
    if call.get("names") is not None:
        xml = _item_xml(context, item)
        entry["digest"] = context.hmac(xml.encode())
        if entry["digest"] != (call.get("known") or {}).get(asked):
            entry["xml"] = xml
    return entry


@verb("items")
def items(context: Context, call: Json) -> Json:
    tree, wanted = context.jenkins.items, call.get("names")
    if wanted is None:
        every = (item.full_name for item in tree.root.descendants())
        wanted = sorted(name for name in every if name > (call.get("after") or ""))
    page: list[Json | None] = []
    size = 0
    for name in wanted:
        if len(page) == call.get("limit") or size >= (call.get("max_chars") or size + 1):
            break
        item = tree.get(name, any_case=True)
        entry = _entry(context, item, call, name) if item and item.parent else None
        size += len(entry.get("xml", "")) if entry else 0
        page.append(entry)
    return {"items": page, "more": len(page) < len(wanted)}


@verb("list")
def list_(context: Context, call: Json) -> list[Json]:
    jenkins = context.jenkins
    match call["kind"]:
        case "users":
            return [{"name": user.id, "class": "hudson.model.User"} for user in jenkins.users.all()]
        case "id_strategies":
            kinds = {"users": "userIdStrategy", "groups": "groupIdStrategy"}
            return [
                {"name": name, "class": jenkins.id_strategy(tag)} for name, tag in kinds.items()
            ]
        case "nodes":
            return [
                {"name": name, "class": named(node)["class"]}
                for name, node in jenkins.nodes.items()
            ]
        case "views":
            views = jenkins.config.all("views/*")
            listed = [{"name": one.value("name"), "class": named(one)["class"]} for one in views]
            return sorted(listed, key=lambda one: one["name"] or "")
        case "settings":
            return [
                {
                    "name": each.name,
                    "symbol": setting_name(each),
                    "saved": jenkins.settings.is_saved(each.tag),
                }
                for each in available(context, "descriptor")
            ]
        case "permissions":
            off = switched_off(jenkins.home)
            return [
                {"id": id, "name": name, "enabled": name not in off} for name, id in IDS.items()
            ]
    raise BridgeError("failed", f"unknown kind of list '{call['kind']}'")


@verb("check_name")
def check_name(context: Context, call: Json) -> str | None:
    return naming_refusal(context.jenkins.config, call["name"])


@verb("round_trip")
def round_trip(context: Context, call: Json) -> Json:
    loaded = building.load(context, call["xml"])
    known = class_of(loaded)
    if known and call["kind"] != "object" and known.role != call["kind"]:
        raise BridgeError("wrong_kind", f"{known.name} is no {call['kind']}")
    if known and "healthMetrics" in known.fields and loaded.find("healthMetrics") is None:
        loaded.child("healthMetrics")  # The controller's default ones, of which there are none.
        loaded = context.jenkins.load(loaded, attached=False)
    if APPROVAL not in context.preserved:
        queue_for_approval(context.jenkins, loaded)
    return {"class": named(loaded)["class"], "xml": context.mask(write(loaded))}


@verb("build")
def build(context: Context, call: Json) -> Json:
    role = role_of(context, call.get("base"))
    if call.get("outline"):
        return building.outline(context, call["object"], role)
    built = building.build(context, call["object"], role)
    sealed = {"sealed_xml": write(built)} if call.get("sealed") else {}
    return (
        named(built)
        | {"xml": xml_of(context, built), "arguments": describe(context, built)}
        | {"plugins": building.plugins_of(context, built)}
        | sealed
    )


@verb("describe")
def describe_class(context: Context, call: Json) -> Json:
    known = find_class(context, call["class"], role_of(context, call.get("base")))
    listed = [
        {
            "name": each.name,
            "type": each.type_name,
            "required": each.required,
            "secret": each.field.kind in ("secret", "bytes"),
        }
        for each in parameters(known)
        if each.name not in known.obsolete
    ]
    return {"class": known.name, "symbol": known.symbol, "parameters": listed}
