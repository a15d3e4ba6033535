"""The differences between a declared config and a live one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from lxml import etree

from jenkins_cm.change import HIDDEN, Change, Value
from jenkins_cm.config_xml import secrets
from jenkins_cm.config_xml.align import pair_children
from jenkins_cm.config_xml.document import Element, get_text, serialise, set_text
from jenkins_cm.config_xml.kinds import same_kind
from jenkins_cm.config_xml.merging import reconcile
from jenkins_cm.config_xml.normal import Node, normal
from jenkins_cm.config_xml.secrets import Digest
from jenkins_cm.config_xml.table import is_item
from jenkins_cm.secrets import is_sealed


def compare(
    declared: Element,
    live: Element,
    *,
    ignore: Sequence[str] = (),
    digest: Digest | None = None,
    keep: bool = True,
    loaded: bool = False,
) -> list[Change]:
    """Every difference that means something; `old` is live and `new` is declared.

    A path starts below the root, as in `builders/hudson.tasks.Shell[2]/command` or `scm/@class`.
    A subtree that is added, removed or of another class is one change that holds its XML. Roots
    of different types give one change, with the path `.`.

    Whatever `merge` would keep, with the same `ignore` and `keep`, is no difference.

    `loaded` says that the controller has loaded `declared` and written it out again. What it made
    of it then counts for more than what the rules expect.

    No change holds a secret in any form. Where live secrets are `{hmac:HEX}`, `digest` makes the
    same from declared plain text. Secrets that cannot be compared count as equal here, and are
    listed by `undecided_secrets`.
    """
    return _Comparison(declared, live, ignore, digest, keep, loaded).changes


def undecided_secrets(
    declared: Element,
    live: Element,
    *,
    ignore: Sequence[str] = (),
    digest: Digest | None = None,
    keep: bool = True,
) -> list[str]:
    """The paths of the secrets that `compare`, given the same arguments, had to take on trust."""
    return _Comparison(declared, live, ignore, digest, keep).undecided


def path_of(element: Element) -> str:
    """An element's XPath below the root, with a position only where a tag is repeated."""
    return element.getroottree().getpath(element).partition("/")[2].partition("/")[2] or "."


class _Comparison:
    def __init__(
        self,
        declared: Element,
        live: Element,
        ignore: Sequence[str],
        digest: Digest | None,
        keep: bool,
        loaded: bool = False,
    ) -> None:
        self._digest = digest
        self._normal = partial(normal, loaded=loaded)
        self._roots = reconcile(declared, live, ignore, keep)
        self.undecided: list[str] = []
        self.changes: list[Change] = []
        if same_kind(declared, live):
            self.changes += self._between(*map(self._normal, self._roots))
        else:
            old, new = (root.get("class", root.tag) for root in (live, declared))
            self.changes.append(Change(".", old, new))

    @cached_property
    def _sealed(self) -> frozenset[secrets.Field]:
        return secrets.sealed_fields(self._roots)

    def _between(self, new: Node, old: Node) -> Iterator[Change]:
        if new.key == old.key:
            return
        path = path_of(new.element)
        if new.sort != old.sort:
            yield Change(path, self._show(old), self._show(new))
            return
        yield from self._attributes(new.attributes, old.attributes, path)
        if secrets.is_secret(new.element) or secrets.is_secret(old.element):
            declared, live = (secrets.secret_text(node.element) for node in (new, old))
            if new.fields or old.fields or not self._trusted(declared, live, path):
                yield Change.secret(path)
            return
        if new.text != old.text:
            shown = self._text(old), self._text(new)
            yield Change(path, *((HIDDEN, HIDDEN) if HIDDEN in shown else shown))
        for ours, theirs in pair_children(new, old):
            if ours is not None and theirs is not None:
                yield from self._between(ours, theirs)
            elif ours is not None:
                yield from (Change(at, lacking, one) for at, one, lacking in self._extra(ours, old))
            elif theirs is not None:
                yield from (Change(*sides) for sides in self._extra(theirs, new))

    def _attributes(self, new: dict[str, str], old: dict[str, str], path: str) -> Iterator[Change]:
        for name in sorted(new | old):
            live, declared = old.get(name), new.get(name)
            place = f"{path}/@{name}".removeprefix("./")
            if live == declared:
                continue
            if not any(secrets.is_secret_attribute(name, one or "") for one in (live, declared)):
                shown = (one and secrets.shown_attribute(name, one) for one in (live, declared))
                yield Change(place, *shown)
            elif live is None or declared is None or not self._trusted(declared, live, place):
                yield Change(place, live, declared).hidden()

    def _extra(self, node: Node, other: Node) -> Iterator[tuple[str, Value, Value]]:
        """Path and value of a child that `other` lacks, and the default that it has instead."""
        if other.has_retired(node.tag):
            return
        path = path_of(node.element)
        meaningful = {child.element for child in other.children}
        written = other.element.find(node.tag)
        if written in meaningful:
            written = None
        text = secrets.secret_text(node.element)
        if secrets.is_secret(node.element) and is_sealed(text):
            # Jenkins encrypts the empty text too, if the field is there.
            if written is not None and not written.text and self._trusted("", text, path):
                return
            if secrets.same_secret("", text, self._digest):
                return
        default = None if written is None else self._normal(written)
        if default is not None and (default.text or default.attributes or default.children):
            if default.sort == node.sort and not default.text:
                changes = self._between(default, node)
                yield from ((one.path, one.old, one.new) for one in changes)
            else:
                yield path, self._show(node), self._show(default)
        elif node.items and not node.fields and not node.attributes and not is_item(node.tag):
            yield from ((path_of(item.element), self._show(item), None) for item in node.items)
        else:
            yield path, self._show(node), None

    def _trusted(self, declared: str, live: str, path: str) -> bool:
        same = secrets.same_secret(declared, live, self._digest)
        if same is None:
            self.undecided.append(path)
        return same is not False

    def _text(self, node: Node) -> str:
        return secrets.shown(node.element, self._sealed) if node.text else ""

    def _show(self, node: Node) -> str:
        if secrets.is_secret(node.element) or (node.text and not len(node.element)):
            return secrets.shown(node.element, self._sealed)
        element = self._masked(node)
        etree.indent(element)
        return serialise(element, declaration=False)

    def _masked(self, node: Node) -> Element:
        element = etree.Element(node.tag)
        for name, value in node.attributes.items():
            element.set(name, secrets.shown_attribute(name, value))
        element.extend(map(self._masked, node.children_as_written))
        return set_text(element, self._text(node)) if get_text(node.element).strip() else element
