"""One request for a build, followed through the queue to its result."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from jenkins_cm.controller import Rest, routes
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.folders import paths

SEARCH_SECONDS = 2.0
"""How long a request whose answer was lost is given to show in the queue."""
_LONGEST_PAUSE = 2.0
_ACTIONS = "actions[parameters[name,value],causes[userId]]"
_RECENT = "{0,50}"


@dataclass(slots=True)
class Launch:
    rest: Rest
    path: str
    parameters: dict[str, str] | None = field(repr=False)
    scan: bool = False
    queue_id: int | None = None

    def start(self) -> None:
        if self.scan:
            self.rest.start_build(self.path)  # A second scan would do no harm.
            return
        # A request joins an equal one that waits, so only builds that have begun are ruled out.
        earlier = {build.get("queueId") for build in self._builds()}
        try:
            self.queue_id = self.rest.start_build(self.path, self.parameters)
        except OutcomeUnknown:
            self.queue_id = self._search(earlier)
            if self.queue_id is None:
                raise
        if self.queue_id is None:
            raise ResourceError("Jenkins did not queue the build; a plugin may have vetoed it")

    def result(self, timeout: float) -> tuple[int, str]:
        """The build's number and result, once it has ended."""
        assert self.queue_id is not None
        number, state = None, ""
        for _ in _ticks(timeout):
            if number is None:
                number, state = self._number(self.queue_id)
            if number is not None:
                build = self.rest.build(self.path, number)
                if build is None:
                    raise ResourceError(f"build #{number} was deleted before its result was read")
                # A pipeline may set its result long before it ends.
                if build.get("result") and not build.get("building"):
                    return number, build["result"]
                state = f"build #{number} is still running"
        raise ResourceError(f"after {timeout:g} s {state}; it was not stopped. Raise 'timeout'")

    def _number(self, queue_id: int) -> tuple[int | None, str]:
        item = self.rest.queue_item(queue_id)
        if item is None:
            # The queue forgets what left it, after five minutes or a restart.
            for build in self._builds():
                if build.get("queueId") == queue_id:
                    return build["number"], ""
        if item is None or item.get("cancelled"):
            raise ResourceError("the build was taken out of the queue before it started")
        why = item.get("why") or "about to start"
        return (item.get("executable") or {}).get("number"), f"the build is still queued ({why})"

    def _builds(self) -> list[dict[str, Any]]:
        tree = f"builds[number,queueId,{_ACTIONS}]{_RECENT}"
        return (self.rest.get_json(routes.item(self.path), tree) or {}).get("builds") or []

    def _search(self, earlier: set[int | None]) -> int | None:
        """The queue id of what our request made, if it arrived."""
        for _ in _ticks(SEARCH_SECONDS):
            queue = self.rest.get_json("queue/", f"items[id,task[url],{_ACTIONS}]") or {}
            for item in queue.get("items") or ():
                if self._is_this_job(item.get("task") or {}) and self._could_be_ours(item):
                    return int(item["id"])
            for build in self._builds():
                if build.get("queueId") not in earlier and self._could_be_ours(build):
                    return int(build["queueId"])
        return None

    def _is_this_job(self, task: dict[str, Any]) -> bool:
        """Jenkins' idea of its own address may differ from ours, so only the steps are compared."""
        _, _, steps = urlsplit(task.get("url") or "").path.partition("/job/")
        names = [paths.key(unquote(name)) for name in steps.strip("/").split("/")[::2]]
        return names == paths.key(self.path).split("/")

    def _could_be_ours(self, item: dict[str, Any]) -> bool:
        """Not a timer's or a commit's, and with our values. Jenkins shows none for a password."""
        actions = [action for action in item.get("actions") or () if action]
        causes = [cause for action in actions for cause in action.get("causes") or ()]
        if causes and not any("userId" in cause for cause in causes):
            return False
        sent = self.parameters or {}
        return all(
            _same(sent[found["name"]], found["value"])
            for action in actions
            for found in action.get("parameters") or ()
            if found.get("name") in sent and found.get("value") is not None
        )


def _same(sent: str, shown: object) -> bool:
    return sent.strip() == (str(shown).lower() if isinstance(shown, bool) else str(shown).strip())


def _ticks(seconds: float) -> Iterator[None]:
    """At once, then at growing intervals, and a last time when the seconds are up."""
    deadline, pause = time.monotonic() + seconds, 0.05
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, _LONGEST_PAUSE)
        yield
