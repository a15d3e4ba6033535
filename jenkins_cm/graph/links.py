"""Draws the edges: those that the manifest declares, and those that types imply."""

from __future__ import annotations

from jenkins_cm.errors import JenkinsCmError, Problem
from jenkins_cm.graph.data_flow import DataFlow
from jenkins_cm.graph.group import Group
from jenkins_cm.graph.order import Audience, Edge, ResourceGraph
from jenkins_cm.graph.references import References
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.settings import REFERENCES, Relations
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.registry import BUILT_IN, resource_type

_DECLARED = Edge.NEEDED | Edge.FIRM


def link(catalog: Catalog, problems: list[Problem]) -> tuple[ResourceGraph, References]:
    linker = _Linker(catalog, problems)
    linker.draw()
    problems += linker.graph.sort()
    return linker.graph, linker.references


def _apart(first: Step, second: Step) -> bool:
    here, there = first.relations.only_on, second.relations.only_on
    return here is not None and there is not None and set(here).isdisjoint(there)


class _Linker:
    def __init__(self, catalog: Catalog, problems: list[Problem]) -> None:
        self._catalog, self._problems = catalog, problems
        self.references = References(catalog)
        self._whole: dict[Step, list[Step]] = {}
        self._implicit: dict[tuple[str, str], Step] = {}
        self._added = {
            (step.target, step.ref): step for step in catalog.steps if step.kind.implicit
        }
        self._placed: set[int] = set()
        """The entries of parts that found their whole on some controller, or have no need to."""
        for step in [step for step in catalog.steps if not step.ruled_out]:
            self._find_whole(step)
        self._check_placed()
        self.graph = ResourceGraph(catalog.steps)
        self._flow = DataFlow(catalog, self.graph)

    def draw(self) -> None:
        for part, wholes in self._whole.items():
            self.graph.connect([part], wholes, _DECLARED if part.kind.pure else Edge.FIRM)
            for whole in wholes:
                self.graph.parts[whole].append(part)
                if part.kind.pure:
                    self.graph.uses[whole].append([part])
        groups = {generator: Group() for generator in self._catalog.generators}
        for step in self._catalog.steps:
            groups.setdefault([step, *step.sources][-1], Group()).append(step)
            if not step.ruled_out:
                self._implied(step)
                self._flow.connect(step)
        for holder, steps in groups.items():
            self._declared(holder, steps, holder.relations)
        for step in self._catalog.steps:
            if step.own_relations:
                self._declared(step, Group([step]), step.own_relations)

    def _find_whole(self, part: Step) -> None:
        if (ref := part.kind.aggregate(part.declared)) is None:
            return
        if ref in BUILT_IN and resource_type(ref).implicit:
            if (part.target, ref) not in self._implicit:
                added = self._added.get((part.target, ref))
                self._implicit[part.target, ref] = added or self._add_implicit(ref, part)
            self._whole[part] = [self._implicit[part.target, ref]]
            return
        try:
            wholes = self.references.find(ref, part.declared)
        except JenkinsCmError as error:
            self._problems.append(
                Problem(part.at(*part.kind.static_attributes), f"{part.ref}: {error}")
            )
            return
        own = [w for w in wholes if part.relations.run_once or w.controller == part.controller]
        self._whole[part] = own
        if own or not wholes:
            self._placed.add(part.entry)
        if part.kind.pure and part.relations.noop and not all(w.relations.noop for w in own):
            message = f"{part.ref}: set noop on {ref} instead, since that is written in one piece"
            self._problems.append(Problem(part.at("noop"), message))

    def _check_placed(self) -> None:
        for part in self._whole:
            if part.kind.pure and part.entry not in self._placed:
                whole = part.kind.aggregate(part.declared)
                message = (
                    f"{part.ref}: {whole} is not applied for this controller; add run_once: true"
                )
                self._problems.append(Problem(part.declared.location, message))

    def _add_implicit(self, name: str, part: Step) -> Step:
        kind = resource_type(name)
        declared = Declared(name, name, {}, part.declared.base, part.declared.location)
        relations = Relations.model_construct(delegate_to=part.relations.delegate_to)
        step = Step(declared, kind, name, "", name, part.controller, relations, {}, part.entry)
        step.resource, step.index = step.build({}), len(self._catalog.steps)
        self._catalog.steps.append(step)
        return step

    def _wholes(self, steps: Group) -> Group:
        wholes = (whole for step in steps for whole in self._whole.get(step, ()))
        return steps.once("wholes", lambda: Group(dict.fromkeys(wholes)))

    def _order(self, sources: Group, targets: Group, kind: Edge) -> None:
        """The sources' wholes go first too, unless the targets are parts of the same."""
        self.graph.connect(sources, targets, kind)
        if self._whole and (wholes := self._wholes(sources)):
            own = targets.once("and wholes", lambda: {*targets, *self._wholes(targets)})
            if not own.isdisjoint(wholes):
                wholes = Group(whole for whole in wholes if whole not in own)
            self.graph.connect(wholes, targets, kind & ~Edge.FIRM)

    def _declared(self, holder: Step, steps: Group, relations: Relations) -> None:
        for key in REFERENCES:
            for number, ref in enumerate(getattr(relations, key)):
                try:
                    found = self.references.find(ref, holder.holder_of(ref))
                    self._reference(holder, steps, key, found)
                except JenkinsCmError as error:
                    message = f"{holder.ref}: {key}: {error}"
                    self._problems.append(Problem(holder.at(key, number), message))

    def _reference(self, holder: Step, steps: Group, key: str, found: Group) -> None:
        def ends(others: Group) -> tuple[Group, Group]:
            return (others, steps) if key in ("require", "subscribe") else (steps, others)

        close, once = found.near(holder), holder.relations.run_once
        self._relate(*ends(close), _DECLARED)
        # What lies on other controllers gives order alone.
        self._relate(*ends(found if once or not close else close), Edge.FIRM)
        if key in ("subscribe", "notify"):
            self._notify(*ends(found if once else close))
            if found and not once and not close and all(_apart(holder, s) for s in found):
                raise JenkinsCmError(
                    f"only_on puts it on other controllers than {found[0].ref}, so the refresh "
                    "would never arrive; give one of them run_once: true"
                )

    def _relate(self, sources: Group, targets: Group, kind: Edge) -> None:
        """A failure on one controller does not skip what runs once for another."""
        if kind & Edge.NEEDED:
            home = targets.once("home", lambda: frozenset(step.controller for step in targets))
            sources = sources.where(home, lambda s: s.controller in home or s.relations.run_once)
        self._order(sources, targets, kind)

    def _notify(self, sources: Group, targets: Group) -> None:
        listeners = targets.where("listeners", lambda s: s.kind.refreshable and not s.ruled_out)
        if not sources or not listeners:
            return
        audience = sources.once("audience", lambda: self._audience(sources))
        audience.groups.append(listeners)

    def _audience(self, sources: Group) -> Audience:
        audience = Audience([])
        for source in sources:
            # A part that only yields content changes when its whole does.
            for sender in self._whole.get(source, [source]) if source.kind.pure else [source]:
                self.graph.notifies[sender].append(audience)
        return audience

    def _implied(self, step: Step) -> None:
        held, links = False, list(step.kind.links(step.declared))
        for family in {step.family, *(each.family for each in links if each.kind != "before")}:
            sources = (s for s in self.references.may_yield(family) if s.target == step.target)
            self.graph.connect([s for s in sources if s is not step], [step], Edge.ORDER)
        for each in links:
            others = self._linked(step, each)
            if not others or (each.kind == "inside" and held):
                continue
            if each.kind == "inside":
                held = True
                self._inside(step, others)
            elif each.kind == "before":
                self._order(Group([step]), others, Edge.ORDER)
            else:
                kind = Edge.NEEDED if each.kind == "needs" else Edge.ORDER
                self._order(others, Group([step]), kind)
        waits = step.kind.needs_controller and not self._catalog.document.in_order
        if waits and not step.kind.implicit and step not in self._whole:
            first = [whole for whole in self._implicit.values() if whole.target == step.target]
            self.graph.connect(first, [step], Edge.ORDER)

    def _linked(self, step: Step, each: Link) -> Group:
        if not (found := self.references.identified(each.family, each.identity)):
            return found
        target, anywhere = step.target, not step.kind.needs_controller
        others = found.where(
            ("linked", target, anywhere),
            lambda o: (
                not o.ruled_out and (anywhere or o.target == target or not o.kind.needs_controller)
            ),
        ).without(step)
        return others.near(step) or others.where(
            ("at", target), lambda o: o.target == target or o.path
        )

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
