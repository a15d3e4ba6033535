"""The plugins that no entry declares, and that nothing on the controller is seen to use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from jenkins_cm.controller import Call
from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.system import core
from jenkins_cm.resources.turn import Turn

_NAMED = re.compile(r' plugin="([\w.-]+)(?:@[^"]*)?"')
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
    """Jenkins names the plugin of each class in the XML that it saves."""
    overview, bridge = turn.jenkins.require_administer("listing plugins"), turn.jenkins.bridge
    yield from overview.security_needs
    yield from ["configuration-as-code"] * bool(overview.casc)
    yield from (plugin for family, plugin in _NEEDED_BY_ENTRIES.items() if turn.declared(family))
    for user in turn.declared("user"):
        yield from (plugin for key, plugin in _NEEDED_BY_USERS.items() if key in user.values)
    targets = [
        core.JENKINS,
        *(core.target(each.name, each.text("section")) for each in turn.declared("setting")),
        *(f"node:{each['name']}" for each in bridge.call("list", kind="nodes")),
    ]
    store, *answers = bridge.batch([Call("read", target=one) for one in ("store:", *targets)])
    for answer in [store] * ("<id>" in str(store.ok)) + answers:
        yield from _NAMED.findall(answer.ok["xml"] if answer.ok else "")
    for _, item in bridge.items([each.name for each in bridge.all_items()]):
        yield from _NAMED.findall((item and item.xml) or "")
