"""Undoes a run: its backups become the entries of a manifest, which is applied like any other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jenkins_cm.errors import JenkinsCmError, Location, ResourceError
from jenkins_cm.manifest.document import Document, Written
from jenkins_cm.manifest.settings import Prune
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.losses import by_kind
from jenkins_cm.resources.registry import resource_type
from jenkins_cm.resources.undo import Kept, name_of
from jenkins_cm.run.connect import read_settings
from jenkins_cm.run.controller_context import ControllerContext
from jenkins_cm.run.converge import converge
from jenkins_cm.run.fleet import open_fleet
from jenkins_cm.run.journal import live_digests
from jenkins_cm.run.load import made_of
from jenkins_cm.run.options import Options
from jenkins_cm.run.recording import record
from jenkins_cm.run.step_runner import Intent
from jenkins_cm.state.runs import Run, Runs, Write


@dataclass(slots=True)
class _Entry:
    kind: type[Resource]
    data: dict[str, Any]
    doubt: str | None
    """Why it is put back only if forced."""


def rollback(
    path: Path | str | None, wanted: str | None, options: Options, *, noop: bool
) -> Result:
    document, selected, redactor = read_settings(path, options)
    with options.locked_state() as state:
        with open_fleet(document, options, state, redactor) as fleet:
            contexts = {
                redactor.scrub(fleet.controllers[n].key): fleet.controllers[n] for n in selected
            }
            run = _chosen(Runs(state), wanted, contexts, document if path else None)
            undoing = _Undoing(run, force=options.force)
            for address, context in contexts.items():
                undoing.read([each for each in run.writes if each.address == address], context)
        manifest = made_of(undoing.document(document), selected, redactor)
        one_by_one = replace(options, parallel=1)
        result = converge(
            manifest, one_by_one, state, planning=noop, review=undoing.review, undoes=run
        )
        if not noop:
            record(result, state)
    for each in undoing.unusable:
        result.resources.append(replace(each, message=redactor.scrub(each.message or "")))
    result.warnings += map(redactor.scrub, undoing.warnings)
    result.undoes = run.id
    return result


def _chosen(
    runs: Runs, wanted: str | None, contexts: Mapping[str, Any], document: Document | None
) -> Run:
    """By default the last of this manifest's, since others may share the controller."""
    here = (run for run in runs if any(each.address in contexts for each in run.writes))
    if wanted is not None:
        found = [run for run in here if wanted and run.id.startswith(wanted)]
        if len(found) != 1:
            how = "several runs begin" if found else "no run that changed this controller begins"
            raise JenkinsCmError(f"{how} with '{wanted}'; `jenkins-cm history` lists them")
        return found[0]
    for run in here:
        if document is None or (run.manifest, run.owner) == (document.path.name, document.owner):
            # A rollback that left something is taken up again, and is not itself undone.
            return _chosen(runs, run.undoes, contexts, None) if run.undoes and run.failed else run
    whose = f" of {document.path.name}" if document else ""
    raise JenkinsCmError(
        f"this state directory has no record of an apply{whose} that changed this controller; "
        "`jenkins-cm history` lists the runs, and --run takes any of them"
    )


class _Undoing:
    def __init__(self, run: Run, *, force: bool) -> None:
        self._run, self._force = run, force
        self._where = Location(f"run {run.id}")
        self._entries: dict[tuple[str, str, str], _Entry] = {}
        """By controller, type and identity."""
        self.unusable: list[ResourceResult] = []
        self.warnings: list[str] = []

    def read(self, writes: list[Write], context: ControllerContext) -> None:
        """What has moved is judged now, since putting one thing back may move another."""
        pending = list(self._to_put_back(writes))
        now = live_digests(context, [kept for _, kept, _ in pending])
        source = context.backup_source(self._run.id, self.warnings.append)
        for (write, kept, then), live in zip(pending, now, strict=True):
            type_name = next(iter(kept))
            try:
                kind, data = resource_type(type_name).restoring(source, kept)
            except ResourceError as error:
                failure = ResourceResult(write.ref, context.name, "failed")
                self.unusable.append(replace(failure, message=f"it is not put back: {error}"))
                continue
            doubt = None if then == live else "it has been changed since that run"
            if then is None:
                doubt = "that run did not finish, so later changes cannot be detected"
            name = name_of(data)
            identity = kind.identity(name, Declared(type_name, name, data, Path(), self._where))
            entry = _Entry(kind, data | {"only_on": context.name}, doubt)
            # Of two writes to one thing, the earlier knows how it was at first.
            if later := self._entries.pop((context.name, type_name, identity), None):
                entry.doubt = entry.doubt or later.doubt
                if "ensure" not in data:
                    entry.data = _with_parts_of(later.data, entry.data)
            self._entries[context.name, type_name, identity] = entry

    def _to_put_back(self, writes: list[Write]) -> Iterator[tuple[Write, Kept, str | None]]:
        for write in reversed(writes):
            if write.status == "failed" and write.action == "create":
                # What is there may be somebody else's, who was first.
                self.warnings.append(
                    f"{write.ref} is left alone, since that run failed to create it"
                )
                continue
            if write.lost:
                how = "can be undone only in part" if write.kept else "cannot be undone"
                self.warnings.append(f"{write.ref} {how}: {write.lost}")
            after = write.after or [None] * len(write.kept)
            yield from ((write, *pair) for pair in zip(write.kept, after, strict=True))

    def document(self, settings: Document) -> Document:
        """With no owner, so that a delete takes along no item at all."""
        base, entries = settings.path.parent, self._entries.values()
        written = [Written(each.data, base, self._where, each.kind) for each in entries]
        unpruned = Prune.model_construct(enable=False)
        return replace(
            settings, entries=written, owner=None, prune=unpruned, warnings=[], in_order=True
        )

    def review(self, intent: Intent) -> None:
        step = intent.step
        entry = self._entries.get((step.controller, step.declared.type_name, step.identity))
        if entry is None or self._force:
            return
        advice = f"to undo it anyway, run `jenkins-cm rollback --run {self._run.id} --force`"
        if entry.doubt:
            raise ResourceError(f"it is not put back, since {entry.doubt}; {advice}")
        # The first build of a job that the run made, and then started, is that run's own.
        own = {f"{w.ref.partition(':')[2]} #1" for w in self._run.writes if w.action == "run"}
        losses = intent.drift.losses
        if lost := by_kind(x for x in losses if x.active or (x.lasting and x.shown not in own)):
            raise ResourceError(f"it is not removed, since it has {'; '.join(lost)}; {advice}")


def _with_parts_of(later: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """Each write of a setting keeps only the fields that it changed."""
    both = {
        k: later[k] | v
        for k, v in earlier.items()
        if isinstance(later.get(k), dict) and isinstance(v, dict)
    }
    return {key: value for key, value in later.items() if key != "ensure"} | earlier | both
