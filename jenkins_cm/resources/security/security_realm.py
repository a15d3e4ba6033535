"""The `security_realm` type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.controller import Call
from jenkins_cm.errors import NeedsCompanion, ResourceError
from jenkins_cm.resources.base import Drift
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.providers.describable.resource import Comparison
from jenkins_cm.resources.security import active_directory, lockout, sign_on
from jenkins_cm.resources.security.choice import LockedOut, Progress, SecurityChoice
from jenkins_cm.resources.security.known import ACTIVE_DIRECTORY, LOCAL_REALM, NO_REALM
from jenkins_cm.resources.turn import Turn


class SecurityRealm(SecurityChoice):
    """The security realm, which decides how people log in.

    Declare any realm with its arguments or with its XML. Active Directory also accepts a list of
    five arguments: domain, site, bind name, bind password and servers.

    jenkins-cm tests the change on the controller first. It keeps the change only if its own login
    still works and has Overall/Administer. If the login needs the declared `authorization_strategy`
    for that, the realm and the strategy are switched together.
    """

    slot = "realm"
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
        description="`local`, `ldap`, `activeDirectory`, `pam`, `saml`, `oic`, `github`, `none`, "
        "or any class or symbol."
    )

    @model_validator(mode="after")
    def _fitting_arguments(self) -> Self:
        self.given_arguments()
        return self

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return [Link("after", "user")]

    def given_arguments(self) -> Any:
        if self.lookup(self.name).class_name == ACTIVE_DIRECTORY:
            return active_directory.by_name(self.arguments)
        return self.arguments

    def inspect(self, turn: Turn) -> Drift | None:
        drift = super().inspect(turn)
        turn.shared(Progress, Progress).realm_in_force = drift is None
        if drift is None:
            self.warn_of_next_start(turn)
        return drift

    def preflight(self, turn: Turn, drift: Drift) -> None:
        realm = lockout.Realm(drift.live.built["class"], in_force=False)
        sign_on.check_login(turn, drift.live.built)
        sign_on.warn_unproven(turn, realm.class_name)
        if realm.class_name == LOCAL_REALM:
            lockout.check_account(turn)
        if not turn.declared("authorization_strategy"):
            strategy = turn.jenkins.bridge.ask(Call("read", target="authorization"))
            lockout.check_administer(turn, realm, strategy)
        self.check_next_start(turn, drift.live)

    def update(self, turn: Turn, live: Comparison, changes: Sequence[Change]) -> None:
        progress = turn.shared(Progress, Progress)
        if progress.refused_alone is not live:
            try:
                progress.unreachable = self.switch(turn, realm=live)
            except LockedOut as refusal:
                if refusal.reason != "permission":
                    raise
                progress.refused_alone, progress.refusal = live, str(refusal)
                raise NeedsCompanion(str(refusal), "authorization_strategy") from None
        else:
            progress.refused_alone = None
            if not progress.switched_together and self.read(turn).changes:
                raise ResourceError(progress.refusal)
        progress.realm_in_force = True
        if progress.unreachable:
            turn.warn(
                f"Jenkins cannot reach the directory ({progress.unreachable}); until it can, "
                "API tokens work and no password does"
            )

    def advice(self, turn: Turn, reason: str) -> str:
        connection, realm = turn.jenkins.connection, self.lookup(self.name).class_name
        if realm == NO_REALM:
            return (
                "without a security realm everyone is anonymous, so declare "
                "`authorization_strategy: unsecured`"
            )
        if reason != "login":
            return (
                f"{lockout.grant_to(connection.username)}, in an authorization_strategy that this "
                "run applies; the strategy must not require a resource that the realm does not "
                "require"
            )
        if realm == LOCAL_REALM:
            return lockout.declare_user(connection.username)
        known = "this user and password" if connection.uses_password else "this user"
        return (
            "check that Jenkins can reach the directory, the bind account and search base, "
            f"and that it knows {known}"
        )
