"""Checks manifest data against a model, and says what is wrong by file and line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from jenkins_cm.errors import InputError, Location, Problem, suggestion
from jenkins_cm.manifest.deferred import Deferred
from jenkins_cm.manifest.yaml_reader import locate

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


@cache
def attribute_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


@cache
def text_attributes(model: type[BaseModel]) -> frozenset[str]:
    fields = model.model_fields.items()
    return frozenset(
        field.alias or name for name, field in fields if set(_choices(field.annotation)) == {str}
    )


def _choices(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _choices(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for choice in get_args(annotation):
            yield from _choices(choice)
    elif annotation is not NoneType:
        yield get_origin(annotation) or annotation


def checked(
    model: type[Model],
    values: Mapping[str, Any],
    written: Any,
    location: Location,
    *,
    subject: str,
    also_known: Iterable[str] = (),
) -> Model:
    """`values` as a model, or an `InputError`. Lines come from `written`, the data as it was read.

    A value that is still deferred is no fault, but the error is raised all the same, with no
    problems if there is no other.
    """
    try:
        return model.model_validate({k: v for k, v in values.items() if v is not None})
    except ValidationError as error:
        details = error.errors(include_url=False)
    faults: dict[tuple[Any, ...], list[str]] = {}
    waiting: set[tuple[Any, ...]] = set()
    for detail in details:
        path = _path_in(values, detail["loc"], missing=detail["type"] == "missing")
        if detail["type"] != "extra_forbidden" and isinstance(detail["input"], Deferred):
            waiting.update(path[:end] for end in range(len(path) + 1))
            continue
        known = [*_known_at(model, path[:-1]), *(also_known if len(path) == 1 else ())]
        faults.setdefault(path, []).append(_explain(detail, path, known))
    # Each choice of a union reports its own fault. The one that got furthest is the one meant.
    passed = waiting | {path[:end] for path in faults for end in range(1, len(path))}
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


def _known_at(model: type[BaseModel], path: tuple[Any, ...]) -> set[str]:
    models = [model]
    for key in path:
        inner = [m.model_fields[key].annotation for m in models if key in m.model_fields]
        models = [found for annotation in inner for found in _models_in(annotation)] or models
    known = {name for each in models for name in attribute_names(each)}
    return known if path else known - {"name"}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _explain(detail: Any, path: tuple[Any, ...], known: list[str]) -> str:
    """Never quotes a value."""
    kind: str = detail["type"]
    if kind == "extra_forbidden":
        advice = suggestion(path[-1], known) or f"; the keys are {', '.join(sorted(known))}"
        return f"unknown key '{path[-1]}'{advice}"
    if kind == "missing":
        return f"needs '{path[-1]}'"
    if kind in ("literal_error", "enum"):
        choices: str = detail["ctx"]["expected"]
        given = detail["input"] if isinstance(detail["input"], str) else ""
        return f"expected {choices}{suggestion(given, choices.split(chr(39))[1::2])}"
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
