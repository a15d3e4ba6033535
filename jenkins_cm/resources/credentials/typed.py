"""A credential of a known kind: its attributes against the live XML, and written into it."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.config_xml.editing import put
from jenkins_cm.controller import Call, is_digest
from jenkins_cm.errors import NeedsPlugin, ResourceError
from jenkins_cm.resources.credentials.by_class import loading
from jenkins_cm.resources.credentials.kinds import PEM_SOURCE, CredentialKind, Slot
from jenkins_cm.resources.credentials.store import redacted
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.turn import Turn

Given = str | bytes


@dataclass(frozen=True, slots=True, repr=False)
class Typed:
    turn: Turn
    folder: str
    identifier: str
    kind: CredentialKind
    values: Mapping[str, Given]
    """The declared attributes of the kind."""
    fallbacks: Mapping[str, str]
    """For a new credential only."""

    def same_class(self, live: Element) -> bool:
        return live.tag == self.kind.tag

    def changes(self, live: Element | None) -> Iterator[Change]:
        """`live` is None if there is nothing of this kind."""
        # Either side may say that the username is a secret.
        hide = "true" in (self.values.get("username_secret"), _text(live, "usernameSecret"))
        for slot, value in self._declared():
            found = None if live is None else slot.find(live)
            if slot.secret:
                if not self._same_secret(slot, value, found):
                    yield Change.secret(slot.attribute, was_set=found is not None)
            elif value != (old := "" if live is None else slot.text(live)):
                change = Change(slot.attribute, old or None, str(value))
                yield change.hidden() if hide and slot.attribute == "username" else change

    def unproven(self, live: Element) -> list[str]:
        """The declared secrets that this login cannot compare, and has no receipt for."""
        return [
            slot.attribute
            for slot, value in self._declared()
            if slot.secret
            and not self.turn.jenkins.administer
            and (found := slot.find(live)) is not None
            and not self._same_secret(slot, value, found)
        ]

    def blind(self, live: Element) -> bool:
        """Whether someone could change a declared secret without this login seeing it."""
        found = (slot.find(live) for slot, _ in self._declared() if slot.secret)
        return any(each is not None and redacted(each) for each in found)

    def document(self, live: Element | None, shared: Mapping[str, str | None]) -> Element:
        """What to store. Secrets that are left out are still as they were read."""
        root = self.kind.blank() if live is None else deepcopy(live)
        for tag, text in shared.items():
            put(root, tag, text)
        for slot in self.kind.slots:
            value = self.values.get(slot.attribute)
            if value is None and live is None:
                value = self.fallbacks.get(slot.attribute, slot.default)
            if value is not None:
                text = base64.b64encode(value).decode() if isinstance(value, bytes) else value
                slot.put(root, text)
        self._refuse_gaps(root, new=live is None)
        return root

    def require_classes(self) -> None:
        """An older plugin has no PEM form, and would answer 500."""
        jenkins = self.turn.jenkins
        if "certificate_chain" in self.values and jenkins.administer:
            (answer,) = jenkins.bridge.batch([Call("describe", **{"class": PEM_SOURCE[1]})])
            if answer.error:
                raise NeedsPlugin(
                    "this version of the plugin 'credentials' takes no PEM; update it, or give a "
                    "PKCS#12 keystore"
                )

    def xml(self, live: Element | None, shared: Mapping[str, str | None]) -> str:
        root = self.document(live, shared)
        if not any(is_digest(element.text) for element in root.iter()):
            return serialise(root)
        built = self.turn.jenkins.bridge.ask(loading(self.folder, root, sealed=True))
        return str(built["sealed_xml"])

    def record(self, live: Element | None) -> None:
        """Note that these secrets are the live ones or, with None, that they may not be."""
        for slot, value in self._declared():
            if slot.secret:
                found = None if live is None else slot.find(live)
                receipt = None if found is None else self._receipt(value, found)
                self.turn.receipts.put(self._key(slot), receipt)

    def _declared(self) -> Iterator[tuple[Slot, Given]]:
        for slot in self.kind.slots:
            if slot.attribute in self.values:
                yield slot, self.values[slot.attribute]

    def _same_secret(self, slot: Slot, value: Given, found: Element | None) -> bool:
        if found is None:
            return not value
        if not self.turn.jenkins.administer:
            return self.turn.receipts.get(self._key(slot)) == self._receipt(value, found)
        spellings = [value]
        if slot.form == "key" and isinstance(value, str):
            spellings += [value.rstrip("\r\n") + end for end in ("", "\n", "\r\n")]
        stored = self.turn.jenkins.bridge.digest_as_stored
        return any(found.text == stored(each) for each in spellings)

    def _key(self, slot: Slot) -> str:
        return f"credentials:{paths.key(self.folder)}/{self.identifier}:{slot.attribute}"

    def _receipt(self, value: Given, found: Element) -> str:
        """Jenkins keeps a secret's ciphertext until the secret is entered again."""
        live = "" if redacted(found) else found.text or ""
        return f"{self.turn.state.digest(value)} {self.turn.state.digest(live)}"

    def _refuse_gaps(self, root: Element, *, new: bool) -> None:
        missing = [
            slot.attribute
            for slot in self.kind.slots
            if slot.default is None
            and (new or slot.holder)
            and slot.applies(root)
            and slot.find(root) is None
        ]
        if new and self.values.get("access_key") and "secret_key" not in self.values:
            missing.append("secret_key")
        if missing:
            names = ", ".join(missing).replace("content, certificate", "content, or certificate")
            raise ResourceError(
                f"a new {self.kind.name} credential needs {names}; declare what is missing, "
                "or set the variable that it comes from"
            )
        plain = {"description", *(s.tag for s in self.kind.slots if s.attribute in self.values)}
        if hidden := [each.tag for each in root.iter() if redacted(each) and each.tag not in plain]:
            raise ResourceError(
                f"an update replaces the whole credential, and this login cannot read its "
                f"{', '.join(hidden)} to keep it; declare every secret, or use a login with "
                + ("Job/Configure on the folder" if self.folder else "Overall/Administer")
            )


def _text(root: Element | None, tag: str) -> str | None:
    return None if root is None else root.findtext(tag)
