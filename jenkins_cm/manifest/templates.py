"""Jinja, sandboxed and strict, for `!template` and for conditions."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.manifest.budget import limit_size
from jenkins_cm.scalars import truth, typed, untyped

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

_ONE_EXPRESSION = re.compile(r"\{\{-?(.*?)-?\}\}", re.DOTALL)


class TemplateFault(ResourceError):
    """A template or condition is wrong. The text never holds a value."""


@dataclass(frozen=True, slots=True)
class Compiled:
    names: frozenset[str]
    """The variables that it reads."""
    function: Callable[[Mapping[str, Any]], Any]

    def __call__(self, values: Mapping[str, Any], *, secret: Callable[[], bool]) -> Any:
        from jinja2 import Undefined, UndefinedError

        try:
            value = self.function(values)
            return str(value) if isinstance(value, Undefined) else value
        except JenkinsCmError:
            raise
        except UndefinedError as error:
            raise _undefined(error) from None
        except Exception as error:
            detail = "" if secret() else f": {error}"
            raise TemplateFault(f"the expression failed ({type(error).__name__}{detail})") from None


def as_text(value: Any) -> str:
    """Truth values as XML and JSON spell them, and lists and mappings as JSON."""
    if isinstance(value, str):
        return str(value)
    if value is None:
        return ""
    if type(value).__name__ == "Undefined":
        return ""  # What `a if b` gives when b is false. A name that is undefined is strict.
    return json.dumps(plain(value), ensure_ascii=False)


def plain(value: Any) -> Any:
    """A value with nothing lazy or undefined left in it."""
    try:
        if isinstance(value, dict | list | tuple):
            limit_size(value)
        return typed(untyped(value))
    except TypeError as error:
        advice = "; for a key named like a method, write x['keys']" * ("method" in str(error))
        raise TemplateFault(f"the result cannot be used: {error}{advice}") from None
    except JenkinsCmError:
        raise
    except Exception as error:  # From a filter that is lazy, or an undefined name in a list.
        raise _undefined(error) from None


def _undefined(error: Exception) -> TemplateFault:
    from jinja2 import UndefinedError

    if not isinstance(error, UndefinedError):
        return TemplateFault(f"the expression failed ({type(error).__name__})")
    return TemplateFault(re.sub(r"^'[\w.]+ object'", "the value", str(error)))


@cache
def _environment() -> Environment:
    from jinja2 import StrictUndefined

    from jenkins_cm.manifest import comparisons
    from jenkins_cm.manifest.bounded_jinja import BoundedEnvironment
    from jenkins_cm.manifest.bounded_search import search

    environment = BoundedEnvironment(
        undefined=StrictUndefined, keep_trailing_newline=True, finalize=as_text
    )
    comparisons.install(environment)
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": plain}
    environment.filters["quote"] = lambda value: shlex.quote(as_text(value))
    environment.filters["from_json"] = lambda value: json.loads(as_text(value))
    environment.filters["bool"] = lambda value: _is_true(as_text(value))
    environment.tests["search"] = lambda value, pattern: search(pattern, as_text(value))
    environment.bound_filters()
    return environment


def _is_true(text: str) -> bool:
    return text.strip() == "1" or bool(truth(text))


def _parsed(text: str) -> tuple[nodes.Template, frozenset[str]]:
    from jinja2 import meta

    with _compiling():
        tree = _environment().parse(text)
        return tree, frozenset(meta.find_undeclared_variables(tree))


@contextmanager
def _compiling() -> Iterator[None]:
    from jinja2 import TemplateSyntaxError

    try:
        yield
    except TemplateSyntaxError as error:
        raise TemplateFault(f"not valid Jinja: {error.message}") from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateFault("not valid Jinja: it is nested too deeply, or too large") from None


@lru_cache(maxsize=4096)
def template(text: str) -> Compiled:
    """A template that is one `{{ … }}` and nothing else gives its value, not its text."""
    tree, names = _parsed(text)
    whole = _ONE_EXPRESSION.fullmatch(text)
    if whole and len(tree.body) == 1 and len(list(tree.body[0].iter_child_nodes())) == 1:
        return expression(whole[1])
    with _compiling():
        return Compiled(names, _environment().from_string(text).render)


@lru_cache(maxsize=4096)
def expression(text: str) -> Compiled:
    whole = _ONE_EXPRESSION.fullmatch(text.strip())
    bare = whole[1] if whole else text
    try:
        _, names = _parsed(f"{{{{ {bare} }}}}")
        with _compiling():
            return Compiled(names, _environment().compile_expression(bare, False))
    except TemplateFault as error:
        advice = "; a condition is an expression already, so leave out {{ and }}"
        raise TemplateFault(f"{error}{advice if '{{' in bare else ''}") from None
