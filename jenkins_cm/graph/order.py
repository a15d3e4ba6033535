"""The resource graph: its edges, its cycles and the order that it gives."""

from __future__ import annotations

import enum
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from jenkins_cm.errors import Problem
from jenkins_cm.graph.group import Group
from jenkins_cm.manifest.steps import Step

# Past this many edges between two groups, they meet at one junction.
MANY_EDGES = 200
_FEW_STEPS = 8


class Edge(enum.IntFlag):
    ORDER = 0
    NEEDED = 1
    """A failure of the source skips the target."""
    FIRM = 2
    """A cycle through it is an error. Any other edge gives way."""


@dataclass(slots=True, eq=False)
class Audience:
    """The steps that a change refreshes. All the senders of one group share the one object."""

    groups: list[Group]


@dataclass(slots=True)
class _Fan:
    """The edges of one kind on one side of a group."""

    group: Sequence[Step]
    edges: int = 0
    junction: int | None = None


class ResourceGraph:
    """Nodes are the indexes of steps. A negative node is a junction, which does nothing.

    Importing networkx takes a tenth of a short run, so only a cycle calls for it.
    """

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.before: dict[int, dict[int, Edge]] = {node: {} for node in range(len(steps))}
        """For each node: those that go directly before it, each with the kind of its edge."""
        self.after: dict[int, dict[int, Edge]] = {node: {} for node in self.before}
        self.notifies: dict[Step, list[Audience]] = defaultdict(list)
        self.parts: dict[Step, list[Step]] = defaultdict(list)
        self.uses: dict[Step, list[Sequence[Step]]] = defaultdict(list)
        """The steps whose values each step reads."""
        self.order: list[int] = []
        self._junctions = 0
        self._fans: dict[tuple[int, bool, Edge], _Fan] = {}
        self._shortcuts: dict[int, Edge] = {}
        """The junctions that single steps share, with the kind of their edges."""

    def connect(self, sources: Sequence[Step], targets: Sequence[Step], kind: Edge) -> None:
        if not (pairs := len(sources) * len(targets)):
            return
        if pairs == 1:
            self._join([sources[0].index], [targets[0].index], kind)
        elif pairs > MANY_EDGES and min(len(sources), len(targets)) > 1:
            junction = self._junction()
            self._join(self._ends(sources, kind, leading=True), [junction], kind)
            self._join([junction], self._ends(targets, kind, leading=False), kind)
        else:
            first = self._ends(sources, kind, leading=True)
            self._join(first, self._ends(targets, kind, leading=False), kind)

    def _ends(self, steps: Sequence[Step], kind: Edge, *, leading: bool) -> list[int]:
        """Their nodes; or one junction for all, if this very group has been connected often."""
        if len(steps) > _FEW_STEPS and isinstance(steps, Group):
            fan = self._fans.setdefault((id(steps), leading, kind), _Fan(steps))
            if fan.junction is None and fan.edges > MANY_EDGES:
                fan.junction = self._junction()
                self._shortcuts[fan.junction] = kind
                own, junction = [step.index for step in steps], [fan.junction]
                self._join(*((own, junction) if leading else (junction, own)), kind)
            if fan.junction is not None:
                return [fan.junction]
            fan.edges += len(steps)
        return [step.index for step in steps]

    def _junction(self) -> int:
        self._junctions += 1
        self.before[-self._junctions], self.after[-self._junctions] = {}, {}
        return -self._junctions

    def _join(self, first: Iterable[int], then: Sequence[int], kind: Edge) -> None:
        for source in first:
            for target in then:
                if source != target or kind & Edge.FIRM:
                    old = self.after[source].get(target)
                    both = kind if old is None else kind | old
                    self.after[source][target] = self.before[target][source] = both

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(source, target) for source, then in self.after.items() for target in then]

    def needed_by(self, node: int) -> list[int]:
        return [other for other, kind in self.before[node].items() if Edge.NEEDED in kind]

    def dependents(self, steps: Iterable[Step]) -> set[Step]:
        """All that a failure of these would skip."""

        def needing(node: int) -> list[int]:
            return [other for other, kind in self.after[node].items() if Edge.NEEDED in kind]

        found = reached(needing, [step.index for step in steps])
        return {self.steps[node] for node in found if node >= 0}

    def directly_follows(self, step: Step, first: Step) -> bool:
        """Whether `step` waits for `first`, and for nothing that `first` does not wait for."""
        before = self._before(step.index)
        others = before - {first.index}
        return first.index in before and others <= reached(self.before.__getitem__, [first.index])

    def _before(self, node: int) -> set[int]:
        groups = (self._before(n) if n in self._shortcuts else [n] for n in self.before[node])
        return {other for group in groups for other in group}

    def sort(self) -> list[Problem]:
        """Settle the order: the manifest's, where the edges allow. Gives the cycles."""
        if len(order := self._sorted()) == len(self.before):
            self.order = order
            return []
        import networkx as nx

        network: nx.DiGraph[int] = nx.DiGraph(self.edges)
        knots = list(nx.strongly_connected_components(network))
        tied = (node for nodes in knots if len(nodes) > 1 for node in nodes)
        if shortcuts := sorted(self._shortcuts.keys() & tied):
            for junction in shortcuts:
                self._dissolve(junction)
            return self.sort()
        problems = []
        for nodes in knots:
            if len(nodes) > 1 or min(nodes) in self.after[min(nodes)]:
                problems += self._untie(nodes)
        return problems or self.sort()

    def _sorted(self) -> list[int]:
        """Less the nodes that are in a cycle, or behind one."""
        waits = {node: len(first) for node, first in self.before.items()}
        ready = sorted((self._position(node), node) for node in waits if not waits[node])
        order = []
        while ready:
            order.append(node := heapq.heappop(ready)[1])
            for other in self.after[node]:
                waits[other] -= 1
                if not waits[other]:
                    heapq.heappush(ready, (self._position(other), other))
        return order

    def _dissolve(self, junction: int) -> None:
        """In a cycle, each of the edges that it stands for must be able to give way alone."""
        first, then = list(self.before[junction]), list(self.after[junction])
        for source, target in (*product(first, [junction]), *product([junction], then)):
            self._cut(source, target)
        del self.before[junction], self.after[junction]
        self._join(first, then, self._shortcuts.pop(junction))

    def _cut(self, source: int, target: int) -> None:
        del self.after[source][target], self.before[target][source]

    def _position(self, node: int) -> tuple[int, int]:
        return self.steps[node].position if node >= 0 else (node, node)

    def ahead_of(self, sources: Sequence[Step]) -> set[int]:
        """The first of these sources, and all that precedes them and waits for none of them."""
        waiting = reached(self.after.__getitem__, [step.index for step in sources])
        first = {step.index for step in sources} - waiting
        last = max(place for place, node in enumerate(self.order) if node in first)
        return set(self.order[: last + 1]) - waiting

    def _untie(self, nodes: set[int]) -> list[Problem]:
        import networkx as nx

        inside = [(a, b) for a in sorted(nodes) for b in self.after[a] if b in nodes]
        knot: nx.DiGraph[int] = nx.DiGraph(inside)
        weak = sorted((a, b) for a, b in knot.edges if Edge.FIRM not in self.after[a][b])
        knot.remove_edges_from(weak)
        if not nx.is_directed_acyclic_graph(knot):
            return [self._cycle([edge[0] for edge in nx.find_cycle(knot, sorted(nodes))])]
        for source, target in weak:
            if nx.has_path(knot, target, source):
                self._cut(source, target)
            else:
                knot.add_edge(source, target)
        return []

    def _cycle(self, nodes: list[int]) -> Problem:
        steps = [self.steps[node] for node in nodes if node >= 0]
        start = min(range(len(steps)), key=lambda position: steps[position].index)
        steps = steps[start:] + steps[: start + 1]
        path = " -> ".join(step.ref for step in steps)
        places = ", ".join(dict.fromkeys(str(step.declared.location) for step in steps))
        message = (
            f"dependency cycle, in which each resource must come before the next: {path} (see "
            f"{places})"
        )
        return Problem(steps[0].declared.location, message)


def reached(neighbours: Callable[[int], Iterable[int]], starts: Iterable[int]) -> set[int]:
    """The nodes that are one edge or more away."""
    found: set[int] = set()
    waiting = list(starts)
    while waiting:
        new = [node for node in neighbours(waiting.pop()) if node not in found]
        found.update(new)
        waiting += new
    return found
