"""Files beside a manifest that belong to a type, read and checked as the manifest itself is."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.checking import Model, checked
from jenkins_cm.manifest.deferred import deferred_in
from jenkins_cm.manifest.files import LocalFiles
from jenkins_cm.manifest.yaml_reader import Map, locate, read_yaml
from jenkins_cm.resources.turn import SharedFiles


class FilesBeside(LocalFiles, SharedFiles):
    def read_model(
        self, path: str | Path, model: type[Model]
    ) -> tuple[Model, Callable[..., Location]]:
        problems: list[Problem] = []
        data = read_yaml(self.disk, self.path(path), problems)
        start = Location(shown(self.path(path)), 1)
        problems += (
            Problem(tag.location, "a tag has no meaning here") for tag in deferred_in(data)
        )
        if problems or not isinstance(data, Map):
            raise InputError(problems or [Problem(start, "expected a YAML mapping")])
        found = checked(model, data, data, data.location, subject="not usable")
        return found, lambda *keys: locate(data, keys, start)
