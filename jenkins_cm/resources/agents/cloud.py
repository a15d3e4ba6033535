"""The `cloud` type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import Call, Controller
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Drift, Resource, Snapshot
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Sensitive, Strict
from jenkins_cm.resources.losses import Loss, other_kind
from jenkins_cm.resources.providers.describable.changes import casc_name
from jenkins_cm.resources.providers.describable.overlaid import Described, Home, Overlaid
from jenkins_cm.resources.providers.describable.overlay import label
from jenkins_cm.resources.providers.describable.pulling import with_live_object
from jenkins_cm.resources.providers.describable.resource import Comparison, DescribableResource
from jenkins_cm.resources.providers.describable.spelling import shortest, without_digests
from jenkins_cm.resources.system import core
from jenkins_cm.resources.system.undeclared import declares
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, Undo
from jenkins_cm.resources.values.places import Named, words_of
from jenkins_cm.resources.values.pulling import Entry

_HOME = Home("jenkins", "hudson.slaves.Cloud")
_NAMING = ("name", "cloudName")
ALL = Call("get", target="jenkins", fields=["clouds"])


class Cloud(DescribableResource):
    """A cloud of any class, identified by its name.

    Other clouds are not changed, and a new cloud is added after them. An argument that you omit
    keeps its live value, at any depth. With `strict`, it is reset to its default instead.

    A list replaces the live list. Its items, such as pod templates, are matched to the live items
    by name.
    """

    concurrency = "alone"
    heading = "Clouds"
    prunable = True
    example = """\
- cloud: build-cluster
  kind: kubernetes
  arguments:
    namespace: ci
    templates: [{name: default, label: pod}]
