"""Jobs and folders."""

from __future__ import annotations

from typing import Any

from jenkins_cm.sandbox.model.failures import Failure
from jenkins_cm.sandbox.model.items import FOLDER, ROOT, Item, good_name
from jenkins_cm.sandbox.model.views import Views, follow
from jenkins_cm.sandbox.routes.builds import job_properties
from jenkins_cm.sandbox.web.messages import Refusal, Response, xml
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, item_path, route, step
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import class_name


def _has_sources(item: Item) -> bool:
    config = item.config()
    return bool(config.all("sources/data/*") or config.all("navigators/*"))


def item_bean(call: Call, item: Item) -> Bean:
    properties: dict[str, Any] = {
        "description": lambda: item.description,
        "displayName": lambda: item.config().value("displayName") or item.name,
        "fullName": item.full_name,
        "name": item.name,
        "url": lambda: f"{call.base}{item_path(item)}/",
    }
    if not item.is_group:
        properties |= job_properties(call, item)
    else:
        properties |= contents(call, item)
        properties["primaryView"] = lambda: view_bean(call, item, *_primary_view(call, item))
        if item.has_field("disabled"):
            properties |= {"buildable": lambda: _has_sources(item) and not item.disabled}
    return Bean(item.java_class, properties, brief=("name", "url", "color"))


def _primary_view(call: Call, group: Item) -> tuple[Views, Node]:
    """A project that works out its own views has stored none."""
    views = Views(call.jenkins, group)
    primary = (each for each in views.all() if views.is_primary(each.value("name") or ""))
    return views, next(primary, Node("hudson.model.AllView", children=[Node("name", "default")]))


def item_beans(call: Call, items: list[Item]) -> list[Bean]:
    return [item_bean(call, item) for item in items if call.may("Job/Read", item)]


def view_bean(call: Call, owner: Item, views: Views, view: Node) -> Bean:
    name = view.value("name") or ""
    path = "" if views.is_primary(name) else f"/view/{step(name)}"
    return Bean(
        class_name(view.tag),
        {
            "description": view.value("description"),
            "jobs": lambda: item_beans(call, views.items_in(view)),
            "name": name,
            "url": f"{call.base}{item_path(owner)}{path}/",
        },
        brief=("name", "url"),
    )


def may_read(call: Call, owner: Item, views: Views, view: Node) -> bool:
    """A view is also open to whoever may configure it, or read one of its items."""
    if call.may("View/Read", owner) or call.may("View/Configure", owner):
        return True
    return any(call.may("Job/Read", item) for item in views.items_in(view))


def contents(call: Call, group: Item) -> dict[str, Any]:
    def views() -> list[Bean]:
        owned = Views(call.jenkins, group)
        return [
            view_bean(call, group, owned, view)
            for view in owned.all()
            if may_read(call, group, owned, view)
        ]

    return {"jobs": lambda: item_beans(call, group.sorted_children()), "views": views}


def require_xml(call: Call) -> None:
    if not call.request.content_type:
        raise Failure("No Content-Type header set")
    if call.request.content_type not in ("application/xml", "text/xml"):
        raise Failure("No mode given")


@route("GET", "{item}/api/json")
def summary(call: Call) -> Bean:
    if "tree" not in call.request.query:
        call.item.list_actions()
    return item_bean(call, call.item)


@route("POST", "{parent}/createItem")
def create(call: Call) -> Response:
    if not call.item.is_group:
        raise Refusal(404)
    call.require("Job/Create")
    if call.item.java_class not in (ROOT, FOLDER):
        raise Refusal(500)
    if "name" not in call.request.query:
        raise Failure("Query parameter 'name' is required")
    require_xml(call)
    call.jenkins.items.create(call.item, call.request.query["name"], call.request.declared_text)
    return Response()


@route("GET", "{item}/config.xml")
def read(call: Call) -> Response:
    call.require("Job/ExtendedRead")
    served = call.item.served_xml
    return xml(
        served if call.may("Job/Configure") else call.jenkins.cipher.redact(served, "********")
    )


@route("POST", "{item}/config.xml")
def update(call: Call) -> Response:
    call.require("Job/Configure")
    call.jenkins.items.update(call.item, call.request.text)
    return Response()


def _edit(call: Call, name: str, value: str) -> None:
    call.require("Job/Configure")
    config = call.item.config()
    if call.item.has_field(name) and config.value(name) != value:
        config.put(Node(name, value))
        call.item.save(config)


@route("POST", "{item}/enable")
@route("POST", "{item}/disable")
def switch(call: Call) -> Response:
    _edit(call, "disabled", str(call.request.path.rstrip("/").endswith("disable")).lower())
    return call.redirect(f"{item_path(call.item)}/")


@route("POST", "{item}/submitDescription")
def describe(call: Call) -> Response:
    description = call.request.parameters.get("description", "")
    if call.item.java_class == FOLDER:
        # A folder's page is that of its primary view, and so is the description on it.
        call.require("View/Configure")
        views, view = _primary_view(call, call.item)
        view.put(Node("description", description))
        views.update(view.value("name") or "", view)
    else:
        _edit(call, "description", description)
        call.item.save(call.item.config())  # Also for the description that it had.
    return call.redirect(f"{item_path(call.item)}/")


def _parent(call: Call) -> Item:
    return call.item.parent or call.jenkins.items.root


@route("POST", "{item}/doDelete")
def delete(call: Call) -> Response:
    for each in (call.item, *call.item.descendants()):
        call.require("Job/Delete", each)
    call.jenkins.items.delete(call.item)
    follow(call.jenkins, _parent(call), call.item.full_name, None)
    return call.redirect(f"{item_path(_parent(call))}/")


@route("POST", "{item}/confirmRename")
@route("POST", "{item}/doRename")
def rename(call: Call) -> Response:
    item, parent = call.item, _parent(call)
    if not call.may("Job/Configure"):
        call.require("Job/Create", parent)
        call.require("Job/Delete")
    old_name, old_path = item.full_name, item_path(item)
    name = good_name(call.request.parameters.get("newName", ""))
    if name == item.name:
        raise Failure("The new name is the same as the current name.")
    if parent.child(name):
        raise Failure(f"The name “{name}” is already in use.")
    call.jenkins.items.relocate(item, parent, name)
    follow(call.jenkins, parent, old_name, item.full_name)
    return call.redirect(f"{old_path}/../{step(name)}")


@route("POST", "{item}/move/move")
def move(call: Call) -> Response:
    if "cloudbees-folder" not in call.jenkins.plugins.active:
        raise Refusal(404)
    call.item.list_actions()
    call.require("Job/Move")
    item, wanted = call.item, call.request.parameters.get("destination", "")
    target = call.jenkins.items.get(wanted)
    if (
        target is None
        or wanted != f"/{target.full_name}"
        or target.java_class not in (ROOT, FOLDER)
        or item in target.lineage
        or target.child(item.name)
        or not call.may("Job/Create", target)
    ):
        # A destination that is not on offer is no error: the form is shown again.
        return call.redirect(f"{item_path(item)}/move/")
    source, old_name = _parent(call), item.full_name
    call.jenkins.items.relocate(item, target, item.name)
    follow(call.jenkins, source, old_name, item.full_name)
    return call.redirect(f"{item_path(item)}/")
