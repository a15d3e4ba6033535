"""The `setting` type."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import BridgeError, Call, Controller, UnknownClass, config_history
from jenkins_cm.errors import NeedsPlugin, ResourceError, nearest, suggestion
from jenkins_cm.resources.base import Drift, Resource
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Sensitive
from jenkins_cm.resources.providers.describable.changes import changes
from jenkins_cm.resources.providers.describable.overlaid import (
    OBSOLETE,
    Described,
    Home,
    Overlaid,
    obsolete,
)
from jenkins_cm.resources.providers.describable.overlay import keeping_unchanged
from jenkins_cm.resources.providers.describable.pulling import LiveObject
from jenkins_cm.resources.providers.describable.resource import Comparison, DescribableResource
from jenkins_cm.resources.providers.needed_plugins import refuse_stopped
from jenkins_cm.resources.system import core, exporting
from jenkins_cm.resources.system.known import live_state_of, plugin_of, ports_of
from jenkins_cm.resources.system.live_state import configuration, declared_state
from jenkins_cm.resources.system.undeclared import undeclared_parts
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, Undo, name_of
from jenkins_cm.resources.values.pulling import Entry, Laying
from jenkins_cm.resources.values.shorthand import LABEL_ADVICE, label_set, split_labels, unsplit
from jenkins_cm.resources.values.variables import check_distinct, variable_changes

_CASC_SECTIONS = ("unclassified", "security", "tool", "appearance")
_DESCRIPTOR = re.compile(r"\$Descriptor\w*$")


class Setting(DescribableResource):
    """Fields of a global configuration section, of Jenkins itself or of any plugin.

    Fields have the same names as in Configuration as Code. Only the fields that you declare are
    managed, at any depth. A list replaces the live list, and `""` clears a field.

    Several entries for the same setting are merged, unless they give one field different values.
    """

    concurrency = "alone"
    merges = "values"
    heading = "Settings"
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
    ensure: Literal["present"] = Field("present", description="Only `present` is allowed.")
    section: str | None = Field(
        None,
        description="The setting's root key in Configuration as Code, such as `unclassified`. "
        "Needed only if two settings have the same name.",
    )
    values: dict[str, Sensitive] = Field(
        description="Field names and their values. The setting `jenkins` also accepts `labels` (a "
        "list) and `environment` (a mapping of global environment variables)."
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
        check_distinct(variables)
        return self

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        return "location" if name == core.LOCATION else name

    @classmethod
    def field_of(cls, name: str, key: str) -> str:
        # Configuration as Code ignores letter case.
        return (core.FIELD_OF.get(key, key) if name == core.JENKINS else key).lower()

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        values = declared.values.get("values")
        names_a_view = isinstance(values, dict) and core.PRIMARY_VIEW in values
        return [Link("after", "view")] * (declared.name == core.JENKINS and names_a_view)

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        values = declared.values.get("values")
        if declared.name == core.JENKINS:
            names = values if isinstance(values, dict) else ()
            return [f"jenkins.{core.FIELD_OF.get(name, name)}" for name in names]
        # A descriptor goes by its symbol, or by the name of the class that it describes.
        name = _DESCRIPTOR.sub("", cls.identity(declared.name, declared))
        fields = [f".{field}" for field in values] if isinstance(values, dict) else [""]
        simple = name.rpartition(".")[2]
        return [f"{section}.{simple}{field}" for section in _CASC_SECTIONS for field in fields]

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, Any]]:
        return exporting.live_settings(source)

    @classmethod
    def entry(cls, source: Export, name: str, live: Any) -> dict[str, Any] | None:
        entry = exporting.entry(source, name, live)
        if entry and source.as_casc and name != core.JENKINS:
            calls = [Call("get", target=core.target(name, each)) for each in _CASC_SECTIONS]
            answers = zip(_CASC_SECTIONS, source.jenkins.bridge.batch(calls), strict=True)
            entry["section"] = next((each for each, answer in answers if not answer.error), None)
        return entry

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterable[Undeclared]:
        return undeclared_parts(turn, survey, cls.model_construct)

    @property
    def _home(self) -> Home:
        return Home(core.target(self.name, self.section), as_casc=self.as_casc)

    @property
    def _given(self) -> dict[str, Any]:
        idle = core.OBSOLETE if self.name == core.JENKINS else ()
        return {k: value for k, value in self.values.items() if value is not None and k not in idle}

    def _field(self, name: str) -> str:
        return core.FIELD_OF.get(name, name) if self.name == core.JENKINS else name

    def _reading(self) -> Call:
        fields = set(map(self._field, self._given))
        return Call("get", target=self._home.target, fields=sorted(fields))

    def _fitted(self, answer: Any) -> tuple[Self, Any]:
        """Each field as the controller spells it, less those that it only has a getter left for."""
        if not self.as_casc:
            return self, answer
        spelt = {name.lower(): name for name in answer["fields"]}

        def fitted(values: dict[str, Any]) -> dict[str, Any]:
            return {spelt[k.lower()]: item for k, item in values.items() if k.lower() in spelt}

        copy = self.model_copy(update={"values": fitted(self.values)})
        return copy, answer | {"values": fitted(answer["values"])}

    def _overlaid(self, turn: Turn, answer: Any) -> Overlaid:
        self._refuse_unknown(answer["fields"])
        class_name, values = answer["class"], {}
        live = configuration(class_name, answer["values"])
        for name, value in configuration(class_name, self._given).items():
            if (field := self._field(name)) == name:
                values[field] = core.as_stored(class_name, name, value, live[field], self.as_casc)
            elif name == "labels":
                values[field] = " ".join(filter(None, value)) if isinstance(value, list) else value
        if self.name == core.JENKINS and core.ENVIRONMENT in self._given:
            values[core.NODE_PROPERTIES] = core.with_environment(
                live[core.NODE_PROPERTIES],
                self._given[core.ENVIRONMENT] or {},
                values.get(core.NODE_PROPERTIES),
            )
        return Overlaid(turn, self._home, values, live)

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        yield [self._reading()]
        fitted, first = self._fitted(turn.jenkins.bridge.ask(self._reading()))
        yield [fitted._overlaid(turn, first).call]

    def comparison(self, turn: Turn) -> Comparison:
        turn.jenkins.require_administer("managing settings")
        refuse_stopped(turn, lambda: [plugin_of(self.name)])
        bridge = turn.jenkins.bridge
        try:
            first = bridge.ask(self._reading())
        except UnknownClass as error:
            raise self._missing(turn, error.note) from None
        except BridgeError as error:
            if self.as_casc and error.key in OBSOLETE:
                turn.warn(obsolete(error.key))
                rest = {name: one for name, one in self.values.items() if name != error.key}
                return self.model_copy(update={"values": rest}).comparison(turn)
            # Any getter can be read, and one that is no setting may fail in any way.
            self._refuse_unknown(bridge.call("get", target=self._home.target)["fields"])
            raise
        fitted, first = self._fitted(first)
        for name, value in self.values.items():
            if value is not None and name.lower() not in map(str.lower, fitted._given):
                turn.warn(obsolete(name))
        return fitted._compared(turn, first)

    def _compared(self, turn: Turn, first: Any) -> Comparison:
        bridge, class_name, overlaid = (
            turn.jenkins.bridge,
            first["class"],
            self._overlaid(turn, first),
        )
        self._refuse_rivals(turn, class_name)
        if state := ", ".join(declared_state(class_name, self._given)):
            turn.warn(f"not managed, since these are runtime state and not configuration: {state}")
        overlaid.warn_of_altered()
        live, built = overlaid.live or {}, configuration(class_name, overlaid.built)
        found = [
            change
            for name in configuration(class_name, self._given)
            for change in self._changes(name, class_name, live, built, bridge.digest(""))
        ]
        return Comparison(found, overlaid.wanted, built, (class_name, live, first["unordered"]))

    def _refuse_rivals(self, turn: Turn, class_name: str) -> None:
        """Only the controller can tell that two names are those of one setting."""
        if self.name == core.JENKINS and core.CLOUDS in self._given and turn.declared("cloud"):
            raise ResourceError(
                "'clouds' replaces the complete list of clouds, and would undo the `cloud` entries"
            )
        claims: dict[tuple[str, str], tuple[str, Any]] = turn.shared(Setting, dict)
        for field, value in self._given.items():
            name, claimed = claims.setdefault((class_name, field), (self.name, value))
            if claimed != value:
                raise ResourceError(
                    f"setting:{name} is the same setting, and gives '{field}' another value"
                )

    def _changes(
        self, name: str, class_name: str, live: Described, built: Described, empty: str
    ) -> Iterator[Change]:
        field = self._field(name)
        old, new = core.as_read(class_name, field, live[field]), built[field]
        if field == "labelString" and self.name == core.JENKINS:
            old, new = label_set(old), label_set(new)
        elif field != name:
            yield from variable_changes(
                core.ENVIRONMENT, core.environment_of(old), core.environment_of(new)
            )
            return
        elif field == core.NODE_PROPERTIES and core.ENVIRONMENT in self._given:
            old, new = core.other_properties(old), core.other_properties(new)
        yield from changes(name, old, new, empty)

    def drift(self, turn: Turn, live: Comparison | None) -> Drift | None:
        if (drift := super().drift(turn, live)) is None:
            return None
        fields = self._changed_fields(drift.changes)
        return replace(drift, effects={f"setting:{self.name}/{field}": True for field in fields})

    def preflight(self, turn: Turn, drift: Drift) -> None:
        fields, (class_name, *_) = self._changed_fields(drift.changes), drift.live.live
        if class_name == core.LOCATION and "url" in fields:
            core.check_root_url(drift.live.built["url"])
        if class_name == core.JENKINS_CLASS and core.PRIMARY_VIEW in fields:
            core.require_view(turn, drift.live.built[core.PRIMARY_VIEW])
        if class_name == core.JENKINS_CLASS and core.UPDATE_CENTER in fields:
            core.check_sites(drift.live.built[core.UPDATE_CENTER])

    def outcome(self, drift: Drift) -> Any:
        values = dict(drift.live.built)
        if self.name == core.JENKINS and core.ENVIRONMENT in self._given:
            variables = core.environment_of(values.pop(core.NODE_PROPERTIES))
            values[core.ENVIRONMENT] = (
                dict.fromkeys(self._given[core.ENVIRONMENT] or ()) | variables
            )
        return values

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        fields, class_name = sorted(self._changed_fields(drift.changes)), drift.live.live[0]
        sealed = turn.jenkins.bridge.seal(Call("get", target=self._home.target, fields=fields))
        kept = {family: self.name, "section": self.section, "fields": fields, "sealed": sealed}
        return Undo([kept | {"live_state": live_state_of(class_name) or None}])

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        old = source.jenkins.bridge.unseal(kept["sealed"])
        values = configuration(old["class"], old["values"])
        values = {name: core.as_read(old["class"], name, one) for name, one in values.items()}
        return _Restored, {"setting": name_of(kept), "section": kept["section"], "values": values}

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        def reading(one: Kept) -> Call:
            target = core.target(name_of(one), one["section"])
            return Call("get", target=target, fields=one["fields"], live_state=one["live_state"])

        return [
            one.ok and one.ok["values"] for one in connect().bridge.batch([*map(reading, kept)])
        ]

    def last_saved_by(self, turn: Turn, drift: Drift) -> str | None:
        """Not for Jenkins' own file, which much else is saved in."""
        file = _DESCRIPTOR.sub("", drift.live.live[0])
        own = file != core.JENKINS_CLASS
        return config_history.last_saver_of_file(turn.jenkins, file) if own else None

    def _changed_fields(self, changes: Sequence[Change]) -> set[str]:
        return {self._field(change.path.partition("/")[0]) for change in changes}

    def update(self, turn: Turn, live: Comparison, changes: Sequence[Change]) -> None:
        (class_name, old, unordered), fields = live.live, self._changed_fields(changes)
        values = {
            field: value
            if field in unordered
            else keeping_unchanged(value, live.built[field], old[field])
            for field, value in live.wanted.items()
            if field in fields
        }
        state, ports = live_state_of(class_name) or None, ports_of(class_name)
        self._home.set(turn, values, old, live_state=state, ports=ports)

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry:
        found, bridge, values = self.comparison(turn), turn.jenkins.bridge, dict(entry["values"])
        class_name, live, _ = found.live
        changed, fields = self._changed_fields(found.changes), {k.lower(): k for k in live}
        for name, declared in entry["values"].items():
            field = fields.get(self._field(name).lower())
            if field is None or field not in found.built or not (field in changed or source.whole):
                continue
            built, now = found.built[field], core.as_read(class_name, field, live[field])
            if name == "labels" and self.name == core.JENKINS:
                values[name] = Laying().laid_in(declared, label_set(built), label_set(now))
            elif name == core.ENVIRONMENT and self.name == core.JENKINS:
                values[name] = Laying().laid_in(
                    declared or {}, *map(core.environment_of, (built, now))
                )
            else:
                if field == core.NODE_PROPERTIES and core.ENVIRONMENT in self._given:
                    built, now = core.other_properties(built), core.other_properties(now)
                owner = LiveObject(bridge, self._home, {field: now}, whole=source.whole)
                values[name] = owner.laid_in(declared, built, now)
        entries = (one for one in turn.declared("setting") if one.name.lower() == self.name.lower())
        if source.whole and len(list(entries)) == 1:  # Else the others may have those fields.
            more = exporting.fields_of(source, self.name, self._home.target)
            own = {self._field(name).lower() for name in values}
            values |= {k: v for k, v in more.items() if self._field(k).lower() not in own}
        return entry | {"values": values}

    def _refuse_unknown(self, fields: Iterable[str]) -> None:
        known = set(fields)
        if self.name == core.JENKINS:
            known = (known - core.OWN_TYPE.keys()) | core.FIELD_OF.keys()
        for name in self._given:
            if name not in known:
                message = f"there is no field '{name}' to set"
                raise BridgeError({"message": message, "name": name, "known": list(known)})

    def _missing(self, turn: Turn, note: str) -> NeedsPlugin:
        if plugin := plugin_of(self.name):
            turn.jenkins.require_plugin(plugin, f"the setting '{self.name}'")
        listed = turn.jenkins.bridge.call("list", kind="settings")
        known = {one["symbol"] or _DESCRIPTOR.sub("", one["name"]) for one in listed}
        names = nearest(self.name, sorted({core.JENKINS, *known}))
        return NeedsPlugin(
            f"this controller has no setting '{self.name}'; is its plugin installed? (known:"
            f" {names}){suggestion(self.name, known)}{note}"
        )


class _Restored(Setting):
    """Its values are fields as they were, null included."""

    @property
    def _home(self) -> Home:
        return replace(super()._home, whole=True)

    @property
    def _given(self) -> dict[str, Any]:
        return self.values

    def _overlaid(self, turn: Turn, answer: Any) -> Overlaid:
        live = configuration(answer["class"], answer["values"])
        return Overlaid(turn, self._home, self.values, live)


def _all_text(values: Iterable[Any]) -> bool:
    return all(isinstance(value, str | None) for value in values)
