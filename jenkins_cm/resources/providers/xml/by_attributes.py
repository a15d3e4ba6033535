"""A resource that is declared either by attributes or as XML, and shown by whichever it was."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Self

from lxml import etree
from pydantic import Field, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.controller import Call
from jenkins_cm.errors import ResourceError, check_all
from jenkins_cm.resources.base import Drift, Managed, Outcome
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.needed_plugins import refuse_stopped
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig, parse_stored
from jenkins_cm.resources.providers.xml.resource import XmlResource
from jenkins_cm.resources.providers.xml.round_trip import RoundTrip
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.values.pulling import Entry, Found, Laying
from jenkins_cm.resources.values.variables import variable_changes


class XmlOrAttributes(XmlResource):
    """Attributes are edits to the live config, so whatever they leave out stays as it is.

    With `strict` they are edits to an empty one, which is then compared and written as XML is.
    """

    root_tag: ClassVar[str]
    """The class that the attributes describe."""
    of_any_class: ClassVar[tuple[str, ...]]
    """The attributes that every other class has too."""
    beside_the_xml: ClassVar[tuple[str, ...]] = ()
    """The attributes that are not kept in the XML, and so may be given with `config` too."""

    config: str | None = Field(
        None, description="The complete XML config, instead of the attributes."
    )
    config_file: InputFile | None = Field(
        None, description="A local file that contains the XML config."
    )

    @classmethod
    @abstractmethod
    def described(cls, root: Element) -> dict[str, Any]:
        """A config's attributes, each in one spelling."""

    @abstractmethod
    def edit(self, root: Element) -> None:
        """Set the declared attributes, in a copy of the live config or in an empty one."""

    def blank(self, live: Element) -> Element:
        """What a strict entry edits in place of the live config."""
        if live.tag != self.root_tag and not self.comes_by_itself(self.name, live):
            raise ResourceError(
                f"it is strict, but attributes cannot express a complete <{live.tag}>; give "
                "`kind` or its XML, or set `strict: false` to keep what the entry leaves out"
            )
        return etree.Element(live.tag)

    @abstractmethod
    def complete(self, root: Element, live: Element | None) -> None:
        """Make a config fit to post, and spell like the live one what means the same."""

    @classmethod
    @abstractmethod
    def live_names(cls, source: Export) -> Iterable[str]: ...

    @classmethod
    @abstractmethod
    def as_attributes(cls, name: str, live: Element) -> dict[str, Any] | None:
        """The attributes that an export would give it; None if it takes XML."""

    @classmethod
    def comes_by_itself(cls, name: str, live: Element) -> bool:
        """Whether Jenkins makes one of this name and class unasked."""
        return False

    @abstractmethod
    def holdings(self, turn: Turn, live: Element) -> Iterable[Loss]:
        """What Jenkins deletes or ends along with it."""

    @abstractmethod
    def check_xml(self, root: Element) -> None:
        """Raise for declared XML that Jenkins would take badly."""

    @abstractmethod
    def require(self, turn: Turn, wanted: Element, live: Element | None) -> None:
        """Raise for what the write would need and the controller lacks."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.config is not None and self.config_file is not None:
            raise ValueError("give `config` or `config_file`, not both")
        if self.by_xml and self._attributes:
            raise ValueError(
                f"give either XML or attributes: put '{self._attributes[0]}' in the XML"
            )
        if not (self.by_xml or self.strict) and (self.ignore or self.secrets):
            raise ValueError("`ignore` and `secrets` go with `config`, `config_file` or `strict`")
        return self

    @property
    def by_xml(self) -> bool:
        return self.config is not None or self.config_file is not None

    @property
    def is_complete(self) -> bool:
        """Whether the entry stands for all of the config."""
        return self.by_xml or self.strict

    @property
    def _attributes(self) -> list[str]:
        """Those that stand for parts of the XML."""
        return sorted(self.model_fields_set - {*XmlOrAttributes.model_fields, *self.beside_the_xml})

    def declared_xml(self, files: Files) -> str | bytes | None:
        if self.by_xml:
            return self.config if self.config_file is None else files.read_bytes(self.config_file)
        self.edit(root := etree.Element(self.root_tag))
        return serialise(root)

    def xml_file(self) -> str | None:
        return self.config_file

    def declared_kind(self, files: Files) -> Element | None:
        if self.by_xml:
            return super().declared_kind(files)
        any_class = set(self._attributes) <= set(self.of_any_class)
        return None if any_class else etree.Element(self.root_tag)

    def amend(self, config: Config, live: Element, name: str) -> Element:
        if self.by_xml:
            root = deepcopy(config.tree)
        else:
            self.edit(root := self.blank(live) if self.strict else deepcopy(live))
        self.complete(root, live)
        return root

    def attach(self, config: Config, root: Element, live: LiveConfig | None) -> None:
        if live is None:
            self.complete(root, None)

    def check(self, files: Files) -> None:
        if self.is_complete and self.ensure == "present":
            super().check(files)
            if (root := self.declared_kind(files)) is not None:
                self.check_xml(root)

    def _wanted(self, config: Config, live: LiveConfig | None) -> Element:
        return config.to_create() if live is None else config.wanted(live.parsed(), live.name)[0]

    def _trip(self, config: Config, live: LiveConfig | None) -> RoundTrip:
        return RoundTrip(config, self._wanted(config, live), live.name if live else None)

    def questions(self, config: Config, live: LiveConfig | None) -> Iterator[list[Call]]:
        if self.is_complete:
            yield from super().questions(config, live)
        elif live is None or self.compare(config.turn, live):
            yield [self._trip(config, live).call]

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        for secret in config_xml.secret_texts(live.parsed()) if live else ():
            turn.conceal(secret)
        if self.is_complete:
            return super().drift(turn, live)
        if self.ensure == "present":
            config = Config(self, turn)
            refuse_stopped(turn, lambda: config_xml.needed_plugins(self._wanted(config, live)))
        return Managed.drift(self, turn, live)

    def shown_when_new(self, config: Config) -> list[Change]:
        return list(_differences({}, self.described(config.to_create())))

    def differences(self, comparison: XmlComparison) -> list[Change]:
        if self.is_complete or comparison.wanted is None:
            return super().differences(comparison)
        return list(_differences(*map(self.described, (comparison.root, comparison.wanted))))

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action != "delete":
            wanted = self._wanted(Config(self, turn), drift.live)
            check_all(
                lambda: self.require(turn, wanted, drift.live and drift.live.parsed()),
                lambda: self._check_loading(turn, drift, wanted),
            )

    def _check_loading(self, turn: Turn, drift: Drift, wanted: Element) -> None:
        if self.by_xml or not turn.jenkins.administer:
            super().preflight(turn, drift)
        elif loaded := self._trip(Config(self, turn), drift.live).loaded():
            kept = self.described(loaded[0])
            if lost := [one.path for one in _differences(kept, self.described(wanted))]:
                raise ResourceError(f"Jenkins would not keep the value of {', '.join(lost)}")

    def losses(self, turn: Turn, live: LiveConfig) -> Sequence[Loss]:
        if (xml := turn.jenkins.rest.get_xml(self.route(self.name))) is None:
            return ()
        now = parse_stored(xml, self.name)
        self.refuse_other_kind(turn, now, "only its name and `ensure`")
        return list(self.holdings(turn, now))

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        return (
            super().correct(turn, drift) if self.is_complete else Managed.correct(self, turn, drift)
        )

    @classmethod
    def list_live(cls, source: Export) -> Iterator[tuple[str, Element]]:
        names = sorted(cls.live_names(source))
        for name, xml in zip(names, cls.live_texts(source.jenkins, names), strict=True):
            if xml is not None:
                yield name, parse_stored(xml, name)

    @classmethod
    def entry(cls, source: Export, name: str, live: Element) -> dict[str, Any] | None:
        """By attributes if those can express the whole config, and else as XML."""
        attributes = cls.as_attributes(name, live)
        if attributes is None or not cls._reproduce(name, attributes, live):
            cls.model_construct(name=name).complete(live, None)
            file = source.file(f"{cls.family}s/{name}.xml", serialise(config_xml.tidy(live)))
            return {cls.family: name, "config_file": file}
        needless = not attributes and cls.comes_by_itself(name, live)
        return None if needless else {cls.family: name, **attributes}

    def with_live_config(self, entry: Entry, now: XmlComparison, source: Export) -> Entry:
        if self.by_xml or now.wanted is None:
            return super().with_live_config(entry, now, source)
        live = Found(self.described(now.root), self.as_attributes(self.name, now.root) or ())
        was = self.described(now.reconciled()[0])
        return dict(Laying(whole=source.whole).laid_in(entry, was, live))

    @classmethod
    def _reproduce(cls, name: str, attributes: dict[str, Any], live: Element) -> bool:
        """Whether a new one with these attributes would be the live one again."""
        made = etree.Element(live.tag)
        try:
            resource = cls.model_validate({"name": name, **attributes})
            resource.edit(made)
        except (ValueError, ResourceError):
            return False
        resource.complete(made, live)
        return not config_xml.compare(made, live, keep=False)


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    for name, value in new.items():
        before = old.get(name)
        if isinstance(value, dict):
            yield from variable_changes(name, before or {}, value)
        elif before != value and (before or value):
            yield Change(name, None if before == "" else before, value)
