"""Gives each node of the graph its turn: controllers side by side, and within one what may be."""

from __future__ import annotations

import heapq
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from jenkins_cm.graph.order import ResourceGraph

DEFAULT_PARALLEL = 8


@dataclass(slots=True)
class _Lane:
    """The turns of one controller."""

    ready: list[int] = field(default_factory=list)
    workers: int = 0


def walk(graph: ResourceGraph, visit: Callable[[int], None], parallel: int | None) -> None:
    """Call `visit` for each node after all that go before it.

    With no `parallel`, steps of `ordered` types also keep their place in the manifest.
    """
    _Walk(graph, visit, parallel).run()


class _Walk:
    def __init__(
        self, graph: ResourceGraph, visit: Callable[[int], None], parallel: int | None
    ) -> None:
        self._graph, self._visit = graph, visit
        self._limit = parallel or DEFAULT_PARALLEL
        self._place = {node: place for place, node in enumerate(graph.order)}
        self._then = {node: list(graph.after[node]) for node in graph.order}
        self._waits = {node: len(first) for node, first in graph.before.items()}
        self._keep_order({"alone"} if parallel else {"alone", "ordered"})
        self._lanes: dict[str, _Lane] = defaultdict(_Lane)
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._left = len(graph.order)
        self._crash: BaseException | None = None

    def _keep_order(self, barriers: set[str]) -> None:
        """A barrier waits for all before it on its controller, and all after it wait for it.

        One that runs once stands in the order of every controller.
        """
        lanes = {step.controller for step in self._graph.steps}
        last: dict[str, int] = {}
        since: dict[str, list[int]] = defaultdict(list)
        for node in (node for node in self._graph.order if node >= 0):
            step = self._graph.steps[node]
            lane = step.controller
            # What a JCasC file lists stays in that order on the controller.
            if step.kind.concurrency in barriers or (step.from_casc and "ordered" in barriers):
                first = []
                for each in lanes if step.relations.run_once else [lane]:
                    first += since.pop(each, [last[each]] if each in last else [])
                    last[each] = node
            else:
                first = [last[lane]] if lane in last else []
                since[lane].append(node)
            for other in first:
                self._then[other].append(node)
            self._waits[node] += len(first)

    def run(self) -> None:
        if not self._left:
            return
        with self._lock:
            self._release([node for node in self._graph.order if not self._waits[node]], None)
        self._done.wait()
        if self._crash is not None:
            raise self._crash

    def _release(self, nodes: list[int], own: _Lane | None) -> None:
        for node in nodes:
            lane = self._lanes[self._graph.steps[node].controller if node >= 0 else ""]
            heapq.heappush(lane.ready, self._place[node])
            # The worker that is releasing these takes the first of its own lane.
            if lane.workers < self._limit and (lane is not own or len(lane.ready) > 1):
                lane.workers += 1
                threading.Thread(target=self._work, args=(lane,), daemon=True).start()

    def _work(self, lane: _Lane) -> None:
        node = None
        try:
            while (node := self._next(lane, node)) is not None:
                self._visit(node)
        except BaseException as error:
            self._crash = error
            self._done.set()

    def _next(self, lane: _Lane, finished: int | None) -> int | None:
        with self._lock:
            if finished is not None:
                released = []
                for other in self._then[finished]:
                    self._waits[other] -= 1
                    if not self._waits[other]:
                        released.append(other)
                self._release(released, lane)
                self._left -= 1
                if not self._left:
                    self._done.set()
            if not lane.ready or self._crash is not None:
                lane.workers -= 1
                return None
            return self._graph.order[heapq.heappop(lane.ready)]
