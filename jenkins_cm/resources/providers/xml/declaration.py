"""What a type says of its XML, and what its attributes come to."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import ClassVar

from pydantic import Field, field_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.resources.base import Managed
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Secret, Strict
from jenkins_cm.resources.providers.receipts import Receipt, as_bytes, fingerprint
from jenkins_cm.resources.turn import Files, Turn
from jenkins_cm.resources.values.given_xml import faults_placed, sound_xpaths
from jenkins_cm.secrets import is_digest

_NOT_IN_THE_XML = {"config", "config_file", "renamed_from", "show_diff", "force"}


@dataclass(frozen=True, slots=True)
class LiveConfig:
    """A live `config.xml`. From the bridge, its secrets are digests; from REST, ciphertext."""

    name: str
    """As the controller spells it."""
    digest: str
    xml: str | None = field(repr=False)
    """None if it was known by its digest, and so not sent."""
    can_disable: bool | None = None
    """None where only the XML can tell."""
    is_folder: bool = True
    """False if the bridge says that no item can be created in it."""

    def parsed(self) -> Element:
        return parse_stored(self.xml or "", self.name)


class XmlDeclaration(Managed[LiveConfig]):
    """Give `declared_xml`, and `amend` too if what is left out keeps its live value."""

    bridge_kind: ClassVar[str]
    """The first word of its target, such as `item`."""

    ignore: list[str] = Field(
        [],
        description="XPaths of the parts of the XML that jenkins-cm neither compares nor writes.",
    )
    secrets: dict[str, Secret | None] = Field(
        {},
        description="Secrets to insert into the XML. Each key is the XPath of an element. A null "
        "value keeps the live secret.",
    )
    strict: Strict = False

    _xpaths = field_validator("ignore", "secrets")(sound_xpaths)

    @classmethod
    @abstractmethod
    def key(cls, name: str) -> str:
        """Equal for two names of the same thing."""

    @classmethod
    @abstractmethod
    def route(cls, name: str) -> str: ...

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        return cls.key(name)

    @classmethod
    def bridge_target(cls, name: str) -> str:
        return f"{cls.bridge_kind}:{name}"

    @classmethod
    def receipt_name(cls, name: str) -> str:
        return f"{cls.family}:{cls.key(name)}"

    @abstractmethod
    def declared_xml(self, files: Files) -> str | bytes | None:
        """The whole config of a new one; None if the entry gives none.

        Every run asks for it, and parses it only if no receipt matches.
        """

    def xml_file(self) -> str | None:
        """The file that `declared_xml` comes from, to name in errors."""
        return None

    def declared_kind(self, files: Files) -> Element | None:
        """A config of the kind that the entry is for, not to be changed; None for any kind."""
        source = None
        with suppress(ResourceError):  # The file of an entry that is absent may be gone.
            source = self.declared_xml(files)
        with faults_placed(files, self.xml_file()):
            return None if source is None else _parsed(source)

    def amend(self, config: Config, live: Element, name: str) -> Element | None:
        """The whole config that an existing one should have, given a copy of its live one.

        None: `config.tree`, with whatever Jenkins has added to it by itself.
        """
        return None

    def keeps_additions(self) -> bool:
        """Whether what `amend` gives is still to get what Jenkins added to the live one."""
        return False

    def manages_xml(self, *, new: bool) -> bool:
        """Whether the live config is compared and written. `new`: this turn has made it."""
        return True

    def left_to_others(self, turn: Turn) -> list[str]:
        """More XPaths that are neither compared nor written."""
        return []

    def cleaned(self, declared: Element) -> Element:
        """Declared XML without what `detach` would take out. Change only a copy."""
        return declared

    def detach(self, config: Config, root: Element, live: LiveConfig) -> list[Change]:
        """Take out of a live config what is compared apart from the XML, and say how it differs."""
        return []

    def attach(self, config: Config, root: Element, live: LiveConfig | None) -> None:
        """Make a config fit to post."""

    def check(self, files: Files) -> None:
        if self.ensure == "present" and (source := self.declared_xml(files)) is not None:
            places = tuple(self.secrets)

            def check() -> None:
                with faults_placed(files, self.xml_file()):
                    _check(source, places)

            # A text is not decoded as a file's bytes are, so the two may fare differently.
            kind = ascii(("xml", isinstance(source, str), places)).encode()
            files.cache.check_once(kind + as_bytes(source), check)

    @cached_property
    def _attribute_text(self) -> str:
        return ascii(self.model_dump(exclude=_NOT_IN_THE_XML, exclude_defaults=True))

    @cached_property
    def _last_fingerprint(self) -> list[tuple[object, str]]:
        """With what it was made from. Each controller asks twice: to prefetch, and to compare."""
        return [(None, "")]


class Config:
    """One resource's declaration in one turn. Nothing is parsed until a tree is asked for."""

    def __init__(self, resource: XmlDeclaration, turn: Turn, *, new: bool = False) -> None:
        self.resource, self.turn = resource, turn
        self.is_managed = resource.manages_xml(new=new)
        self.remarks: list[str] = []
        """Warnings about the declaration, for its receipt to repeat."""

    @cached_property
    def source(self) -> str | bytes | None:
        return self.resource.declared_xml(self.turn)

    @cached_property
    def ignored(self) -> list[str]:
        resource = self.resource
        unset = [xpath for xpath, secret in resource.secrets.items() if secret is None]
        return [*resource.ignore, *unset, *resource.left_to_others(self.turn)]

    @cached_property
    def fingerprint(self) -> str:
        resource = self.resource
        facts = (type(resource).__name__, self.turn.owner, resource._attribute_text, self.ignored)
        inputs = self.turn.state.key, facts, self.source
        if (last := resource._last_fingerprint[0])[0] != inputs:
            last = inputs, fingerprint(self.turn, facts, self.source or b"")
            resource._last_fingerprint[0] = last
        return last[1]

    def receipt(self, name: str) -> Receipt | None:
        return Receipt.load(self.turn, self.resource.receipt_name(name))

    def holding_receipt(self, live: LiveConfig) -> Receipt | None:
        """The receipt, if neither side has changed since. Raises if a write would fail again."""
        receipt = self.receipt(live.name)
        holds = receipt and receipt.holds(self.turn, self.fingerprint, live.digest)
        return receipt if holds else None

    @cached_property
    def tree(self) -> Element:
        """The config of a new one, with its secrets. Not to be changed."""
        if self.source is None:
            raise ResourceError("it does not exist, and only config or config_file can create it")
        with faults_placed(self.turn, self.resource.xml_file()):
            root, texts = _tree(self.source, tuple(self.resource.secrets.items()))
        for secret in texts:
            self.turn.conceal(secret)
        return self.resource.cleaned(root)

    def to_create(self) -> Element:
        self.resource.attach(self, root := config_xml.loadable(self.tree), None)
        return root

    def wanted(self, live: Element, name: str) -> tuple[Element, bool]:
        """What an existing one should be, and whether it keeps what Jenkins added to it."""
        declared = self.resource.declared_kind(self.turn)
        if declared is not None and not config_xml.same_kind(declared, live):
            raise ResourceError(
                f"it is a {_type_of(live)} on the controller and a {_type_of(declared)} here, and "
                "Jenkins cannot turn one into the other. Declare what it is, choose another name, "
                "or apply `ensure: absent` first, which deletes any builds with it"
            )
        if (amended := self.resource.amend(self, deepcopy(live), name)) is None:
            return self.tree, True
        _fill(amended, self.resource.secrets.items(), strictly=False)
        return amended, self.resource.keeps_additions()


