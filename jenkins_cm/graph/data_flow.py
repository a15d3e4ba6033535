"""The edges that values imply: a reader follows whatever makes its file or sets its fact."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from jenkins_cm.graph.order import Edge, ResourceGraph
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.inputs import OTHER_CONTROLLERS, fact_receivers, facts_read, files_read
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.steps import Step


def near(step: Step, others: Sequence[Step]) -> list[Step]:
    """Those on the step's own controller, and those that run once for all."""
    return [o for o in others if o.controller == step.controller or o.relations.run_once]


class DataFlow:
    def __init__(self, catalog: Catalog, graph: ResourceGraph) -> None:
        self._catalog, self._graph = catalog, graph
        self._makers: dict[Path, list[Step]] = defaultdict(list)
        self._makers_inside: dict[Path, list[Step]] = defaultdict(list)
        self._setters: list[Step] = []
        self._received: dict[tuple[str, str], list[Step]] = defaultdict(list)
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
            others = [maker for maker in alike if maker is not step]
            self._graph.connect(near(step, others) or others, [step], Edge.NEEDED)

    def _after_setters(self, step: Step, name: str) -> None:
        sure = name not in (ANY_FACT, OTHER_CONTROLLERS)
        setters = self._setters_of(step, name) if sure else self._possible_setters(step, name)
        self._graph.uses[step].update(setters)
        # A controller that is down fails alone, so only a sure dependency passes a failure on.
        self._graph.connect(setters, [step], Edge.ORDER)
        if sure:
            self._graph.connect(near(step, setters), [step], Edge.NEEDED)
        if name == step.kind.sets(step.declared):
            # A loop that builds on its own fact takes its items in turn, even under --parallel.
            if previous := self._last_item.get((step.entry, step.controller)):
                self._graph.connect([previous], [step], Edge.ORDER)
            self._last_item[step.entry, step.controller] = step

    def _setters_of(self, step: Step, name: str) -> list[Step]:
        """The earlier ones; the later ones if there is no other way to have a value."""
        named, unnamed = (
            [s for s in self._received.get((step.controller, key), ()) if s.entry != step.entry]
            for key in (name, ANY_FACT)
        )
        earlier = [setter for setter in (*named, *unnamed) if setter.entry < step.entry]
        if earlier or name in step.bindings.among(
            self._catalog.document.variables[step.controller]
        ):
            return earlier
        return named or unnamed

    def _possible_setters(self, step: Step, name: str) -> list[Step]:
        earlier = [setter for setter in self._setters if setter.entry < step.entry]
        if name == OTHER_CONTROLLERS:
            return earlier
        return [s for s in earlier if step.controller in fact_receivers(s, self._catalog.selected)]
