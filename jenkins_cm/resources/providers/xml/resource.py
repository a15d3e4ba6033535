"""The life of a resource that is one `config.xml`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from jenkins_cm import config_xml
from jenkins_cm.change import TYPE, Change
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Call, Controller, Refused, config_history
from jenkins_cm.controller.configs import Reading, replace_config, stored_config
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Drift, Outcome, Resource, Snapshot
from jenkins_cm.resources.losses import other_kind
from jenkins_cm.resources.providers.needed_plugins import refuse_stopped
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml import read_back
from jenkins_cm.resources.providers.xml.backups import back_up, backup_name, recovered
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.declaration import (
    Config,
    LiveConfig,
    XmlDeclaration,
    parse_stored,
)
from jenkins_cm.resources.providers.xml.diff import diff
from jenkins_cm.resources.providers.xml.pulling import with_live_xml
from jenkins_cm.resources.providers.xml.round_trip import (
    RoundTrip,
    check_creation,
    creation_questions,
    plugin_question,
)
from jenkins_cm.resources.providers.xml.samples import Sample
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undo import BackupSource, Kept, NoBackup, Undo, name_of
from jenkins_cm.resources.values.pulling import Entry


class XmlResource(XmlDeclaration):
    repeatable = True

    @abstractmethod
    def post_new(self, turn: Turn, xml: str) -> None: ...

    # Reading

    @classmethod
    def reading(cls, name: str) -> Call:
        return Call("read", target=cls.bridge_target(name))

    @classmethod
    def fetch(cls, turn: Turn, name: str) -> LiveConfig | None:
        if turn.jenkins.administer:
            answer = turn.jenkins.bridge.ask(cls.reading(name))
            return answer and LiveConfig(name, answer["digest"], answer["xml"])
        xml = turn.jenkins.rest.get_xml(cls.route(name))
        return None if xml is None else LiveConfig(name, turn.state.digest(xml), xml)

    def read(self, turn: Turn) -> LiveConfig | None:
        return self.fetch(turn, self.name)

    def with_xml(self, turn: Turn, live: LiveConfig) -> LiveConfig:
        if (whole := live if live.xml is not None else self.fetch(turn, live.name)) is None:
            raise ResourceError("it was deleted while it was being read; run again")
        return whole

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        yield [self.reading(self.name)]
        if self.ensure == "present":
            yield from self.questions(Config(self, turn), self.read(turn))

    def questions(self, config: Config, live: LiveConfig | None) -> Iterator[list[Call]]:
        """What `compare` and `preflight` will ask the controller, a round at a time."""
        if live is None:
            yield from creation_questions(config)
        elif live.xml is not None and not config.holding_receipt(live):
            sample = Sample.of(config, live) if config.turn.jenkins.administer else None
            if sample and sample.name != live.name:
                if not sample.compared:
                    yield []
                if sample.answer_for(config, live):
                    return
            comparison = XmlComparison(config, live)
            trip = RoundTrip.of_update(comparison)
            yield [trip.call] if trip else []
            diff(comparison, trip)  # This leaves a receipt, which spares its turn the work.
            if sample and sample.name == live.name:
                sample.note(config, live)

    # Comparing

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        if self.ensure == "present":
            config = Config(self, turn)
            refuse_stopped(turn, lambda: self.needed_plugins(config))
            if live and (receipt := config.holding_receipt(live)):
                for warning in receipt.warnings:
                    turn.warn(warning)
                return None
        return super().drift(turn, live and self.with_xml(turn, live))  # The write builds on it.

    def needed_plugins(self, config: Config) -> list[str]:
        return [] if config.source is None else config_xml.needed_plugins(config.tree)

    def compare(self, turn: Turn, live: LiveConfig | None) -> Sequence[Change]:
        config = Config(self, turn)
        if live is None:
            return self.shown_when_new(config)
        return self.differences(XmlComparison(config, live))

    def shown_when_new(self, config: Config) -> list[Change]:
        return [Change(TYPE, None, config_xml.kind(config.tree))]

    def differences(self, comparison: XmlComparison) -> list[Change]:
        return diff(comparison)

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "create" and turn.jenkins.administer:
            check_creation(Config(self, turn))

    def refuse_other_kind(self, turn: Turn, live: Element, any_kind: str) -> None:
        """Before a delete. `any_kind` says how an entry deletes whatever has its name."""
        declared = self.declared_kind(turn)
        if declared is not None and not config_xml.same_kind(declared, live):
            raise other_kind(config_xml.kind(live), config_xml.kind(declared), any_kind)

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot:
        # Not the bridge's text, whose digests of secrets have this state directory's key.
        return Snapshot(turn.jenkins.rest.get_xml(self.route(drift.live.name)))

    # Backups. The XML itself is kept as it is read for the write.

    def keep(self, turn: Turn, name: str, xml: str, before: str) -> None:
        secrets = list(self.secrets) if before == "update" else []
        back_up(turn.jenkins, turn.backups, self.bridge_target(name), xml, before, secrets)

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        if drift.action == "create":
            return super().back_up(turn, drift, family)
        return Undo([{family: drift.live.name, "backup": drift.action}])

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        entry = dict(kept)
        if entry.pop("backup", None) is None:
            return cls, entry
        name = entry.get("renamed_from") or name_of(kept)
        backed_up = backup_name(cls.bridge_target(name))
        if (backup := source.backups.made_by(source.run, backed_up)) is None:
            raise NoBackup("its backup has been replaced by newer ones")
        now = source.jenkins.rest.get_xml(cls.route(name)) if backup.withheld else None
        root, recovery = recovered(source, backup, parse_stored(now, name) if now else None)
        ignored = {"ignore": recovery.incomplete} if now else {}
        return cls, entry | {"config": config_xml.serialise(root), **ignored}

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        names = [each.get("renamed_from") or name_of(each) for each in kept]
        texts = cls.live_texts(connect(), names)
        return [
            xml and cls.state_of(parse_stored(xml, name), each)
            for name, xml, each in zip(names, texts, kept, strict=True)
        ]

    @classmethod
    def live_texts(cls, jenkins: Controller, names: Sequence[str]) -> list[str | None]:
        if not jenkins.administer:
            return [jenkins.rest.get_xml(cls.route(name)) for name in names]
        answers = jenkins.bridge.batch([cls.reading(name) for name in names])
        return [(answer.value() or {}).get("xml") for answer in answers]

    @classmethod
    def state_of(cls, root: Element, kept: Kept) -> str:
        return config_xml.serialise(config_xml.tidy(root))

    def last_saved_by(self, turn: Turn, drift: Drift) -> str | None:
        return config_history.last_saver(turn.jenkins, self.route(drift.live.name))

    # Pulling

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        if (live := self.read(turn)) is None:
            return None
        return self.with_live(turn, source, entry, self.with_xml(turn, live))

    def with_live(self, turn: Turn, source: Export, entry: Entry, live: LiveConfig) -> Entry:
        return self.with_live_config(entry, XmlComparison(Config(self, turn), live), source)

    def with_live_config(self, entry: Entry, now: XmlComparison, source: Export) -> Entry:
        return with_live_xml(entry, now)

    # Writing

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        if drift.action == "delete":
            Receipt.drop(turn, self.receipt_name(drift.live.name))
            return super().correct(turn, drift)
        live = lost = None
        try:
            if drift.action == "create":
                self.create(turn)
            else:
                live = self.rewrite(Config(self, turn), drift.live, drift.changes)
        except OutcomeUnknown as error:
            lost = error
        if (live := live or self.reread(turn)) is None:
            raise lost or ResourceError(
                "the write was accepted, but on reading back it does not exist"
            )
        config = Config(self, turn, new=drift.action == "create")
        return self.check_written(XmlComparison(config, live), drift, lost)

    def check_written(
        self, now: XmlComparison, written: Drift, lost: OutcomeUnknown | None
    ) -> Outcome:
        return read_back.accept(now, written.live, lost)

    def create(self, turn: Turn) -> None:
        root = Config(self, turn).to_create()
        try:
            self.post_new(turn, config_xml.serialise(root))
        except Refused as refusal:
            if refusal.status != 500 or turn.jenkins.administer:
                raise
            raise ResourceError(
                f"{refusal}. Jenkins gives this error for XML that it cannot load, and for a type "
                f"that it does not have: {plugin_question(root)}"
            ) from None

    def update(self, turn: Turn, live: LiveConfig, changes: Sequence[Change]) -> None:
        self.rewrite(Config(self, turn), live, changes)

    def rewrite(
        self, config: Config, live: LiveConfig, changes: Sequence[Change]
    ) -> LiveConfig | None:
        """Gives what Jenkins then holds, if the write itself tells."""
        keep = partial(self.keep, config.turn, live.name, before="update")
        return self.replace_xml(config, live, keep)

    def replace_xml(
        self,
        config: Config,
        live: LiveConfig,
        back_up: Callable[[str], None] | None = None,
        **more: object,
    ) -> LiveConfig | None:
        """The arguments after `live` are those of `replace_config`."""
        jenkins, target = config.turn.jenkins, self.bridge_target(live.name)
        read = Reading(target, live.xml or "", live.digest) if jenkins.administer else None

        def build(stored: str) -> str:
            return config_xml.serialise(XmlComparison(config, replace(live, xml=stored)).to_post())

        new = replace_config(jenkins, self.route(live.name), read, build, back_up=back_up, **more)
        return replace(live, digest=new.digest, xml=new.xml) if new else None

    def delete(self, turn: Turn, live: LiveConfig) -> None:
        self.keep_before_deleting(turn, live)
        turn.jenkins.rest.post(self.route(live.name) + "doDelete")

    def keep_before_deleting(self, turn: Turn, live: LiveConfig) -> None:
        self.keep(turn, live.name, stored_config(turn.jenkins, self.route(live.name)), "delete")
