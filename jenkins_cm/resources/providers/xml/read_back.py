"""Checking a config after a write: what Jenkins dropped, and what it changed."""

from __future__ import annotations

from collections.abc import Sequence

from jenkins_cm.change import Change
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Outcome
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml import ciphertext
from jenkins_cm.resources.providers.xml.comparison import XmlComparison, dropped
from jenkins_cm.resources.providers.xml.declaration import LiveConfig


def accept(now: XmlComparison, before: LiveConfig | None, lost: OutcomeUnknown | None) -> Outcome:
    """Accept the config that Jenkins has stored, so that not every run writes it again.

    Where it differs from the declaration, the receipt keeps a warning for later runs to repeat.
    """
    config, live, turn = now.config, now.live, now.config.turn
    moved, left = before is None or before.digest != live.digest, now.by_rules()
    altered = [one for one in left if one.old is not None and one.new is not None]
    if lost and (altered or not moved):
        raise lost
    if unmet := [*now.beside_the_xml, *([] if moved else altered)]:
        raise lost or ResourceError(
            f"the write was accepted, but on reading back these still differ: {_paths(unmet)}. "
            "Unless another tool is writing to it too, declare them as Jenkins stores them, or "
            "name them in `ignore`"
        )
    losses = dropped(config, now.wanted, now.root) if left and now.wanted is not None else []
    remarks = []
    if altered:
        remarks = [f"Jenkins stores {_paths(altered)} differently than declared"]
    elif left and not moved and not losses:
        remarks = [
            f"Jenkins keeps {_paths(left)}, which differs from the declaration; add it to "
            "`ignore` to skip it"
        ]
    seen = ciphertext.observe(now, now.undecided()).seen
    receipt = Receipt(config.fingerprint, live.digest, seen, warnings=[*config.remarks, *remarks])
    receipt = receipt.with_losses(turn, losses)
    if not (lost and receipt.failure):
        receipt.store(turn, config.resource.receipt_name(live.name))
    if receipt.failure:
        raise ResourceError(f"{receipt.failure}\nThe rest was written.")
    for warning in receipt.warnings:
        turn.warn(warning)
    return (
        Outcome()
        if moved
        else Outcome(False, "it was written, but the config that Jenkins stores did not change")
    )


def _paths(changes: Sequence[Change]) -> str:
    return ", ".join(change.path for change in changes[:5])
