"""A result as one page that needs nothing else. It is built as a tree, so text stays text."""

from __future__ import annotations

import base64
import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import TypeAlias

from click import unstyle
from lxml import etree

from jenkins_cm.printable import printable, printable_lines
from jenkins_cm.report.grouping import Group
from jenkins_cm.report.result import ResourceResult, Result
from jenkins_cm.report.side_by_side import rows
from jenkins_cm.report.text import (
    action_counts,
    groups_of,
    is_notable,
    kind_of,
    outcome,
    summary_line,
)
from jenkins_cm.resources.registry import folders_of, unqualified

Element: TypeAlias = etree._Element

_MOST_OPEN = 25
"""A list of more resources than this starts folded."""


def as_html(result: Result) -> str:
    css = files("jenkins_cm.report").joinpath("page.css").read_text("ascii")
    allowed = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{allowed}'; base-uri 'none'; form-action 'none'"
    )
    summary = unstyle(summary_line(result))
    head = _tag(
        "head",
        etree.Element("meta", charset="utf-8"),
        etree.Element("meta", {"http-equiv": "Content-Security-Policy", "content": policy}),
        etree.Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"jenkins-cm: {summary}"),
    )
    etree.SubElement(head, "style").text = css
    page = _tag("html", head, _tag("body", _header(result, summary), *_Sections(result).all()))
    page.set("lang", "en")
    return etree.tostring(page, method="html", encoding="ascii", doctype="<!DOCTYPE html>").decode()


def _header(result: Result, summary: str) -> Element:
    facts = ["jenkins-cm", *[f"rollback of run {result.undoes}"] * bool(result.undoes)]
    if result.started:
        facts.append(time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(result.started)))
    if result.commit:
        facts.append(f"commit {result.commit}")
    counts = {"failed": ("failed", result.summary["failed"])} | action_counts(result)
    counts["unmanaged"] = ("unmanaged", len(result.unmanaged or ()))
    counts |= {status: (status, result.summary[status]) for status in ("skipped", "unchanged")}
    tiles = (
        _tag("li", _tag("b", f"{count:,}", css=kind), _tag("span", f" {words}"))
        for kind, (words, count) in counts.items()
        if count
    )
    return _tag(
        "header",
        _tag("h1", summary),
        _tag("small", ", ".join(facts)),
        _tag("ul", *tiles, css="counts"),
    )


@dataclass(slots=True)
class _Folder:
    folders: dict[str, _Folder] = field(default_factory=lambda: defaultdict(_Folder))
    types: dict[str, Group] = field(default_factory=lambda: defaultdict(list))
    within: Group = field(default_factory=list)
    """At any depth."""


