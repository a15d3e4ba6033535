"""Whether the XML of a view or node has drifted: by a receipt, the rules, then the controller."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, parse, serialise
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.controller import Call, UnknownClass
from jenkins_cm.errors import NeedsPlugin, ResourceError
from jenkins_cm.resources.items.receipt import Receipt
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

    def differences(self, wanted: Element, live: Element) -> list[Change]:
        receipt, now = Receipt.load(self.turn, self._target), self._receipt(wanted, live)
        if receipt and (receipt.declared, receipt.live) == (now.declared, now.live):
            if not receipt.failure:
                return []
            # Only a restart can bring the missing class, so until then another write is no use.
            if receipt.session == self.turn.jenkins.session:
                raise NeedsPlugin(receipt.failure)
        changes = self._by_rules(wanted, live)
        if changes and self.turn.jenkins.administer:
            changes = self._by_rules(self._loaded(wanted, live), live)
        if not changes:
            now.store(self.turn, self._target)
        return changes

    def refuse_losses(self, wanted: Element, live: Element | None) -> None:
        """Jenkins would accept the write, and drop the classes that it cannot load."""
        names = (each.get("class", str(each.tag)) for each in wanted.iter())
        plugged = any("." in name and not name.startswith(_CORE_PACKAGES) for name in names)
        if plugged and self.turn.jenkins.administer:
            self._loaded(wanted, live)

    def accept(self, wanted: Element, live: Element) -> None:
        """After a write: what Jenkins made of the XML is from now on what it means."""
        receipt = self._receipt(wanted, live)
        losses = config_xml.losses(self._sent(wanted, live), live)
        if failure := "; ".join(str(loss) for loss in losses if loss.is_class):
            session = self.turn.jenkins.session or ""
            replace(receipt, failure=failure, session=session).store(self.turn, self._target)
            raise ResourceError(failure)
        for loss in losses:
            self.turn.warn(str(loss))
        receipt.store(self.turn, self._target)

    def forget(self) -> None:
        Receipt.drop(self.turn, self._target)

    @property
    def _target(self) -> str:
        return f"{self.family}:{self.name}"

    def _receipt(self, wanted: Element, live: Element) -> Receipt:
        digest = self.turn.state.digest
        return Receipt(digest(f"{self.ignore}{serialise(wanted)}"), digest(serialise(live)))

    def _sent(self, wanted: Element, live: Element) -> Element:
        return reconcile(wanted, live, self.ignore, False)[0]

    def _by_rules(self, wanted: Element, live: Element) -> list[Change]:
        """A secret that cannot be compared counts as changed: one write earns it a receipt."""

        def digest(plain: str) -> str:
            return self.turn.jenkins.bridge.digest(plain, self.turn.state.key)

        changes = config_xml.compare(wanted, live, ignore=self.ignore, digest=digest, keep=False)
        undecided = config_xml.undecided_secrets(
            wanted, live, ignore=self.ignore, digest=digest, keep=False
        )
        return changes + [Change.secret(path) for path in undecided]

    def _loaded(self, wanted: Element, live: Element | None) -> Element:
        """What the controller would make of it."""
        sent = wanted if live is None else self._sent(wanted, live)
        try:
            answer = self.turn.jenkins.bridge.call(
                "round_trip",
                kind=self.family,
                xml=serialise(sent),
                key=self.turn.state.key.hex(),
                secrets_from=None if live is None else self._target,
            )
        except UnknownClass:
            plugins = ", ".join(config_xml.needed_plugins(wanted))
            raise NeedsPlugin(
                f"Jenkins has no {self.family} of the class {wanted.tag}: is "
                f"{f'the plugin {plugins}' if plugins else 'its plugin'} installed?"
            ) from None
        loaded = parse(answer["xml"], f"the controller's copy of {self._target}")
        if lost := [loss for loss in config_xml.losses(sent, loaded) if loss.is_class]:
            raise NeedsPlugin(
                "; ".join(str(loss).replace("dropped", "would drop") for loss in lost)
            )
        return loaded
