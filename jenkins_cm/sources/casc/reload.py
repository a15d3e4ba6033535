"""Warns of what the plugin would remove when it next applies its files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from jenkins_cm.controller import BridgeError, Call
from jenkins_cm.resources.agents import cloud
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.credentials import store
from jenkins_cm.resources.turn import Turn

_PERMANENT = "hudson.slaves.DumbSlave"
_KEPT = "<io.jenkins.plugins.casc.core.CascKeepNode"
_READS = {
    "credentials": store.reading(""),
    "node": Call("list", kind="nodes"),
    "view": Call("list", kind="views"),
    "cloud": cloud.ALL,
}


class Reload(Resource):
    """The plugin replaces each of these lists whole, at every reload and start."""

    implicit = labelled = True

    listed: dict[str, list[str]]

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        yield [_READS[family] for family in self.listed]

    def inspect(self, turn: Turn) -> None:
        unlisted = {
            family: sorted(set(_live(turn, family)) - set(listed))
            for family, listed in self.listed.items()
        }
        nodes = unlisted.get("node", [])
        answers = turn.jenkins.bridge.batch([Call("read", target=f"node:{name}") for name in nodes])
        kept = [name for name, one in zip(nodes, answers, strict=True) if _KEPT in str(one.ok)]
        unlisted["node"] = [name for name in nodes if name not in kept]
        lost = [f"{family}:{name}" for family, names in unlisted.items() for name in names]
        if lost:
            turn.warn(
                f"{', '.join(lost)} would be lost at the next reload or restart, since "
                f"Configuration as Code removes what {self.name} does not list. An apply does not "
                "remove it"
            )


def _live(turn: Turn, family: str) -> list[str]:
    with suppress(BridgeError):  # The plugin that has such things may be yet to come.
        answer = turn.jenkins.bridge.ask(_READS[family]) if turn.jenkins.administer else None
        if not answer:
            return []
        if family == "credentials":
            return list(store.contents_of(answer["xml"]).credentials)
        if family == "cloud":
            return list(map(cloud.name_of, answer["values"]["clouds"]))
        return [each["name"] for each in answer if family == "view" or each["class"] == _PERMANENT]
    return []
