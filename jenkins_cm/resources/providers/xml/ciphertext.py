"""Secrets that a login without Administer sees only as ciphertext.

Jenkins keeps a ciphertext until the secret is posted anew. So while both the declared secret and
the ciphertext are those of the receipt, the secret is the same.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.config_xml.secrets import secret_text
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.secrets import REDACTED

_PLAIN = "plain"


@dataclass(slots=True)
class Secrets:
    seen: dict[str, str] = field(default_factory=dict)
    """For the next receipt."""
    changes: list[Change] = field(default_factory=list)
    unproven: list[str] = field(default_factory=list)
    masked: bool = False
    """The login sees asterisks, which look the same whatever the secret."""

    @property
    def warnings(self) -> list[str]:
        if not self.unproven:
            return []
        how = "Job/Configure and " * self.masked + "the state directory of the run that wrote it"
        return [
            f"the secret at {', '.join(self.unproven)} cannot be compared, and is assumed to be "
            f"correct; comparing it needs Overall/Administer, or {how}"
        ]


def settle(comparison: XmlComparison, undecided: list[str], receipt: Receipt | None) -> Secrets:
    """Settle the secrets that the rules could not, as far as an earlier receipt allows."""
    secrets = observe(comparison, undecided)
    for path in undecided:
        now, then = secrets.seen.get(path), receipt.secrets.get(path) if receipt else None
        if now is None or then is None:
            secrets.masked |= now is None
            secrets.unproven.append(path)
        elif then == f"{now.partition(' ')[0]} {_PLAIN}":
            secrets.unproven.append(path)  # The older Jenkins encrypts at its first own save.
        elif now != then:
            secrets.changes.append(Change.secret(path))
        elif receipt and path in receipt.unproven:
            secrets.unproven.append(path)
    return secrets


def observe(comparison: XmlComparison, undecided: list[str]) -> Secrets:
    turn, secrets = comparison.config.turn, Secrets()
    if comparison.wanted is None or not (undecided or _may_turn_sealed(comparison)):
        return secrets
    wanted, live = comparison.reconciled()
    for path in {*undecided, *map(path_of, config_xml.secret_elements(wanted))}:
        stored = _text_at(live, path)
        if stored != REDACTED:
            ciphertext = turn.state.digest(stored) if path in undecided else _PLAIN
            secrets.seen[path] = f"{turn.state.digest(_text_at(wanted, path))} {ciphertext}"
    return secrets


def _may_turn_sealed(comparison: XmlComparison) -> bool:
    bridged = comparison.config.turn.jenkins.administer
    return not bridged and bool(config_xml.secret_elements(comparison.config.tree))


def _text_at(root: Element, path: str) -> str:
    return "".join(secret_text(element) for element, _ in config_xml.select(root, [path]))
