"""From objects to an answer's JSON."""

from __future__ import annotations

import json
import re

from jenkins_cm.sandbox.bridge.binding import Parameter, parameters
from jenkins_cm.sandbox.bridge.protocol import Context, Json
from jenkins_cm.sandbox.xstream.markup import Node, write
from jenkins_cm.sandbox.xstream.schema import JavaClass, tag_of
from jenkins_cm.sandbox.xstream.table import class_name_of, class_of, known_classes


def named(node: Node) -> Json:
    known = class_of(node)
    return {"class": class_name_of(node), "symbol": known.symbol if known else None}


def alone(context: Context, node: Node) -> Node:
    """A field's value as the root of a document of its own."""
    name = class_name_of(node)
    known = known_classes().get(name)
    return context.jenkins.load(Node(known.tag if known else tag_of(name), children=node.children))


def xml_of(context: Context, node: Node) -> str:
    return context.mask(write(alone(context, node)))


def as_read(known: JavaClass, node: Node) -> Node:
    """The object as its getters show it."""
    if known.getters:
        node = node.copy()
        known.getters(node)
    return node


def describe(context: Context, node: Node) -> Json:
    known, names = class_of(node), named(node)
    aliases = [*known.symbols.split()[1:], *known.aliases] if known else []
    heading = {"$class": names["class"], "$symbol": names["symbol"], "$aliases": aliases}
    described = {key: value for key, value in heading.items() if value}
    if known is None or not known.data_bound:
        return described | {"$xml": xml_of(context, node)}
    if context.outlining:
        given = (each for each in parameters(known) if node.find(each.tag) is not None)
        return described | {each.name: value_of(context, node, each) for each in given}
    node = as_read(known, node)
    readable = (each for each in parameters(known) if each.name not in known.write_only.split())
    return described | {each.name: value_of(context, node, each) for each in readable}


def value_of(context: Context, owner: Node, parameter: Parameter) -> object:
    node, field = owner.find(parameter.tag), parameter.field
    if node is None:
        return field.initial
    if node.attributes.get("class") == "null":
        return None
    match field.kind:
        case "data":
            return json.loads(node.text) if node.text and not node.children else None
        case "flag":
            return node.text == "true"
        case "number":
            return int(node.text or 0)
        case "list":
            items = [
                each.text if each.tag == "string" else describe(context, each)
                for each in (node.find("a") or node).children
            ]
            if not field.unordered:
                return items
            by_text = {each if isinstance(each, str) else json.dumps(each): each for each in items}
            return [by_text[text] for text in sorted(by_text)]
        case "object" | "free":
            java_class = node.attributes.get("class") or field.type or "java.lang.Object"
            return describe(context, Node(node.tag, None, {"class": java_class}, node.children))
    text = node.text or ""
    # A plain field may repeat a secret that this call has read.
    repeats = text and text.encode() in context.seen.values()
    if repeats and re.search(context.secrets["name"], parameter.name):
        return context.digest(text.encode())
    return context.mask(text)
