"""Live values laid into declared ones, so that all which is the same keeps its spelling."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from jenkins_cm.change import HIDDEN, Change
from jenkins_cm.scalars import map_leaves, truth, untyped
from jenkins_cm.secrets import is_digest, is_sealed

Entry: TypeAlias = dict[str, Any]
"""With its type and name first."""

UNSAYABLE: Any = object()
"""A live value that its attribute cannot express."""


@dataclass(frozen=True, slots=True, repr=False)
class NewText:
    """In place of the path of a file: what the file should hold."""

    text: str


class Found(dict[str, Any]):
    """Every attribute of something live. `said` are those that a new one would have to be given."""

    def __init__(self, values: Mapping[str, Any], said: Iterable[str] = ()) -> None:
        super().__init__(values)
        self.said = set(said)

    @classmethod
    def of(cls, values: Mapping[str, Any], **usual: Any) -> Found:
        """`usual` has each default that is not empty or false."""
        said = (
            key
            for key, value in values.items()
            if value is not UNSAYABLE and (value != usual[key] if key in usual else _says(value))
        )
        return cls(values, said)

    def like(self, part: Found) -> Found:
        """With these attributes too. That part decides which of them are said."""
        return Found(self | part, (self.said - part.keys()) | part.said)


class Nested(ABC):
    """A live value with rules of its own, such as a Java object."""

    @abstractmethod
    def laid_in(self, declared: Any, was: Any) -> Any: ...

    @abstractmethod
    def brief(self) -> Any: ...


def _says(value: Any) -> bool:
    return bool(value.said if isinstance(value, Found) else value)


def brief(live: Any) -> Any:
    """As a new entry would say it."""
    if isinstance(live, dict):
        said = live.said if isinstance(live, Found) else live
        return {key: brief(item) for key, item in live.items() if key in said}
    if isinstance(live, list):
        return list(map(brief, live))
    return live.brief() if isinstance(live, Nested) else live


@dataclass(frozen=True, slots=True)
class Laying:
    """`whole` also adds what the declaration leaves out, unless it is a default."""

    digest: Callable[[str], str] | None = None
    whole: bool = False

    def laid_in(self, declared: Any, was: Any, live: Any) -> Any:
        """`was` is what the declaration comes to, spelt like `live`."""
        if declared is None or live is UNSAYABLE:
            return declared
        if isinstance(live, Nested):
            return live.laid_in(declared, was)
        if isinstance(live, dict) and isinstance(was, dict):
            if isinstance(declared, dict):
                return self._mapping(declared, was, live)
            if isinstance(live, Found) and was and declared == was[first := next(iter(was))]:
                full = self._mapping({first: declared}, was, live)  # As a URL for a repository.
                return full[first] if full.keys() == {first} else full
        if isinstance(live, list) and isinstance(was, list):
            if any(isinstance(item, dict | Nested) for item in live):
                return as_listed(declared, lambda items: self._items(items, was, live))
            return declared if was == live else with_texts(declared, was, live)
        return declared if self._same(was, live) else brief(live)

    def _same(self, was: Any, live: Any) -> bool:
        if not (isinstance(live, str) and is_sealed(live)):
            return bool(was == live)
        # Without Overall/Administer, a secret is ciphertext that nobody here can compare.
        return (
            was == live
            or not is_digest(live)
            or bool(self.digest and self.digest(was or "") == live)
        )

    def _mapping(self, declared: Entry, was: Entry, live: Entry) -> Entry:
        result = {key: item for key, item in declared.items() if key in live or key not in was}
        for key, item in live.items():
            said = key in live.said if isinstance(live, Found) else True
            if key in declared:
                result[key] = self.laid_in(declared[key], was.get(key), item)
            elif said and (self.whole or key not in was):
                result[key] = brief(item)
            elif key in was and item is not UNSAYABLE and not self._same(was[key], item):
                both = isinstance(item, dict) and isinstance(was[key], dict)
                result[key] = self._mapping({}, was[key], item) if both else brief(item)
        return result

    def _items(self, declared: list[Any], was: list[Any], live: list[Any]) -> list[Any]:
        in_place = list(range(len(was)))
        written = paired(declared, was)
        if None in written and len(declared) == len(was):
            written = list(in_place)
        result: list[tuple[int, Any]] = []
        for item, at in zip(live, paired(was, live), strict=True):
            if at is None or (place := written[at]) is None:
                result.append((len(declared), brief(item)))
            else:
                result.append((place, self.laid_in(declared[place], was[at], item)))
        if written != in_place:  # Their order means nothing, so the declared one stays.
            result.sort(key=lambda pair: pair[0])
        return [item for _, item in result]


def as_listed(declared: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
    """One item that stands for a list goes on doing so."""
    if isinstance(declared, list):
        return change(declared)
    items = change([] if declared == "" else [declared])
    return items[0] if len(items) == 1 and declared != "" else items


def with_texts(declared: Any, was: Sequence[Any], live: Sequence[Any]) -> Any:
    """For a list of texts. Where Jenkins sorts them, the declared order stays."""

    def change(items: list[Any]) -> list[Any]:
        own = {as_text(item): item for item in items}
        before, now = as_text(list(was)), as_text(list(live))
        pairs = list(zip(before, items, strict=False))
        in_place = (as_text(item) == text or as_text(item) not in before for text, item in pairs)
        if in_order := len(items) == len(before) and all(in_place):
            own = dict(pairs)  # Some may be spelt in another way.
        if in_order or not set(before) - set(now) <= own.keys():
            return [own.get(text, item) for text, item in zip(now, live, strict=True)]
        kept = [item for item in items if as_text(item) in now or as_text(item) not in before]
        return kept + [item for text, item in zip(now, live, strict=True) if text not in before]

    if isinstance(declared, str) and len(was) > 1 and set(declared.split()) == set(was):
        return " ".join(change(declared.split()))
    return as_listed(declared, change)


def as_text(value: Any) -> Any:
    """Data as a manifest's reader would give it."""
    return map_leaves(value, lambda leaf: untyped(leaf) if isinstance(leaf, int | float) else leaf)


