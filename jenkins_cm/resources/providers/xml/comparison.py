"""A declaration beside a live item, and what the rules alone make of the two."""

from __future__ import annotations

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement, Element
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.resources.jobs.live_items import LiveConfig, LiveItems
from jenkins_cm.resources.jobs.ownership import OwnerMark, refuse_foreign, unmark
from jenkins_cm.resources.providers.xml import read_back
from jenkins_cm.resources.providers.xml.declaration import Config, parse_live


class Pair:
    def __init__(self, config: Config, live: LiveConfig) -> None:
        self.config, self.live = config, live
        self.root = parse_live(live)
        self.mark = unmark(self.root)
        refuse_foreign(self.mark, live.path, config.turn.owner, config.item.previous_owner)
        self.wanted: Element | None
        self.wanted, self._keep = config.wanted(self.root) if config.is_managed else (None, False)
        items = LiveItems.of(config.turn)
        self._digest = items.secret_digest if items.bridged else None

    def by_rules(self) -> list[Change]:
        return [] if self.wanted is None else self._compare(self.wanted, loaded=False)

    def after_loading(self, loaded: Element) -> list[Change]:
        """How the item differs from what the controller made of the declaration."""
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

    def merged(self) -> tuple[Element, Element]:
        """What an update would post, and the live config, in the form that paths refer to."""
        assert self.wanted is not None
        return reconcile(self.wanted, self.root, self.config.ignored, self._keep)

    def beside_the_xml(self) -> list[Change]:
        """The differences of `enable` and of the owner's mark."""
        item, owner, changes = self.config.item, self.config.turn.owner, []
        enabled = (self.root.findtext("disabled") or "").strip().lower() != "true"
        if item.enable not in (None, enabled) and can_disable(self.live, self.root):
            changes.append(Change("enable", enabled, item.enable))
        mark = self.mark
        if owner and self.config.is_managed:
            if mark is None or mark.owner != owner:
                changes.append(Change("owner", mark.owner if mark else None, owner))
            elif not mark.is_for(item.name):
                changes.append(Change("owner", f"{owner}, as {mark.item}", owner))
        return changes


def can_disable(live: LiveConfig, root: Element) -> bool:
    return config_xml.can_disable(root) if live.can_disable is None else live.can_disable


def own_mark(config: Config) -> OwnerMark | None:
    return OwnerMark(config.turn.owner, config.item.name) if config.turn.owner else None


def dropped(config: Config, sent: Element, stored: Element) -> list[DroppedElement]:
    if config.item.ignore:
        sent, _ = reconcile(sent, stored, config.item.ignore, False)
    return read_back.dropped(config.turn, sent, stored)
