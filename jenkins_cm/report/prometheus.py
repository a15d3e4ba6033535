"""A result as Prometheus gauges, for node_exporter's text files and for `watch`."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from jenkins_cm.printable import printable
from jenkins_cm.report.result import Result, Status

MOST_NAMED = 100
"""Resources that get a series of their own; each costs the Prometheus server memory."""


def as_prometheus(result: Result) -> str:
    return exposition(run_metrics(result)).rstrip()


def run_metrics(result: Result) -> Iterator[Metric]:
    resources = result.resources
    controllers = list(dict.fromkeys([*result.controllers, *(r.controller for r in resources)]))
    ended = result.started + result.seconds if result.started else time.time()
    yield metric("last_run_timestamp_seconds", "When the last run ended.", {(): ended})
    yield metric("last_run_duration_seconds", "How long the last run took.", {(): result.seconds})
    yield metric(
        "last_run_success", "1 if nothing failed in the last run.", {(): not result.failed}
    )
    yield metric("last_run_noop", "1 if the last run was a plan.", {(): result.planned})
    statuses = Counter((resource.controller, resource.status) for resource in resources)
    yield metric(
        "resources",
        "Resources by their status in the last run.",
        {(name, each): statuses[name, each] for name in controllers for each in get_args(Status)},
        ("controller", "status"),
    )
    drifted = [resource for resource in resources if resource.drifted]
    left = [r for r in drifted if result.planned or r.noop or r.status == "failed"]
    owed = [resource for resource in resources if resource.pending]
    for name, about, chosen in (
        ("drifted_resources", "Resources that the last run found to differ.", drifted),
        (
            "uncorrected_resources",
            "Resources that differed and that the last run did not correct.",
            left,
        ),
        ("pending_refreshes", "Refreshes that are still pending.", owed),
    ):
        counts = Counter(resource.controller for resource in chosen)
        yield metric(name, about, {(c,): counts[c] for c in controllers}, ("controller",))
    yield metric(
        "resource_drifted",
        f"1 for each of the first {MOST_NAMED} resources that differed.",
        {(resource.controller, resource.ref): 1 for resource in drifted[:MOST_NAMED]},
        ("controller", "ref"),
    )
    if result.unmanaged is not None:
        counts = Counter(each.controller for each in result.unmanaged)
        yield metric(
            "unmanaged_resources",
            "Resources that are on the controller but are not declared.",
            {(name,): counts[name] for name in controllers},
            ("controller",),
        )
        yield metric(
            "resource_unmanaged",
            f"1 for each of the first {MOST_NAMED} unmanaged resources.",
            {(each.controller, each.ref): 1 for each in result.unmanaged[:MOST_NAMED]},
            ("controller", "ref"),
        )
    yield from _advisory_metrics(result)


def _advisory_metrics(result: Result) -> Iterator[Metric]:
    """A controller with no site's data gets no series: a 0 would say that all is well."""
    for kind, name, about in (
        ("security", "security_warnings", "Security warnings for Jenkins and its plugins."),
        ("deprecation", "deprecated_plugins", "Plugins that an update site calls deprecated."),
    ):
        counts: dict[tuple[str, ...], float] = {
            (controller,): len({(each.component, each.id) for each in found if each.kind == kind})
            for controller, found in result.advisories.items()
        }
        yield metric(name, about, counts, ("controller",))
    yield metric(
        "advisory",
        f"1 for each of a controller's first {MOST_NAMED} warnings and deprecations.",
        {
            (controller, each.kind, each.component, each.version, each.id or "", each.state): 1
            for controller, found in result.advisories.items()
            for each in found[:MOST_NAMED]
        },
        ("controller", "kind", "component", "version", "id", "state"),
    )
    yield metric(
        "update_site_timestamp_seconds",
        "When the controller last fetched its update site data.",
        {(name,): moment for name, moment in result.advisories_fetched.items()},
        ("controller",),
    )


def metric(
    name: str, about: str, samples: Mapping[tuple[str, ...], float], labels: Sequence[str] = ()
) -> Metric:
    """A counter if the name ends in `_total`, and otherwise a gauge."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"jenkins_cm_{name}", about, labels=labels)
    for values, number in samples.items():
        family.add_metric([printable(value) for value in values], float(number))
    return family


def exposition(metrics: Iterable[Metric]) -> str:
    class Collected:
        def collect(self) -> Iterable[Metric]:
            return metrics

    registry = CollectorRegistry()
    registry.register(Collected())
    return generate_latest(registry).decode()
