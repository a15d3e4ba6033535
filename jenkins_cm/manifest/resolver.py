"""Works out deferred values, and keeps track of which were made from secrets."""

from __future__ import annotations

import base64
import hashlib
import math
import os
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any

from jenkins_cm.errors import InputError, JenkinsCmError, Names, ResourceError, suggestion
from jenkins_cm.local_paths import absolute, from_folder
from jenkins_cm.manifest import templates
from jenkins_cm.manifest.budget import (
    MAX_CHARACTERS,
    OUT_OF_TIME,
    PastLimit,
    budget,
    concatenated,
    limit_size,
    too_much_text,
)
from jenkins_cm.manifest.deferred import (
    PRODUCT_SHAPE,
    UNBOUND,
    Bindings,
    Deferred,
    NotRun,
    is_literal,
    template_text,
)
from jenkins_cm.manifest.files import MissingFile
from jenkins_cm.manifest.loops import Combination, product
from jenkins_cm.manifest.remembering import by_identity
from jenkins_cm.manifest.scope import FactValue, Scope
from jenkins_cm.manifest.templates import as_text, plain
from jenkins_cm.redaction import Redactor
from jenkins_cm.scalars import NoOutput, Unquoted, leaves, truth, typed, untyped
from jenkins_cm.secrets import is_secret, is_secret_name, variable_in

BUILT_IN_FACTS = ("version", "url", "plugins")
NO_ITEM: Any = object()

_MAX_NESTING = 24
_MAKING_TEXT = ("join", "template")
# The other surrogates stand for bytes of the environment that are not UTF-8.
_HALF = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")
_ONLY_IN = {
    "item": "; only an entry with for_each has one",
    "result": "; only until, changed_when and failed_when have one, written without !template",
}


class WrongProduct(InputError):
    """The lists of a `!product` are known, and cannot be used."""


class Lazy(Mapping[str, Any]):
    """A mapping for templates whose values are worked out only if they are read."""

    def __init__(
        self, keys: Callable[[], Collection[str]], get: Callable[[str], Any], source: Any = None
    ) -> None:
        self._keys, self._get, self._source = keys, get, source

    def __getitem__(self, key: str) -> Any:
        return self._get(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())

    def __repr__(self) -> str:
        return as_text(self)


