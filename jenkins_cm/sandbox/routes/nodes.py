"""Agents. None ever connects."""

from __future__ import annotations

import hmac
import json
import time

from jenkins_cm.sandbox.model.failures import Failure, JavaException
from jenkins_cm.sandbox.model.items import good_name
from jenkins_cm.sandbox.model.plugins import version_key
from jenkins_cm.sandbox.routes.builds import executors
from jenkins_cm.sandbox.routes.items import require_xml
from jenkins_cm.sandbox.web.messages import Refusal, Response, xml
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, route, step
from jenkins_cm.sandbox.xstream.markup import Node, document, write

_BUILT_IN = ("(built-in)", "(master)")
_CAUSE = "temporaryOfflineCause"


def _has_computer(node: Node) -> bool:
    """An agent with no executor gets no computer, and so no URL."""
    return node.tag == "hudson" or node.value("numExecutors") != "0"


def _node(call: Call, permission: str | None = None) -> Node:
    node = call.jenkins.nodes.get(call.names["node"])
    if node is None or not _has_computer(node):
        raise Refusal(404)
    if permission:
        call.require(permission)
    return node.copy()


def _computer(call: Call, node: Node) -> Bean:
    is_agent = node.tag != "hudson"
    return Bean(
        "hudson.slaves.SlaveComputer" if is_agent else "hudson.model.Hudson$MasterComputer",
        {
            "assignedLabels": [
                Bean(None, {"name": name})
                for name in sorted(
                    {*(node.value("label") or "").split(), node.value("name") or "built-in"}
                )
            ],
            "description": node.value("description") or "",
            "displayName": node.value("name") or "Built-In Node",
            "executors": lambda: [] if is_agent else executors(call, one_off=False),
            "numExecutors": int(node.value("numExecutors") or 0),
            "offline": is_agent,
            "offlineCauseReason": node.value(f"{_CAUSE}/message") or "",
            "oneOffExecutors": lambda: [] if is_agent else executors(call, one_off=True),
            "temporarilyOffline": node.find(_CAUSE) is not None,
        },
    )


@route("GET", "/computer/api/json")
def summary(call: Call) -> Bean:
    nodes = [call.jenkins.config, *(node for _, node in call.jenkins.nodes.items())]
    return Bean(
        "hudson.model.ComputerSet",
        {"computer": [_computer(call, node) for node in nodes if _has_computer(node)]},
    )


@route("GET", "/computer/{node}/api/json")
def computer(call: Call) -> Bean:
    return _computer(call, call.jenkins.config if call.names["node"] in _BUILT_IN else _node(call))


@route("POST", "/computer/createItem")
def create(call: Call) -> Response:
    call.require("Agent/Create")
    if version_key(call.jenkins.version) < (2, 539):
        raise Failure("No mode given")
    require_xml(call)
    _add(call, call.posted())
    return Response()


@route("POST", "/computer/doCreateItem")
def create_by_form(call: Call) -> Response:
    call.require("Agent/Create")
    try:
        form = json.loads(call.request.parameters["json"])
        form["label"] = form.pop("labelString", "")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal(500) from None
    _add(call, _bound(call.request.query.get("type", ""), form))
    return call.redirect("/computer/.")


def _bound(tag: str, value: object) -> Node:
    """A form's fields, taken to be named as the XML's are."""
    if not isinstance(value, dict):
        return Node(tag, str(value))
    named = {"class": value.pop("stapler-class")} if "stapler-class" in value else {}
    return Node(tag, None, named, [_bound(name, each) for name, each in value.items()])


def _add(call: Call, posted: Node) -> None:
    node = call.jenkins.load(posted, "node")
    name = good_name(call.request.query.get("name") or node.value("name") or "")
    if call.jenkins.nodes.get(name):
        raise Failure(f"Agent called ‘{name}’ already exists")
    node.put(Node("name", name))
    try:
        call.jenkins.nodes.put(name, node)
    except JavaException:
        call.jenkins.nodes.reload(name)  # Unlike its other writes, Jenkins takes this one back.
        raise


@route("GET", "/computer/{node}/config.xml")
def read(call: Call) -> Response:
    if call.names["node"] in _BUILT_IN:
        return Response(400)
    return xml(document(_node(call, "Agent/ExtendedRead")))


@route("POST", "/computer/{node}/config.xml")
def update(call: Call) -> Response:
    if call.names["node"] in _BUILT_IN:
        return Response(400)
    _node(call, "Agent/Configure")
    call.jenkins.replace_node(call.names["node"], call.posted())
    return Response()


@route("GET", "/computer/{node}/jenkins-agent.jnlp")
def launch_file(call: Call) -> Response:
    name = _node(call, "Agent/Connect").value("name") or ""
    secret = hmac.digest(call.jenkins.home.read("key").encode(), name.encode(), "sha256").hex()
    arguments = "".join(write(Node("argument", each)) for each in (secret, name))
    return xml(f"<jnlp><application-desc>{arguments}</application-desc></jnlp>")


@route("POST", "/computer/{node}/toggleOffline")
def toggle_offline(call: Call) -> Response:
    node = _node(call)
    call.require("Agent/Connect" if node.find(_CAUSE) else "Agent/Disconnect")
    if node.remove(_CAUSE) is None:
        node.put(_offline_cause(call.login.name, call.request.parameters.get("offlineMessage")))
    call.jenkins.nodes.put(call.names["node"], node)
    return call.redirect(f"/computer/{step(call.names['node'])}/")


@route("POST", "/computer/{node}/changeOfflineCause")
def change_offline_cause(call: Call) -> Response:
    node = _node(call, "Agent/Disconnect")
    node.put(_offline_cause(call.login.name, call.request.parameters.get("offlineMessage")))
    call.jenkins.nodes.put(call.names["node"], node)
    return call.redirect(f"/computer/{step(call.names['node'])}/")


def _offline_cause(user: str, message: str | None) -> Node:
    arguments = [Node("string", user), Node("string", f" : {message}" if message else "")]
    description = [
        Node("holder", children=[Node("owner", "hudson.slaves.Messages")]),
        Node("key", "SlaveComputer.DisconnectedBy"),
        Node("args", children=arguments),
    ]
    fields = [
        Node("timestamp", str(int(time.time() * 1000))),
        Node("description", children=description),
        Node("userId", user),
        *([Node("message", message)] if message else []),
    ]
    return Node(_CAUSE, None, {"class": "hudson.slaves.OfflineCause$UserCause"}, fields)


@route("POST", "/computer/{node}/doDelete")
def delete(call: Call) -> Response:
    _node(call, "Agent/Delete")
    call.jenkins.nodes.delete(call.names["node"])
    return call.redirect(f"/computer/{step(call.names['node'])}/..")
