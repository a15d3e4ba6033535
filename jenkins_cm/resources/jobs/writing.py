"""Creating and updating an item, and judging what Jenkins then holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Refused, routes
from jenkins_cm.controller.configs import Reading, replace_config, stored_config
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Outcome
from jenkins_cm.resources.jobs.live_items import LiveConfig, LiveItems
from jenkins_cm.resources.jobs.ownership import OwnerMark, refuse_foreign, stamp, unmark
from jenkins_cm.resources.jobs.restoring import back_up
from jenkins_cm.resources.jobs.sealing import keeps_posted_text, seal
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml import ciphertext
from jenkins_cm.resources.providers.xml.comparison import Pair, can_disable, dropped, own_mark
from jenkins_cm.resources.providers.xml.declaration import (
    Config,
    is_reset_by_creation,
    parse_live,
    parse_stored,
)
from jenkins_cm.resources.providers.xml.diff import plugin_question
from jenkins_cm.resources.providers.xml.read_back import ReadBack
from jenkins_cm.resources.security.own_access import OwnAccess
from jenkins_cm.resources.turn import Turn
from jenkins_cm.secrets import has_sealed
from jenkins_cm.state.backups import Backups


def backups_of(turn: Turn) -> Backups:
    return turn.backups


def create(config: Config, path: str) -> None:
    root = config_xml.loadable(config.tree)
    xml = _finished(config, root, own_mark(config), config_xml.can_disable(root))
    items = LiveItems.of(config.turn)
    try:
        config.turn.jenkins.rest.create_item(path, xml)
    except Refused as refusal:
        if refusal.status == 500 and not items.bridged:
            raise ResourceError(
                f"{refusal}. Jenkins answers so to XML that it cannot load, and to a type that it "
                f"lacks: {plugin_question(root)}"
            ) from None
        raise
    finally:
        items.creating(path)


def update(config: Config, live: LiveConfig, changes: Sequence[Change]) -> None:
    turn, item = config.turn, config.item

    def keep_a_backup(stored: str) -> None:
        back_up(backups_of(turn), live.path, stored, "update", list(item.secrets))

    if only_enable(changes):
        # What the bridge read has digests for secrets, and a backup needs the ciphertext.
        at_hand = None if LiveItems.of(turn).bridged else live.xml
        keep_a_backup(at_hand or stored_config(turn.jenkins, routes.named_item(live.path)))
        turn.jenkins.rest.enable_item(live.path, bool(item.enable))
    else:
        _replace(config, live, keep_a_backup)


def _replace(config: Config, live: LiveConfig, keep: Callable[[str], None] | None = None) -> None:
    turn, read = config.turn, None
    if (items := LiveItems.of(turn)).bridged:
        live = items.with_xml(turn, live)
        read = Reading(f"item:{live.path}", live.xml or "", live.digest, items.key.hex())
    unsealed, posted = keeps_posted_text(turn.jenkins.version), ["", ""]

    def build(stored: str) -> str:
        posted[:] = stored, _merged(config, live, stored)
        return posted[1]

    route = routes.named_item(live.path)
    if written := replace_config(turn.jenkins, route, read, build, back_up=keep, seal=unsealed):
        items.written(replace(live, digest=written.digest, xml=written.xml))
    elif unsealed:
        _seal_if_secret(config, live.path, parse_stored(posted[1], live.path), posted[0])


def _seal_if_secret(config: Config, path: str, root: Element, known: str) -> bool:
    """`known` is the config as Jenkins gave it, which shows a secret field of any name."""
    secret = bool(config.item.secrets or has_sealed(known) or config_xml.secret_elements(root))
    if secret:
        seal(config.turn.jenkins, path, config.turn.warn)
    return secret


def _merged(config: Config, live: LiveConfig, stored: str) -> str:
    root = parse_stored(stored, live.path)
    mark = unmark(root)
    refuse_foreign(mark, live.path, config.turn.owner, config.item.previous_owner)
    wanted, keep = config.wanted(root)
    bridged = LiveItems.of(config.turn).bridged
    merged = config_xml.merge(wanted, root, ignore=config.ignored, keep=keep, bridged=bridged)
    if not bridged:
        # Jenkins may have granted the creator of a new item what its config leaves out.
        OwnAccess.of(config.turn).check_item(live.path, merged, root)
    return _finished(config, merged, own_mark(config) or mark, can_disable(live, root))


def only_enable(changes: Sequence[Change]) -> bool:
    """It has a request of its own, which starts no scan and leaves the rest as it is."""
    return all(change.path == "enable" for change in changes)


def _finished(config: Config, root: Element, mark: OwnerMark | None, switchable: bool) -> str:
    if mark:
        stamp(root, mark)
    if config.item.enable is not None and switchable:
        if (disabled := root.find("disabled")) is None:
            root.append(disabled := root.makeelement("disabled"))
        disabled.text = "false" if config.item.enable else "true"
    return config_xml.serialise(root)


def complete_creation(pair: Pair) -> bool:
    """Do what a creation leaves undone. True if the item must be read again."""
    config, live = pair.config, pair.live
    if reset := bool(is_reset_by_creation(pair.root) and pair.by_rules()):
        _replace(config, live)
    return _seal_if_secret(config, live.path, parse_live(live), live.xml or "") or reset


def confirm(pair: Pair, before: LiveConfig | None, lost: OutcomeUnknown | None) -> Outcome:
    """Judge the read-back of a posted config."""
    config, live = pair.config, pair.live
    left = pair.by_rules()
    losses = dropped(config, pair.wanted, pair.root) if left and pair.wanted is not None else []
    moved = before is None or before.digest != live.digest
    receipt = Receipt(
        config.fingerprint, live.digest, ciphertext.observe(pair, pair.undecided()).seen
    )
    read_back = ReadBack(moved, left, losses, pair.beside_the_xml())
    return read_back.accept(config.turn, live.path, receipt, lost)
