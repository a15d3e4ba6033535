"""What a resource type is.

A type declares its attributes as pydantic fields, reads live state and writes it. It never prints,
orders, or asks whether this is a plan: a plan calls `inspect`, and an apply goes on to `correct`.
The class docstring and the fields' descriptions are the type's reference page.

The engine knows no type by name. Besides those two, it asks each for these:

| hook | gives |
|---|---|
| `prefetch` | the reads that its turn will make, to be sent together with those of its family |
| `preflight` | refusals, the same in a plan and an apply |
| `list_live` | all that is live, from which `undeclared` follows |
| `snapshot` | the live state that a write would destroy; `back_up` keeps it, for a rollback |
| `entry` | one live resource as a manifest entry |
| `pulled` | its own entry, with the live values laid in |
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from jenkins_cm.change import Action, Change
from jenkins_cm.errors import Location, OutcomeUnknown, ResourceError
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.losses import Loss, some
from jenkins_cm.resources.turn import Export, Files, SharedFiles, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, Undo
from jenkins_cm.resources.values.pulling import Entry, by_changes, with_additions

if TYPE_CHECKING:
    from jenkins_cm.controller import Call, Controller

Live = TypeVar("Live")

ANYTHING = "*"
"""In `Drift.effects`: it may bring or change anything, as a script may."""


@dataclass(frozen=True, slots=True)
class Drift:
    """What must be done to a resource."""

    action: Action
    changes: Sequence[Change] = ()
    live: Any = None
    """Whatever `inspect` read and `correct` needs. Never shown."""
    message: str | None = None
    files: Mapping[Path, bytes | None] = field(default_factory=dict)
    """Local files that would be written (None: removed), for the rest of a plan to read."""
    folders: Sequence[Path] = ()
    """Local folders that would be made."""
    harmless: bool = False
    """It will be corrected, but is known beforehand not to count as a change."""
    guarded: bool = False
    """For `run`: a guard found it needed, so it is drift and not routine."""
    effects: Mapping[str, bool] | None = None
    """What it would bring (True) or take away (False) for the rest of a plan, such as `plugin:git`.

    Left out: nothing for a built-in type, unless it `invalidates_cache`; anything for any other.
    """
    losses: Sequence[Loss] = ()
    """For `delete`: what goes with it."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a correction ended, if it did not fail."""

    changed: bool = True
    message: str | None = None
    state: Any = None
    """What `live_states` would now give for it, if reading back has shown that."""


@dataclass(frozen=True, slots=True, repr=False)
class Snapshot:
    """Live state as JSON data. It must not depend on the login or the state directory."""

    own: Any
    inside: Sequence[Any] = ()
    """That of each resource that a delete takes along."""
    stable: bool = True
    """False if writes to other resources change `own`, as a job's rename changes a view."""


