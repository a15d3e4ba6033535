"""Meeting a controller: waiting until it is up, checking the login, and getting a crumb."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlencode

from jenkins_cm import __version__
from jenkins_cm.controller.connection import Connection, basic
from jenkins_cm.controller.reply import Reply
from jenkins_cm.controller.transport import Broken, Transport
from jenkins_cm.errors import ControllerError, ControllerUnusable

FORM = "application/x-www-form-urlencoded; charset=UTF-8"
PAUSES = (0.1, 0.3, 0.9)
"""Seconds before each further attempt at a read, unless the server asks for more."""
LONGEST_PAUSE = 30.0
BUSY = frozenset({429, 500, 502, 503, 504})
DOWN = frozenset({502, 503, 504})


@dataclass(frozen=True, slots=True)
class Session:
    """A crumb and the cookies that it is good with. Replaced whole, so threads never mix two."""

    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    crumb: Mapping[str, str] = field(default_factory=dict, repr=False)
    version: str | None = None
    session_id: str | None = None

    def after(self, reply: Reply) -> Session:
        cookies = dict(self.cookies)
        for cookie in reply.cookies:
            name, _, value = cookie.partition("=")
            cookies[name] = value
        version = reply.headers.get("x-jenkins", self.version)
        session_id = reply.headers.get("x-jenkins-session", self.session_id)
        return Session(cookies, self.crumb, version, session_id)

    def headers(self, method: str) -> dict[str, str]:
        headers = dict(self.crumb) if method != "GET" else {}
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        return headers


class Handshake:
    """Makes sessions. Each failure here means that no request at all can succeed."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.url = connection.base_url
        self.transport = Transport(connection)
        self.outages = 0
        self._met = False
        self._plain = _plain_headers(connection)
        self._headers = self._plain | _login_header(connection)

    def send(
        self,
        method: str,
        route: str,
        session: Session,
        body: bytes | None = None,
        content_type: str | None = None,
        timeout: float | None = None,
    ) -> Reply:
        headers = self._headers | session.headers(method)
        if content_type:
            headers["Content-Type"] = content_type
        timeout = timeout or self.connection.timeout
        return self.transport.exchange(method, self.url + route, headers, body, timeout)

    def open_session(self, old: Session) -> Session:
        """Wait for Jenkins if need be, and fetch a crumb, within the old session if that lives."""
        reply = self._when_up("crumbIssuer/api/json", old)
        if reply.status == 404:
            # Either crumbs are switched off, or this is not Jenkins' root.
            reply = self._when_up("whoAmI/api/json", old)
            if "authenticated" not in self._document(reply):
                raise self._not_jenkins(reply)
            crumb = {}
        else:
            document = self._document(reply)
            name, value = document.get("crumbRequestField"), document.get("crumb")
            if not (isinstance(name, str) and isinstance(value, str)):
                raise self._not_jenkins(reply)
            crumb = {name: value}
        self._met = True
        return Session(old.cookies, crumb, old.version).after(reply)

    def log_in(self, old: Session) -> Session:
        """Get a logged-in session, which spares Jenkins 90 ms of bcrypt on every request.

        The password is still sent each time. Jenkins skips it while the session holds, and falls
        back on it when the session ends, or if this form login is not to be had.
        """
        form = {"j_username": self.connection.username, "j_password": self.connection.token}
        try:
            reply = self.send(
                "POST", "j_spring_security_check", old, urlencode(form).encode(), FORM
            )
        except Broken:
            return old
        return old.after(reply)

    def login_not_seen(self) -> tuple[str, str]:
        """The cause and the advice."""
        return (
            f"Jenkins treats '{self.connection.username}' as anonymous: either a proxy strips the "
            "login, or Jenkins has no security realm",
            "let the Authorization header through",
        )

    def refused_login(self, reply: Reply) -> ControllerUnusable:
        if "www-authenticate" in reply.headers and not reply.is_jenkins_refusal:
            return ControllerUnusable(
                f"A proxy in front of {self.url} asks for a login of its own",
                "let API requests pass the proxy, or set the headers that it needs in "
                "JENKINS_API_EXTRA_HEADERS",
            )
        page = self._anonymously("login")
        if page and b"initialAdminPassword" in page.body:
            return ControllerUnusable(
                f"Jenkins at {self.url} is locked by its setup wizard",
                "finish that in a browser, "
                "or log in as admin with the password in its secrets/initialAdminPassword",
            )
        if not self.connection.has_login:
            return ControllerUnusable(
                f"Jenkins at {self.url} needs a login",
                "set the controller's username and token, or JENKINS_USER_ID and JENKINS_API_TOKEN",
            )
        if reply.was_anonymous:
            cause, advice = self.login_not_seen()
            return ControllerUnusable(f"At {self.url}, {cause}", advice)
        secret = "password" if self.connection.uses_password else "API token"
        return ControllerUnusable(
            f"Jenkins at {self.url} refuses the {secret} of '{self.connection.username}'",
            "check the controller's username and token",
        )

    def _when_up(self, route: str, session: Session) -> Reply:
        began = time.monotonic()
        patience = self.connection.startup_timeout if self._met else self.connection.wait
        seen_starting = False
        for attempt in count():
            pause = PAUSES[min(attempt, len(PAUSES) - 1)]
            tries = len(PAUSES)
            try:
                reply = self._probe(route, session)
            except Broken as broken:
                cause = str(broken)
                tries = {"unsent": 0, "stalled": 1, "lost": tries}[broken.kind]
            else:
                # An ingress with no backend answers 404 where Jenkins has answered before.
                gone = self._met and reply.status == 404 and route.startswith("whoAmI")
                if reply.status not in BUSY and not gone:
                    return reply
                cause = f"it answers {reply.status}"
                pause = max(pause, min(reply.retry_after, LONGEST_PAUSE))
                if reply.is_starting:
                    cause, seen_starting = "it is still starting", True
                    patience = max(patience, self.connection.startup_timeout)
                    tries = 0
                elif reply.status == 500 and attempt >= tries:
                    raise self._failing(reply)
            self.outages += 1
            left = patience - (time.monotonic() - began)
            if attempt >= tries and left <= 0:
                break
            time.sleep(pause if attempt < tries else min(pause, left))
        waited = f" after {patience:g} s" if patience else ""
        advice = "check the url and that Jenkins is running"
        if seen_starting:
            # One that fails to start may be started again and again, and be away in between.
            advice = "check its log for a failed start, or raise startup_timeout"
        raise ControllerUnusable(
            f"Jenkins at {self.url} cannot be reached{waited} ({cause})", advice
        )

    def _probe(self, route: str, session: Session) -> Reply:
        reply = self.send("GET", route, session)
        if reply.status != 401:
            return reply
        # For a moment of its start, Jenkins checks logins and has not yet loaded its users.
        anonymous = self._anonymously("whoAmI/api/json")
        if anonymous and anonymous.is_starting:
            return anonymous
        return self.send("GET", route, session) if self.outages else reply

    def _anonymously(self, route: str) -> Reply | None:
        timeout = self.connection.timeout
        try:
            return self.transport.exchange("GET", self.url + route, self._plain, None, timeout)
        except (Broken, ControllerError):
            return None

    def _failing(self, reply: Reply) -> ControllerUnusable:
        # This is how a good API token fares while Jenkins cannot bind to its directory.
        anonymous = self._anonymously("whoAmI/api/json")
        if self.connection.has_login and anonymous and anonymous.status == 200:
            return ControllerUnusable(
                f"Jenkins at {self.url} answers 500 to the login '{self.connection.username}'",
                f"check that it can reach its directory, and {reply.reason}",
            )
        return ControllerUnusable(f"The server at {self.url} answers only 500", reply.reason)

    def _document(self, reply: Reply) -> dict[str, object]:
        if reply.status == 403 and self.connection.has_login and reply.missing_permission:
            raise ControllerUnusable(
                f"'{self.connection.username}' is missing the {reply.missing_permission} "
                f"permission at {self.url}",
                "grant it, or use another login",
            )
        if reply.status == 401 or (reply.status == 403 and reply.is_jenkins_refusal):
            raise self.refused_login(reply)
        if reply.status == 403:
            raise ControllerUnusable(
                f"A proxy or firewall refuses requests to {self.url} (403)",
                "check the url, and let API requests through",
            )
        if 300 <= reply.status < 400:
            raise ControllerUnusable(*reply.explain_redirect(self.url))
        if reply.status == 200 and not reply.is_page:
            try:
                return reply.json()
            except ControllerError:
                pass
        raise self._not_jenkins(reply)

    def _not_jenkins(self, reply: Reply) -> ControllerUnusable:
        if reply.status == 200 and reply.is_page:
            return ControllerUnusable(
                f"{self.url} answers with a web page in place of Jenkins' API",
                "check the url, and let API tokens pass any single sign-on",
            )
        return ControllerUnusable(
            f"{self.url} is not the root of a Jenkins (it answers {reply.status})",
            "check the url, with its port and any context path such as /jenkins",
        )


def _plain_headers(connection: Connection) -> dict[str, str]:
    headers = {
        "User-Agent": f"jenkins-cm/{__version__}",
        # Jenkins translates its error pages, and permissions are read from them.
        "Accept-Language": "en",
        "Accept-Encoding": "identity" if connection.is_loopback else "gzip",
    }
    # python-jenkins' way through an authenticating proxy, without its logging of the values.
    for line in os.environ.get("JENKINS_API_EXTRA_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon and name.strip() and line.isascii():
            headers[name.strip()] = value.strip()
    return headers


def _login_header(connection: Connection) -> dict[str, str]:
    if connection.token and not connection.username:
        raise ControllerUnusable(
            "The controller has a token and no username", "set username, or JENKINS_USER_ID"
        )
    if not connection.has_login:
        return {}
    login = f"{connection.username}:{connection.token}".encode("utf-8", "surrogateescape")
    return {"Authorization": basic(login)}
