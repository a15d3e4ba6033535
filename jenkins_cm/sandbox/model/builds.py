"""The queue and the builds. No script is ever run: a result is read off its last line."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING, Any

from jenkins_cm.sandbox.model.approval import unsandboxed_script
from jenkins_cm.sandbox.model.items import PIPELINE, Item
from jenkins_cm.sandbox.xstream.markup import Node

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins

# Long enough that a client's first look finds the build waiting, and its second running.
QUEUE_SECONDS = 0.02
BUILD_SECONDS = 0.02
_REMEMBERED = 1000


def _last_line(script: str) -> str:
    lines = [line.strip() for line in script.splitlines() if line.strip(" \t}")]
    return lines[-1] if lines else ""


def outcome(config: Node) -> str:
    if (script := config.value("definition/script")) is not None:
        if unsandboxed_script(config):
            return "FAILURE"  # It waits for approval, which nobody gives here.
        last = re.search(r"(?:^|[{;]\s*)(error|unstable)\b", _last_line(script))
        return {"error": "FAILURE", "unstable": "UNSTABLE"}[last[1]] if last else "SUCCESS"
    for step in config.all("builders/*"):
        last = re.search(r"(?:^|;\s*)exit ([1-9]\d*)$", _last_line(step.value("command") or ""))
        if last:
            return "UNSTABLE" if step.value("unstableReturn") == last[1] else "FAILURE"
    return "SUCCESS"


def _seconds(config: Node) -> float:
    """A script that ends in `sleep N` takes that long."""
    steps = (step.value("command") for step in config.all("builders/*"))
    lasts = (_last_line(script or "") for script in (config.value("definition/script"), *steps))
    sleeps = (re.fullmatch(r"sleep[ (](\d{1,9})\)?", last) for last in lasts)
    return BUILD_SECONDS + sum(int(found[1]) for found in sleeps if found)


def is_running(build: dict[str, Any]) -> bool:
    return bool(time.time() < build["started"] + build.get("seconds", BUILD_SECONDS))


class Queue:
    """Builds start when a request finds them due, so no thread is needed."""

    def __init__(self, jenkins: Jenkins) -> None:
        self._jenkins = jenkins
        stored = jenkins.home.read("queue") or {"next": 1, "waiting": []}
        self._next: int = stored["next"]
        self.waiting: list[dict[str, Any]] = stored["waiting"]
        self._left: list[dict[str, Any]] = []

    def get(self, id: int) -> dict[str, Any] | None:
        return next((entry for entry in self.waiting + self._left if entry["id"] == id), None)

    def schedule(self, item: Item, parameters: dict[str, Any]) -> int:
        """A request for what is already waiting joins it."""
        for entry in self.waiting:
            if (entry["item"], entry["parameters"]) == (item.id, parameters):
                return int(entry["id"])
        id, self._next = self._next, self._next + 1
        due = time.time() + QUEUE_SECONDS
        self.waiting.append({"id": id, "item": item.id, "parameters": parameters, "due": due})
        self._save()
        return id

    def cancel(self, entry: dict[str, Any]) -> None:
        self._leave(entry, cancelled=True)

    def why(self, entry: dict[str, Any]) -> str | None:
        """What keeps a build waiting. No agent ever connects, so only the built-in node builds."""
        if time.time() < entry["due"]:
            return "In the quiet period"
        if self._jenkins.quieting_down:
            return "Jenkins is about to shut down"
        item, config = self._jenkins.items.by_id[entry["item"]], self._jenkins.config
        if item.java_class == PIPELINE:
            return None
        label = item.config().value("assignedNode")
        if label and label not in ("built-in", *(config.value("label") or "").split()):
            return f"There are no nodes with the label ‘{label}’"
        idle = config.value("numExecutors") != "0"
        return None if idle else "Waiting for next available executor"

    def advance(self) -> None:
        for entry in self.waiting.copy():
            item = self._jenkins.items.by_id.get(entry["item"])
            if item is None or item.disabled:
                self.cancel(entry)
            elif self.why(entry) is None:
                self._start(item, entry)

    def _start(self, item: Item, entry: dict[str, Any]) -> None:
        number = item.record.next_build
        item.record.next_build += 1
        item.record.builds.append(
            {
                "number": number,
                "queue_id": entry["id"],
                "parameters": entry["parameters"],
                "started": entry["due"],
                "seconds": _seconds(item.config()),
                "result": outcome(item.config()),
            }
        )
        item.store()
        item.list_actions()
        self._leave(entry, number=number)

    def _leave(self, entry: dict[str, Any], **fate: object) -> None:
        self.waiting.remove(entry)
        self._left = [*self._left[-_REMEMBERED:], entry | fate]
        self._save()

    def _save(self) -> None:
        self._jenkins.home.write("queue", {"next": self._next, "waiting": self.waiting})
