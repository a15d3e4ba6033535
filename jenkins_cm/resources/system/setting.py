"""The `setting` type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import BridgeError, Call, UnknownClass, is_digest
from jenkins_cm.errors import NeedsPlugin, ResourceError, suggestion
from jenkins_cm.letter_case import fold
from jenkins_cm.resources.base import Drift, Managed
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Sensitive
from jenkins_cm.resources.plugins.effects import refuse_stopped
from jenkins_cm.resources.providers.describable.altered import altered
from jenkins_cm.resources.providers.describable.changes import changes
from jenkins_cm.resources.providers.describable.overlay import keeping_unchanged, overlay
from jenkins_cm.resources.system import core
from jenkins_cm.resources.system.known import live_state_of, plugin_of, ports_of
from jenkins_cm.resources.system.live_state import configuration, declared_state
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.values.shorthand import LABEL_ADVICE, split_labels, unsplit
from jenkins_cm.resources.values.variables import variable_changes
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import has_digest


@dataclass(frozen=True, slots=True, repr=False)
class _Live:
    class_name: str
    values: dict[str, Any]
    """The live configuration, on which `to_set` was laid."""
    declared: dict[str, Any]
    """The declared values as Jenkins would hold them, described like the live ones."""
    to_set: dict[str, Any]


class Setting(Managed[_Live]):
    """Fields of a global configuration: Jenkins' own, or any plugin's.

    Field names are the bean properties that Configuration as Code uses too. Only declared fields
    are managed, at any depth; a list is managed whole. An empty text clears a field.
    """

    concurrency = "alone"
    example = """\
- setting: jenkins
  values:
    systemMessage: Managed by jenkins-cm
    quietPeriod: 10
    labels: [linux, built-in]
    environment: {LANG: C.UTF-8}
- setting: location
  values: {url: "https://ci.example.org/", adminAddress: ci@example.org}
- setting: mailer
  values:
    smtpHost: smtp.example.org
    authentication: {username: ci, password: !env SMTP_PASSWORD}
