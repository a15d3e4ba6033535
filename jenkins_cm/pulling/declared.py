"""Pulls a resource that has an entry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from jenkins_cm import config_xml, secrets
from jenkins_cm.config_xml import Element
from jenkins_cm.decoding import decode, decode_xml, encode_like
from jenkins_cm.errors import Location
from jenkins_cm.export.names import Variables
from jenkins_cm.local_paths import absolute, shown
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.inputs import files_read
from jenkins_cm.manifest.resolver import NO_ITEM
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.tracing import as_written, origin_of
from jenkins_cm.pulling.proposal import Proposal
from jenkins_cm.pulling.result import Pulled
from jenkins_cm.pulling.source import Source
from jenkins_cm.pulling.yaml_difference import HOLDS_SECRET, Difference, Documents, NotEditable
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.values.pulling import Entry, NewText, as_text
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.scalars import leaves

_INLINE = "<the XML in the entry>"


class Declarations:
    """`whole` also brings in what an entry leaves out."""

    def __init__(
        self, catalog: Catalog, documents: Documents, variables: Variables, *, whole: bool
    ) -> None:
        self._catalog, self._documents, self._variables = catalog, documents, variables
        self._whole = whole

    def proposal(
        self, step: Step, turn: StepTurn, values: Mapping[str, Any], resource: Resource
    ) -> Proposal:
        """Raises `NotEditable` where only a person can make the edit."""
        type_key = next(key for key in step.written if key == step.declared.type_name)
        old = {type_key: step.declared.name, **as_written(dict(values), step.written)}
        if isinstance(step.written[type_key], str):
            old[type_key] = step.written[type_key]
        source = Source(turn.jenkins, turn.base, self._catalog.redactor, self._variables)
        source.as_casc = step.from_casc
        source.whole = self._whole and (step.generator is None or step.from_casc)
        if resource.ensure == "absent":
            return self._absent(step, turn, resource)
        new = resource.pulled(turn, source, old)
        proposal = Proposal(Pulled(step.ref, "updated", warnings=source.warnings), step.ref)
        if new is None:
            proposal.report.status, proposal.ref = "removed", None
        else:
            new = self._withheld(step, source, old, new, proposal)
            if not step.kind.singleton and new[type_key] != old[type_key]:
                proposal.ref = f"{step.family}:{new[type_key]}"
        if new is None or as_text(new) != as_text(old):
            data = self._as_in_its_file(step, old, new)
            proposal.edits = Difference(self._documents, substitutes=step.from_casc).edits(*data)
            proposal.name_variables(new or {}, data[1])
        proposal.name_files(proposal.edits)
        return proposal

    @staticmethod
    def _absent(step: Step, turn: StepTurn, resource: Resource) -> Proposal:
        if resource.inspect(turn):
            reason = "it exists, but is declared absent; remove that entry, and pull it again"
            raise NotEditable(reason, step.at("ensure"))
        return Proposal(Pulled(step.ref, "unchanged"), step.ref)

    @staticmethod
    def _as_in_its_file(step: Step, old: Entry, new: Entry | None) -> tuple[Any, Any]:
        data: tuple[Any, Any] = (old, new)
        if generator := step.generator:
            if not (
                respelt := generator.resource and generator.resource.respelt(step.written, new)
            ):
                raise NotEditable(f"it is made by {generator.ref}", step.declared.location)
            data = respelt
        if step.item is not NO_ITEM:
            raise NotEditable("its entry is a loop, which declares others too", step.at("for_each"))
        return data

    def _withheld(
        self, step: Step, source: Source, old: Entry, new: Entry, proposal: Proposal
    ) -> Entry:
        """The entry without new secrets. The texts of its files go to the proposal."""
        texts = {key: one for key, one in new.items() if isinstance(one, Element | NewText)}
        originals = {key: self._original(step, source, key, old, texts[key]) for key in texts}
        names = {key: old[key] if self._is_file(step, key) else _INLINE for key in texts}
        for key, one in texts.items():
            source.files[names[key]] = (
                one.text if isinstance(one, NewText) else config_xml.serialise(one)
            )
        written = [text for key in texts for text in _texts(originals[key], texts[key])]
        cleaned = source.withholding.without_secrets(new | names, _staying(source, old, written))
        if cleaned is None:
            source.warnings.clear()
            raise NotEditable(HOLDS_SECRET, step.declared.location)
        result = dict(cleaned)
        for key, one in texts.items():
            text, original = source.files.pop(names[key]), originals[key]
            is_file, is_xml = self._is_file(step, key), isinstance(one, Element)
            if is_xml:
                where = shown(source.base / old[key]) if is_file else step.at(key)
                _refuse_changed_secrets(original, old, result, where)
                text = config_xml.rewritten(original, config_xml.parse(text, "the live config"))
            result[key] = old[key] if is_file or text == original else text
            if is_file and text != original:
                path = self._own_file(step, source, old[key])
                proposal.files[path] = encode_like(text, self._catalog.disk.read(path), xml=is_xml)
        proposal.files |= {
            source.base / name: source.files[name].encode() for name in source.files_of(result)
        }
        return result

    @staticmethod
    def _is_file(step: Step, attribute: str) -> bool:
        return attribute in marked(step.kind, Mark.INPUT_FILE)

    def _original(self, step: Step, source: Source, key: str, old: Entry, new: Any) -> str:
        if not self._is_file(step, key):
            return str(old[key])
        path = absolute(source.base, old[key])
        read = decode_xml if isinstance(new, Element) else decode
        return read(self._catalog.disk.read(path), shown(path))

    def _own_file(self, step: Step, source: Source, name: str) -> Path:
        path = absolute(source.base, name)
        if step.generator:
            raise NotEditable(f"it is made by {step.generator.ref}", step.declared.location)
        if maker := next((each for each in self._catalog.steps if each.path == path), None):
            raise NotEditable(f"{shown(path)} is made by {maker.ref}", maker.declared.location)
        if (users := self._users[path.resolve()]) > 1:
            raise NotEditable(f"{users} resources share this file", Location(shown(path)))
        return path

    @cached_property
    def _users(self) -> Counter[Path]:
        catalog = self._catalog
        steps = (step for step in catalog.steps if step.controller in catalog.selected)
        return Counter(path.resolve() for step in steps for path in set(files_read(step, catalog)))


def _texts(original: str, new: Element | NewText) -> Iterator[str]:
    if isinstance(new, NewText):
        yield original
        return
    for element in config_xml.parse(original, "config").iter():
        yield from (config_xml.get_text(element), *map(str, element.values()))


def _staying(source: Source, old: Entry, in_files: list[str]) -> Callable[[str], bool]:
    """Whether a text is a declared value, or has no secret but those that are written already."""
    declared = [leaf for leaf in leaves(old) if isinstance(leaf, str)]
    same = set(map(id, declared))
    written = {*in_files, *filter(origin_of, declared)}

    def stays(text: str) -> bool:
        if id(text) in same or text in written:
            return True
        found = [text[start:end] for start, end in source.withholding.spans(text)]
        known = all(any(secret in each for each in written) for secret in found)
        return bool(found) and known and not secrets.has_sealed(text)

    return stays


def _refuse_changed_secrets(xml: str, old: Entry, new: Entry, where: str | Location) -> None:
    """What the XML says itself does not give way to a reference, which would hide the drift."""
    added = [xpath for xpath in new.get("secrets") or () if xpath not in (old.get("secrets") or ())]
    for element, _ in config_xml.select(config_xml.parse(xml, "config"), added):
        if (element.text or "").strip():
            line = getattr(element, "sourceline", 0)
            raise NotEditable(
                HOLDS_SECRET, Location(where, line) if isinstance(where, str) else where
            )
