"""What Jenkins made of the XML of a job, view or node: what it dropped, and what it changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement, Element
from jenkins_cm.errors import NeedsPlugin, OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Outcome
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.turn import Turn

BY_RULES_ALONE = (
    "the controller could not load a copy of it, so it is compared by jenkins-cm's rules alone"
)


def dropped(turn: Turn, sent: Element, stored: Element) -> list[DroppedElement]:
    overview = turn.jenkins.overview()
    active = {name for name, one in overview.plugins.items() if one.active} if overview else set()
    return [
        replace(loss, installed=True) if loss.plugin in active else loss
        for loss in config_xml.losses(sent, stored)
        if loss.path != "disabled"
    ]


def refuse_lost_classes(losses: Sequence[DroppedElement]) -> None:
    """For a write that is still to be made."""
    if classes := dict.fromkeys(str(loss) for loss in losses if loss.is_class):
        raise NeedsPlugin("\n".join(classes))


@dataclass(frozen=True, slots=True)
class ReadBack:
    """A config after a write that Jenkins accepted, or whose answer was lost."""

    moved: bool
    """It differs from the one before the write."""
    left: Sequence[Change]
    """How it differs from the declaration, by the rules."""
    losses: Sequence[DroppedElement]
    unmet: Sequence[Change] = ()
    """Differences that cannot be Jenkins' way of storing it."""

    def accept(
        self, turn: Turn, name: str, receipt: Receipt, lost: OutcomeUnknown | None
    ) -> Outcome:
        """Take it for Jenkins' way of storing the declaration, so that it is not written for ever.

        The receipt keeps whatever is not as declared, for later runs to say again.
        """
        altered = [one for one in self.left if one.old is not None and one.new is not None]
        if lost and (altered or not self.moved):
            raise lost
        if unmet := [*self.unmet, *([] if self.moved else altered)]:
            raise lost or ResourceError(
                f"the write was accepted, but on reading back these still differ: {_paths(unmet)}. "
                "Unless another tool is writing to it too, declare them as Jenkins stores them, or "
                "name them in `ignore`"
            )
        remarks = []
        if altered:
            remarks = [f"Jenkins stores {_paths(altered)} otherwise than declared"]
        elif self.left and not self.moved and not self.losses:
            remarks = [
                f"Jenkins keeps {_paths(self.left)}, though not declared so; `ignore` can skip it"
            ]
        receipt = replace(receipt, warnings=remarks).with_losses(turn, self.losses)
        if not (lost and receipt.failure):
            receipt.store(turn, name)
        if receipt.failure:
            raise ResourceError(f"{receipt.failure}\nThe rest was written.")
        for warning in receipt.warnings:
            turn.warn(warning)
        if self.moved:
            return Outcome()
        return Outcome(False, "it was written, and Jenkins holds what it held")


def _paths(changes: Sequence[Change]) -> str:
    return ", ".join(change.path for change in changes[:5])
