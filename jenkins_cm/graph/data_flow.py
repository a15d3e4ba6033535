"""The edges that values imply: a reader follows whatever makes its file or sets its fact."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from pathlib import Path

from jenkins_cm.graph.group import Group
from jenkins_cm.graph.order import Edge, ResourceGraph
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.inputs import OTHER_CONTROLLERS, fact_receivers, facts_read, files_read
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.steps import Step


class DataFlow:
    def __init__(self, catalog: Catalog, graph: ResourceGraph) -> None:
        self._catalog, self._graph = catalog, graph
        self._makers: dict[Path, Group] = defaultdict(Group)
        self._makers_inside: dict[Path, list[Step]] = defaultdict(list)
        self._setters = Group()
        self._received: dict[tuple[str, str], Group] = defaultdict(Group)
        """By controller and name. `ANY_FACT` has the setters whose names only the run tells."""
        self._last_item: dict[tuple[int, str], Step] = {}
        for step in catalog.steps:
            if step.path is not None and not step.ruled_out:
                self._makers[step.path].append(step)
                for folder in step.path.parents:
                    self._makers_inside[folder].append(step)
            if fact := step.kind.sets(step.declared):
                self._setters.append(step)
                for controller in fact_receivers(step, catalog.selected):
                    self._received[controller, fact].append(step)
        for setters in (self._setters, *self._received.values()):
            setters.sort(key=_entry)

    def connect(self, step: Step) -> None:
        """Call it for the steps in their order."""
        if self._makers:
            for path in files_read(step, self._catalog):
                self._after_makers(step, path)
        if self._setters:
            for name in facts_read(step, self._catalog):
                self._after_setters(step, name)

    def _after_makers(self, step: Step, path: Path) -> None:
        holder = next((each for each in (path, *path.parents) if each in self._makers), None)
        makers = [self._makers[holder]] if holder else []
        if step.path:
            # A folder that is copied also waits for what is made inside it.
            inside = dict.fromkeys(maker.path for maker in self._makers_inside.get(path, ()))
            makers += [self._makers[each] for each in inside if each]
        for alike in makers:
            others = alike.without(step)
            self._graph.connect(others.near(step) or others, [step], Edge.NEEDED)

    def _after_setters(self, step: Step, name: str) -> None:
        sure = name not in (ANY_FACT, OTHER_CONTROLLERS)
        for setters in self._setters_of(step, name) if sure else self._possible_setters(step, name):
            self._graph.uses[step].append(setters)
            # A controller that is down fails alone, so only a sure dependency passes a failure on.
            needed = setters.near(step) if sure else Group()
            if needed is not setters:
                self._graph.connect(setters, [step], Edge.ORDER)
            self._graph.connect(needed, [step], Edge.NEEDED)
        if name == step.kind.sets(step.declared):
            # A loop that builds on its own fact takes its items in turn, even under --parallel.
            if previous := self._last_item.get((step.entry, step.controller)):
                self._graph.connect([previous], [step], Edge.ORDER)
            self._last_item[step.entry, step.controller] = step

    def _setters_of(self, step: Step, name: str) -> list[Group]:
        """The earlier ones; the later ones if there is no other way to have a value."""
        kinds = [self._received.get((step.controller, key)) or Group() for key in (name, ANY_FACT)]
        earlier = [part for setters in kinds for part in _before(step, setters)]
        if earlier or name in step.bindings.among(
            self._catalog.document.variables[step.controller]
        ):
            return earlier
        for setters in kinds:
            if setters and setters[-1].entry != step.entry:
                own = step.entry if setters[0].entry == step.entry else None
                return [_of_other_entries(setters, own)]
        return []

    def _possible_setters(self, step: Step, name: str) -> list[Group]:
        setters, selected = self._setters, self._catalog.selected
        if name != OTHER_CONTROLLERS:
            own = step.controller
            setters = setters.where(("for", own), lambda s: own in fact_receivers(s, selected))
        return _before(step, setters)


def _entry(step: Step) -> int:
    return step.entry


def _before(step: Step, setters: Group) -> list[Group]:
    return list(setters.first(bisect_left(setters, step.entry, key=_entry)))


def _of_other_entries(setters: Group, entry: int | None) -> Group:
    return setters.where(("not of", entry), lambda setter: setter.entry != entry)
