"""Works out the steps that bring one plugin to its declared state and leave the others whole."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.plugins.installed import Archive, InstalledPlugins, PluginChange, suits
from jenkins_cm.resources.plugins.release import Dependency, Release
from jenkins_cm.resources.plugins.versions import older

LATEST = "latest"


@dataclass(frozen=True, slots=True)
class Requirement:
    """What the manifest says of one plugin."""

    name: str
    absent: bool = False
    version: str | None = None
    enable: bool | None = None
    source: Release | None = None
    selected: bool = False
    """This run acts on it. One that is left out is still obeyed when another needs it."""
    late: bool = False
    """Its attributes cannot be known before its own turn."""
    locked: bool = False
    """`source` is the release that the lock holds it to."""
    undeclared: bool = False
    """Only the lock names it, so it has no turn of its own."""

    @property
    def pin(self) -> str | None:
        """The one version that will do, where that is known."""
        if self.source and self.source.version:
            return self.source.version
        return None if self.version == LATEST else self.version


class Catalogue(Protocol):
    @property
    def core(self) -> str:
        """Jenkins' version."""

    def offer(self, name: str, at_least: str | None = None) -> Release:
        """The newest release that an update site has."""

    def examine(self, release: Release) -> Release:
        """A release that is to be downloaded, with all that can be learned of it now."""


def resolve(
    requirement: Requirement,
    requirement_for: Callable[[str], Requirement],
    installed: InstalledPlugins,
    catalogue: Catalogue,
) -> list[PluginChange]:
    """The steps, in an order that leaves every plugin loadable if the run ends half way."""
    resolver = _Resolver(requirement_for, installed, catalogue)
    resolver.bring(requirement)
    return resolver.steps


