"""A job or folder of any type: everything but where its XML comes from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.base import Drift, Managed, Outcome
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Secret
from jenkins_cm.resources.items import deletion, paths, renaming, writing
from jenkins_cm.resources.items.config import Config, check_config, may_hold_items, parse_live
from jenkins_cm.resources.items.foresight import differences
from jenkins_cm.resources.items.inventory import Inventory, Snapshot
from jenkins_cm.resources.items.ownership import refuse_foreign, unmark
from jenkins_cm.resources.items.pair import Pair, lacking
from jenkins_cm.resources.items.receipt import Receipt
from jenkins_cm.resources.items.restoring import back_up
from jenkins_cm.resources.turn import Files, Turn


class Item(Managed[Snapshot]):
    """Give `declared_xml`, and `amend` too if what is left out keeps its live value."""

    family = "job"
    early = ("renamed_from",)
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

    def check(self, files: Files) -> None:
        if self.ensure == "present":
            check_config(self, files)

    def read(self, turn: Turn) -> Snapshot | None:
        inventory = Inventory.of(turn)
        if self.ensure == "absent" and inventory.is_vacated(self._home(turn)):
            return None
        if not self.renamed_from or self.ensure == "absent":
            return inventory.find(turn, self._home(turn))
        return renaming.locate(turn, self.renamed_from, self.name, self._home(turn))

    def reread(self, turn: Turn) -> Snapshot | None:
        return Inventory.of(turn).fresh(self._home(turn))

    def compare(self, turn: Turn, live: Snapshot | None) -> Sequence[Change]:
        if live is None:
            self._require_folder(turn)
        changes = differences(Config(self, turn), live)
        return changes if self.show_diff else [change.hidden() for change in changes]

    def drift(self, turn: Turn, live: Snapshot | None) -> Drift | None:
        if live is None:
            return super().drift(turn, live)
        if self.ensure == "absent":
            going = self._going_along(turn, live, final=False)
            message = f"with it go {deletion.some(going)}" if going else None
            return Drift("delete", live=live, message=message)
        try:
            changes = self.compare(turn, live)
        finally:
            Inventory.of(turn).release(live)
        if paths.key(live.path) != paths.key(self._home(turn)):
            return Drift("rename", [Change("name", live.path, self.name), *changes], live)
        return Drift("update", changes, live) if changes else None

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        if drift.action == "delete":
            return super().correct(turn, drift)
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

    def update(self, turn: Turn, live: Snapshot, changes: Sequence[Change]) -> None:
        writing.update(Config(self, turn), live, changes)

    def delete(self, turn: Turn, live: Snapshot) -> None:
        gone = [live.path, *self._going_along(turn, live, final=True)]
        for path in gone:
            if (xml := turn.jenkins.rest.item_xml(path)) is not None:
                back_up(writing.backups_of(turn), path, xml, "delete")
        for path in gone:
            Receipt.drop(turn, path)
        try:
            turn.jenkins.rest.delete_item(live.path)
        finally:
            if len(gone) > 1:
                Inventory.of(turn).forget(live.path)

    def _home(self, turn: Turn) -> str:
        """Its declared place, in its folder as that is called now."""
        folder = Inventory.of(turn).place(paths.parent(self.name))
        return paths.join(folder, paths.leaf(self.name))

    def _going_along(self, turn: Turn, live: Snapshot, *, final: bool) -> list[str]:
        root = parse_live(Inventory.of(turn).with_xml(turn, live))
        refuse_foreign(unmark(root), live.path, turn.owner, self.previous_owner)
        if not may_hold_items(root):
            return []
        return deletion.contents(turn, live.path, force=self.force, final=final)

    def _require_folder(self, turn: Turn) -> None:
        folder = paths.parent(self.name)
        names, inventory = renaming.Names.of(turn), Inventory.of(turn)
        if folder and paths.key(folder) not in names.present and not inventory.exists(turn, folder):
            raise lacking(turn, f"the folder '{folder}' does not exist; add `folder: {folder}`")
