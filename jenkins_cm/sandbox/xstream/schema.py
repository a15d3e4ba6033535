"""The vocabulary of the tables in `classes`: a Java class, and the kinds of field."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from jenkins_cm.sandbox.xstream.markup import Node

Kind = Literal[
    "text", "flag", "number", "secret", "bytes", "list", "object", "owner", "free", "data"
]


@dataclass(frozen=True, slots=True)
class Field:
    kind: Kind
    default: str | None = None
    """What loading fills in: a scalar's text, a list's inner XML, an object's class."""
    type: str | None = None
    """Of an object, or of a list's items: a concrete class, or a role that many can fill."""
    choices: tuple[str, ...] = ()
    """The names of an enum."""
    repeated: bool = False
    """The element stands once for each value, with no wrapper."""
    base: str | None = None
    """The class that its objects must have, where `type` is only a role."""
    initial: Any = None
    """What its getter gives while nothing is stored, as the bridge describes it."""
    unordered: bool = False
    recorded: bool = False
    """Only its use as an argument is known, so loading keeps it as it comes."""


TEXT = Field("text")
FLAG = Field("flag", "false")
TRUE = Field("flag", "true")
MAYBE_FLAG = Field("flag")
INT = Field("number", "0")
MAYBE_INT = Field("number")
SECRET = Field("secret")
SECRET_BYTES = Field("bytes")
LIST = Field("list", "")
MAYBE_LIST = Field("list")
OBJECT = Field("object")
FREE = Field("free")
"""Kept as it comes, but for the classes inside it."""
REPEATED = Field("text", repeated=True)


def text(default: str) -> Field:
    return Field("text", default)


def enum(names: str, default: str | None = None) -> Field:
    return Field("text", default, choices=tuple(names.split()))


def number(default: int) -> Field:
    return Field("number", str(default))


def one(type: str | None = None, default: str | None = None) -> Field:
    return Field("object", default, type)


def many(type: str | None = None, default: str | None = None) -> Field:
    return Field("list", default, type)


def owner(reference: str) -> Field:
    """A pointer back to the item, which XStream writes as a relative path."""
    return Field("owner", reference)


@dataclass(frozen=True, slots=True)
class JavaClass:
    """A recorded class gets `symbols`, `arguments` and `data_bound` from its record, and its
    `role` and `write_only` too where the record has them. Its table leaves those out."""

    name: str
    fields: dict[str, Field] = field(default_factory=dict)
    """In the order written. Any other element is dropped on loading."""
    alias: str | None = None
    symbols: str = ""
    """The values of its `@Symbol`. Many classes have none."""
    role: str | None = None
    """What it can stand for: `item`, `view`, `node`, `credentials`, `realm`, `descriptor`, …"""
    title: str | None = None
    migrate: Callable[[Node], None] | None = None
    """Rewrites the element before it is loaded, as `readResolve` does."""
    on_load: Callable[[Node], None] | None = None
    """Rewrites a loaded item that joins the tree."""
    on_create: Callable[[Node], None] | None = None
    """Rewrites the element of a new item or view, before it is loaded."""
    vital: str | None = None
    """A field without which the object itself is dropped."""
    stamped: bool = True
    """False where the class has a converter of its own, which writes no `plugin` attribute."""
    arguments: str | None = None
    """`constructor parameters | setters`. By default the constructor takes every field."""
    stored_as: dict[str, str] = field(default_factory=dict)
    """The field of each parameter that is saved under another name."""
    data_bound: bool = True
    constructors: tuple[str, ...] = ()
    """The parameters of its other public constructors."""
    transient: dict[str, Field] = field(default_factory=dict)
    """Parameters that are not saved as they come."""
    write_only: str = ""
    """Parameters that have neither getter nor field."""
    obsolete: tuple[str, ...] = ()
    """Setters that still work, and that `describe` does not list."""
    construct: Callable[[Node], None] | None = None
    """What the constructor does beyond assigning: rewrites an element made of the arguments."""
    writes: tuple[str, str] | None = None
    """A file that the constructor writes to the home, and the path of the text that it holds."""
    getters: Callable[[Node], None] | None = None
    """What the getters do beyond reading: rewrites a copy before its arguments are read back."""
    aliases: tuple[str, ...] = ()
    """The short names of a class that has no symbol."""
    bases: tuple[str, ...] = ()
    setting: str | None = None
    """Of a global configuration: its section and its name, as in `unclassified.location`."""
    recorded: bool = False
    """It has no table of its XML, so loading keeps its elements as they come."""

    @property
    def symbol(self) -> str | None:
        return self.symbols.partition(" ")[0] or None

    @property
    def tag(self) -> str:
        return self.alias or tag_of(self.name)


def tag_of(java_class: str) -> str:
    return java_class.replace("_", "__").replace("$", "_-")


def class_name(tag: str) -> str:
    return tag.replace("_-", "$").replace("__", "_")
