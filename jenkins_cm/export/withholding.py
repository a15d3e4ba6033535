"""The one pass that takes secrets out of an export: out of each entry, and each file beside it.

A secret becomes a variable, whose null leaves the live one alone. Where null cannot stand, the
smallest part that can be left out is, with a warning.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from jenkins_cm import config_xml, secrets
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.document import attributes_of
from jenkins_cm.config_xml.secrets import is_secret, is_secret_attribute, name_of, secret_text
from jenkins_cm.config_xml.withholding import address, xpath_of
from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.export.names import Variable, Variables
from jenkins_cm.export.text import ExportedEntry, reference
from jenkins_cm.manifest.checking import attribute_names
from jenkins_cm.redaction import Kind, Redactor
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.registry import resource_type
from jenkins_cm.resources.values.places import Named, Path, Place, places, words_of
from jenkins_cm.scalars import map_leaves


class _NoPlaceForIt(Exception):
    """The entry holds a secret, and cannot be written without it."""


class Withholding:
    """For one export. It edits `files` in place."""

    def __init__(
        self,
        files: dict[str, str],
        known: Redactor,
        variables: Variables,
        empty: str,
        warn: Callable[[str], None],
    ) -> None:
        """`empty` is the digest of the empty secret."""
        self.files, self.known, self.variables, self.empty = files, known, variables, empty
        self.warn = warn
        self.guessed = Redactor()
        """What was taken out for its name or shape. The same text elsewhere may be an id."""
        self._kept: list[tuple[str, str]] = []

    def without_secrets(
        self, entry: ExportedEntry, stays: Callable[[str], bool] = lambda text: False
    ) -> ExportedEntry | None:
        """None if it must be left out. `stays` tells what the user's files hold already."""
        one = _OneEntry(self, entry, stays)
        try:
            cleaned = one.cleaned()
        except _NoPlaceForIt:
            self.warn(
                f"{one.ref} is left out, as it contains a secret that cannot be replaced by a "
                "variable"
            )
            return None
        for message in one.warnings:
            self.warn(f"{one.ref}: {message}")
        self._kept += ((f"{one.ref}: {place}", text) for place, text in one.kept)
        return cleaned

    def name_repeats(self) -> None:
        """Once all entries are through."""
        for place, text in self._kept:
            if self.guessed.spans(text, Kind.SECRET):
                self.warn(f"{place} repeats a value that looks like a secret elsewhere; check it")

    def spans(self, text: str) -> list[secrets.Span]:
        return secrets.merged([*secrets.plain_spans(text), *self.known.spans(text, Kind.DERIVED)])


