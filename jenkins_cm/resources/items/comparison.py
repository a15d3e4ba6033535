"""Whether a live item is as declared: by its receipt, else by the rules, else by asking Jenkins."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.controller import Answer, Call
from jenkins_cm.errors import JenkinsCmError, NotReady
from jenkins_cm.resources.declared import absolute
from jenkins_cm.resources.items import paths, sealed
from jenkins_cm.resources.items.config import Config, parse_live, parse_stored
from jenkins_cm.resources.items.inventory import Inventory, Snapshot
from jenkins_cm.resources.items.ownership import Mark, refuse_foreign, unmark
from jenkins_cm.resources.items.receipt import Receipt
from jenkins_cm.resources.items.round_trips import RoundTrips
from jenkins_cm.resources.turn import Files

Ask = Callable[[Call], Answer]

_CLASS = re.compile(r'<([\w-]+\.[\w.-]+)|\bclass="([^"]+)"')
_UNSANDBOXED = (
    "its script runs outside the Groovy sandbox, so builds fail until an administrator has "
    "approved it under Manage Jenkins > In-process Script Approval"
)


@dataclass(slots=True)
class Verdict:
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def differences(config: Config, live: Snapshot | None) -> list[Change]:
    """What a write would change. Raises where it is known that the write could not succeed."""
    turn = config.turn

    def ask(call: Call) -> Answer:
        return RoundTrips.of(turn).ask(call, lambda: _upcoming_questions(config))

    verdict = _judge(config, live, ask)
    for warning in verdict.warnings:
        turn.warn(warning)
    return verdict.changes


class Pair:
    """A declaration beside a live item, and what the rules make of the two."""

    def __init__(self, config: Config, live: Snapshot) -> None:
        self.config, self.live = config, live
        self.root = parse_live(live)
        self.mark = unmark(self.root)
        refuse_foreign(self.mark, live.path, config.turn.owner, config.item.previous_owner)
        self.wanted, self._keep = config.wanted(self.root) if config.is_managed else (None, False)
        inventory = Inventory.of(config.turn)
        self._digest = inventory.secret_digest if inventory.bridged else None

    def by_rules(self, wanted: Element | None = None) -> list[Change]:
        if (wanted := self.wanted if wanted is None else wanted) is None:
            return []
        return config_xml.compare(
            wanted, self.root, ignore=self.config.ignored, digest=self._digest, keep=self._keep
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
                changes.append(Change("owner", mark and mark.owner, owner))
            elif not mark.is_for(item.name):
                changes.append(Change("owner", f"{owner}, as {mark.item}", owner))
        return changes


def can_disable(live: Snapshot, root: Element) -> bool:
    return config_xml.can_disable(root) if live.can_disable is None else live.can_disable


def own_mark(config: Config) -> Mark | None:
    return Mark(config.turn.owner, config.item.name) if config.turn.owner else None


def dropped(config: Config, sent: Element, stored: Element) -> list[str]:
    """A warning for each field that Jenkins dropped. A dropped class raises."""
    if config.item.ignore:
        sent, _ = reconcile(sent, stored, config.item.ignore, False)
    found = [loss for loss in config_xml.losses(sent, stored) if loss.path != "disabled"]
    if classes := dict.fromkeys(str(loss) for loss in found if loss.is_class):
        raise NotReady(" ".join(classes))
    return list(map(str, found))


def _judge(config: Config, live: Snapshot | None, ask: Ask) -> Verdict:
    turn = config.turn
    if live is None:
        return _creation(config, ask)
    receipt = Receipt.load(turn, live.path)
    if receipt and (receipt.declared, receipt.live) == (config.fingerprint, live.digest):
        if not receipt.failure:
            return Verdict([], receipt.warnings)
        if receipt.session == (turn.jenkins.session or ""):
            raise NotReady(
                f"{receipt.failure} It is not written again until Jenkins restarts, or the job "
                "changes there or here"
            )
    inventory = Inventory.of(turn)
    pair = Pair(config, inventory.with_xml(turn, live))
    verdict, undecided = Verdict(pair.by_rules()), pair.undecided()
    if inventory.bridged and (verdict.changes or undecided):
        sent, _ = pair.merged()
        if (loaded := _round_trip(config, sent, ask, secrets_of=live.path)) is not None:
            verdict.warnings += dropped(config, sent, loaded)
            verdict.changes, undecided = _confirmed(verdict.changes, pair.by_rules(loaded)), []
    secrets = sealed.judge(pair, undecided, receipt)
    verdict.changes += secrets.changes + pair.beside_the_xml()
    verdict.warnings += secrets.warnings
    if not verdict.changes and not secrets.masked:
        Receipt(
            config.fingerprint, pair.live.digest, secrets.seen, secrets.unproven, verdict.warnings
        ).store(turn, live.path)
    if any(change.path.startswith("definition") for change in verdict.changes):
        verdict.warnings += _approval(pair.wanted)
    return verdict


def _confirmed(by_rules: list[Change], after_loading: list[Change]) -> list[Change]:
    """Loading settles what the rules cannot; but where they saw nothing, only a secret differs."""
    if by_rules:
        return after_loading
    return [change for change in after_loading if change == change.hidden()]


def _creation(config: Config, ask: Ask) -> Verdict:
    tree, turn = config.tree, config.turn
    if Inventory.of(turn).bridged:
        loadable, classes = RoundTrips.of(turn).loadable, _classes(config)
        if not loadable.get(classes) and (loaded := _round_trip(config, tree, ask)) is not None:
            loadable.setdefault(classes, False)
            dropped(config, tree, loaded)
            loadable[classes] = True
    return Verdict([Change("type", None, config_xml.kind(tree))], _approval(tree))


def _round_trip(
    config: Config, root: Element, ask: Ask, secrets_of: str | None = None
) -> Element | None:
    """None if it cannot be loaded detached, which does not show that a write would fail."""
    xml = config_xml.serialise(root)
    answer = ask(
        Call(
            "round_trip",
            kind="item",
            xml=xml,
            key=Inventory.of(config.turn).key.hex(),
            secrets_from=f"item:{secrets_of}" if secrets_of and "{hmac:" in xml else None,
        )
    )
    if answer.error is None:
        return parse_stored(answer.ok["xml"], config.item.name)
    if answer.error.get("kind") == "unknown_class":
        RoundTrips.of(config.turn).loadable.setdefault(_classes(config), False)
        raise NotReady(f"Jenkins has no item type <{root.tag}>: {plugin_question(root)}")
    return None


def plugin_question(root: Element) -> str:
    bare = root.makeelement(root.tag, root.attrib)
    named = config_xml.needed_plugins(bare)
    return f"is plugin {named[0]} installed?" if named else "is its plugin installed?"


def _classes(config: Config) -> frozenset[str]:
    xml = config_xml.serialise(config.tree, declaration=False)
    return frozenset([config.tree.tag, *map("".join, _CLASS.findall(xml))])


def _approval(root: Element | None) -> list[str]:
    if root is None or root.find("definition/script") is None:
        return []
    return [] if (root.findtext("definition/sandbox") or "").lower() == "true" else [_UNSANDBOXED]


class _Unanswered(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


def _upcoming_questions(current: Config) -> Iterator[Call]:
    """Judge the items that have been read and still await their turn, up to their questions.

    One that needs no question gets its receipt here, so the work is not done twice.
    """
    turn = current.turn
    inventory, trips = Inventory.of(turn), RoundTrips.of(turn)
    asked_for: set[frozenset[str]] = set()

    def note(call: Call) -> Answer:
        raise _Unanswered(call)

    for declared in turn.waiting("job"):
        key = paths.key(declared.name)
        if declared.absent or key in trips.foreseen:
            continue
        with suppress(JenkinsCmError, KeyError):
            live = inventory.at_hand(inventory.place(key))
            if live and live.xml is None:
                continue
            item = turn.peek(declared)
            if not hasattr(item, "declared_xml"):
                continue
            config = Config(item, turn, _Beside(declared.base))  # type: ignore[arg-type]
            if live is None and (classes := _classes(config)) not in trips.loadable:
                if classes in asked_for:
                    continue  # One new item answers for all that have the same classes.
                asked_for.add(classes)
            trips.foreseen.add(key)
            try:
                _judge(config, live, note)
            except _Unanswered as question:
                yield question.call


class _Beside(Files):
    """Another entry's files, as they are now: a guess that no result depends on."""

    def __init__(self, base: Path) -> None:
        self._base = base

    def path(self, path: str) -> Path:
        return absolute(self._base, path)

    def read_bytes(self, path: str | Path) -> bytes:
        whole = self.path(str(path))
        try:
            if whole.is_file() and whole.stat().st_size <= config_xml.document.MAX_BYTES:
                return whole.read_bytes()
        except OSError:
            pass
        raise NotReady(f"{path} cannot be read yet")

    def read_text(self, path: str | Path) -> str:
        return self.read_bytes(path).decode("utf-8-sig", "replace")

    def note(self, path: str | Path) -> None:
        """Its own turn does."""
