"""Bridge calls and small configs, made without the product's client."""

import hmac
import json

from jenkins_cm.secrets import FOR_BRIDGE

KEY = "ab" * 32
FOLDER = "<com.cloudbees.hudson.plugins.folder.Folder/>"
AD = "hudson.plugins.active_directory.ActiveDirectorySecurityRealm"


def digest(text):
    return "{hmac:" + hmac.digest(bytes.fromhex(KEY), text.encode(), "sha256").hex() + "}"


def answer(ui, verb, preserve=(), **arguments):
    payload = {"key": KEY, "preserve": preserve, "calls": [{"verb": verb, **arguments}]}
    payload["secrets"] = FOR_BRIDGE
    form = {"script": "// jenkins-cm bridge 1\n", "payload": json.dumps(payload)}
    return json.loads(ui.do("/scriptText", data=form).text.splitlines()[1])["answers"][0]


def ok(ui, verb, **arguments):
    answered = answer(ui, verb, **arguments)
    assert "ok" in answered, answered
    return answered["ok"]


def refused(ui, verb, **arguments):
    return answer(ui, verb, **arguments)["error"]


def freestyle(command="make", extra=""):
    step = f"<hudson.tasks.Shell><command>{command}</command></hudson.tasks.Shell>"
    return f"<project>{extra}<builders>{step}</builders></project>"


def pipeline(script, sandbox="true"):
    return (
        "<flow-definition>"
        '<definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition">'
        f"<script>{script}</script><sandbox>{sandbox}</sandbox></definition></flow-definition>"
    )
