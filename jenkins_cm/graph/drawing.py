"""The graph as DOT or Mermaid. An arrow means "goes before"; a dashed one also refreshes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product

from jenkins_cm.graph.group import Group
from jenkins_cm.graph.order import MANY_EDGES, Audience, ResourceGraph
from jenkins_cm.printable import printable


def as_dot(graph: ResourceGraph, controllers: Collection[str]) -> str:
    lines = ["digraph resources {", "  rankdir=LR;", "  node [shape=box];"]
    labels, arrows = _drawn(graph, controllers)
    for node, label in labels.items():
        text = label.replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'  {_id(node)} [label="{text}"{"" if label else ", shape=point"}];')
    for source, target, refresh in arrows:
        style = ' [style=dashed, label="refresh"]' if refresh else ""
        lines.append(f"  {_id(source)} -> {_id(target)}{style};")
    return "\n".join([*lines, "}"])


def as_mermaid(graph: ResourceGraph, controllers: Collection[str]) -> str:
    lines = ["flowchart LR"]
    labels, arrows = _drawn(graph, controllers)
    for node, label in labels.items():
        text = "".join(f"#{ord(c)};" if c in '"#&<>`\\' else c for c in label)
        lines.append(f'  {_id(node)}["{text or " "}"]')
    for source, target, refresh in arrows:
        lines.append(f"  {_id(source)} {'-. refresh .->' if refresh else '-->'} {_id(target)}")
    return "\n".join(lines)


def as_json(graph: ResourceGraph, controllers: Collection[str]) -> str:
    labels, arrows = _drawn(graph, controllers)
    steps = {node: graph.steps[node] if node >= 0 else None for node in labels}
    nodes = [
        {"id": _id(node), "ref": step and step.ref, "controller": step and step.controller}
        for node, step in steps.items()
    ]
    edges = [{"from": _id(a), "to": _id(b), "refresh": r} for a, b, r in arrows]
    return json.dumps({"version": 1, "nodes": nodes, "edges": edges}, indent=1)


def _id(node: int) -> str:
    return f"r{node}" if node >= 0 else f"j{-node}"


def _drawn(
    graph: ResourceGraph, controllers: Collection[str]
) -> tuple[dict[int, str], list[tuple[int, int, bool]]]:
    """The label of each node, and the arrows."""
    refreshes = set(_refreshes(graph))
    junctions = (*graph.order, *sorted({target for _, target in refreshes}, reverse=True))
    labels = {node: "" for node in junctions if node < 0}
    for step in (step for step in graph.steps if step.controller in controllers):
        where = f" @ {step.controller}" if len(controllers) > 1 else ""
        labels[step.index] = printable(step.ref + where)
    arrows = sorted({*graph.edges, *refreshes})
    return labels, [(a, b, (a, b) in refreshes) for a, b in arrows if a in labels and b in labels]


def _refreshes(graph: ResourceGraph) -> Iterator[tuple[int, int]]:
    """Where many steps refresh many, they meet at a junction, as they do for their order."""
    senders: dict[Audience, list[int]] = defaultdict(list)
    for step, audiences in graph.notifies.items():
        for audience in audiences:
            senders[audience].append(step.index)
    junction = min([0, *graph.before])
    by_group: dict[int, tuple[Group, list[int]]] = {}
    for audience, first in senders.items():
        if len(first) == 1:
            for group in audience.groups:
                by_group.setdefault(id(group), (group, []))[1].extend(first)
    pairs = [(first, [step.index for step in group]) for group, first in by_group.values()]
    pairs += (
        (first, [step.index for group in audience.groups for step in group])
        for audience, first in senders.items()
        if len(first) > 1
    )
    for first, then in pairs:
        if min(len(first), len(then)) > 1 and len(first) * len(then) > MANY_EDGES:
            junction -= 1
            yield from product(first, [junction])
            first = [junction]
        yield from product(first, then)