class _OneEntry:
    def __init__(
        self, export: Withholding, entry: ExportedEntry, stays: Callable[[str], bool]
    ) -> None:
        self._export, self._entry, self._stays = export, entry, stays
        (self._type_name, self._name), *attributes = entry.items()
        self._kind = resource_type(self._type_name)
        self._values: dict[str, Any] = map_leaves(dict(attributes))
        self.ref = reference(entry)
        self.warnings: list[str] = []
        self.kept: list[tuple[str, str]] = []
        """Each value and each file that stays, with its place."""

    def cleaned(self) -> ExportedEntry:
        self._refuse_secrets_in(str(self._name))
        for place in list(places(self._kind, self._values)):
            if isinstance(place.value, str) and place.path[0] in self._values:
                self._refuse_secrets_in(str(place))
                self._text(place)
        return {self._type_name: self._name, **self._values}

    def _text(self, place: Place) -> None:
        export, text = self._export, place.value
        if text in export.files and not place.marked:
            self._file(text)
        elif self._stays(text):
            return
        elif text == export.empty and not secrets.is_key_material(place.name):
            self._put(place.path, "")
        elif secrets.is_digest(text) or (place.marked and text):
            self._refer(place)
        elif self._guesses(secrets.is_secret(place.name, text), text):
            if variable := self._refer(place):
                self._say_guessed(str(place), variable)
        elif place.path[-1] == "$xml" and secrets.has_sealed(text):
            self._refer(place)
        else:
            self._keep(place.__str__, place.name, text)
            self.kept.append((str(place), text))

    def _refer(self, place: Place) -> Variable | None:
        attribute, *inside = place.path
        if inside[-1:] == ["$xml"]:
            self._put(place.path[:-1], None)
            self.warnings.append(f"{str(place)[:-5]} is left out, as its XML holds a secret")
            return None
        accepted = self._is_valid()
        self._put(place.path, None)
        if accepted and not self._is_valid():
            del self._values[str(attribute)]
            if not self._is_valid():
                raise _NoPlaceForIt
            self.warnings.append(f"{attribute} is left out, as {place} looks like a secret")
            return None
        self._put(place.path, variable := self._variable(place.path))
        return variable

    def _is_valid(self) -> bool:
        """Whether the type takes these values while every variable is unset."""
        values = map_leaves(self._values, lambda leaf: None if isinstance(leaf, Variable) else leaf)
        given = {name: value for name, value in values.items() if value is not None}
        try:
            self._kind.model_validate({**given, "name": str(self._name)})
        except (ValueError, ResourceError):
            return False
        return True

    def _file(self, name: str) -> None:
        files, root = self._export.files, None
        with suppress(InputError):
            root = config_xml.parse(files[name], name)
        if root is None and self._stays(files[name]):
            return
        if root is None:
            self._refuse_secrets_in(files[name])
            self._keep(lambda: name, "", files[name])
        elif self._take_out_of(root):
            files[name] = config_xml.serialise(root)
        elif "<!--" in files[name]:  # Comments are not in the tree.
            self._refuse_secrets_in(files[name])
        self.kept.append((name, files[name]))

    def _take_out_of(self, root: Element) -> bool:
        """Whether it had any secret."""
        changed = False
        for element in root.iter("*"):
            changed |= self._attributes(element) | self._element(element)
        return changed

    def _element(self, element: Element) -> bool:
        """Take out its secret, if it has one."""
        text, whole = secret_text(element), is_secret(element)
        self._refuse_secrets_in(element.tail or "")
        if not text.strip() or self._stays(text):
            return False
        sealed = secrets.is_sealed(text) if whole else secrets.has_sealed(text)
        guessed = not (whole and sealed) and self._guesses(whole, text)
        if not (sealed or guessed):
            self._keep(lambda: address(element), name_of(element), text)
            return False
        if text != self._export.empty:
            parent = element.getparent()
            by_xpath = "secrets" in marked(self._kind, Mark.SECRET)
            if parent is None or not by_xpath or (len(element) and not whole):
                raise _NoPlaceForIt
            label = None if parent.getparent() is None else parent.findtext("name")
            variable = self._variable(("secrets", label or name_of(element)))
            self._values.setdefault("secrets", {})[address(element)] = variable
            if guessed:
                self._say_guessed(address(element), variable)
        # What is around a secret stays, so that the file still shows a script or a host.
        found = secrets.merged([*self._export.spans(text), *secrets.spans(text)])
        config_xml.set_text(element, "" if whole else secrets.replaced(text, found))
        element.text, element[:] = element.text or None, []
        return True

    def _attributes(self, element: Element) -> bool:
        hidden = list(self._secret_attributes(element))
        if hidden and "ignore" not in attribute_names(self._kind):
            raise _NoPlaceForIt
        for name in hidden:
            del element.attrib[name]
            place = xpath_of((element, name))
            self._values.setdefault("ignore", []).append(place)
            self.warnings.append(f"{place} looks like a secret, so it is left out and ignored")
        return bool(hidden)

    def _secret_attributes(self, element: Element) -> Iterator[str]:
        for name, value in attributes_of(element):
            if (
                name not in ("class", "plugin")
                and not self._stays(value)
                and (is_secret_attribute(name, value) or self._export.spans(value))
            ):
                yield name

    def _guesses(self, by_name: bool, text: str) -> bool:
        found = [(0, len(text))] if by_name else self._export.spans(text)
        for start, end in found:
            self._export.guessed.add(text[start:end])
        return bool(found)

    def _keep(self, place: Callable[[], str], name: str, text: str) -> None:
        if secrets.has_sealed(text):
            raise _NoPlaceForIt
        if secrets.may_hold_secret(name, text):
            self.warnings.append(f"{place()} may hold a secret, and is exported as it is; check it")

    def _refuse_secrets_in(self, text: str) -> None:
        if text.strip() and (secrets.has_sealed(text) or self._export.spans(text)):
            raise _NoPlaceForIt

    def _say_guessed(self, place: str, variable: Variable) -> None:
        self.warnings.append(
            f"{place} looks like a secret that Jenkins keeps as plain text; its complete value is "
            f"replaced by {variable.name}"
        )

    def _variable(self, path: Path) -> Variable:
        if isinstance(self._entry, Named):
            return self._export.variables.new(self._entry.words(path))
        name = () if self._kind.singleton else str(self._name).split("/")
        return self._export.variables.new((self._type_name, *name, *words_of(path)))

    def _put(self, path: Path, value: Any) -> None:
        holder: Any = self._values
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
