"""A request, an answer, and the ways to say no."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl


@dataclass
class Request:
    """One request, as routes, the fault hook and the log see it."""

    method: str
    path: str
    """As sent, with neither the context path nor the query."""
    query: dict[str, str] = field(default_factory=dict, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """Names are in lower case. The log keeps neither these nor the body."""
    body: bytes = field(default=b"", repr=False)
    write: bool = False
    """Whether it asks to change something, whatever the answer."""
    status: int | None = None
    """None while in hand, and when no answer was sent."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        """The body as a servlet reads it: Latin-1 unless the request names a charset."""
        named = re.search(r'charset="?([\w.:-]+)', self.headers.get("content-type", ""), re.I)
        try:
            return self.body.decode(named[1] if named else "latin-1", "replace")
        except LookupError:
            raise Refusal(500, "Unsupported encoding") from None

    @property
    def declared_text(self) -> str:
        """The body as an XML parser reads bytes: by its byte order mark or its declaration."""
        if self.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif declared := re.match(rb"<\?xml[^>]*encoding\s*=\s*.([\w.-]+)", self.body):
            encoding = declared[1].decode()
        else:
            encoding = "utf-8-sig"
        try:
            return self.body.decode(encoding)
        except (LookupError, UnicodeError):
            raise Refusal(500, "Invalid byte sequence") from None

    @cached_property
    def parts(self) -> dict[str, bytes]:
        """The fields of a multipart body."""
        boundary = re.search(r'boundary="?([^";]+)', self.headers.get("content-type", ""))
        if self.content_type != "multipart/form-data" or not boundary:
            return {}
        found = {}
        for part in (b"\r\n" + self.body).split(b"\r\n--" + boundary[1].encode()):
            head, _, content = part.partition(b"\r\n\r\n")
            if name := re.search(rb'; name="([^"]*)"', head):
                found[name[1].decode(errors="replace")] = content
        return found

    @cached_property
    def parameters(self) -> dict[str, str]:
        """The query and the form's fields together."""
        if self.content_type != "application/x-www-form-urlencoded":
            return self.query
        form = parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True)
        return dict(form) | self.query


@dataclass(slots=True)
class Response:
    status: int = 200
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"


class Refusal(Exception):
    """Ends a request with an HTML error page."""

    def __init__(self, status: int, message: str = "", *, by_container: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.by_container = by_container
        """The servlet container's own page, which has none of Jenkins' headers."""
        self.headers: dict[str, str] = {}


def xml(text: str, encoding: str = "utf-8") -> Response:
    return Response(200, text, {"Content-Type": "application/xml"}, encoding)


def plain(text: str) -> Response:
    return Response(200, text, {"Content-Type": "text/plain;charset=UTF-8"})
