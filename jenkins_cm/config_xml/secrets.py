"""Which parts of a config are secrets, and whether two of them are the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import TypeAlias

from jenkins_cm import secrets
from jenkins_cm.change import HIDDEN
from jenkins_cm.config_xml.document import Element, attributes_of, get_text, set_text
from jenkins_cm.config_xml.table import rules_at, table
from jenkins_cm.secrets import REDACTED, is_digest, is_placeholder, is_sealed

Digest: TypeAlias = Callable[[str], str]
"""From a secret's plain text to the `{hmac:HEX}` that the controller puts in its place."""

Field: TypeAlias = tuple[str, str]

_PAIRS = ("entry", "tree-map")
"""Their `<string>` children are a name, its value, the next name, and so on."""


def secret_elements(root: Element) -> list[Element]:
    """The elements that hold a secret: sealed in any way, or as plain text in a secret field."""
    return [element for element in root.iter("*") if is_secret(element)]


def secret_texts(root: Element) -> list[str]:
    """Every secret in a tree as it stands there, plain or sealed, for an output scrubber."""
    texts: list[str] = []
    for element in root.iter("*"):
        text = get_text(element)
        if is_secret(element):
            texts.append(text)
        elif text and not text.isspace():
            texts += (text[start:end] for start, end in secrets.spans(text))
        for name, value in attributes_of(element):
            if is_secret_attribute(name, value):
                texts.append(value)
    return [text for text in dict.fromkeys(texts) if text.strip() and text != REDACTED]


def mask(root: Element) -> Element:
    """A copy with `(hidden)` in place of every secret. It is for showing, never for posting."""
    copy = deepcopy(root)
    for original, element in zip(root.iter("*"), copy.iter("*"), strict=True):
        if original.text:
            set_text(element, shown(original, frozenset()))
        for name, value in attributes_of(original):
            element.set(name, shown_attribute(name, value))
    return copy


def shown(element: Element, sealed: frozenset[Field]) -> str:
    """An element's text as anyone may see it. `sealed` names further fields that are secret."""
    text = secret_text(element)
    if is_secret(element) or secrets.may_be_old_ciphertext(text):
        return HIDDEN
    return HIDDEN if text.strip() and _field(element) in sealed else secrets.scrub(text)


def shown_attribute(name: str, value: str) -> str:
    return HIDDEN if is_secret_attribute(name, value) else secrets.scrub(value)


def is_secret_attribute(name: str, value: str) -> bool:
    return is_sealed(value) or secrets.is_secret(name, value)


def sealed_fields(roots: Iterable[Element]) -> frozenset[Field]:
    """The fields that hold a secret somewhere: their plain text is one everywhere."""
    elements = (element for root in roots for element in root.iter("*"))
    # That one variable is a secret says nothing of the next.
    return frozenset(
        _field(each)
        for each in elements
        if is_secret(each) and (is_sealed(secret_text(each)) or name_of(each) == each.tag)
    )


def fields_with_text(root: Element) -> frozenset[Field]:
    """Those that hold more than a truth value, and so could be secret."""
    texts = ((each, secret_text(each).strip()) for each in root.iter("*"))
    return frozenset(_field(each) for each, text in texts if text not in ("", "true", "false"))


def secret_text(element: Element) -> str:
    redacted = len(element) == 1 and element[0].tag == "secret-redacted"
    return REDACTED if redacted else get_text(element)


def name_of(element: Element) -> str:
    """What a text goes by: its tag, or the name of the variable or parameter that it is of."""
    tag = element.tag
    parent = element.getparent() if tag == "string" or tag in secrets.VALUE_FIELDS else None
    if parent is None:
        return tag
    if tag == "string":
        is_value = parent.tag in _PAIRS and (len(parent) - parent.index(element)) % 2
        return get_text(element.getprevious()) if is_value else tag
    # The value of a credentials parameter is an id.
    names = () if "Credentials" in parent.tag else map(parent.findtext, secrets.NAME_FIELDS)
    return next(filter(None, names), tag)


def is_secret(element: Element) -> bool:
    if element.tag in table().plain_fields:
        return False
    # Nearly every element is ruled out here, which is most of the cost of reading a config.
    sealable = (element.text or "").lstrip().startswith(secrets.SEALED_STARTS) or len(element) == 1
    name = name_of(element)
    if not (sealable or element.tag in table().secret_names or secrets.is_secret_name(name)):
        return False
    text, parent = secret_text(element), element.getparent()
    if is_sealed(text):
        return True
    if parent is None or len(element) or not text.strip():
        return False
    return secrets.is_secret(name, text) or element.tag in rules_at(parent).secrets


def same_secret(declared: str, live: str, digest: Digest | None) -> bool | None:
    """Whether two texts of a secret field hold the same secret; None where nobody can tell."""
    if digest is not None and not _may_stand_for(declared, live):
        # The bridge gives every secret as a digest, so this at most looks sealed.
        return declared == live
    if declared == live:
        return None if live == REDACTED else True
    tokens = [text for text in (declared, live) if is_digest(text)]
    plain = [text for text in (declared, live) if not is_sealed(text)]
    if len(tokens) == 2:
        return False
    if tokens and plain and digest is not None:
        return digest(plain[0]) == tokens[0]
    if len(plain) == 2:
        # Random tokens look like legacy ciphertexts. But that form has no IV, so two that
        # differ hold different secrets.
        old = secrets.may_be_old_ciphertext
        return None if old(live) and not old(declared) else False
    return None


def _may_stand_for(declared: str, live: str) -> bool:
    """Whether the live text is surely sealed, or may be the salted hash of the declared one."""
    if secrets.is_salted_hash(live):
        return not is_sealed(declared)
    return is_placeholder(live) or secrets.is_ciphertext(live)


def _field(element: Element) -> Field:
    parent = element.getparent()
    return "" if parent is None else parent.get("class", parent.tag), element.tag
