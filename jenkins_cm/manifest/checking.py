"""Checks manifest data against a model, and says what is wrong by file and line."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from jenkins_cm.errors import InputError, Location, Problem, nearest, suggestion
from jenkins_cm.manifest.deferred import is_literal
from jenkins_cm.manifest.stray_keys import StrayKey
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.values.savable import unsavable_parts
from jenkins_cm.scalars import map_leaves

Model = TypeVar("Model", bound=BaseModel)

_EXPECTED = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping",
    "model": "a mapping",
}
# What Ansible, Puppet and Terraform call our keys, where spelling alone would not find them.
_OUR_WORD = {
    "loop": "for_each",
    "with_items": "for_each",
    "with_dict": "for_each",
    "depends_on": "require",
    "after": "require",
    "environment": "env",
    "chdir": "cwd",
    "cmd": "command",
    "ignore_errors": "failed_when",
    "tries": "retries",
    "try_sleep": "delay",
    "state": "ensure",
    "src": "source",
    "if": "when",
    "check_mode": "noop",
}


@cache
def attribute_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


@cache
def text_attributes(model: type[BaseModel]) -> frozenset[str]:
    fields = model.model_fields.items()
    return frozenset(
        field.alias or name for name, field in fields if set(_choices(field.annotation)) == {str}
    )


@cache
def list_attributes(model: type[BaseModel]) -> frozenset[str]:
    """Those that may take a list or a mapping."""

    def holds_several(choice: Any) -> bool:
        kind = get_origin(choice) or choice
        return kind is Any or (isinstance(kind, type) and issubclass(kind, list | dict | BaseModel))

    return frozenset(
        field.alias or name
        for name, field in model.model_fields.items()
        if any(map(holds_several, _choices(field.annotation)))
    )


def _choices(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _choices(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for choice in get_args(annotation):
            yield from _choices(choice)
    elif annotation is not NoneType:
        yield annotation


def checked(
    model: type[Model],
    values: Mapping[str, Any],
    written: Any,
    location: Location,
    *,
    subject: str,
    also_known: Iterable[str] = (),
    keeps_deferred: Collection[str] = (),
) -> Model:
    """`values` as a model, or an `InputError`. Lines come from `written`, the data as it was read.

    An attribute that holds a deferred value is not judged, nor is any rule over several
    attributes. The error is then raised all the same, with no problems if there is no other.
    `keeps_deferred` names the lists and mappings, such as `vars`, that may hold them for good.
    """
    known = attribute_names(model)
    kept = [key for key in keeps_deferred if isinstance(values.get(key), dict | list)]
    strays: list[tuple[Any, ...]] = []
    tidy = _tidied(model, dict(values), (), strays)
    given = {key: value for key, value in tidy.items() if value is not None or key not in known}
    later = {k for k in given if k in known and k not in kept and not is_literal(given[k])}
    try:
        built = model.model_validate({key: given[key] for key in given if key not in later})
        if not later and not strays:
            return built
        details = []
    except ValidationError as error:
        details = error.errors(include_url=False)
    if later:
        details = [each for each in details if each["loc"] and each["loc"][0] not in later]
        details += _unknown_keys_inside(model, {key: _with_stand_ins(given[key]) for key in later})
    faults: dict[tuple[Any, ...], list[str]] = {}

    def keys_beside(path: tuple[Any, ...]) -> list[str]:
        return [*_known_at(model, path[:-1]), *(also_known if len(path) == 1 else ())]

    for path in strays:
        faults[path] = [f"unknown key {path[-1].explained(keys_beside(path))}"]
    for detail in details:
        path = _path_in(values, detail["loc"], missing=detail["type"] == "missing")
        faults.setdefault(path, []).append(_explain(detail, path, keys_beside(path)))
    # Each choice of a union reports its own fault. The one that got furthest is the one meant.
    passed = {path[:end] for path in faults for end in range(1, len(path))}
    problems = []
    for path, reasons in faults.items():
        if path and path in passed:
            continue
        expected = [r.removeprefix("expected ") for r in reasons if r.startswith("expected ")]
        others = [reason for reason in reasons if not reason.startswith("expected ")]
        reason = others[0] if others else "expected " + " or ".join(dict.fromkeys(expected))
        about = path[:-1] if reason.startswith(("unknown key", "needs '")) else path
        prefix = ": ".join(filter(None, [subject, _dotted(about)]))
        problems.append(Problem(locate(written, path, location), f"{prefix}: {reason}"))
    raise InputError(problems)


def refuse_unsavable(
    values: Mapping[str, Any], written: Any, location: Location, *, subject: str
) -> None:
    problems = [
        Problem(
            locate(written, path, location),
            ": ".join(filter(None, [subject, _dotted(path), reason])),
        )
        for path, reason in unsavable_parts(dict(values))
    ]
    if problems:
        raise InputError(problems)


def _with_stand_ins(value: Any) -> Any:
    return map_leaves(value, lambda leaf: leaf if is_literal(leaf) else "1")


def _unknown_keys_inside(model: type[BaseModel], values: Mapping[str, Any]) -> list[Any]:
    try:
        model.model_validate(values)
    except ValidationError as error:
        return [
            each
            for each in error.errors(include_url=False)
            if each["type"] == "extra_forbidden"
            and each["loc"][-1]
            not in _known_at(model, _path_in(values, each["loc"][:-1], missing=False))
        ]
    return []


def _path_in(values: Any, loc: tuple[Any, ...], *, missing: bool) -> tuple[Any, ...]:
    """Pydantic's path, less the names that it gives to the choices of a union."""
    path = []
    for number, key in enumerate(loc):
        in_list = isinstance(values, list) and isinstance(key, int) and key < len(values)
        if in_list or (isinstance(values, Mapping) and key in values):
            values = values[key]
        elif not (missing and number == len(loc) - 1):
            continue
        path.append(key)
    return tuple(path)


