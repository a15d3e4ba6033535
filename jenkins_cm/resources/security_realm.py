"""The `security_realm` type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.security import active_directory, exporting
from jenkins_cm.resources.security.choice import Choice, Known
from jenkins_cm.resources.security.own_login import LOCAL_REALM, NO_REALM
from jenkins_cm.resources.turn import Export, Turn


class SecurityRealm(Choice):
    """How people log in: any realm, by its arguments or as XML.

    The change is tried on the controller first, and is not kept unless the run's own login still
    works and has Overall/Administer. Active Directory also takes five arguments by position:
    domain, site, bind name, bind password, servers.
    """

    slot = "realm"
    base = "hudson.security.SecurityRealm"
    known: ClassVar[dict[str, Known]] = {
        "local": Known(LOCAL_REALM),
        "none": Known(NO_REALM),
        "ldap": Known("hudson.security.LDAPSecurityRealm", "ldap"),
        "activeDirectory": active_directory.KNOWN,
        "pam": Known("hudson.security.PAMSecurityRealm", "pam-auth"),
    }
    example = """\
- security_realm: ldap
  arguments:
    configurations:
      - server: ldaps://ldap.example.org
        rootDN: dc=example,dc=org
        managerDN: cn=jenkins,dc=example,dc=org
        managerPasswordSecret: !env LDAP_PASSWORD
"""

    name: str = Field(
        description="`local`, `ldap`, `activeDirectory`, `pam`, `none`, or any class or symbol."
    )

    @model_validator(mode="after")
    def _fitting_arguments(self) -> Self:
        self.given_arguments()
        return self

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return [Link("after", "user")]

    @classmethod
    def export(cls, source: Export) -> Iterable[dict[str, Any]]:
        source.jenkins.require_administer("exporting the security realm")
        live = source.jenkins.bridge.ask(cls.reading())
        return exporting.entries(source, "security_realm", cls.short_name(live), live)

    def given_arguments(self) -> Any:
        if self.lookup(self.name) is active_directory.KNOWN:
            return active_directory.by_name(self.arguments)
        return self.arguments

    def advice(self, turn: Turn, reason: str) -> str:
        connection, realm = turn.jenkins.connection, self.lookup(self.name).class_name
        if realm == NO_REALM:
            return "with no realm all are anonymous, so declare `authorization_strategy: unsecured`"
        if reason != "login":
            return "first grant it to that user or one of its groups, and then change the realm"
        if realm == LOCAL_REALM:
            return f"declare the user '{connection.username}' with a password, and with that login"
        if connection.uses_password:
            return "check the realm's settings and that it knows this password, or use an API token"
        return "check that Jenkins can reach the directory, and that it knows this user"