class Attributes(BaseModel):
    """A group of checked attributes. Nested groups derive from this too."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True
    )

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        return ()  # Any attribute may be secret.


class Resource(Attributes):
    """A resource whose deferred values are worked out and whose attributes are checked.

    An attribute given as null counts as left out. A validator's `ValueError` is shown with file
    and line, so it must not quote a secret.
    """

    family: ClassVar[str] = ""
    """Types that manage the same things, and share references (`job:`). Default: its own name."""
    singleton: ClassVar[bool] = False
    """One for each controller, referred to by its type alone."""
    labelled: ClassVar[bool] = False
    """The name is only a label, so the items of one loop may share it."""
    needs_controller: ClassVar[bool] = True
    permissions: ClassVar[str] = "Overall/Administer"
    """For the reference: what the login needs."""
    example: ClassVar[str] = ""
    """For the reference: entries of `resources`, as YAML."""
    heading: ClassVar[str] = ""
    """For an export: what its entries stand under. Default: the type's name."""
    place: ClassVar[str | None] = None
    """The attribute that holds its path among the folders, if it lives there."""
    concurrency: ClassVar[Literal["parallel", "ordered", "alone"]] = "parallel"
    """`ordered` keeps the manifest's order unless `--parallel` is given; `alone` always does."""
    invalidates_cache: ClassVar[bool] = False
    """A correction may change anything, so whatever was read before it is read again."""
    interdependent: ClassVar[bool] = False
    """`prefetch` also runs for those of its family that a filter omits, or whose turn is over."""
    refreshable: ClassVar[bool] = False
    """It acts on `Turn.refresh_due`, and a refresh is owed to it until it succeeds."""
    repeatable: ClassVar[bool] = False
    """For built-in types: its result follows from its `Files` and the controller's answers."""
    prunable: ClassVar[bool] = False
    """`prune: {types: […]}` may name it, since `undeclared` gives a way to remove each."""
    pure: ClassVar[bool] = False
    """It only yields a value, so it runs whenever a selected resource needs it."""
    static_attributes: ClassVar[tuple[str, ...]] = ()
    """Attributes that `identity` or `links` read. Like names, they may not depend on the run."""
    relative_paths: ClassVar[tuple[str, ...]] = ()
    """Attributes besides each `InputFile` that hold local paths, from the folder of their file."""
    merges: ClassVar[str | None] = None
    """A mapping of fields that are each managed alone. Entries for one resource then merge."""
    conditions: ClassVar[tuple[str, ...]] = ()
    """Attributes that hold Jinja conditions."""
    generator: ClassVar[bool] = False
    """It stands for the resources that `generate` gives, and has no turn of its own."""
    yields: ClassVar[tuple[str, ...]] = ()
    """It stands for resources of these families too, which `expand` gives in its turn."""
    from_casc: ClassVar[bool] = False
    """What it generates is Configuration as Code's own: null stands for a value that is not known,
    and all families are read together."""
    implicit: ClassVar[bool] = False
    """Never declared: it is added when a resource names it as its `aggregate`, and shown only when
    it has something to say. Each other resource on the controller comes after it, where it can."""

    name: str
    ensure: Literal["present", "absent"] = Field(
        "present", description="Whether the resource should exist."
    )

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        """What makes two resources of a family the same thing.

        `name` is the entry's own, or comes from a reference that the entry `declared` holds.
        """
        return "" if cls.singleton else name

    @classmethod
    def field_of(cls, name: str, key: str) -> str:
        """For a type that `merges`: what makes two keys of that mapping the same field."""
        return key

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return ()

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        """Where Jenkins saves it, in the terms of the bridge's `saved`, such as `item:Folder`.

        `watch` checks it when one of these is saved. With no name, it is any of that kind.
        """
        return ["file:"] if cls.needs_controller and not (cls.labelled or cls.implicit) else ()

    @classmethod
    def aggregate(cls, declared: Declared) -> str | None:
        """The reference of the resource that completes this one: `concat:x` for a fragment.

        The whole follows its parts, and whatever depends on a part waits for the whole.
        """
        return None

    @classmethod
    def local_path(cls, declared: Declared) -> Path | None:
        """The local file or folder that it manages, once for all controllers."""
        return None

    @classmethod
    def sets(cls, declared: Declared) -> str | None:
        """The fact that it publishes; `*` if the names are not known before its turn."""
        return None

    @classmethod
    def idle_fact(cls, name: str) -> Any:
        """What its fact is when `when` skips it; None leaves the fact unset."""
        return None

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift | None:
        """What to expect when only some of its values are known. Those are unchecked."""
        return likely

    @classmethod
    def casc_keys(cls, declared: Declared) -> Sequence[str]:
        """The keys by which Configuration as Code sets the same, such as `jenkins.nodes`."""
        return ()

    @classmethod
    def sets_up_login(cls, name: Any, username: str) -> bool:
        """Whether an entry of this name is meant to make a new controller know that login."""
        return False

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, Any]]:
        """The name of each live resource of its family, with whatever `entry` needs of it."""
        return ()

    @classmethod
    def entry(cls, source: Export, name: str, live: Any) -> dict[str, Any] | None:
        """With its type key first; None if it needs no entry. The caller takes the secrets out."""
        raise NotImplementedError

    @classmethod
    def export(cls, source: Export) -> Iterable[dict[str, Any]]:
        """The live resources of this type as manifest entries."""
        return filter(None, (cls.entry(source, *each) for each in cls.list_live(source)))

    @classmethod
    def live_names(cls, source: Export) -> Iterable[str]:
        """Give it where the names alone cost less than `list_live`."""
        return (name for name, _ in cls.list_live(source))

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterable[Undeclared]:
        """What is live and in no entry, in the order in which it can be removed.

        What Jenkins makes by itself is left out.
        """
        names, entries = list(cls.live_names(survey)), turn.declared(family)
        declared = {cls.identity(each.name, each) for each in entries}
        for name in names:
            bare = Declared(family, name, {}, Path(), Location(family))
            if cls.identity(name, bare) not in declared:
                yield Undeclared(family, name, cls.removal(name), len(names))

    @classmethod
    def removal(cls, name: str, **attributes: Any) -> Callable[[], Resource]:
        """For `Undeclared`. The name is a live one, so it needs no check."""
        return lambda: cls.model_construct(name=name, ensure="absent", **attributes)

    @classmethod
    def prepare(cls, entries: Entries, files: SharedFiles) -> Any:
        """Read and check what all its entries share, offline. Turns get it as `Turn.prepared`."""
        return None

    def check(self, files: Files) -> None:
        """Raise for a fault in the files that it names. Runs before any write, and offline."""

    def generate(self, files: Files) -> Iterable[dict[str, Any]]:
        """For a `generator`: the entries that it stands for. They inherit its tags and order."""
        return ()

    def respelt(self, entry: Entry, new: Entry | None) -> tuple[Any, Any] | None:
        """For a `generator` that `pull` may edit: the data behind an entry, and that for `new`."""
        return None

    def holding(self, files: Files, new: Sequence[Entry], *, alone: bool) -> tuple[Any, Any] | None:
        """Likewise all of its data, without and with these. `alone`: there is no other place."""
        return None

    def expand(self, turn: Turn) -> Iterable[dict[str, Any]]:
        """For one that `yields`: like `generate`, with the controller at hand and no `inspect`."""
        return ()

    def located(self, turn: Turn) -> Self:
        """The resource that takes the turn: this one, with paths as the controller spells them."""
        return self

    def contribute(self, turn: Turn) -> bytes | None:
        """For a part: the content that it hands to its whole."""
        return None

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        """Yield the bridge calls that `inspect` will make, a round at a time.

        After a yield their answers cost no request. This runs ahead of the resource's turn, so it
        is only a guess: its warnings and errors are dropped, and no result may depend on it.
        """
        return iter(())

    @abstractmethod
    def inspect(self, turn: Turn) -> Drift | None:
        """Read and compare, changing nothing. None means that there is nothing to do."""

    def preflight(self, turn: Turn, drift: Drift) -> None:
        """Raise if this drift cannot or must not be corrected."""

    def losses(self, turn: Turn, live: Any) -> Sequence[Loss]:
        """What deleting it would take along, read afresh. Asked only when a delete is due.

        Raises if it may not be deleted, as when it is of another kind than the entry says.
        """
        return ()

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot | None:
        """What an update or delete would destroy, read afresh. A saved plan seals it."""
        return None

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        """Keep what a write will replace. Raises if that fails, so that the write is not made."""
        if drift.action == "create" and not self.singleton:
            own = self.model_dump(include=self.model_fields_set & {*self.place_attributes()})
            return Undo([{family: self.name, **own, "ensure": "absent"}])
        return Undo(
            lost="it ran a command, script or build"
            if drift.action == "run"
            else "its type keeps no backup"
        )

    @classmethod
    def place_attributes(cls) -> Iterable[str]:
        """Those that tell it from another of its name."""
        return [cls.place] if cls.place and cls.place != "name" else []

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        """What `back_up` kept, as an entry that puts it back, with the class that takes it."""
        return cls, dict(kept)

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        """For each, JSON data that differs once anything is changed that it would overwrite."""
        return [None] * len(kept)

    def last_saved_by(self, turn: Turn, drift: Drift) -> str | None:
        """Whose edit has made it drift, if the controller keeps a record of that."""
        return None

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        """Its entry with each live value that differs, spelt as before. None if it is gone.

        Values that stay must be the same objects. In place of a file's path may stand its
        `NewText`, and in place of XML or its path, the tree that it should be.
        """
        drift = self.inspect(turn)
        if drift and drift.action == "create":
            return None
        entry = by_changes(entry, drift.changes if drift else (), type(self).model_fields)
        return with_additions(entry, self.exported(turn, source)) if source.whole else entry

    @classmethod
    def whereabouts(cls, turn: Turn, identity: str) -> list[str]:
        """The paths to which someone may have moved it, with all that is in it."""
        return []

    def exported(self, turn: Turn, source: Export) -> Entry | None:
        """The entry that an export would give it."""
        kind = type(self)
        if overrides(kind, "export"):
            found = kind.export(source)
            return next((one for one in found if str(next(iter(one.values()))) == self.name), None)
        listed = turn.shared((Resource.exported, kind), lambda: list(kind.list_live(source)))
        own = (each for each in listed if self.singleton or each[0] == self.name)
        return next((kind.entry(source, *each) for each in own), None)

    def outcome(self, drift: Drift) -> Any:
        """What it will hold, as data, where that tells which secrets a write would leave out.

        `{}` means nothing but what is declared, and None that the live secrets stay.
        """
        return {} if drift.action == "create" else None

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        """Remove the drift, and prove it gone."""
        raise NotImplementedError


