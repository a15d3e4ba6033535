"""What a resource may ask of the run that it is part of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jenkins_cm.observing import Observations

if TYPE_CHECKING:
    from jenkins_cm.controller import Controller
    from jenkins_cm.errors import Location, Problem
    from jenkins_cm.resources.base import Attributes, Resource
    from jenkins_cm.resources.declared import Declared
    from jenkins_cm.state import Receipts, StateDirectory
    from jenkins_cm.state.backups import Backups
    from jenkins_cm.state.cache import Cache

T = TypeVar("T")
M = TypeVar("M", bound="Attributes")


class Files(ABC):
    """Local input. Reading through this lets a plan see files that the run has yet to write, and
    lets `watch` know what to follow. A file that cannot be read raises an error that says why.
    """

    @abstractmethod
    def path(self, path: str | Path) -> Path:
        """Where a path points, starting at the file that declares the resource."""

    @abstractmethod
    def read_bytes(self, path: str | Path) -> bytes: ...

    @abstractmethod
    def read_text(self, path: str | Path) -> str:
        """UTF-8, or UTF-16 with a byte order mark. Line ends stay as they are."""

    def listing(self, path: str | Path) -> list[str] | None:
        """The names in a folder, sorted; None if it is not a folder."""
        folder = self.path(path)
        return sorted(each.name for each in folder.iterdir()) if folder.is_dir() else None

    def matches(self, pattern: str, *, folders: bool = False) -> list[Path]:
        """The files that a glob finds, sorted; with `folders`, those too."""
        raise NotImplementedError

    def remark(self, problem: Problem) -> None:  # noqa: B027
        """Record a warning about some input, which belongs to no one resource."""

    def conceal(self, secret: str) -> None:  # noqa: B027
        """Keep a text out of all output. `Secret` attributes need no call."""

    @property
    def cache(self) -> Cache:
        """For what is slow to work out from files."""
        from jenkins_cm.state.cache import Cache

        return Cache()

    @property
    def observations(self) -> Observations:
        """For what a `repeatable` type learns of this machine in another way than through these."""
        return Observations()

    def controller(self) -> Controller | None:
        """For a generator. None offline; one that asks is then asked again as a run begins."""
        return None

    @abstractmethod
    def note(self, path: str | Path) -> None:
        """Record a file or folder that is read in another way, such as by a subprocess."""

    def note_gap(self, reason: str, *families: str, identity: str | None = None) -> None:  # noqa: B027
        """Record a sign that resources of these families (default: any) are missing from the input.

        The reason completes "nothing was pruned, since ...". With `identity`, only that one
        resource may be missing, and the rest is pruned.
        """


class SharedFiles(Files):
    """For `Resource.prepare`: the files beside the manifest."""

    @abstractmethod
    def read_model(self, path: str | Path, model: type[M]) -> tuple[M, Callable[..., Location]]:
        """A YAML file, checked, with a function that gives the line of a path of keys in it."""


@dataclass(frozen=True, slots=True)
class Part:
    """A resource that belongs to the one whose turn it is; see `Resource.aggregate`."""

    resource: Resource
    changed: bool
    """It has changed, or in a plan would."""
    content: bytes | None
    """What its `contribute` gave."""


class Local(ABC):
    """The side of a run that is on this machine: its files, facts and commands."""

    @abstractmethod
    def inputs(self) -> Collection[Path]:
        """The local files and folders that the run reads, or writes its reports to."""

    @abstractmethod
    def manifest_files(self) -> Collection[Path]:
        """The manifest, and the files that it includes."""

    @abstractmethod
    def holds(self, condition: Any, /, **names: Any) -> bool:
        """Whether a Jinja condition, or each of a list, is true. `names` are added variables."""

    @abstractmethod
    def publish(self, name: str, value: Any, *, secret: bool = False) -> None:
        """Set a fact, for the controllers that the resource's delegation chooses."""

    @abstractmethod
    def load_vars(self, path: str) -> None:
        """Set the variables of a YAML file, for the controllers that the delegation chooses."""

    @abstractmethod
    def environment(self, *, login: bool) -> dict[str, str]:
        """What a local command is told of the controller: its URL and, if asked, its login."""


