"""The call that renders all scripts of one entry, and its faults in the user's words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jenkins_cm.errors import InputError, Location, NeedsPlugin, NotReady, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.folders import effects
from jenkins_cm.resources.turn import Turn
from jenkins_cm.secrets import secrets_in
from jenkins_cm.sources.job_dsl.script import Script
from jenkins_cm.sources.job_dsl.workspace import Workspace

MOST_REQUESTS = 200
Note = Mapping[str, Any]
"""Any part of the answer that has a place: an item, a warning or a fault."""

_TRUST = "if you trust everyone who can change the scripts, set `groovy_sandbox: false`"
_FAULTS = {
    "rejected": "the Groovy sandbox does not allow this: {}. Pass the value in `variables`, or "
    f"approve that signature in `setting: scriptApproval`; or, {_TRUST}",
    "inherited": "the Groovy sandbox does not allow this: {}. It finds no inherited static method, "
    f"so call that on the class that has it; or, {_TRUST}",
    "nested": "the Groovy sandbox cannot take `.{0}` of a list of elements; pick one first, as in "
    "`node.a[0].{0}` or `node / 'a' / '{0}'`",
    "variable": "there is no variable '{}'; scripts run without a seed job, so give the value in "
    "`variables` (in JCasC, `providedEnv`)",
    "method": "{}\nIf this method comes from a plugin, is the plugin installed?",
    "class": "{}; name the folder of helper classes in `classpath`",
    "unlisted": "no earlier script makes the template '{}'; to use the job on the controller, list "
    "it in `templates`",
    "template": "there is no job '{}' to use as a template",
    "unfetched": "for the Groovy sandbox, the controller reads a script only from a path or an "
    f"http(s) URL that ends in .groovy; give a local copy or, {_TRUST}",
    "unreadable": "the script is not on this machine, and the controller cannot read it ({})",
}


class Rendering:
    def __init__(
        self, workspace: Workspace, scripts: Sequence[Script], classpath: Sequence[Path]
    ) -> None:
        self.scripts, self._workspace, self._classpath = scripts, workspace, classpath
        for script in scripts:
            workspace.take_named(script.text or "", self._classpath_of(script))

    def _classpath_of(self, script: Script) -> list[Path]:
        """As in a seed job, it starts with the script's own folder."""
        root = self._workspace.root
        own = root and (script.path.parent if script.path else root)
        return list(dict.fromkeys(filter(None, [own, *self._classpath])))

    def answer(self, turn: Turn, **options: Any) -> Note:
        """`options` are those of the verb."""
        workspace = self._workspace
        call = {"scripts": list(map(self._as_sent, self.scripts)), "helpers": workspace.helpers}
        for _ in range(MOST_REQUESTS):
            answer: Note = turn.jenkins.bridge.call(
                "job_dsl", **call, workspace=workspace.contents, **options
            )
            if not answer["missing"]:
                break
            for path in answer["missing"]:
                workspace.take(path)
        else:
            raise ResourceError(
                f"its scripts still ask for other files after {MOST_REQUESTS} requests; spell out "
                'the folder in the call, as in readFileFromWorkspace("scripts/${name}.sh")'
            )
        for secret in secrets_in(answer["environment"]):
            turn.conceal(secret)
        if answer["fault"]:
            raise self._error(turn, answer["fault"], options["timeout"])
        return answer

    def _as_sent(self, script: Script) -> dict[str, Any]:
        key = self._workspace.key
        return {
            "name": script.name,
            "path": script.path and key(script.path),
            "classpath": list(map(key, self._classpath_of(script))),
            "variables": script.variables,
            **(script.remote or {"text": script.text}),
        }

    def place(self, note: Note) -> Location:
        return self.scripts[note["script"]].place(note.get("line"))

    def problem(self, note: Note, message: str) -> Problem:
        """At the innermost line of the user's own."""
        message += self.scripts[note["script"]].aside(note.get("line"))
        if "helper" not in note:
            return Problem(self.place(note), message)
        key, line = note["helper"]
        where = Location(shown(self._workspace.path(key)), line)
        return Problem(where, f"{message} (from {self.place(note)})")

    def _error(self, turn: Turn, fault: Note, timeout: float) -> Exception:
        kind, text = fault["kind"], fault.get("message", "").strip()
        if kind == "timeout":
            message = (
                f"the scripts did not end within {timeout:g} s; raise `timeout` if they need it"
            )
            message += ". This script cannot be stopped, and is still running" * fault["running"]
        else:
            inherited = kind == "rejected" and text.startswith("No such static method")
            message = _FAULTS.get("inherited" if inherited else kind, "{}").format(text)
        problem = self.problem(fault, message)
        # In a plan, an earlier resource may bring what is missing.
        if kind in ("method", "class", "plugin") and turn.planned("plugin"):
            return NeedsPlugin(str(problem))
        if kind == "template" and turn.planned(thing := effects.thing("job", text)):
            return NotReady(str(problem), needs=[thing])
        return InputError([problem])