Entries: TypeAlias = Mapping[str, Sequence[tuple[Declared, Resource | None]]]
"""By the controller that they act on. None stands for values that only the run can tell."""


class Managed(Resource, Generic[Live]):
    """A thing that exists or not: give `read`, `compare`, `create`, `update` and `delete`."""

    @abstractmethod
    def read(self, turn: Turn) -> Live | None:
        """The live state; None if it does not exist. May come from a bulk read."""

    def reread(self, turn: Turn) -> Live | None:
        """The live state after a write. Override it if `read` could give an older answer."""
        return self.read(turn)

    @abstractmethod
    def compare(self, turn: Turn, live: Live | None) -> Sequence[Change]:
        """Each declared attribute that differs. With no live state: what a creation should show."""

    def create(self, turn: Turn) -> None:
        raise ResourceError("it does not exist, and this type cannot create it")

    @abstractmethod
    def update(self, turn: Turn, live: Live, changes: Sequence[Change]) -> None: ...

    def delete(self, turn: Turn, live: Live) -> None:
        raise ResourceError("this type cannot be made absent")

    def inspect(self, turn: Turn) -> Drift | None:
        return self.drift(turn, self.read(turn))

    def drift(self, turn: Turn, live: Live | None) -> Drift | None:
        if self.ensure == "absent":
            if live is None:
                return None
            return Drift("delete", live=live, losses=self.losses(turn, live))
        changes = self.compare(turn, live)
        if live is None:
            return Drift("create", changes)
        return Drift("update", changes, live) if changes else None

    def write(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "create":
            self.create(turn)
        elif drift.action == "delete":
            self.delete(turn, drift.live)
        else:
            self.update(turn, drift.live, drift.changes)

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        try:
            self.write(turn, drift)
        except OutcomeUnknown:
            # Repeating the write could double it. The read-back decides.
            if self.confirm(turn, drift):
                raise
        else:
            if left := self.confirm(turn, drift):
                return self._after_drift_left(turn, drift, left)
        return Outcome()

    def _after_drift_left(self, turn: Turn, written: Drift, left: Drift) -> Outcome:
        """Jenkins accepted the write, and reading back still shows drift."""
        raise self.still_drifted(left)

    @staticmethod
    def still_drifted(left: Drift) -> ResourceError:
        paths = some([change.path for change in left.changes])
        how = {"create": "it does not exist", "delete": "it still exists"}
        return ResourceError(
            "the write was accepted, but on reading back "
            + how.get(left.action, f"these still differ: {paths}")
        )

    def confirm(self, turn: Turn, written: Drift) -> Drift | None:
        """Read back after a write, and give the drift that is left."""
        return self.drift(turn, self.reread(turn))


@cache
def overrides(kind: type[Resource], hook: str) -> bool:
    """Whether a type has its own version of a method."""
    return next(base for base in kind.__mro__ if hook in vars(base)) not in (Resource, Managed)


def differences(declared: Mapping[str, Any], live: Mapping[str, Any] | None) -> list[Change]:
    """Compare plain attributes. One that is declared as None keeps its live value."""
    found = live or {}
    return [
        Change(name, found.get(name), value)
        for name, value in declared.items()
        if value is not None and found.get(name) != value
    ]
