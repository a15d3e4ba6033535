"""Lists what a program may rely on, a line each. A release keeps its list in fixtures/released.

python -m tests.public_names > fixtures/released/NAME.txt
"""

import ast
import dataclasses
import inspect
import json
from importlib import import_module

import click
from click.testing import CliRunner

from jenkins_cm.cli import main
from jenkins_cm.run.options import Options

MODULES = ("", ".resources", ".controller", ".export", ".sandbox")
_OF_A_TYPE = "name ensure concurrency check links export inspect correct"
_OF_FILES = "path read_bytes read_text"
DOCUMENTED = {
    "Resource": _OF_A_TYPE,
    "Managed": f"{_OF_A_TYPE} read compare create update delete",
    "Files": _OF_FILES,
    "Turn": f"{_OF_FILES} jenkins shared warn conceal",
}
"""Of these classes, only what docs/contributing/extending.md names is public."""


def parameters(path, function):
    try:
        given = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, each in enumerate(one for one in given if one.name != "self"):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{path}({'*' if each.kind is each.VAR_POSITIONAL else '**'})"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{path}(#{place} {each.name})"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{path}({each.name}=)"
        if each.default is each.empty:
            yield f"{path} requires {each.name}"


def assigned(kind):
    """The attributes that its methods set."""
    for node in ast.walk(ast.parse(inspect.getsource(kind))):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield name


def members(path, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("jenkins_cm")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    names |= {name for base in own for name in assigned(base)}
    if kind.__name__ in DOCUMENTED:
        names &= set(DOCUMENTED[kind.__name__].split())
    elif own:
        yield from parameters(path, kind)
    for base in own[1:] if issubclass(kind, Exception) else ():
        yield f"{path} is a {base.__name__}"
    for name in sorted(name for name in names if not name.startswith("_")):
        yield f"{path}.{name}"
        if inspect.isroutine(member := getattr(kind, name, None)):
            yield from parameters(f"{path}.{name}", member)
    if kind.__name__ in ("Resource", "Managed"):
        yield from (f"{path} requires {name}" for name in kind.__abstractmethods__)


def python_names():
    yield from ["jenkins_cm.__version__"] * hasattr(import_module("jenkins_cm"), "__version__")
    for module in (import_module(f"jenkins_cm{name}") for name in MODULES):
        for name in module.__all__:
            yield (path := f"{module.__name__}.{name}")
            if inspect.isclass(value := getattr(module, name)):
                yield from members(path, value)
            elif inspect.isfunction(value):
                yield from parameters(path, value)
    yield from (f"run option {field.name}" for field in dataclasses.fields(Options))


def commands():
    context = click.Context(main)
    for name in main.list_commands(context):
        yield f"command {name}"
        for each in main.get_command(context, name).params:
            for flag in (*each.opts, *each.secondary_opts):
                yield f"command {name} {flag}"
            for choice in getattr(each.type, "choices", ()):
                yield f"command {name} {each.opts[-1]} {choice}"
            if each.required:
                yield f"command {name} requires {each.opts[-1]}"


def printed(*arguments):
    return json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)


def keys(schema, root, path, within=()):
    """Each key and fixed value that a JSON Schema allows, by its path."""
    if not isinstance(schema, dict):
        return
    if (reference := schema.get("$ref")) and reference not in within:
        target = root["definitions"][reference.rpartition("/")[2]]
        yield from keys(target, root, path, (*within, reference))
    for word in ("anyOf", "oneOf", "allOf"):
        for each in schema.get(word, ()):
            yield from keys(each, root, path, within)
    for word in ("items", "additionalProperties", "then", "else"):
        yield from keys(schema.get(word), root, path, within)
    yield from (f"{path} = {value}" for value in schema.get("enum", ()) if isinstance(value, str))
    for name, each in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        if name != "resources":
            yield from keys(each, root, f"{path}.{name}", within)


def manifest_keys():
    yield from keys(schema := printed("schema"), schema, "manifest")
    for each in printed("types", "--format", "json")["types"]:
        yield from keys(schema := printed("schema", each["name"]), schema, f"type {each['name']}")


def public_names():
    return {*python_names(), *commands(), *manifest_keys()}


if __name__ == "__main__":
    print("\n".join(sorted(public_names())))
