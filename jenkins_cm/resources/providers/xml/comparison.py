"""A declaration beside a live config, and what the rules alone make of the two."""

from __future__ import annotations

from dataclasses import replace

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement, Element
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig


class XmlComparison:
    def __init__(self, config: Config, live: LiveConfig) -> None:
        self.config, self.live = config, live
        self.root = live.parsed()
        self.beside_the_xml = config.resource.detach(config, self.root, live)
        self.wanted: Element | None
        self.wanted, self._keep = (
            config.wanted(self.root, live.name) if config.is_managed else (None, False)
        )
        jenkins = config.turn.jenkins
        self._digest = jenkins.bridge.digest if jenkins.administer else None

    def by_rules(self) -> list[Change]:
        return [] if self.wanted is None else self._compare(self.wanted, loaded=False)

    def after_loading(self, loaded: Element) -> list[Change]:
        """How the live config differs from what the controller made of the declaration."""
        return self._compare(loaded, loaded=True)

    def _compare(self, wanted: Element, *, loaded: bool) -> list[Change]:
        ignore, keep = self.config.ignored, self._keep
        return config_xml.compare(
            wanted, self.root, ignore=ignore, digest=self._digest, keep=keep, loaded=loaded
        )

    def undecided(self) -> list[str]:
        """The paths of the secrets that the rules take on trust."""
        if self.wanted is None or not config_xml.secret_elements(self.root):
            return []
        return config_xml.undecided_secrets(
            self.wanted, self.root, ignore=self.config.ignored, digest=self._digest, keep=self._keep
        )

    def reconciled(self) -> tuple[Element, Element]:
        """What an update would come to, and the live config, in the form that paths refer to."""
        assert self.wanted is not None
        return reconcile(self.wanted, self.root, self.config.ignored, self._keep)

    def to_post(self) -> Element:
        config, bridged = self.config, self._digest is not None
        merged = self.root
        if self.wanted is not None:
            merged = config_xml.merge(
                self.wanted, self.root, ignore=config.ignored, keep=self._keep, bridged=bridged
            )
        config.resource.attach(config, merged, self.live)
        return merged


def dropped(config: Config, sent: Element, stored: Element) -> list[DroppedElement]:
    """What Jenkins left out as it loaded a config."""
    if config.resource.ignore:
        sent, _ = reconcile(sent, stored, config.resource.ignore, False)
    overview = config.turn.jenkins.overview()
    active = overview.running if overview else set()
    return [
        replace(loss, installed=True) if loss.plugin in active else loss
        for loss in config_xml.losses(sent, stored)
        if loss.path != "disabled"
    ]
