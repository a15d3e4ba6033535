"""Tells a command and a webhook of events, on a thread of its own so that no cycle waits."""

from __future__ import annotations

import html
import json
import queue
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import requests

from jenkins_cm import process
from jenkins_cm.printable import printable_lines
from jenkins_cm.report.result import JSON_VERSION
from jenkins_cm.watch import journal
from jenkins_cm.watch.events import Event
from jenkins_cm.watch.settings import Settings

TIMEOUT = 30.0
_MOST_WAITING = 1_000
_MOST_RESOURCES = 100
_LONGEST_TEXT = 2_000
_PARTING_SECONDS = 5.0


class Hooks:
    """Each event is offered once. A failure is logged and counted, and stops nothing."""

    def __init__(self, settings: Settings, scrub: Callable[[str], str]) -> None:
        self._settings, self._scrub = settings, scrub
        self._waiting: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="hooks", daemon=True)
        self.failures = 0

    def tell(self, event: Event) -> None:
        if not (self._settings.hook or self._settings.webhook):
            return
        if self._waiting.qsize() >= _MOST_WAITING:
            self._failed(event.name, "too many events are waiting")
            return
        if self._thread.ident is None:
            self._thread.start()
        self._waiting.put(_document(event, self._settings.noop))

    def close(self) -> None:
        if self._thread.ident is not None:
            self._waiting.put(None)
            self._thread.join(_PARTING_SECONDS)

    def _work(self) -> None:
        while (document := self._waiting.get()) is not None:
            for target, send in ((self._settings.hook, _run), (self._settings.webhook, _post)):
                try:
                    fault = send(target, document) if target else None
                except Exception as error:
                    # Its text would quote the webhook's URL, which is a secret.
                    fault = type(error).__name__
                if fault:
                    self._failed(document["event"], self._scrub(fault))

    def _failed(self, name: str, reason: str) -> None:
        self.failures += 1
        journal.write("warning", "hook_failed", f"A hook failed for the event '{name}': {reason}")


def _document(event: Event, noop: bool) -> dict[str, Any]:
    """The paths of the changes, without their values: this leaves the machine."""
    resources = [
        {
            "ref": resource.ref,
            "status": resource.status,
            "action": resource.action,
            "message": resource.message and resource.message[:_LONGEST_TEXT],
            "paths": [change.path for change in resource.changes[:_MOST_RESOURCES]],
        }
        for resource in event.resources[:_MOST_RESOURCES]
    ]
    return {
        "version": JSON_VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "event": event.name,
        "controller": event.controller,
        "noop": noop,
        # Slack shows `text`, and would obey a <!channel> in it.
        "text": html.escape(printable_lines(event.text[:_LONGEST_TEXT]), quote=False),
        "count": len(event.resources),
        "resources": resources,
    }


def _run(command: str, document: dict[str, Any]) -> str | None:
    environment = {
        "JENKINS_CM_EVENT": document["event"],
        "JENKINS_CM_CONTROLLER": document["controller"] or "",
        "JENKINS_API_TOKEN": None,
        "JENKINS_CM_WEBHOOK": None,
    }
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(document).encode() + b"\n")
        given.seek(0)
        finished = process.run(["/bin/sh", "-c", command], Path(), environment, TIMEOUT, given)
    if finished.timed_out:
        return f"the command timed out after {TIMEOUT:g} s"
    said = process.last_lines(finished.stderr, 1)
    return f"exit status {finished.rc}{said and ': '}{said}" if finished.rc else None


def _post(url: str, document: dict[str, Any]) -> str | None:
    with requests.post(
        url, json=document, timeout=TIMEOUT, allow_redirects=False, stream=True
    ) as answer:
        return None if answer.status_code < 300 else f"the webhook answered {answer.status_code}"
