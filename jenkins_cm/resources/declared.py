"""A resource as it is known before the run: enough to name it and to put it in order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from jenkins_cm.errors import Location


@dataclass(frozen=True, slots=True)
class Declared:
    """One manifest entry, after loops. `values` are unchecked and may still be deferred."""

    type_name: str
    name: str
    values: Mapping[str, Any]
    base: Path
    """The folder of the file that holds the entry; relative paths start here."""
    location: Location

    def text(self, attribute: str) -> str | None:
        """The attribute if it is text that is already known, as all `static_attributes` are."""
        value = self.values.get(attribute)
        return value if isinstance(value, str) else None

    @property
    def absent(self) -> bool:
        return self.text("ensure") == "absent"


@dataclass(frozen=True, slots=True)
class Link:
    """Order that a type implies. A link to something undeclared is dropped.

    `inside`: the other holds this one. It goes first (last, when both are absent), and a present
    resource inside an absent one is an error. Of several, only the first declared one counts.
    `needs`: the other goes first, and its failure skips this one.
    `after`, `before`: order alone.

    All but `inside` give way when the manifest asks for the opposite order.
    """

    kind: Literal["inside", "needs", "after", "before"]
    family: str
    identity: str | None = None
    """As that family's `identity` spells it; None means every resource of the family."""
