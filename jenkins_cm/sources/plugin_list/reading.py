"""plugins.txt and plugins.yaml, each as the lines that it lists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.gaps import open_end
from jenkins_cm.manifest.yaml_reader import Map, locate, parse_yaml

_URL = re.compile(r"(https?|ftp)://|file:/", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Listed:
    location: Location
    name: str
    version: str | None = None
    url: str | None = None
    group: str | None = None
    """The Maven group of an incremental build."""


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def from_text(text: str, path: Path, problems: list[Problem], signs: list[str]) -> Iterator[Listed]:
    """`name[:version[:url]]`. A comment starts a line or follows a space; no space counts.

    `signs` gains why the file looks cut off.
    """
    for number, written in enumerate(lines := re.split(r"\r\n?|\n", text), 1):
        line = re.sub(r"\s", "", re.sub(r"(^|\s)#.*", "", written))
        if not line:
            continue
        if number == len(lines) and line.endswith(":"):
            signs.append("ends in a colon, so it may be cut off; finish that line")
        where = Location(shown(path), number)
        name, _, rest = line.partition(":")
        # The plugin manager's manual also allows `name:url`.
        version, _, url = ("", "", rest) if is_url(rest) else rest.partition(":")
        group = None
        if "incrementals" in version:
            if len(parts := version.split(";")) < 3 or not all(parts[:3]):
                problems.append(Problem(where, "expected NAME:incrementals;GROUP;VERSION"))
                continue
            group, version = parts[1:3]
        yield Listed(where, name, version or None, url or None, group)


def from_yaml(
    text: str, path: Path, problems: list[Problem], warnings: list[Problem], signs: list[str]
) -> Iterator[Listed]:
    start = Location(shown(path), 1)
    data = parse_yaml(text, path, problems, warnings, last_wins=True)
    if data is None:
        return
    if not (
        isinstance(data, Map) and "plugins" in data and isinstance(data["plugins"] or [], list)
    ):
        where = locate(data, ("plugins",), start)
        raise InputError.at(where, "expected a list under `plugins:`, as in `- artifactId: git`")
    warnings += _unread(data, "plugins")
    if data["plugins"] and (sign := open_end(data, text.encode())):
        signs.append(sign)
    for number, entry in enumerate(data["plugins"] or ()):
        try:
            yield _listed(entry, locate(data, ("plugins", number), start), warnings)
        except InputError as error:
            problems += error.problems


def _listed(entry: Any, where: Location, warnings: list[Problem]) -> Listed:
    # `id` is how CloudBees' bundles spell it.
    name = isinstance(entry, Map) and (_text(entry, "artifactId") or _text(entry, "id"))
    if not name:
        pasted = isinstance(entry, str) and ":\xa0" in entry
        cause = "; a no-break space follows the colon, so use an ordinary one" * pasted
        raise InputError.at(where, f"expected `artifactId:` and a plugin's short name{cause}")
    warnings += _unread(entry, "artifactId", "id", "groupId", "source")
    version = url = None
    if isinstance(source := entry.get("source"), Map):
        warnings += _unread(source, "version", "url")
        version, url = _text(source, "version"), _text(source, "url")
    elif source is not None:
        message = "source: expected a mapping with `version` or `url`"
        raise InputError.at(locate(entry, ("source",), where), message)
    if (group := _text(entry, "groupId")) and not version:
        raise InputError.at(where, "a groupId means an incremental build, which needs a version")
    return Listed(where, name, version, url, group)


def _text(mapping: Map, key: str) -> str | None:
    if not isinstance(value := mapping.get(key), str | None):
        raise InputError.at(locate(mapping, (key,), mapping.location), f"{key}: expected text")
    return (value and value.strip()) or None


def _unread(mapping: Map, *known: str) -> Iterator[Problem]:
    for key in (key for key in mapping if key not in known):
        where = locate(mapping, (key,), mapping.location)
        yield Problem(where, f"'{key}' means nothing here in a plugin list, and is left out")
