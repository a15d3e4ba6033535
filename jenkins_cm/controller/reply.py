"""What a server answered, and what that means."""

from __future__ import annotations

import html
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from jenkins_cm.decoding import xml_encoding
from jenkins_cm.errors import ControllerError

_PERMISSION = re.compile(r"is missing the (\S+(?: \S+)?/\S+) permission")
_STARTING = re.compile(
    rb"Jenkins is (getting ready|restarting)|Starting Jenkins|Restarting Jenkins"
)
_PAGE = re.compile(rb"\s*<(!doctype\s+html|html)[\s>]", re.IGNORECASE)
_ANONYMOUS = re.compile(rb"http-equiv='refresh'.{0,5000}Authentication required", re.DOTALL)
_MARKUP = re.compile(r"<(script|style|head)\b.*?</\1>|<[^>]*>", re.DOTALL)
# Where Jenkins sends a browser after a write that succeeded.
_AFTER_WRITE = frozenset({"", "job", "view", "computer", "manage", "queue"})
_OWN_PAGE = re.compile(r"/(job|view|computer|credentials/store)/")
_CREDENTIALS_XML = re.compile(r"/store/[^/]+/domain/[^/]+/(credential/[^/]+/)?config\.xml$")


class Refused(ControllerError):
    """The controller answered, and said no."""

    def __init__(self, message: str, status: int, advice: str | None = None) -> None:
        super().__init__(message, advice)
        self.status = status


class NotFound(Refused):
    """Jenkins itself says that there is no such thing, or none that this login may see."""


class Forbidden(Refused):
    """The login lacks a permission."""


class Blocked(Refused):
    """A proxy, a firewall or a single sign-on answered in Jenkins' place."""


