"""A job or folder of any type: what it has beyond its XML, such as an owner and builds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Action, Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import put
from jenkins_cm.controller import Call, routes
from jenkins_cm.controller.configs import stored_config
from jenkins_cm.errors import OutcomeUnknown, ResourceError, Stale, check_all
from jenkins_cm.resources.base import Drift, Outcome, Snapshot
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.folders import effects, paths
from jenkins_cm.resources.folders.enclosing import claimed
from jenkins_cm.resources.jobs import (
    deletion,
    exporting,
    ownership,
    placement,
    preview,
    renaming,
    sealing,
    strays,
    warnings,
)
from jenkins_cm.resources.jobs.holdings import holdings
from jenkins_cm.resources.jobs.live_items import LiveItems
from jenkins_cm.resources.jobs.ownership import OwnerMark
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig, parse_stored
from jenkins_cm.resources.providers.xml.resource import XmlResource
from jenkins_cm.resources.security.own_access import OwnAccess
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undo import Kept, Undo
from jenkins_cm.resources.values.pulling import Entry
from jenkins_cm.scalars import truth
from jenkins_cm.secrets import has_sealed

_MOVED_BY_HAND = "it was renamed or moved on the controller, and is moved back with its builds"


class ItemResource(XmlResource):
    family = "job"
    bridge_kind = "item"
    place = "name"
    prunable = True
    static_attributes = ("renamed_from",)
    permissions = (
        "Job/Read and Job/Configure, plus Job/Create, Job/Delete or Job/Move to create, delete or "
        "move it. With Overall/Administer, reads are faster and comparison is exact"
    )

    enable: bool | None = Field(
        None,
        description="Whether the job can build. Overrides `<disabled>` in the XML. Has no effect "
        "on a folder.",
    )
    replace: bool = Field(
        True,
        description="With `false`, a missing item is created, but the config of an existing item "
        "is not changed.",
    )
    renamed_from: str | None = Field(
        None,
        description="The item's previous path. An item at that path is renamed or moved, and "
        "keeps its builds.",
    )
    show_diff: bool = Field(
        True, description="With `false`, reports show which parts differ but hide the values."
    )
    previous_owner: str | None = Field(
        None,
        description="To take the item over from another manifest, give that manifest's `owner`.",
    )
    force: bool = Field(
        False,
        description="With `ensure: absent`: delete a folder even if it contains undeclared items.",
    )

    @field_validator("name", "renamed_from")
    @classmethod
    def _allowed(cls, path: str | None) -> str | None:
        return None if path is None else paths.checked(path)

    @model_validator(mode="after")
    def _renamable(self) -> Self:
        old = self.renamed_from
        if old and paths.key(old) == paths.key(self.name):
            raise ValueError("renamed_from is its own path: Jenkins ignores letter case")
        if old and (paths.within(old, self.name) or paths.within(self.name, old)):
            raise ValueError(
                "its path and renamed_from are inside one another; move it in two runs, through "
                "another path"
            )
        return self

    @classmethod
    def key(cls, name: str) -> str:
        return paths.key(name)

    @classmethod
    def route(cls, name: str) -> str:
        return routes.named_item(name)

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return [f"item:{paths.tidy(declared.name)}"]

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        key = paths.key(declared.name)
        yield from (Link("inside", "job", folder) for folder in paths.ancestors(key))
        if old := paths.key(declared.text("renamed_from") or ""):
            # It must be out before its old place is deleted.
            left = (path for path in (old, *paths.ancestors(old)) if not paths.within(key, path))
            yield from (Link("before", "job", path) for path in left)

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift:
        if paths.key(known["name"]) in renaming.Strays.of(turn).going_back:
            likely = replace(likely, action="rename")
        action = (
            "rename" if likely.action == "update" and "renamed_from" in known else likely.action
        )
        enabled = truth(str(known.get("enable", True))) is not False
        brought = effects.of(known["name"], action, getattr(cls, "root_tag", None), enabled)
        return replace(likely, effects=brought | effects.parameters(known["name"], None))

    # What is compared apart from the XML: `enable`, and the owner's mark

    def manages_xml(self, *, new: bool) -> bool:
        return self.replace or new

    def left_to_others(self, turn: Turn) -> list[str]:
        return [*["disabled"] * (self.enable is not None), *claimed(turn, self.name)]

    def cleaned(self, declared: Element) -> Element:
        if ownership.mark_in(declared.findtext("description")):
            ownership.unmark(declared := deepcopy(declared))
        return declared

    def detach(self, config: Config, root: Element, live: LiveConfig) -> list[Change]:
        owner, mark, changes = config.turn.owner, ownership.unmark(root), []
        ownership.refuse_foreign(mark, live.name, owner, self.previous_owner)
        enabled = effects.is_enabled(root)
        if self.enable not in (None, enabled) and _can_disable(root, live):
            changes.append(Change("enable", enabled, self.enable))
        if owner and config.is_managed:
            changes += ownership.mark_changes(mark, OwnerMark(owner, self.name))
            if mark and mark.owner == owner and not mark.is_for(self.name):
                self._warn_if_swapped(config.turn, mark)
        return changes

    def _warn_if_swapped(self, turn: Turn, mark: OwnerMark) -> None:
        if paths.key(mark.item) in renaming.Names.of(turn).present:
            turn.warn(
                f"it has the owner mark of '{mark.item}', so it was renamed or copied from that "
                "item on the controller; both paths are declared, so it stays here with its builds"
            )

    def attach(self, config: Config, root: Element, live: LiveConfig | None) -> None:
        turn, before = config.turn, live.parsed() if live else None
        if live and not turn.jenkins.administer:
            # Jenkins may have granted the creator of a new item what its config leaves out.
            OwnAccess.of(turn).check_item(live.name, root, before)
        kept = None if before is None else ownership.unmark(before)
        if mark := OwnerMark(turn.owner, self.name) if turn.owner else kept:
            ownership.stamp(root, mark)
        if self.enable is not None and _can_disable(root if before is None else before, live):
            put(root, "disabled", not self.enable)

    # Reading

    @classmethod
    def fetch(cls, turn: Turn, name: str) -> LiveConfig | None:
        return LiveItems.of(turn).fresh(name)

    def read(self, turn: Turn) -> LiveConfig | None:
        items, home = LiveItems.of(turn), self._home(turn)
        if self.ensure == "absent":
            return None if items.is_vacated(home) else items.find(turn, home)
        if self.renamed_from:
            live = renaming.locate(turn, self.renamed_from, self.name, home)
        else:
            live = items.find(turn, home)
        if live or not turn.owner:
            return live
        return renaming.locate_by_mark(turn, self.name, (turn.owner, self.previous_owner))

    def reread(self, turn: Turn) -> LiveConfig | None:
        return self.fetch(turn, self._home(turn))

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        items, config = LiveItems.of(turn), Config(self, turn)
        items.expect(self.name)
        if self.renamed_from:
            items.expect(self.renamed_from)
        if self.ensure == "absent" or not items.bridged:
            return
        if (receipt := config.receipt(self.name)) and receipt.declared == config.fingerprint:
            items.expect(self.name, receipt.live)
        yield ()
        if live := items.find(turn, self._home(turn)):
            yield from self.questions(config, live)
        elif not self.renamed_from:
            turn.jenkins.bridge.expect(*placement.questions(turn, self.name))
            yield from self.questions(config, None)

    @classmethod
    def whereabouts(cls, turn: Turn, identity: str) -> list[str]:
        return strays.whereabouts(turn, identity)

    def _home(self, turn: Turn) -> str:
        """Its declared place, in its folder as that is called now."""
        folder = LiveItems.of(turn).place(paths.parent(self.name))
        return paths.join(folder, paths.leaf(self.name))

    # Comparing

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        try:
            drift = super().drift(turn, live)
        finally:
            LiveItems.of(turn).release(self.name, live)
        if self.ensure == "absent":
            return drift and replace(drift, effects=effects.of(self.name, "delete"))
        if live and paths.key(live.name) != paths.key(self._home(turn)):
            drift = replace(
                drift or Drift("update", live=self.with_xml(turn, live)), action="rename"
            )
        if drift is None:
            return None
        changes = [each if self.show_diff else each.hidden() for each in drift.changes]
        if drift.action == "rename":
            changes.insert(0, Change("name", drift.live.name, self.name))
            if self._was_here(drift.live):
                drift = replace(drift, message=_MOVED_BY_HAND)
        brought = self._effects(Config(self, turn), drift.action, drift.changes)
        return replace(drift, changes=changes, effects=brought)

    def _was_here(self, live: LiveConfig) -> bool:
        mark = ownership.unmark(live.parsed())
        return mark is not None and mark.is_for(self.name)

    def shown_when_new(self, config: Config) -> list[Change]:
        for warning in warnings.of_creation(config.tree):
            config.turn.warn(warning)
        disabled = self.enable is False and _can_disable(config.tree, None)
        parts = self.previewed(config)
        if self.enable is not None:
            parts = [each for each in parts if each.path != "disabled"]
        parts += [Change("enable", None, False)] * disabled
        return [*super().shown_when_new(config), *preview.main_parts_first(parts)]

    def previewed(self, config: Config) -> list[Change]:
        """What a new one will hold."""
        return preview.of_xml(config, config.tree)

    def differences(self, comparison: XmlComparison) -> list[Change]:
        changes = super().differences(comparison)
        for warning in warnings.of_update(comparison, changes):
            comparison.config.turn.warn(warning)
        return changes

    def _effects(
        self, config: Config, action: Action, changes: Sequence[Change]
    ) -> dict[str, bool]:
        root = None if config.source is None else config.tree
        enabled = effects.enabled_by(changes)
        if action == "create" and root is not None:
            enabled = effects.is_enabled(root) if self.enable is None else self.enable
        brought = effects.of(self.name, action, None if root is None else root.tag, enabled)
        # A renamed job keeps the parameters that its entry leaves out.
        return brought | effects.parameters(self.name, None if action == "rename" else root)

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action in ("create", "rename"):
            check_all(
                lambda: placement.check(turn, self.name),
                lambda: super(ItemResource, self).preflight(turn, drift),
            )
        if drift.action == "delete" or turn.jenkins.administer:
            return
        access, config, home = OwnAccess.of(turn), Config(self, turn), self._home(turn)
        if drift.live is None:
            access.check_item(home, config.tree, None)
        else:
            now = XmlComparison(config, drift.live)
            wanted = now.root if now.wanted is None else now.reconciled()[0]
            access.check_item(home, wanted, now.root, drift.live.name)

    # Backups

    def keep_before_deleting(self, turn: Turn, live: LiveConfig) -> None:
        """`_delete_with_care` has done that, before its last look."""

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        if drift.action == "delete":
            inside = [loss.shown for loss in drift.losses if loss.kind == "items"]
            kept = [{family: path, "backup": "delete"} for path in (drift.live.name, *inside)]
            builds = any(loss.kind == "builds" for loss in drift.losses)
            return Undo(kept, "its builds are not kept" if builds else None)
        if drift.action == "rename":
            back = {family: drift.live.name, "renamed_from": self.name}
            return Undo([back | ({"backup": "update"} if drift.changes[1:] else {})])
        return super().back_up(turn, drift, family)

    @classmethod
    def state_of(cls, root: Element, kept: Kept) -> str:
        """A folder's views and credentials count only if they would be deleted with it."""
        return super().state_of(root if "ensure" in kept else exporting.own_part(root), kept)

    def with_live(self, turn: Turn, source: Export, entry: Entry, live: LiveConfig) -> Entry:
        now = XmlComparison(Config(self, turn), live)
        entry = entry | {one.path: one.old for one in now.beside_the_xml if one.path == "enable"}
        type_name, written = next(iter(entry.items()))
        if paths.key(live.name) != paths.key(written) and "renamed_from" not in entry:
            entry = entry | {type_name: live.name}  # It was moved in the web UI.
        return self.with_live_config(entry, now, source)

    # Writing

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        if drift.action == "delete":
            return self._delete_with_care(turn, drift)
        if drift.action != "rename":
            return super().correct(turn, drift)
        moved = renaming.rename(turn, lambda: self.read(turn), self.name, self._home(turn))
        if self._was_here(drift.live):  # Its own receipt knows which secrets were written.
            Receipt.drop(turn, self.receipt_name(drift.live.name))
        else:
            Receipt.carry(turn, self.receipt_name(drift.live.name), self.receipt_name(moved.name))
        if left := super().drift(turn, moved):
            super().correct(turn, left)
        return Outcome()

    def post_new(self, turn: Turn, xml: str) -> None:
        try:
            turn.jenkins.rest.create_item(self._home(turn), xml)
        finally:
            LiveItems.of(turn).creating(self._home(turn))

    def rewrite(
        self, config: Config, live: LiveConfig, changes: Sequence[Change]
    ) -> LiveConfig | None:
        turn, backed_up = config.turn, ""

        def keep_a_backup(stored: str) -> None:
            nonlocal backed_up
            self.keep(turn, live.name, stored, "update")
            backed_up = stored

        if _only_enable(changes):
            # What the bridge read has digests for secrets, and a backup needs the ciphertext.
            at_hand = None if turn.jenkins.administer else live.xml
            keep_a_backup(at_hand or stored_config(turn.jenkins, self.route(live.name)))
            turn.jenkins.rest.enable_item(live.name, bool(self.enable))
            return None
        unsealed = sealing.keeps_posted_text(turn.jenkins.version)
        if written := self.replace_xml(config, live, keep_a_backup, seal=unsealed):
            LiveItems.of(turn).note(written)
        elif unsealed:
            self._seal_if_secret(config, live.name, backed_up)
        return written

    def check_written(
        self, now: XmlComparison, written: Drift, lost: OutcomeUnknown | None
    ) -> Outcome:
        config, live = now.config, now.live
        if written.action == "create":
            if reset := sealing.is_reset_by_creation(now.root) and now.by_rules():
                self.replace_xml(config, live)
            if self._seal_if_secret(config, live.name, live.xml or "") or reset:
                now = XmlComparison(config, self.reread(config.turn) or live)
        elif _only_enable(written.changes):
            if now.beside_the_xml:
                raise lost or ResourceError("the request was accepted, but enable still differs")
            return Outcome()
        outcome = super().check_written(now, written, lost)
        if effects.holds_items(now.root.tag):
            return outcome  # The run may yet add views and credentials to it.
        return replace(outcome, state=self.state_of(now.live.parsed(), {}))

    def _seal_if_secret(self, config: Config, path: str, stored: str) -> bool:
        """`stored` is the config as Jenkins gave it, which shows a secret field of any name."""
        roots = (config.tree, parse_stored(stored, path))
        if secret := any(
            [self.secrets, has_sealed(stored), *map(config_xml.secret_elements, roots)]
        ):
            sealing.seal(config.turn.jenkins, path, config.turn.warn)
        return secret

    # Deleting

    def losses(self, turn: Turn, live: LiveConfig) -> Sequence[Loss]:
        return holdings(turn.jenkins.rest, live.name, self._going_along(turn, live, final=False))

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot:
        own = super().snapshot(turn, drift).own
        inside = (
            self._going_along(turn, drift.live, final=False) if drift.action == "delete" else []
        )
        # A folder's views follow the items that this very run removes or renames.
        stable = own is not None and not effects.holds_items(drift.live.parsed().tag)
        return Snapshot(own, [turn.jenkins.rest.item_xml(path) for path in inside], stable)

    def _delete_with_care(self, turn: Turn, drift: Drift) -> Outcome:
        """Back it up, and then look again: Jenkins has no delete that spares a running build."""
        rest, path = turn.jenkins.rest, drift.live.name
        if (xml := rest.item_xml(path)) is None:
            raise Stale
        live = replace(drift.live, xml=xml)
        for each in (path, *self._going_along(turn, live, final=True)):
            if (text := xml if each == path else rest.item_xml(each)) is not None:
                self.keep(turn, each, text, "delete")
            Receipt.drop(turn, self.receipt_name(each))
        if not set(self.losses(turn, live)) <= set(drift.losses):
            raise Stale
        try:
            return super().correct(turn, drift)
        finally:
            if any(loss.kind == "items" for loss in drift.losses):
                LiveItems.of(turn).forget(path)

    def _going_along(self, turn: Turn, live: LiveConfig, *, final: bool) -> list[str]:
        root = live.parsed()
        ownership.refuse_foreign(ownership.unmark(root), live.name, turn.owner, self.previous_owner)
        self.refuse_other_kind(turn, root, "`job` with no XML")
        if not effects.holds_items(root.tag):
            return []
        return deletion.contents(turn, live.name, force=self.force, final=final)


def _only_enable(changes: Sequence[Change]) -> bool:
    """It has a request of its own, which starts no scan and leaves the rest as it is."""
    return all(change.path == "enable" for change in changes)


def _can_disable(root: Element, live: LiveConfig | None) -> bool:
    known = live.can_disable if live else None
    return config_xml.can_disable(root) if known is None else known
