"""Resources of which a report would say the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from jenkins_cm.report.result import ResourceResult

Group = list[ResourceResult]
_MOST_ALIKE = 3


def grouped(
    resources: Iterable[ResourceResult],
    body: Callable[[ResourceResult], Iterable[str]],
    *,
    apart: bool,
) -> list[Group]:
    """Each group stands where its first member does. `body` gives all that is said below a name.

    The diffs are compared and not the values, since one edit to a template gives the same diff in
    scripts that are otherwise unlike. Deletions are never grouped, so that each is named.
    """
    groups: dict[Hashable, Group] = {}
    causes = Counter(map(_cause, resources := list(resources)))
    for number, each in enumerate(resources):
        # A failure with no place in the manifest is the controller's, and is said once.
        most = 1 if each.status == "failed" and not each.location else _MOST_ALIKE
        cause = None if apart else _cause(each)
        key: Hashable = cause if cause and causes[cause] > most else number
        if each.changes and each.differs and each.action != "delete":
            state = (each.status, each.action, each.noop, each.pending, each.refreshed)
            key = (each.controller, state, *body(each))
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def _cause(resource: ResourceResult) -> tuple[str, ...] | None:
    """Many resources that fail or are skipped for one reason are shown as one."""
    if resource.status in ("failed", "skipped") and resource.selected and not resource.changes:
        plain = not resource.pending and not resource.warnings
        return (resource.controller, resource.status, resource.message or "") if plain else None
    return None
