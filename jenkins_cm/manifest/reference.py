"""The reference of each type, made from its class."""

from __future__ import annotations

import inspect
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from jenkins_cm.manifest.json_schema import fields_of, known_type
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.registry import resource_type, type_names

_WORDS = {
    "string": "text",
    "integer": "number",
    "number": "number",
    "boolean": "true/false",
    "array": "list",
    "object": "mapping",
}


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    type: str
    required: bool
    default: Any
    secret: bool
    description: str

    @property
    def remarks(self) -> str:
        value = _duration(self.default) if self.type == "duration" else self.default
        default = "" if value in (None, "", [], {}) else f"Default: `{_spelt(value)}`."
        words = self.description, "Required." * self.required, "Secret." * self.secret, default
        return " ".join(filter(None, words))


@dataclass(frozen=True, slots=True)
class Page:
    name: str
    description: str
    permissions: str
    example: str
    attributes: list[Attribute]

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())


def pages(name: str | None = None) -> list[Page]:
    return [_page(each) for each in ([known_type(name)] if name else type_names())]


def as_json(found: list[Page]) -> dict[str, Any]:
    return {"version": 1, "types": [asdict(page) for page in found]}


def as_list(found: list[Page]) -> str:
    width = max(len(page.name) for page in found) + 2
    lines = [_wrapped(page.name.ljust(width), page.summary, width) for page in found]
    return "\n".join([*lines, "", "To see the attributes of a type, run `jenkins-cm types TYPE`."])


def as_text(page: Page) -> str:
    lines = [page.name, "", textwrap.indent(page.description, "  "), ""]
    lines += [_wrapped("  Needs: ", page.permissions, 4), ""]
    for attribute in page.attributes:
        lines.append(f"  {attribute.name} ({attribute.type})")
        lines += [_wrapped(" " * 6, attribute.remarks, 6)] * bool(attribute.remarks)
    return "\n".join([*lines, "", textwrap.indent(page.example, "  ")]).rstrip()


def as_markdown(found: list[Page]) -> str:
    lines = [
        "# Resource types",
        "",
        "This page lists every resource type, with an example and its attributes. It is the "
        "output of\n`jenkins-cm types --format markdown`. Every type also takes the",
        "[attributes of all resources](manifest.md#on-every-resource).",
        "",
        "| type | permissions that the login needs |",
        "|---|---|",
        *(_row(f"[`{page.name}`](#{page.name})", page.permissions) for page in found),
    ]
    for page in found:
        lines += ["", f"## {page.name}", "", page.description, ""]
        lines += ["```yaml", page.example, "```", ""] * bool(page.example)
        lines += ["| attribute | takes | meaning |", "|---|---|---|"]
        lines += [_row(f"`{each.name}`", each.type, each.remarks) for each in page.attributes]
    return "\n".join(lines)


def _page(name: str) -> Page:
    kind = resource_type(name)
    schema = fields_of(kind)
    description = inspect.cleandoc(kind.__doc__ or "")
    if about := schema["properties"].pop("name").get("description"):
        description += "\n\n" + _wrapped(f"The value of `{name}`: ", about, 0)
    attributes = list(_attributes(schema, "", marked(kind, Mark.SECRET)))
    example = textwrap.dedent(kind.example).strip("\n").rstrip()
    return Page(name, description, kind.permissions, example, attributes)


def _attributes(schema: dict[str, Any], prefix: str, secret: frozenset[str]) -> Iterator[Attribute]:
    for key, field in schema["properties"].items():
        name, required = prefix + key, key in schema.get("required", ())
        about = " ".join(field.get("description", "").split())
        yield Attribute(name, _takes(field), required, field.get("default"), name in secret, about)
        for path, group in _groups(field, name):
            yield from _attributes(group, f"{path}.", secret)


def _choices(field: dict[str, Any]) -> list[dict[str, Any]]:
    choices = field.get("anyOf") or field.get("oneOf")
    return [each for choice in choices for each in _choices(choice)] if choices else [field]


def _groups(field: dict[str, Any], path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Where a mapping may stand alone for a list of one, only the list's items are described."""
    choices = _choices(field)
    items = [each for choice in choices for each in _choices(choice.get("items") or {})]
    for choice in choices:
        if "properties" in choice:
            yield from [(path, choice)] * (choice not in items)
        elif isinstance(choice.get("items"), dict):
            yield from _groups(choice["items"], f"{path}[]")
        elif isinstance(choice.get("additionalProperties"), dict):
            yield from _groups(choice["additionalProperties"], f"{path}.NAME")


def _takes(field: dict[str, Any]) -> str:
    words: list[str] = []
    for choice in _choices(field):
        kinds = choice.get("type", "anything")
        if "enum" in choice or "const" in choice:
            words += [f"`{_spelt(value)}`" for value in choice.get("enum") or [choice["const"]]]
        elif kinds == ["number", "string"]:
            words.append("duration")
        else:
            words += [_WORDS.get(k, k) for k in ([kinds] if isinstance(kinds, str) else kinds)]
    return ", ".join(word for word in dict.fromkeys(words) if word != "null")


def _duration(seconds: Any) -> Any:
    if not isinstance(seconds, int | float):
        return seconds
    return f"{seconds / 60:g}m" if seconds and not seconds % 60 else f"{seconds:g}s"


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _wrapped(head: str, text: str, indent: int) -> str:
    return textwrap.fill(text, 96, initial_indent=head, subsequent_indent=" " * indent) or head


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
