"""Whether the XML of a view or node has drifted: by a receipt, the controller or the rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement, Element, parse, serialise
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.controller import Call
from jenkins_cm.errors import NeedsPlugin, OutcomeUnknown
from jenkins_cm.resources.base import Outcome
from jenkins_cm.resources.providers.receipts import Receipt, fingerprint
from jenkins_cm.resources.providers.xml.read_back import BY_RULES_ALONE, ReadBack, dropped
from jenkins_cm.resources.providers.xml.round_trips import RoundTrips
from jenkins_cm.resources.turn import Turn

_CORE_PACKAGES = ("hudson.model.", "hudson.slaves.", "hudson.views.", "java.")


def reading(turn: Turn, target: str) -> Call:
    """Under the state's own key, the same secret reads the same in every run."""
    return Call("read", target=target, key=turn.state.key.hex())


@dataclass(frozen=True, slots=True)
class Verdict:
    turn: Turn
    family: str
    name: str
    ignore: Sequence[str]
    upcoming: Callable[[], Iterable[Call]] = tuple
    """The questions of others, to go with a request that this one has to make."""

    def differences(self, wanted: Element, live: Element) -> list[Change]:
        turn, agreed = self.turn, self._receipt(wanted, live)
        if receipt := self._holding(agreed):
            changes, agreed = [], receipt
        elif not turn.jenkins.administer:
            # A secret that cannot be compared counts as changed: one write earns it a receipt.
            changes = self._compare(wanted, live) + self._undecided(wanted, live)
        elif trial := self._trial(wanted, live):
            changes = self._compare(trial[0], live, loaded=True)
            agreed = agreed.with_losses(turn, trial[1])
        else:
            if not (changes := self._compare(wanted, live)):
                turn.warn(BY_RULES_ALONE)
            return changes
        for warning in agreed.warnings:
            turn.warn(warning)
        if not changes:
            agreed.store(turn, self._target)
        return changes

    def question(self, wanted: Element, live: Element) -> Call | None:
        """What `differences` would ask the controller."""
        return None if self._holding(self._receipt(wanted, live)) else self._loading(wanted, live)

    def refuse_losses(self, wanted: Element, live: Element | None) -> None:
        """Jenkins would accept the write, and drop the classes that it cannot load."""
        names = (each.get("class", str(each.tag)) for each in wanted.iter())
        plugged = any("." in name and not name.startswith(_CORE_PACKAGES) for name in names)
        if plugged and self.turn.jenkins.administer:
            self._trial(wanted, live)

    def accept(
        self, wanted: Element, live: Element, before: Element | None, lost: OutcomeUnknown | None
    ) -> Outcome:
        """Judge the read-back of a write."""
        moved = before is None or serialise(before) != serialise(live)
        losses = dropped(self.turn, self._sent(wanted, live), live)
        read_back = ReadBack(moved, self._compare(wanted, live), losses)
        return read_back.accept(self.turn, self._target, self._receipt(wanted, live), lost)

    def forget(self) -> None:
        Receipt.drop(self.turn, self._target)

    @property
    def _target(self) -> str:
        return f"{self.family}:{self.name}"

    def _receipt(self, wanted: Element, live: Element) -> Receipt:
        declared = fingerprint(self.turn, list(self.ignore), serialise(wanted))
        return Receipt(declared, self.turn.state.digest(serialise(live)))

    def _holding(self, now: Receipt) -> Receipt | None:
        receipt = Receipt.load(self.turn, self._target)
        return receipt if receipt and receipt.holds(self.turn, now.declared, now.live) else None

    def _sent(self, wanted: Element, live: Element | None) -> Element:
        return wanted if live is None else reconcile(wanted, live, self.ignore, False)[0]

    def _digest(self, plain: str) -> str:
        return self.turn.jenkins.bridge.digest(plain, self.turn.state.key)

    def _compare(self, wanted: Element, live: Element, *, loaded: bool = False) -> list[Change]:
        return config_xml.compare(
            wanted, live, ignore=self.ignore, digest=self._digest, keep=False, loaded=loaded
        )

    def _undecided(self, wanted: Element, live: Element) -> list[Change]:
        paths = config_xml.undecided_secrets(
            wanted, live, ignore=self.ignore, digest=self._digest, keep=False
        )
        return [Change.secret(path) for path in paths]

    def _loading(self, wanted: Element, live: Element | None) -> Call:
        return Call(
            "round_trip",
            kind=self.family,
            xml=serialise(self._sent(wanted, live)),
            key=self.turn.state.key.hex(),
            secrets_from=None if live is None else self._target,
        )

    def _trial(
        self, wanted: Element, live: Element | None
    ) -> tuple[Element, list[DroppedElement]] | None:
        """What the controller would make of it, and the fields that it would drop.

        None if it cannot be loaded detached, which does not show that a write would fail.
        """
        answer = RoundTrips.of(self.turn).ask(self._loading(wanted, live), self.upcoming)
        if answer.error is not None:
            if answer.error.get("kind") != "unknown_class":
                return None
            plugins = ", ".join(config_xml.needed_plugins(wanted))
            raise NeedsPlugin(
                f"Jenkins has no {self.family} of the class {wanted.tag}: is "
                f"{f'the plugin {plugins}' if plugins else 'its plugin'} installed?"
            )
        loaded = parse(answer.ok["xml"], f"the controller's copy of {self._target}")
        losses = dropped(self.turn, self._sent(wanted, live), loaded)
        if lost := [str(loss) for loss in losses if loss.is_class]:
            raise NeedsPlugin("; ".join(lost).replace("dropped", "would drop"))
        return loaded, losses
