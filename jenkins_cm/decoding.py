"""Where bytes become text. An encoding is what the bytes say it is, and never found by trial."""

from __future__ import annotations

import json
import re

from jenkins_cm.errors import InputError, Location

# A declaration of UTF-16 that can be read as ASCII is out of date: an editor converted the file.
_DECLARED = re.compile(
    rb"\s*<\?xml\s[^>]{0,100}?encoding\s*=\s*[\"'](?!(?i:utf-16|utf-32))([\w.:-]{1,40})[\"']"
)


def text_encoding(data: bytes) -> str:
    """UTF-8, -16 or -32, with or without a byte order mark. YAML and XML tell it as JSON does."""
    return json.detect_encoding(data)


def xml_encoding(data: bytes) -> str:
    """lxml cannot be asked: it refuses XML 1.1's references, and a line before the declaration."""
    declared = _DECLARED.match(data)
    return declared[1].decode() if declared else text_encoding(data)


def decode(data: bytes, source: str) -> str:
    """The text of a user's file. `source` names it in errors."""
    try:
        return data.decode(text_encoding(data))
    except UnicodeDecodeError as error:
        raise _fault(error, source, "this is not UTF-8 text; save the file as UTF-8") from None


def decode_xml(data: bytes, source: str) -> str:
    """As `decode`, for a file that may declare its encoding."""
    encoding = xml_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        message = f"not valid {encoding}; save it as UTF-8, or declare the encoding that it has"
        raise _fault(error, source, message) from None
    except (LookupError, UnicodeError):
        message = f"unknown encoding '{encoding}'; save it as UTF-8"
        raise InputError.at(Location(source, 1), message) from None


def _fault(error: UnicodeDecodeError, source: str, message: str) -> InputError:
    return InputError.at(Location(source, error.object.count(b"\n", 0, error.start) + 1), message)


def encode_like(text: str, original: bytes, *, xml: bool = False) -> bytes:
    """A file's new text, with the encoding and byte order mark that it had."""
    encoding = (xml_encoding if xml else text_encoding)(original)
    if encoding in ("utf-16", "utf-32"):  # Python would write this machine's byte order.
        text, encoding = f"\ufeff{text}", encoding + ("-le" if original[0] == 0xFF else "-be")
    return text.encode(encoding, "xmlcharrefreplace" if xml else "strict")