class Dropped(ControllerError):
    """The connection broke at each attempt of one read, while Jenkins answered others."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A whole answer. The names of `headers` are in lower case."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    cookies: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Reply {self.status}, {len(self.body)} bytes>"

    @property
    def encoding(self) -> str:
        """An older Jenkins serves a job's file as it is stored. Nearly all else is UTF-8."""
        encoding = xml_encoding(self.body)
        if _CREDENTIALS_XML.search(self.url):
            # That plugin sets no charset and writes no declaration, so the servlet default holds.
            from email import message_from_string

            header = message_from_string(f"Content-Type: {self.headers.get('content-type', '')}")
            encoding = header.get_content_charset("latin-1")
        try:
            b"<".decode(encoding, "replace")
        except (LookupError, UnicodeError):
            raise ControllerError(
                f"{self.url.partition('?')[0]} answered in the unknown encoding '{encoding}'",
                "configure Jenkins or its proxy to send UTF-8",
            ) from None
        return encoding

    @property
    def text(self) -> str:
        """A byte that does not fit reads as U+FFFD, as it does for Jenkins."""
        return self.body.decode(self.encoding, "replace")

    def json(self) -> dict[str, Any]:
        """The body as a JSON object, which is all that Jenkins' API ever answers."""
        try:
            document = json.loads(self.body)
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise not_json(self.url.partition("?")[0])
        return document

    @property
    def from_jenkins(self) -> bool:
        return "x-jenkins" in self.headers

    @property
    def is_jenkins_refusal(self) -> bool:
        """Of a 4xx: whether Jenkins made it, and not a proxy. A proxy may strip its headers."""
        if self.status == 401:
            return 'realm="Jenkins"' in self.headers.get("www-authenticate", "")
        return bool(
            self.from_jenkins
            or "x-error" in self.headers
            or self.wants_crumb
            or self.was_anonymous
            or self.missing_permission
            or re.search(rb"<td>Stapler</td>|jenkins-skip-link", self.body)
        )

    @property
    def was_anonymous(self) -> bool:
        """Of a 403: whether Jenkins saw no login. To a wrong one it answers 401."""
        return bool(_ANONYMOUS.search(self.body))

    @property
    def is_page(self) -> bool:
        """Whether this is for a browser, as a login form is."""
        kind = self.headers.get("content-type", "")
        if kind.startswith("text/html") and self.body.strip():
            return True
        return bool(_PAGE.match(self.body))

    @property
    def is_starting(self) -> bool:
        """Jenkins serves this page in place of every request, so the request had no effect."""
        return self.status == 503 and (self.from_jenkins or bool(_STARTING.search(self.body)))

    @property
    def wants_crumb(self) -> bool:
        return self.status == 403 and b"No valid crumb" in self.body

    @property
    def location(self) -> str:
        try:
            return urljoin(self.url, self.headers.get("location", ""))
        except ValueError:
            return self.url

    @property
    def retry_after(self) -> float:
        from email.utils import parsedate_to_datetime

        value = self.headers.get("retry-after", "").strip()
        try:
            if value.isdecimal():
                return float(value)
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except (ValueError, OverflowError):
            return 0.0

    @property
    def missing_permission(self) -> str | None:
        if found := _PERMISSION.search(self._words()):
            return found[1]
        # The page is translated; this header is not.
        group, _, name = self.headers.get("x-required-permission", "").rpartition(".")
        group = group.rpartition(".")[2]
        titles = {"Hudson": "Overall", "Item": "Job", "Computer": "Agent"}
        return f"{titles.get(group, group)}/{name}" if name else None

    @property
    def reason(self) -> str:
        """Jenkins' own short explanation. Never a stack trace, which may quote the request."""
        if self.status >= 500:
            found = re.search(r"Logging ID=([0-9a-f-]{36})", self.text)
            return f"look for {found[1]} in Jenkins' log" if found else "see Jenkins' log"
        if "x-error" in self.headers:
            return self.headers["x-error"][:300]
        found = re.search(r"\bError (.{1,300}?)(?: REST API| Jenkins \d|$)", self._words())
        return found[1] if found and self.from_jenkins else ""

    def may_follow_write(self, base_url: str) -> bool:
        """False for a redirect that asks to send the same request elsewhere."""
        route = self.url.partition("?")[0].removeprefix(base_url).rstrip("/")
        same = self.location.partition("?")[0].rstrip("/").endswith("/" + route)
        return self.status in (302, 303) and not same

    def confirms_write(self, base_url: str) -> bool:
        """Whether this redirect is Jenkins' way of saying "done", and not a proxy's "go away"."""
        if not self.may_follow_write(base_url):
            return False
        target = self.location.partition("?")[0]
        asked = self.url.partition("?")[0]
        # Behind a proxy, Jenkins may have another idea of its scheme, host and context path.
        if _OWN_PAGE.search(urlsplit(target + "/").path):
            return True
        target, base = (_without_default_port(url) for url in (target + "/", base_url))
        section = target.removeprefix(base).partition("/")[0]
        own_section = asked.removeprefix(base_url).partition("/")[0]
        return target.startswith(base) and (section in _AFTER_WRITE or section == own_section)

    def redirect_advice(self, base_url: str) -> str:
        return "; ".join(self.explain_redirect(base_url))

    def explain_redirect(self, base_url: str) -> tuple[str, str]:
        """The cause and the advice for a redirected request. A query may hold a token: cut it."""
        target = self.location.partition("?")[0]
        route = self.url.partition("?")[0].removeprefix(base_url)
        if route and target.endswith("/" + route) and target != base_url + route:
            right = target.removesuffix(route)
            return f"{base_url} redirects to {right}", "use that as the controller's url"
        return (
            f"{base_url} redirects to {target}, which is not followed",
            "use the url that Jenkins itself has, and let API tokens pass any single sign-on",
        )

    def _words(self) -> str:
        page = self.text[:200_000]
        return " ".join(html.unescape(_MARKUP.sub(" ", page)).split())


def not_json(url: str) -> ControllerError:
    return ControllerError(f"{url} did not answer with JSON", "check any proxy in front of Jenkins")


def _without_default_port(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path}"
