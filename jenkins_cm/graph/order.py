"""The resource graph: its edges, its cycles and the order that it gives."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import networkx as nx

from jenkins_cm.errors import Problem
from jenkins_cm.manifest.steps import Step

# Past this many edges between two groups, they meet at one junction.
_MANY_EDGES = 200


class Edge(enum.IntFlag):
    ORDER = 0
    NEEDED = 1
    """A failure of the source skips the target."""
    FIRM = 2
    """A cycle through it is an error. Any other edge gives way."""


class ResourceGraph:
    """Nodes are the indexes of steps. A negative node is a junction, which does nothing."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.edges: nx.DiGraph[int] = nx.DiGraph()
        self.edges.add_nodes_from(range(len(steps)))
        self.notifies: dict[Step, set[Step]] = defaultdict(set)
        self.parts: dict[Step, list[Step]] = defaultdict(list)
        self.uses: dict[Step, set[Step]] = defaultdict(set)
        """The steps whose values each step reads."""
        self.order: list[int] = []
        self._junctions = 0

    def connect(self, sources: Sequence[Step], targets: Sequence[Step], kind: Edge) -> None:
        first, then = [step.index for step in sources], [step.index for step in targets]
        if min(len(first), len(then)) > 1 and len(first) * len(then) > _MANY_EDGES:
            self._junctions += 1
            self._join(first, [-self._junctions], kind)
            first = [-self._junctions]
        self._join(first, then, kind)

    def _join(self, first: Iterable[int], then: Sequence[int], kind: Edge) -> None:
        for source in first:
            for target in then:
                if source != target or kind & Edge.FIRM:
                    old = self.edges.get_edge_data(source, target)
                    self.edges.add_edge(source, target, kind=kind | old["kind"] if old else kind)

    def needed_by(self, node: int) -> list[int]:
        return [
            other for other, edge in self.edges.pred[node].items() if edge["kind"] & Edge.NEEDED
        ]

    def directly_follows(self, step: Step, first: Step) -> bool:
        """Whether `step` waits for `first`, and for nothing that `first` does not wait for."""
        before = set(self.edges.pred[step.index])
        others = before - {first.index}
        return first.index in before and others <= nx.ancestors(self.edges, first.index)

    def sort(self) -> list[Problem]:
        """Settle the order: the manifest's, where the edges allow. Gives the cycles."""
        try:
            self.order = list(nx.lexicographical_topological_sort(self.edges, self._position))
            return []
        except nx.NetworkXUnfeasible:
            knots = list(nx.strongly_connected_components(self.edges))
        problems = []
        for nodes in knots:
            if len(nodes) > 1 or self.edges.has_edge(min(nodes), min(nodes)):
                problems += self._untie(nodes)
        return problems or self.sort()

    def _position(self, node: int) -> tuple[int, int]:
        return self.steps[node].position if node >= 0 else (node, node)

    def ahead_of(self, sources: Sequence[Step]) -> set[int]:
        """The first of these sources, and all that precedes them and waits for none of them."""
        waiting = {node for step in sources for node in nx.descendants(self.edges, step.index)}
        first = {step.index for step in sources} - waiting
        last = max(place for place, node in enumerate(self.order) if node in first)
        return set(self.order[: last + 1]) - waiting

    def _untie(self, nodes: set[int]) -> list[Problem]:
        knot: nx.DiGraph[int] = nx.DiGraph(self.edges.subgraph(nodes))
        weak = sorted(
            (a, b) for a, b, edge in knot.edges(data=True) if not edge["kind"] & Edge.FIRM
        )
        knot.remove_edges_from(weak)
        if not nx.is_directed_acyclic_graph(knot):
            return [self._cycle([edge[0] for edge in nx.find_cycle(knot, sorted(nodes))])]
        for source, target in weak:
            if nx.has_path(knot, target, source):
                self.edges.remove_edge(source, target)
            else:
                knot.add_edge(source, target)
        return []

    def _cycle(self, nodes: list[int]) -> Problem:
        steps = [self.steps[node] for node in nodes if node >= 0]
        start = min(range(len(steps)), key=lambda position: steps[position].index)
        steps = steps[start:] + steps[: start + 1]
        path = " -> ".join(step.ref for step in steps)
        places = ", ".join(dict.fromkeys(str(a.declared.location) for a, _ in pairwise(steps)))
        message = f"these must each go before the next, which is a cycle: {path} (see {places})"
        return Problem(steps[0].declared.location, message)
