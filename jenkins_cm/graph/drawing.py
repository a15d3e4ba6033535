"""The graph as DOT or Mermaid. An arrow means "goes before"; a dashed one also refreshes."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator

from jenkins_cm.graph.order import ResourceGraph
from jenkins_cm.printable import printable


def as_dot(graph: ResourceGraph, controllers: Collection[str]) -> str:
    lines = ["digraph resources {", "  rankdir=LR;", "  node [shape=box];"]
    labels = _labels(graph, controllers)
    for node, label in labels.items():
        text = label.replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'  {_id(node)} [label="{text}"{"" if label else ", shape=point"}];')
    for source, target, refresh in _arrows(graph, labels):
        style = ' [style=dashed, label="refresh"]' if refresh else ""
        lines.append(f"  {_id(source)} -> {_id(target)}{style};")
    return "\n".join([*lines, "}"])


def as_mermaid(graph: ResourceGraph, controllers: Collection[str]) -> str:
    lines = ["flowchart LR"]
    labels = _labels(graph, controllers)
    for node, label in labels.items():
        text = "".join(f"#{ord(c)};" if c in '"#&<>`\\' else c for c in label)
        lines.append(f'  {_id(node)}["{text or " "}"]')
    for source, target, refresh in _arrows(graph, labels):
        lines.append(f"  {_id(source)} {'-. refresh .->' if refresh else '-->'} {_id(target)}")
    return "\n".join(lines)


def as_json(graph: ResourceGraph, controllers: Collection[str]) -> str:
    labels = _labels(graph, controllers)
    steps = {node: graph.steps[node] if node >= 0 else None for node in labels}
    nodes = [
        {"id": _id(node), "ref": step and step.ref, "controller": step and step.controller}
        for node, step in steps.items()
    ]
    edges = [{"from": _id(a), "to": _id(b), "refresh": r} for a, b, r in _arrows(graph, labels)]
    return json.dumps({"version": 1, "nodes": nodes, "edges": edges}, indent=1)


def _id(node: int) -> str:
    return f"r{node}" if node >= 0 else f"j{-node}"


def _labels(graph: ResourceGraph, controllers: Collection[str]) -> dict[int, str]:
    labels = {node: "" for node in graph.order if node < 0}
    for step in (step for step in graph.steps if step.controller in controllers):
        where = f" @ {step.controller}" if len(controllers) > 1 else ""
        labels[step.index] = printable(step.ref + where)
    return labels


def _arrows(graph: ResourceGraph, shown: Collection[int]) -> Iterator[tuple[int, int, bool]]:
    refreshes = {(a.index, b.index) for a, targets in graph.notifies.items() for b in targets}
    for source, target in sorted({*graph.edges.edges, *refreshes}):
        if source in shown and target in shown:
            yield source, target, (source, target) in refreshes
