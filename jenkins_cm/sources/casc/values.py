"""A JCasC document with its variables worked out, in which null stands only for the unknown."""

from __future__ import annotations

import re
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem, ResourceError
from jenkins_cm.manifest.yaml_reader import Map, Seq, locate, placed, placed_list
from jenkins_cm.resources.turn import Files
from jenkins_cm.scalars import Unquoted
from jenkins_cm.sources.casc.substitution import substitute
from jenkins_cm.sources.casc.variables import Variables

_DECIMAL = re.compile(r"-?[0-9]{1,7}\.[0-9]{1,9}")
_ROUNDS = 4
"""A path may hold a variable, and the file there another."""


def worked_out(document: Map, files: Files, variables: Variables) -> Map:
    for _ in range(_ROUNDS):
        done = _Pass(files, variables)
        result: Map = done.value(document, document.location, "")
        if not variables.ask_controller():
            break
    if done.problems:
        raise InputError(done.problems)
    for remark in done.remarks:
        files.remark(remark)
    if done.unknown:
        named = (f"{name} ({', '.join(keys)})" for name, (_, keys) in done.unknown.items())
        message = f"not compared, since these variables are not set here: {', '.join(named)}"
        files.remark(Problem(min(where for where, _ in done.unknown.values()), message))
    return result


class _Pass:
    def __init__(self, files: Files, variables: Variables) -> None:
        self._files, self._variables = files, variables
        self.unknown: dict[str, tuple[Location, dict[str, None]]] = {}
        """By variable: where it first stands, and the keys that it is for."""
        self.problems: list[Problem] = []
        self.remarks: list[Problem] = []

    def value(self, data: Any, where: Location, key: str) -> Any:
        if isinstance(data, Map):
            return self._mapping(data)
        if isinstance(data, Seq):
            given = ((one, locate(data, (at,), where)) for at, one in enumerate(data))
            items = [(self.value(one, at, key), at) for one, at in given if one is not None]
            return placed_list(items, data.location)
        return self._text(data, where, key)

    def _mapping(self, data: Map) -> Map:
        """A key with no value is as good as left out. Alone, it may be a symbol."""
        result = placed({}, data.location)
        for key, item in data.items():
            if item is not None or len(data) == 1:
                result.lines[key] = where = locate(data, (key,), data.location)
                result[key] = [] if item is None else self.value(item, where, key)
        return result

    def _text(self, text: str, where: Location, key: str) -> str | None:
        if isinstance(text, Unquoted) and _DECIMAL.fullmatch(text):
            if (number := repr(float(text))) == text or "e" in number:
                return text
            message = f"JCasC reads this as the number {number}; put it in quotes to keep it"
            self.remarks.append(Problem(where, message))
            return number
        if "${" not in text:
            return text
        secrets_before = self._variables.secrets_used
        try:
            result, unknown = substitute(text, self._variables.lookup)
        except ResourceError as error:
            self.problems.append(Problem(where, f"{key}: {error}"))
            return None
        for name in unknown:
            self.unknown.setdefault(name, (where, {}))[1][key] = None
        if unknown:
            return None
        if self._variables.secrets_used > secrets_before:
            self._files.conceal(result)  # It may be the secret in another form, such as base64.
        return result
