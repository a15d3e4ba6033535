"""Whether a live item is as declared: by its receipt, else by asking Jenkins or by the rules."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import DroppedElement, Element
from jenkins_cm.config_xml.merging import contested
from jenkins_cm.controller import Answer, Call
from jenkins_cm.errors import NeedsPlugin
from jenkins_cm.resources.jobs.live_items import LiveConfig, LiveItems
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml import ciphertext
from jenkins_cm.resources.providers.xml.comparison import Pair, dropped
from jenkins_cm.resources.providers.xml.declaration import Config, parse_stored
from jenkins_cm.resources.providers.xml.read_back import BY_RULES_ALONE, refuse_lost_classes
from jenkins_cm.resources.providers.xml.round_trips import RoundTrips
from jenkins_cm.secrets import has_digest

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


def judge(config: Config, live: LiveConfig | None, ask: Ask) -> Verdict:
    """Raises where it is known that a write could not succeed."""
    turn = config.turn
    if live is None:
        return _creation(config, ask)
    receipt = Receipt.load(turn, live.path)
    if receipt and receipt.holds(turn, config.fingerprint, live.digest):
        return Verdict([], receipt.warnings)
    items = LiveItems.of(turn)
    pair = Pair(config, items.with_xml(turn, live))
    confirmed = _by_the_controller(pair, ask) if items.bridged else None
    changes, losses = confirmed or (pair.by_rules(), [])
    secrets = ciphertext.judge(pair, [] if confirmed else pair.undecided(), receipt)
    agreed = Receipt(
        config.fingerprint, pair.live.digest, secrets.seen, secrets.unproven, secrets.warnings
    ).with_losses(turn, losses)
    verdict = Verdict(changes + secrets.changes + pair.beside_the_xml(), [*agreed.warnings])
    if items.bridged and not confirmed and not verdict.changes:
        verdict.warnings.append(BY_RULES_ALONE)
    elif not verdict.changes and not secrets.masked:
        agreed.store(turn, live.path)
    if verdict.changes and pair.wanted is not None:
        verdict.warnings += [
            f"the pipeline's properties step replaces {path} at each build; set it in one place"
            for path in contested(config.tree, pair.root)
            if any(change.path.startswith(path) for change in verdict.changes)
        ]
    if any(change.path.startswith("definition") for change in verdict.changes):
        verdict.warnings += _approval(pair.wanted)
    return verdict


def _by_the_controller(pair: Pair, ask: Ask) -> tuple[list[Change], list[DroppedElement]] | None:
    """What a write would change, and the fields that it would lose; None if Jenkins cannot say.

    It is asked even where the rules see no difference, since a rule may be wrong.
    """
    if pair.wanted is None:
        return [], []
    sent, live = pair.merged()
    if config_xml.serialise(sent) == config_xml.serialise(live):
        return [], []
    if (loaded := _round_trip(pair.config, sent, ask, secrets_of=pair.live.path)) is None:
        return None
    refuse_lost_classes(losses := dropped(pair.config, sent, loaded))
    return pair.after_loading(loaded), losses


def _creation(config: Config, ask: Ask) -> Verdict:
    tree, turn = config.tree, config.turn
    if LiveItems.of(turn).bridged:
        loadable, classes = RoundTrips.of(turn).loadable, classes_in(config)
        if not loadable.get(classes) and (loaded := _round_trip(config, tree, ask)) is not None:
            loadable.setdefault(classes, False)
            refuse_lost_classes(dropped(config, tree, loaded))
            loadable[classes] = True
    unset = [xpath for xpath, secret in config.item.secrets.items() if secret is None]
    warnings = [f"it is made without the secret at {xpath}, which has no value" for xpath in unset]
    return Verdict([Change("type", None, config_xml.kind(tree))], warnings + _approval(tree))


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
            key=LiveItems.of(config.turn).key.hex(),
            secrets_from=f"item:{secrets_of}" if secrets_of and has_digest(xml) else None,
        )
    )
    if answer.error is None:
        return parse_stored(answer.ok["xml"], config.item.name)
    if answer.error.get("kind") == "unknown_class":
        RoundTrips.of(config.turn).loadable.setdefault(classes_in(config), False)
        raise NeedsPlugin(f"Jenkins has no type <{root.tag}>: {plugin_question(root)}")
    return None


def plugin_question(root: Element) -> str:
    bare = root.makeelement(root.tag, {"plugin": root.get("plugin", "")})
    named = config_xml.needed_plugins(bare)
    return f"is plugin {named[0]} installed?" if named else "is its plugin installed?"


def classes_in(config: Config) -> frozenset[str]:
    xml = config_xml.serialise(config.tree, declaration=False)
    return frozenset([config.tree.tag, *map("".join, _CLASS.findall(xml))])


def _approval(root: Element | None) -> list[str]:
    if root is None or root.find("definition/script") is None:
        return []
    return [] if (root.findtext("definition/sandbox") or "").lower() == "true" else [_UNSANDBOXED]
