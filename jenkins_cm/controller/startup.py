"""What the controller's next start would do, as far as first contact can tell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

EXITS_TO_RESTART = (
    "This Jenkins restarts by exiting, and stays down unless something starts it again"
)
RESTART_POLICY = "in a container, check that it has a restart policy such as --restart=on-failure"


@dataclass(frozen=True, slots=True)
class Casc:
    """What Configuration as Code is set up to apply."""

    keys: Sequence[str]
    """Each key of its files down to the third level, such as `unclassified.location.url`."""
    users: Sequence[str]
    """The ids of the local realm's users that it lists."""
    unread: int
    """How many of its sources could not be read."""