class _Sections:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._several = len({*result.controllers, *(r.controller for r in result.resources)}) > 1
        self._anchors: dict[int, tuple[str, int]] = {}
        """By a resource's `id`: where the diff that it shares stands, and how many share it."""

    def all(self) -> Iterator[Element]:
        """What a reviewer must not miss comes first, and is never folded away."""
        result = self._result
        kinds: dict[str, Group] = defaultdict(list)
        for each in filter(is_notable, result.resources):
            kind = kind_of(each)
            kinds[kind if kind in ("failed", "delete", "skipped") else ""].append(each)
        yield from _section("Errors", (_tag("pre", text, css="failed") for text in result.errors))
        yield from _section("Failures", self._listed(kinds["failed"], opened=True))
        yield from _section("Deletions", self._listed(kinds["delete"], opened=True))
        yield from _section("Warnings", (_tag("pre", t, css="warning") for t in result.warnings))
        groups = groups_of(filter(_has_values, kinds[""]), apart=True)
        alike = [group for group in groups if len(group) > 1]
        yield from _section("The same diff in several resources", self._shared(alike))
        yield from _section("Changes by folder and type", self._tree(kinds[""]))
        yield from _section("Skipped", self._listed(kinds["skipped"], opened=False))
        unmanaged = [each.ref + self._on(each.controller) for each in result.unmanaged or ()]
        yield from _section("Unmanaged", [_names(unmanaged)] if unmanaged else [])

    def _listed(self, resources: Group, *, opened: bool) -> Iterator[Element]:
        return (self._group(group, opened) for group in groups_of(resources))

    def _shared(self, groups: Sequence[Group]) -> Iterator[Element]:
        for number, group in enumerate(sorted(groups, key=len, reverse=True), 1):
            element = self._group(group, number <= _MOST_OPEN)
            element.set("id", anchor := f"same-{number}")
            self._anchors |= {id(each): (anchor, len(group)) for each in group}
            yield element

    def _tree(self, resources: Group) -> Iterator[Element]:
        root = _Folder()
        for each in resources:
            folder = root
            places = [f"{name}/" for name in folders_of(each.ref)]
            for name in [f"[{each.controller}]"] * self._several + places:
                folder = folder.folders[name]
                folder.within.append(each)
            folder.types[unqualified(each.ref)[0].partition(":")[0]].append(each)
        return self._branches(root, len(resources) <= _MOST_OPEN)

    def _branches(self, folder: _Folder, opened: bool) -> Iterator[Element]:
        for name, resources in sorted(folder.types.items()):
            leaves = (self._leaf(each, opened) for each in resources)
            title = [_tag("span", name), _tally(resources)]
            yield _folded(title, leaves, len(resources) <= _MOST_OPEN)
        for name, inner in sorted(folder.folders.items()):
            title = [_tag("b", name), _tally(inner.within)]
            yield _folded(title, self._branches(inner, opened), opened)

    def _leaf(self, resource: ResourceResult, opened: bool) -> Element:
        title = self._title(resource, resource.ref)
        if id(resource) not in self._anchors:
            return _folded(title, _body(resource), opened)
        anchor, count = self._anchors[id(resource)]
        link = _tag("a", f"the same diff in {count:,}")
        link.set("href", f"#{anchor}")
        return _folded([*title, _tag("small", link)], (), opened)

    def _group(self, group: Group, opened: bool) -> Element:
        first, others = group[0], len(group) - 1
        name = first.ref + f" and {others:,} more" * bool(others) + self._on(first.controller)
        body = list(_body(first, placed=not others))
        if others:
            first = replace(first, saved_by=None)  # The tree has that for each.
            names = _names(each.ref for each in group)
            body.append(_folded([_tag("span", f"all {len(group):,} names")], [names], False))
        return _folded(self._title(first, name), body, opened)

    def _title(self, resource: ResourceResult, name: str) -> list[Element]:
        words = outcome(resource, self._result.planned)
        return [_tag("code", name), _tag("small", words, css=kind_of(resource))]

    def _on(self, controller: str) -> str:
        return f" on {controller}" * self._several


def _body(resource: ResourceResult, *, placed: bool = True) -> Iterator[Element]:
    if resource.message:
        place = resource.location if resource.status == "failed" and placed else None
        yield _tag("pre", f"{place}: {resource.message}" if place else resource.message)
    if _has_values(resource):
        yield _table(resource)
    elif resource.changes:
        yield _tag("pre", "\n".join(printable(each.path) for each in resource.changes))
    yield from (_tag("pre", f"warning: {text}", css="warning") for text in resource.warnings)


def _has_values(resource: ResourceResult) -> bool:
    """The page that `watch` serves has only the paths."""
    return any(each.old is not None or each.new is not None for each in resource.changes)


def _table(resource: ResourceResult) -> Element:
    """What is new has no side on the controller."""
    skip = all(each.old is None for each in resource.changes) and resource.action == "create"
    titles = ["", *["on the controller", "declared"][skip:]]
    table = _tag("table", _tag("thead", _tag("tr", *(_tag("th", each) for each in titles))))
    for change in resource.changes:
        lines = [
            _tag("tr", *(_tag("td", cell.text, css=cell.kind) for cell in row[skip:]))
            for row in rows(change)
        ]
        lines[0].insert(0, path := _tag("th", change.path))
        path.set("rowspan", str(len(lines)))
        table.append(_tag("tbody", *lines))
    return table


def _tally(resources: Group) -> Element:
    counts = sorted(Counter(map(kind_of, resources)).items())
    return _tag("span", *(_tag("small", f"{n:,} {kind}", css=kind) for kind, n in counts))


def _names(names: Iterable[str]) -> Element:
    return _tag("ul", *(_tag("li", _tag("code", name)) for name in names), css="names")


def _section(title: str, content: Iterable[Element]) -> Iterator[Element]:
    if parts := list(content):
        yield _tag("section", _tag("h2", title), *parts)


def _folded(title: Sequence[Element], content: Iterable[Element], opened: bool) -> Element:
    for part in title[:-1]:
        part.tail = " "
    if not (parts := list(content)):
        return _tag("p", *title, css="bare")
    element = _tag("details", _tag("summary", *title), _tag("div", *parts))
    if opened:
        element.set("open", "")
    return element


def _tag(name: str, *content: str | Element, css: str = "") -> Element:
    """With one text or with elements. This is the only way for a user's text into the page."""
    element = etree.Element(name, {"class": css} if css else {})
    for part in content:
        if isinstance(part, str):
            element.text = printable_lines(part) if name == "pre" else printable(part)
        else:
            element.append(part)
    return element
