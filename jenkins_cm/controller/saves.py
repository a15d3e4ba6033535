"""What a controller has saved since it was last asked."""

from __future__ import annotations

from jenkins_cm.controller.bridge import Bridge

_NO_SETTINGS = ("queue.xml", "org.jenkinsci.plugins.workflow.flow.FlowExecutionList.xml")
"""Builds keep rewriting these."""


class Saves:
    """It holds the stamps, so it outlasts a connection, and a restart of Jenkins."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._stamps: dict[str, dict[str, str]] = {}

    def since_last(self, bridge: Bridge) -> set[str]:
        """What is new, changed or gone, such as `item:Folder/job`. The first time, that is all."""
        moved: set[str] = set()
        for kind, now in bridge.call("saved", known=self._digests, ignore=_NO_SETTINGS).items():
            differing = self._stamps.get(kind, {}).items() ^ now["stamps"].items()
            moved.update(f"{kind}:{name}" for name, _ in differing)
            self._digests[kind], self._stamps[kind] = now["digest"], now["stamps"]
        return moved
