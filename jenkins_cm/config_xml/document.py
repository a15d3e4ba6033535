"""From bytes to a tree and back, with every character kept.

Jenkins writes XML 1.1, which may refer to control characters; lxml holds XML 1.0 only. In a tree,
each such character is replaced by one of the 32 Unicode noncharacters from U+FDD0.
"""

from __future__ import annotations

import re
from typing import TypeAlias, cast

from lxml import etree

from jenkins_cm.decoding import decode_xml
from jenkins_cm.errors import InputError, Location

Element: TypeAlias = etree._Element

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100
MAX_ELEMENTS = 250_000

_FIRST_STAND_IN = 0xFDD0
_LITERALLY = "\U0010ffff"  # marks a noncharacter that the text really holds
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdef\U0010ffff]")
_CONTROLS = bytes(code for code in range(0x20) if _UNSTORABLE.match(chr(code)))
_STAND_IN = re.compile("\U0010ffff.|[\ufdd0-\ufdef]", re.DOTALL)
_STORED_NUL = re.compile("(?<!\U0010ffff)\ufdd0")
# An XML 1.1 reader refuses these raw, or turns them into a line feed.
_NEEDS_REFERENCE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028]")
_REFERENCE = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"|&#x([dD][89abAB][0-9a-fA-F]{2});&#x([dD][c-fC-F][0-9a-fA-F]{2});"
    r"|&#x0*([0-9a-fA-F]{1,6});|&#0*([0-9]{1,7});",
    re.DOTALL,
)
_TOO_DEEP = etree.XPath("/*" * (MAX_DEPTH + 1))
_DECLARATION = re.compile(r"\s*(?:<\?xml\s[^>]{0,200}\?>)?")
_PROLOG = re.compile(r"(?:\s+|<!--.*?-->|<\?.*?\?>)*+", re.DOTALL)
# libxml2's own messages quote the input, which may be a secret.
_AMPERSAND = "a bare '&' or an unknown entity; write '&' as '&amp;'"
_BRACKET = "a broken tag; in text, write '<' as '&lt;'"
_FAULTS = {
    "ERR_TAG_NAME_MISMATCH": "a closing tag does not match the element that is open",
    "ERR_TAG_NOT_FINISHED": "the text ends before every element is closed",
    "ERR_DOCUMENT_EMPTY": "it does not start with an element",
    "ERR_DOCUMENT_END": "there is more after the root element's end",
    "ERR_UNDECLARED_ENTITY": _AMPERSAND,
    "ERR_ENTITYREF_SEMICOL_MISSING": _AMPERSAND,
    "ERR_NAME_REQUIRED": "a bare '&' or '<'; in text, write them as '&amp;' and '&lt;'",
    "ERR_GT_REQUIRED": _BRACKET,
    "ERR_ATTRIBUTE_WITHOUT_VALUE": _BRACKET,
    "ERR_ATTRIBUTE_NOT_STARTED": "an attribute's value needs quotes",
    "ERR_ATTRIBUTE_REDEFINED": "an attribute is given twice",
    "ERR_CDATA_NOT_FINISHED": "a CDATA section is not closed",
    "ERR_COMMENT_NOT_FINISHED": "a comment is not closed",
    "ERR_HYPHEN_IN_COMMENT": "a comment may not hold '--'",
    "ERR_INVALID_CHAR": "a character that XML cannot hold",
    "ERR_RESERVED_XML_NAME": "the '<?xml ...?>' declaration must come first",
    "ERR_RESOURCE_LIMIT": f"it nests deeper than {MAX_DEPTH} elements, or a name is too long",
}


