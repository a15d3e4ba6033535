"""What is remembered of an item whose declaration and live config were seen to agree."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from jenkins_cm.resources.items import paths
from jenkins_cm.resources.turn import Turn


@dataclass(frozen=True, slots=True)
class Receipt:
    """Every digest is keyed. It holds only while `declared` and `live` both recur."""

    declared: str
    live: str
    secrets: dict[str, str] = field(default_factory=dict)
    """By path: the digest of a declared secret with its live ciphertext, if only that is seen."""
    unproven: list[str] = field(default_factory=list)
    """The paths of those that were found in place: this state never saw them written."""
    warnings: list[str] = field(default_factory=list)
    """To repeat while the receipt holds."""
    failure: str = ""
    """The write lost something, and would again until the controller of `session` restarts."""
    session: str = ""

    @classmethod
    def load(cls, turn: Turn, path: str) -> Receipt | None:
        stored = turn.receipts.get(_key(turn, path))
        if stored is None:
            return None
        try:
            declared, live, *rest = stored.split(" ", 2)
            return cls(declared, live, **(json.loads(rest[0]) if rest else {}))
        except (ValueError, TypeError):
            return None

    def store(self, turn: Turn, path: str) -> None:
        extras = {
            name: value
            for name in ("secrets", "unproven", "warnings", "failure", "session")
            if (value := getattr(self, name))
        }
        text = f"{self.declared} {self.live}" + (f" {json.dumps(extras)}" if extras else "")
        turn.receipts.put(_key(turn, path), text)

    @staticmethod
    def drop(turn: Turn, path: str) -> None:
        turn.receipts.put(_key(turn, path), None)

    @staticmethod
    def carry(turn: Turn, old: str, new: str) -> None:
        turn.receipts.put(_key(turn, new), turn.receipts.get(_key(turn, old)))
        Receipt.drop(turn, old)


def _key(turn: Turn, path: str) -> str:
    # The bridge and REST give different texts for one item, and two logins may share a state.
    return f"{'job' if turn.jenkins.administer else 'job-rest'}:{paths.key(path)}"
