"""A resource that is one `config.xml`, declared by attributes or as XML."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, ClassVar, Self

from lxml import etree
from pydantic import Field, field_validator, model_validator

from jenkins_cm import config_xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, get_text, parse, serialise, set_text
from jenkins_cm.controller import Call
from jenkins_cm.controller.configs import Reading, replace_config
from jenkins_cm.errors import JenkinsCmError, OutcomeUnknown, ResourceError, Stale, check_all
from jenkins_cm.resources.base import Drift, Managed, Outcome
from jenkins_cm.resources.fields import InputFile, Secret
from jenkins_cm.resources.jobs.prefetch import Beside
from jenkins_cm.resources.losses import Loss, other_kind
from jenkins_cm.resources.plugins.effects import refuse_stopped
from jenkins_cm.resources.providers.xml.attribute_diff import Verdict, reading
from jenkins_cm.resources.providers.xml.round_trips import RoundTrips
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.values.given_xml import given_xml
from jenkins_cm.resources.values.variables import variable_changes


class XmlOrAttributes(Managed[Element]):
    """Attributes are edits to the live document, so whatever they leave out stays as it is."""

    root_tag: ClassVar[str]
    """The class that the attributes describe."""
    of_any_class: ClassVar[tuple[str, ...]]
    """The attributes that every other class has too."""

    config: str | None = Field(None, description="Its whole XML, in place of the attributes.")
    config_file: InputFile | None = Field(None, description="A file that holds that XML.")
    ignore: list[str] = Field([], description="XPaths of the parts of that XML left to Jenkins.")
    secrets: dict[str, Secret | None] = Field(
        {}, description="Secrets to put into that XML, by XPath. Null keeps the live one."
    )

    @classmethod
    @abstractmethod
    def route(cls, name: str) -> str: ...

    @classmethod
    @abstractmethod
    def described(cls, root: Element) -> dict[str, Any]:
        """A document's attributes, each in one spelling."""

    @abstractmethod
    def edit(self, root: Element) -> None:
        """Set the declared attributes, in a copy of the live document or in an empty one."""

    @abstractmethod
    def complete(self, root: Element, live: Element | None) -> None:
        """Make a document fit to post, and spell like the live one what means the same."""

    @abstractmethod
    def post_new(self, turn: Turn, xml: str) -> None: ...

    @classmethod
    @abstractmethod
    def live_names(cls, source: Export) -> Iterable[str]: ...

    @classmethod
    @abstractmethod
    def as_attributes(cls, source: Export, name: str, live: Element) -> dict[str, Any] | None:
        """The attributes that an export would give it; None if it takes XML."""

    @classmethod
    def comes_by_itself(cls, name: str, live: Element) -> bool:
        """Whether Jenkins makes one of this name and class unasked."""
        return False

    @abstractmethod
    def holdings(self, turn: Turn, live: Element) -> Iterable[Loss]:
        """What Jenkins deletes or ends along with it."""

    def check_xml(self, root: Element) -> None:
        """Raise for declared XML that Jenkins would take badly."""

    def require(self, turn: Turn, wanted: Element, live: Element | None) -> None:
        """Raise for what the write would need and the controller lacks."""

    @field_validator("ignore", "secrets")
    @classmethod
    def _xpaths(cls, given: Iterable[str]) -> Iterable[str]:
        for fault in filter(None, map(config_xml.check_xpath, given)):
            raise ValueError(fault)
        return given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.config is not None and self.config_file is not None:
            raise ValueError("give `config` or `config_file`, not both")
        if self.by_xml and self._attributes:
            raise ValueError(
                f"give either XML or attributes: put '{self._attributes[0]}' in the XML"
            )
        if not self.by_xml and (self.ignore or self.secrets):
            raise ValueError("`ignore` and `secrets` go with `config` or `config_file`")
        return self

    @property
    def by_xml(self) -> bool:
        return self.config is not None or self.config_file is not None

    @property
    def _attributes(self) -> list[str]:
        return sorted(self.model_fields_set - XmlOrAttributes.model_fields.keys())

    @classmethod
    def export(cls, source: Export) -> Iterable[dict[str, Any]]:
        from jenkins_cm.resources.providers.xml.exporting import exported

        return exported(cls, source)

    def check(self, files: Files) -> None:
        if self.by_xml and self.ensure == "present":
            self.check_xml(root := given_xml(files, self.config, self.config_file))
            for xpath in self.secrets:
                if not config_xml.select(root, [xpath]):
                    raise ResourceError(f"'{xpath}' in `secrets` selects nothing in its XML")

    def read(self, turn: Turn) -> Element | None:
        if not turn.jenkins.administer:
            return self._fetch(turn)
        turn.shared((XmlOrAttributes, self.family), lambda: self._announce(turn))
        answer = turn.jenkins.bridge.ask(reading(turn, self._target))
        return None if answer is None else parse(answer["xml"], self._label)

    def compare(self, turn: Turn, live: Element | None) -> Sequence[Change]:
        wanted, verdict = self.wanted(turn, live), self._verdict(turn)
        refuse_stopped(turn, lambda: config_xml.needed_plugins(wanted))
        for root in (wanted, wanted if live is None else live):
            for secret in config_xml.secret_texts(root):
                turn.conceal(secret)
        if live is None or not self.by_xml:
            before = {} if live is None else self.described(live)
            changes = list(_differences(before, self.described(wanted)))
        else:
            changes = verdict.differences(wanted, live)
        if changes or live is None:
            check_all(
                lambda: self.require(turn, wanted, live),
                lambda: verdict.refuse_losses(wanted, live),
            )
        return changes

    def wanted(self, files: Files, live: Element | None) -> Element:
        if self.by_xml:
            root = given_xml(files, self.config, self.config_file)
            self._refuse_other_class(root, live)
            self._put_secrets(root, live)
        else:
            root = etree.Element(self.root_tag)
            if not set(self._attributes) <= set(self.of_any_class):
                self._refuse_other_class(root, live)
            root = root if live is None else deepcopy(live)
            self.edit(root)
        self.complete(root, live)
        return root

    def create(self, turn: Turn) -> None:
        self.post_new(turn, serialise(config_xml.loadable(self.wanted(turn, None))))

    def update(self, turn: Turn, live: Element, changes: Sequence[Change]) -> None:
        self._replace(turn, live)

    def _replace(self, turn: Turn, live: Element) -> Element | None:
        """Gives what Jenkins then holds, if the write tells."""
        jenkins, read = turn.jenkins, None
        if jenkins.administer:
            now = jenkins.bridge.ask(reading(turn, self._target))
            if now is None or serialise(parse(now["xml"], self._label)) != serialise(live):
                raise Stale("it has changed since it was compared; run again")
            read = Reading(self._target, now["xml"], now["digest"], turn.state.key.hex())

        def build(stored: str) -> str:
            current = parse(stored, self._label)
            wanted, bridged = self.wanted(turn, current), read is not None
            return serialise(
                config_xml.merge(wanted, current, ignore=self.ignore, keep=False, bridged=bridged)
            )

        written = replace_config(jenkins, self.route(self.name), read, build)
        return None if written is None else parse(written.xml, self._label)

    def losses(self, turn: Turn, live: Element) -> Sequence[Loss]:
        if (now := self._fetch(turn)) is None:
            return ()
        declared = None
        if self.by_xml:
            with suppress(ResourceError):  # The file of an entry that is absent may be gone.
                declared = given_xml(turn, self.config, self.config_file)
        elif not set(self._attributes) <= set(self.of_any_class):
            declared = etree.Element(self.root_tag)
        if declared is not None and not config_xml.same_kind(declared, now):
            raise other_kind(
                config_xml.kind(now), config_xml.kind(declared), "only its name and `ensure`"
            )
        return list(self.holdings(turn, now))

    def stored(self, turn: Turn, live: Element) -> str | None:
        return turn.jenkins.rest.get_xml(self.route(self.name))

    def delete(self, turn: Turn, live: Element) -> None:
        turn.jenkins.rest.post(self.route(self.name) + "doDelete")

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        (verdict := self._verdict(turn)).forget()
        if drift.action == "delete" or not self.by_xml:
            return super().correct(turn, drift)
        live = lost = None
        try:
            if drift.action == "create":
                self.create(turn)
            else:
                live = self._replace(turn, drift.live)
        except OutcomeUnknown as error:
            lost = error
        if live is None and (live := self.reread(turn)) is None:
            raise lost or ResourceError(
                "the write was accepted, but on reading back it does not exist"
            )
        return verdict.accept(self.wanted(turn, live), live, drift.live, lost)

    @property
    def _target(self) -> str:
        return f"{self.family}:{self.name}"

    @property
    def _label(self) -> str:
        return f"the live {self.family} '{self.name}'"

    def _verdict(self, turn: Turn) -> Verdict:
        return Verdict(turn, self.family, self.name, self.ignore, lambda: self._questions(turn))

    def _questions(self, turn: Turn) -> Iterator[Call]:
        """What the others of its family that are declared as XML will ask the controller."""
        foreseen, others = RoundTrips.of(turn).foreseen, []
        for declared in turn.waiting(self.family):
            if (target := f"{self.family}:{declared.name}") not in foreseen and not declared.absent:
                foreseen.add(target)
                if isinstance(other := turn.peek(declared), XmlOrAttributes) and other.by_xml:
                    others.append((other, Beside(declared.base)))
        reads = turn.jenkins.bridge.batch([reading(turn, other._target) for other, _ in others])
        for (other, files), read in zip(others, reads, strict=True):
            with suppress(JenkinsCmError):  # Its own turn reports it.
                live = None if read.value() is None else parse(read.ok["xml"], other._label)
                if live is not None and (
                    call := other._verdict(turn).question(other.wanted(files, live), live)
                ):
                    yield call

    def _announce(self, turn: Turn) -> None:
        """One request then reads them all, until something is written."""
        names = (declared.name for declared in turn.waiting(self.family))
        turn.jenkins.bridge.expect(*(reading(turn, f"{self.family}:{name}") for name in names))

    def _fetch(self, turn: Turn) -> Element | None:
        xml = turn.jenkins.rest.get_xml(self.route(self.name))
        return None if xml is None else parse(xml, self._label)

    def _put_secrets(self, root: Element, live: Element | None) -> None:
        for xpath, value in self.secrets.items():
            if value is None:
                found = [] if live is None else config_xml.select(live, [xpath])
                if not found:
                    raise ResourceError(
                        f"the secret at {xpath} has no value, and there is no live one to keep; "
                        "set the variable that it comes from"
                    )
                value = get_text(found[0][0])
            for element, _ in config_xml.select(root, [xpath]):
                set_text(element, value)

    def _refuse_other_class(self, root: Element, live: Element | None) -> None:
        if live is not None and not config_xml.same_kind(root, live):
            raise ResourceError(
                f"the live {self.family} is a {live.tag} and the declared one a {root.tag}, and "
                "Jenkins cannot turn one into the other; declare it by its own XML, or remove it "
                "first with `ensure: absent`"
            )


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    for name, value in new.items():
        before = old.get(name)
        if isinstance(value, dict):
            yield from variable_changes(name, before or {}, value)
        elif before != value and (before or value):
            yield Change(name, None if before == "" else before, value)
