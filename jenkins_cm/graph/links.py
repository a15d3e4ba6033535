"""Draws the edges: those that the manifest declares, and those that types and values imply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from jenkins_cm.errors import JenkinsCmError, Problem
from jenkins_cm.graph.order import Edge, ResourceGraph
from jenkins_cm.graph.references import References
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.inputs import OTHER_CONTROLLERS, fact_receivers, facts_read, files_read
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.registry import BUILT_IN, resource_type

_DECLARED = Edge.NEEDED | Edge.FIRM


def link(catalog: Catalog, problems: list[Problem]) -> tuple[ResourceGraph, References]:
    linker = _Linker(catalog, problems)
    linker.draw()
    problems += linker.graph.sort()
    return linker.graph, linker.references


def _near(step: Step, others: Sequence[Step]) -> list[Step]:
    """Those on the step's own controller, and those that run once for all."""
    return [o for o in others if o.controller == step.controller or o.relations.run_once]


class _Linker:
    def __init__(self, catalog: Catalog, problems: list[Problem]) -> None:
        self._catalog, self._problems = catalog, problems
        self.references = References(catalog)
        self._whole: dict[Step, list[Step]] = {}
        self._implicit: dict[tuple[str, str], Step] = {}
        for step in [step for step in catalog.steps if not step.ruled_out]:
            self._find_whole(step)
        self.graph = ResourceGraph(catalog.steps)
        self._makers: dict[Path, list[Step]] = defaultdict(list)
        self._setters: list[tuple[str, Step]] = []
        for step in catalog.steps:
            if step.path is not None and not step.ruled_out:
                self._makers[step.path].append(step)
            if fact := step.kind.sets(step.declared):
                self._setters.append((fact, step))

    def draw(self) -> None:
        for part, wholes in self._whole.items():
            self.graph.connect([part], wholes, _DECLARED if part.kind.pure else Edge.FIRM)
            for whole in wholes:
                self.graph.parts[whole].append(part)
                if part.kind.pure:
                    self.graph.uses[whole].add(part)
        groups: dict[Step, list[Step]] = {generator: [] for generator in self._catalog.generators}
        for step in self._catalog.steps:
            groups.setdefault(step.generator or step, []).append(step)
            if not step.ruled_out:
                self._implied(step)
                self._by_files(step)
                self._by_facts(step)
        for holder, steps in groups.items():
            self._declared(holder, steps)

    def _find_whole(self, part: Step) -> None:
        if (ref := part.kind.whole(part.declared)) is None:
            return
        if ref in BUILT_IN and resource_type(ref).implicit:
            if (part.target, ref) not in self._implicit:
                self._implicit[part.target, ref] = self._add_implicit(ref, part)
            self._whole[part] = [self._implicit[part.target, ref]]
            return
        try:
            wholes = self.references.find(ref, part.declared)
        except JenkinsCmError as error:
            self._problems.append(Problem(part.at(*part.kind.early), f"{part.ref}: {error}"))
            return
        self._whole[part] = list(wholes) if part.relations.run_once else _near(part, wholes)
        if not part.relations.run_once:
            self._whole[part] = [w for w in self._whole[part] if w.controller == part.controller]

    def _add_implicit(self, name: str, part: Step) -> Step:
        kind = resource_type(name)
        declared = Declared(name, name, {}, part.declared.base, part.declared.location)
        relations = Relations.model_construct(delegate_to=part.relations.delegate_to)
        step = Step(declared, kind, name, "", name, part.controller, relations, {}, part.entry)
        step.resource, step.index = step.build({}), len(self._catalog.steps)
        self._catalog.steps.append(step)
        return step

    def _finished(self, sources: Sequence[Step], targets: Sequence[Step]) -> list[Step]:
        """The sources and their wholes, unless the targets are parts of the same."""
        if not self._whole:
            return list(sources)
        own = {whole for target in targets for whole in (target, *self._whole.get(target, ()))}
        wholes = (whole for source in sources for whole in self._whole.get(source, ()))
        return [*sources, *(whole for whole in dict.fromkeys(wholes) if whole not in own)]

    def _order(self, sources: Sequence[Step], targets: Sequence[Step], kind: Edge) -> None:
        self.graph.connect(sources, targets, kind)
        if wholes := self._finished(sources, targets)[len(sources) :]:
            self.graph.connect(wholes, targets, kind & ~Edge.FIRM)

    def _declared(self, holder: Step, steps: list[Step]) -> None:
        for key in ("require", "subscribe", "before", "notify"):
            for number, ref in enumerate(getattr(holder.relations, key)):
                try:
                    found = self.references.find(ref, holder.declared)
                except JenkinsCmError as error:
                    message = f"{holder.ref}: {key}: {error}"
                    self._problems.append(Problem(holder.at(key, number), message))
                    continue
                near = _near(holder, found)
                reach = list(found) if holder.relations.run_once or not near else near
                for others, kind in ((near, _DECLARED), (reach, Edge.FIRM)):
                    pair = (others, steps) if key in ("require", "subscribe") else (steps, others)
                    self._relate(*pair, kind)
                told = reach if holder.relations.run_once else near
                if key == "subscribe":
                    self._notify(told, steps)
                elif key == "notify":
                    self._notify(steps, told)

    def _relate(self, sources: Sequence[Step], targets: Sequence[Step], kind: Edge) -> None:
        """A failure on one controller does not skip what runs once for another."""
        home = {target.controller for target in targets}
        local = [s for s in sources if s.controller in home or s.relations.run_once]
        self._order(local if kind & Edge.NEEDED else sources, targets, kind)

    def _notify(self, sources: Sequence[Step], targets: Sequence[Step]) -> None:
        listeners = [step for step in targets if step.kind.refreshable and not step.ruled_out]
        for source in sources if listeners else ():
            # A part that only yields content changes when its whole does.
            for sender in self._whole.get(source, [source]) if source.kind.pure else [source]:
                self.graph.notifies[sender].update(listeners)

    def _implied(self, step: Step) -> None:
        held = False
        for each in step.kind.links(step.declared):
            others = self._linked(step, each)
            if not others or (each.kind == "inside" and held):
                continue
            if each.kind == "inside":
                held = True
                self._inside(step, others)
            elif each.kind == "before":
                self._order([step], others, Edge.ORDER)
            else:
                self._order(others, [step], Edge.NEEDED if each.kind == "needs" else Edge.ORDER)
        if step.kind.needs_controller and not step.kind.implicit and step not in self._whole:
            first = [whole for whole in self._implicit.values() if whole.target == step.target]
            self.graph.connect(first, [step], Edge.ORDER)

    def _linked(self, step: Step, each: Link) -> list[Step]:
        found = self.references.identified(each.family, each.identity)
        others = [other for other in found if other is not step and not other.ruled_out]
        if step.kind.needs_controller:
            others = [o for o in others if o.target == step.target or not o.kind.needs_controller]
        return _near(step, others) or [o for o in others if o.target == step.target or o.path]

    def _inside(self, step: Step, holders: list[Step]) -> None:
        for holder in holders:
            if not holder.declared.absent:
                self.graph.connect([holder], [step], _DECLARED)
            elif step.declared.absent or holder.when is not None or step.when is not None:
                self.graph.connect([step], [holder], _DECLARED)
            else:
                where = holder.declared.location
                message = f"{step.ref} lies inside {holder.ref}, which {where} declares absent"
                self._problems.append(Problem(step.declared.location, message))

    def _by_files(self, step: Step) -> None:
        if not self._makers:
            return
        for path in files_read(step, self._catalog):
            holder = next((each for each in (path, *path.parents) if each in self._makers), None)
            # A folder that is read in whole also waits for what is made inside it.
            inside = [each for each in self._makers if path in each.parents and step.path]
            for each in filter(None, [holder, *inside]):
                makers = [maker for maker in self._makers[each] if maker is not step]
                self.graph.connect(_near(step, makers) or makers, [step], Edge.NEEDED)

    def _by_facts(self, step: Step) -> None:
        names = facts_read(step, self._catalog) if self._setters else set()
        for name in names:
            mine = name != OTHER_CONTROLLERS
            setters = [
                setter
                for fact, setter in self._setters
                if setter.entry != step.entry
                and (not mine or (fact in (name, ANY_FACT) or name == ANY_FACT))
                and (not mine or step.controller in fact_receivers(setter, self._catalog.selected))
            ]
            earlier = [setter for setter in setters if setter.entry < step.entry]
            known = name in self._catalog.document.variables[step.controller]
            if mine and name != ANY_FACT and not earlier and not known:
                earlier = [s for s in setters if s.kind.sets(s.declared) == name] or setters
            self.graph.uses[step].update(earlier)
            for setter, needed in self._needs(step, earlier, name):
                self.graph.connect([setter], [step], Edge.NEEDED if needed else Edge.ORDER)

    @staticmethod
    def _needs(step: Step, setters: list[Step], name: str) -> Iterator[tuple[Step, bool]]:
        """A controller that is down fails alone, so only a sure dependency passes a failure on."""
        for setter in setters:
            sure = name not in (ANY_FACT, OTHER_CONTROLLERS)
            yield setter, sure and bool(_near(step, [setter]))