def parse(data: bytes | str, source: str) -> Element:
    """The root of a document, without comments. `source` names it in errors.

    Bytes are decoded by their byte order mark, else their declaration, else as UTF-8. Raises
    `InputError`, with a line and none of the document's text, for XML that is not well formed,
    has a DOCTYPE or passes `MAX_BYTES`, `MAX_DEPTH` or `MAX_ELEMENTS`.
    """

    def fault(line: int, message: str) -> InputError:
        return InputError.at(Location(source, line), message)

    if len(data) > MAX_BYTES:
        raise fault(0, f"the XML is larger than the limit of {MAX_BYTES >> 20} MiB")
    text = data if isinstance(data, str) else decode_xml(data, source)
    text = text.removeprefix("\ufeff")
    start = _end(_DECLARATION, text)
    text = "\n" * text.count("\n", 0, start) + text[start:]
    if not text or text.isspace():
        raise fault(0, "the XML is empty; it needs a root element such as <project>")
    start = _end(_PROLOG, text)
    if text[start : start + 9].upper() == "<!DOCTYPE":
        line = text.count("\n", 0, start) + 1
        raise fault(line, "a DOCTYPE is not allowed; remove it and write its entities out")
    tags = text.count("<")
    if tags > MAX_ELEMENTS and tags - text.count("</") > MAX_ELEMENTS:
        raise fault(0, f"the XML has more than the limit of {MAX_ELEMENTS:,} elements")
    text = _stored(text)
    if "&#" in text:
        text = _REFERENCE.sub(_stored_reference, text)
    if "\ufdd0" in text and (nul := _STORED_NUL.search(text)):
        line = text.count("\n", 0, nul.start()) + 1
        raise fault(line, "the XML holds a NUL character, which Jenkins cannot save")
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,  # the limits above stand in for libxml2's 10 MB for one text
    )
    try:
        root = etree.fromstring(text.encode("utf-8", "surrogatepass"), parser)
    except etree.XMLSyntaxError as error:
        code = getattr(error, "code", 0)
        names = (name for name in _FAULTS if getattr(etree.ErrorTypes, name, None) == code)
        reason = _FAULTS.get(next(names, ""), "check the markup here")
        raise fault(error.lineno or 0, f"not well-formed XML: {reason}") from None
    too_deep = _TOO_DEEP(root) if tags > MAX_DEPTH else None
    if isinstance(too_deep, list) and too_deep:
        line = getattr(too_deep[0], "sourceline", 0)
        raise fault(line, f"the XML nests deeper than the limit of {MAX_DEPTH} elements")
    return root


def serialise(root: Element, *, declaration: bool = True) -> str:
    """The document as text, to be sent or saved as UTF-8. It is XML 1.1 only where it must be."""
    text = _real(etree.tostring(root, encoding="unicode", with_tail=False))
    text, references = _NEEDS_REFERENCE.subn(lambda found: f"&#x{ord(found[0]):x};", text)
    if not declaration:
        return text
    return f"<?xml version='{'1.1' if references else '1.0'}' encoding='UTF-8'?>\n{text}\n"


def get_text(element: Element | None) -> str:
    """An element's real text, control characters included; empty for no text or no element."""
    return "" if element is None else _real(element.text or "")


def set_text(element: Element, text: str) -> Element:
    """Give an element any text, which `element.text = ...` refuses for control characters."""
    element.text = _stored(text)
    return element


def attributes_of(element: Element) -> tuple[tuple[str, str], ...]:
    return cast("tuple[tuple[str, str], ...]", tuple(element.items()))


def _end(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _stored(text: str) -> str:
    def stand_in(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(_FIRST_STAND_IN + code) if code < 0x20 else _LITERALLY + found[0]

    # The pattern alone would be a third of the time that parsing takes.
    plain = text.isascii() and len(text.encode().translate(None, _CONTROLS)) == len(text)
    return text if plain else _UNSTORABLE.sub(stand_in, text)


def _real(text: str) -> str:
    if text.isascii():
        return text
    return _STAND_IN.sub(lambda found: found[0][1:] or chr(ord(found[0]) - _FIRST_STAND_IN), text)


def _stored_reference(found: re.Match[str]) -> str:
    high, low, hexadecimal, decimal = found.groups()
    if high:  # older versions of XStream refer to each half of a surrogate pair
        return _stored(bytes.fromhex(high + low).decode("utf-16-be"))
    if hexadecimal or decimal:
        code = int(hexadecimal, 16) if hexadecimal else int(decimal)
        if code <= 0x10FFFF and _UNSTORABLE.match(chr(code)):
            return _stored(chr(code))
    return found[0]
