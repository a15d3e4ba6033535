"""One run's dealings with a controller's plugins: what it read, looked up and installed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from jenkins_cm.controller import BridgeError, Controller
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.plugins.installed import InstalledPlugins, PluginChange
from jenkins_cm.resources.plugins.lock_file import RELOCK, LockedSet
from jenkins_cm.resources.plugins.release import Release
from jenkins_cm.resources.plugins.resolver import Requirement, resolve
from jenkins_cm.resources.plugins.update_centre import UpdateCentre, send


class _Catalogue:
    """A plan's: it downloads nothing. Under a lock, each release comes with its requirement."""

    def __init__(self, centre: UpdateCentre, lock: LockedSet | None) -> None:
        self._centre, self._lock = centre, lock
        self.core = centre.core

    def offer(self, name: str, at_least: str | None = None) -> Release:
        if self._lock:
            raise ResourceError(f"{self._lock.location} does not have '{name}'; {RELOCK}")
        return self._centre.offer(name, at_least)

    def examine(self, release: Release) -> Release:
        return release


class _Downloading(_Catalogue):
    """The catalogue of an apply: an archive is known before anything is replaced by it."""

    def __init__(self, centre: UpdateCentre, lock: LockedSet | None) -> None:
        super().__init__(centre, lock)
        self.unverified: set[str] = set()

    def examine(self, release: Release) -> Release:
        if release.opened:
            url = release.url or self._centre.url(release.name, release.version or "")
            return replace(release, url=url)
        if release.guessed:
            release = self._centre.located(release.name, release.version or "")
            if release.sha256:
                return release
            self.unverified.add(release.name)
        return self._centre.opened(release)


class Installer:
    def __init__(
        self,
        jenkins: Controller,
        requirement_for: Callable[[str], Requirement],
        sourced: Sequence[str],
        others: Sequence[str],
        lock: LockedSet | None,
    ) -> None:
        """The declared plugins are in `sourced` if they name an archive, and else in `others`."""
        jenkins.require_administer("managing plugins")
        self.requirement_for = requirement_for
        self.lock = lock
        self._jenkins = jenkins
        self._checksums = list(lock.plugins if lock else sourced)
        self._centre = UpdateCentre(jenkins, others)
        self._now: InstalledPlugins | None = None
        self.first = self.now
        """As it was before this run changed anything."""

    @property
    def now(self) -> InstalledPlugins:
        if self._now is None:
            answer = self._jenkins.bridge.call("plugins", checksums=self._checksums)
            self._now = InstalledPlugins.answered(answer)
            self._jenkins.sites.hear(answer["advisories"], self._now.versions)
        return self._now

    def forget(self) -> None:
        self._now = None

    def steps(
        self, requirement: Requirement, installed: InstalledPlugins | None = None
    ) -> list[PluginChange]:
        catalogue = _Catalogue(self._centre, self.lock)
        return resolve(requirement, self.requirement_for, installed or self.now, catalogue)

    def converge(
        self,
        requirement: Requirement,
        guard: Callable[[InstalledPlugins, Sequence[PluginChange]], None],
    ) -> list[Release]:
        """Put a plugin on disk as declared, with what it needs, and start it if Jenkins can.

        `guard` raises for steps that must not be taken. Only now is each archive known.
        Gives what came from an update site that has no checksum for it.
        """
        catalogue = _Downloading(self._centre, self.lock)
        steps = resolve(requirement, self.requirement_for, self.now, catalogue)
        guard(self.now, steps)
        for step in steps:
            self.forget()
            try:
                self._take(step)
            except OutcomeUnknown:
                if not self._taken(step):
                    raise
        if names := self.now.to_load(requirement.name):
            self.forget()
            try:
                self._jenkins.bridge.call("load_plugins", names=names)
            except OutcomeUnknown:
                if not self.now.running.keys() >= set(names):
                    raise
            except BridgeError:
                if not self.now.failure(requirement.name):
                    raise
        installed = (step.new.release for step in steps if step.installs and step.new)
        return [one for one in installed if not one.sha256 or one.name in catalogue.unverified]

    def _take(self, step: PluginChange) -> None:
        bridge = self._jenkins.bridge
        if step.new is None:
            bridge.call("set_plugin", name=step.name, state="absent")
            return
        if step.installs:
            send(self._jenkins, step.new.release)
        if step.new.enabled != (step.old is None or step.old.enabled):
            state = "enabled" if step.new.enabled else "disabled"
            bridge.call("set_plugin", name=step.name, state=state)

    def _taken(self, step: PluginChange) -> bool:
        found = self.now.archives.get(step.name)
        if found is None or step.new is None:
            return found is step.new
        return (found.release.version, found.enabled) == (
            step.new.release.version,
            step.new.enabled,
        )
