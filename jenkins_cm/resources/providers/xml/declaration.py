"""What one item's attributes come to as XML."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import is_digest
from jenkins_cm.errors import InputError, JenkinsCmError, Location, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.folders.effects import holds_items
from jenkins_cm.resources.folders.enclosing import claimed
from jenkins_cm.resources.jobs.live_items import LiveConfig
from jenkins_cm.resources.jobs.ownership import unmark
from jenkins_cm.resources.providers.receipts import fingerprint
from jenkins_cm.resources.turn import Files, Turn

if TYPE_CHECKING:
    from jenkins_cm.resources.jobs.item import ItemResource

_NOT_IN_THE_XML = {"config", "config_file", "renamed_from", "show_diff", "force"}


class Config:
    """Nothing is parsed until a tree is asked for."""

    def __init__(
        self, item: ItemResource, turn: Turn, files: Files | None = None, *, new: bool = False
    ) -> None:
        self.item, self.turn = item, turn
        self._files = files or turn
        self.source = item.declared_xml(self._files)
        self.is_managed = self.source is not None and (item.replace or new)
        """Whether the live config is compared and written. `new`: this turn has made it."""

    @cached_property
    def fingerprint(self) -> str:
        attributes = self.item.model_dump(exclude=_NOT_IN_THE_XML, exclude_defaults=True)
        others = claimed(self.turn, self.item.name)
        facts = (type(self.item).__name__, self.turn.owner, attributes, others)
        return fingerprint(self.turn, facts, self.source or b"")

    @property
    def ignored(self) -> list[str]:
        """`enable` is compared apart, so the XML's `<disabled>` has no say."""
        unset = [xpath for xpath, secret in self.item.secrets.items() if secret is None]
        switch = ["disabled"] if self.item.enable is not None else []
        return [*self.item.ignore, *unset, *switch, *claimed(self.turn, self.item.name)]

    @cached_property
    def tree(self) -> Element:
        """The config of a new item, with its secrets and without a mark. Not to be changed."""
        if self.source is None:
            raise ResourceError("it does not exist, and only config or config_file can create it")
        try:
            root, texts = _tree(self.source, tuple(self.item.secrets.items()))
        except InputError as error:
            raise _located(error, self.item, self._files) from None
        for secret in texts:
            self.turn.conceal(secret)
        return root

    def wanted(self, live: Element) -> tuple[Element, bool]:
        """What an existing item should be, and whether it keeps what Jenkins added to it."""
        if not config_xml.same_kind(self.tree, live):
            raise ResourceError(
                f"it is a {_type_of(live)} on the controller and a {_type_of(self.tree)} here, and "
                "Jenkins cannot change an item's type. Choose another name, or apply "
                "`ensure: absent` first, which deletes its builds"
            )
        amended = self.item.amend(self._files, deepcopy(live))
        if amended is None:
            return self.tree, True
        _fill(amended, self.item.secrets.items(), strictly=False)
        return amended, False


@lru_cache(maxsize=64)
def _tree(
    source: str | bytes, secrets: tuple[tuple[str, str | None], ...]
) -> tuple[Element, list[str]]:
    """Cached, since a turn asks for it to compare, to write and to read back."""
    root = config_xml.parse_declared(source, "config")
    unmark(root)
    _fill(root, secrets, strictly=True)
    return root, config_xml.secret_texts(root)


def _fill(root: Element, secrets: Iterable[tuple[str, str | None]], *, strictly: bool) -> None:
    for xpath, secret in secrets:
        for element in _secret_places(root, xpath, strictly=strictly):
            if secret is not None:
                config_xml.set_text(element, secret)


def check_config(item: ItemResource, files: Files) -> None:
    for xpath in (*item.ignore, *item.secrets):
        if fault := config_xml.check_xpath(xpath):
            raise ResourceError(fault)
    if (source := item.declared_xml(files)) is not None:
        try:
            _check(source, tuple(item.secrets))
        except InputError as error:
            raise _located(error, item, files) from None


def parse_live(live: LiveConfig) -> Element:
    return parse_stored(live.xml or "", live.path)


def parse_stored(xml: str, path: str) -> Element:
    try:
        return config_xml.parse(xml, path)
    except InputError as error:
        reason = error.problems[0].message
        raise ResourceError(
            f"the controller's config of '{path}' is unreadable: {reason}"
        ) from None


def is_reset_by_creation(root: Element) -> bool:
    """Whatever it is made with, a new matrix project takes the default execution strategy, and a
    new organization folder a trigger and properties. An update then sets them right.
    """
    return root.tag in ("matrix-project", "jenkins.branch.OrganizationFolder")


def may_hold_items(root: Element) -> bool:
    """True for an unknown type too. What a computed folder holds, it can make again."""
    return holds_items(root.tag)


@lru_cache(maxsize=32)
def _check(source: str | bytes, secrets: tuple[str, ...]) -> None:
    """Cached, since many jobs often share one file."""
    root = config_xml.parse_declared(source, "config")
    for xpath in secrets:
        _secret_places(root, xpath, strictly=True)
    suspect = "{hmac:" in source if isinstance(source, str) else b"{hmac:" in source
    if suspect and any(is_digest(element.text) for element in root.iter()):
        raise ResourceError("its XML holds a secret's digest, not the secret; give it in `secrets`")


def _located(error: InputError, item: ItemResource, files: Files) -> JenkinsCmError:
    """Worked out only for an error: paths are slow, and a quiet run may check thousands."""
    (problem,) = error.problems
    line = problem.location.line
    if (name := item.xml_file()) is None:
        return ResourceError(f"{f'line {line} of ' if line else ''}its config: {problem.message}")
    return InputError.at(Location(shown(files.path(name)), line), problem.message)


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
