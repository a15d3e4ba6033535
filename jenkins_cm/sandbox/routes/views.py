"""Views, of the controller and of folders."""

from __future__ import annotations

from jenkins_cm.sandbox.model.views import Views
from jenkins_cm.sandbox.routes.items import may_read, require_xml, view_bean
from jenkins_cm.sandbox.web.messages import Refusal, Response, xml
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, Denied, item_path, route
from jenkins_cm.sandbox.xstream.markup import Node, document


def _views(call: Call) -> Views:
    if not call.item.is_group:
        raise Refusal(404)
    return Views(call.jenkins, call.item)


def _view(call: Call, permission: str | None = None) -> Node:
    if (view := _views(call).get(call.names["view"])) is None:
        raise Refusal(404)
    if permission:
        call.require(permission)
    return call.jenkins.load(view)


@route("POST", "{parent}/createView")
def create(call: Call) -> Response:
    views = _views(call)
    call.require("View/Create")
    require_xml(call)
    views.create(call.request.query.get("name", ""), call.posted())
    return Response()


@route("GET", "{parent}/view/{view}/api/json")
def summary(call: Call) -> Bean:
    return view_bean(call, call.item, _views(call), _view(call))


@route("GET", "{parent}/view/{view}/config.xml")
def read(call: Call) -> Response:
    view = _view(call)
    if not may_read(call, call.item, _views(call), view):
        raise Denied("View/Read")
    return xml(document(view))


@route("POST", "{parent}/view/{view}/config.xml")
def update(call: Call) -> Response:
    _view(call, "View/Configure")
    _views(call).update(call.names["view"], call.posted())
    return Response()


@route("POST", "{parent}/view/{view}/doDelete")
def delete(call: Call) -> Response:
    _view(call, "View/Delete")
    _views(call).delete(call.names["view"])
    return call.redirect(f"{item_path(call.item)}/")