class _Resolver:
    def __init__(
        self,
        requirement_for: Callable[[str], Requirement],
        installed: InstalledPlugins,
        catalogue: Catalogue,
    ) -> None:
        self._requirement_for = requirement_for
        self._catalogue = catalogue
        self._implied = installed.implied
        self._disk = dict(installed.archives)
        self._brought: set[Requirement] = set()
        self._chosen: dict[str, Archive | None] = {}
        self.steps: list[PluginChange] = []

    def bring(self, requirement: Requirement, at_least: str | None = None) -> None:
        if requirement in self._brought and at_least is None:
            return
        self._brought.add(requirement)
        name = requirement.name
        old = self._disk.get(name)
        new = self._chosen[name] = (
            None if requirement.absent else self._choose(requirement, old, at_least)
        )
        if new and new.enabled:
            for dependency in new.release.dependencies:
                self._satisfy(name, dependency)
            if requirement.locked or not old or old.release is not new.release:
                for dependency in self._implied(new.release):
                    self._satisfy(name, replace(dependency, optional=not self._at_hand(dependency)))
        if self._chosen[name] is not new or new == old:
            return
        self._protect_dependents(name, old, new)
        self.steps.append(PluginChange(name, old, new))
        if new:
            self._disk[name] = new
        else:
            del self._disk[name]

    def _at_hand(self, implied: Dependency) -> bool:
        """An implied dependency is no reason to refuse a plugin, or to enable another."""
        requirement = self._requirement_for(implied.name)
        found = self._chosen.get(implied.name, self._disk.get(implied.name))
        if requirement.absent or requirement.enable is False:
            return False
        if found or requirement.source:
            return not found or found.enabled
        try:
            self._catalogue.offer(implied.name)
        except ResourceError:
            return False
        return True

    def _choose(
        self, requirement: Requirement, old: Archive | None, at_least: str | None
    ) -> Archive:
        enabled = (
            requirement.enable if requirement.enable is not None else old is None or old.enabled
        )
        release = self._release(requirement, old.release if old else None, at_least)
        if old and release is old.release:
            return replace(old, enabled=enabled)
        if release.required_core and older(self._catalogue.core, release.required_core):
            remedy = "pin an older version"
            if requirement.locked or not (requirement.pin or requirement.source):
                remedy = "have `jenkins-cm lock` find a release that fits"
            raise ResourceError(
                f"{release.name} {release.version} needs Jenkins {release.required_core}, and this"
                f" is {self._catalogue.core}; upgrade Jenkins, or {remedy}"
            )
        return Archive(release, enabled)

    def _release(
        self, requirement: Requirement, had: Release | None, at_least: str | None
    ) -> Release:
        version = had.version if had else None
        if requirement.late:
            raise NotReady(
                f"its declared attributes are not known yet; require plugin:{requirement.name}"
            )
        if source := requirement.source:
            same_bytes = had and source.sha256 in (None, had.sha256)
            if had and same_bytes and requirement.version in (None, version):
                return had
            return source if source.data else self._catalogue.examine(source)
        if requirement.pin:
            if had and version == requirement.version:
                return had
            offer = self._catalogue.offer(requirement.name)
            if offer.version == requirement.version:
                return offer
            return self._catalogue.examine(earlier(offer, requirement.pin))
        if (
            had
            and requirement.version is None
            and not (at_least and older(version or "", at_least))
        ):
            return had
        offer = self._catalogue.offer(requirement.name, at_least)
        return had if had and not older(version or "", offer.version or "") else offer

    def _satisfy(self, user: str, dependency: Dependency) -> None:
        name = dependency.name
        requirement = self._requirement_for(name)
        needs = f"{user} needs {name} {dependency.version} or later"
        if requirement.absent or requirement.enable is False:
            if dependency.optional:
                return
            state = "absent" if requirement.absent else "disabled"
            raise _Explained(f"{needs}, which the manifest declares {state}")
        if requirement.pin and older(requirement.pin, dependency.version):
            raise _Explained(f"{needs}, but the manifest pins {requirement.pin}")
        found = self._chosen.get(name, self._disk.get(name))
        sound = suits(found, dependency)
        if sound and (dependency.optional or name in self._chosen):
            return
        try:
            # A sound one is only checked for what it needs: the rest is left to its own turn.
            self.bring(
                Requirement(name)
                if sound and not requirement.undeclared
                else replace(requirement, enable=True),
                dependency.version,
            )
        except _Explained:
            raise
        except ResourceError as error:
            kind = NotReady if isinstance(error, NotReady) else _Explained
            raise kind(f"{needs}, but {error}") from None
        if (found := self._chosen[name]) and not suits(found, dependency):
            raise _Explained(f"{needs}, but only {found.release.version} is available")

    def _protect_dependents(self, name: str, old: Archive | None, new: Archive | None) -> None:
        for user in self._harmed(name, old, new):
            if (requirement := self._requirement_for(user)).selected and not requirement.late:
                # It may be going too, or changing to a version that needs less.
                self.bring(requirement)
        if harmed := self._harmed(name, old, new):
            if new and new.enabled:
                how, remedy = f"be {new.release.version}", "pin a later version"
                users = [f"{user} (needs {version})" for user, version in harmed.items()]
            else:
                how = "be disabled" if new else "be removed"
                remedy, users = "declare those absent or disabled too", list(harmed)
            raise _Explained(f"{name} cannot {how}: it is used by {', '.join(users)}; {remedy}")

    def _harmed(self, name: str, old: Archive | None, new: Archive | None) -> dict[str, str]:
        """The enabled plugins that this change would stop from loading, and what each asks."""
        return {
            user: dependency.version
            for user, archive in sorted({**self._disk, **self._chosen}.items())
            if archive and archive.enabled
            for dependency in archive.release.dependencies
            if dependency.name == name and suits(old, dependency) and not suits(new, dependency)
        }


class _Explained(ResourceError):
    """It names the plugins concerned already, so nothing is put in front of it."""


def earlier(offer: Release, version: str) -> Release:
    """An update site lists one version, and keeps the others beside it: `…/git/5.7.0/git.hpi`."""
    head, found, tail = (offer.url or "").rpartition(f"/{offer.version}/")
    if not found:
        raise ResourceError(
            f"the update centre offers {offer.name} {offer.version} only; give version {version}"
            " as a file or URL in 'source'"
        )
    return Release(offer.name, version, url=f"{head}/{version}/{tail}", opened=False, guessed=True)
