"""Asks each type what is live and undeclared, for the report and for pruning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from jenkins_cm.errors import IncompleteDeclaration, JenkinsCmError, Location
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.result import Result, Unmanaged
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import (
    PARTS,
    family_of,
    lists_live,
    matches,
    resource_type,
    type_names,
)
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.run.run_state import Pending, RunState
from jenkins_cm.run.step_turn import StepTurn


def report_unmanaged(run: RunState, result: Result, controller: str) -> list[Unmanaged]:
    """A type that cannot be listed is an error, since its absence would say that all is well."""
    found: list[Unmanaged] = []
    unlisted: dict[str, list[str]] = {}
    if not run.planning:
        run.fleet.controllers[controller].forget()
    search = Search(run, controller)
    for name in search.types():
        try:
            refs = (each.ref for each in search.undeclared(name))
            found += (Unmanaged(ref, controller) for ref in sorted(refs, key=str.lower))
        except JenkinsCmError as error:
            unlisted.setdefault(str(error), []).append(name)
    on = f" on {controller}" if len(run.fleet.document.controllers) > 1 else ""
    # One new user must not be cut from a report for the sake of a hundred plugins.
    counts = Counter(each.ref.partition(":")[0] for each in found)
    found.sort(key=lambda each: counts[each.ref.partition(":")[0]])
    for why, names in unlisted.items():
        result.errors.append(
            f"unmanaged resources{on} cannot be listed for {', '.join(names)}: {why}"
        )
    return found


class Search(Survey):
    """On one controller. With no `kinds` it seeks all."""

    def __init__(
        self,
        run: RunState,
        controller: str,
        kinds: Collection[str] | None = None,
        *,
        own_only: bool = False,
    ) -> None:
        self._run, self._controller, self._kinds = run, controller, kinds
        self.own_only = own_only

    def types(self) -> list[str]:
        """Each after those that it may need."""
        if self._kinds is not None:
            holders = {PARTS.get(kind, kind) for kind in self._kinds}
            return [name for name in type_names() if name in holders]
        return [one for one in filter(lists_live, type_names()) if not resource_type(one).singleton]

    def undeclared(self, type_name: str) -> list[Undeclared]:
        family = family_of(type_name)
        kinds = [family, *(part for part, holder in PARTS.items() if holder == family)]
        if not any(self.seeks(kind) and not self.allows(f"{kind}:*") for kind in kinds):
            return []  # So a login that cannot read them need not.
        turn = StepTurn(self.step(type_name, "", {}), self._run, Pending.NOTHING)
        if gap := turn.gap(family):
            raise IncompleteDeclaration(gap)
        self.jenkins = turn.jenkins
        found = resource_type(type_name).undeclared(turn, self, family)
        return [each for each in found if self.seeks(each.kind) and not self.allows(each.ref)]

    def step(self, type_name: str, name: str, values: Mapping[str, Any]) -> Step:
        """One that no entry stands behind."""
        kind, path = resource_type(type_name), self._run.fleet.document.path
        declared = Declared(type_name, name, values, path.parent, Location(shown(path)))
        identity, relations = kind.identity(name, declared), Relations.model_construct()
        ref = f"{type_name}:{name}"
        step = Step(declared, kind, type_name, identity, ref, self._controller, relations, {}, -1)
        step.index = len(self._run.graph.steps)
        return step

    def seeks(self, kind: str) -> bool:
        return self._kinds is None or kind in self._kinds

    def allows(self, ref: str) -> bool:
        return any(matches(ref, pattern) for pattern in self._run.fleet.document.allowed)

    def wanted(self, path: str, *, itself: bool = False) -> bool:
        return True

    def secret(self, *hint: str) -> None:
        return None

    def file(self, path: str, text: str) -> str:
        return path

    def warn(self, message: str) -> None:
        """What an export would leave out is no news here."""