def paired(old: Sequence[Any], new: Sequence[Any]) -> list[int | None]:
    """For each new item, the place of the old one that it is: an equal one, or the most alike."""
    old, new = as_text(list(old)), as_text(list(new))
    found: list[int | None] = []
    free = dict(enumerate(old))
    for item in new:
        found.append(next((at for at, other in free.items() if other == item), None))
        free.pop(-1 if found[-1] is None else found[-1], None)
    traits = {at: set(_traits(item)) for at, item in free.items()}
    likeness = [
        (-len(own & theirs) / len(own | theirs), abs(at - place), place, at)
        for place, item in enumerate(new)
        if found[place] is None and (own := set(_traits(item)))
        for at, theirs in traits.items()
        if own & theirs or (at == place and len(old) == len(new) and isinstance(item, str))
    ]
    for *_, place, at in sorted(likeness):
        if found[place] is None and at in free and _may_be(free[at], new[place]):
            found[place] = at
            del free[at]
    return found


def _traits(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}/{key}"
            yield from _traits(item, f"{path}/{key}")
    elif isinstance(value, list):
        yield from (trait for item in value for trait in _traits(item, path))
    else:
        yield f"{path}={value}"


def _may_be(old: Any, new: Any) -> bool:
    """One that is named is never taken for one of another name."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return True
    if len(old) == len(new) == 1:
        return _may_be(*old.values(), *new.values())
    return all(old.get(key) == new.get(key) for key in ("name", "key"))


def by_changes(entry: Entry, changes: Iterable[Change], attributes: Iterable[str]) -> Entry:
    """With the live side of each change whose path starts at one of these attributes."""
    known = {*attributes, next(iter(entry))}
    for change in changes:
        if (path := change.path.split("/", 1))[0] in known and change.old != HIDDEN:
            entry = _with_old(entry, path, change)
    return entry


def _with_old(values: Entry, path: list[str], change: Change) -> Entry:
    key, *inner = path
    declared, old = values.get(key), change.old
    if inner:
        holds = isinstance(declared, dict) and inner[0] in declared
        return values | {key: _with_old(dict(declared or {}), inner, change)} if holds else values
    if (old is None and not isinstance(change.new, str | list)) or change.new == HIDDEN:
        return {name: value for name, value in values.items() if name != key}
    if isinstance(change.new, list) and isinstance(old, list | None):
        return values | {key: with_texts(declared or [], change.new, old or [])}
    if old in ("true", "false") and truth(str(declared)) is not None:
        return values | {key: old == "true"}
    return values | {key: "" if old is None else old}


def with_additions(entry: Entry, exported: Mapping[str, Any] | None) -> Entry:
    """With what an export says and the entry does not."""
    result = dict(entry)
    for key, value in (exported or {}).items():
        if key not in result:
            result[key] = value
        elif isinstance(value, dict) and isinstance(result[key], dict):
            result[key] = result[key] | {k: v for k, v in value.items() if k not in result[key]}
    return result
