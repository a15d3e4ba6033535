"""Creating and updating an item, and judging what Jenkins then holds."""

from __future__ import annotations

from collections.abc import Sequence

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.migration import reach
from jenkins_cm.controller import Refused
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Outcome
from jenkins_cm.resources.items import sealed
from jenkins_cm.resources.items.comparison import plugin_question
from jenkins_cm.resources.items.config import Config, is_reset_by_creation, parse_live, parse_stored
from jenkins_cm.resources.items.inventory import Inventory, Snapshot
from jenkins_cm.resources.items.ownership import Mark, refuse_foreign, stamp, unmark
from jenkins_cm.resources.items.pair import Pair, can_disable, dropped, own_mark
from jenkins_cm.resources.items.receipt import Receipt
from jenkins_cm.resources.items.restoring import back_up
from jenkins_cm.resources.items.sealing import keeps_posted_text, seal
from jenkins_cm.resources.turn import Turn
from jenkins_cm.secrets import has_sealed
from jenkins_cm.state.backups import Backups

_TRACKER = "org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction"


def backups_of(turn: Turn) -> Backups:
    return turn.shared(__name__, lambda: Backups(turn.state, turn.controller_key))


def create(config: Config, path: str) -> None:
    root = config_xml.loadable(config.tree)
    xml = _finished(config, root, own_mark(config), config_xml.can_disable(root))
    inventory = Inventory.of(config.turn)
    try:
        config.turn.jenkins.rest.create_item(path, xml)
    except Refused as refusal:
        if refusal.status == 500 and not inventory.bridged:
            raise ResourceError(
                f"{refusal}. Jenkins answers so to XML that it cannot load, and to a type that it "
                f"lacks: {plugin_question(root)}"
            ) from None
        raise
    finally:
        inventory.creating(path)


def update(config: Config, live: Snapshot, changes: Sequence[Change]) -> None:
    turn, item = config.turn, config.item
    stored = _stored(config, live)
    xml = None if only_enable(changes) else _merged(config, live, stored)
    back_up(backups_of(turn), live.path, stored, "update", list(item.secrets))
    if xml is None:
        turn.jenkins.rest.enable_item(live.path, bool(item.enable))
    else:
        turn.jenkins.rest.update_item(live.path, xml)
        if keeps_posted_text(turn.jenkins.version):
            _seal_if_secret(config, live.path, parse_stored(xml, live.path), stored)


def _seal_if_secret(config: Config, path: str, root: Element, known: str) -> bool:
    """`known` is the config as Jenkins gave it, which shows a secret field of any name."""
    secret = bool(config.item.secrets or has_sealed(known) or config_xml.secret_elements(root))
    if secret:
        seal(config.turn.jenkins, path, root)
    return secret


def _stored(config: Config, live: Snapshot) -> str:
    """What the bridge read has digests for secrets, and may be older than this turn."""
    if live.xml is not None and not Inventory.of(config.turn).bridged:
        return live.xml
    if (stored := config.turn.jenkins.rest.item_xml(live.path)) is None:
        raise ResourceError("it was deleted while it was being updated; run again")
    return stored


def _merged(config: Config, live: Snapshot, stored: str) -> str:
    root = parse_stored(stored, live.path)
    _add_unsaved_actions(config, live, root)
    mark = unmark(root)
    refuse_foreign(mark, live.path, config.turn.owner, config.item.previous_owner)
    wanted, keep = config.wanted(root)
    merged = config_xml.merge(wanted, root, ignore=config.ignored, keep=keep)
    return _finished(config, merged, own_mark(config) or mark, can_disable(live, root))


def _add_unsaved_actions(config: Config, live: Snapshot, root: Element) -> None:
    """A `properties` step saves the job, and only then records what it set. So where a GET gives
    the stored file, the record is missing or a build old, and only the bridge shows it.
    """
    inventory = Inventory.of(config.turn)
    overview = config.turn.jenkins.overview() if inventory.bridged else None
    if root.tag != "flow-definition" or overview is None or not keeps_posted_text(overview.version):
        return
    if (now := inventory.fresh(live.path)) is not None:
        for record in parse_live(now).iterfind(f"actions/{_TRACKER}"):
            actions = reach(root, ["actions"])
            actions[:] = [*(action for action in actions if action.tag != _TRACKER), record]


def only_enable(changes: Sequence[Change]) -> bool:
    """It has a request of its own, which starts no scan and leaves the rest as it is."""
    return all(change.path == "enable" for change in changes)


def _finished(config: Config, root: Element, mark: Mark | None, switchable: bool) -> str:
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
        config.turn.jenkins.rest.update_item(
            live.path, _merged(config, live, _stored(config, live))
        )
    return _seal_if_secret(config, live.path, parse_live(live), live.xml or "") or reset


def confirm(pair: Pair, before: Snapshot | None, lost: OutcomeUnknown | None) -> Outcome:
    """Judge the read-back of a posted config, so that no write is repeated for ever.

    Jenkins has accepted the declaration, so what it now holds is its way of storing it.
    """
    config, live, turn = pair.config, pair.live, pair.config.turn
    moved = before is None or before.digest != live.digest
    left = pair.by_rules()
    altered = [change for change in left if change.old is not None and change.new is not None]
    if lost and (altered or not moved):
        raise lost
    if unmet := pair.beside_the_xml() + ([] if moved else altered):
        raise lost or ResourceError(
            f"the write was accepted, but on reading back these still differ: {_paths(unmet)}. "
            "Unless another tool is writing to it too, declare them as Jenkins stores them, or "
            "name them in `ignore`"
        )
    secrets = sealed.observe(pair, pair.undecided()).seen
    warnings = []
    try:
        if left and pair.wanted is not None:
            warnings = dropped(config, pair.wanted, pair.root)
    except ResourceError as failure:
        if not lost:
            session = turn.jenkins.session or ""
            receipt = Receipt(
                config.fingerprint, live.digest, secrets, failure=str(failure), session=session
            )
            receipt.store(turn, live.path)
        raise ResourceError(f"{failure}\nThe rest was written.") from None
    if altered:
        warnings.append(f"Jenkins stores {_paths(altered)} otherwise than declared")
    elif left and not moved and not warnings:
        warnings.append(
            f"Jenkins keeps {_paths(left)}, though not declared so; `ignore` can skip it"
        )
    Receipt(config.fingerprint, live.digest, secrets, [], warnings).store(turn, live.path)
    for warning in warnings:
        turn.warn(warning)
    return Outcome() if moved else Outcome(False, "it was written, and Jenkins holds what it held")


def _paths(changes: Sequence[Change]) -> str:
    return ", ".join(change.path for change in changes[:5])
