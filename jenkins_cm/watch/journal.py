"""The loop's log, as text or as JSON lines."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, TextIO

from jenkins_cm.printable import printable
from jenkins_cm.report.result import JSON_VERSION, ResourceResult, Result
from jenkins_cm.report.text import details

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}

log = logging.getLogger(__name__)


def write(
    level: Literal["info", "warning", "error"], event: str, text: str, /, **fields: Any
) -> None:
    log.log(_LEVELS[level], "%s", text, extra={"event": event, "fields": fields})


class Journal:
    """Writes what each cycle did, and of what it only found, what is new."""

    def __init__(self) -> None:
        self._said: set[int] = set()

    def result(self, result: Result, down: set[str]) -> None:
        before, self._said = self._said, set()

        def is_new(*facts: object) -> bool:
            self._said.add(mark := hash(repr(facts)))
            return mark not in before

        for resource in result.resources:
            wrote = resource.status == "changed" and not result.planned
            failed = resource.status == "failed" and resource.controller not in down
            notable = failed or resource.differs or resource.warnings
            if wrote or (notable and is_new(resource.to_json())):
                _resource(resource, result.planned, several=len(result.controllers) > 1)
        for text in filter(is_new, result.warnings):
            write("warning", "warning", text)


def _resource(resource: ResourceResult, planned: bool, several: bool) -> None:
    word: str = resource.status
    if resource.differs:
        word = f"needs {resource.action}" if planned or resource.noop else f"{resource.action} done"
    name = resource.ref + (f" on {resource.controller}" if several else "")
    failed = resource.status == "failed"
    log.log(
        logging.ERROR if failed else logging.WARNING if resource.warnings else logging.INFO,
        "%s: %s",
        name,
        word,
        extra={"event": "resource", "fields": resource.to_json(), "below": list(details(resource))},
    )


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        level, text = record.levelname.lower(), record.getMessage()
        if self._as_json:
            head = {"version": JSON_VERSION, "time": moment, "level": level}
            event, fields = getattr(record, "event", "log"), getattr(record, "fields", {})
            return json.dumps({**head, "event": event, "text": text, **fields})
        lines = [*text.split("\n"), *getattr(record, "below", ())]
        return f"{moment} {level:<7} " + "\n    ".join(map(printable, lines))


@contextmanager
def logging_to(stream: TextIO, *, as_json: bool) -> Iterator[None]:
    """All that jenkins-cm logs goes there, so that no line of a JSON log is plain text."""
    logger, handler = logging.getLogger("jenkins_cm"), logging.StreamHandler(stream)
    handler.setFormatter(_Formatter(as_json))
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
