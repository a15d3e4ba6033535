"""`==`, `!=` and `in` for templates, where a scalar equals the text that spells it.

Whether `2.5` or `true` was quoted, or came from the environment, must not decide a condition.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame

_AS_TESTS = {"eq": ("", "eq"), "ne": ("not ", "eq"), "in": ("", "in"), "notin": ("not ", "in")}


def install(environment: Environment) -> None:
    environment.code_generator_class = _Generator
    environment.optimized = False  # Folding constants would compare them Python's way.
    environment.tests.update(dict.fromkeys(("eq", "equalto", "=="), _equal))
    environment.tests.update(dict.fromkeys(("ne", "!="), lambda a, b: not _equal(a, b)))
    environment.tests["in"] = _within


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, str) != isinstance(second, str):
        return bool(first == second or _spelt(first) == _spelt(second))
    return bool(first == second)


def _within(value: Any, container: Any) -> bool:
    if isinstance(container, str):
        return _spelt(value) in container
    if isinstance(container, Mapping):
        return value in container or _spelt(value) in container
    return any(_equal(value, each) for each in container)


def _spelt(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, int | float) else value


class _Generator(CodeGenerator):
    """Jinja's sandbox can intercept arithmetic, but has no such hook for comparisons."""

    def visit_Compare(self, node: nodes.Compare, frame: Frame) -> None:
        if len(node.ops) > 1 or node.ops[0].op not in _AS_TESTS:
            super().visit_Compare(node, frame)
            return
        negation, test = _AS_TESTS[node.ops[0].op]
        self.write(f"({negation}environment.tests[{test!r}](")
        self.visit(node.expr, frame)
        self.write(", ")
        self.visit(node.ops[0].expr, frame)
        self.write("))")
