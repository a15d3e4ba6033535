"""Judging an item so that its question to the controller takes along those of the next ones."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.controller import Answer, Call
from jenkins_cm.errors import JenkinsCmError, NotReady
from jenkins_cm.local_paths import absolute
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.live_items import LiveConfig, LiveItems
from jenkins_cm.resources.providers.xml.comparison import Pair
from jenkins_cm.resources.providers.xml.declaration import Config
from jenkins_cm.resources.providers.xml.diff import classes_in, judge
from jenkins_cm.resources.providers.xml.round_trips import RoundTrips
from jenkins_cm.resources.security.own_access import OwnAccess
from jenkins_cm.resources.turn import Files


def differences(config: Config, live: LiveConfig | None) -> list[Change]:
    """What a write would change."""
    turn = config.turn

    def ask(call: Call) -> Answer:
        return RoundTrips.of(turn).ask(call, lambda: _upcoming_questions(config))

    verdict = judge(config, live, ask)
    for warning in verdict.warnings:
        turn.warn(warning)
    if not LiveItems.of(turn).bridged:
        _keep_access(config, live, changed=bool(verdict.changes))
    return verdict.changes


def _keep_access(config: Config, live: LiveConfig | None, *, changed: bool) -> None:
    access, name = OwnAccess.of(config.turn), config.item.name
    home = paths.join(LiveItems.of(config.turn).place(paths.parent(name)), paths.leaf(name))
    if live is None:
        access.check_item(home, config.tree, None)
    elif changed or paths.key(home) != paths.key(live.path):
        pair = Pair(config, live)
        wanted = pair.root if pair.wanted is None else pair.merged()[0]
        access.check_item(home, wanted, pair.root, live.path)


class _Unanswered(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


def _upcoming_questions(current: Config) -> Iterator[Call]:
    """Judge the items that have been read and still await their turn, up to their questions.

    One that needs no question gets its receipt here, so the work is not done twice.
    """
    from jenkins_cm.resources.jobs.item import ItemResource

    turn = current.turn
    items, trips = LiveItems.of(turn), RoundTrips.of(turn)
    asked_for: set[frozenset[str]] = set()

    def note(call: Call) -> Answer:
        raise _Unanswered(call)

    for declared in turn.waiting("job"):
        key = paths.key(declared.name)
        if declared.absent or key in trips.foreseen:
            continue
        with suppress(JenkinsCmError, KeyError):
            live = items.at_hand(items.place(key))
            if live and live.xml is None:
                continue
            item = turn.peek(declared)
            if not isinstance(item, ItemResource):
                continue
            config = Config(item, turn, Beside(declared.base))
            if live is None and (classes := classes_in(config)) not in trips.loadable:
                if classes in asked_for:
                    continue  # One new item answers for all that have the same classes.
                asked_for.add(classes)
            trips.foreseen.add(key)
            try:
                judge(config, live, note)
            except _Unanswered as question:
                yield question.call


class Beside(Files):
    """Another entry's files, as they are now: a guess that no result depends on."""

    def __init__(self, base: Path) -> None:
        self._base = base

    def path(self, path: str | Path) -> Path:
        return absolute(self._base, str(path))

    def read_bytes(self, path: str | Path) -> bytes:
        whole = self.path(path)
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
