"""`plugins.lock`: the release of each plugin that a controller is held to."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field, model_validator

from jenkins_cm.errors import InputError, Location, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.plugins.release import (
    SHA256,
    SHORT_NAME,
    Dependency,
    Release,
    split_login,
)
from jenkins_cm.resources.plugins.resolver import Requirement
from jenkins_cm.resources.turn import SharedFiles

NAME = "plugins.lock"
FORMAT = 1
RELOCK = "run `jenkins-cm lock`"
_HEAD = "# Written by `jenkins-cm lock`. Commit it, and change it with `lock --upgrade`.\n"
_DAMAGED = "restore the file, or delete it and " + RELOCK


def _matching(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {what}")
        return text

    return AfterValidator(check)


_Name = Annotated[str, _matching(SHORT_NAME, "a plugin's short name")]


class _Entry(Attributes):
    version: Annotated[str, _matching("[^/]+", "a version")]
    declared: bool = False
    source: str | None = None
    jenkins: str | None = None
    needs: dict[_Name, str] = Field({})
    optional: dict[_Name, str] = Field({})
    sha256: Annotated[str, _matching(SHA256, "64 hex digits")]
    """Last, so that a file which is cut off inside an entry is not valid."""


class _Set(Attributes):
    controllers: list[str]
    jenkins: str
    plugins: dict[_Name, _Entry]


class _File(Attributes):
    version: int
    sets: list[_Set]

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, data: dict[str, Any]) -> dict[str, Any]:
        if re.fullmatch("[0-9]{1,9}", found := str(data.get("version"))) and int(found) > FORMAT:
            raise ValueError(f"it has format {found}, from a newer jenkins-cm; upgrade this one")
        return data


@dataclass(frozen=True, slots=True)
class Locked:
    release: Release
    declared: bool = False
    source: str | None = None
    location: Location = field(default=Location(NAME), compare=False)

    def misfit(self, requirement: Requirement) -> str | None:
        """How it differs from what the manifest asks."""
        if requirement.pin not in (None, self.release.version):
            return f"has version {self.release.version}, not {requirement.pin}"
        if requirement.source and requirement.source.sha256 not in (None, self.release.sha256):
            return "has another checksum"
        return None if origin(requirement) == self.source else "was made from another source"


def origin(requirement: Requirement) -> str | None:
    """Its `source` in a word. A URL may be secret, so a hash shows when it has been edited."""
    if (source := requirement.source) is None:
        return None
    if not source.url or source.sha256:
        return "url" if source.url else "file"
    return f"url-{hashlib.sha256(split_login(source.url)[0].encode()).hexdigest()[:12]}"


@dataclass(frozen=True, slots=True)
class LockedSet:
    """All that one controller is held to."""

    jenkins: str
    plugins: Mapping[str, Locked]
    location: Location = field(default=Location(NAME), compare=False)

    def hold(self, requirement: Requirement) -> Requirement:
        """A declared plugin, held to its release. Raises if the lock does not fit it."""
        name = requirement.name
        if requirement.absent:
            return requirement
        if (locked := self.plugins.get(name)) is None:
            raise ResourceError(f"{self.location} does not have it; {RELOCK}")
        if misfit := locked.misfit(requirement):
            raise ResourceError(f"{locked.location} {misfit}; {RELOCK}")
        source = requirement.source
        if not (source and source.data):
            source = replace(locked.release, url=source.url if source else None)
        return replace(requirement, version=locked.release.version, source=source, locked=True)

    def dependency(self, name: str) -> Requirement:
        """A plugin that the manifest does not declare."""
        if (locked := self.plugins.get(name)) is None:
            return Requirement(name)
        release = locked.release
        return Requirement(
            name, False, release.version, None, release, selected=True, locked=True, undeclared=True
        )

    def check_complete(self, names: Iterable[str]) -> None:
        """Raise if it lacks something that these need, as after a bad merge."""
        waiting = list(names)
        for name in waiting:
            for needed in self.plugins[name].release.dependencies:
                if not needed.optional and needed.name not in waiting:
                    if needed.name not in self.plugins:
                        message = f"{name} needs {needed.name}, which is not in this file; {RELOCK}"
                        raise InputError.at(self.plugins[name].location, message)
                    waiting.append(needed.name)


def read(files: SharedFiles) -> dict[str, LockedSet] | None:
    """By controller. None if there is no lock."""
    files.note(NAME)
    if not os.path.lexists(files.path(NAME)):
        return None
    try:
        document, place = files.read_model(NAME, _File)
    except InputError as error:
        raise InputError(map(_with_advice, error.problems)) from None
    except ResourceError as error:
        raise InputError.at(Location(shown(files.path(NAME))), str(error)) from None
    sets: dict[str, LockedSet] = {}
    for number, one in enumerate(document.sets):
        plugins = {
            name: _locked(name, entry, place("sets", number, "plugins", name))
            for name, entry in one.plugins.items()
        }
        for controller in one.controllers:
            if controller in sets:
                message = f"the controller '{controller}' is in two sets; {_DAMAGED}"
                raise InputError.at(place("sets", number), message)
            sets[controller] = LockedSet(one.jenkins, plugins, place("sets", number))
    return sets


def _with_advice(problem: Problem) -> Problem:
    if "newer jenkins-cm" in problem.message:
        return problem
    return replace(problem, message=f"{problem.message} ({_DAMAGED})")


def _locked(name: str, entry: _Entry, location: Location) -> Locked:
    dependencies = (
        *(Dependency(*pair) for pair in entry.needs.items()),
        *(Dependency(*pair, optional=True) for pair in entry.optional.items()),
    )
    release = Release(name, entry.version, dependencies, entry.jenkins, entry.sha256)
    return Locked(release, entry.declared, entry.source, location)


def as_text(sets: Mapping[str, LockedSet]) -> str:
    """Controllers that are held to the same share one set, so a fleet is reviewed once."""
    written: list[dict[str, Any]] = []
    for controller, one in sorted(sets.items()):
        plugins = {name: _entry(locked) for name, locked in sorted(one.plugins.items())}
        alike = (w for w in written if (w["jenkins"], w["plugins"]) == (one.jenkins, plugins))
        if found := next(alike, None):
            found["controllers"].append(controller)
        else:
            written.append(
                {"controllers": [controller], "jenkins": one.jenkins, "plugins": plugins}
            )
    return _HEAD + yaml.safe_dump({"version": FORMAT, "sets": written}, sort_keys=False)


def _entry(locked: Locked) -> dict[str, Any]:
    release = locked.release
    dependencies = sorted(release.dependencies, key=lambda one: one.name)
    entry = {
        "version": release.version,
        "declared": locked.declared,
        "source": locked.source,
        "jenkins": release.required_core,
        "needs": {one.name: one.version for one in dependencies if not one.optional},
        "optional": {one.name: one.version for one in dependencies if one.optional},
        "sha256": release.sha256,
    }
    return {key: value for key, value in entry.items() if value}
