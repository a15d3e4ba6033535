"""`api/json`, with its `tree` and `depth` parameters."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from jenkins_cm.sandbox.web.messages import Refusal, Request, Response


@dataclass(slots=True)
class Bean:
    """An exported object. A property may be a function, which is called only when asked for."""

    java_class: str | None
    properties: dict[str, Any]
    brief: tuple[str, ...] | None = None
    """What shows when the object is nested deeper than `depth`; None for everything."""


@dataclass(slots=True)
class _Tree:
    branches: dict[str, _Tree] = field(default_factory=dict)
    range: slice = field(default_factory=lambda: slice(None))


def _parse_tree(text: str) -> _Tree:
    stack = [_Tree()]
    last = stack[0]
    for token in re.findall(r"\{[^}]*\}|[\[\],]|[^\[\],{\s]+", text):
        if token == "[":
            stack.append(last)
        elif token == "]":
            last = stack.pop()
        elif token.startswith("{"):
            start, comma, end = token[1:-1].partition(",")
            first = int(start or 0)
            last.range = slice(first, (int(end) if end else None) if comma else first + 1)
        elif token != ",":
            last = stack[-1].branches[token] = _Tree()
    (root,) = stack
    return root


def _render(value: Any, tree: _Tree | None, depth: int) -> Any:
    if callable(value):
        value = value()
    if isinstance(value, list):
        return [_render(each, tree, depth) for each in (value[tree.range] if tree else value)]
    if isinstance(value, dict):
        # A map's keys are not properties: the tree passes through to its values.
        return {key: _render(each, tree, depth) for key, each in value.items()}
    if not isinstance(value, Bean):
        return value
    shown = {"_class": value.java_class} if value.java_class else {}
    for name, inner in value.properties.items():
        if tree:
            if branch := tree.branches.get(name) or tree.branches.get("*"):
                shown[name] = _render(inner, branch, depth)
        elif depth >= 0 or value.brief is None or name in value.brief:
            shown[name] = _render(inner, None, depth - 1)
    return shown


def as_json(bean: Bean, request: Request) -> Response:
    try:
        tree = _parse_tree(request.query["tree"]) if "tree" in request.query else None
        depth = int(request.query.get("depth", 0))
    except (ValueError, IndexError):
        raise Refusal(500) from None
    body = json.dumps(_render(bean, tree, depth), ensure_ascii=False, separators=(",", ":"))
    return Response(200, body, {"Content-Type": "application/json;charset=UTF-8"})
