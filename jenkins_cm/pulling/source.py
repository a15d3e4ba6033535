"""What the types read from in a pull: an export, whose files go beside those of a manifest."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from jenkins_cm.controller import Controller
from jenkins_cm.export.driver import Exporting
from jenkins_cm.export.names import Variables
from jenkins_cm.export.selection import Selection
from jenkins_cm.redaction import Redactor


class Source(Exporting):
    """One for each resource or type, so that its files and warnings are that one's."""

    def __init__(
        self,
        jenkins: Controller,
        base: Path,
        known: Redactor,
        variables: Variables,
        wants: Callable[[str], bool] = lambda name: True,
    ) -> None:
        super().__init__(jenkins, Selection([]), known, variables)
        self.base, self._wants = base, wants

    def wanted(self, path: str, *, itself: bool = False) -> bool:
        return not itself or self._wants(path)

    def file(self, path: str, text: str) -> str:
        while os.path.lexists(self.base / (name := super().file(path, text))):
            del self.files[name]
        return name
