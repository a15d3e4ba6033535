"""`${…}` in a text, by the rules of the plugin's SecretSourceResolver."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from jenkins_cm.errors import ResourceError

Lookup = Callable[[str, str | None], str | None]
"""From a name and its default to the value; None if that cannot be known."""

_START = re.compile(r"\^?\$\{")
_BRACE = re.compile(r"\$\{|\}")
_UNKNOWN = re.compile("\0([^\0]*)\0")
_DEEPEST = 20
_LONGEST = 16 * 1024 * 1024


def substitute(text: str, lookup: Lookup) -> tuple[str, list[str]]:
    """The text, and the names in it that are not known. With any of those the text is of no use."""
    done = _expanded(text, lookup, 0)
    return done.replace("^${", "${"), _UNKNOWN.findall(done) if "\0" not in text else []


def _expanded(text: str, lookup: Lookup, depth: int) -> str:
    if "${" not in text:
        return text
    if depth > _DEEPEST:
        raise ResourceError("a variable in this value refers to itself, or nests too deeply")
    parts, size = [], 0
    for part in _parts(text, lookup, depth):
        parts.append(part)
        if (size := size + len(part)) > _LONGEST:
            raise ResourceError(f"this value grows past the limit of {_LONGEST >> 20} MiB")
    return "".join(parts)


def _parts(text: str, lookup: Lookup, depth: int) -> Iterator[str]:
    done = 0
    while start := _START.search(text, done):
        end = None if start[0].startswith("^") else _closing(text, start.end())
        if end is None:
            yield text[done : start.end()]
            done = start.end()
            continue
        yield text[done : start.start()]
        expression = _expanded(text[start.end() : end], lookup, depth + 1)
        # What a variable holds may itself name variables.
        yield _expanded(_value(expression, lookup), lookup, depth + 1)
        done = end + 1
    yield text[done:]


def _closing(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += -1 if brace[0] == "}" else 1
        if not depth:
            return brace.start()
    return None


def _value(expression: str, lookup: Lookup) -> str:
    name, has_default, default = expression.partition(":-")
    if unknown := _UNKNOWN.findall(name):
        return "".join(f"\0{each}\0" for each in unknown)
    prefix, colon, argument = name.partition(":")
    if colon and (function := _FUNCTIONS.get(prefix.lower())):
        with suppress(ValueError):
            return function(argument)
        raise ResourceError(f"the argument of ${{{prefix}:…}} is not valid")
    found = lookup(name, default if has_default else None)
    return f"\0{name}\0" if found is None else found


def _json_field(argument: str) -> str:
    name, _, text = argument.partition(":")
    if not isinstance(document := json.loads(text), dict):
        raise ValueError
    value = document.get(name)
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _decoded(text: str) -> str:
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True).decode(errors="replace")


_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "base64": lambda text: base64.b64encode(text.encode(errors="surrogateescape")).decode(),
    "decodebase64": _decoded,
    "json": _json_field,
    "trim": str.rstrip,
}
