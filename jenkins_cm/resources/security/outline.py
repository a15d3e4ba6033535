"""Comparing a realm or strategy without making one, for a class whose constructor may have effects.

The declared values are compared as they are, so one that the constructor would rewrite differs. It
is written once, and a receipt then records what Jenkins made of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Call
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.security import as_xml, known
from jenkins_cm.resources.turn import Turn


def outlining(slot: str, value: Any) -> Call:
    return Call("build", object=value, base=known.BASES[slot], secrets_from=slot, outline=True)


def xml_changes(turn: Turn, declared: Element, live_xml: str | None) -> list[Change]:
    """`live_xml` is None if the live object is of another class."""
    root = deepcopy(declared)
    root.attrib.pop("class", "")
    live = root.makeelement(root.tag) if live_xml is None else as_xml.live(live_xml)
    root.tag, digest = live.tag, turn.jenkins.bridge.digest
    undecided = config_xml.undecided_secrets(root, live, digest=digest, keep=False)
    found = config_xml.compare(root, live, digest=digest, keep=False)
    return found + [Change.secret(path) for path in undecided]


def lasting_read(turn: Turn, slot: str) -> Call:
    """Under the state's own key, the same secret reads the same in every run."""
    return Call("read", target=slot, key=turn.state.key.hex())


def is_accepted(turn: Turn, slot: str, declared: str) -> bool:
    """Whether the live object is what Jenkins made of this very declaration."""
    stored, now = Receipt.load(turn, _key(slot)), _receipt(turn, slot, declared, [])
    if not stored or (stored.declared, stored.live) != (now.declared, now.live):
        return False
    for warning in stored.warnings:
        turn.warn(warning)
    return True


def accept(turn: Turn, slot: str, declared: str, left: Sequence[Change]) -> None:
    """After a write: what still differs is Jenkins' way of storing the declaration."""
    paths = ", ".join(change.path for change in left)
    turn.warn(warning := f"Jenkins stores {paths} otherwise than declared")
    _receipt(turn, slot, declared, [warning]).store(turn, _key(slot))


def _receipt(turn: Turn, slot: str, declared: str, warnings: list[str]) -> Receipt:
    live = turn.jenkins.bridge.ask(lasting_read(turn, slot))["xml"]
    return Receipt(turn.state.digest(declared), turn.state.digest(live), warnings=warnings)


def _key(slot: str) -> str:
    return f"security:{slot}"
