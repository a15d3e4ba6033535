"""The life of a resource that is a Java object, or some fields of one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jenkins_cm.change import Action, Change
from jenkins_cm.resources.base import Drift, Managed, Outcome
from jenkins_cm.resources.providers.describable.altered import only_spelling
from jenkins_cm.resources.providers.describable.overlaid import AsCasc, Described
from jenkins_cm.resources.providers.receipts import Receipt, fingerprint
from jenkins_cm.resources.turn import Turn
from jenkins_cm.scalars import leaves


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    changes: Sequence[Change] = ()
    wanted: Any = None
    """The value to give the bridge. It may hold parts of the live object."""
    built: Described = field(default_factory=dict)
    """What is in force once the changes are made."""
    live: Any = None
    """What it was compared with, in the form that makes a write conditional."""
    exists: bool = True
    exact: bool = True
    """False if no object was made to compare, so that Jenkins may store any value otherwise."""


class DescribableResource(Managed[Comparison]):
    """Give `comparison`, and `update`, which also creates."""

    as_casc: AsCasc = False

    @abstractmethod
    def comparison(self, turn: Turn) -> Comparison: ...

    def read(self, turn: Turn) -> Comparison:
        """A setter may tidy a value as it takes it. A receipt says what it made of this one."""
        found = self.comparison(turn)
        if found.changes and (stored := Receipt.load(turn, self._receipt_name)):
            now = self._receipt(turn, found)
            if stored.holds(turn, now.declared, now.live):
                for warning in stored.warnings:
                    turn.warn(warning)
                return replace(found, changes=())
        return found

    def compare(self, turn: Turn, live: Comparison | None) -> Sequence[Change]:
        return live.changes if live else ()

    def drift(self, turn: Turn, live: Comparison | None) -> Drift | None:
        assert live is not None
        if self.ensure == "absent":
            return super().drift(turn, live if live.exists else None)
        action: Action = "update" if live.exists else "create"
        return Drift(action, live.changes, live) if live.changes or not live.exists else None

    def outcome(self, drift: Drift) -> Any:
        return drift.live.built or None

    def write(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "delete":
            self.delete(turn, drift.live)
        else:
            self.update(turn, drift.live, drift.changes)

    def _after_drift_left(self, turn: Turn, written: Drift, left: Drift) -> Outcome:
        """Accept a value that Jenkins has only tidied, and record that in a receipt."""
        now: Comparison = left.live
        moved = now.live != written.live.live
        if left.action != "update" or not all(_may_be_tidied(c, now, moved) for c in left.changes):
            raise self.still_drifted(left)
        if now.exact and not all(map(only_spelling, left.changes)):
            # Someone else's edit would look the same, but would not outlast another write.
            self.write(turn, left)
            if (again := self.confirm(turn, left)) is None:
                return Outcome()
            if again.live.live != now.live:
                raise self.still_drifted(again)
        paths = ", ".join(change.path for change in left.changes)
        turn.warn(warning := f"Jenkins stores {paths} differently than declared")
        replace(self._receipt(turn, now), warnings=[warning]).store(turn, self._receipt_name)
        return Outcome(
            moved,
            None if moved else "it was written, but the value that Jenkins stores did not change",
        )

    @property
    def _receipt_name(self) -> str:
        return f"{type(self).__name__}:{self.name}"

    def _receipt(self, turn: Turn, found: Comparison) -> Receipt:
        return Receipt(fingerprint(turn, found.wanted, ""), turn.state.digest(ascii(found.live)))


def _may_be_tidied(left: Change, now: Comparison, moved: bool) -> bool:
    """Whether Jenkins may have sorted, completed or rewritten a value, and not just ignored it."""
    if not now.exact:
        return left.path != "class"
    if left.old is None or isinstance(left.old, bool):
        return False
    completed = left.new is None or all(str(each) in str(left.old) for each in leaves(left.new))
    return moved or only_spelling(left) or (completed and left != left.hidden())
