"""python-jenkins with its transport replaced: what is retried, what is an error, and which."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import jenkins
import requests

from jenkins_cm.controller import handshake, routes
from jenkins_cm.controller.connection import Connection
from jenkins_cm.controller.handshake import Handshake, Session
from jenkins_cm.controller.locking import ReadWriteLock
from jenkins_cm.controller.reply import Blocked, Dropped, Forbidden, NotFound, Refused, Reply
from jenkins_cm.controller.transport import Broken, TooLarge
from jenkins_cm.errors import ControllerError, ControllerUnusable, OutcomeUnknown

LOG_IN_AFTER = 8
"""Requests with a password before a session is worth its own request."""
MOST_RENEWALS = 5


@dataclass(frozen=True, slots=True)
class _Request:
    method: str
    route: str
    body: bytes | None = field(repr=False)
    content_type: str | None
    reads: bool
    timeout: float | None

    def __str__(self) -> str:
        return f"{self.method} /{self.route.partition('?')[0]}"


class _NotFound(NotFound, jenkins.NotFoundException):  # type: ignore[misc]
    """Ours, and the one that python-jenkins' methods and their callers expect."""


class Client(jenkins.Jenkins):  # type: ignore[misc]
    """Safe to share between threads. Every method of python-jenkins goes through `request`."""

    def __init__(
        self,
        connection: Connection,
        around_write: Callable[[str], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """`around_write` is entered with the route of each request that may change something."""
        # Not the base's constructor: it logs extra headers, and obeys PYTHONHTTPSVERIFY=0.
        self.server = connection.base_url
        self.timeout = connection.timeout
        self.connection = connection
        self.used_rest = False
        """Whether it has been asked for anything but the bridge's requests."""
        self._around_write = around_write
        self._handshake = Handshake(connection)
        self._exclusion = ReadWriteLock()
        self._lock = threading.RLock()
        self._session: Session | None = None
        self._unusable: ControllerError | None = None
        self._until_login = LOG_IN_AFTER if connection.uses_password else -1

    def close(self) -> None:
        self._handshake.transport.close()

    def abandon(self) -> None:
        self._handshake.transport.abandoned = True
        self.close()

    @property
    def version(self) -> str | None:
        return self._current_session().version

    @property
    def session_id(self) -> str | None:
        return self._current_session().session_id

    def request(
        self,
        method: str,
        route: str,
        body: bytes | None = None,
        content_type: str | None = None,
        *,
        reads: bool = False,
        alone: bool = False,
        timeout: float | None = None,
        bridged: bool = False,
    ) -> Reply:
        """The answer if it is a success, and otherwise an error that says what to do.

        `reads` marks a POST that changes nothing. `alone` keeps other requests out meanwhile.
        `bridged` marks a request of the bridge, which knows by itself what it changes.
        """
        request = _Request(method, route, body, content_type, reads or method == "GET", timeout)
        self.used_rest |= not bridged
        around = nullcontext() if request.reads or bridged else self._around_write(route)
        with around, self._exclusion.passing(alone=alone):
            try:
                return self._accepted(request, self._answered(request))
            except ControllerUnusable as error:
                self._unusable = error
                raise
            except TooLarge as error:
                raise (ControllerError if request.reads else OutcomeUnknown)(
                    f"{request}: {error}"
                ) from None
            finally:
                if alone:
                    # A logged-in session outlives its realm; the next run will have none.
                    self._session = None

    def headers_of(self, route: str) -> Mapping[str, str]:
        """Those of the answer to a GET, be it a page or a refusal."""
        self.used_rest = True
        with self._exclusion.passing():
            return self._answered(_Request("GET", route, None, None, True, None)).headers

    def await_restart(self, restart: Callable[[], Exception | None], timeout: float) -> None:
        """Call `restart`, and return when Jenkins has gone and come back.

        `restart` gives an error if there is no sign that a restart is still to come.
        """

        def session_id() -> str | None:
            return self.request("GET", "whoAmI/api/json").headers.get("x-jenkins-session")

        before, outages = session_id(), self._handshake.outages
        doubt = restart()
        deadline = time.monotonic() + timeout
        pause = 0.05
        while True:
            now = session_id()
            if now != before or (now is None and self._handshake.outages != outages):
                self._session = None
                return
            if doubt is not None:
                raise doubt
            if time.monotonic() > deadline:
                raise ControllerError(
                    f"Jenkins has not restarted after {timeout:g} s",
                    "it will when its running builds have finished, so run again then",
                )
            time.sleep(pause)
            pause = min(pause * 2, 2.0)

    def jenkins_request(
        self,
        req: requests.Request,
        add_crumb: bool = True,
        resolve_auth: bool = True,
        stream: bool | None = None,
    ) -> requests.Response:
        if not req.url.startswith(self.server):
            raise ControllerError(f"a request outside {self.server} is not sent")
        # Without the real root, whose spelling requests would change.
        local = copy(req)
        local.url = "http://jenkins/" + req.url.removeprefix(self.server)
        prepared = local.prepare()
        body = prepared.body
        reply = self.request(
            str(prepared.method),
            prepared.path_url.removeprefix("/"),
            body.encode() if isinstance(body, str) else body,
            str(prepared.headers.get("Content-Type", "")) or None,
        )
        response = requests.Response()
        response.url, response.status_code = reply.url, reply.status
        response.encoding = reply.encoding
        response.headers.update(reply.headers)
        response._content, response._content_consumed = reply.body, True  # type: ignore[attr-defined,unused-ignore]
        return response

    def _build_url(self, format_spec: str, variables: dict[str, Any] | None = None) -> str:
        # The base's `urljoin` would change a root that has a doubled slash or a dot for a step.
        route = format_spec % self._get_encoded_params(variables) if variables else format_spec
        return str(self.server + route)

    def _get_job_folder(self, name: str) -> Any:
        routes.item(name)  # The base would resolve `..`, and act on another item.
        return super()._get_job_folder(name)

    def _current_session(self) -> Session:
        with self._lock:
            if self._unusable:
                raise ControllerUnusable(*self._unusable.args)
            if self._session is None:
                self._renew(None)
            assert self._session is not None
            self._until_login -= 1
            if self._until_login == 0:
                self._session = self._handshake.log_in(self._session)
            return self._session

    def _renew(self, stale: Session | None) -> bool:
        """Replace a session, unless another thread has. True if Jenkins was away meanwhile."""
        outages = self._handshake.outages
        with self._lock:
            if self._unusable:
                raise ControllerUnusable(*self._unusable.args)
            if self._session is not stale and self._session is not None:
                return True
            try:
                self._session = self._handshake.open_session(stale or Session())
            except ControllerError as error:
                self._unusable = error
                raise ControllerUnusable(*self._unusable.args) from None
            same = stale is not None and stale.cookies == self._session.cookies
            if self.connection.uses_password and not same:
                self._until_login = LOG_IN_AFTER
            return self._handshake.outages != outages

    def _answered(self, request: _Request) -> Reply:
        """Send until there is an answer worth judging. A write is resent only if it never ran."""
        pauses = list(handshake.PAUSES)
        renewals = stalls = 0
        doubted = False
        while True:
            session = self._current_session()
            may_renew = renewals < MOST_RENEWALS
            try:
                reply = self._handshake.send(
                    request.method,
                    request.route,
                    session,
                    request.body,
                    request.content_type,
                    request.timeout,
                )
            except Broken as broken:
                stalls += broken.kind == "stalled"
                if broken.kind == "unsent" and may_renew:
                    renewals += 1
                    self._handshake.outages += 1
                    self._renew(session)
                elif broken.kind != "unsent" and not request.reads:
                    raise _unknown(request, str(broken)) from None
                elif pauses and stalls < 2:
                    time.sleep(pauses.pop(0))
                elif may_renew and self._renew(session):
                    renewals += 1
                elif broken.kind == "lost":
                    raise Dropped(
                        f"{request} failed: {broken}", "check any proxy in front of Jenkins"
                    ) from None
                else:
                    raise ControllerError(
                        f"{request} failed: {broken}",
                        "check the controller's load, or raise timeout",
                    ) from None
                continue
            if may_renew and (reply.is_starting or reply.wants_crumb or reply.status == 401):
                # A login that is really refused ends the run here, in the renewal.
                renewals += 1
                self._handshake.outages += reply.is_starting
                time.sleep(min(reply.retry_after, handshake.LONGEST_PAUSE))
                self._renew(session)
            elif request.reads and reply.status in handshake.BUSY and pauses:
                time.sleep(max(pauses.pop(0), min(reply.retry_after, handshake.LONGEST_PAUSE)))
            elif reply.status == 404 and not reply.from_jenkins and not doubted:
                # A proxy's 404 while Jenkins is away must not pass for "absent": see it up first.
                doubted = True
                self._renew(session)
                if not request.reads:
                    return reply
            elif may_renew and request.reads and reply.status in handshake.DOWN:
                if not self._renew(session):
                    return reply
                renewals += 1
            else:
                return reply

    def _accepted(self, request: _Request, reply: Reply) -> Reply:
        status = reply.status
        if status >= 400:
            raise self._failure(request, reply)
        if status >= 300:
            if not request.reads and reply.confirms_write(self.server):
                return reply
            cause, advice = reply.explain_redirect(self.server)
            if not request.reads and reply.may_follow_write(self.server):
                raise OutcomeUnknown(f"{request} may or may not have been done: {cause}", advice)
            raise Blocked(f"{request} was not done: {cause}", status, advice)
        if not reply.is_page:
            return reply
        # After a write, it may also be a proxy that has followed Jenkins' redirect.
        cause = (
            f"{request} was answered with a web page, such as a login form, in place of "
            "Jenkins' answer"
        )
        advice = "let API requests pass any proxy or single sign-on"
        raise Blocked(cause, status, advice) if request.reads else OutcomeUnknown(cause, advice)

    def _failure(self, request: _Request, reply: Reply) -> ControllerError:
        status = reply.status
        if status == 404:
            return _NotFound(f"{request}: not found, or this login may not see it", 404)
        if status == 413:
            return Blocked(
                f"{request} failed with 413: its {len(request.body or b''):,} bytes are too many "
                "for the proxy in front of Jenkins",
                status,
                "raise its limit (nginx: client_max_body_size)",
            )
        if status < 500 and status not in (408, 429) and not reply.is_jenkins_refusal:
            if status == 400:
                return Refused(f"{request} failed with 400", status)
            return Blocked(
                f"{request} was refused with {status} by a proxy or firewall in front of Jenkins",
                status,
                "let it through there",
            )
        if status == 401:
            return self._handshake.refused_login(reply)
        if status == 403 and self.connection.has_login and reply.was_anonymous:
            cause, advice = self._handshake.login_not_seen()
            return Blocked(f"{request}: {cause}", status, advice)
        if status == 403 and not reply.wants_crumb:
            who = f"'{self.connection.username}'" if self.connection.has_login else "anonymous"
            needed = reply.missing_permission
            lack = f"is missing the {needed} permission" if needed else "is not allowed to do this"
            return Forbidden(f"{request}: {who} {lack}", status, "grant it, or use another login")
        if status > 501 and not request.reads and not reply.is_starting:
            return _unknown(request, f"a gateway answered {status}")
        failed = f"{request} failed with {status}"
        if status == 403:
            advice = (
                "let cookies through any proxy, and the crumb's header too, or use an API token"
            )
            return Refused(f"{failed}: Jenkins rejects every CSRF crumb", status, advice)
        if status == 429:
            return Refused(f"{failed}: too many requests", status, "lower --parallel")
        return Refused(f"{failed}: {reply.reason}" if reply.reason else failed, status)


def _unknown(request: _Request, cause: str) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"{request} was sent, but {cause}, so it may or may not have been done", "run again"
    )
