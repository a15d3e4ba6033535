"""What Jenkins deletes along with an item: builds, branches, credentials and views."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jenkins_cm.config_xml import get_text
from jenkins_cm.controller import Rest, routes
from jenkins_cm.resources.credentials.domain import GLOBAL
from jenkins_cm.resources.credentials.store import contents_of
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.folders.effects import is_computed
from jenkins_cm.resources.folders.enclosing import is_default_view
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.xml.declaration import parse_stored

# Not a count: Jenkins would load every build from disk for it.
_BUILDS = "inQueue,firstBuild[number],lastBuild[number,building]"


def holdings(rest: Rest, root: str, inside: Sequence[str]) -> list[Loss]:
    """For an item, and those items in it that go with it. Nothing comes from an earlier read.

    Keys start below `root`, since a plan sees it before the folders around it are renamed.
    """

    def loss(kind: str, path: str, key: str = "", shown: str = "", active: bool = False) -> Loss:
        return Loss(kind, (path[len(root) :] + key).lstrip("/ "), path + (shown or key), active)

    found = [loss("items", path) for path in inside]
    own = rest.get_json(routes.named_item(root), f"{_BUILDS},jobs[name]{{0,1}}") or {}
    going = {root: own}
    listed = set(inside)
    for item in rest.list_items(root, _BUILDS) if own.get("jobs") else ():
        path, parent = item["name"], going.get(paths.parent(item["name"]))
        if parent is not None and is_computed(parent.get("_class") or ""):
            found.append(loss("repositories" if item["container"] else "branches", path))
        elif path not in listed:
            continue
        going[path] = item["fields"]
    for path, fields in going.items():
        if "jobs" in fields and (xml := rest.item_xml(path)):
            for kind, name, ref in _in_folder(xml, path):
                found.append(replace(loss(kind, path, f"/{name}"), ref=ref))
        if last := _number(fields, "lastBuild"):
            first = _number(fields, "firstBuild")
            shown = f" #{first} to #{last}" if first not in (None, last) else ""
            found.append(replace(loss("builds", path, f" #{last}", shown), lasting=True))
    for path, number in _running(rest, going):
        found.append(loss("running builds", path, f" #{number}", active=True))
    queued = (path for path, fields in going.items() if fields.get("inQueue"))
    return found + [loss("queued builds", path, active=True) for path in queued]


def _number(fields: Mapping[str, Any], build: str) -> int | None:
    number: int | None = (fields.get(build) or {}).get("number")
    return number


def _running(rest: Rest, items: Mapping[str, Mapping[str, Any]]) -> list[tuple[str, int]]:
    """An older build may outlast the newest, and one that is being resumed holds no executor."""
    built = {path: fields["lastBuild"] for path, fields in items.items() if fields.get("lastBuild")}
    found = {(path, last["number"]) for path, last in built.items() if last.get("building")}
    if built:
        found.update(build for build in rest.running_builds() if build and build[0] in built)
    return sorted(found)


def _in_folder(xml: str, path: str) -> Iterator[tuple[str, str, str | None]]:
    """The kind of each loss, its name as shown, and its reference if it can be declared."""
    store = contents_of(xml)
    for name, domains in store.credentials.items():
        for domain in domains:
            shown = name if domain == GLOBAL else f"{name} (domain {domain})"
            yield "credentials", shown, f"credentials:{path}/{name}"
    yield from (("credential domains", name, None) for name in store.domains if name != GLOBAL)
    for view in parse_stored(xml, path).iterfind("folderViews/views/*"):
        name = get_text(view.find("name"))
        if not is_default_view(name, view.tag):
            yield "views", name, f"view:{path}/{name}"
