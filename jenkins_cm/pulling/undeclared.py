"""Pulls what has no entry yet, as an export would write it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

from jenkins_cm.controller import Controller, Forbidden
from jenkins_cm.errors import Location, ResourceError
from jenkins_cm.export.names import Variables
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.steps import Step
from jenkins_cm.pulling.proposal import Proposal, holding
from jenkins_cm.pulling.result import Pulled
from jenkins_cm.pulling.source import Source
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.registry import family_of, lists_live, matches, resource_type, type_names
from jenkins_cm.resources.values.pulling import Entry

Thing: TypeAlias = tuple[str, str]
"""A family, and an identity in it."""


def fits(thing: Thing, ref: str, pattern: str) -> bool:
    """A credential's reference does not name its folder, and its identity does."""
    return matches(ref, pattern) or (bool(thing[1]) and matches(":".join(thing), pattern))


class Additions:
    def __init__(
        self,
        jenkins: Controller,
        catalog: Catalog,
        declared: Collection[Thing],
        variables: Variables,
        *,
        typed: bool,
    ) -> None:
        self._jenkins, self._catalog, self._declared = jenkins, catalog, declared
        self._variables, self._typed = variables, typed
        self.proposals: dict[Thing, Proposal] = {}
        self.warnings: list[str] = []

    def add_matching(self, targets: Sequence[str]) -> None:
        def wants(thing: Thing, ref: str) -> bool:
            allowed = any(matches(ref, pattern) for pattern in self._catalog.document.allowed)
            named = (each for each in targets if not (allowed and has_wildcard(each)))
            return any(fits(thing, ref, pattern) for pattern in named)

        for name in filter(lists_live, type_names()):
            if any(matches(family_of(name), each.partition(":")[0]) for each in targets):
                self._add(name, wants)
        self._add_enclosing()

    def _add_enclosing(self) -> None:
        """And put each before what it holds."""
        holders = {
            each: [(link.family, link.identity or "") for link in links if link.kind == "inside"]
            for each in self.proposals.values()
            if each.addition
            and (links := _kind(each.addition).links(self._as_declared(each.addition)))
        }
        missing = {thing for things in holders.values() for thing in things}
        missing -= {*self._declared, *self.proposals}
        for family in {family for family, _ in missing}:
            self._add(family, lambda thing, ref: thing in missing)
        for proposal, things in holders.items():
            proposal.needs = [self.proposals[each] for each in things if each in self.proposals]
        first = sorted(missing & self.proposals.keys())
        self.proposals = {thing: self.proposals[thing] for thing in (*first, *self.proposals)}

    def _add(self, type_name: str, wants: Callable[[Thing, str], bool]) -> None:
        """What goes into a source's files is asked for anew, in that source's form."""
        try:
            sources = [step for step in self._catalog.generators if step.kind.from_casc]
            probed = self._entries(type_name, wants, Variables()) if sources else ()
            places = {
                thing: next((s for s in sources if holding(s, self._catalog, [entry])), None)
                for thing, _, entry, _ in probed
            }
            for as_casc in {place is not None for place in places.values()} or {False}:
                for thing, ref, entry, source in self._entries(
                    type_name, wants, self._variables, as_casc
                ):
                    if as_casc == (places.get(thing) is not None):
                        self.proposals[thing] = self._proposal(
                            ref, entry, source, places.get(thing)
                        )
        except (ResourceError, Forbidden) as error:
            report = Pulled(type_name, "failed", f"undeclared resources cannot be listed: {error}")
            self.proposals[type_name, "*"] = Proposal(report, None)

    def _entries(
        self,
        type_name: str,
        wants: Callable[[Thing, str], bool],
        variables: Variables,
        as_casc: bool = False,
    ) -> Iterator[tuple[Thing, str, Entry, Source]]:
        def wanted(entry: Entry) -> tuple[Thing, str] | None:
            declared, family = self._as_declared(entry), family_of(type_name)
            thing = family, _kind(entry).identity(declared.name, declared)
            ref = family if _kind(entry).singleton else f"{family}:{declared.name}"
            return (thing, ref) if thing not in self._declared and wants(thing, ref) else None

        base, known = self._catalog.document.path.parent, self._catalog.redactor
        source = Source(
            self._jenkins, base, known, variables, lambda name: bool(wanted({type_name: name}))
        )
        source.typed, source.as_casc = self._typed, as_casc
        entries = list(resource_type(type_name).export(source))
        self.warnings += (text for text in source.warnings if text not in self.warnings)
        yield from ((*found, entry, source) for entry in entries if (found := wanted(entry)))

    def _proposal(self, ref: str, entry: Entry, source: Source, into: Step | None) -> Proposal:
        proposal = Proposal(Pulled(ref, "added"), ref, generator=into)
        source.warnings.clear()
        if not (into or self._catalog.document.files):
            proposal.fail(
                "Configuration as Code has no place for it; name the file in a manifest, as"
                " `- casc: PATH`, and pull into that"
            )
        elif (cleaned := source.withholding.without_secrets(entry)) is None:
            proposal.fail("it contains a secret that cannot be replaced by a variable")
        else:
            proposal.addition, proposal.report.warnings = dict(cleaned), list(source.warnings)
            data = into and holding(into, self._catalog, [proposal.addition])
            proposal.name_variables(proposal.addition, data[1] if data else proposal.addition)
            for name in source.files_of(cleaned):
                proposal.files[source.base / name] = source.files[name].encode()
        return proposal

    def _as_declared(self, entry: Entry) -> Declared:
        (type_name, name), *values = entry.items()
        path = self._catalog.document.path
        return Declared(type_name, str(name), dict(values), path.parent, Location(shown(path)))


def _kind(entry: Entry) -> type[Resource]:
    return resource_type(next(iter(entry)))


def has_wildcard(pattern: str) -> bool:
    """A type alone stands for all of that type."""
    return ":" not in pattern or "*" in pattern or "?" in pattern
