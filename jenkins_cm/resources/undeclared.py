"""What is on a controller and in no entry."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jenkins_cm.resources.turn import Export

if TYPE_CHECKING:
    from jenkins_cm.resources.base import Resource


@dataclass(frozen=True, slots=True)
class Undeclared:
    kind: str
    """Its family, or for a part of a resource a name such as `api_token`."""
    name: str
    removal: Callable[[], Resource] | str
    """Gives the resource that removes it, when its turn comes. Text says why it must stay."""
    among: int = 0
    """How many of its kind there are, declared or not. Pruning's limit is a share of that."""

    @property
    def ref(self) -> str:
        return f"{self.kind}:{self.name}"


class Survey(Export):
    """One search for what is undeclared. It lists as an export does, and writes nothing."""

    own_only: bool
    """Only what has the mark of this manifest's owner is sought."""

    @abstractmethod
    def seeks(self, kind: str) -> bool: ...

    @abstractmethod
    def allows(self, ref: str) -> bool:
        """Whether the manifest lets it be. The caller leaves those out, but not what they need."""
