"""The rule table: every `rules/*.toml`, read on first use. `general.toml` gives the format."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from jenkins_cm.config_xml.document import Element


@dataclass(eq=False, slots=True)
class ClassRules:
    """What is known of the fields of one class."""

    name: str
    audited: bool
    inert: bool
    idle: bool
    holder: bool
    unordered: bool
    is_list: bool
    defaults: dict[str, list[str]]
    same: dict[str, dict[str, str]]
    retired: dict[str, str]
    implied: list[str]
    obsolete: frozenset[str]
    derived: frozenset[str]
    needed: frozenset[str]
    present: frozenset[str]
    secrets: frozenset[str]
    booleans: frozenset[str]
    sets: frozenset[str]
    trusted: frozenset[str]
    whole: ClassRules | None = None
    """Set in what `after_loading` gives: the rules that these are a part of."""


@dataclass(frozen=True, slots=True)
class Table:
    classes: dict[str, dict[str, Any]]
    audited: tuple[str, ...]
    item_tags: frozenset[str]
    list_fields: frozenset[str]
    text_fields: frozenset[str]
    plain_fields: frozenset[str]
    collections: re.Pattern[str]
    secret_names: frozenset[str]
    """Every name that the rules of some class give to a secret field."""
    plugins: dict[str, str]
    kinds: dict[str, dict[str, Any]]
    migrations: list[dict[str, Any]]


def _rule_files() -> list[str]:
    paths = sorted(Path(__file__).with_name("rules").glob("*.toml"))
    return [path.read_text(encoding="utf-8") for path in paths]


@cache
def rules_digest() -> str:
    """Differs whenever a rule does."""
    return hashlib.sha256("".join(_rule_files()).encode()).hexdigest()


@cache
def table() -> Table:
    import tomllib

    data: dict[str, Any] = {}
    for text in _rule_files():
        _add(data, tomllib.loads(text))
    return Table(
        classes=data["class"],
        audited=tuple(data["audited"]),
        item_tags=frozenset(data["item_tags"]),
        list_fields=frozenset(data["list_fields"]),
        text_fields=frozenset(data["text_fields"]),
        plain_fields=frozenset(data["plain_fields"]),
        collections=re.compile("|".join(data["collections"])),
        secret_names=frozenset(_secret_names(data)),
        plugins=data["plugins"],
        kinds=data["kinds"],
        migrations=data["migration"],
    )


def _secret_names(rules: dict[str, Any]) -> Iterator[str]:
    for key, value in rules.items():
        if isinstance(value, dict):
            yield from _secret_names(value)
        elif key == "secrets":
            yield from value


def _add(into: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict):
            _add(into.setdefault(key, {}), value)
        elif isinstance(value, list) and isinstance(into.get(key), list):
            into[key] = into[key] + value
        else:
            into[key] = value


def xml_name(java_class: str) -> str:
    return java_class.replace("_", "__").replace("$", "_-")


def java_name(tag: str) -> str:
    """XStream writes `_` as `__` and `$` as `_-` in a tag, but not in a `class` attribute."""
    return re.sub("_[_-]", lambda found: "_" if found[0] == "__" else "$", tag)


@lru_cache(maxsize=8192)
def is_item(tag: str) -> bool:
    """Whether a tag names a class, as in a list, and not a field."""
    return "." in tag or (tag[0].isupper() and not tag.isupper()) or tag in table().item_tags


def class_of(element: Element) -> str | None:
    """The class that an element names; None for a field that is of its declared type."""
    named = element.get("class")
    if named is not None:
        return None if table().collections.fullmatch(named) else named
    return java_name(element.tag) if is_item(element.tag) or element.getparent() is None else None


@lru_cache(maxsize=8192)
def rules_for(parent: ClassRules | None, tag: str, named: str | None) -> ClassRules:
    """The rules for an element, given its parent's rules, its tag and its `class` attribute."""
    if parent is not None and parent.whole is not None:
        return after_loading(rules_for(parent.whole, tag, named))
    known = table()
    if named is not None and known.collections.fullmatch(named):
        named = None
    entry: dict[str, Any] = {}
    if named is not None or parent is None or is_item(tag):
        name = java_name(tag) if named is None else named
        audited = name.startswith(known.audited)
        _inherit(entry, f"{name.rpartition('.')[0]}.*")
    else:
        name, audited = f"{parent.name}/{tag}", parent.audited
        entry["list"] = tag in known.list_fields
        entry["unordered"] = tag in parent.sets
        _inherit(entry, f"*/{tag}")
    _inherit(entry, name)
    defaults = entry.get("defaults", {})
    return ClassRules(
        name,
        audited=entry.get("audited", audited),
        inert=entry.get("inert", False),
        idle=entry.get("idle", False),
        holder=entry.get("holder", False) or entry.get("inert", False),
        unordered=entry.get("unordered", False),
        is_list=entry.get("list", False),
        defaults={key: [one] if isinstance(one, str) else one for key, one in defaults.items()},
        same=entry.get("same", {}),
        retired=entry.get("retired", {}),
        implied=entry.get("implied", []),
        obsolete=frozenset(entry.get("obsolete", ())),
        derived=frozenset(entry.get("derived", ())),
        needed=frozenset(entry.get("needed", ())),
        present=frozenset(entry.get("present", ())),
        secrets=frozenset(entry.get("secrets", ())),
        booleans=frozenset(entry.get("booleans", ())),
        sets=frozenset(entry.get("sets", ())),
        trusted=frozenset(entry.get("trusted", ())),
    )


@lru_cache(maxsize=8192)
def after_loading(rules: ClassRules) -> ClassRules:
    """The rules that are still needed between two configs that the controller has written.

    It has filled in the true defaults and dropped what is truly obsolete, so a rule about those
    could only hide a difference.
    """
    return replace(
        rules,
        audited=False,
        defaults={tag: one for tag, one in rules.defaults.items() if tag in rules.trusted},
        same={tag: one for tag, one in rules.same.items() if tag in rules.trusted},
        retired={},
        obsolete=rules.obsolete & rules.trusted,
        whole=rules,
    )


def _inherit(entry: dict[str, Any], name: str) -> None:
    own = table().classes.get(name, {})
    for base in own.get("like", ()):
        _inherit(entry, base)
    _add(entry, own)


def rules_at(element: Element) -> ClassRules:
    """The rules for an element, found from its place in its tree."""
    parent = element.getparent()
    above = None if parent is None else rules_at(parent)
    return rules_for(above, element.tag, element.get("class"))
