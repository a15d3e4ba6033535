"""Which texts are secrets, and whether two of them are the same."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import lru_cache
from typing import TypeAlias

from jenkins_cm.change import HIDDEN
from jenkins_cm.config_xml.document import Element, attributes_of, get_text, set_text
from jenkins_cm.config_xml.table import rules_at, table

Digest: TypeAlias = Callable[[str], str]
"""From a secret's plain text to the `{hmac:HEX}` that the controller puts in its place."""

Field: TypeAlias = tuple[str, str]

REDACTED = "********"
_SEALS = ("{", "#", "$", "*")
_TOKEN = re.compile(r"\{hmac:[^{}\s]*\}")
_CIPHERTEXT = re.compile(r"\{AQAAA[^{}\s]*\}|#jbcrypt:\S+|\$PBKDF2\S+")
# The credentials plugin's SecretBytes, which has no version byte to know it by.
_SECRET_BYTES = re.compile(r"\{[A-Za-z0-9+/]{32,}={0,2}\}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{22,}={0,2}")
_EMBEDDED = re.compile(
    rf"{_TOKEN.pattern}|{_CIPHERTEXT.pattern}"
    r"|(?<=://)[^/\s:@]{0,200}:(?!\$)[^/\s@]{1,500}(?=@)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,20}KEY-----|\Z)",
    re.DOTALL,
)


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
        elif not text.isspace():
            texts += _EMBEDDED.findall(text)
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
    if is_secret(element) or _is_legacy(text) or (text.strip() and _field(element) in sealed):
        return HIDDEN
    return _EMBEDDED.sub(HIDDEN, text)


def shown_attribute(name: str, value: str) -> str:
    return HIDDEN if is_secret_attribute(name, value) else _EMBEDDED.sub(HIDDEN, value)


def is_secret_attribute(name: str, value: str) -> bool:
    return is_sealed(value) or bool(table().secret_fields.fullmatch(name))


def sealed_fields(roots: Iterable[Element]) -> frozenset[Field]:
    """The fields that hold a secret somewhere: their plain text is one everywhere."""
    elements = (element for root in roots for element in root.iter("*"))
    return frozenset(_field(element) for element in elements if is_secret(element))


def secret_text(element: Element) -> str:
    redacted = len(element) == 1 and element[0].tag == "secret-redacted"
    return REDACTED if redacted else get_text(element)


@lru_cache(maxsize=4096)
def _may_be_secret_field(tag: str) -> bool:
    return tag in table().secret_names or bool(table().secret_fields.fullmatch(tag))


def is_secret(element: Element) -> bool:
    # Nearly every element is ruled out here, which is most of the cost of reading a config.
    sealable = (element.text or "").lstrip().startswith(_SEALS) or len(element) == 1
    if not sealable and not _may_be_secret_field(element.tag):
        return False
    text = secret_text(element)
    if element.tag in table().plain_fields:
        return False
    return bool(text.strip()) and (is_sealed(text) or _in_secret_field(element, text))


def is_sealed(text: str) -> bool:
    """Whether a text is a ciphertext, hash, digest or redaction, and so not the secret itself."""
    text = text.strip()
    return text.startswith(_SEALS) and bool(
        is_placeholder(text) or _CIPHERTEXT.fullmatch(text) or _SECRET_BYTES.fullmatch(text)
    )


def is_placeholder(text: str) -> bool:
    """Whether posting this text would destroy the secret that it stands for."""
    return text == REDACTED or bool(_TOKEN.fullmatch(text))


def same_secret(declared: str, live: str, digest: Digest | None) -> bool | None:
    """Whether two texts of a secret field hold the same secret; None where nobody can tell."""
    if digest is not None and not _may_stand_for(declared, live):
        # The bridge gives every secret as a digest, so this at most looks sealed.
        return declared == live
    if declared == live:
        return None if live == REDACTED else True
    tokens = [text for text in (declared, live) if _TOKEN.fullmatch(text)]
    plain = [text for text in (declared, live) if not is_sealed(text)]
    if len(tokens) == 2:
        return False
    if tokens and plain and digest is not None:
        return digest(plain[0]) == tokens[0]
    if len(plain) == 2:
        # Random tokens look like legacy ciphertexts. But that form has no IV, so two that
        # differ hold different secrets.
        return None if _is_legacy(live) and not _is_legacy(declared) else False
    return None


def _may_stand_for(declared: str, live: str) -> bool:
    """Whether the live text is surely sealed, or may be the salted hash of the declared one."""
    if live.startswith(("#jbcrypt:", "$PBKDF2")):
        return not is_sealed(declared)
    return is_placeholder(live) or live.startswith("{AQAAA")


def _is_legacy(text: str) -> bool:
    """Before Jenkins 2.44 a ciphertext was bare base64, of whole AES blocks."""
    if len(text) % 4 or not _BASE64.fullmatch(text) or len(text.rstrip("=")) * 3 // 4 % 16:
        return False
    return text.endswith("=") or not (text.islower() or text.isupper() or text.isalpha())


def _field(element: Element) -> Field:
    parent = element.getparent()
    return "" if parent is None else parent.get("class", parent.tag), element.tag


def _in_secret_field(element: Element, text: str) -> bool:
    parent = element.getparent()
    if parent is None or len(element):
        return False
    if table().secret_fields.fullmatch(element.tag):
        return text.lower() not in ("true", "false")
    return element.tag in rules_at(parent).secrets
