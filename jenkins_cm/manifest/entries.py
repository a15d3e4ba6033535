"""One entry of `resources`: which type it names, and whether its expressions are sound."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jenkins_cm.errors import InputError, JenkinsCmError, Problem, nearest
from jenkins_cm.manifest import templates
from jenkins_cm.manifest.checking import attribute_names
from jenkins_cm.manifest.deferred import Deferred, deferred_in, template_text
from jenkins_cm.manifest.document import Written
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.stray_keys import StrayKey, is_bare
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.registry import (
    BUILT_IN,
    IMPLICIT,
    resource_type,
    type_names,
    type_suggestion,
)
from jenkins_cm.scalars import leaves, truth


@dataclass(frozen=True, slots=True)
class Entry:
    written: Written
    type_name: str
    kind: type[Resource]
    name: Any
    relations: dict[str, Any]
    values: dict[str, Any]
    generated: bool = False
    """A source gave it."""
    override: bool = False


def read_entry(written: Written, *, generated: bool = False) -> Entry:
    data, where = written.data, written.location
    if not isinstance(data, Mapping) or not data:
        raise InputError.at(where, "an entry is a mapping that starts with its type: `- job: NAME`")
    keys = [key for key in data if not is_bare(key)]
    named = [key for key in keys if key in BUILT_IN and (generated or key not in IMPLICIT)]
    named = named or [key for key in keys if key in type_names()]
    if not named:
        first, known = next(iter(data)), type_names()
        if isinstance(first, StrayKey):
            raise InputError.at(where, f"unknown key {first.explained(known)}")
        listed = nearest(first, known, "`jenkins-cm types` lists all")
        advice = type_suggestion(first) or f"; the types are {listed}"
        raise InputError.at(where, f"unknown type '{first}'{advice}")
    if len(named) > 1:
        raise InputError.at(
            locate(data, (named[1],), where),
            f"one entry names both '{named[0]}' and '{named[1]}'; start the second with '- '",
        )
    type_name = named[0]
    try:
        kind = written.kind or resource_type(type_name)
    except JenkinsCmError as error:
        raise InputError.at(where, str(error)) from None
    name = data[type_name]
    if not isinstance(name, str | Deferred) or name == "":
        raise InputError.at(
            where, f"'{type_name}' takes a name; its attributes go beside it, not under it"
        )
    if "name" in keys:
        raise InputError.at(
            locate(data, ("name",), where), f"unknown key 'name'; the name follows '{type_name}:'"
        )
    general = attribute_names(Relations).intersection(keys)
    if "override" in general and "override" in attribute_names(kind):
        general -= {"override"}  # A type of another package may have had that name first.
    relations = {key: value for key, value in data.items() if key in general and value is not None}
    values = {key: value for key, value in data.items() if key not in general and key != type_name}
    word = relations.pop("override", None)
    override = word is not None and (truth(word) if isinstance(word, str) else None)
    if override is None:
        message = "override: expected true or false; to override only sometimes, add `when`"
        raise InputError.at(locate(data, ("override",), where), message)
    return Entry(written, type_name, kind, name, relations, values, generated, override)


def expression_problems(entry: Entry) -> Iterator[Problem]:
    """Syntax errors in the entry's templates and conditions."""
    data, where = entry.written.data, entry.written.location
    yield from template_problems(data)
    for key in (key for key in ("when", *entry.kind.conditions) if data.get(key) is not None):
        malformed = not is_condition(data[key])
        if malformed and key != "when":
            continue  # The type's own check says so.
        try:
            if malformed:
                raise templates.TemplateFault("expected an expression; quote one that holds { or :")
            list(conditions_in(data[key]))
        except templates.TemplateFault as error:
            yield Problem(locate(data, (key,), where), f"{key}: {error}")


def template_problems(data: Any) -> Iterator[Problem]:
    for value in deferred_in(data):
        if (text := template_text(value)) is not None:
            try:
                templates.template(text)
            except templates.TemplateFault as error:
                yield Problem(value.location, f"!template: {error}")


def is_condition(value: Any) -> bool:
    """Whether it has the shape of one: text, a tagged value, or a list of these."""
    if isinstance(value, list):
        return all(map(is_condition, value))
    return not isinstance(value, dict | None)


def conditions_in(value: Any) -> Iterator[templates.Compiled]:
    for leaf in leaves(value):
        if isinstance(leaf, str) and truth(leaf) is None:
            yield templates.expression(leaf)
