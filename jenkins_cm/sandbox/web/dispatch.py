"""The filters that a request passes in Jenkins: login, crumb, Overall/Read, then its route."""

from __future__ import annotations

import base64
import re
import time
from urllib.parse import quote, unquote

from jenkins_cm.sandbox.model.authorization import ANONYMOUS, Login, is_allowed
from jenkins_cm.sandbox.model.failures import Failure, JavaException
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.realms import has_realm, log_in
from jenkins_cm.sandbox.web import pages
from jenkins_cm.sandbox.web.messages import Refusal, Request, Response
from jenkins_cm.sandbox.web.remote_api import Bean, as_json
from jenkins_cm.sandbox.web.routing import Call, Denied, find_item, find_route

CRUMB_FIELD = "Jenkins-Crumb"
_COOKIE = "JSESSIONID.5a4db0c5"


def is_write(jenkins: Jenkins | None, request: Request) -> bool:
    if request.method in ("GET", "HEAD"):
        return False
    found = find_route(request)
    return found[0].writes(jenkins, request) if jenkins and found and found[0].writes else True


def respond(jenkins: Jenkins, request: Request, prefix: str) -> Response:
    if time.monotonic() < jenkins.ready_at:
        waiting = pages.page(503, "Starting", "Please wait while Jenkins is getting ready to work")
        return _signed(waiting, jenkins)
    cookie = re.search(rf"{_COOKIE}=(\w+)", request.headers.get("cookie", ""))
    sent = cookie[1] if cookie else None
    session = jenkins.sessions.resume(sent)
    login = ANONYMOUS
    try:
        login = _authenticate(jenkins, request)
        _check_crumb(jenkins, request, login, session)
        response = _route(jenkins, request, login, session, prefix)
    except Denied as denied:
        if login is ANONYMOUS:
            response = pages.login_required(f"{prefix}/login?from={quote(request.path, safe='')}")
        else:
            response = pages.error_page(403, f"{login.name} is missing the {denied} permission")
    except Refusal as refusal:
        show = pages.container_page if refusal.by_container else pages.error_page
        response = show(refusal.status, str(refusal))
        response.headers |= refusal.headers
        if refusal.by_container:
            return response
    except Failure as failure:
        response = pages.error_page(400, str(failure))
        if str(failure).isascii():
            response.headers["X-Error"] = str(failure)
    except JavaException:
        response = pages.error_page(500, "")
    if session != sent and session in jenkins.sessions:
        response.headers["Set-Cookie"] = f"{_COOKIE}={session}; Path={prefix or '/'}; HttpOnly"
    return _signed(response, jenkins)


def _signed(response: Response, jenkins: Jenkins) -> Response:
    """Only pages and `api/json` say which Jenkins this is; XML and redirects do not."""
    if response.headers.get("Content-Type", "").startswith(("text/html", "application/json")):
        response.headers |= {"X-Jenkins": jenkins.version, "X-Jenkins-Session": jenkins.boot_id}
    return response


def _authenticate(jenkins: Jenkins, request: Request) -> Login:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic" or not has_realm(jenkins):
        return ANONYMOUS
    try:
        name, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        name = secret = ""
    if login := log_in(jenkins, name, secret):
        return login
    refusal = Refusal(401, "Unauthorized", by_container=True)
    refusal.headers["WWW-Authenticate"] = 'Basic realm="Jenkins"'
    raise refusal


def _check_crumb(jenkins: Jenkins, request: Request, login: Login, session: str) -> None:
    if request.method != "POST" or login.by_token or request.path == "/j_spring_security_check":
        return
    crumb = request.headers.get(CRUMB_FIELD.lower()) or request.parameters.get(CRUMB_FIELD)
    if crumb != jenkins.sessions.crumb(session, login.name):
        raise Refusal(403, "No valid crumb was included in the request", by_container=True)


def _route(jenkins: Jenkins, request: Request, login: Login, session: str, prefix: str) -> Response:
    found = find_route(request)
    public = found is not None and found[0].public
    if not public and not is_allowed(jenkins, login, "Overall/Read", jenkins.items.root):
        raise Denied("Overall/Read")
    if found is None:
        raise Refusal(404)
    route, steps = found
    jenkins.queue.advance()
    item = find_item(jenkins, login, steps.pop("item", ""))
    if route.method == "POST" and request.method != "POST":
        raise Refusal(405, "This URL requires POST")
    names = {key: unquote(value) for key, value in steps.items()}
    answer = route.handler(Call(jenkins, request, login, prefix, session, item, names))
    return as_json(answer, request) if isinstance(answer, Bean) else answer
