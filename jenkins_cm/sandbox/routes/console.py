"""The script console, which answers 200 whatever becomes of the script."""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from jenkins_cm.sandbox.bridge import protocol
from jenkins_cm.sandbox.bridge.scripts import CANNOT_RUN, registered_outcome
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.web.messages import Request, Response, plain
from jenkins_cm.sandbox.web.routing import Call, route

_UPLOAD_LINE = "// jenkins-cm upload 1"


def _payload(jenkins: Jenkins, fields: Mapping[str, str]) -> str | None:
    """An upload is the bridge's source, if any, and then the payload on a line of its own."""
    if "upload" not in fields:
        return fields.get("payload", "")
    text = jenkins.uploads.get(fields["upload"], "")
    return text.rpartition("\n")[2] if str(len(text)) == fields.get("length") else None


def _writes(jenkins: Jenkins, request: Request) -> bool:
    fields = request.parameters
    if fields.get("script", "").startswith(protocol.FIRST_LINE):
        return protocol.asks_to_write(_payload(jenkins, fields) or "")
    return not fields.get("script", "").startswith(_UPLOAD_LINE)


def _store_part(jenkins: Jenkins, fields: Mapping[str, str]) -> Response:
    held = jenkins.uploads.get(fields["upload"], "")
    offset, text = int(fields["offset"]), fields["text"]
    if offset <= len(held):
        jenkins.uploads[fields["upload"]] = held[:offset] + text + held[offset + len(text) :]
    return plain("")


def _run_bridge(call: Call, fields: Mapping[str, str]) -> Response:
    payload = _payload(call.jenkins, fields)
    call.jenkins.uploads.pop(fields.get("upload", ""), None)
    if payload is None:
        return plain("Result: jenkins-cm needs its source\n")
    answer = protocol.answer(call.jenkins, call.login, payload)
    return plain(f"{answer}Result: {zlib.crc32(answer.encode())}\n")


@route("POST", "/scriptText", writes=_writes)
def script_text(call: Call) -> Response:
    call.require(ADMINISTER)
    fields = call.request.parameters
    if fields.get("script", "").startswith(protocol.FIRST_LINE):
        return _run_bridge(call, fields)
    if fields.get("script", "").startswith(_UPLOAD_LINE):
        return _store_part(call.jenkins, fields)
    outcome = registered_outcome(call.jenkins, fields.get("script", ""), fields)
    if outcome is None:
        return plain(f"java.lang.UnsupportedOperationException: {CANNOT_RUN}\n")
    if outcome["error"]:
        return plain(f"{outcome['output']}{outcome['error']}\n\tat Script1.run(Script1.groovy:1)\n")
    result = "" if outcome["result"] is None else f"Result: {outcome['result']}\n"
    return plain(outcome["output"] + result)
