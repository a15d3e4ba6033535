"""The bridge's calls and answers, as docs/contributing/bridge.md gives them. No I/O."""

from __future__ import annotations

import json
import re
import zlib
from dataclasses import dataclass
from typing import Any

from jenkins_cm.errors import (
    ControllerError,
    NeedsPlugin,
    ResourceError,
    Stale,
    nearest,
    suggestion,
)
from jenkins_cm.secrets import scrub

READING_VERBS = frozenset(
    """hello read items list check_name round_trip build describe get user plugins
    releases update_center variables job_dsl seal unseal saved""".split()  # noqa: SIM905
)
_OPEN, _CLOSE = "<<<jenkins-cm", "jenkins-cm>>>"


class Call:
    """A verb with its arguments, such as `Call("read", target="realm")`. None is left out."""

    __slots__ = ("arguments", "json", "target", "verb")

    def __init__(self, verb: str, /, **arguments: Any) -> None:
        self.verb = verb
        self.target: str | None = (
            f"user:{arguments.get('id')}" if verb.endswith("user") else arguments.get("target")
        )
        """The one thing that it reads or changes, if there is one."""
        self.arguments = {name: value for name, value in arguments.items() if value is not None}
        whole = {"verb": verb, **self.arguments}
        self.json = json.dumps(whole, separators=(",", ":"), allow_nan=False)

    def __repr__(self) -> str:
        return f"<Call {self.verb}>"

    @property
    def reads(self) -> bool:
        return self.verb in READING_VERBS


class BridgeError(ResourceError):
    """One call failed. `kind` is in docs/contributing/bridge.md; `details` is the whole error."""

    def __init__(self, details: dict[str, Any]) -> None:
        self.details = details
        self.key = details.get("name")
        self.kind = str(details.get("kind"))
        message = scrub(str(details.get("message")))
        known = details.get("known")
        if isinstance(known, list) and known:
            names = sorted(map(str, known))
            message += f" (known: {nearest(str(self.key), names)})"
            message += suggestion(str(self.key), names)
        self.note = f"\n{details['note']}" if "note" in details else ""
        """What the sandbox adds about its own limits."""
        super().__init__(message + self.note)


class UnknownClass(BridgeError, NeedsPlugin):
    """A plugin that an earlier resource installs may bring the class."""


class StaleTarget(BridgeError, Stale):
    """A condition in the call's `if_unchanged` did not hold, so the call was not made."""


_ERRORS: dict[str, type[BridgeError]] = {"unknown_class": UnknownClass, "stale": StaleTarget}


@dataclass(frozen=True, slots=True, repr=False)
class Answer:
    """The outcome of one call of a batch."""

    ok: Any = None
    error: dict[str, Any] | None = None

    def value(self) -> Any:
        """What the verb answered, or its `BridgeError`."""
        if self.error is None:
            return self.ok
        raise _ERRORS.get(str(self.error.get("kind")), BridgeError)(self.error)


class Garbled(ControllerError):
    """The script console answered, and not with the bridge's whole answer."""


def parse_answers(text: str, count: int) -> list[Answer]:
    """The console answers 200 even when a script throws, so only the markers tell success."""
    start, end = text.find(_OPEN), text.rfind(_CLOSE)
    if start < 0:
        # Only the exception's class: its message may quote the payload.
        thrown = re.search(r"^[\w.$]{1,200}(Exception|Error)\b", text[:10_000], re.MULTILINE)
        cause = f"it threw {thrown[0]}" if thrown else "it gave no answer"
        raise Garbled(f"the bridge did not run on the controller ({cause})", "see Jenkins' log")
    try:
        entries = json.loads(text[start + len(_OPEN) : end])["answers"] if end > start else None
    except (ValueError, RecursionError, TypeError, KeyError):
        entries = None
    if not (isinstance(entries, list) and len(entries) == count and all(map(_is_answer, entries))):
        raise Garbled("the bridge's answer was cut off or changed on its way", "run again")
    # The loader returns a checksum. XML that was rewritten on its way must not be written back.
    answer = text[start : end + len(_CLOSE) + 1]
    checksum = re.match(r"Result: (\d{1,10})\r?\n", text[start + len(answer) :])
    if checksum and int(checksum[1]) != zlib.crc32(answer.encode()):
        raise Garbled(
            "a proxy in front of Jenkins rewrites the text of its answers",
            "limit that rewriting to HTML pages",
        )
    return [Answer(entry.get("ok"), entry.get("error")) for entry in entries]


def _is_answer(entry: object) -> bool:
    if not isinstance(entry, dict) or len(entry) != 1:
        return False
    return "ok" in entry or isinstance(entry.get("error"), dict)
