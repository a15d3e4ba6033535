"""How a live config differs from its declaration: by asking Jenkins, or else by the rules."""

from __future__ import annotations

from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml import ciphertext
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.round_trip import RoundTrip

BY_RULES_ALONE = (
    "the controller could not load a copy of it, so it is compared by jenkins-cm's rules alone"
)


def diff(comparison: XmlComparison, trip: RoundTrip | None = None) -> list[Change]:
    """Where there is none, a receipt is kept. Raises if a write could not succeed.

    `trip` is its round trip, if that has been made already.
    """
    config, live, turn = comparison.config, comparison.live, comparison.config.turn
    confirmed = _by_the_controller(comparison, trip) if turn.jenkins.administer else None
    changes, losses = confirmed or (comparison.by_rules(), [])
    undecided = [] if confirmed else comparison.undecided()
    secrets = ciphertext.settle(comparison, undecided, config.receipt(live.name))
    changes += secrets.changes + comparison.beside_the_xml
    warnings = [*config.remarks, *secrets.warnings]
    receipt = Receipt(
        config.fingerprint, live.digest, secrets.seen, secrets.unproven, warnings
    ).with_losses(turn, losses)
    for warning in receipt.warnings:
        turn.warn(warning)
    if not changes and turn.jenkins.administer and not confirmed:
        turn.warn(BY_RULES_ALONE)
    elif not changes and not secrets.masked:
        receipt.store(turn, config.resource.receipt_name(live.name))
    return changes


def _by_the_controller(
    comparison: XmlComparison, trip: RoundTrip | None
) -> tuple[list[Change], list[DroppedElement]] | None:
    """What a write would change, and the fields that it would lose; None if Jenkins cannot say.

    It is asked even where the rules see no difference, since a rule may be wrong.
    """
    if (trip := trip or RoundTrip.of_update(comparison)) is None:
        return [], []
    if (loaded := trip.loaded()) is None:
        return None
    return comparison.after_loading(loaded[0]), loaded[1]
