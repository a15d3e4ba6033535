"""What is known of common settings. One that is not listed can be managed all the same."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(Path(__file__).with_name("known.json").read_bytes())
    return table


def plugin_of(name: str) -> str | None:
    """The plugin that brings the setting with this symbol or class."""
    for plugin, names in _table()["plugins"].items():
        if any(name == one or (one.endswith(".") and name.startswith(one)) for one in names):
            return str(plugin)
    return None


def defaults_of(class_name: str, root_url: str) -> dict[str, Any]:
    """The values that a new controller has, as the bridge describes them, less the empty ones."""
    return {
        field: value.replace("${JENKINS_URL}", root_url) if isinstance(value, str) else value
        for field, value in _table()["defaults"].get(class_name, {}).items()
    }


def live_state_of(class_name: str) -> dict[str, dict[str, Any]]:
    """For each list whose items also hold live state, the rule that `live_state` explains."""
    return dict(_table()["live_state"].get(class_name, {}))


def ports_of(class_name: str) -> dict[str, str]:
    """The fields that name a port to listen on, each with the getters that give the open one."""
    return dict(_table()["ports"].get(class_name, {}))


def not_settings(class_name: str) -> list[str]:
    """Fields that have a setter, but hold state or stand for another setting."""
    listed = _table()["not_settings"]
    return [*listed["*"], *listed.get(class_name, ())]
