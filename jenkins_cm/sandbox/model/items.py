"""The tree of jobs and folders. Each item is one file that names its parent by id, so that a
rename or a move of a whole folder is one atomic write."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from jenkins_cm.sandbox.model.approval import queue_for_approval
from jenkins_cm.sandbox.model.cipher import CIPHERTEXT
from jenkins_cm.sandbox.model.failures import Failure, JavaException
from jenkins_cm.sandbox.model.names import caseless, naming_refusal
from jenkins_cm.sandbox.xstream.markup import DECLARATION, Node, document, parse
from jenkins_cm.sandbox.xstream.table import class_name_of, class_of, known_classes

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins

ROOT = "hudson.model.Hudson"
FOLDER = "com.cloudbees.hudson.plugins.folder.Folder"
PIPELINE = "org.jenkinsci.plugins.workflow.job.WorkflowJob"


def good_name(name: str) -> str:
    """The name, trimmed, if Jenkins allows it for an item, a view or a node."""
    name = name.strip("".join(map(chr, range(33))))
    if not name:
        raise Failure("No name is specified")
    if name in (".", ".."):
        raise Failure(f"“{name}” is not an allowed name")
    if re.search("[\x00-\x1f\x7f-\x9f]", name):
        raise Failure("Control character is not allowed")
    if unsafe := re.search(r"[?*/\\%!@#$^&|<>\[\]:;]", name):
        raise Failure(f"‘{unsafe[0]}’ is an unsafe character")
    if name.endswith("."):
        raise Failure("A name cannot end with ‘.’")
    return name


@dataclass(slots=True)
class Record:
    """What the home keeps of an item."""

    parent: str
    name: str
    java_class: str
    xml: str = ""
    plugins: str = ""
    """The fingerprint of the plugins that wrote `xml`."""
    posted: str | None = None
    """The text as posted, until a save. Encrypted, since it may hold plain secrets."""
    unsaved_secrets: list[str] = field(default_factory=list)
    """Ciphertexts that Jenkins would hold only in memory: creating an item does not save it."""
    next_build: int = 1
    builds: list[dict[str, Any]] = field(default_factory=list)


class Item:
    def __init__(self, jenkins: Jenkins, id: str, record: Record) -> None:
        self._jenkins = jenkins
        self.id = id
        self.record = record
        self.parent: Item | None = None
        self.children: dict[str, Item] = {}
        """By `key`."""
        self._in_memory: str | None = None

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def java_class(self) -> str:
        return self.record.java_class

    @property
    def lineage(self) -> list[Item]:
        """From the outermost folder to this item; empty for the root."""
        return [*self.parent.lineage, self] if self.parent else []

    @property
    def full_name(self) -> str:
        return "/".join(each.name for each in self.lineage)

    def key(self, name: str) -> str:
        """Letter case is ignored at the top level only, not in a folder that was made from XML."""
        return name if self.id else caseless(name)

    def child(self, name: str) -> Item | None:
        return self.children.get(self.key(name))

    def has_field(self, name: str) -> bool:
        known = known_classes().get(self.java_class)
        return known is not None and name in known.fields

    @property
    def is_group(self) -> bool:
        return self.parent is None or self.has_field("folderViews")

    @property
    def disabled(self) -> bool:
        return "\n  <disabled>true</disabled>" in self.xml

    @property
    def description(self) -> str | None:
        """Found without parsing the whole, since a listing asks every item."""
        found = re.search(r"\n  (<description>.*?</description>)", self.xml, re.S)
        return parse(DECLARATION + found[1]).text if found else None

    def sorted_children(self) -> list[Item]:
        return [self.children[key] for key in sorted(self.children)]

    def descendants(self) -> Iterator[Item]:
        for child in self.sorted_children():
            yield child
            yield from child.descendants()

    @property
    def xml(self) -> str:
        """As written from memory, by the plugins that run now."""
        if self._in_memory is None:
            unchanged = self.record.plugins == self._jenkins.plugins.fingerprint
            stored, cipher = self.record.xml, self._jenkins.cipher
            for sealed in self.record.unsaved_secrets:
                stored = stored.replace(sealed, cipher.as_secret(cipher.reveal(sealed)))
            self._in_memory = stored if unchanged else document(self._jenkins.load(parse(stored)))
        return self._in_memory

    @property
    def served_xml(self) -> str:
        """What a GET of `config.xml` gives, which depends on the era."""
        if self._jenkins.serves_from_memory:
            return self.xml
        posted = self.record.posted
        return self._jenkins.cipher.reveal(posted) if posted else self.record.xml

    def list_actions(self) -> None:
        """The first look at an item's actions makes their list, which is written from then on."""
        if self.parent and "\n  <actions" not in self.xml:
            self._in_memory = self.xml.replace(">\n  <", ">\n  <actions/>\n  <", 1)

    def config(self) -> Node:
        return parse(self.xml)

    def save(self, config: Node, posted: str | None = None) -> None:
        loaded = self._jenkins.load(config, "item")
        queue_for_approval(self._jenkins, loaded)
        is_new = not self.record.xml
        self.record.xml = self._in_memory = document(loaded)
        made = CIPHERTEXT.findall(self.record.xml) if is_new else []
        self.record.unsaved_secrets = [each for each in made if each not in (posted or "")]
        self.record.plugins = self._jenkins.plugins.fingerprint
        self.record.posted = None
        if posted is not None and not self._jenkins.serves_from_memory:
            # The file went through an XML transformer, which gave it a declaration of its own.
            body = re.sub(r"\A<\?xml.*?\?>", "", posted, flags=re.S).strip()
            stored = DECLARATION + re.sub("\r\n?", "\n", body)
            self.record.posted = self._jenkins.cipher.encrypt(stored.encode())
        self.store()

    def store(self) -> None:
        self._jenkins.home.write(f"items/{self.id}", asdict(self.record))

    def reload(self) -> None:
        self.record = Record(**self._jenkins.home.read(f"items/{self.id}"))
        self._in_memory = None


