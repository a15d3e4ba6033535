"""Starting builds, the queue, and results."""

from __future__ import annotations

from functools import partial
from typing import Any

from jenkins_cm.sandbox.model.builds import is_running
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.items import PIPELINE, Item
from jenkins_cm.sandbox.web.messages import Refusal, Response, plain
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, item_path, route
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import class_name

_PROPERTY = "hudson.model.ParametersDefinitionProperty"
_COLOURS = {"SUCCESS": "blue", "UNSTABLE": "yellow", "FAILURE": "red", "ABORTED": "aborted"}
_PERMALINKS = {
    "lastBuild": (None, *_COLOURS),
    "lastCompletedBuild": tuple(_COLOURS),
    "lastFailedBuild": ("FAILURE",),
    "lastSuccessfulBuild": ("SUCCESS", "UNSTABLE"),
}


def _definitions(item: Item) -> list[Node]:
    return item.config().all(f"properties/{_PROPERTY}/parameterDefinitions/*")


def _choices(definition: Node) -> list[str]:
    return [each.text or "" for each in definition.walk() if each.tag == "string"]


def _result(build: dict[str, Any]) -> str | None:
    return None if is_running(build) else str(build["result"])


def _find_build(item: Item, key: str) -> dict[str, Any] | None:
    for build in item.record.builds[::-1]:
        if key == str(build["number"]) or _result(build) in _PERMALINKS.get(key, ()):
            return build
    return None


def _actions(parameters: dict[str, Any]) -> list[Bean]:
    values = []
    for name, value in parameters.items():
        kind = {bool: "Boolean", str: "String"}.get(type(value), "Password")
        shown = {"name": name} if kind == "Password" else {"name": name, "value": value}
        values.append(Bean(f"hudson.model.{kind}ParameterValue", shown))
    actions = [Bean("hudson.model.ParametersAction", {"parameters": values})] if values else []
    return [*actions, Bean("hudson.model.CauseAction", {})]


def _build_bean(call: Call, item: Item, key: str) -> Bean | None:
    build = _find_build(item, key)
    return None if build is None else _describe_build(call, item, build)


def _describe_build(call: Call, item: Item, build: dict[str, Any]) -> Bean:
    run = item.java_class.replace("Project", "Build").replace("WorkflowJob", "WorkflowRun")
    return Bean(
        run,
        {
            "actions": _actions(build["parameters"]),
            "building": is_running(build),
            "id": str(build["number"]),
            "inProgress": is_running(build),
            "number": build["number"],
            "queueId": build["queue_id"],
            "result": _result(build),
            "timestamp": int(build["started"] * 1000),
            "url": f"{call.base}{item_path(item)}/{build['number']}/",
        },
        brief=("number", "url"),
    )


def executors(call: Call, *, one_off: bool) -> list[Bean]:
    """The busy ones of the built-in node. A pipeline has one of its own for all of its run."""
    return [
        Bean(
            None,
            {
                "currentExecutable": _describe_build(call, item, build)
                if call.may("Job/Read", item)
                else None,
                "idle": False,
            },
        )
        for item in call.jenkins.items.by_id.values()
        for build in filter(is_running, item.record.builds)
        if (item.java_class == PIPELINE) == one_off
    ]


def _queue_bean(call: Call, entry: dict[str, Any]) -> Bean:
    item = call.jenkins.items.by_id.get(entry["item"])
    waiting = entry in call.jenkins.queue.waiting
    properties = {
        "actions": _actions(entry["parameters"]),
        "id": entry["id"],
        "task": item
        and Bean(item.java_class, {"name": item.name, "url": f"{call.base}{item_path(item)}/"}),
        "url": f"queue/item/{entry['id']}/",
        "why": call.jenkins.queue.why(entry) if waiting else None,
    }
    if waiting:
        return Bean("hudson.model.Queue$WaitingItem", properties)
    build = item and _build_bean(call, item, str(entry.get("number")))
    fate = {"cancelled": "cancelled" in entry, "executable": build}
    return Bean("hudson.model.Queue$LeftItem", properties | fate)


def _property_beans(item: Item) -> list[Bean]:
    beans = []
    for definition in _definitions(item):
        kind = definition.tag.rpartition(".")[2]
        shown: dict[str, Any] = {
            "description": definition.value("description"),
            "name": definition.value("name"),
            "type": kind,
        }
        if kind == "ChoiceParameterDefinition":
            shown["choices"] = _choices(definition)
        beans.append(Bean(definition.tag, shown))
    return [
        Bean(class_name(each.tag), {"parameterDefinitions": beans} if each.tag == _PROPERTY else {})
        for each in item.config().all("properties/*")
    ]


