"""What an update site says against a plugin, or against Jenkins itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

CORE = "core"

_STATES = {
    "installed": "",
    "incoming": " (to be installed)",
    "outgoing": " (to be removed or replaced)",
}


@dataclass(frozen=True, slots=True)
class Advisory:
    kind: Literal["security", "deprecation"]
    component: str
    """A plugin's short name, or `core`."""
    version: str
    state: Literal["installed", "incoming", "outgoing"]
    """`incoming` and `outgoing`: by a change that is only planned, or that waits for a restart."""
    id: str | None
    message: str | None
    url: str | None
    offered: str | None = None
    """The version of the plugin that the update site offers. It may have the same warning."""

    @property
    def text(self) -> str:
        name = "Jenkins" if self.component == CORE else self.component
        what = f"{name} {self.version}{_STATES[self.state]}"
        if self.kind == "deprecation":
            return f"{what} is deprecated"
        other = self.offered not in (None, self.version)
        offer = f" (the update site offers {self.offered})" if other else ""
        return f"{what} has the security warning {self.id}: {self.message}{offer}"

    def __str__(self) -> str:
        return f"{self.text}; see {self.url}" if self.url else self.text
