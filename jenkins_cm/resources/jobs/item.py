"""A job or folder of any type: everything but where its XML comes from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import Action, Change
from jenkins_cm.config_xml import Element, kind, needed_plugins, parse, same_kind
from jenkins_cm.errors import NotReady, OutcomeUnknown, ResourceError, Stale
from jenkins_cm.resources.base import Drift, Managed, Outcome
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Secret
from jenkins_cm.resources.folders import effects, paths
from jenkins_cm.resources.jobs import deletion, renaming, writing
from jenkins_cm.resources.jobs.holdings import holdings
from jenkins_cm.resources.jobs.live_items import LiveConfig, LiveItems
from jenkins_cm.resources.jobs.ownership import refuse_foreign, unmark
from jenkins_cm.resources.jobs.prefetch import differences
from jenkins_cm.resources.jobs.restoring import back_up
from jenkins_cm.resources.losses import Loss, other_kind
from jenkins_cm.resources.plugins.effects import refuse_stopped
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml.comparison import Pair
from jenkins_cm.resources.providers.xml.declaration import (
    Config,
    check_config,
    may_hold_items,
    parse_live,
)
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.scalars import truth


class ItemResource(Managed[LiveConfig]):
    """Give `declared_xml`, and `amend` too if what is left out keeps its live value."""

    family = "job"
    static_attributes = ("renamed_from",)
    permissions = (
        "Job/Read and Job/Configure; Job/Create, Job/Delete and Job/Move for those changes. "
        "Overall/Administer makes reads faster and comparison exact"
    )

    enable: bool | None = Field(
        None,
        description="Whether it may build. Wins over `<disabled>` in the XML, and means nothing "
        "to a folder.",
    )
    replace: bool = Field(
        True, description="False only creates it: the config of an existing one is left alone."
    )
    renamed_from: str | None = Field(
        None, description="An earlier path. The item there is renamed or moved, with its builds."
    )
    ignore: list[str] = Field(
        [], description="XPaths of the parts that are left to Jenkins: not compared, not written."
    )
    secrets: dict[str, Secret | None] = Field(
        {},
        description="Secrets to put into the XML, by the XPath of their element. Null leaves the "
        "live secret alone.",
    )
    show_diff: bool = Field(True, description="False shows where it differs, and no values.")
    previous_owner: str | None = Field(
        None, description="The `owner` whose mark may be replaced, to take the item over."
    )
    force: bool = Field(
        False,
        description="With `ensure: absent`, delete a folder even if it holds undeclared items.",
    )

    @abstractmethod
    def declared_xml(self, files: Files) -> str | bytes | None:
        """The whole config of a new item; None if only `enable` and the name are managed.

        Every run asks for it, and parses it only if no receipt matches.
        """

    def amend(self, files: Files, live: Element) -> Element | None:
        """The whole config that an existing item should have; None if that is `declared_xml`.

        `live` is a copy to edit. The answer may depend on nothing but it and the attributes.
        """
        return None

    def declared_kind(self, files: Files) -> Element | None:
        """A config of the kind that an absent entry may delete; None for any kind."""
        with suppress(ResourceError):  # The file of an entry that is absent may be gone.
            if (xml := self.declared_xml(files)) is not None:
                return parse(xml, self.xml_file() or "config")
        return None

    def xml_file(self) -> str | None:
        """The file that `declared_xml` comes from, to name in errors."""
        return None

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
            raise ValueError("one of its path and renamed_from lies in the other; take two steps")
        return self

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        return paths.key(name)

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
        action = (
            "rename" if likely.action == "update" and "renamed_from" in known else likely.action
        )
        enabled = truth(str(known.get("enable", True))) is not False
        brought = effects.of(known["name"], action, getattr(cls, "root_tag", None), enabled)
        return replace(likely, effects=brought | effects.parameters(known["name"], None))

    def check(self, files: Files) -> None:
        if self.ensure == "present":
            check_config(self, files)

    def read(self, turn: Turn) -> LiveConfig | None:
        items = LiveItems.of(turn)
        if self.ensure == "absent" and items.is_vacated(self._home(turn)):
            return None
        if not self.renamed_from or self.ensure == "absent":
            return items.find(turn, self._home(turn))
        return renaming.locate(turn, self.renamed_from, self.name, self._home(turn))

    def reread(self, turn: Turn) -> LiveConfig | None:
        return LiveItems.of(turn).fresh(self._home(turn))

    def compare(self, turn: Turn, live: LiveConfig | None) -> Sequence[Change]:
        config = Config(self, turn)
        if live is None or self._is_elsewhere(turn, live):
            self._require_folder(turn)
        refuse_stopped(turn, lambda: needed_plugins(config.tree) if config.source else ())
        return differences(config, live)

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        if self.ensure == "absent":
            found = super().drift(turn, live)
            return found and replace(found, effects=effects.of(self.name, "delete"))
        try:
            changes = self.compare(turn, live)
            if live and changes:
                live = LiveItems.of(turn).with_xml(turn, live)  # The write builds on it.
        finally:
            if live:
                LiveItems.of(turn).release(live)
        action: Action = "rename" if live and self._is_elsewhere(turn, live) else "update"
        if live is None:
            action = "create"
        elif action == "update" and not changes:
            return None
        brought = self._effects(turn, action, changes)
        if not self.show_diff:
            changes = [change.hidden() for change in changes]
        if live and action == "rename":
            changes = [Change("name", live.path, self.name), *changes]
        return Drift(action, changes, live, effects=brought)

    def _effects(self, turn: Turn, action: Action, changes: Sequence[Change]) -> dict[str, bool]:
        config = Config(self, turn)
        root = None if config.source is None else config.tree
        enabled = effects.enabled_by(changes)
        if action == "create" and root is not None:
            in_xml = root.findtext("disabled", "").strip() != "true"
            enabled = in_xml if self.enable is None else self.enable
        brought = effects.of(self.name, action, None if root is None else root.tag, enabled)
        # A renamed job keeps the parameters that its entry leaves out.
        return brought | effects.parameters(self.name, None if action == "rename" else root)

    def _is_elsewhere(self, turn: Turn, live: LiveConfig) -> bool:
        return paths.key(live.path) != paths.key(self._home(turn))

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        if drift.action == "delete":
            self._prepare_delete(turn, drift)
            try:
                return super().correct(turn, drift)
            finally:
                if any(loss.kind == "items" for loss in drift.losses):
                    LiveItems.of(turn).forget(drift.live.path)
        if drift.action == "rename":
            assert self.renamed_from
            moved = renaming.rename(turn, self.renamed_from, self.name, self._home(turn))
            if changes := differences(Config(self, turn), moved):
                self.correct(turn, Drift("update", changes, moved))
            return Outcome()
        lost = None
        try:
            self.write(turn, drift)
        except OutcomeUnknown as error:
            lost = error
        if (live := self.reread(turn)) is None:
            raise lost or ResourceError("the write was accepted, but the item does not exist")
        pair = Pair(Config(self, turn, new=drift.action == "create"), live)
        if drift.action == "create" and writing.complete_creation(pair):
            pair = Pair(pair.config, self.reread(turn) or live)
        if drift.action == "create" or not writing.only_enable(drift.changes):
            return writing.confirm(pair, drift.live, lost)
        if pair.beside_the_xml():
            raise lost or ResourceError("the request was accepted, but enable still differs")
        return Outcome()

    def create(self, turn: Turn) -> None:
        writing.create(Config(self, turn), self._home(turn))

    def update(self, turn: Turn, live: LiveConfig, changes: Sequence[Change]) -> None:
        writing.update(Config(self, turn), live, changes)

    def losses(self, turn: Turn, live: LiveConfig) -> Sequence[Loss]:
        return holdings(turn.jenkins.rest, live.path, self._going_along(turn, live, final=False))

    def stored(self, turn: Turn, live: LiveConfig) -> list[str | None]:
        gone = [live.path, *self._going_along(turn, live, final=False)]
        return [turn.jenkins.rest.item_xml(path) for path in gone]

    def delete(self, turn: Turn, live: LiveConfig) -> None:
        turn.jenkins.rest.delete_item(live.path)

    def _prepare_delete(self, turn: Turn, drift: Drift) -> None:
        """Back it up, and then look again: Jenkins has no delete that spares a running build."""
        rest, path = turn.jenkins.rest, drift.live.path
        if (xml := rest.item_xml(path)) is None:
            raise Stale
        live = replace(drift.live, xml=xml)
        inside = self._going_along(turn, live, final=True)
        for each in (path, *inside):
            if (text := xml if each == path else rest.item_xml(each)) is not None:
                back_up(writing.backups_of(turn), each, text, "delete")
            Receipt.drop(turn, each)
        if not set(self.losses(turn, live)) <= set(drift.losses):
            raise Stale

    def _home(self, turn: Turn) -> str:
        """Its declared place, in its folder as that is called now."""
        folder = LiveItems.of(turn).place(paths.parent(self.name))
        return paths.join(folder, paths.leaf(self.name))

    def _going_along(self, turn: Turn, live: LiveConfig, *, final: bool) -> list[str]:
        root = parse_live(LiveItems.of(turn).with_xml(turn, live))
        refuse_foreign(unmark(root), live.path, turn.owner, self.previous_owner)
        if (declared := self.declared_kind(turn)) is not None and not same_kind(declared, root):
            raise other_kind(kind(root), kind(declared), "`job` with no XML")
        if not may_hold_items(root):
            return []
        return deletion.contents(turn, live.path, force=self.force, final=final)

    def _require_folder(self, turn: Turn) -> None:
        if not (folder := paths.parent(self.name)):
            return
        need = effects.thing("folder", folder)
        if (fit := turn.planned(need)) is None:
            fit = LiveItems.of(turn).is_folder(turn, folder)
        if fit is None:
            advice = f"add `folder: {folder}`"
            if paths.key(folder) in renaming.Names.of(turn).present:
                advice = "its entry is left out of this run by a filter, `when` or `noop`"
            raise NotReady(f"the folder '{folder}' does not exist; {advice}", needs=[need])
        if not fit:
            raise ResourceError(
                f"'{folder}' cannot hold it: that is a job, or makes its own jobs; fix the path"
            )
