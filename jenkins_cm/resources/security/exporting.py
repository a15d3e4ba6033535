"""A live realm or strategy as a manifest entry."""

from __future__ import annotations

from typing import Any

from jenkins_cm.resources.providers.describable.changes import blank
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, Path, words_of


def entries(
    source: Export, type_name: str, name: str, live: dict[str, Any]
) -> list[dict[str, Any]]:
    """By arguments, or by XML for a class that takes none. `live` is an answer of `read`."""
    entry: dict[str, Any] = {type_name: name}
    tidy = _tidy(live["arguments"], source.jenkins.bridge.digest(""))
    if "$xml" in tidy:
        return [entry | {"config_file": source.file(f"{type_name}.xml", live["xml"] + "\n")}]
    del tidy["$class"]

    def words(path: Path) -> list[str]:
        """A list mostly has one item, which needs no number."""
        return [type_name, *words_of(tuple(key for key in path if key != 0))]

    return [Named(entry | {"arguments": tidy}, words) if tidy else entry]


def _tidy(value: Any, empty: str) -> Any:
    if isinstance(value, list):
        return [_tidy(item, empty) for item in value]
    if not isinstance(value, dict):
        return value
    if xml := value.get("$xml"):
        return {"$xml": xml} if xml.count("<") > 1 else {"$class": value["$class"]}
    return {
        name: _tidy(item, empty)
        for name, item in value.items()
        if name != "$symbol" and not blank(item, empty)
    }
