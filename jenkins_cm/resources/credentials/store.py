"""What a store of credentials holds, read as far as the login may see."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from jenkins_cm.config_xml import Element, get_text, parse
from jenkins_cm.config_xml.editing import entries, put
from jenkins_cm.config_xml.secrets import secret_text
from jenkins_cm.controller import Call, Controller, Forbidden, routes
from jenkins_cm.controller.configs import Reading, update_xml
from jenkins_cm.errors import ControllerError, ResourceError
from jenkins_cm.resources.credentials import domain as domains
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.folders.enclosing import require_folder
from jenkins_cm.secrets import REDACTED

_SOURCE = "the live credentials"
_SMALL_STORE = 20
"""Up to so many credentials, reading them all again costs less than reading one."""
_FOLDER_PROPERTY = (
    "properties/com.cloudbees.hudson.plugins.folder.properties"
    ".FolderCredentialsProvider_-FolderCredentialsProperty/"
)


@dataclass(frozen=True, slots=True, repr=False)
class Stored:
    """One live credential. Its secrets are digests with Administer; else ciphertext or redacted."""

    domain: str
    xml: Element


@dataclass(slots=True, repr=False)
class Contents:
    """None stands for XML that REST gives only when asked for it."""

    domains: dict[str, Element | None] = field(default_factory=dict)
    credentials: dict[str, dict[str, Element | None]] = field(default_factory=dict)
    """By id, then by domain: Jenkins keeps ids apart only within a domain."""
    descriptions: dict[tuple[str, str | None], str | None] = field(default_factory=dict)
    """By domain and id, as listed. Their XML has a question mark for all but Latin-1."""
    reading: Reading | None = None
    """None without Administer. Only its digest follows the updates of single credentials."""
    outdated: bool = False
    """Reading one credential has shown that the store no longer has that digest."""


def target(folder: str) -> str:
    """The bridge's name for a store. The system's has the folder ""."""
    return f"store:{folder}"


def reading(folder: str) -> Call:
    return Call("read", target=target(folder))


def contents_of(xml: str) -> Contents:
    """From the XML of a store, or of the folder that has it."""
    root, contents = parse(xml, _SOURCE), Contents()
    for start in ("", _FOLDER_PROPERTY):
        for entry in root.iterfind(f"{start}domainCredentialsMap/entry"):
            domain, *lists = entries(entry)
            name = get_text(domain.find("name")) or domains.GLOBAL
            contents.domains[name] = domain
            for each in (each for held in lists for each in entries(held)):
                if identifier := get_text(each.find("id")):
                    contents.credentials.setdefault(identifier, {})[name] = each
    return contents


def _as_read(folder: str, answer: dict[str, str] | None) -> Contents:
    if answer is None:
        return Contents()
    read = Reading(target(folder), answer["xml"], answer["digest"])
    return replace(contents_of(read.xml), reading=read)


def _copies(answer: dict[str, Any]) -> dict[str, Element | None]:
    return {domain: parse(xml, _SOURCE) for domain, xml in answer["copies"].items()}


def redacted(element: Element) -> bool:
    """The store's own pages give a marker, and a folder read with only ExtendedRead gives stars."""
    return secret_text(element) == REDACTED


