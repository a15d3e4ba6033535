"""How the loop is asked to behave. Each field is a flag of `watch`; times are in seconds."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Settings:
    interval: float = 300.0
    poll: float = 3.0
    jitter: float = 0.1
    max_backoff: float = 900.0
    noop: bool = False
    hook: str | None = field(default=None, repr=False)
    webhook: str | None = field(default=None, repr=False)
    reports: Sequence[tuple[str, Path]] = ()

    def pause(self, failures: int = 0) -> float:
        """The wait before the next try: the interval, doubled for each failure after the first."""
        doubled = self.interval * 2.0 ** min(max(failures - 1, 0), 30)
        longest = max(self.interval, self.max_backoff)
        return min(doubled, longest) * random.uniform(1 - self.jitter, 1 + self.jitter)
