"""What a delete takes along with the resource itself."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from jenkins_cm.errors import ResourceError

MOST_NAMED = 5


@dataclass(frozen=True, slots=True, order=True)
class Loss:
    """A saved plan keeps `kind` and `key`, and stops a delete that would take anything else."""

    kind: str
    """In the plural, such as `credentials`."""
    key: str
    """What tells it from the others of its kind."""
    label: str | None = field(default=None, compare=False)
    """Shown in place of the key."""
    active: bool = field(default=False, compare=False)
    """It is work in progress, such as a running build. Pruning waits for it."""
    ref: str | None = field(default=None, compare=False)
    """As `--unmanaged` would list it. Pruning spares the holder of one that is allowed."""
    lasting: bool = field(default=False, compare=False)
    """No backup can bring it back."""

    @property
    def shown(self) -> str:
        return self.label or self.key


def by_kind(losses: Iterable[Loss]) -> list[str]:
    """One line for each kind."""
    kinds: dict[str, list[str]] = {}
    for loss in losses:
        kinds.setdefault(loss.kind, []).append(loss.shown)
    return [f"{kind}: {some(names)}" for kind, names in kinds.items()]


def with_losses(message: str | None, losses: Sequence[Loss]) -> str | None:
    lines = [
        message,
        "this also deletes:" if losses else None,
        *(f"  {k}" for k in by_kind(losses)),
    ]
    return "\n".join(filter(None, lines)) or None


def other_kind(live: str, declared: str, any_kind: str) -> ResourceError:
    """`any_kind` says how an entry is written that deletes whatever has its name."""
    return ResourceError(
        f"it is not deleted, since it is of the kind '{live}' and the entry is for '{declared}'; "
        f"check the name, or write {any_kind} to delete any kind"
    )


def some(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
