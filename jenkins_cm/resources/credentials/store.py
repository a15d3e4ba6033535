"""What a store of credentials holds, read as far as the login may see."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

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
    """None without Administer."""
    added: bool = False
    """It has credentials that were read one by one, and that `reading` lacks."""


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


def redacted(element: Element) -> bool:
    """The store's own pages give a marker, and a folder read with only ExtendedRead gives stars."""
    return secret_text(element) == REDACTED


def _shows(page: Element, loaded: Element) -> bool:
    """Whether a credential's page has this XML, but for its secrets."""
    if page.tag != loaded.tag:
        return False
    if redacted(page):
        return True
    ours, theirs = entries(loaded), entries(page)
    if not ours and not theirs:
        return get_text(page) == get_text(loaded)
    return len(ours) == len(theirs) and all(map(_shows, theirs, ours))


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

    def create(self, folder: str, domain: str, identifier: str, xml: str) -> None:
        """Add a credential, as the last write while `changing`.

        The bridge reads only whole stores, so in a large one the new credential is read back from
        its own page. That hides the secrets, whose digests come from loading the same XML again.
        """
        jenkins, contents = self._jenkins, self._read.get(paths.key(folder))
        jenkins.rest.create_credentials(folder, domain, xml)
        if not (contents and contents.reading and domain in contents.domains):
            return
        if len(contents.credentials) < _SMALL_STORE:
            return
        with suppress(ControllerError, ResourceError):  # The whole store is then read.
            loaded = parse(
                jenkins.bridge.call("round_trip", kind="object", xml=xml)["xml"], _SOURCE
            )
            page = jenkins.rest.credentials_xml(folder, domain, identifier)
            if page and _shows(parse(page, _SOURCE), loaded):
                contents.credentials.setdefault(identifier, {})[domain] = loaded
                contents.added = True
                self._current.add(paths.key(folder))

    def forget_added(self, folder: str) -> bool:
        """Drop what was not read as a whole. Whether there was any."""
        with self._lock(folder):
            contents = self._read.get(paths.key(folder))
            if added := bool(contents and contents.added):
                self.forget(folder)
            return added

    def refresh(self, folder: str) -> None:
        """Before a write that builds on the store. With Administer, the write itself checks."""
        if self._jenkins.administer:
            self.forget_added(folder)
        else:
            self.forget(folder)

    def update(self, folder: str, domain: str, identifier: str | None, xml: str) -> None:
        """Replace a credential, or with no id a domain. Call it while `changing`."""
        read = self._contents(folder).reading
        if read and (new := update_xml(self._jenkins, read, xml, domain=domain, id=identifier)):
            self._read[paths.key(folder)] = replace(contents_of(new.xml), reading=new)
        elif identifier is None:
            self._jenkins.rest.post(routes.domain(folder, domain) + "config.xml", xml=xml)
        else:
            self._jenkins.rest.update_credentials(folder, domain, identifier, xml)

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
