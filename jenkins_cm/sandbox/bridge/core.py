"""The settings of Jenkins itself that are no plain fields."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import urlsplit

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json
from jenkins_cm.sandbox.bridge.targets import look_up
from jenkins_cm.sandbox.model.failures import Failure
from jenkins_cm.sandbox.model.items import good_name
from jenkins_cm.sandbox.model.update_centre import set_site
from jenkins_cm.sandbox.xstream.markup import Node

_LEVELS = ("OFF", "SEVERE", "WARNING", "INFO", "CONFIG", "FINE", "FINER", "FINEST", "ALL")


def checked(name: str, value: Any, live: Any) -> Any:
    """A value as the bridge completes it."""
    if name == "nodeMonitors":
        given = _listed(value)
        return given + [one | {"ignored": True} for one in live if not _is_among(one, given)]
    if name == "labelAtoms":
        return [{"properties": [], **atom} for atom in _named(value, "name", name, _label_name)]
    if name == "log" and isinstance(value := value or {}, dict):
        recorders = _named(value.get("recorders"), "name", "recorders")
        return value | {"recorders": list(map(_recorder, recorders))}
    if name == "updateCenter" and isinstance(value := value or {}, dict):
        return value | {"sites": _named(value.get("sites"), "id", "sites")}
    return value


def take_effect(context: Context, config: Node, names: Collection[str]) -> None:
    view = f"view:{config.value('primaryView')}"
    if "primaryView" in names and look_up(context, view) is None:
        raise BridgeError("not_found", f"{view} does not exist")
    if "updateCenter" in names:
        # The built-in catalogue stands for any site that is out of reach.
        url = config.value("updateCenter/sites/*/url") or ""
        near = urlsplit(url).hostname in ("127.0.0.1", "localhost")
        set_site(context.jenkins, url if near else None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _is_among(monitor: Json, given: list[Any]) -> bool:
    simple = monitor["$class"].rpartition(".")[2]
    names = (monitor["$class"], monitor["$symbol"], simple, simple[0].lower() + simple[1:])
    return any(
        (one.get("$class", next(iter(one), None)) if isinstance(one, dict) else one) in names
        for one in given
    )


def _label_name(name: str) -> str:
    if not name.strip() or "/" in name or "\\" in name:
        raise Failure("a label needs one with no slash")
    return name


def _named(value: Any, key: str, where: str, check: Callable[[str], str] = good_name) -> list[Json]:
    if not all(isinstance(one, dict) for one in _listed(value)):
        raise BridgeError("bad_value", f"'{where}' must be a mapping")
    try:
        items = [one | {key: check(one.get(key) or "")} for one in _listed(value)]
    except Failure as refusal:
        raise BridgeError("bad_value", f"Jenkins refuses the name of an item ({refusal})") from None
    if len({one[key] for one in items}) < len(items):
        raise BridgeError("bad_value", f"'{where}' has two items of one name")
    return items


def _recorder(recorder: Json) -> Json:
    return recorder | {"loggers": list(map(_logger, _listed(recorder.get("loggers"))))}


def _logger(logger: Json) -> Json:
    if (level := (logger.get("level") or "ALL").upper()) not in _LEVELS:
        raise BridgeError("bad_value", f"'level' must be one of {', '.join(_LEVELS)}")
    return logger | {"name": logger.get("name") or "", "level": level}
