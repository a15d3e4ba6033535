"""Users' own Groovy. The sandbox runs none, and gives the answers that Python code registered."""

from __future__ import annotations

from typing import Any

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.model.jenkins import Jenkins

CANNOT_RUN = "the sandbox cannot run Groovy; try this script on a real controller"


def registered_outcome(jenkins: Jenkins, script: str, arguments: Any) -> Json | None:
    """The answer for the longest registered piece of text that the script holds."""
    piece = max((each for each in jenkins.scripts if each in script), key=len, default=None)
    if piece is None:
        return None
    answer = jenkins.scripts[piece]
    try:
        given = answer(arguments) if callable(answer) else answer
    except Exception as error:
        given = {"error": f"java.lang.RuntimeException: {error}"}
    outcome = {"output": "", "result": None, "error": None, "timed_out": False}
    return outcome | ({"output": given} if isinstance(given, str) else dict(given))


@verb("run", writes=True)
def run(context: Context, call: Json) -> Json:
    if outcome := registered_outcome(context.jenkins, call["script"], call.get("args")):
        return outcome
    raise BridgeError("failed", CANNOT_RUN)


@verb("job_dsl")
def job_dsl(context: Context, call: Json) -> Json:
    """A registered answer gets the whole call, and its `result` has the keys that are not empty."""
    if "job-dsl" not in context.jenkins.plugins.active:
        raise BridgeError("not_found", "the plugin job-dsl is not running")
    lists = ("items", "views", "queued", "unmanaged", "warnings", "missing")
    nothing: Json = {**{key: [] for key in lists}, "environment": {}, "fault": None}
    if not call["scripts"]:
        return nothing
    texts = (one.get(key) or "" for one in call["scripts"] for key in ("text", "file", "url"))
    outcome = registered_outcome(context.jenkins, "\n".join(texts), call)
    if outcome is None or outcome["error"]:
        raise BridgeError("failed", outcome["error"] if outcome else CANNOT_RUN)
    return nothing | dict(outcome["result"])
