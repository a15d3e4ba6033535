"""Finds the method of python-jenkins for a route, and sends the request itself if there is none.

Used: `get_info`, `get_*_config` and `reconfig_*` for jobs, views and nodes, `enable_job` and
`disable_job`. Its other methods are not:

- Those that create, rename or delete, and all those for credentials, check with further requests.
- `build_job` puts parameters, passwords included, in the URL, and fails on a scan.
- `get_build_info`, `get_queue_item`, `get_plugins` and the listings cannot be told which fields
  to fetch, and the first two raise the same error for "not found" as for a garbled answer.
- `run_script` rewrites the output, and cannot say that its POST only reads.
- It has none to move an item, to restart, or for a credentials domain.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from jenkins_cm.controller import routes
from jenkins_cm.controller.reply import Reply, not_json

if TYPE_CHECKING:
    from jenkins_cm.controller.client import Client

_SLASH_IN_NAME = "%2F"
"""python-jenkins leaves a slash unescaped, and would ask for something else."""


def get_json(client: Client, route: str, query: str) -> dict[str, Any]:
    """`route` ends in a slash, and `query` begins with a question mark."""
    from jenkins import JenkinsException, NotFoundException

    if _SLASH_IN_NAME in route:
        return client.request("GET", f"{route}api/json{query}").json()
    try:
        document = client.get_info(unquote(route).removesuffix("/"), query)
    except NotFoundException:
        raise
    except (JenkinsException, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise not_json(f"{client.server}{route}api/json")
    return document


def get_config(client: Client, route: str) -> str:
    match _owner(route):
        case "item", path:
            return str(client.get_job_config(path))
        case "view", path:
            return str(client.get_view_config(path))
        case "node", name:
            return str(client.get_node_config(name))
    return client.request("GET", route + "config.xml").text


def post_config(client: Client, route: str, xml: str) -> None:
    match _owner(route):
        case "item", path:
            client.reconfig_job(path, _postable(xml))
        case "view", path:
            client.reconfig_view(path, _postable(xml))
        case "node", name:
            client.reconfig_node(name, _postable(xml))
        case _:
            post_xml(client, route + "config.xml", xml)


def post_xml(client: Client, route: str, xml: str) -> Reply:
    return client.request("POST", route, _postable(xml).encode(), "application/xml; charset=UTF-8")


def enable_job(client: Client, route: str, enabled: bool) -> None:
    _, path = _owner(route)
    (client.enable_job if enabled else client.disable_job)(path)


def _owner(route: str) -> tuple[str, str]:
    """The kind and the name of what a route leads to; empty if python-jenkins cannot name it."""
    target = None if _SLASH_IN_NAME in route else routes.target(route + "config.xml")
    kind, _, name = (target or "").partition(":")
    return kind, name


def _postable(xml: str) -> str:
    """Jenkins answers 500 to anything before the XML declaration."""
    return xml.lstrip("\ufeff \t\r\n")
