"""Truth, `==`, `!=` and `in` for templates, where a scalar equals the text that spells it.

Whether `2.5` or `false` was quoted, or came from a file or a command, must not decide a condition.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame

from jenkins_cm.manifest.budget import limit_size
from jenkins_cm.scalars import TruthWord, as_condition, truth

# The filters that test truth when they are given no test, and how many arguments they then have.
_SELECTING = {"select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}
_OF_TEXT = {
    *("e", "escape", "forceescape", "string", "trim", "upper", "lower", "capitalize", "title"),
    *("replace", "center", "indent", "join", "urlencode"),
}
_AS_TESTS = {"eq": ("", "eq"), "ne": ("not ", "eq"), "in": ("", "in"), "notin": ("not ", "in")}


def install(environment: Environment) -> None:
    environment.code_generator_class = _Generator
    environment.optimized = False  # Folding constants would compare them Python's way.
    environment.tests.update(dict.fromkeys(("eq", "equalto", "=="), _equal))
    environment.tests.update(dict.fromkeys(("ne", "!="), lambda a, b: not _equal(a, b)))
    environment.tests["in"] = _within
    environment.tests["true"] = lambda value: _truth_of(value) is True
    environment.tests["false"] = lambda value: _truth_of(value) is False
    environment.tests["_holds"] = lambda value: bool(as_condition(value))
    environment.filters["_as_condition"] = as_condition
    environment.filters["_as_words"] = _as_words
    environment.filters["_counted"] = lambda value: value  # Every filter draws on the budget.


def _as_words(value: Any) -> Any:
    """For what makes text of a value, and would write Python's `None` and `False`."""
    if isinstance(value, list | tuple | dict):
        limit_size(value)
    return _words(value)


def _words(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_words, value))
    return "" if value is None else _spelt(value) if isinstance(value, bool) else value


def _truth_of(value: Any) -> Any:
    value = as_condition(value)
    return bool(value) if isinstance(value, TruthWord) else value


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, bool) or isinstance(second, bool):
        return bool(as_condition(first) == as_condition(second))
    if isinstance(first, str) != isinstance(second, str):
        return bool(first == second or _spelt(first) == _spelt(second))
    if isinstance(first, str) and truth(first) is not None:
        return bool(first.strip() == second.strip())  # A file's line end is no part of the word.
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
    """Jinja's sandbox can intercept arithmetic, but has no such hook for truth or comparisons."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        def through(operand: nodes.Node, by: str = "_as_condition") -> nodes.Filter:
            wrapped = nodes.Filter(operand, by, [], [], None, None)
            wrapped.lineno, wrapped.environment = operand.lineno, self.environment
            return wrapped

        for each in list(node.find_all(nodes.Node)):
            if isinstance(each, nodes.For):
                each.body.insert(0, nodes.ExprStmt(through(nodes.Const(None), "_counted")))
            if isinstance(each, nodes.If | nodes.CondExpr | nodes.For) and each.test:
                each.test = through(each.test)
            elif isinstance(each, nodes.Not):
                each.node = through(each.node)
            elif isinstance(each, nodes.And | nodes.Or):
                each.left = through(each.left)
            elif isinstance(each, nodes.Filter) and _SELECTING.get(each.name) == len(each.args):
                each.args.append(nodes.Const("_holds"))
            elif isinstance(each, nodes.Filter) and each.name in _OF_TEXT and each.node:
                each.node = through(each.node, "_as_words")
            elif isinstance(each, nodes.Concat):
                each.nodes = [through(part, "_as_words") for part in each.nodes]
        super().visit_Template(node, frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        if frame.eval_ctx.volatile or frame.eval_ctx.autoescape:
            super().visit_Concat(node, frame)
            return
        self.write("environment.concat(map(str, (")
        for part in node.nodes:
            self.visit(part, frame)
            self.write(", ")
        self.write(")))")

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
