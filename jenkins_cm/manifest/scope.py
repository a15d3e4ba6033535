"""Where deferred values get their input: before the run here, and during it in a subclass."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jenkins_cm.manifest.deferred import Deferred, NotYet

ANY_FACT = "*"


@dataclass(frozen=True, slots=True)
class FactValue:
    value: Any
    """Manifest data, so it may hold deferred values."""
    secret: bool = False


class Scope:
    """What is known before anything runs: variables and the environment."""

    running = False

    def __init__(
        self,
        variables: Mapping[str, Mapping[str, Any]],
        unsettled: Collection[str] = (),
        runaways: set[Hashable] | None = None,
    ) -> None:
        self.runaways = set() if runaways is None else runaways
        """The values and conditions that have used up their time, and so are not tried again."""
        self.variables = variables
        """Each declared controller's variables."""
        self._unsettled = unsettled

    def has_controller(self, name: str) -> bool:
        """Whether it is declared, or is some resource's delegate."""
        if name not in self.variables:
            raise NotYet(f"no controller is declared as '{name}'")
        return True

    def may_be_set(self, name: str) -> bool:
        return name in self._unsettled or ANY_FACT in self._unsettled

    def fact(self, controller: str, name: str) -> FactValue | None:
        """A fact that a resource has set."""
        if self.may_be_set(name):
            raise NotYet(f"'{name}' may be set during the run")
        return None

    def fact_names(self, controller: str) -> Collection[str]:
        raise NotYet("facts are known only during the run")

    def built_in(self, controller: str, name: str) -> Any:
        raise NotYet("facts are known only during the run")

    def file(self, path: Path) -> tuple[str, bool]:
        """A file's text, and whether it was made from a secret."""
        raise NotYet("!file is read only during the run")

    def command(self, origin: Deferred, argv: list[str]) -> str:
        raise NotYet("!command runs only during the run")
