"""The JSON Schema of a manifest, made from the same models that check it."""

from __future__ import annotations

import inspect
from typing import Any

from pydantic import BaseModel

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.manifest.deferred import TAGS
from jenkins_cm.manifest.settings import ControllerBlock, Include, Relations, TopLevel
from jenkins_cm.resources.registry import resource_type, type_names, type_suggestion

_DIALECT = "http://json-schema.org/draft-07/schema#"
_SCALARS = ["string", "number", "boolean"]


def fields_of(model: type[BaseModel]) -> dict[str, Any]:
    """A model's strict schema, with nested models written out in place."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [inline(each, within) for each in node]
        if not isinstance(node, dict):
            return node
        if isinstance(name := node.get("$ref"), str):
            name = name.rpartition("/")[2]
            body = {"type": "object"} if name in within else definitions[name]
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return inline({**body, **rest}, (*within, name))
        return {
            key: inline(value, within)
            for key, value in node.items()
            if not (key == "title" and isinstance(value, str)) and key != "discriminator"
        }

    return dict(inline(schema, ()))


def known_type(name: str) -> str:
    if name not in type_names():
        raise JenkinsCmError(f"no type is named '{name}'{type_suggestion(name)}")
    return name


def type_schema(name: str) -> dict[str, Any]:
    """One entry of `resources`."""
    relations = _as_typed(fields_of(Relations))["properties"]
    return {"$schema": _DIALECT, "title": known_type(name), **_entry(name, relations)}


def manifest_schema() -> dict[str, Any]:
    relations = _as_typed(fields_of(Relations))["properties"]
    shared = {key: {"$ref": f"#/definitions/{key}"} for key in relations}
    names = type_names()
    top = _as_typed(fields_of(TopLevel))
    controller = {"$ref": "#/definitions/controller"}
    keys = top["properties"]
    keys["controller"] = controller
    keys["controllers"] = {
        "description": keys["controllers"]["description"],
        "type": "object",
        "additionalProperties": controller,
    }
    include = _value({"anyOf": [fields_of(Include), {"type": "string"}]})
    keys["include"] = {
        "description": keys["include"]["description"],
        "anyOf": [
            {"type": "array", "items": include},
            _as_typed(fields_of(Include)),
            {"type": [*_SCALARS, "null"]},
        ],
    }
    keys["resources"] = {
        "description": keys["resources"]["description"],
        "type": ["array", "null"],
        "items": {"anyOf": [{"$ref": f"#/definitions/type.{name}"} for name in names]},
    }
    definitions = {
        "controller": {**_as_typed(fields_of(ControllerBlock)), "type": ["object", "null"]},
        **relations,
        **{f"type.{name}": _entry(name, shared) for name in names},
    }
    return {
        "$schema": _DIALECT,
        "title": "jenkins-cm manifest",
        **top,
        "patternProperties": {r"^(x-|\.|\$schema$)": {}},
        "definitions": definitions,
    }


def editor_tags() -> dict[str, list[str]]:
    """The setting that lets the YAML language server accept the tags."""
    tags = [f"!{tag} {shape}" for tag in TAGS for shape in ("scalar", "sequence")]
    tags = [tag for tag in tags if tag not in ("!command scalar", "!product scalar")]
    return {"yaml.customTags": [*tags, "!secret mapping", "!product mapping"]}


def _entry(name: str, relations: dict[str, Any]) -> dict[str, Any]:
    kind = resource_type(name)
    schema = _as_typed(fields_of(kind))
    del schema["properties"]["name"]
    summary = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0]
    key = {"description": summary, "type": [*_SCALARS, "array"]}
    needed = [each for each in schema["required"] if each != "name"]
    return {
        "description": summary,
        "type": "object",
        "properties": {name: key, **schema["properties"], **relations},
        "required": [name],
        # An override gives only what it changes.
        **({"if": {"required": ["override"]}, "else": {"required": needed}} if needed else {}),
        "additionalProperties": False,
    }


def _as_typed(schema: dict[str, Any]) -> dict[str, Any]:
    """Widen a schema to what an editor sees, so that it flags nothing that we accept.

    It takes `1.10` for a number and `yes` for text, and sees a tagged value as its argument.
    """
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {key: _value(each) for key, each in schema["properties"].items()}
    return schema


def _value(schema: dict[str, Any]) -> dict[str, Any]:
    about = {key: schema[key] for key in ("description", "default") if schema.get(key) is not None}
    choices = [
        _choice({key: value for key, value in choice.items() if key not in about})
        for choice in schema.get("anyOf") or schema.get("oneOf") or [schema]
    ]
    useful = [choice for choice in choices if choice.keys() - {"default", "type"}]
    objects = any(choice.get("type") == "object" for choice in choices if choice not in useful)
    if any(not choice.keys() - {"default"} for choice in choices):
        return about
    lists = any(choice.get("type") == "array" for choice in useful)
    rest = [*_SCALARS, "null", *["array"] * (not lists), *["object"] * objects]
    return {**about, "anyOf": [*useful, {"type": rest}]} if useful else {**about, "type": rest}


def _choice(schema: dict[str, Any]) -> dict[str, Any]:
    if schema.get("type") == "boolean":
        return {"enum": [True, False]}
    if schema.get("type") == "array" and "properties" in schema.get("items", {}):
        return {"type": "array", "items": _value(schema["items"])}
    if "properties" in schema or "enum" in schema or "const" in schema:
        return _as_typed(schema)
    return {key: schema[key] for key in ("type",) if key in schema}
