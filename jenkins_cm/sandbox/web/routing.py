"""The table of routes, and what a route is given."""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote, unquote

from jenkins_cm.sandbox import routes
from jenkins_cm.sandbox.model.authorization import Login, is_allowed
from jenkins_cm.sandbox.model.items import Item
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.web.messages import Refusal, Request, Response
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.xstream.markup import Node, parse


class Denied(Exception):
    """The login lacks the permission that is the exception's text."""


@dataclass(slots=True)
class Call:
    jenkins: Jenkins
    request: Request
    login: Login
    prefix: str
    session: str
    item: Item
    """What the leading `/job/NAME` steps of the path lead to; with none, the root."""
    names: dict[str, str]
    """The values of the route's `{placeholders}`."""

    @property
    def base(self) -> str:
        return f"http://{self.request.headers.get('host', 'localhost')}{self.prefix}"

    def may(self, permission: str, item: Item | None = None) -> bool:
        return is_allowed(self.jenkins, self.login, permission, item or self.item)

    def require(self, permission: str, item: Item | None = None) -> None:
        if not self.may(permission, item):
            raise Denied(permission)

    def posted(self) -> Node:
        return parse(self.request.text)

    def redirect(self, path: str) -> Response:
        return Response(302, headers={"Location": self.prefix + path})


def step(name: str) -> str:
    """A name as Jenkins spells it in a URL."""
    return quote(name, safe="!$&'()*,=@")


def item_path(item: Item) -> str:
    return "".join(f"/job/{step(each.name)}" for each in item.lineage)


Handler = Callable[[Call], Response | Bean]
Writes = Callable[[Jenkins, Request], bool]


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    handler: Handler
    public: bool
    writes: Writes | None


_ROUTES: list[Route] = []


def route(
    method: str, path: str, *, public: bool = False, writes: Writes | None = None
) -> Callable[[Handler], Handler]:
    """Register a handler. A returned `Bean` is answered as `api/json`.

    In `path`, `{item}` stands for one or more `/job/NAME` steps, `{parent}` for any number of
    them, and another `{placeholder}` for one step. A `public` route needs no Overall/Read. Every
    POST counts as a write, unless `writes` decides.
    """
    steps = {"item": "(?P<item>(?:/job/[^/]+)+)", "parent": "(?P<item>(?:/job/[^/]+)*)"}
    pattern = re.sub(
        r"\\\{(\w+)\\\}", lambda m: steps.get(m[1], f"(?P<{m[1]}>[^/]+)"), re.escape(path)
    )

    def register(handler: Handler) -> Handler:
        _ROUTES.append(Route(method, re.compile(pattern + "/?"), handler, public, writes))
        return handler

    return register


@cache
def _all_routes() -> list[Route]:
    for module in pkgutil.iter_modules(routes.__path__):
        importlib.import_module(f"{routes.__name__}.{module.name}")
    return _ROUTES


def find_route(request: Request) -> tuple[Route, dict[str, str]] | None:
    """The route for this method, or else for another method at the same path."""
    method = "GET" if request.method == "HEAD" else request.method
    other = None
    for each in _all_routes():
        if match := each.pattern.fullmatch(request.path):
            if each.method == method:
                return each, match.groupdict()
            other = each, match.groupdict()
    return other


def find_item(jenkins: Jenkins, login: Login, steps: str) -> Item:
    """An item that the login may not read does not exist for it."""
    item = jenkins.items.root
    for name in steps.split("/")[2::2]:
        child = item.child(unquote(name))
        if child is None:
            raise Refusal(404)
        if not is_allowed(jenkins, login, "Job/Read", child):
            discoverable = is_allowed(jenkins, login, "Job/Discover", child)
            raise Denied("Job/Read") if discoverable else Refusal(404)
        item = child
    return item
