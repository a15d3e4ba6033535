"""Finds the steps that a reference such as `job:Team/app` stands for."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from jenkins_cm.errors import JenkinsCmError, Names, suggestion
from jenkins_cm.graph.group import Group
from jenkins_cm.letter_case import fold
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import BUILT_IN, family_of, resource_type


class References:
    def __init__(self, catalog: Catalog) -> None:
        self._stepless = catalog.stepless
        self._named: dict[str, Group] = defaultdict(Group)
        self._identified: dict[tuple[str, str | None], Group] = defaultdict(Group)
        self._types: dict[str, str] = {}
        self._unexpanded = catalog.unexpanded
        for step in catalog.generators:
            self._named.setdefault(step.ref, Group())
        for step in catalog.steps:
            self._add(step)

    def _add(self, step: Step) -> None:
        names = {step.ref, f"{step.family}:{step.declared.name}"}
        self._types.setdefault(step.family, step.declared.type_name)
        self._identified[step.family, step.identity].append(step)
        self._identified[step.family, None].append(step)
        for generator in step.sources:
            names.add(generator.ref)
            self._types.setdefault(generator.family, generator.declared.type_name)
            self._identified[generator.family, generator.identity].append(step)
        for name in names:
            self._named[name].append(step)

    def identified(self, family: str, identity: str | None) -> Group:
        """On every controller. With no identity: the whole family."""
        return self._identified.get((family, identity)) or Group()

    def may_yield(self, family: str) -> list[Step]:
        return [source for source in self._unexpanded if family in source.kind.yields]

    def find(self, ref: str, holder: Declared) -> Group:
        """On every controller. `holder` is the entry in which the reference stands."""
        type_name, _, name = (part.strip() for part in ref.partition(":"))
        family = family_of(type_name) if type_name in BUILT_IN else type_name
        spelt = f"{family}:{name}" if name else family
        steps = self._named.get(spelt) or Group()
        # The same relative path means another file in another folder, so identity comes first.
        if family in self._types and name and (not steps or steps[0].path is not None):
            try:
                bare = Declared(type_name, name, {}, holder.base, holder.location)
                identity = resource_type(self._types[family]).identity(name, bare)
                steps = self.identified(family, identity) or steps
            except ValueError:
                pass
        if steps or spelt in self._named or spelt in self._stepless:
            return steps
        if name and (sources := self.may_yield(family)):
            return Group(source for source in sources if source.declared is not holder)
        names, by_fold, by_name = self._spellings
        close = [*by_fold.get(fold(spelt), ()), *by_name.get(name or ref, ())]
        advice = suggestion(close[0], close) if close else names.suggestion(ref)
        if not advice and not name:
            advice = "; a reference is written type:name"
        raise JenkinsCmError(f"no resource is declared as '{ref}'{advice}")

    @cached_property
    def _spellings(self) -> tuple[Names, dict[str, list[str]], dict[str, list[str]]]:
        """All references; and by their letters in any case, and by their names without a type."""
        by_fold, by_name = defaultdict(list), defaultdict(list)
        for known in self._named:
            by_fold[fold(known)].append(known)
            by_name[known.partition(":")[2]].append(known)
        return Names(self._named), by_fold, by_name
