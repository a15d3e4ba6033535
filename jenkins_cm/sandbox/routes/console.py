"""The script console, which answers 200 whatever becomes of the script."""

from __future__ import annotations

from jenkins_cm.sandbox.bridge import protocol
from jenkins_cm.sandbox.bridge.scripts import CANNOT_RUN, registered_outcome
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.web.messages import Request, Response, plain
from jenkins_cm.sandbox.web.routing import Call, route


def _is_bridge(request: Request) -> bool:
    fields = request.parameters
    return "payload" in fields and fields.get("script", "").startswith(protocol.FIRST_LINE)


def _writes(request: Request) -> bool:
    return not _is_bridge(request) or protocol.asks_to_write(request.parameters["payload"])


@route("POST", "/scriptText", writes=_writes)
def script_text(call: Call) -> Response:
    call.require(ADMINISTER)
    fields = call.request.parameters
    if _is_bridge(call.request):
        return plain(protocol.answer(call.jenkins, call.login, fields["payload"]))
    outcome = registered_outcome(call.jenkins, fields.get("script", ""), fields)
    if outcome is None:
        return plain(f"java.lang.UnsupportedOperationException: {CANNOT_RUN}\n")
    if outcome["error"]:
        return plain(f"{outcome['output']}{outcome['error']}\n\tat Script1.run(Script1.groovy:1)\n")
    result = "" if outcome["result"] is None else f"Result: {outcome['result']}\n"
    return plain(outcome["output"] + result)
