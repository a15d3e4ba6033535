"""Jinja's sandbox, held to the budget of a value.

A loop, a call and a filter each look at the clock. What can make much from little in one step, such
as a power or a width, is checked before that step, which nothing could interrupt.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from jenkins_cm.manifest.budget import (
    MAX_DIGITS,
    PastLimit,
    budget,
    concatenated,
    limit_size,
    limit_values,
)

_PERCENT_FIELD = re.compile(r"%(?:\([^)]*\))?([-+ #\d.*]*)")
_BRACE_FIELD = re.compile(r"\{[^{}:]*:([^}]*)")
_PADDING = {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "tojson", "wordwrap"}
_COUNTING = {"batch", "slice"}
_SPELLING = {"string", "tojson", "pprint", "urlencode", "xmlattr", "format", "join", "sum"}
_CHECKED = {*_PADDING, *_COUNTING, *_SPELLING, "replace", "list"}


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})
    concat = staticmethod(concatenated)

    def bound_filters(self) -> None:
        """Call it when all filters are there."""
        self.filters.update({name: _bounded(name, each) for name, each in self.filters.items()})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            if operator == "**" and abs(left) > 1:
                _limit_digits(math.log10(abs(left)) * min(right, 10 * MAX_DIGITS))
            elif operator == "*":
                _limit_digits((left.bit_length() + right.bit_length()) * math.log10(2))
        elif operator == "*":
            times, what = (left, right) if isinstance(left, int) else (right, left)
            if isinstance(times, int) and isinstance(what, str):
                budget.add(max(len(what) * times, 0))
            elif isinstance(times, int):
                limit_size(what, times)
        elif operator == "%" and isinstance(left, str):
            _limit_format(_PERCENT_FIELD, left, right if isinstance(right, tuple) else (right,))
        return _made(super().call_binop(context, operator, left, right))

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        budget.tick()
        # The sandbox puts a function of its own around `format`.
        owner = getattr(getattr(__obj, "__wrapped__", __obj), "__self__", None)
        name = getattr(__obj, "__name__", "")
        if isinstance(owner, str) and name in ("format", "format_map"):
            _limit_format(_BRACE_FIELD, owner, (*args, *kwargs.values()))
        elif isinstance(owner, str) and name == "join" and args:
            args = (_listed(args[0]), *args[1:])
            _limit_step(name, args[0], (owner,))
        elif isinstance(owner, str):
            _limit_step(name, owner, (*args, *kwargs.values()))
        elif name == "generate_lorem_ipsum":
            limit_values(100 * math.prod(_numbers((*args, *kwargs.values()))))
        return _made(super().call(__context, __obj, *args, **kwargs))


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    at = int(hasattr(function, "jinja_pass_arg"))  # Jinja's context then goes first.

    checked = name in _CHECKED

    @wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        budget.tick()
        if name in ("join", "sum"):
            args = (*args[:at], _listed(args[at]), *args[at + 1 :])
        if checked:
            _limit_step(name, args[at], (*args[at + 1 :], *kwargs.values()))
        return _made(function(*args, **kwargs))

    return bounded


def _limit_step(name: str, value: Any, arguments: tuple[Any, ...]) -> None:
    """For a filter, or a method of a text."""
    if name in _SPELLING:
        limit_size(value)
    longest = max((len(each) for each in arguments if isinstance(each, str)), default=0)
    if name in _PADDING and arguments:
        parts = value.count("\n") + value.count("\t") if isinstance(value, str) else 0
        parts = parts if name in ("indent", "expandtabs") else 0
        budget.add((parts + 1) * max(longest, *_numbers(arguments), 0))
    elif name in _COUNTING:
        limit_values(max(_numbers(arguments), default=0) if name == "slice" or arguments[1:] else 0)
    elif name == "join" and isinstance(value, list | tuple | str | range):
        limit_size(" ", len(value) * longest)
    elif name == "replace" and isinstance(value, str) and len(arguments) > 1:
        old, new = (each if isinstance(each, str) else " " for each in arguments[:2])
        limit_size(new, min([value.count(old), *(n for n in _numbers(arguments[2:]) if n >= 0)]))
    elif name == "format" and isinstance(value, str):
        _limit_format(_PERCENT_FIELD, value, arguments)
    elif name == "list" and isinstance(value, str):
        limit_values(len(value))


def _limit_format(field: re.Pattern[str], text: str, arguments: tuple[Any, ...]) -> None:
    limit_size(arguments)
    for spec in field.findall(text):
        widths = [int(digits[:18]) for digits in re.findall(r"\d+", spec)]
        given = _numbers(arguments) if "*" in spec or "{" in spec else ()
        budget.add(max([0, *widths, *given]))


def _limit_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise PastLimit(f"it makes a number past the limit of {MAX_DIGITS:,} digits")


def _numbers(arguments: tuple[Any, ...]) -> list[int]:
    return [each for each in arguments if isinstance(each, int)]


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value


def _made(value: Any) -> Any:
    if isinstance(value, str):
        budget.characters(len(value))
    elif isinstance(value, list | tuple):
        limit_values(len(value))
    return value
