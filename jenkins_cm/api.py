"""jenkins-cm from Python. Keyword options are the fields of `Options`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from jenkins_cm.change import Change
from jenkins_cm.report.result import Result
from jenkins_cm.run.options import Options

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from datetime import datetime

    from jenkins_cm.controller import Finding
    from jenkins_cm.errors import Problem
    from jenkins_cm.locking import LockResult
    from jenkins_cm.pulling.result import PullResult
    from jenkins_cm.state.history import HistoryEntry
    from jenkins_cm.state.runs import Run


def apply(manifest: Path | str, *, noop: bool = False, **options: Any) -> Result:
    """Make the controllers match a manifest.

    Bad input raises `InputError` before any write. A resource that fails is in the result.
    """
    from jenkins_cm.run.whole_run import run

    return run(manifest, Options(**options), planning=noop)


def plan(manifest: Path | str, *, out: Path | str | None = None, **options: Any) -> Result:
    """What `apply` would do. Nothing is changed. `out` saves it for `apply_plan`."""
    if out is None:
        return apply(manifest, noop=True, **options)
    from jenkins_cm.run.saved_plan import save_plan

    return save_plan(manifest, Options(**options), Path(out))


def apply_plan(plan: Path | str, manifest: Path | str | None = None, **options: Any) -> Result:
    """Apply a saved plan. If anything has moved, `PlanRefused` is raised before any write."""
    from jenkins_cm.run import saved_plan

    return saved_plan.apply_plan(Path(plan), manifest, Options(**options))


def rollback(
    manifest: Path | str | None = None,
    *,
    run: str | None = None,
    noop: bool = False,
    **options: Any,
) -> Result:
    """Undo a run: by default the manifest's last that changed anything.

    What has been changed since fails, unless `force` is given.
    """
    from jenkins_cm.run.rollback import rollback

    return rollback(manifest, run, Options(**options), noop=noop)


def lock(
    manifest: Path | str, *, upgrade: bool | Sequence[str] = False, **options: Any
) -> LockResult:
    """Write `plugins.lock` beside a manifest. `upgrade` moves on all plugins, or those named."""
    from jenkins_cm import locking

    names = [upgrade] if isinstance(upgrade, str) else upgrade
    return locking.lock(manifest, names, Options(**options))


def pull(
    manifest: Path | str, *, noop: bool = False, typed: bool = False, **options: Any
) -> PullResult:
    """Write what has drifted, or all of `targets`, into the files that declare it.

    The controller is only read. What cannot be pulled is in the result.
    """
    from jenkins_cm.pulling import driver

    return driver.pull(manifest, Options(**options), noop=noop, typed=typed)


def history(
    *refs: str,
    controllers: Sequence[str] = (),
    since: datetime | None = None,
    until: datetime | None = None,
    state_dir: Path | str | None = None,
) -> list[HistoryEntry]:
    """The recorded drift, oldest first. A reference may hold * and ?, or be a type alone."""
    from jenkins_cm.state import StateDirectory
    from jenkins_cm.state.history import History

    entries = History(StateDirectory(state_dir)).search(controllers, since, until)
    if not refs:
        return entries
    from jenkins_cm.resources.registry import matches

    known = {entry.ref for entry in entries}
    wanted = {ref for ref in known if any(matches(ref, pattern) for pattern in refs)}
    return [entry for entry in entries if entry.ref in wanted]


def runs(*, state_dir: Path | str | None = None) -> list[Run]:
    """The recorded runs that changed anything, oldest first."""
    from jenkins_cm.state import StateDirectory
    from jenkins_cm.state.runs import Runs

    return list(Runs(StateDirectory(state_dir)))[::-1]


def validate(
    manifest: Path | str, *, warn: Callable[[Problem], object] | None = None, **options: Any
) -> list[str]:
    """Check a manifest and its files with no controller, and give its resources' references.

    `warn` is called for each thing that is valid, but unlikely to mean what was intended.
    """
    from jenkins_cm.run.load import load

    loaded = load(manifest, Options(**options), thorough=True)
    if warn:
        for warning in loaded.warnings:
            warn(warning)
    steps = (step for step in loaded.graph.steps if step in loaded.chosen)
    return list(dict.fromkeys(step.ref for step in steps if not step.kind.implicit))


def draw(
    manifest: Path | str, format: Literal["dot", "mermaid", "json"] = "dot", **options: Any
) -> str:
    """The resource graph."""
    from jenkins_cm.graph.drawing import as_dot, as_json, as_mermaid
    from jenkins_cm.run.load import load

    loaded = load(manifest, Options(**options))
    drawers = {"dot": as_dot, "mermaid": as_mermaid, "json": as_json}
    return drawers[format](loaded.graph, loaded.catalog.selected)


def diff(declared: Path | str, live: Path | str, *, ignore: Sequence[str] = ()) -> list[Change]:
    """Compare two XML configs with no controller, by the rules alone."""
    from jenkins_cm.config_xml import compare, parse
    from jenkins_cm.errors import InputError, JenkinsCmError
    from jenkins_cm.manifest.files import Disk

    roots, problems = [], []
    for path in (declared, live):
        try:
            roots.append(parse(Disk().read(Path(path).absolute()), str(path)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    try:
        return list(compare(roots[0], roots[1], ignore=ignore))
    except ValueError as error:
        raise JenkinsCmError(f"ignore: {error}") from None


def doctor(manifest: Path | str | None = None, **options: Any) -> dict[str, list[Finding]]:
    """For each controller: what this login can do there, and what to fix."""
    from jenkins_cm.diagnosis import examine

    return examine(manifest, Options(**options))