class Items:
    def __init__(self, jenkins: Jenkins) -> None:
        self._jenkins = jenkins
        self.root = Item(jenkins, "", Record("", "", ROOT))
        self.by_id = {"": self.root}
        for id, stored in jenkins.home.read_all("items"):
            self.by_id[id] = Item(jenkins, id, Record(**stored))
        for item in self.by_id.values():
            parent = self.by_id.get(item.record.parent)
            # An item whose plugin is missing stays on disk, unseen.
            if item.id and parent and jenkins.plugins.provider(item.java_class) is not None:
                _attach(item, parent)

    def get(self, full_name: str, *, any_case: bool = False) -> Item | None:
        item = self.root
        for name in filter(None, full_name.split("/")):
            child = item.child(name)
            if child is None and any_case and item.id:
                alike = (
                    each for key, each in item.children.items() if caseless(key) == caseless(name)
                )
                child = next(alike, None)
            if child is None:
                return None
            item = child
        return item

    def create(self, parent: Item, name: str, posted: str) -> Item:
        name = good_name(name)
        if refusal := naming_refusal(self._jenkins.config, name):
            raise Failure(refusal)
        if parent.child(name):
            raise Failure(f"A job already exists with the name ‘{name}’")
        config = _parse_posted(posted)
        if (known := class_of(config)) and known.on_create:
            known.on_create(config)
        item = Item(self._jenkins, uuid.uuid4().hex, Record(parent.id, name, class_name_of(config)))
        item.save(config, posted)
        self.by_id[item.id] = item
        _attach(item, parent)
        return item

    def update(self, item: Item, posted: str) -> None:
        config = _parse_posted(posted)
        if class_name_of(config) != item.java_class:
            raise JavaException("java.io.IOException", f"Expecting {item.java_class}")
        for each in config.children.copy():
            # The XML is loaded into the live object, so a field that fails keeps its old value.
            name = each.attributes.get("class", "")
            missing = "." in name and self._jenkins.plugins.provider(name) is None
            if missing and (old := item.config().find(each.tag)):
                config.put(old)
        item.save(config, posted)

    def relocate(self, item: Item, parent: Item, name: str) -> None:
        _detach(item)
        item.record.parent, item.record.name = parent.id, name
        _attach(item, parent)
        item.store()

    def delete(self, item: Item) -> None:
        for each in [*reversed(list(item.descendants())), item]:
            self._jenkins.home.delete(f"items/{each.id}")
            del self.by_id[each.id]
        _detach(item)


def _parse_posted(posted: str) -> Node:
    config = parse(posted)
    for view in config.all("folderViews/views/*") + config.all("views/*"):
        if (known := class_of(view)) and known.on_create:
            known.on_create(view)
    return config


def _attach(item: Item, parent: Item) -> None:
    item.parent = parent
    parent.children[parent.key(item.name)] = item


def _detach(item: Item) -> None:
    if item.parent:
        del item.parent.children[item.parent.key(item.name)]
