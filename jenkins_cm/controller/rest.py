"""Jenkins' REST API, one request for each method.

A read gives None only when Jenkins itself says "not found". XML is text, sent as UTF-8.
`library` says which requests are python-jenkins' own, and why the others are not.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlencode

from jenkins_cm.controller import library, routes
from jenkins_cm.controller.reply import NotFound, Refused, Reply
from jenkins_cm.errors import ControllerError, OutcomeUnknown

if TYPE_CHECKING:
    from jenkins_cm.controller.client import Client

Fields = Mapping[str, str]
LISTING_DEPTH = 8
"""Levels of folders that one listing request covers."""


class Rest:
    """Paths are full names such as `Folder/job`; a view in a folder is `Folder/View`."""

    def __init__(self, client: Callable[[], Client], on_restart: Callable[[], None]) -> None:
        self._client = client
        self._on_restart = on_restart

    # Any route

    def get(self, route: str, query: Fields | None = None) -> Reply | None:
        try:
            return self._client().request("GET", _with_query(route, query))
        except NotFound:
            return None

    def get_json(self, route: str, tree: str) -> dict[str, Any] | None:
        """The fields that `tree` names, of the object at a route that ends in a slash."""
        try:
            return library.get_json(self._client(), route, _with_query("", {"tree": tree}))
        except NotFound:
            return None

    def get_xml(self, route: str) -> str | None:
        """The `config.xml` of the object at a route. Its secrets are ciphertext."""
        try:
            xml = library.get_config(self._client(), route)
        except NotFound:
            return None
        if not (xml.lstrip().startswith("<") and xml.rstrip().endswith(">")):
            raise ControllerError(
                f"GET /{route}config.xml did not answer with XML",
                "check any proxy in front of Jenkins",
            )
        return xml

    def post(
        self,
        route: str,
        query: Fields | None = None,
        *,
        xml: str | None = None,
        form: Fields | None = None,
    ) -> Reply:
        route = _with_query(route, query)
        if xml is not None:
            return library.post_xml(self._client(), route, xml)
        kind = "application/x-www-form-urlencoded; charset=UTF-8"
        return self._client().request("POST", route, urlencode(form or {}).encode(), kind)

    # Jobs and folders

    def item_xml(self, path: str) -> str | None:
        return self.get_xml(routes.named_item(path))

    def create_item(self, path: str, xml: str) -> None:
        folder, _, name = path.rpartition("/")
        self.post(routes.item(folder) + "createItem", {"name": name}, xml=xml)

    def update_item(self, path: str, xml: str) -> None:
        library.post_config(self._client(), routes.named_item(path), xml)

    def delete_item(self, path: str) -> None:
        self.post(routes.named_item(path) + "doDelete")

    def rename_item(self, path: str, new_name: str) -> None:
        """Rename within the same folder."""
        self.post(routes.named_item(path) + "confirmRename", {"newName": new_name})

    def move_item(self, path: str, folder: str) -> None:
        """Move into another folder, or with "" to the top. Needs the Folders plugin."""
        self.post(routes.named_item(path) + "move/move", {"destination": "/" + folder})

    def enable_item(self, path: str, enabled: bool = True) -> None:
        library.enable_job(self._client(), routes.named_item(path), enabled)

    def children(self, folder: str = "") -> dict[str, str] | None:
        """Name to class of the items directly in a folder; None if there is no such folder."""
        listing = self.get_json(routes.item(folder), "jobs[name]")
        if listing is None:
            return None
        return {child["name"]: child.get("_class", "") for child in listing.get("jobs") or ()}

    def list_items(self, folder: str = "", fields: str = "") -> list[dict[str, Any]]:
        """All that this login sees below a folder, parents first, generated branches included.

        Each has `name` (the full path), `class`, `description`, and `container` if it holds items.
        Given more `fields` of a `tree`, each also has Jenkins' own answer under that key.
        """
        tree, more = "jobs[name]", fields and f"{fields},"
        for _ in range(LISTING_DEPTH):
            tree = f"jobs[name,description,{more}{tree}]"
        listing = self.get_json(routes.item(folder), tree) or {}
        return list(self._flatten(listing, folder, LISTING_DEPTH, fields))

    def _flatten(
        self, parent: dict[str, Any], path: str, depth: int, fields: str
    ) -> Iterator[dict[str, Any]]:
        for child in parent.get("jobs") or ():
            name = f"{path}/{child['name']}" if path else child["name"]
            yield {
                "name": name,
                "class": child.get("_class"),
                "description": child.get("description"),
                "container": "jobs" in child,
            } | ({"fields": child} if fields else {})
            if child.get("jobs"):
                yield from (
                    self._flatten(child, name, depth - 1, fields)
                    if depth > 1
                    else self.list_items(name, fields)
                )

    # Builds

    def start_build(self, path: str, parameters: Fields | None = None) -> int | None:
        """Queue a build and give its queue id, or None for a scan, which has none.

        A job that has parameters needs a mapping here, if only an empty one.
        """
        action = "build" if parameters is None else "buildWithParameters"
        reply = self.post(routes.named_item(path) + action, {"delay": "0sec"}, form=parameters)
        queued = re.search(r"/queue/item/(\d+)/?$", reply.location)
        return int(queued[1]) if queued else None

    def queue_item(self, queue_id: int) -> dict[str, Any] | None:
        """Has `cancelled`, `why`, and once started `executable`. Forgotten five minutes later."""
        return self.get_json(f"queue/item/{queue_id}/", "cancelled,why,executable[number]")

    def build(self, path: str, number: int) -> dict[str, Any] | None:
        route = f"{routes.named_item(path)}{number}/"
        return self.get_json(route, "number,building,result,queueId,url")

    # Views and nodes; the rest is `get_xml`, `replace_config` and `post` at their routes

    def create_view(self, path: str, xml: str) -> None:
        folder, _, name = path.rpartition("/")
        self.post(routes.item(folder) + "createView", {"name": name}, xml=xml)

    def agent_secret(self, name: str) -> str:
        """What an inbound agent connects with. Needs Agent/Connect."""
        reply = self.get(routes.node(name) + "jenkins-agent.jnlp")
        if not (found := reply and re.search(r"<argument>([0-9a-f]{64})</argument>", reply.text)):
            raise ControllerError(f"Jenkins gives no secret for the agent '{name}'")
        return found[1]

    def create_node(self, name: str, xml: str) -> None:
        try:
            self.post("computer/createItem", {"name": name}, xml=xml)
        except Refused as refusal:
            # Not by the version, which a proxy may hide. Any other cause of a 400 will come again.
            if refusal.status != 400:
                raise
            self._create_node_by_form(name, xml)

    def _create_node_by_form(self, name: str, xml: str) -> None:
        """Before 2.539 Jenkins takes no XML for a new node, so a plain one is made and replaced.

        That one has the defaults, so the next run can finish what an interrupted one has begun.
        """
        kind = "hudson.slaves.DumbSlave"
        fields = {
            "remoteFS": "",
            "numExecutors": "1",
            "mode": "NORMAL",
            "labelString": "",
            "launcher": {
                "stapler-class": "hudson.slaves.JNLPLauncher",
                "workDirSettings": {"disabled": "false", "internalDir": "remoting"},
            },
            "retentionStrategy": {"stapler-class": "hudson.slaves.RetentionStrategy$Always"},
        }
        query, route = {"name": name, "type": kind}, routes.node(name)
        self.post("computer/doCreateItem", query, form={"json": json.dumps(fields)})
        try:
            library.post_config(self._client(), route, xml)
        except Refused:
            with suppress(Refused):
                self.post(route + "doDelete")
            raise

    # Credentials: `store` is a folder's path or None, and `domain` None is the global one

    def create_domain(self, store: str | None, xml: str) -> None:
        self.post(routes.store(store) + "createDomain", xml=xml)

    def credentials_xml(self, store: str | None, domain: str | None, identifier: str) -> str | None:
        """Its secrets are redacted."""
        return self.get_xml(routes.credentials(store, domain, identifier))

    def create_credentials(self, store: str | None, domain: str | None, xml: str) -> None:
        self.post(routes.domain(store, domain) + "createCredentials", xml=xml)

    def update_credentials(
        self, store: str | None, domain: str | None, identifier: str, xml: str
    ) -> None:
        self.post(routes.credentials(store, domain, identifier) + "config.xml", xml=xml)

    def delete_credentials(self, store: str | None, domain: str | None, identifier: str) -> None:
        self.post(routes.credentials(store, domain, identifier) + "doDelete")

    # The controller

    def has_plugin_for(self, class_name: str) -> bool:
        """Whether a plugin brings this step, column or the like. Any login may ask for its help."""
        route = f"descriptorByName/{routes.segment(class_name)}/help"
        return "x-plugin-short-name" in self._client().headers_of(route)

    def jobs_on_executors(self) -> list[str]:
        """The path of the job of each build that holds an executor."""
        return [_job_of(work["url"]) for work in self._on_executors(None) if work.get("url")]

    def running_builds(self, node: str | None = None) -> list[tuple[str, int] | None]:
        """Each build's job and number, on one node or on all; None if this login may not see it."""
        return [
            (_job_of(work["url"]), work["number"]) if work.get("url") else None
            for work in self._on_executors(node)
            # A scan has no number, and a build holds its executor for a moment after its end.
            if not work.get("url") or (work.get("number") and work.get("inProgress", True))
        ]

    def _on_executors(self, node: str | None) -> list[dict[str, Any]]:
        work = "[idle,currentExecutable[url,number,inProgress]]"
        tree = f"executors{work},oneOffExecutors{work}"
        if node is None:
            computers = (self.get_json("computer/", f"computer[{tree}]") or {}).get("computer", ())
        else:
            computers = [self.get_json(routes.node(node), tree) or {}]
        return [
            executor.get("currentExecutable") or {}
            for computer in computers
            for executor in (*computer.get("executors", ()), *computer.get("oneOffExecutors", ()))
            if not executor.get("idle")
        ]

    def safe_restart(self, timeout: float | None = None) -> None:
        """Restart once running builds have finished, and return when Jenkins is back.

        `timeout` is for those builds; the start itself has the connection's `startup_timeout`.
        """
        client = self._client()

        def restart() -> OutcomeUnknown | None:
            try:
                self.post("safeRestart")
            except OutcomeUnknown as lost:
                # An idle Jenkins may go down before it has answered. A busy one quiets down.
                if not (self.get_json("", "quietingDown") or {}).get("quietingDown"):
                    return lost
            return None

        try:
            client.await_restart(restart, timeout or client.connection.startup_timeout)
        finally:
            self._on_restart()


def _job_of(url: str) -> str:
    return "/".join(map(unquote, re.findall(r"/job/([^/]+)", url)))


def _with_query(route: str, query: Fields | None) -> str:
    return f"{route}?{urlencode(query, quote_via=quote)}" if query else route