def parse_stored(xml: str, name: str) -> Element:
    try:
        return config_xml.parse(xml, name)
    except InputError as error:
        reason = error.problems[0].message
        raise ResourceError(
            f"the controller's config of '{name}' is unreadable: {reason}"
        ) from None


@lru_cache(maxsize=64)
def _parsed(source: str | bytes) -> Element:
    """Cached, since many jobs share one file, and a turn compares, writes and reads back."""
    return config_xml.parse_declared(source, "config")


@lru_cache(maxsize=64)
def _tree(
    source: str | bytes, secrets: tuple[tuple[str, str | None], ...]
) -> tuple[Element, list[str]]:
    root = deepcopy(_parsed(source)) if secrets else _parsed(source)
    _fill(root, secrets, strictly=True)
    return root, config_xml.secret_texts(root)


def _check(source: str | bytes, secrets: tuple[str, ...]) -> None:
    root = _parsed(source)
    for xpath in secrets:
        _secret_places(root, xpath, strictly=True)
    suspect = "{hmac:" in source if isinstance(source, str) else b"{hmac:" in source
    if suspect and any(is_digest(element.text) for element in root.iter()):
        raise ResourceError("its XML holds a secret's digest, not the secret; give it in `secrets`")


def _fill(root: Element, secrets: Iterable[tuple[str, str | None]], *, strictly: bool) -> None:
    for xpath, secret in secrets:
        for element in _secret_places(root, xpath, strictly=strictly):
            if secret is not None:
                config_xml.set_text(element, secret)


def _secret_places(root: Element, xpath: str, *, strictly: bool) -> list[Element]:
    parts = config_xml.select(root, [xpath])
    if strictly and not parts:
        raise ResourceError(f"'{xpath}' in secrets matches no element; add an empty one to the XML")
    if any(attribute or len(element) for element, attribute in parts):
        raise ResourceError(
            f"'{xpath}' in secrets is an attribute or holds other elements; name the element "
            "whose text is the secret"
        )
    return [element for element, _ in parts]


def _type_of(root: Element) -> str:
    return f"{config_xml.kind(root)} (<{root.tag}>)"
