"""What is remembered of a resource whose declaration and live state were seen to agree."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jenkins_cm import __version__
from jenkins_cm.config_xml import DroppedElement
from jenkins_cm.config_xml.table import rules_digest
from jenkins_cm.errors import NeedsPlugin
from jenkins_cm.resources.turn import Turn


def fingerprint(turn: Turn, facts: object, source: str | bytes) -> str:
    """Of all that a comparison depends on, but for the live config. New rules void it too."""
    head = ascii((__version__, rules_digest(), facts)).encode()
    return turn.state.digest(head + as_bytes(source))


def as_bytes(source: str | bytes) -> bytes:
    return source.encode("utf-8", "surrogatepass") if isinstance(source, str) else source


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
    """The write lost a class, and would again."""
    missing: list[str] = field(default_factory=list)
    """The classes that it lost."""
    session: str = ""
    """If Jenkins dropped anything: what it could load then. With other plugins it may keep it."""

    def holds(self, turn: Turn, declared: str, live: str) -> bool:
        """Whether there is nothing to write. Raises if a write would only fail again."""
        if (self.declared, self.live) != (declared, live):
            return False
        if self.session and self.session != _session(turn, self.missing):
            return False
        if self.failure:
            raise NeedsPlugin(
                f"{self.failure}\nIt is not written again until the plugin is installed, Jenkins "
                "restarts, or the live or declared config changes"
            )
        return True

    def with_losses(self, turn: Turn, losses: Sequence[DroppedElement]) -> Receipt:
        if not losses:
            return self
        classes = [loss for loss in losses if loss.is_class]
        missing = sorted({loss.name for loss in classes})
        return replace(
            self,
            warnings=[*(str(loss) for loss in losses if not loss.is_class), *self.warnings],
            failure="\n".join(dict.fromkeys(map(str, classes))),
            missing=missing,
            session=_session(turn, missing),
        )

    @classmethod
    def load(cls, turn: Turn, ref: str) -> Receipt | None:
        stored = turn.receipts.get(_key(turn, ref))
        if stored is None:
            return None
        try:
            declared, live, *rest = stored.split(" ", 2)
            return cls(declared, live, **(json.loads(rest[0]) if rest else {}))
        except (ValueError, TypeError):
            return None

    def store(self, turn: Turn, ref: str) -> None:
        extras = {
            name: value
            for name in ("secrets", "unproven", "warnings", "failure", "missing", "session")
            if (value := getattr(self, name))
        }
        text = f"{self.declared} {self.live}" + (f" {json.dumps(extras)}" if extras else "")
        turn.receipts.put(_key(turn, ref), text)

    @staticmethod
    def drop(turn: Turn, ref: str) -> None:
        turn.receipts.put(_key(turn, ref), None)

    @staticmethod
    def carry(turn: Turn, old: str, new: str) -> None:
        turn.receipts.put(_key(turn, new), turn.receipts.get(_key(turn, old)))
        Receipt.drop(turn, old)


def _session(turn: Turn, missing: Sequence[str]) -> str:
    """A plugin can be installed with no restart, and only an administrator can list them."""
    jenkins = turn.jenkins
    if overview := jenkins.overview():
        loadable = sorted(overview.running)
    else:
        loadable = [name for name in missing if _has_class(turn, name)]
    return turn.state.digest(ascii((jenkins.session, loadable)))


def _has_class(turn: Turn, name: str) -> bool:
    return turn.shared((__name__, name), lambda: turn.jenkins.rest.has_plugin_for(name))


def _key(turn: Turn, ref: str) -> str:
    # The bridge and REST give different texts for one thing, and two logins may share a state.
    return ref if turn.jenkins.administer else ref.replace(":", "-rest:", 1)
