"""A user's record, and the properties that can be declared."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import LIST, TEXT, JavaClass


def _trim_address(mail: Node) -> None:
    if address := (mail.value("emailAddress") or "").strip():
        mail.put(Node("emailAddress", address))
    else:
        mail.remove("emailAddress")


CLASSES = [
    JavaClass(
        "hudson.model.User",
        {"id": TEXT, "fullName": TEXT, "description": TEXT, "properties": LIST},
        alias="user",
        data_bound=False,
    ),
    JavaClass("hudson.tasks.Mailer$UserProperty", {"emailAddress": TEXT}, construct=_trim_address),
    JavaClass("org.jenkinsci.main.modules.cli.auth.ssh.UserPropertyImpl", {"authorizedKeys": TEXT}),
]
