"""The edits that turn data which was read from YAML files into other data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jenkins_cm.decoding import decode
from jenkins_cm.errors import Location, ResourceError
from jenkins_cm.export.names import Variable, variables_in
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.tracing import origin_of
from jenkins_cm.pulling.yaml_editor import Edit, New, Place, Remove, Replace
from jenkins_cm.pulling.yaml_nodes import Document, Member, Node
from jenkins_cm.resources.values.pulling import as_text, paired
from jenkins_cm.scalars import leaves

HOLDS_SECRET = "its live value is a secret, or holds one, and so cannot be pulled"
_SUBSTITUTED = re.compile(r"(?<!\^)\$\{")


class NotEditable(ResourceError):
    """The edit is for a person to make, at `location`."""

    def __init__(self, reason: str, location: Location | None = None) -> None:
        super().__init__(reason)
        self.location = location


class Documents:
    """The YAML files of one manifest, as they were when it was read."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._read: dict[Path, Document] = {}

    def at(self, path: Path) -> Document:
        if path not in self._read:
            self._read[path] = Document(path, decode(self._disk.read(path), shown(path)))
        return self._read[path]

    def node_of(self, value: Any) -> Node | None:
        """Where some data is written, as far as a key or scalar in it tells."""
        if isinstance(value, dict | list):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            found = next(filter(None, map(self.node_of, parts)), None)
            return found.member.holder if found and found.member else None
        if (origin := origin_of(value)) is None:
            return None
        if (document := self.at(origin.file)).original != origin.text:
            line = origin.text.count("\n", 0, origin.index) + 1
            where = Location(shown(origin.file), line)
            raise NotEditable("it is written inside another value, as in Helm's files", where)
        return document.scalars.get(origin.index)


class Difference:
    """`substitutes`: in these files, `${NAME}` stands for a variable."""

    def __init__(self, documents: Documents, *, substitutes: bool = False) -> None:
        self._documents, self._substitutes = documents, substitutes
        self._worked_out: set[int] = set()

    def edits(self, old: Any, new: Any) -> list[Edit]:
        """`old` is a mapping, perhaps with only some of its keys. With no `new`, it is removed."""
        if (node := self._documents.node_of(old)) is None:
            raise NotEditable("it is not written in a YAML file")
        if new is None:
            return [self._removal(node)]
        texts = (leaf for leaf in leaves(old) if isinstance(leaf, str) and len(leaf) > 1)
        self._worked_out = {id(leaf) for leaf in texts if origin_of(leaf) is None}
        return list(self._between(node, old, new))

    def _between(self, node: Node, old: Any, new: Any) -> Iterator[Edit]:
        if as_text(old) == as_text(new):
            return
        if _is_tagged(node):
            raise NotEditable(f"its value comes from {node.tag}", node.location)
        if self._substitutes and _SUBSTITUTED.search(node.value):
            raise NotEditable("its value comes from a variable", node.location)
        if node.kind == "mapping" and isinstance(old, dict) and isinstance(new, dict):
            yield from self._mappings(node, old, new)
        elif node.kind == "sequence" and isinstance(old, list) and isinstance(new, list):
            yield from self._lists(node, old, new)
        elif isinstance(new, Variable) and old:
            raise NotEditable(HOLDS_SECRET, node.location)
        elif node.members and variables_in(new):
            raise NotEditable(
                "its value would have to be rewritten, and it contains a secret", node.location
            )
        else:
            yield Replace(self._own(node), self._written(node, new))

    def _mappings(self, node: Node, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Edit]:
        def pair(key: str) -> Member | None:
            """Where a file overrides another, the key may be from one and the value not."""
            nodes = (self._documents.node_of(part) for part in (old[key], key))
            members = (found.member for found in nodes if found and found.member)
            named = (one for one in members if one.key and one.key.value.lower() == key.lower())
            return next(named, None) or node.pair(key)

        pairs = {key: pair(key) for key in old}
        if len(node.members) == len(old) == len(new) == 1 and old.keys() != new.keys():
            # As in `symbol: {arguments}`, when another class takes the place of the old one.
            (member,), (before,), ((key, value),) = node.members, old.values(), new.items()
            if member.key and isinstance(before, dict) and isinstance(value, dict):
                yield Replace(self._own(member.key), key)
                yield from self._between(member.value, before, value)
                return
        after: Member | New | None = node.members[-1] if node.members else None
        for key, value in new.items():
            if written := pairs.get(key) or node.pair(key):
                yield from self._between(written.value, old.get(key), value)
            elif key not in old or as_text(old[key]) != as_text(value):
                added = New(key, self._written(node, value))
                yield Place(self._own(node), added, after)
                after = added
        yield from (self._removal(m.value) for key, m in pairs.items() if m and key not in new)

    def _lists(self, node: Node, old: list[Any], new: list[Any]) -> Iterator[Edit]:
        members = self._items(node, old)
        sources = paired(old, new)
        order = [at for at in sources if at is not None]
        blocks = SequenceMatcher(None, sorted(order), order, autojunk=False).get_matching_blocks()
        staying = {at for _, start, size in blocks for at in order[start : start + size]}
        after: Member | New | None = None
        holder = members[0].holder if members else node
        for value, at in zip(new, sources, strict=True):
            member = New(None, self._written(node, value)) if at is None else members[at]
            if isinstance(member, Member) and at is not None:
                yield from self._between(member.value, old[at], value)
                if at in staying:
                    holder = member.holder
                elif member.holder is not holder:
                    raise NotEditable("its list is put together from several files", node.location)
            if at not in staying:
                yield Place(self._own(holder), member, after)
            after = member
        yield from (self._removal(m.value) for at, m in enumerate(members) if at not in order)

    def _items(self, node: Node, items: list[Any]) -> list[Member]:
        """Configuration as Code drops empty items, and joins the lists of several files."""
        if len(items) == len(node.members):
            return node.members
        found = [self._documents.node_of(item) for item in items]
        members = [one.member for one in found if one and one.member]
        if len(members) < len(items):
            raise NotEditable("its list is put together from several places", node.location)
        return members

    def _removal(self, node: Node) -> Remove:
        if node.member is None:
            raise NotEditable("it is the file's only content", node.location)
        self._own(node.member.holder)
        return Remove(node)

    @staticmethod
    def _own(node: Node) -> Node:
        if node.kind == "alias" or any(each.aliased for each in node.around()):
            raise NotEditable("an anchor shares its value with other places", node.location)
        return node

    def _written(self, near: Node, value: Any) -> Any:
        if self._substitutes and isinstance(value, dict):
            if value.keys() == {"$base64"}:
                return self._written(near, value["$base64"])
            if any(key.startswith("$") for key in value):
                raise NotEditable(
                    "pull cannot write one of its objects in JCasC syntax", near.location
                )
        if isinstance(value, dict):
            return {key: self._written(near, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._written(near, item) for item in value]
        if value is None or id(value) in self._worked_out:
            raise NotEditable("a computed value would have to move", near.location)
        if self._substitutes and isinstance(value, Variable):
            return f"${{{value.name}}}"
        if self._substitutes and isinstance(value, str) and "${" in value:
            return value.replace("${", "^${")
        return value


def _is_tagged(node: Node) -> bool:
    return node.tag is not None and node.tag.startswith("!") and node.tag != "!"
