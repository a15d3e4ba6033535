"""A step is one resource on one controller."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.manifest.checking import attribute_names, checked, refuse_unsavable, text_attributes
from jenkins_cm.manifest.deferred import UNBOUND, Bindings, with_item
from jenkins_cm.manifest.merging import Placed
from jenkins_cm.manifest.resolver import NO_ITEM, Resolver
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Mark, marked

_MOST_RIVALS = 4


@dataclass(frozen=True, slots=True)
class Overridden:
    """How overrides have changed an entry."""

    location: Location
    """That of the last one."""
    inherited: frozenset[str]
    """The attributes that the last one left as they were."""
    given: frozenset[str]
    """The keys that they gave, less the attributes from before a change of `ensure`."""


@dataclass(slots=True, eq=False)
class Step:
    declared: Declared
    kind: type[Resource]
    family: str
    identity: str
    ref: str
    controller: str
    """The controller whose turn it is."""
    relations: Relations
    written: Any
    """The entry as it was read, for its lines. If several made it, each key has its own file."""
    entry: int
    """The place of that entry in the manifest."""
    item: Any = NO_ITEM
    when: Any = None
    """A condition that must wait for the run."""
    ruled_out: bool = False
    """Its `when` is false whatever the run does."""
    resource: Resource | None = None
    """The checked resource, if none of its values is deferred."""
    generator: Step | None = None
    own_relations: Relations | None = None
    """Those of the entry that its generator gave. Only their references count."""
    path: Path | None = None
    """The local file or folder that it manages."""
    index: int = 0
    bindings: Bindings = UNBOUND
    """For its conditions."""
    overridden: Overridden | None = None
    bases: Mapping[str, Path] | None = None
    """For each reference that another entry gave it: the folder of that entry's file."""
    part: int = 0
    """Its number, from 2, among the steps that each manage other fields of one resource."""

    @property
    def target(self) -> str:
        """The controller that it runs against."""
        return self.relations.delegate_to or self.controller

    @property
    def tags(self) -> set[str]:
        inherited = self.generator.tags if self.generator else ()
        own = (self.declared.type_name, self.family, *self.kind.yields)
        return {*own, *self.relations.tags, *inherited}

    @property
    def sources(self) -> list[Step]:
        """The step that it came from, and the one that that came from."""
        return [self.generator, *self.generator.sources] if self.generator else []

    @property
    def from_casc(self) -> bool:
        return self.generator is not None and self.generator.kind.from_casc

    @property
    def position(self) -> tuple[int, int]:
        """Its place in the manifest. What a source yields in its turn stands where that does."""
        late = self.generator if self.generator and self.generator.kind.yields else self
        return late.index, self.index

    @property
    def thing(self) -> tuple[str, ...]:
        """What it manages. Steps of several controllers may manage one thing."""
        if self.path is not None:
            return (str(self.path),)
        where = self.controller if self.kind.labelled else self.target
        thing = where, self.family, self.identity
        return (*thing, str(self.part)) if self.part else thing

    @property
    def runs_command(self) -> bool:
        """It may do anything to this machine's files."""
        return self.kind.invalidates_cache and not self.kind.needs_controller

    @property
    def loads_variables(self) -> bool:
        """Its name is a file of variables."""
        return self.kind.sets(self.declared) == ANY_FACT

    @property
    def own_bindings(self) -> Bindings:
        """With the item of its loop."""
        return self.bindings if self.item is NO_ITEM else self.bindings.with_item(self.item)

    def parts(self) -> dict[str, Placed]:
        """The keys of its entry, in a form that can go into another."""
        data = self.written if self.item is NO_ITEM else with_item(self.written, self.item)
        return Placed(data, self.declared.location).parts()

    def holder_of(self, ref: str) -> Declared:
        """Its declaration, with the folder from which a path in this reference starts."""
        base = self.bases and self.bases.get(ref)
        return (
            replace(self.declared, base=base)
            if base and base != self.declared.base
            else self.declared
        )

    def repeated_by(self, first: Step) -> str | None:
        """What has made two steps of one written entry."""
        here, there = first.bindings.location, self.bindings.location
        if here != there:
            places = " and ".join(map(str, filter(None, (here, there))))
            return f"the include{'s' * bool(here and there)} at {places}"
        return None if self.item is NO_ITEM else "this loop"

    def at(self, *path: Any) -> Location:
        return locate(self.written, path, self.declared.location)

    def resolve(self, resolver: Resolver, attribute: str) -> Any:
        """One attribute with nothing deferred in it; a secret one is concealed."""
        secret = attribute in marked(self.kind, Mark.SECRET)
        value = resolver.resolve(
            self.declared.values[attribute],
            secret=secret or attribute in marked(self.kind, Mark.SENSITIVE),
            text=attribute in text_attributes(self.kind),
        )
        if secret:
            resolver.conceal(value)
        return value

    def build(self, values: Mapping[str, Any]) -> Resource:
        try:
            return self._built(values)
        except InputError as error:
            whole = [p for p in error.problems if p.location == self.declared.location]
            if not self.overridden or not whole:
                raise
            where, advice = self.overridden.location, self._rivals(values, self.overridden)
            raise InputError(
                Problem(where, p.message + advice) if p in whole else p for p in error.problems
            ) from None

    def _rivals(self, values: Mapping[str, Any], overridden: Overridden) -> str:
        """Which inherited attributes stand in an override's way. Only the type's check can tell."""
        inherited = [key for key in values if key in overridden.inherited]
        for count in range(1, _MOST_RIVALS + 1):
            for rivals in combinations(inherited, count):
                with suppress(InputError):
                    self._built({k: v for k, v in values.items() if k not in rivals})
                    nulls = " and ".join(f"`{key}: null`" for key in rivals)
                    return f"; add {nulls} to remove what it inherits from {self.at(rivals[0])}"
        return f"; this overrides the entry at {self.declared.location}"

    def _built(self, values: Mapping[str, Any]) -> Resource:
        values = {**values, "name": self.declared.name}
        if self.kind.needs_controller:
            exempt = marked(self.kind, Mark.ANY_CHARACTERS)
            saved = {key: value for key, value in values.items() if key not in exempt}
            refuse_unsavable(saved, self.written, self.declared.location, subject=self.ref)
        return checked(
            self.kind,
            values,
            self.written,
            self.declared.location,
            subject=self.ref,
            also_known=attribute_names(Relations),
        )
