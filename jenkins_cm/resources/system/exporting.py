"""Live settings as entries, less whatever a new controller would have anyway."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from jenkins_cm.controller import Call
from jenkins_cm.resources.providers.describable.changes import blank, changes
from jenkins_cm.resources.providers.describable.overlay import label
from jenkins_cm.resources.system import core
from jenkins_cm.resources.system.known import defaults_of, not_settings
from jenkins_cm.resources.system.live_state import configuration
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, Path
from jenkins_cm.resources.values.shorthand import split_labels
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import has_digest, is_digest

_Argument = tuple[str, str, Any]
"""A class, one of its arguments, and a value of it."""


def exported(source: Export) -> Iterator[dict[str, Any]]:
    overview = source.jenkins.require_administer("exporting settings")
    root_url = overview.url or source.jenkins.connection.base_url
    bridge = source.jenkins.bridge
    listed = bridge.call("list", kind="settings")
    symbols = [one["symbol"] for one in listed]
    saved = {core.JENKINS: True}
    for one in sorted(listed, key=lambda one: (one["name"] != core.LOCATION, one["name"])):
        unique = one["symbol"] and symbols.count(one["symbol"]) == 1
        saved[one["symbol"] if unique else one["name"]] = one["saved"]
    names = [name for name in saved if source.wanted(name)]
    answers = bridge.batch([Call("get", target=core.target(name)) for name in names])
    for name, answer in zip(names, answers, strict=True):
        if answer.error:
            source.warn(f"setting:{name} is left out: {answer.error.get('message')}")
            continue
        # What was never saved holds its defaults. Tools are the exception: some are kept elsewhere.
        values = configuration(answer.ok["class"], answer.ok["values"])
        if not saved[name]:
            values = {field: values[field] for field in values.keys() & {"installations"}}
        if values := dict(_Exporter(source, name, root_url).fields(answer.ok["class"], values)):
            yield Named({"setting": name, "values": values}, partial(_words, name, values))


def _words(name: str, value: Any, path: Path) -> list[str]:
    """For a secret's variable. An item of a list goes by its own name, where it has one."""
    words = ["global" if name == core.JENKINS else name.rpartition(".")[2].partition("$")[0]]
    for key in path[1:]:
        value = value[key]
        if (name, key) != (core.JENKINS, core.ENVIRONMENT):
            words.append(key if isinstance(key, str) else label(value) or str(key + 1))
    return words


class _Exporter:
    def __init__(self, source: Export, name: str, root_url: str) -> None:
        self._source = source
        self._root_url = root_url
        self._name = name
        self._bridge = source.jenkins.bridge
        self._empty = self._bridge.digest("")

    def fields(self, class_name: str, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        defaults, skipped = defaults_of(class_name, self._root_url), not_settings(class_name)
        for field, live in values.items():
            live = core.as_read(class_name, field, live)
            if field in skipped or (self._name == core.JENKINS and field in core.OWN_TYPE):
                continue
            if self._is_default(live, defaults.get(field)) or not (
                live or defaults.get(field, True)
            ):
                continue
            if self._name == core.JENKINS and field == "labelString":
                yield "labels", split_labels(live)
                continue
            if self._name == core.JENKINS and field == core.NODE_PROPERTIES:
                if variables := core.environment_of(live):
                    yield core.ENVIRONMENT, variables
                if not (live := core.other_properties(live)):
                    continue
            if blank(live, self._empty):
                yield field, [] if isinstance(defaults[field], list) else ""
            elif (value := self._shortest(field, live)) is not None:
                yield field, value
            else:
                self._source.warn(
                    f"setting:{self._name}: '{field}' is left out, as it cannot be declared exactly"
                )

    def _is_default(self, live: Any, default: Any) -> bool:
        """An object may have a switch that is off, and that the table's version does not have."""
        if isinstance(live, dict) and isinstance(default, dict):
            live = {name: one for name, one in live.items() if one is not False or name in default}
        return self._same(live, default)

    def _same(self, one: Any, other: Any) -> bool:
        return not any(changes("", one, other, self._empty))

    def _shortest(self, field: str, live: Any) -> Any:
        """The briefest spelling from which the controller builds the same value; None if none."""
        if any(has_digest(str(leaf)) and not is_digest(leaf) for leaf in leaves(live)):
            return None
        if not any(isinstance(one, dict) for one in (live if isinstance(live, list) else [live])):
            return live
        # No table knows the defaults of every class, so try leaving out each that might be one.
        doubtful = list(dict.fromkeys(_doubtful(live)))
        same = self._rebuilt(field, live, [self._spelt(live, {one}) for one in doubtful])
        needless = {one for one, unchanged in zip(doubtful, same, strict=True) if unchanged}
        spellings = [
            self._spelt(live, needless, symbols=True),
            self._spelt(live, needless),
            self._spelt(live, set()),
        ]
        same = self._rebuilt(field, live, spellings)
        return spellings[same.index(True)] if any(same) else None

    def _rebuilt(self, field: str, live: Any, spellings: list[Any]) -> list[bool]:
        target = core.target(self._name)
        calls = [
            Call("get", target=target, values={field: one}, secrets_from=target)
            for one in spellings
        ]
        return [
            not answer.error and self._same(live, answer.ok["declared"][field])
            for answer in self._bridge.batch(calls)
        ]

    def _spelt(self, value: Any, without: set[_Argument], *, symbols: bool = False) -> Any:
        if isinstance(value, list):
            return [self._spelt(item, without, symbols=symbols) for item in value]
        if not isinstance(value, dict) or "$class" not in value:
            return value
        kept = {
            name: self._spelt(item, without, symbols=symbols)
            for name, item in sorted(
                value.items(), key=lambda pair: pair[0] not in ("$class", "name")
            )
            if name != "$symbol" and item is not None and _key(value, name) not in without
        }
        if symbols and "$class" in kept and value.get("$symbol") and "$xml" not in kept:
            del kept["$class"]
            return {value["$symbol"]: kept} if kept else value["$symbol"]
        return kept


def _key(described: dict[str, Any], name: str) -> _Argument:
    return described["$class"], name, repr(described[name])


def _doubtful(value: Any) -> Iterator[_Argument]:
    """Each argument that may be a default. Free text is taken to be the user's own."""
    for item in value if isinstance(value, list) else ():
        yield from _doubtful(item)
    if isinstance(value, dict) and "$class" in value and "$xml" not in value:
        for name, item in value.items():
            constant = isinstance(item, str) and (item.isupper() or name == "$class")
            if constant or isinstance(item, int | float) or item in ("", [], {}):
                yield _key(value, name)
            yield from _doubtful(item)