class Resolver:
    """For one resource on one controller. `bindings` are for conditions; a tag has its own."""

    def __init__(
        self,
        scope: Scope,
        redactor: Redactor,
        controller: str,
        item: Any = NO_ITEM,
        bindings: Bindings = UNBOUND,
    ) -> None:
        self._scope, self._redactor = scope, redactor
        self._controller, self._item, self._bindings = controller, item, bindings
        self._open: list[Deferred] = []
        self._made = 0
        self.secrets_used = 0
        """Goes up whenever a secret goes into a value."""
        self.hollow: dict[str, str] = {}
        """The secrets that it has read and that are empty or `${NAME}`, by where they are."""
        self.doomed = False
        """It has failed as any run would: at a limit, or for a name that nothing defines."""

    def resolve(self, value: Any, *, secret: bool = False, text: bool = False) -> Any:
        """Manifest data with nothing deferred in it.

        `secret`: it stands where a secret may. `text`: a list or mapping is wanted as text.
        """
        if isinstance(value, Deferred):
            return self._deferred(value, secret, text)
        if isinstance(value, dict):
            return {key: self.resolve(item, secret=secret) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(item, secret=secret) for item in value]
        return value

    def holds(self, condition: Any, names: Mapping[str, Any] | None = None) -> bool:
        """Whether a condition, or each of a list of them, is true."""
        if isinstance(condition, list):
            return all(self.holds(each, names) for each in condition)
        if isinstance(condition, Deferred):
            # A value that came from outside is never run as an expression.
            value = self.resolve(condition)
            value = typed(Unquoted(value.strip()) if isinstance(value, str) else value)
        elif (value := truth(condition)) is None:
            value = self._evaluate(templates.expression(condition), names or {}, self._bindings)
        word = truth(value) if isinstance(value, str) else None
        return bool(plain(value)) if word is None else word

    def unfolded(self, value: Any) -> Any:
        """A list or mapping, such as that of a `for_each`. What is deferred inside it stays so."""
        if not isinstance(value, Deferred):
            return value
        if value.tag == "product":
            return self._product(value)
        if (text := template_text(value)) is None:
            return self.resolve(value)
        found = self._evaluate(templates.template(text), {}, value.bindings)
        limit_size(found)
        return _unread(found)

    def length(self, value: Any) -> int:
        """That of `unfolded`, at less cost; 0 for what is no list or mapping."""
        if isinstance(value, Deferred) and value.tag == "product":
            if isinstance(value.argument, dict):
                return math.prod(map(self.length, value.argument.values()))
        elif (text := template_text(value)) is not None:
            value = self._evaluate(templates.template(text), {}, value.bindings)
        found = _unread(value) if isinstance(value, Iterator) else self.unfolded(value)
        return len(found) if isinstance(found, list | tuple | range | Mapping) else 0

    def _product(self, value: Deferred) -> list[Combination]:
        named = value.argument
        named = self.unfolded(named[0]) if isinstance(named, list) else named
        if not isinstance(named, dict) or not named:
            raise InputError.at(value.location, PRODUCT_SHAPE)
        lists = {name: self.unfolded(items) for name, items in named.items()}
        try:
            return product(lists)
        except ResourceError as error:
            raise WrongProduct.at(value.location, f"!product: {error}") from None

    def conceal(self, value: Any, *, derived: bool = False) -> None:
        self.secrets_used += 1
        for leaf in leaves(value):
            if isinstance(leaf, str):
                self._redactor.add(leaf, derived=derived)

    def _deferred(self, value: Deferred, secret: bool, text: bool) -> Any:
        if value in self._open or len(self._open) > _MAX_NESTING:
            raise InputError.at(value.location, "this value refers to itself, or nests too deeply")
        before = self.secrets_used
        self._open.append(value)
        try:
            with budget:
                result = self._in_time(value, self._work_out, value, secret, text)
            if isinstance(result, str) and len(self._open) == 1 and value.tag in _MAKING_TEXT:
                self._made += len(result)
                if self._made > MAX_CHARACTERS:
                    raise too_much_text()
        except MissingFile:
            raise
        except ResourceError as error:
            self.doomed |= isinstance(error, PastLimit)
            raise InputError.at(value.location, f"!{value.tag}: {error}") from None
        finally:
            self._open.pop()
        if secret and isinstance(result, str) and truth(result) is not None:
            result = Unquoted(result.strip())  # A field of a Java class, which takes no line end.
        if self.secrets_used > before:
            self.conceal(result, derived=True)
        return result

    def _in_time(self, what: Hashable, work: Callable[..., Any], *arguments: Any) -> Any:
        """What has run out of time once fails at once, or each item of a loop would wait again."""
        runaways, outermost = self._scope.runaways, budget.depth == 1
        try:
            if what in runaways:
                raise PastLimit(OUT_OF_TIME)
            budget.tick()
            return work(*arguments)
        except JenkinsCmError as error:
            self.doomed |= isinstance(error, PastLimit)
            if outermost and budget.exhausted:
                runaways.add(what)
            raise

    def _work_out(self, value: Deferred, secret: bool, text: bool) -> Any:
        argument = value.argument
        if value.tag == "secret":
            # YAML allows one tag for each value, so another tag stands in a list of one.
            if isinstance(argument, list) and len(argument) == 1 and not is_literal(argument):
                argument = argument[0]
            result = self.resolve(argument, secret=True, text=text)
            result = self._text(result) if text else result
            self.conceal(result)
            if isinstance(result, str) and (not result.strip() or variable_in(result)):
                self.hollow[f"the secret at {value.location}"] = result
            return result
        if value.tag == "product":
            return self.resolve(self._product(value), secret=secret)
        if value.tag == "from_folder":  # No manifest has this tag; an override's path gets it.
            return from_folder(argument[0], self.resolve(argument[1], text=text))
        if value.tag == "env":
            return self._env(argument if isinstance(argument, list) else [argument], secret)
        if value.tag == "command":
            argv = [self._text(part) for part in argument]
            return Unquoted(_less_newline(self._scope.command(value, argv)))
        joined = self._text(argument, secret)
        if value.tag == "file":
            content, from_secret = self._scope.file(absolute(value.base, joined))
            self.secrets_used += from_secret
            content = _less_newline(content) if secret else content
            return content if truth(content) is None else Unquoted(content)
        if value.tag in ("template", "fact"):
            if value.tag == "fact":
                found = self._fact(joined)
            else:
                found = self._evaluate(templates.template(joined), {}, value.bindings)
            found = as_text(found) if text and found is not None else untyped(plain(found))
            if any(isinstance(leaf, str) and _HALF.search(leaf) for leaf in leaves(found)):
                raise ResourceError("it gives half of a surrogate pair; write the whole character")
            return found
        if value.tag == "join":
            return joined
        raw = joined.encode("utf-8", "surrogateescape")
        if value.tag == "base64":
            return base64.b64encode(raw).decode()
        return hashlib.new(value.tag, raw, usedforsecurity=False).hexdigest()

    def _text(self, value: Any, secret: bool = False) -> str:
        if not isinstance(value, list):
            value = self.resolve(value, secret=secret)
        if isinstance(value, list):
            return concatenated(self._text(part, secret) for part in value)
        return as_text(value)

    def _env(self, argument: list[Any], secret: bool) -> Any:
        name = self._text(argument[0])
        if (found := os.environ.get(name)) is not None:
            if is_secret(name, found):
                self.conceal(found)
            elif is_secret_name(name) and (not found.strip() or variable_in(found)):
                self.hollow[f"the variable {name}"] = found
            return Unquoted(found)
        if len(argument) == 1:
            raise ResourceError(f"the environment variable {name} is not set")
        return self.resolve(argument[1], secret=secret)

    def _fact(self, path: str) -> Any:
        value = self._facts(self._controller)
        for number, key in enumerate([path] if path in value else path.split(".")):
            if isinstance(value, list):
                value = _by_place(value)
            if not isinstance(value, Mapping) or key not in value:
                what = "no fact is named" if number == 0 else "the fact has no part"
                known = value if isinstance(value, Mapping) else ()
                raise ResourceError(f"{what} '{key}' here{suggestion(key, known)}")
            value = value[key]
        return value

    def _evaluate(
        self, compiled: templates.Compiled, given: Mapping[str, Any], bindings: Bindings
    ) -> Any:
        with budget:
            return self._in_time(compiled, self._evaluated, compiled, given, bindings)

    def _evaluated(
        self, compiled: templates.Compiled, given: Mapping[str, Any], bindings: Bindings
    ) -> Any:
        values = dict(given)
        item = bindings.given.get("item", self._item)
        for name in compiled.names.difference(given):
            if name == "item" and item is not NO_ITEM:
                values[name] = self._lazy(item)
            elif name == "controller":
                values[name] = self._view(self._controller)
            elif name == "controllers":
                values[name] = Lazy(self._scope.variables.keys, self._view)
            elif name in ("facts", "vars"):
                values[name] = self._view(self._controller)[name]
            elif (found := self._lookup(self._controller, name, bindings)) is not None:
                values[name] = self._read(found)
        try:
            return compiled(values, secret=lambda: self.secrets_used > 0)
        except templates.TemplateFault as error:
            if not (missing := re.fullmatch(r"'(\w+)' is undefined", str(error))):
                raise
            known = bindings.among(self._scope.variables.get(self._controller, {}))
            hint = _ONLY_IN.get(missing[1]) or _names(known).suggestion(missing[1])
            self.doomed = True
            raise templates.TemplateFault(f"{error}{hint}") from None

    def _lookup(self, controller: str, name: str, bindings: Bindings = UNBOUND) -> FactValue | None:
        variables = bindings.among(self._scope.variables.get(controller, {}))
        found = self._scope.fact(controller, name)
        return FactValue(variables[name]) if found is None and name in variables else found

    def _read(self, fact: FactValue) -> Any:
        self.secrets_used += fact.secret
        return self._lazy(fact.value)

    def _lazy(self, value: Any) -> Any:
        if isinstance(value, Deferred):
            return typed(self.resolve(value))
        if isinstance(value, NoOutput):
            raise NotRun(f"it reads '{value.fact}', whose command was skipped")
        if not isinstance(value, dict | list):
            return typed(value)
        if (literal := _typed_literal(value)) is not None:
            return literal
        if isinstance(value, list):
            return [self._lazy(item) for item in value]
        return Lazy(value.keys, lambda key: self._lazy(value[key]), value)

    def _view(self, name: str) -> Mapping[str, Any]:
        """What `controller` and `controllers[name]` are."""
        if not self._scope.has_controller(name):
            raise KeyError(name)
        other = self
        if name != self._controller:
            # Its variables may be templates over its other variables.
            other = Resolver(self._scope, self._redactor, name)
            other._open = self._open

        def through(mapping: Mapping[str, Any]) -> Lazy:
            def get(key: str) -> Any:
                before = other.secrets_used
                value = mapping[key] if other is self else plain(mapping[key])
                self.secrets_used += other.secrets_used - before
                return value

            return Lazy(mapping.keys, get)

        parts = {"name": name, "facts": through(other._facts(name)), "vars": through(other._vars())}
        return Lazy(
            parts.keys,
            lambda key: self._scope.built_in(name, key) if key in BUILT_IN_FACTS else parts[key],
        )

    def _facts(self, controller: str) -> Mapping[str, Any]:
        def get(name: str) -> Any:
            if (found := self._scope.fact(controller, name)) is not None:
                return self._read(found)
            if name in BUILT_IN_FACTS:
                return self._scope.built_in(controller, name)
            if not self._scope.running:
                self._scope.fact_names(controller)  # Raises `NotYet`, since the run may set it.
            raise KeyError(name)

        # Built-in facts are not listed, so that a loop over facts contacts no controller.
        return Lazy(lambda: self._scope.fact_names(controller), get)

    def _vars(self) -> Mapping[str, Any]:
        def get(name: str) -> Any:
            if (found := self._lookup(self._controller, name)) is None:
                raise KeyError(name)
            return self._read(found)

        return Lazy(self._scope.variables.get(self._controller, {}).keys, get)


_names = by_identity(Names)
_typed_literal = by_identity(lambda value: typed(value) if is_literal(value) else None)
_by_place = by_identity(lambda items: {str(place): item for place, item in enumerate(items)})


def _less_newline(text: str) -> str:
    return text.removesuffix("\r\n") if text.endswith("\r\n") else text.removesuffix("\n")


def _unread(value: Any) -> Any:
    """A template's value as manifest data again, without working out what it did not read."""
    if isinstance(value, Lazy) and value._source is not None:
        return value._source
    if isinstance(value, Mapping):
        return {as_text(key): _unread(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_unread(item) for item in value]
    return untyped(plain(value))
