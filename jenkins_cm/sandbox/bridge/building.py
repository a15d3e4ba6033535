"""From a call's JSON to objects, which here are the XML that Jenkins would save for them."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from jenkins_cm.sandbox.bridge.binding import (
    Parameter,
    find_class,
    fits,
    parameters,
    refuse_unknown,
    simple_name,
)
from jenkins_cm.sandbox.bridge.describing import describe, named
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, unknown_class
from jenkins_cm.sandbox.xstream.markup import Node, parse
from jenkins_cm.sandbox.xstream.schema import TEXT, Field, JavaClass
from jenkins_cm.sandbox.xstream.table import class_of, known_classes

_DIGEST = re.compile(r'(?<![^>"])\{hmac:[0-9a-f]{64}\}(?![^<"])')
_BOOLEANS = dict.fromkeys(("true", "yes", "on"), "true") | dict.fromkeys(
    ("false", "no", "off"), "false"
)


def _must_be(where: str, what: str) -> BridgeError:
    return BridgeError("bad_value", f"'{where}' must be {what}", name=where)


def sealed(context: Context, xml: str) -> str:
    """The XML with a ciphertext in place of each digest."""
    encrypt = context.jenkins.cipher.encrypt
    text = _DIGEST.sub(lambda found: encrypt(context.secret_for(found[0])), xml)
    return text.lstrip("\ufeff \t\r\n")


def load(context: Context, xml: str) -> Node:
    node = parse(sealed(context, xml))
    if (known := class_of(node)) and known.role == "view" and known.on_create:
        known.on_create(node)
    return context.jenkins.load(node, attached=False)


def build(context: Context, value: Any, wanted: str | None, where: str = "object") -> Node:
    """An object on its own, as it is after a save and a restart."""
    return context.jenkins.load(_object(context, value, wanted, where))


def outline(context: Context, value: Any, wanted: str | None) -> Json:
    context = replace(context, outlining=True)
    node = _object(context, value, wanted, "object")
    plugins = plugins_of(context, node)
    return named(node) | {"arguments": describe(context, node), "plugins": plugins}


def _classes_in(node: Node) -> Iterator[str]:
    if "." in (name := named(node)["class"]):
        yield name
    for child in node.children:
        yield from _classes_in(child)


def plugins_of(context: Context, node: Node) -> list[str]:
    """Those that bring an object's class, and the classes inside it."""
    providers = filter(None, map(context.jenkins.plugins.provider, _classes_in(node)))
    return list(dict.fromkeys(provider.partition("@")[0] for provider in providers))


def _leave_files(context: Context, node: Node, *, overwrite: bool) -> None:
    if (known := class_of(node)) and known.writes and not context.outlining:
        (file, path), home = known.writes, context.jenkins.home
        if overwrite or home.read(file) is None:
            home.write(file, node.value(path))


def as_field(built: Node, tag: str, declared: str | None = None) -> Node:
    known = class_of(built)
    name = known.name if known else built.tag
    return Node(tag, None, {} if name == declared else {"class": name}, built.children)


def convert(context: Context, value: Any, parameter: Parameter) -> Node | None:
    field, tag, where = parameter.field, parameter.tag, parameter.name
    is_text = field.kind in ("text", "secret", "bytes") and not field.choices
    is_empty = field.kind != "list" and (value == [] or (value == "" and not is_text))
    if value is None or (context.as_casc and is_empty):
        is_primitive = field.default or field.initial is not None
        if primitive := {"flag": "false", "number": "0"}.get(field.kind) if is_primitive else None:
            return Node(tag, primitive)
        cleared = field.initial is not None and not parameter.required
        return Node(tag, attributes={"class": "null"}) if cleared else None
    if field.kind == "data":
        return Node(tag, json.dumps(value))
    if field.kind == "list":
        items = [
            each for each in (value if isinstance(value, list) else [value]) if each is not None
        ]
        return Node(tag, children=[_item(context, each, field, where) for each in items])
    if field.kind in ("object", "free"):
        return as_field(_object(context, value, field.base or field.type, where), tag, field.type)
    return Node(tag, _scalar(context, value, field, where))


def _item(context: Context, value: Any, field: Field, where: str) -> Node:
    if isinstance(value, Node):
        return value
    if field.type == "string":
        return Node("string", _scalar(context, value, TEXT, where))
    return _object(context, value, field.base or field.type, where)


