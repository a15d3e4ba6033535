"""How the loop is doing, for those who ask over HTTP."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from prometheus_client.metrics_core import Metric

from jenkins_cm.report.prometheus import MOST_NAMED, metric, run_metrics
from jenkins_cm.report.result import Result

STUCK_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Status:
    """Replaced as a whole, so that another thread never sees half of a cycle."""

    result: Result | None = None
    busy_since: float | None = None
    broken: bool = False
    up: Mapping[str, bool] = field(default_factory=dict)
    flapping: frozenset[tuple[str, str]] = frozenset()
    cycles: int = 0
    failed_cycles: int = 0
    corrections: Counter[str] = field(default_factory=Counter)
    last_success: float = 0.0
    hook_failures: int = 0

    def unhealthy(self) -> str | None:
        """Only what a restart could cure."""
        if self.busy_since and time.monotonic() - self.busy_since > STUCK_SECONDS:
            return "a cycle has been running for over an hour"
        return None

    def unready(self) -> str | None:
        if self.result is None:
            return "the first cycle has not ended"
        if self.broken:
            return "the manifest is broken, and the last good one is running"
        if not all(self.up.values()):
            return "a controller is down"
        return "the last cycle failed" if self.result.failed else self.unhealthy()

    def metrics(self) -> Iterator[Metric]:
        if self.result is not None:
            yield from run_metrics(self.result)
        yield metric("cycles_total", "Cycles that have ended.", {(): self.cycles})
        yield metric(
            "failed_cycles_total", "Cycles in which something failed.", {(): self.failed_cycles}
        )
        yield metric(
            "last_success_timestamp_seconds",
            "When a cycle last ended with no failure.",
            {(): self.last_success},
        )
        yield metric("manifest_valid", "0 while the manifest is broken.", {(): not self.broken})
        yield metric(
            "hook_failures_total", "Events for which a hook failed.", {(): self.hook_failures}
        )
        yield metric(
            "controller_up",
            "0 while the controller is down.",
            {(name,): up for name, up in self.up.items()},
            ("controller",),
        )
        names = self.result.controllers if self.result else ()
        yield metric(
            "corrections_total",
            "Drifts that were corrected.",
            {(name,): self.corrections[name] for name in {*names, *self.corrections}},
            ("controller",),
        )
        yield metric(
            "resource_fought_over",
            "1 for each flapping resource, which drifts again after every correction.",
            dict.fromkeys(sorted(self.flapping)[:MOST_NAMED], 1),
            ("controller", "ref"),
        )