"""

    kind: str | None = Field(
        None,
        description="The cloud's symbol or class, such as `kubernetes`. Required to create the "
        "cloud.",
    )
    arguments: dict[str, Sensitive] = Field(
        {}, description="The cloud's arguments, written as in Configuration as Code."
    )
    strict: Strict = False

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if any(self.arguments.get(key) not in (None, self.name) for key in _NAMING):
            raise ValueError(
                "the cloud's name comes from the entry; remove the other name from `arguments`"
            )
        return self

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return () if declared.absent else [Link("after", "credentials")]

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return ["jenkins.clouds"]

    @property
    def _home(self) -> Home:
        return replace(_HOME, as_casc=self.as_casc, strict=self.strict)

    def _overlaid(self, turn: Turn, live: Described | None) -> Overlaid:
        if not (kind := self.kind or (live and live["$class"])):
            raise ResourceError("it does not exist; to create it, give `kind`, such as kubernetes")
        known = turn.jenkins.bridge.ask(_HOME.signature(kind))
        naming = {one["name"]: self.name for one in known["parameters"] if one["name"] in _NAMING}
        declared = {"$class": known["class"], **self.arguments, **naming}
        return Overlaid(turn, self._home, declared, live)

    @property
    def _only(self) -> dict[str, Any]:
        return {"by": _NAMING, "name": self.name}

    @property
    def _reading(self) -> Call:
        return Call("get", target="jenkins", fields=["clouds"], only=self._only)

    def _own(self, turn: Turn) -> Described | None:
        return _known(turn).get(self.name)

    def reread(self, turn: Turn) -> Comparison:
        own = turn.jenkins.bridge.ask(self._reading)["values"]["clouds"]
        _known(turn)[self.name] = own[0] if own else None
        return self.read(turn)

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        yield [ALL, *([_HOME.signature(self.kind)] if self.kind else [])]
        if self.ensure == "present":
            yield [self._overlaid(turn, self._own(turn)).call]

    def comparison(self, turn: Turn) -> Comparison:
        live = self._own(turn)
        clouds = [live] if live else []
        if self.ensure == "absent":
            return Comparison(live=clouds, exists=live is not None)
        cloud = self._overlaid(turn, live)
        cloud.warn_of_altered()
        old, new = _kind(live) if live else None, _kind(cloud.built)
        changes = [Change("kind", old, new)] * (old != new)
        changes += (each for each in cloud.changes() if each.path not in _NAMING)
        return Comparison(changes, cloud.wanted, cloud.built, clouds, exists=live is not None)

    def update(self, turn: Turn, live: Comparison, changes: Sequence[Change]) -> None:
        self._put(turn, live.live, [live.wanted])

    def delete(self, turn: Turn, live: Comparison) -> None:
        self._put(turn, live.live, [])

    def _put(self, turn: Turn, compared: list[Described], own: list[Described]) -> None:
        """The controller leaves the other clouds as they are then, so they need no condition."""
        self._home.set(turn, {"clouds": own}, {"clouds": compared}, only=self._only)

    def losses(self, turn: Turn, live: Comparison) -> Sequence[Loss]:
        (own,) = live.live
        if (
            self.kind
            and turn.jenkins.bridge.ask(_HOME.signature(self.kind))["class"] != own["$class"]
        ):
            raise other_kind(_kind(own), self.kind, "the entry without `kind`")
        lists = ((key, items) for key, items in own.items() if key.lower().endswith("templates"))
        return [
            Loss(key, name)
            for key, items in lists
            for name in filter(None, map(label, items or ()))
        ]

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot:
        return Snapshot(without_digests(next(iter(drift.live.live), None)))

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        if drift.action == "create":
            return super().back_up(turn, drift, family)
        return Undo([{family: self.name, "sealed": turn.jenkins.bridge.seal(self._reading)}])

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        if "sealed" not in kept:
            return super().restoring(source, kept)
        clouds = source.jenkins.bridge.unseal(kept["sealed"])["values"]["clouds"]
        own = next(one for one in clouds if name_of(one) == kept["cloud"])
        return _Restored, {"cloud": kept["cloud"], "kind": own.pop("$class"), "arguments": own}

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        live = {name_of(one): one for one in _clouds(connect())}
        return [live.get(each["cloud"]) for each in kept]

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        live = self._own(turn)
        return live and with_live_object(entry, source, self._overlaid(turn, live), _NAMING)

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, Described]]:
        return [(name_of(one), one) for one in _clouds(source.jenkins)]

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterable[Undeclared]:
        whole_list = declares(turn, core.JENKINS, core.CLOUDS)
        return () if whole_list else super().undeclared(turn, survey, family)

    @classmethod
    def entry(cls, source: Export, name: str, live: Described) -> dict[str, Any] | None:
        home = replace(_HOME, as_casc=source.as_casc)
        if "$xml" in live or not (spelt := shortest(source.jenkins.bridge, home, live)):
            source.warn(f"cloud:{name} is left out, as it cannot be declared exactly")
            return None
        arguments = {key: value for key, value in spelt.items() if key not in ("$class", *_NAMING)}
        kind = casc_name(live) if source.as_casc else _kind(live)
        entry = {"cloud": name, "kind": kind, "arguments": arguments}
        return Named(entry, lambda path: ["cloud", name, *words_of(path)])


class _Restored(Cloud):
    @property
    def _home(self) -> Home:
        return replace(_HOME, whole=True)


def _clouds(jenkins: Controller) -> list[Described]:
    jenkins.require_administer("managing clouds")
    jenkins.bridge.expect(ALL)
    return list(jenkins.bridge.ask(ALL)["values"]["clouds"])


def _known(turn: Turn) -> dict[str, Described | None]:
    """By name. The list is read once, and after that each cloud by itself when it is written."""
    return turn.shared(
        __name__, lambda: {name_of(one): one for one in reversed(_clouds(turn.jenkins))}
    )


def name_of(cloud: Described) -> str:
    return next((cloud[key] for key in _NAMING if cloud.get(key)), "")


def _kind(cloud: Described) -> str:
    return str(cloud.get("$symbol") or cloud.get("$aliases", [cloud["$class"]])[0])