def job_properties(call: Call, item: Item) -> dict[str, Any]:
    """What `api/json` says of a job and not of a folder."""
    builds = item.record.builds
    queued = [entry for entry in call.jenkins.queue.waiting if entry["item"] == item.id]
    colour = _COLOURS[builds[-1]["result"]] if builds else "notbuilt"
    return {
        "buildable": not item.disabled,
        "builds": lambda: [_describe_build(call, item, build) for build in builds[:-101:-1]],
        "color": "disabled" if item.disabled else colour,
        "firstBuild": lambda: _describe_build(call, item, builds[0]) if builds else None,
        "inQueue": bool(queued),
        **{key: partial(_build_bean, call, item, key) for key in _PERMALINKS},
        "nextBuildNumber": item.record.next_build,
        "property": lambda: _property_beans(item),
        "queueItem": lambda: _queue_bean(call, queued[0]) if queued else None,
        "disabled": item.disabled,
    }


def _require_buildable(call: Call) -> None:
    call.require("Job/Build")
    if call.item.disabled:
        raise Refusal(500 if call.item.is_group else 409, f"{call.item.full_name} is not buildable")


def _schedule(call: Call, parameters: dict[str, Any]) -> Response:
    id = call.jenkins.queue.schedule(call.item, parameters)
    return Response(201, headers={"Location": f"{call.base}/queue/item/{id}/"})


@route("POST", "{item}/build")
def build(call: Call) -> Response:
    if call.item.is_group and not call.item.has_field("disabled"):
        raise Refusal(404)
    _require_buildable(call)
    if call.item.is_group:
        return call.redirect(f"{item_path(call.item)}/")  # A scan, which finds no branches here.
    if _definitions(call.item):
        raise Refusal(400, "Nothing is submitted", by_container=True)
    return _schedule(call, {})


@route("POST", "{item}/buildWithParameters")
def build_with_parameters(call: Call) -> Response:
    if call.item.is_group:
        raise Refusal(404)
    _require_buildable(call)
    if not (definitions := _definitions(call.item)):
        raise Refusal(400, "This build is not parameterized", by_container=True)
    values: dict[str, Any] = {}
    for definition in definitions:
        name, choices = definition.value("name") or "", _choices(definition)
        default = choices[0] if choices else definition.value("defaultValue") or ""
        value = values[name] = call.request.parameters.get(name, default)
        if choices and value not in choices:
            raise JavaException("java.lang.IllegalArgumentException", f"Illegal choice for {name}")
        if "Boolean" in definition.tag:
            values[name] = value.lower() == "true"
        elif "Password" in definition.tag:
            values[name] = None
    return _schedule(call, values)


def _named_build(call: Call) -> dict[str, Any]:
    if (found := _find_build(call.item, call.names["build"])) is None:
        raise Refusal(404)
    return found


@route("GET", "{item}/{build}/api/json")
def build_summary(call: Call) -> Bean:
    return _describe_build(call, call.item, _named_build(call))


@route("POST", "{item}/{build}/stop")
def stop(call: Call) -> Response:
    call.require("Job/Cancel")
    if is_running(found := _named_build(call)):
        found |= {"seconds": 0, "result": "ABORTED"}
        call.item.store()
    return call.redirect(f"{item_path(call.item)}/{found['number']}/")


@route("GET", "{item}/{build}/consoleText")
def console(call: Call) -> Response:
    result = _result(_named_build(call))
    ending = f"Finished: {result}\n" if result else ""
    return plain(f"Started\nThe sandbox runs no build steps.\n{ending}")


@route("GET", "/queue/api/json")
def queue(call: Call) -> Bean:
    waiting = [_queue_bean(call, entry) for entry in call.jenkins.queue.waiting]
    return Bean("hudson.model.Queue", {"items": waiting})


def _entry(call: Call, id: str) -> dict[str, Any]:
    entry = call.jenkins.queue.get(int(id)) if id.isdecimal() else None
    if entry is None:
        raise Refusal(404)
    return entry


@route("GET", "/queue/item/{id}/api/json")
def queue_item(call: Call) -> Bean:
    return _queue_bean(call, _entry(call, call.names["id"]))


@route("POST", "/queue/cancelItem")
def cancel(call: Call) -> Response:
    entry = _entry(call, call.request.parameters.get("id", ""))
    call.require("Job/Cancel", call.jenkins.items.by_id.get(entry["item"]))
    if entry not in call.jenkins.queue.waiting:
        raise Refusal(422, "The item cannot be cancelled")
    call.jenkins.queue.cancel(entry)
    return Response(204)
