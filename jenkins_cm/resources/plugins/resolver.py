"""Works out the steps that bring one plugin to its declared state and leave the others whole."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.plugins.inventory import Archive, Inventory, Step, suits
from jenkins_cm.resources.plugins.release import Dependency, Release
from jenkins_cm.resources.plugins.versions import older

LATEST = "latest"


@dataclass(frozen=True, slots=True)
class Wish:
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
        """A release known only by its URL, with all that can be learned of it now."""


def resolve(
    wish: Wish, wish_for: Callable[[str], Wish], inventory: Inventory, catalogue: Catalogue
) -> list[Step]:
    """The steps, in an order that leaves every plugin loadable if the run ends half way."""
    resolver = _Resolver(wish_for, inventory, catalogue)
    resolver.bring(wish)
    return resolver.steps


class _Resolver:
    def __init__(
        self, wish_for: Callable[[str], Wish], inventory: Inventory, catalogue: Catalogue
    ) -> None:
        self._wish_for = wish_for
        self._catalogue = catalogue
        self._disk = dict(inventory.archives)
        self._brought: set[Wish] = set()
        self._chosen: dict[str, Archive | None] = {}
        self.steps: list[Step] = []

    def bring(self, wish: Wish, at_least: str | None = None) -> None:
        if wish in self._brought and at_least is None:
            return
        self._brought.add(wish)
        name = wish.name
        old = self._disk.get(name)
        new = self._chosen[name] = None if wish.absent else self._choose(wish, old, at_least)
        if new and new.enabled:
            for dependency in new.release.dependencies:
                self._satisfy(name, dependency)
        if self._chosen[name] is not new or new == old:
            return
        self._protect_dependents(name, old, new)
        self.steps.append(Step(name, old, new))
        if new:
            self._disk[name] = new
        else:
            del self._disk[name]

    def _choose(self, wish: Wish, old: Archive | None, at_least: str | None) -> Archive:
        enabled = wish.enable if wish.enable is not None else old is None or old.enabled
        release = self._release(wish, old.release if old else None, at_least)
        if old and release is old.release:
            return replace(old, enabled=enabled)
        if release.required_core and older(self._catalogue.core, release.required_core):
            raise ResourceError(
                f"{release.name} {release.version} needs Jenkins {release.required_core}, and this"
                f" is {self._catalogue.core}; upgrade Jenkins, or pin an older version"
            )
        return Archive(release, enabled)

    def _release(self, wish: Wish, had: Release | None, at_least: str | None) -> Release:
        version = had.version if had else None
        if wish.late:
            raise NotReady(f"what is declared for it is not known yet; require plugin:{wish.name}")
        if source := wish.source:
            same_bytes = had and source.sha256 in (None, had.sha256)
            if had and same_bytes and wish.version in (None, version):
                return had
            return source if source.data else self._catalogue.examine(source)
        if wish.pin:
            if had and version == wish.version:
                return had
            offer = self._catalogue.offer(wish.name)
            if offer.version == wish.version:
                return offer
            return self._catalogue.examine(_earlier(offer, wish.pin))
        if had and wish.version is None and not (at_least and older(version or "", at_least)):
            return had
        offer = self._catalogue.offer(wish.name, at_least)
        return had if had and not older(version or "", offer.version or "") else offer

    def _satisfy(self, user: str, dependency: Dependency) -> None:
        name = dependency.name
        wish = self._wish_for(name)
        needs = f"{user} needs {name} {dependency.version} or later"
        if wish.absent or wish.enable is False:
            if dependency.optional:
                return
            state = "absent" if wish.absent else "disabled"
            raise _Explained(f"{needs}, which the manifest declares {state}")
        if wish.pin and older(wish.pin, dependency.version):
            raise _Explained(f"{needs}, but the manifest pins {wish.pin}")
        found = self._chosen.get(name, self._disk.get(name))
        sound = suits(found, dependency)
        if sound and (dependency.optional or name in self._chosen):
            return
        try:
            # A sound one is only checked for what it needs: the rest is left to its own turn.
            self.bring(Wish(name) if sound else replace(wish, enable=True), dependency.version)
        except _Explained:
            raise
        except ResourceError as error:
            kind = NotReady if isinstance(error, NotReady) else _Explained
            raise kind(f"{needs}, but {error}") from None
        if (found := self._chosen[name]) and not suits(found, dependency):
            raise _Explained(f"{needs}, but only {found.release.version} is on offer")

    def _protect_dependents(self, name: str, old: Archive | None, new: Archive | None) -> None:
        for user in self._harmed(name, old, new):
            if (wish := self._wish_for(user)).selected and not wish.late:
                self.bring(wish)  # It may be going too, or changing to a version that needs less.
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


def _earlier(offer: Release, version: str) -> Release:
    """An update site lists one version, and keeps the others beside it: `…/git/5.7.0/git.hpi`."""
    head, found, tail = (offer.url or "").rpartition(f"/{offer.version}/")
    if not found:
        raise ResourceError(
            f"the update centre offers {offer.name} {offer.version} only; give version {version}"
            " as a file or URL in 'source'"
        )
    return Release(offer.name, version, url=f"{head}/{version}/{tail}", opened=False)
