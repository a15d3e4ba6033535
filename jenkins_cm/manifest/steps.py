"""A step is one resource on one controller."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jenkins_cm.errors import Location
from jenkins_cm.manifest.checking import attribute_names, checked, refuse_unsavable, text_attributes
from jenkins_cm.manifest.resolver import NO_ITEM, Resolver
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Mark, marked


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
    """The entry as it was read, for its lines."""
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
        return (self.controller if self.kind.labelled else self.target, self.family, self.identity)

    @property
    def runs_command(self) -> bool:
        """It may do anything to this machine's files."""
        return self.kind.invalidates_cache and not self.kind.needs_controller

    @property
    def loads_variables(self) -> bool:
        """Its name is a file of variables."""
        return self.kind.sets(self.declared) == ANY_FACT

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
