"""The `plugin` type."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self
from urllib.parse import unquote

from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import UNKNOWN, Action, Change
from jenkins_cm.controller import Call, Controller
from jenkins_cm.errors import InputError, JenkinsCmError, Location, Problem, ResourceError
from jenkins_cm.letter_case import fold
from jenkins_cm.local_paths import absolute, shown
from jenkins_cm.resources.base import Drift, Entries, Outcome, Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.plugins import lock_file
from jenkins_cm.resources.plugins.effects import UNKNOWN_PLUGINS, starting
from jenkins_cm.resources.plugins.installed import Archive, InstalledPlugins, PluginChange
from jenkins_cm.resources.plugins.installer import Installer
from jenkins_cm.resources.plugins.lock_file import RELOCK, LockedSet
from jenkins_cm.resources.plugins.release import SHA256, SHORT_NAME, VERSION, Release
from jenkins_cm.resources.plugins.resolver import LATEST, Requirement
from jenkins_cm.resources.plugins.unneeded import unneeded
from jenkins_cm.resources.plugins.versions import bare
from jenkins_cm.resources.security import next_start
from jenkins_cm.resources.turn import Export, Files, SharedFiles, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import Kept, Undo, name_of
from jenkins_cm.resources.values.pulling import Entry

_URL = re.compile(r"https?://", re.IGNORECASE)


class Plugin(Resource):
    """A plugin and its dependencies.

    A new plugin starts immediately if Jenkins allows that. Upgrading, downgrading, disabling or
    removing a plugin takes effect after a restart. jenkins-cm restarts Jenkins once for all
    plugins, and only if the controller has `allow_restart`.

    A plugin is not removed or disabled while another plugin needs it. If `jenkins-cm lock` has
    written `plugins.lock`, that file decides every version that the manifest does not pin.
    """

    concurrency = "alone"
    interdependent = True
    heading = "Plugins"
    prunable = True
    example = """\
- plugin: git
- plugin: mailer
  version: latest
- plugin: in-house
  source: plugins/in-house.hpi
- plugin: cvs
  ensure: absent