def _choices_at(model: type[BaseModel], path: tuple[Any, ...]) -> list[Any]:
    """The types that the value at a path may have."""
    found: list[Any] = [model]
    for key in path:
        found = [
            choice for outer in found for part in _parts(outer, key) for choice in _choices(part)
        ]
    return found


def _parts(annotation: Any, key: Any) -> list[Any]:
    if _is_model(annotation):
        fields = annotation.model_fields.items()
        return [field.annotation for name, field in fields if (field.alias or name) == key]
    inner = list(get_args(annotation)[-1:])
    if get_origin(annotation) is list and not isinstance(key, int):
        # One item may stand for a list of it.
        return [part for choice in _choices(inner[0]) for part in _parts(choice, key)]
    return inner if get_origin(annotation) in (list, dict) else [Any] * (annotation is Any)


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _known_at(model: type[BaseModel], path: tuple[Any, ...]) -> set[str]:
    """The keys of the mapping at a path; none if it may have any."""
    choices = _choices_at(model, path)
    items = [get_args(each)[0] for each in choices if get_origin(each) is list]
    choices += [choice for item in items for choice in _choices(item)]
    known = {name for each in choices if _is_model(each) for name in attribute_names(each)}
    return known - {"name"} if issubclass(model, Resource) and not path else known


def _tidied(
    model: type[BaseModel], value: Any, path: tuple[Any, ...], strays: list[tuple[Any, ...]]
) -> Any:
    """Without the line end that a file gives to a word such as `false`, and without stray keys.

    Their paths go to `strays`. Where any key is allowed, they stay.
    """
    if isinstance(value, dict):
        kept = {}
        for key, item in value.items():
            known = _known_at(model, path) if isinstance(key, StrayKey) else None
            if known and (key.bare or key not in known):
                strays.append((*path, key))
            else:
                kept[key] = _tidied(model, item, (*path, key), strays)
        return kept
    if isinstance(value, list):
        return [_tidied(model, item, (*path, n), strays) for n, item in enumerate(value)]
    if isinstance(value, str) and (value[:1].isspace() or value[-1:].isspace()):
        choices = _choices_at(model, path)
        if str not in choices and any(c is bool or get_origin(c) is Literal for c in choices):
            return value.strip()
    return value


def _explain(detail: Any, path: tuple[Any, ...], known: list[str]) -> str:
    """Never quotes a value."""
    kind: str = detail["type"]
    if kind == "extra_forbidden":
        meant = _OUR_WORD[path[-1]] if _OUR_WORD.get(path[-1]) in known else path[-1]
        advice = suggestion(meant, known) or f"; the keys are {nearest(str(meant), sorted(known))}"
        return f"unknown key '{path[-1]}'{advice}"
    if kind == "missing":
        return f"needs '{path[-1]}'"
    if kind in ("literal_error", "enum"):
        choices: str = detail["ctx"]["expected"]
        given = detail["input"] if isinstance(detail["input"], str) else ""
        words = choices.split("'")[1::2]
        return f"expected {choices}{suggestion(given, words) if len(words) > 1 else ''}"
    if kind.endswith("too_short") and detail["ctx"]["min_length"] == 1:
        return "must not be empty"
    if kind == "union_tag_invalid":
        return f"expected {detail['ctx']['discriminator']} to be {detail['ctx']['expected_tags']}"
    if kind.endswith(("_type", "_parsing")) and (word := _EXPECTED.get(kind.partition("_")[0])):
        return f"expected {word}"
    message: str = detail["msg"]
    return message.removeprefix("Value error, ").replace("Input should be", "must be")


def _dotted(path: tuple[Any, ...]) -> str:
    if path == ("name",):
        return ""
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in path)[1:]
