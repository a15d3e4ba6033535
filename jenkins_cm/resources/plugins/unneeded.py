"""The plugins that no entry declares, and that nothing on the controller is seen to use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from lxml import etree

from jenkins_cm import config_xml
from jenkins_cm.controller import Call
from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.security.user_properties import property_plugins
from jenkins_cm.resources.system import core
from jenkins_cm.resources.turn import Turn

_NAMED = re.compile(r' plugin="([\w.-]+)(?:@[^"]*)?"')
_CLASS_TAG = re.compile(r"<([a-z]+\.[\w.-]+)>", re.ASCII)
_NEEDED_BY_ENTRIES = {"job_dsl": "job-dsl", "credentials": "credentials"}
_NEEDED_BY_USERS = {"email": "mailer", "public_keys": "sshd"}


def unneeded(turn: Turn, installed: InstalledPlugins, kept: Iterable[str]) -> list[str]:
    """Each before those that it depends on. `kept` stay whatever uses them."""
    order = (
        one for name in sorted(installed.archives) for one in installed.with_dependencies(name)
    )
    left = _without(list(dict.fromkeys(order))[::-1], installed, kept)
    return _without(left, installed, _in_use(turn)) if left else []


def _without(names: list[str], installed: InstalledPlugins, roots: Iterable[str]) -> list[str]:
    needed = {one for root in set(roots) for one in installed.with_dependencies(root, implied=True)}
    return [name for name in names if name not in needed]


def _in_use(turn: Turn) -> Iterator[str]:
    overview = turn.jenkins.require_administer("listing plugins")
    yield from overview.security_needs
    yield from ["configuration-as-code"] * bool(overview.casc)
    yield from (plugin for family, plugin in _NEEDED_BY_ENTRIES.items() if turn.declared(family))
    kinds: set[str] = set()
    for user in turn.declared("user"):
        yield from (plugin for key, plugin in _NEEDED_BY_USERS.items() if key in user.values)
        if isinstance(properties := user.values.get("properties"), Mapping):
            kinds.update(properties)
    yield from property_plugins(turn.jenkins.bridge, sorted(kinds))
    # Jenkins names the plugin of each class that it saves, unless the class writes its own XML.
    unnamed: set[str] = set()
    for xml in _saved_xml(turn):
        yield from _NAMED.findall(xml)
        unnamed.update(_CLASS_TAG.findall(xml))
    for tag in unnamed:
        yield from config_xml.needed_plugins(etree.Element(tag))


def _saved_xml(turn: Turn) -> Iterator[str]:
    bridge = turn.jenkins.bridge
    targets = [
        core.JENKINS,
        *(core.target(each.name, each.text("section")) for each in turn.declared("setting")),
        *(f"node:{each['name']}" for each in bridge.call("list", kind="nodes")),
    ]
    store, *answers = bridge.batch([Call("read", target=one) for one in ("store:", *targets)])
    for answer in [store] * ("<id>" in str(store.ok)) + answers:
        yield answer.ok["xml"] if answer.ok else ""
    for _, item in bridge.items([each.name for each in bridge.all_items()]):
        yield (item and item.xml) or ""
