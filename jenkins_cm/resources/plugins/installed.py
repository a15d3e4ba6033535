"""The plugins that a controller runs, and those that its next start will find on disk."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jenkins_cm.resources.plugins.release import Dependency, Release
from jenkins_cm.resources.plugins.versions import bare, older


@dataclass(frozen=True, slots=True)
class Archive:
    """A plugin on the controller's disk."""

    release: Release
    enabled: bool = True
    tried: bool = False
    """Jenkins has run this very file, or has tried to."""


def suits(archive: Archive | None, dependency: Dependency) -> bool:
    if archive is None or not archive.enabled:
        return dependency.optional
    version = archive.release.version
    return version is None or not older(version, dependency.version)


def _state(archive: Archive | None) -> str:
    if archive is None:
        return "not on disk"
    return f"at {archive.release.version}" if archive.enabled else "disabled"


@dataclass(frozen=True, slots=True)
class PluginChange:
    """A change to one plugin on disk. None stands for no such plugin."""

    name: str
    old: Archive | None
    new: Archive | None

    @property
    def installs(self) -> bool:
        return self.new is not None and (not self.old or self.old.release is not self.new.release)


@dataclass(frozen=True, slots=True)
class Detached:
    """A plugin that was part of Jenkins up to the version `split`."""

    name: str
    version: str
    split: str
    not_for: Sequence[str]
    """The plugins that do without it, since they would be in a cycle."""


@dataclass(frozen=True, slots=True)
class InstalledPlugins:
    archives: Mapping[str, Archive]
    running: Mapping[str, str]
    """The version of each active plugin."""
    known: frozenset[str] = frozenset()
    """What Jenkins holds in memory, active or not. Only a restart loads these again."""
    failed: Mapping[str, str] = field(default_factory=dict)
    can_restart: bool = True
    detached: Sequence[Detached] = ()

    @classmethod
    def answered(cls, answer: Mapping[str, Any]) -> InstalledPlugins:
        return cls(
            {
                name: Archive(Release.answered(name, entry), entry["enabled"], entry["tried"])
                for name, entry in answer["archives"].items()
                if entry["version"]  # A damaged file is as good as none.
            },
            {
                entry["name"]: bare(entry["version"])
                for entry in answer["plugins"]
                if entry["active"]
            },
            frozenset(entry["name"] for entry in answer["plugins"]),
            answer["failed"],
            answer["can_restart"],
            [Detached(**entry) for entry in answer["detached"]],
        )

    @property
    def versions(self) -> dict[str, str]:
        return {name: v for name, one in self.archives.items() if (v := one.release.version)}

    def implied(self, release: Release) -> list[Dependency]:
        """What a plugin built for an old Jenkins may use unasked. It loads without them."""
        line = ".".join((release.required_core or "").split(".")[:2])
        return [
            Dependency(one.name, one.version, optional=True)
            for one in self.detached
            if line and release.name not in (one.name, *one.not_for) and not older(one.split, line)
        ]

    def after(self, steps: Iterable[PluginChange]) -> InstalledPlugins:
        archives = {**self.archives, **{step.name: step.new for step in steps}}
        return replace(self, archives={name: kept for name, kept in archives.items() if kept})

    def with_dependencies(self, name: str, *, implied: bool = False) -> list[str]:
        """A plugin and all on disk that it uses, each after what it needs.

        `implied` adds those that are only implied, unless they cannot start.
        """
        order: dict[str, None] = {}
        seen: set[str] = set()

        def visit(current: str) -> None:
            if current not in seen and (archive := self.archives.get(current)):
                seen.add(current)
                for dependency in archive.release.dependencies:
                    if not dependency.optional:
                        visit(dependency.name)
                for dependency in self.implied(archive.release) if implied else ():
                    if not (self.obstacle(dependency.name) or self.failure(dependency.name)):
                        visit(dependency.name)
                order[current] = None

        visit(name)
        return list(order)

    def obstacle(self, name: str) -> str | None:
        """Why the next start would not load a plugin; None if nothing on disk stands in its way."""
        if (own := self.archives.get(name)) is None or not own.enabled:
            return f"'{name}' is {_state(own)}"
        for one in self.with_dependencies(name):
            for dependency in self.archives[one].release.dependencies:
                if not suits(found := self.archives.get(dependency.name), dependency):
                    needed = f"{dependency.name} {dependency.version} or later"
                    return f"'{one}' needs {needed}, which is {_state(found)}"
        return None

    def to_load(self, name: str) -> list[str]:
        """What to load, in order, for a plugin to start now. Empty if that takes a restart."""
        if self.failure(name):
            return []
        running = name in self.running
        needed = self.with_dependencies(name, implied=True)
        waiting = [one for one in needed if one not in self.running]
        if running:
            # It may run without what it implies. Whatever else it lacks comes with its restart.
            implied = {d.name for one in needed for d in self.implied(self.archives[one].release)}
            loads = (self.to_load(one) for one in waiting if one in implied)
            return list(dict.fromkeys(one for each in loads for one in each))
        for one in waiting:
            archive = self.archives[one]
            if one in self.known or not (archive.enabled and archive.release.loadable):
                return []
            for dependency in archive.release.dependencies:
                version = self.running.get(dependency.name)
                if version is not None and older(version, dependency.version):
                    return []
                if not (version or dependency.optional or dependency.name in waiting):
                    return []
        return waiting

    def loading(self, names: Iterable[str]) -> InstalledPlugins:
        started = {name: replace(self.archives[name], tried=True) for name in names}
        versions = {name: archive.release.version or "" for name, archive in started.items()}
        return replace(
            self, archives={**self.archives, **started}, running={**self.running, **versions}
        )

    def failure(self, name: str) -> str | None:
        """Why a plugin did not load, unless something has changed that may let it load."""
        reason = self.failed.get(name)
        archive = self.archives.get(name)
        if reason is None or name in self.running or not (archive and archive.enabled):
            return None
        for one in self.with_dependencies(name):
            stored = self.archives[one]
            newly_enabled = stored.enabled and one in self.known and one not in self.running
            if not stored.tried or (newly_enabled and one not in self.failed):
                return None
        return " ".join(reason.split())