def _scalar(context: Context, value: Any, field: Field, where: str) -> str:
    cipher = context.jenkins.cipher
    if isinstance(value, str) and _DIGEST.fullmatch(value):
        secret = context.secret_for(value)
        if field.kind in ("secret", "bytes"):
            return cipher.encrypt(secret)
        value = secret.decode(errors="replace")
    if field.kind == "bytes" and isinstance(value, dict) and "$base64" in value:
        return cipher.encrypt(base64.b64decode(value["$base64"]))
    is_scalar = not isinstance(value, dict | list)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if field.kind == "flag":
        if text.lower() not in _BOOLEANS:
            raise _must_be(where, "true or false")
        return _BOOLEANS[text.lower()]
    if field.kind == "number":
        if not re.fullmatch(r"\s*[-+]?[0-9]{1,10}\s*", text) or abs(int(text)) >= 2**31:
            raise _must_be(where, "a number")
        return str(int(text))
    if field.choices:
        if not (found := [each for each in field.choices if each.upper() == text.upper()]):
            raise _must_be(where, f"one of {', '.join(field.choices)}")
        return found[0]
    if not is_scalar:
        raise _must_be(where, "text")
    if field.kind == "bytes" and cipher.decrypt(text) is None:
        return cipher.encrypt(base64.b64decode(text + "==") if context.as_casc else text.encode())
    return cipher.as_secret(text) if field.kind == "secret" else text


def _object(context: Context, value: Any, wanted: str | None, where: str) -> Node:
    if isinstance(value, list):
        raise _must_be(where, "one value, not a list")
    if not isinstance(value, dict):
        complaint = f"'{where}' names no class or symbol that fits"
        return _construct(context, find_class(context, str(value), wanted, complaint), {})
    if value.get("$xml") is not None:
        if context.outlining:
            for used in _classes_in(parse(sealed(context, value["$xml"]))):
                if context.jenkins.plugins.provider(used) is None:
                    raise unknown_class(used, [])
        loaded = load(context, value["$xml"])
        _leave_files(context, loaded, overwrite=False)
        known = class_of(loaded)
        if wanted and known and not fits(known, wanted):
            raise _must_be(where, f"XML of a {simple_name(wanted)}, not of {known.name}")
        return Node(known.tag if known else loaded.tag, children=loaded.children)
    if name := value.get("$class") or (
        wanted if wanted in known_classes() and "." in wanted else None
    ):
        return _construct(context, find_class(context, name, wanted), value)
    if len(value) != 1:
        raise _must_be(where, "a mapping with $class, or with one key that names a symbol")
    ((symbol, inner),) = value.items()
    if not isinstance(inner, dict):
        inner = {} if inner is None else {"$args": inner if isinstance(inner, list) else [inner]}
    return _construct(context, find_class(context, symbol, wanted), inner)


def _construct(context: Context, known: JavaClass, given: Json) -> Node:
    built, accepted = Node(known.tag), parameters(known)
    if positional := given.get("$args"):
        signatures = [[each for each in accepted if each.required]]
        signatures += [parameters(known, each) for each in known.constructors]
        fitting = [each for each in signatures if len(each) == len(positional)]
        if not fitting:
            counts = ", ".join(map(str, sorted({len(each) for each in signatures})))
            raise BridgeError(
                "bad_value",
                f"{simple_name(known.name)} takes {counts} arguments by position, "
                f"not {len(positional)}",
            )
        accepted = fitting[0]
        if accepted is not signatures[0]:
            built.attributes["constructor"] = "short"
        given = {each.name: value for each, value in zip(accepted, positional, strict=True)}
    if context.as_casc:
        spelt = {each.name.lower(): each.name for each in accepted}
        given = {spelt.get(name.lower(), name): value for name, value in given.items()}
    names = (name for name in given if not name.startswith("$"))
    refuse_unknown(names, [each.name for each in accepted], known)
    for each in accepted:
        value = given.get(each.name)
        if value is None and not context.outlining:
            value = None if each.name in known.write_only.split() else each.field.initial
        if value is not None or (each.required and not context.outlining):
            built.children += filter(None, [convert(context, value, each)])
    if known.construct and not context.outlining:
        known.construct(built)
    _leave_files(context, built, overwrite=True)
    built.attributes.clear()
    return built
