"""Live credentials as manifest entries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from jenkins_cm.config_xml import Element, get_text
from jenkins_cm.resources.credentials import domain as domains
from jenkins_cm.resources.credentials.by_class import SHARED, home, loading
from jenkins_cm.resources.credentials.kinds import CredentialKind, class_of, kind_of
from jenkins_cm.resources.credentials.store import Contents, contents_of, reading
from jenkins_cm.resources.providers.describable.changes import casc_name
from jenkins_cm.resources.providers.describable.pulling import LiveObject
from jenkins_cm.resources.providers.describable.spelling import plain
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, Path, words_of

_FOLDER_CLASSES = ("Folder", "MultiBranchProject")


@dataclass(frozen=True, slots=True, repr=False)
class Found:
    folder: str
    store: Contents
    told: set[str]
    """The domains of the store whose settings an earlier entry has."""


def live_credentials(source: Export) -> Iterator[tuple[str, Found]]:
    plugins = source.jenkins.require_administer("exporting credentials").plugins
    if "credentials" not in plugins or not plugins["credentials"].active:
        return
    bridge = source.jenkins.bridge
    holders = (
        item.name
        for item in bridge.all_items()
        if item.folder or item.class_name.endswith(_FOLDER_CLASSES)
    )
    folders = [folder for folder in ("", *holders) if source.wanted(folder)]
    for folder, answer in zip(folders, bridge.batch([*map(reading, folders)]), strict=True):
        if read := answer.value():
            found = Found(folder, contents_of(read["xml"]), set())
            yield from ((identifier, found) for identifier in sorted(found.store.credentials))
            used = {name for copies in found.store.credentials.values() for name in copies}
            for name in sorted(found.store.domains.keys() - used - {domains.GLOBAL}):
                source.warn(
                    f"the domain '{name}' of {_place(folder)} is left out, as no credential is "
                    "in it"
                )


def entry(source: Export, identifier: str, found: Found) -> dict[str, Any] | None:
    folder, place, copies = found.folder, _place(found.folder), found.store.credentials[identifier]
    name, *others = sorted(copies, key=lambda each: (each != domains.GLOBAL, each))
    if others:
        source.warn(f"'{identifier}' is in several domains of {place}; only one is exported")
    live, definition = copies[name], found.store.domains[name]
    assert live is not None and definition is not None
    if (own := _own(source, folder, identifier, live)) is None:
        source.warn(f"'{identifier}' in {place} is left out: {class_of(live)} has no arguments")
        return None
    shared: dict[str, Any] = {"credentials": identifier, "kind": own.pop("kind")}
    if folder:
        shared["store"] = folder
    if name != domains.GLOBAL:
        shared["domain"] = (
            name if name in found.told and not source.as_casc else _domain(source, name, definition)
        )
        found.told.add(name)
    if not folder and live.findtext("scope") == "SYSTEM":
        shared["scope"] = "system"
    if description := get_text(live.find("description")):
        shared["description"] = description
    return Named(shared | own, partial(_words, folder, identifier))


def _place(folder: str) -> str:
    return f"the store of '{folder}'" if folder else "the system store"


def _words(folder: str, identifier: str, path: Path) -> list[str]:
    return [*filter(None, folder.split("/")), identifier, *words_of(path)]


def _domain(source: Export, name: str, definition: Element) -> str | dict[str, Any]:
    for tag in domains.foreign_specifications(definition):
        source.warn(f"the domain '{name}' is exported without its {tag.rpartition('.')[2]}")
    settings = {key: value for key, value in domains.described(definition).items() if value}
    return {"name": name, **settings} if settings else name


def _own(source: Export, folder: str, identifier: str, live: Element) -> dict[str, Any] | None:
    """`kind` and what belongs to it. What the kind's attributes cannot say takes arguments."""
    kind = kind_of(live)
    if kind and _expresses(kind, live) and not source.as_casc:
        return {"kind": kind.name, **_attributes(source, folder, identifier, kind, live)}
    described = source.jenkins.bridge.ask(loading(folder, live))["arguments"]
    if "$xml" in described:
        return None
    if source.as_casc:
        own = replace(home(folder), as_casc=True)
        found = LiveObject(source.jenkins.bridge, own, described, whole=True)
        return {"kind": casc_name(described), "arguments": found.brief_arguments(described, SHARED)}
    arguments = plain(
        source.jenkins.bridge, {k: v for k, v in described.items() if k not in SHARED}
    )
    return {"kind": arguments.pop("$class"), "arguments": arguments}


def _expresses(kind: CredentialKind, live: Element) -> bool:
    if not all(any(s.applies(live) for s in kind.slots if s.holder and s.holder[0] == holder)
               for holder in {slot.holder[0] for slot in kind.slots if slot.holder}):  # fmt: skip
        return False
    known = [slot.find(live) for slot in kind.slots]
    return all(
        leaf in known or leaf.tag in SHARED or kind.filled.get(str(leaf.tag)) == leaf.text
        for leaf in live.iter()
        if len(leaf) == 0 and (leaf.text or "").strip()
    )


def _attributes(
    source: Export, folder: str, identifier: str, kind: CredentialKind, live: Element
) -> dict[str, Any]:
    empty = source.jenkins.bridge.digest("")
    found: dict[str, Any] = {}
    for slot in kind.slots:
        text = slot.text(live)
        if slot.find(live) is None or (text if text != empty else "") == slot.default:
            continue
        name = "content_base64" if slot.form == "bytes" else slot.attribute
        if name == "username" and text and live.findtext("usernameSecret") == "true":
            found[name] = source.secret(*_words(folder, identifier, (name,)))
        else:
            found[name] = text == "true" if slot.form == "flag" else text
    return found
