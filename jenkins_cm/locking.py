"""`lock`: writes the release of each plugin that a manifest's controllers are to have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from jenkins_cm.change import Change
from jenkins_cm.errors import InputError, JenkinsCmError, Location, Problem, suggestion
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.files import LocalFiles
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.shared_files import FilesBeside
from jenkins_cm.manifest.steps import Step
from jenkins_cm.report.formats import write_output
from jenkins_cm.resources.plugins import lock_file
from jenkins_cm.resources.plugins.lock_file import LockedSet
from jenkins_cm.resources.plugins.locking import Locking
from jenkins_cm.resources.plugins.plugin import Plugin
from jenkins_cm.resources.plugins.resolver import Requirement
from jenkins_cm.run.fleet import Fleet, RunScope, open_fleet
from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options

_Declared = dict[str, tuple[Requirement, Location]]


@dataclass(slots=True)
class LockResult:
    path: Path
    written: bool = False
    """False if the file was as it should be."""
    plugins: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each controller that was locked: each plugin's version."""
    changes: dict[str, list[Change]] = field(default_factory=dict)
    """For each of those: how that differs from the old lock, by the plugin's name."""
    warnings: list[str] = field(default_factory=list)


def lock(path: Path | str, upgrade: bool | Sequence[str], options: Options) -> LockResult:
    manifest = load(path, options, prepare=False)
    catalog, scrub = manifest.catalog, manifest.catalog.redactor.scrub
    files = FilesBeside(catalog.disk, catalog.document.path.parent)
    result = LockResult(files.path(lock_file.NAME), warnings=list(map(str, manifest.warnings)))
    steps = [s for s in catalog.steps if s.kind is Plugin and not s.ruled_out]
    old = lock_file.read(files)
    if not steps and old is None:
        raise JenkinsCmError(f"{shown(catalog.document.path)} declares no plugin to lock")
    others = catalog.document.controllers.keys() - catalog.selected
    sets = {name: one for name, one in (old or {}).items() if name in others}
    names = [] if isinstance(upgrade, bool) else list(upgrade)
    with (
        options.locked_state() as state,
        open_fleet(catalog.document, options, state, catalog.redactor) as fleet,
    ):
        for name in catalog.selected:
            where = f"{name}: " if len(catalog.document.controllers) > 1 else ""
            before = (old or {}).get(name)
            try:
                if not (declared := _declared([s for s in steps if s.target == name], fleet)):
                    continue
                jenkins = fleet.controllers[name].jenkins
                locking = Locking(
                    jenkins, declared, before, lambda n: upgrade is True or n in names
                )
                sets[name] = locking.locked()
                locking.expect(sets[name])
            except InputError as error:
                problems = (replace(p, message=scrub(where + p.message)) for p in error.problems)
                raise InputError(problems) from None
            except JenkinsCmError as error:
                error.args = (scrub(f"{where}{error}"),)
                raise
            coming = (each for each in jenkins.sites.advisories if each.state != "outgoing")
            said = (*locking.warnings, *_held_back(names, declared), *coming)
            result.warnings += (scrub(f"{where}{each}") for each in said)
            result.plugins[name] = _versions(sets[name])
            result.changes[name] = _changes(before, sets[name])
    known = {plugin for versions in result.plugins.values() for plugin in versions}
    for name in (name for name in names if name not in known):
        raise JenkinsCmError(f"--upgrade: the lock has no plugin '{name}'{suggestion(name, known)}")
    text = lock_file.as_text(sets)
    with suppress(JenkinsCmError):
        if files.read_text(lock_file.NAME).splitlines() == text.splitlines():
            return result
    write_output(result.path, text.rstrip("\n"), ())
    result.written = True
    return result


def _declared(steps: list[Step], fleet: Fleet) -> _Declared:
    declared: _Declared = {}
    for step in steps:
        resolver = Resolver(RunScope(fleet), fleet.redactor, step.controller, step.item)
        try:
            plugin = step.build({key: step.resolve(resolver, key) for key in step.declared.values})
            assert isinstance(plugin, Plugin)
            requirement = plugin.requirement(LocalFiles(fleet.disk, step.declared.base))
        except InputError:
            raise
        except JenkinsCmError as error:
            message = f"{step.ref} cannot be locked: {error}"
            raise InputError.at(step.declared.location, message) from None
        first, place = declared.setdefault(plugin.name, (requirement, step.declared.location))
        if first != requirement:
            message = f"{step.ref} cannot be locked, since {place} declares it differently"
            raise InputError.at(step.declared.location, message)
    return declared


def _held_back(names: Sequence[str], declared: _Declared) -> list[Problem]:
    return [
        Problem(place, f"{name} is pinned to {requirement.pin} here, so --upgrade leaves it")
        for name, (requirement, place) in declared.items()
        if name in names and requirement.pin
    ]


def _versions(locked: LockedSet | None) -> dict[str, str]:
    plugins = locked.plugins if locked else {}
    return {name: one.release.version or "" for name, one in sorted(plugins.items())}


def _changes(before: LockedSet | None, after: LockedSet) -> list[Change]:
    old: Mapping[str, str] = _versions(before)
    new, changes = _versions(after), []
    for name in sorted({*old, *new}):
        if old.get(name) != new.get(name):
            changes.append(Change(name, old.get(name), new.get(name)))
        elif before:
            was, now = (each.plugins[name].release.sha256 for each in (before, after))
            changes += [Change(f"{name}/checksum", was, now)] * (was != now)
    return changes
