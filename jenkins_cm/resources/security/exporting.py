"""A live realm or strategy as a manifest entry."""

from __future__ import annotations

from typing import Any

from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.changes import blank, holds_secret


def entries(
    source: Export, type_name: str, name: str, live: dict[str, Any]
) -> list[dict[str, Any]]:
    """By arguments, or by XML for a class that takes none. `live` is an answer of `read`."""
    entry: dict[str, Any] = {type_name: name}
    tidy = _tidy(source, live["arguments"], (type_name,))
    if tidy is None:
        return []
    if "$xml" in tidy:
        return [entry | {"config_file": source.file(f"{type_name}.xml", live["xml"] + "\n")}]
    del tidy["$class"]
    return [entry | {"arguments": tidy} if tidy else entry]


def _tidy(source: Export, value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        numbers = [(str(number),) if number > 1 else () for number in range(1, len(value) + 1)]
        return [_tidy(source, item, path + at) for item, at in zip(value, numbers, strict=True)]
    if holds_secret(path[-1], value):
        return source.secret(*path)
    if not isinstance(value, dict):
        return value
    if xml := value.get("$xml"):
        if "{hmac:" in xml:
            source.warn(f"{'/'.join(path)} is left out: {value['$class']} has a secret in its XML")
            return None
        return {"$xml": xml} if xml.count("<") > 1 else {"$class": value["$class"]}
    empty = source.jenkins.bridge.digest("")
    return {
        name: _tidy(source, item, (*path, name))
        for name, item in value.items()
        if name != "$symbol" and not blank(item, empty)
    }