"""

    name: str = Field(description="The short name, as in plugins.jenkins.io/NAME.")
    version: str | None = Field(
        None,
        description="An exact version, or `latest`. If omitted, any installed version is accepted.",
    )
    source: InputFile | None = Field(
        None,
        description="An `.hpi` file to upload, or a URL for the controller to download."
        " Default: the controller's update centre.",
    )
    checksum: str | None = Field(
        None,
        description="The SHA-256 of `source`, in hex. An archive with a different checksum is "
        "refused.",
    )
    enable: bool | None = Field(
        None, description="With `false`, the plugin stays installed but is disabled."
    )

    @field_validator("name")
    @classmethod
    def _short_name(cls, name: str) -> str:
        if ":" in name:
            raise ValueError("give the short name alone, and the version as 'version'")
        if not re.fullmatch(SHORT_NAME, name):
            raise ValueError("expected a plugin's short name, such as workflow-job")
        return name

    @field_validator("version")
    @classmethod
    def _one_version(cls, version: str | None) -> str | None:
        if version is not None and not re.fullmatch(VERSION, bare(version)):
            raise ValueError("expected one exact version, or latest")
        return version and bare(version)

    @field_validator("checksum")
    @classmethod
    def _sha256(cls, checksum: str | None) -> str | None:
        digits = checksum and checksum.strip().lower().removeprefix("sha256:")
        if digits is not None and not re.fullmatch(SHA256, digits):
            raise ValueError("expected a SHA-256 as 64 hex digits, as sha256sum prints it")
        return digits

    @field_validator("source")
    @classmethod
    def _file_url(cls, source: str | None) -> str | None:
        local = source and re.match(r"file://(?:localhost)?(/.*)", source, re.IGNORECASE)
        return unquote(local[1]) if local else source

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.checksum and not self.source:
            raise ValueError("'checksum' needs 'source'; the update centre gives its own")
        if self.source and self.version == LATEST:
            raise ValueError("'version: latest' asks the update centre, so leave 'source' out")
        if self.source and "://" in self.source and not _URL.match(self.source):
            raise ValueError("'source' is a file's path, a file:/// URL, or an http or https URL")
        return self

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return ["plugin:"]

    @classmethod
    def aggregate(cls, declared: Declared) -> str:
        return "restart"

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift:
        return likely if likely.action == "delete" else replace(likely, effects=UNKNOWN_PLUGINS)

    @classmethod
    def list_live(cls, source: Export) -> Iterator[tuple[str, Archive]]:
        source.jenkins.require_administer("exporting plugins")
        installed = InstalledPlugins.answered(source.jenkins.bridge.call("plugins"))
        for name, archive in sorted(installed.archives.items()):
            if reason := installed.failure(name):
                source.warn(f"the plugin {name} is left out, as it failed to load: {reason}")
            else:
                yield name, archive

    @classmethod
    def entry(cls, source: Export, name: str, live: Archive) -> dict[str, Any]:
        entry = {"plugin": name, "version": live.release.version}
        return entry if live.enabled else {**entry, "enable": False}

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterator[Undeclared]:
        installed, lock = installer_of(turn).now, _lock(turn)
        kept = [
            *(each.name for each in turn.declared(family)),
            *(lock.plugins if lock else ()),
            *(name for name in installed.archives if survey.allows(f"{family}:{name}")),
        ]
        for name in unneeded(turn, installed, kept):
            yield Undeclared(family, name, _Unneeded.removal(name), len(installed.archives))

    @classmethod
    def prepare(cls, entries: Entries, files: SharedFiles) -> dict[str, LockedSet] | None:
        """The lock, which must fit the manifest."""
        if (sets := lock_file.read(files)) is None:
            return None
        problems: list[Problem] = []
        for controller, declared in entries.items():
            if controller in sets:
                problems += _misfits(sets[controller], declared, files)
            elif not all(entry.absent for entry, _ in declared):
                message = f"it has no plugins for the controller '{controller}'; {RELOCK}"
                problems.append(Problem(Location(shown(files.path(lock_file.NAME)), 1), message))
        if problems:
            raise InputError(problems)
        return sets

    def check(self, files: Files) -> None:
        self.requirement(files)

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        """What one depends on may be declared too, with a version of its own."""
        _declared_requirements(turn)[self.name] = self.held(turn)
        yield from ()

    def held(self, turn: Turn, declared: Declared | None = None) -> Requirement:
        """Its requirement, narrowed by the lock if there is one."""
        requirement, lock = self.requirement(turn, declared), _lock(turn)
        return lock.hold(requirement) if lock else requirement

    def requirement(self, files: Files, declared: Declared | None = None) -> Requirement:
        """`declared` is this plugin's entry, when `files` belongs to another's turn."""
        if self.ensure == "absent":
            return Requirement(self.name, absent=True, selected=True)
        source = None
        if self.source and _URL.match(self.source):
            source = Release(
                self.name, self.version, sha256=self.checksum, url=self.source, opened=False
            )
        elif self.source:
            path = absolute(declared.base, self.source) if declared else self.source
            source = self._checked(Release.from_archive(files.read_bytes(path), self.source))
        return Requirement(self.name, False, self.version, self.enable, source, selected=True)

    def _checked(self, found: Release) -> Release:
        for what, declared, actual in (
            ("is the plugin", self.name, found.name),
            ("holds version", self.version, found.version),
            ("has the checksum", self.checksum, found.sha256),
        ):
            if declared not in (None, actual):
                raise ResourceError(f"{self.source} {what} {actual}, not {declared}")
        return found

    def inspect(self, turn: Turn) -> Drift | None:
        installer, requirement = installer_of(turn), self.held(turn)
        if self.name not in installer.now.archives:
            # Jenkins' update centre ignores letter case and its plugin manager does not.
            for other in (name for name in installer.now.archives if fold(name) == fold(self.name)):
                raise ResourceError(f"letter case counts in a plugin's name; write '{other}'")
        steps = installer.steps(requirement)
        before = installer.first.archives.get(self.name)
        planned = installer.now.after(steps)
        if steps:
            next_start.check_steps(turn, installer.now, steps)
        else:
            self._loaded(planned)
        # From the run's start: an earlier plugin that needs this one may have brought it already.
        changes = list(_own_changes(before, planned.archives.get(self.name), requirement))
        # What only the lock names is shown once, under the first plugin that needs it.
        others = [s for s in steps if s.name != self.name]
        locked = [s.name for s in others if installer.requirement_for(s.name).undeclared]
        changes += [
            _other_change(step)
            for step in others
            if not (step.name in locked and turn.planned(f"archive:{step.name}"))
        ]
        loads = planned.to_load(self.name)
        if not changes and self.name in loads:
            changes.append(Change("running", False, True))
        if not changes:
            waiting = (name for name in loads if not turn.planned(f"plugin:{name}"))
            changes += (Change(f"with/{name}/running", False, True) for name in waiting)
        if not changes:
            return None
        _warn_of_implied(turn, planned, steps)
        action: Action = "delete" if requirement.absent else "update" if before else "create"
        unopened = [s.name for s in steps if s.installs and s.new and not s.new.release.opened]
        if self.name in unopened and requirement.source and not requirement.source.sha256:
            turn.warn(
                "without 'checksum', whatever the URL serves is trusted, and a later change there "
                "is not noticed"
            )
        message = None
        if unopened:
            message = (
                f"the dependencies of {', '.join(unopened)}, and whether a restart is needed, are "
                "known only after the download"
            )
        effects = starting(planned, loads) | {f"archive:{n}": True for n in (self.name, *locked)}
        return Drift(action, changes, requirement, message, effects=effects)

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        installer, requirement = installer_of(turn), drift.live
        for release in installer.converge(requirement, partial(next_start.check_steps, turn)):
            turn.warn(
                f"the update site has no checksum for {release.name} {release.version}, so only"
                " its name and version were checked; `jenkins-cm lock` records one"
            )
        if left := installer.steps(requirement):
            names = ", ".join(step.name for step in left)
            raise ResourceError(
                f"the write was accepted, but on reading back these differ: {names}"
            )
        self._loaded(installer.now)
        return Outcome()

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        """Those that it brings or upgrades too. A version comes back from the update site."""
        first = installer_of(turn).first.archives
        others = (each.path.split("/")[1] for each in drift.changes if "/" in each.path)
        names = dict.fromkeys([self.name, *reversed(list(others))])
        return Undo(
            [
                {family: name, "version": old.release.version, "enable": old.enabled}
                if (old := first.get(name))
                else {family: name, "ensure": "absent"}
                for name in names
            ]
        )

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        archives = InstalledPlugins.answered(connect().bridge.call("plugins")).archives
        found = (archives.get(name_of(each)) for each in kept)
        return [one and (one.release.version, one.enabled) for one in found]

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        """`latest` and no version are choices, and not values that the controller has."""
        if (live := installer_of(turn).first.archives.get(self.name)) is None:
            return None
        if self.version not in (None, LATEST, live.release.version):
            entry = entry | {"version": live.release.version}
        if self.enable not in (None, live.enabled) or (source.whole and not live.enabled):
            entry = entry | {"enable": live.enabled}
        return entry

    def _loaded(self, installed: InstalledPlugins) -> None:
        if reason := installed.failure(self.name):
            raise ResourceError(
                f"it is installed, but Jenkins failed to load it: {reason.rstrip('.')}. Declare"
                " another version, or fix the cause and restart Jenkins"
            )


class _Unneeded(Plugin):
    """A plugin to prune. Its dependents go first, so a plan must not refuse it for them."""

    def inspect(self, turn: Turn) -> Drift | None:
        if (archive := installer_of(turn).now.archives.get(self.name)) is None:
            return None
        turn.warn("it runs until Jenkins is restarted, which pruning never does")
        changes = [Change("version", archive.release.version, None)]
        return Drift("delete", changes, self.requirement(turn))


def _misfits(
    lock: LockedSet, entries: Sequence[tuple[Declared, Resource | None]], files: Files
) -> Iterator[Problem]:
    enabled = []
    for declared, plugin in entries:
        if not isinstance(plugin, Plugin):
            continue
        try:
            requirement = plugin.requirement(files, declared)
        except JenkinsCmError:
            continue  # A command may yet make its file. Its turn then asks the lock.
        try:
            if lock.hold(requirement).locked and requirement.enable is not False:
                enabled.append(plugin.name)
        except ResourceError as error:
            yield Problem(declared.location, f"plugin:{plugin.name}: {error}")
    lock.check_complete(enabled)
    present = {declared.name for declared, _ in entries if not declared.absent}
    for name, locked in lock.plugins.items():
        if locked.declared and name not in present:
            files.remark(Problem(locked.location, f"{name} is no longer declared; {RELOCK}"))


def _warn_of_implied(turn: Turn, planned: InstalledPlugins, steps: Iterable[PluginChange]) -> None:
    declared = {one.name for one in turn.declared("plugin", ruled_out=False)}
    for release in (step.new.release for step in steps if step.installs and step.new):
        lacking = {one.name for one in planned.implied(release)} - planned.archives.keys()
        if names := ", ".join(sorted(lacking - declared)):
            turn.warn(
                f"{release.name} was built for Jenkins {release.required_core} and may use "
                f"{names}, which no update site offers"
            )


def _lock(turn: Turn) -> LockedSet | None:
    sets: Mapping[str, LockedSet] = turn.prepared(Plugin) or {}
    return sets.get(turn.controller_name)


def _declared_requirements(turn: Turn) -> dict[str, Requirement]:
    return turn.shared(Requirement, dict)


def installer_of(turn: Turn) -> Installer:
    def make() -> Installer:
        entries = {one.name: one for one in turn.declared("plugin", ruled_out=False)}
        known, lock = _declared_requirements(turn), _lock(turn)

        def requirement_for(name: str) -> Requirement:
            if name not in entries:
                return lock.dependency(name) if lock else Requirement(name)
            absent = entries[name].absent
            found = known.get(name) or Requirement(name, absent, late=not absent)
            return replace(found, selected=turn.will_apply(entries[name]))

        sourced = [name for name, declared in entries.items() if "source" in declared.values]
        others = [name for name in entries if name not in sourced and not entries[name].absent]
        return Installer(turn.jenkins, requirement_for, sourced, others, lock)

    return turn.shared(Installer, make)


def plugins_at_next_start(turn: Turn) -> InstalledPlugins:
    """What is on disk. In a plan: once the changes before this turn are made."""
    installer = installer_of(turn)
    installed = installer.now
    for declared in turn.declared("plugin"):
        if turn.planned(f"archive:{declared.name}"):
            with suppress(ResourceError):
                requirement = installer.requirement_for(declared.name)
                installed = installed.after(installer.steps(requirement, installed))
    return installed


def _own_changes(
    old: Archive | None, new: Archive | None, requirement: Requirement
) -> Iterator[Change]:
    was, will_be = ((one.release.version or UNKNOWN) if one else None for one in (old, new))
    if was != will_be:
        yield Change("version", was, will_be)
    if new is None:
        return
    compared = requirement.source and not (requirement.locked and was != will_be)
    if old and compared and new.release.sha256 not in (None, old.release.sha256):
        yield Change("checksum", old.release.sha256, new.release.sha256)
    if new.enabled != (old is None or old.enabled):
        yield Change("enable", old.enabled if old else None, new.enabled)


def _other_change(step: PluginChange) -> Change:
    def state(archive: Archive | None) -> str | None:
        if archive is None:
            return None
        return (archive.release.version or UNKNOWN) + ("" if archive.enabled else " (disabled)")

    if step.old and step.new and state(step.old) == state(step.new):
        checksums = step.old.release.sha256, step.new.release.sha256
        return Change(f"with/{step.name}/checksum", *checksums)
    return Change(f"with/{step.name}", state(step.old), state(step.new))