class Turn(Files):
    """One resource's turn on one controller. It does not tell a plan from an apply."""

    controller_name: str
    owner: str | None
    """The manifest's `owner`."""
    refresh_due: bool
    """Something that this resource subscribes to has changed, in this run or an earlier one."""
    state: StateDirectory

    @property
    @abstractmethod
    def local(self) -> Local: ...

    @property
    @abstractmethod
    def allow_restart(self) -> bool:
        """The controller block's `allow_restart`."""

    @property
    @abstractmethod
    def jenkins(self) -> Controller: ...

    @property
    @abstractmethod
    def receipts(self) -> Receipts:
        """This controller's receipts. They may be lost at any time."""

    @property
    @abstractmethod
    def backups(self) -> Backups:
        """This controller's backups, which take out the secrets that the run knows."""

    @abstractmethod
    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """One value for all turns on this controller, made once, such as a bulk read.

        It is made afresh after a command or script has run. Turns run on several threads, so a
        value that changes needs its own lock.
        """

    @abstractmethod
    def declared(self, family: str, *, ruled_out: bool = True) -> Sequence[Declared]:
        """Every entry of a family on this controller, including those that a filter omits.

        `ruled_out`: also those whose `when` was found false before the run.
        """

    def prepared(self, kind: type[Resource]) -> Any:
        """What that type's `prepare` gave; None if the manifest has no such entry."""
        return None

    @abstractmethod
    def will_apply(self, declared: Declared) -> bool:
        """Whether this run corrects that entry: selected, not `noop`, with no open `when`."""

    @abstractmethod
    def gap(self, *families: str, identity: str | None = None) -> str | None:
        """Why `declared` may lack some of these families. What is undeclared must then stay.

        A sign that concerns one resource alone is given only for its `identity`.
        """

    @abstractmethod
    def planned(self, thing: str) -> bool | None:
        """Whether an earlier change that has not been made would bring this or take it away.

        None if there is no such change, as in any apply. See `Drift.effects`.
        """

    @abstractmethod
    def parts(self) -> Sequence[Part]:
        """The resources that named this one as their `aggregate`, in the manifest's order."""

    @abstractmethod
    def warn(self, message: str) -> None: ...

    @abstractmethod
    def lacks(self, path: str) -> None:
        """A value is not known here. A plan still shows a change, and an apply refuses it."""

    @abstractmethod
    def pause(self, seconds: float) -> None:
        """Sleep. Raises if the run is asked to stop meanwhile."""

    @abstractmethod
    def is_secret(self, attribute: str | None = None) -> bool:
        """Whether a secret went into this attribute; with none, into any, or into a part."""


class Export(ABC):
    """What `Resource.list_live` and `entry` read from and write to."""

    jenkins: Controller
    typed: bool = False
    """Attributes are wanted in place of XML, wherever they say it all."""
    as_casc: bool = False
    """The entry is for a file of Configuration as Code, and so by class and arguments."""
    whole: bool = False
    """For `Resource.pulled`: also bring in what the entry leaves out."""

    def holds_secret(self, text: str) -> bool:
        """Whether some of this text would have to be withheld."""
        return False

    @abstractmethod
    def wanted(self, path: str, *, itself: bool = False) -> bool:
        """Whether `--only` may let through what lives in this folder, or what has this name."""

    def includes(self, family: str) -> bool:
        """Whether `--only` lets through any of another family."""
        return True

    @abstractmethod
    def secret(self, *hint: str) -> Any:
        """A value that is written as an `!env` reference, named after the words of the hint.

        While the variable is unset the value is None, which must leave the live secret alone.
        """

    @abstractmethod
    def file(self, path: str, text: str) -> str:
        """Write a file beside the manifest, and give the path to put in the entry."""

    @abstractmethod
    def warn(self, message: str) -> None: ...