"""

    name: str = Field(description="A descriptor, by symbol or class, or `jenkins` itself.")
    ensure: Literal["present"] = Field("present", description="A setting cannot be removed.")
    values: dict[str, Sensitive] = Field(
        description="Field names and their values. `jenkins` also takes `labels` (a list) and"
        " `environment` (a mapping of the global variables)."
    )

    @model_validator(mode="after")
    def _fields_of_jenkins(self) -> Self:
        if self.name != core.JENKINS:
            return self
        for field, type_name in core.OWN_TYPE.items():
            if field in self.values:
                raise ValueError(f"'{field}' is managed by the type '{type_name}'; declare that")
        if {"labels", "labelString"} <= self.values.keys():
            raise ValueError("give 'labels' or 'labelString', not both")
        labels, variables = self.values.get("labels"), self.values.get(core.ENVIRONMENT) or {}
        if isinstance(labels, dict) or (isinstance(labels, list) and not _all_text(labels)):
            raise ValueError("'labels' is a list of labels")
        unsplit(labels, split_labels, LABEL_ADVICE)
        if not isinstance(variables, dict) or not _all_text(variables.values()):
            raise ValueError("'environment' maps the name of each variable to its text")
        if len(set(map(fold, variables))) < len(variables):
            raise ValueError("two variables differ only in letter case, which Jenkins ignores")
        return self

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        return "location" if name == core.LOCATION else name

    @classmethod
    def export(cls, source: Export) -> Iterable[dict[str, Any]]:
        from jenkins_cm.resources.system.exporting import exported

        return exported(source)

    @property
    def _target(self) -> str:
        return core.target(self.name)

    @property
    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if value is not None}

    def _managed(self, class_name: str) -> dict[str, Any]:
        given = configuration(class_name, self._given)
        return {name: core.as_stored(class_name, name, value) for name, value in given.items()}

    def _field(self, name: str) -> str:
        return core.FIELD_OF.get(name, name) if self.name == core.JENKINS else name

    def _reading(self) -> Call:
        return Call("get", target=self._target, fields=sorted(set(map(self._field, self._given))))

    def _converting(self, answer: Any) -> tuple[Call, dict[str, Any]]:
        self._refuse_unknown(answer["fields"])
        live, values = configuration(answer["class"], answer["values"]), {}
        for name, value in self._managed(answer["class"]).items():
            field = self._field(name)
            if field == name:
                values[field] = overlay(value, live[field])
            elif name == "labels":
                values[field] = " ".join(filter(None, value)) if isinstance(value, list) else value
        if self.name == core.JENKINS and core.ENVIRONMENT in self._given:
            values[core.NODE_PROPERTIES] = core.with_environment(
                live[core.NODE_PROPERTIES],
                self._given[core.ENVIRONMENT] or {},
                values.get(core.NODE_PROPERTIES),
            )
        call = Call("get", target=self._target, values=values, secrets_from=self._secrets(values))
        return call, values

    def _secrets(self, values: dict[str, Any]) -> str | None:
        return self._target if any(has_digest(str(leaf)) for leaf in leaves(values)) else None

    def read(self, turn: Turn) -> _Live:
        turn.jenkins.require_administer("managing settings")
        refuse_stopped(turn, lambda: [plugin_of(self.name)])
        turn.shared(Setting, lambda: _read_ahead(turn))
        bridge = turn.jenkins.bridge
        try:
            first = bridge.ask(self._reading())
        except UnknownClass:
            raise self._missing(turn) from None
        except BridgeError:
            # Any getter can be read, and one that is no setting may fail in any way.
            self._refuse_unknown(bridge.call("get", target=self._target)["fields"])
            raise
        class_name = first["class"]
        if state := ", ".join(declared_state(class_name, self._given)):
            turn.warn(f"left alone, as live state and not configuration: {state}")
        call, values = self._converting(first)
        answer = bridge.ask(call)
        digests = set(filter(is_digest, leaves(answer["declared"])))
        for text in leaves(self.values) if digests else ():
            if isinstance(text, str) and bridge.digest(text) in digests:
                turn.conceal(text)
        live, declared = (
            configuration(class_name, one) for one in (first["values"], answer["declared"])
        )
        self._refuse_altered(turn, class_name, declared)
        return _Live(class_name, live, declared, values)

    def _refuse_altered(self, turn: Turn, class_name: str, declared: dict[str, Any]) -> None:
        found = [
            one
            for name, given in self._managed(class_name).items()
            if name == self._field(name)
            for one in altered(name, given, declared[name], turn.jenkins.bridge.digest(""))
        ]
        if unreadable := ", ".join(one.path for one in found if not one.readable):
            turn.warn(f"Jenkins cannot read back {unreadable}, so a change there is not seen")
        faults = [one.told(hide=turn.is_secret("values")) for one in found if one.readable]
        if faults:
            raise ResourceError(
                f"Jenkins {'; '.join(faults[:5])}. Declare what it stores, or leave the field out"
            )

    def compare(self, turn: Turn, live: _Live | None) -> Sequence[Change]:
        assert live is not None
        empty = turn.jenkins.bridge.digest("")
        names = self._managed(live.class_name)
        return [change for name in names for change in self._changes(name, live, empty)]

    def outcome(self, drift: Drift) -> Any:
        values = dict(drift.live.declared)
        if self.name == core.JENKINS and core.ENVIRONMENT in self._given:
            variables = core.environment_of(values.pop(core.NODE_PROPERTIES))
            values[core.ENVIRONMENT] = (
                dict.fromkeys(self._given[core.ENVIRONMENT] or ()) | variables
            )
        return values

    def _changes(self, name: str, live: _Live, empty: str) -> Iterator[Change]:
        field = self._field(name)
        old, new = core.as_read(live.class_name, field, live.values[field]), live.declared[field]
        if field == "labelString" and self.name == core.JENKINS:
            old, new = (sorted(set(split_labels(one or ""))) for one in (old, new))
        elif field != name:
            yield from variable_changes(
                core.ENVIRONMENT, core.environment_of(old), core.environment_of(new)
            )
            return
        elif field == core.NODE_PROPERTIES and core.ENVIRONMENT in self._given:
            old, new = core.other_properties(old), core.other_properties(new)
        yield from changes(name, old, new, empty)

    def update(self, turn: Turn, live: _Live, changes: Sequence[Change]) -> None:
        fields = {self._field(change.path.partition("/")[0]) for change in changes}
        values = {
            field: keeping_unchanged(value, live.declared[field], live.values[field])
            for field, value in live.to_set.items()
            if field in fields
        }
        state = live_state_of(live.class_name) or None
        compared = {field: live.values[field] for field in values}
        turn.jenkins.bridge.call(
            "set",
            target=self._target,
            values=values,
            secrets_from=self._secrets(values),
            if_unchanged=[{"target": self._target, "values": compared, "live_state": state}],
            live_state=state,
            ports=ports_of(live.class_name),
        )

    def _refuse_unknown(self, fields: Iterable[str]) -> None:
        known = set(fields)
        if self.name == core.JENKINS:
            known = (known - core.OWN_TYPE.keys()) | core.FIELD_OF.keys()
        for name in self._given:
            if name not in known:
                listed = ", ".join(sorted(known, key=str.lower)) or "none"
                raise ResourceError(
                    f"there is no field '{name}' to set (known: {listed}){suggestion(name, known)}"
                )

    def _missing(self, turn: Turn) -> NeedsPlugin:
        if plugin := plugin_of(self.name):
            turn.jenkins.require_plugin(plugin, f"the setting '{self.name}'")
        listed = turn.jenkins.bridge.call("list", kind="settings")
        known = {one["symbol"] or re.sub(r"\$Descriptor\w*$", "", one["name"]) for one in listed}
        return NeedsPlugin(
            f"this controller has no setting '{self.name}'; is its plugin installed? (known:"
            f" {', '.join(sorted({core.JENKINS, *known}))}){suggestion(self.name, known)}"
        )


def _read_ahead(turn: Turn) -> None:
    """Two requests then serve all settings, until something is written."""
    bridge = turn.jenkins.bridge
    waiting = [one for one in map(turn.peek, turn.waiting("setting")) if isinstance(one, Setting)]
    readings = [setting._reading() for setting in waiting]
    bridge.expect(*readings)
    conversions = []
    for setting, answer in zip(waiting, bridge.batch(readings), strict=True):
        with suppress(ResourceError):  # Its own turn reports it.
            conversions.append(setting._converting(answer.value())[0])
    bridge.expect(*conversions)


def _all_text(values: Iterable[Any]) -> bool:
    return all(isinstance(value, str | None) for value in values)
