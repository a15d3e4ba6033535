"""What a setting holds for running builds and for people at work, such as locks and reservations.

It is not configuration: it is neither exported nor compared, and the bridge keeps it through a
write. known.json says, for a declared list, which `fields` of its items are state, `among` which
field's items they live, and the `lock` that guards both.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.system.known import live_state_of


def configuration(class_name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Declared or described fields, less their live state."""
    kept = dict(values)
    for name, rule in live_state_of(class_name).items():
        kept.pop(rule["among"], None)
        if name in kept:
            kept[name] = _without(kept[name], rule["fields"])
    return kept


def declared_state(class_name: str, values: Mapping[str, Any]) -> Iterator[str]:
    """The names of what is declared though it is live state."""
    for name, rule in live_state_of(class_name).items():
        if rule["among"] in values:
            if name not in values:
                raise ResourceError(
                    f"'{rule['among']}' includes runtime state, which a write would lose; declare "
                    f"'{name}' instead"
                )
            yield rule["among"]
        given = values.get(name)
        items = [one for one in (given if isinstance(given, list) else [given]) if one]
        for field in rule["fields"]:
            if any(isinstance(item, dict) and item.get(field) for item in items):
                yield f"{name}/{field}"


def _without(value: Any, fields: list[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, fields) for item in value]
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in fields}
    return value
