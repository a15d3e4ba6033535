"""Chooses one release for each plugin that a controller is to have."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from jenkins_cm.controller import Controller
from jenkins_cm.errors import InputError, Location, Problem, ResourceError
from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.plugins.lock_file import Locked, LockedSet, origin
from jenkins_cm.resources.plugins.release import Release
from jenkins_cm.resources.plugins.resolver import LATEST, Requirement, resolve
from jenkins_cm.resources.plugins.update_centre import UpdateCentre
from jenkins_cm.resources.plugins.versions import newest, older


class Locking:
    """The resolver installs the declared plugins into an empty Jenkins, with this as its catalogue.

    Where the manifest leaves a choice, that is the release in the old lock, else the installed one,
    else the newest for this core. So locking upgrades nothing by itself.
    """

    def __init__(
        self,
        jenkins: Controller,
        declared: Mapping[str, tuple[Requirement, Location]],
        old: LockedSet | None,
        upgrading: Callable[[str], bool],
    ) -> None:
        self.core = jenkins.require_administer("locking plugins").version
        self.warnings: list[str] = []
        self._jenkins, self._upgrading = jenkins, upgrading
        self._places = {name: place for name, (_, place) in declared.items()}
        self._declared = {name: one for name, (one, _) in declared.items()}
        self._old = old.plugins if old else {}
        names = list(jenkins.bridge.call("plugins")["archives"])
        self._live = InstalledPlugins.answered(jenkins.bridge.call("plugins", checksums=names))
        self._as_installed: set[str] = set()
        self._centre = UpdateCentre(jenkins, list(declared))
        self._exact: dict[tuple[str, str | None], Release] = {}
        self._floors: dict[str, str] = {}
        """The oldest version of each plugin that will do for the releases met so far."""

    def locked(self) -> LockedSet:
        self._centre.refresh()
        self.warnings += (
            f"{each}; using the data that was last fetched" for each in self._centre.troubles
        )
        roots = sorted(name for name, one in self._declared.items() if not one.absent)
        chosen = self._bring(roots, InstalledPlugins({}, {}, detached=self._live.detached))
        while extra := sorted(self._optional_ones(chosen)):
            chosen = self._bring(extra, chosen)
            roots += extra
        plugins = {}
        # A release that was chosen and then passed over may have left its dependencies behind.
        for name in {one for root in roots for one in chosen.with_dependencies(root, implied=True)}:
            if archive := chosen.archives.get(name):
                requirement = self._declared.get(name)
                source = origin(requirement) if requirement else None
                plugins[name] = Locked(archive.release, requirement is not None, source)
        if names := ", ".join(sorted(self._as_installed & plugins.keys())):
            self._warn(f"locked as installed, with no checksum from an update site: {names}")
        return LockedSet(self.core, plugins)

    def expect(self, locked: LockedSet) -> None:
        """Have the controller say what its sites warn of, once it is as locked."""
        versions = {name: one.release.version or "" for name, one in locked.plugins.items()}
        gone = {name for name, one in self._declared.items() if one.absent}
        kept = {name: version for name, version in self._live.versions.items() if name not in gone}
        self._jenkins.sites.expect(kept | versions)

    def _bring(self, names: list[str], chosen: InstalledPlugins) -> InstalledPlugins:
        problems = []
        for name in names:
            try:
                steps = resolve(self._requirement(name), self._requirement, chosen, self)
                chosen = chosen.after(steps)
            except ResourceError as error:
                if name not in self._places:
                    raise
                problems.append(Problem(self._places[name], f"plugin:{name}: {error}"))
        if problems:
            raise InputError(problems)
        return chosen

    def _optional_ones(self, chosen: InstalledPlugins) -> set[str]:
        """What is installed, and would keep a chosen plugin from loading unless it is upgraded."""
        return {
            one.name
            for archive in chosen.archives.values()
            for one in archive.release.dependencies
            if one.optional and one.name not in chosen.archives and one.name not in self._declared
            if (live := self._live.archives.get(one.name)) and live.enabled
            if one.name in self._old or older(live.release.version or "", one.version)
        }

    def _requirement(self, name: str) -> Requirement:
        requirement = self._declared.get(name, Requirement(name))
        if requirement.source and requirement.source.data:
            self._note(requirement.source)
        elif requirement.pin and not requirement.source and not requirement.absent:
            return replace(requirement, source=Release(name, requirement.pin, opened=False))
        return requirement

    def examine(self, release: Release) -> Release:
        """A pinned version, or a URL."""
        name, old = release.name, self._old.get(release.name)
        if not release.url:
            return self._note(self._version(name, release.version or ""))
        if old and not old.misfit(self._declared[name]) and not self._upgrading(name):
            return self._note(old.release)
        return self._note(self._opened(release))

    def offer(self, name: str, at_least: str | None = None) -> Release:
        floor = newest([at_least or "0", self._floors.get(name, "0")])
        kept = self._kept(name)
        if kept and not self._fits(kept):
            kept = None
        if kept and not self._moves(name) and not older(kept.version or "", floor):
            return self._note(self._version(name, kept.version or ""))
        try:
            version = self._newest(name, floor)
        except ResourceError as error:
            if not kept or older(kept.version or "", floor):
                raise
            self._warn(f"{name} stays at {kept.version}: {error}")
            version = "0"
        return self._note(self._version(name, newest([version, (kept and kept.version) or "0"])))

    def _kept(self, name: str) -> Release | None:
        if (old := self._old.get(name)) and not old.source:
            return old.release
        return archive.release if (archive := self._live.archives.get(name)) else None

    def _moves(self, name: str) -> bool:
        asks_latest = name in self._declared and self._declared[name].version == LATEST
        was_declared = name in self._old and self._old[name].declared
        return self._upgrading(name) or (asks_latest and not was_declared)

    def _fits(self, release: Release) -> bool:
        return not older(self.core, release.required_core or "0")

    def _newest(self, name: str, floor: str) -> str:
        offer = self._centre.offer(name, floor)
        if self._fits(offer):
            return offer.version or ""
        fitting = {one.version or "": one for one in self._centre.releases(name) if self._fits(one)}
        needs = f"{name} {offer.version} needs Jenkins {offer.required_core}"
        if not fitting:
            raise ResourceError(
                f"{needs}, this is {self.core}, and the update site lists no older release that"
                " fits; upgrade Jenkins, or pin a version"
            )
        version = newest(fitting)
        self._exact.setdefault((name, version), fitting[version])
        self._warn(f"{needs}; the newest for {self.core} is {version}")
        return version

    def _version(self, name: str, version: str) -> Release:
        """With its checksum: from the old lock, else the site, else the archive itself."""
        old = self._old.get(name)
        if old and old.release.version == version and not old.source:
            return old.release
        if (found := self._exact.get((name, version))) and found.sha256:
            return found
        live = self._live.archives.get(name)
        if live and live.release.version == version:
            with suppress(ResourceError):
                found = self._centre.located(name, version)
            if not (found and found.sha256):
                found = live.release
                self._as_installed.add(name)
        elif not (found := self._centre.located(name, version)).sha256:
            found = self._opened(found)
        self._exact[name, version] = found
        return found

    def _opened(self, release: Release) -> Release:
        if (key := (release.name, release.url)) not in self._exact:
            self._exact[key] = found = self._centre.opened(release)
            if not release.sha256:
                self._warn(
                    f"{found.name} {found.version} is locked as downloaded now: no checksum is"
                    " known for it"
                )
        return self._exact[key]

    def _note(self, release: Release) -> Release:
        for one in release.dependencies:
            self._floors[one.name] = newest([one.version, self._floors.get(one.name, "0")])
        return release

    def _warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
