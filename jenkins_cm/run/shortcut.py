"""Repeats the result of a run that found no changes, if all that it was made from is the same.

Every file is read again, and the controller is asked every question again. What is saved is loading
the manifest and giving each resource its turn, with the imports that those need.
"""

from __future__ import annotations

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jenkins_cm.advisory import Advisory
from jenkins_cm.controller import Controller
from jenkins_cm.errors import JenkinsCmError, Location
from jenkins_cm.observing import observe
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.run.head_start import HeadStart
from jenkins_cm.run.options import Options
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache
from jenkins_cm.state.receipts import receipts_file

if TYPE_CHECKING:
    from jenkins_cm.manifest.catalog import Catalog

_ENTRY = "unchanged run"
_AS_THEY_ARE = ("warnings", "controllers", "logins", "advisories_fetched")


class Shortcut:
    def __init__(
        self, state: StateDirectory, cache: Cache, options: Options, *, planning: bool
    ) -> None:
        self._state, self._cache, self._options, self._planning = state, cache, options, planning
        self._noted = cache.get(_ENTRY)
        self._began = time.time()

    def result(self, head_start: HeadStart) -> Result | None:
        """None if anything has moved. The reads of the head start are then still there to use."""
        noted, started = self._noted, head_start.started()
        if not noted or not self._is_allowed() or started.keys() != noted["calls"].keys():
            return None
        answers = {(kind, each): observe(kind, each) for kind, each in noted["looks"]}
        if self._digest(list(answers.values()), noted["controllers"]) != noted["digest"]:
            return None

        def as_before(name: str) -> bool:
            jenkins, items = started[name]
            try:
                same = jenkins.bridge.answers_as_before(items, noted["calls"][name])
            except JenkinsCmError:
                return False
            return same and jenkins.sites.staleness == noted["staleness"][name]

        with ThreadPoolExecutor(len(started)) as pool:
            if not all(pool.map(as_before, started)) or self._options.stop.is_set():
                return None
        files = (answers.get(("file", path)) for path in noted["inputs"])
        digests = (bytes.fromhex(each) if each else None for each in files)
        return Result(
            list(map(_resource, noted["resources"])),
            self._planning,
            started=self._began,
            seconds=time.time() - self._began,
            inputs=dict(zip(map(Path, noted["inputs"]), digests, strict=True)),
            advisories={n: [Advisory(*a) for a in all_] for n, all_ in noted["advisories"].items()},
            **{key: noted[key] for key in _AS_THEY_ARE},
        )

    def note(self, result: Result, catalog: Catalog, head_start: HeadStart) -> None:
        """For the next run, after the receipts have been saved."""
        used, local = head_start.used, catalog.disk.observations
        local.look("variable", "HOME")
        if not (used and local.complete and self._is_allowed() and _repeats(result, catalog, used)):
            if self._noted:
                self._cache.put(_ENTRY, None)
            return
        noted = {key: getattr(result, key) for key in _AS_THEY_ARE} | {
            "looks": list(map(list, local.answers)),
            "digest": self._digest(list(local.answers.values()), result.controllers),
            "calls": {name: _calls(jenkins) for name, jenkins in used.items()},
            "staleness": {name: jenkins.sites.staleness for name, jenkins in used.items()},
            "resources": list(map(_row, result.resources)),
            "inputs": list(map(str, result.inputs)),
            "advisories": {
                name: [list(astuple(each)) for each in found]
                for name, found in result.advisories.items()
            },
        }
        self._cache.put(_ENTRY, noted)

    def _is_allowed(self) -> bool:
        options = self._options
        return not (options.unmanaged or options.fail_on_security_warning or options.visit)

    def _digest(self, answers: list[str | None], controllers: dict[str, str]) -> str:
        """Of all on this machine that the result depends on. Messages give paths from the cwd."""
        options, state = self._options, self._state
        how = self._planning, options.prune, options.force, observe("path", ".")
        program = sys.executable, os.stat(__file__).st_mtime_ns
        receipts = [
            observe("file", str(state.root / receipts_file(key))) for key in controllers.values()
        ]
        return state.digest(ascii((how, program, receipts, answers)))


def _repeats(result: Result, catalog: Catalog, used: dict[str, Controller]) -> bool:
    """Whether it changed nothing, and follows from what was observed."""
    kinds = {step.kind for step in (*catalog.steps, *catalog.generators)}
    asked = [*catalog.disk.observations.answers]
    asked += (("call", call) for jenkins in used.values() for call in _calls(jenkins))
    return (
        all(kind.repeatable and kind.__module__.startswith("jenkins_cm.") for kind in kinds)
        and all(
            one.bridge.observations.complete and not one.client.used_rest for one in used.values()
        )
        and not (result.failed or result.run)
        # The paths and the calls are stored as they are.
        and not catalog.redactor.spans("\n".join(subject for _, subject in asked))
        and all(
            each.status in ("unchanged", "skipped") and not (each.action or each.pending)
            for each in result.resources
        )
    )


def _calls(jenkins: Controller) -> dict[str, str | None]:
    answers = jenkins.bridge.observations.answers.items()
    return {call: digest for (kind, call), digest in answers if kind == "call"}


def _row(one: ResourceResult) -> list[Any]:
    place = one.location and [one.location.file, one.location.line]
    return [one.ref, one.controller, one.status, one.message, list(one.warnings), place]


def _resource(row: list[Any]) -> ResourceResult:
    ref, controller, status, message, warnings, place = row
    where = place and Location(*place)
    return ResourceResult(
        ref, controller, status, message=message, changes=[], warnings=warnings, location=where
    )