class Stores:
    """The stores of one controller. Each is read once, and again after most writes to it."""

    def __init__(self, jenkins: Controller) -> None:
        self._jenkins = jenkins
        self._locks: dict[str, threading.RLock] = {}
        self._read: dict[str, Contents] = {}
        self._told: set[str] = set()
        self._current: set[str] = set()
        """The stores whose contents have the write that is being made."""

    def find(self, folder: str, identifier: str) -> list[Stored]:
        """The credentials with this id, the global domain's first."""
        with self._lock(folder):
            copies = self._contents(folder).credentials.get(identifier, {})
            for name, xml in copies.items():
                if xml is None:
                    text = self._jenkins.rest.credentials_xml(folder, name, identifier)
                    copies[name] = self._parsed(text, folder, name, identifier)
            found = [Stored(name, xml) for name, xml in copies.items() if xml is not None]
        return sorted(found, key=lambda each: (each.domain != domains.GLOBAL, each.domain))

    def has_domain(self, folder: str, name: str) -> bool:
        with self._lock(folder):
            return name == domains.GLOBAL or name in self._contents(folder).domains

    def domain(self, folder: str, name: str) -> Element | None:
        with self._lock(folder):
            known = self._contents(folder).domains
            if name in known and known[name] is None:
                text = self._jenkins.rest.get_xml(routes.domain(folder, name))
                known[name] = self._parsed(text, folder, name, None)
            return known.get(name)

    @contextmanager
    def changing(self, folder: str) -> Iterator[None]:
        """One writer at a time, since several credentials may need the same new domain."""
        with self._lock(folder):
            try:
                yield
            finally:
                if paths.key(folder) in self._current:
                    self._current.remove(paths.key(folder))
                    self._jenkins.bridge.forget(target(folder))
                else:
                    self.forget(folder)

    def read_again(self, folder: str, identifier: str) -> None:
        """Read one id afresh, or else have the whole store read again."""
        with self._lock(folder):
            contents, answer = self._read.get(paths.key(folder)), None
            if contents and contents.reading and len(contents.credentials) >= _SMALL_STORE:
                with suppress(ControllerError, ResourceError):
                    answer = self._jenkins.bridge.call("read", target=target(folder), id=identifier)
            if not (contents and contents.reading and answer):
                self.forget(folder)
                return
            contents.outdated = answer["digest"] != contents.reading.digest
            contents.credentials[identifier] = _copies(answer)

    def refresh(self, folder: str) -> None:
        """Before a write that builds on the store. With Administer, the write itself checks."""
        contents = self._read.get(paths.key(folder))
        if not self._jenkins.administer or (contents and contents.outdated):
            self.forget(folder)

    def update(self, folder: str, domain: str, identifier: str | None, xml: str) -> None:
        """Replace a credential, or with no id a domain. Call it while `changing`."""
        jenkins, contents = self._jenkins, self._contents(folder)
        self._current.discard(paths.key(folder))
        read = contents.reading
        if read and (answer := update_xml(jenkins, read, xml, domain=domain, id=identifier)):
            if identifier is None:
                self._read[paths.key(folder)] = _as_read(folder, answer)
            else:
                # The store was as it had been read, so this credential is all that differs now.
                contents.credentials[identifier] = _copies(answer)
                contents.reading = replace(read, digest=answer["digest"])
            self._current.add(paths.key(folder))
        elif identifier is None:
            jenkins.rest.post(routes.domain(folder, domain) + "config.xml", xml=xml)
        else:
            jenkins.rest.update_credentials(folder, domain, identifier, xml)

    def post(self, folder: str, write: Callable[[], object], identifier: str | None = None) -> None:
        """Make a write by REST while `changing`. With an id, it changes no other credential."""
        self._current.discard(paths.key(folder))
        write()
        if identifier is None:
            self.forget(folder)
        else:
            self.read_again(folder, identifier)
            self._current.add(paths.key(folder))

    def forget(self, folder: str) -> None:
        with self._lock(folder):
            self._read.pop(paths.key(folder), None)
            self._jenkins.bridge.forget(target(folder))

    def first_mention(self, folder: str) -> bool:
        """True once for each store, so that what holds for all of it is said once."""
        with self._lock(folder):
            first = paths.key(folder) not in self._told
            self._told.add(paths.key(folder))
            return first

    def _parsed(
        self, text: str | None, folder: str, domain: str, identifier: str | None
    ) -> Element | None:
        if text is None:
            return None
        root = parse(text, _SOURCE)
        if "?" in get_text(root.find("description")):
            put(root, "description", self._contents(folder).descriptions.get((domain, identifier)))
        return root

    def _lock(self, folder: str) -> threading.RLock:
        return self._locks.setdefault(paths.key(folder), threading.RLock())

    def _contents(self, folder: str) -> Contents:
        key = paths.key(folder)
        if key not in self._read:
            read = self._by_bridge if self._jenkins.administer else self._by_rest
            self._read[key] = read(folder)
        return self._read[key]

    def _by_bridge(self, folder: str) -> Contents:
        contents = _as_read(folder, self._jenkins.bridge.ask(reading(folder)))
        if not contents.domains:
            require_folder(self._jenkins, folder, "store")
        return contents

    def _by_rest(self, folder: str) -> Contents:
        rest = self._jenkins.rest
        listing = rest.get_json(
            routes.store(folder), "domains[description,credentials[id,description]]"
        )
        if listing is None:
            require_folder(self._jenkins, folder, "store")
            raise ResourceError(
                f"the store {f'of {folder!r}' if folder else 'of the system'} cannot be seen: "
                "this login is missing the Credentials/View permission there, "
                "or the plugin 'credentials' is not installed"
            )
        try:
            # A folder's own XML has the ciphertext, which the store's pages leave out.
            if folder and (text := rest.item_xml(folder)):
                return contents_of(text)
        except Forbidden:
            pass
        contents = Contents()
        for name, domain in listing["domains"].items():
            contents.domains[name] = None
            contents.descriptions[name, None] = domain.get("description")
            for each in domain["credentials"]:
                contents.credentials.setdefault(each["id"], {})[name] = None
                contents.descriptions[name, each["id"]] = each.get("description")
        return contents
