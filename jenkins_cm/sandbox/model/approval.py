"""Scripts that wait for an administrator. Merely loading an unsandboxed pipeline queues its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jenkins_cm.sandbox.xstream.markup import Node

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins

APPROVAL = "org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval"


def unsandboxed_script(config: Node) -> str | None:
    return (
        config.value("definition/script") if config.value("definition/sandbox") == "false" else None
    )


def queue_for_approval(jenkins: Jenkins, config: Node) -> None:
    if not (script := unsandboxed_script(config)):
        return
    approval = jenkins.setting(APPROVAL).copy()
    if all(each.text != script for each in approval.all("pendingScripts/*/script")):
        fields = [Node("context"), Node("script", script), Node("language", "groovy")]
        approval.child("pendingScripts").children.append(Node("pendingScript", children=fields))
        jenkins.settings.put(APPROVAL, approval)
