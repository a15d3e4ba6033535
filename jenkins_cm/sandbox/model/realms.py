"""Who a name and a secret are, under the realm in force."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jenkins_cm.sandbox.model.authorization import Login
from jenkins_cm.sandbox.model.failures import JavaException

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins

NO_REALM = "hudson.security.SecurityRealm$None"
LOCAL = "hudson.security.HudsonPrivateSecurityRealm"
_PAM = "hudson.security.PAMSecurityRealm"


def realm_class(jenkins: Jenkins) -> str:
    return jenkins.config.child("securityRealm").attributes["class"]


def has_realm(jenkins: Jenkins) -> bool:
    return realm_class(jenkins) != NO_REALM


def log_in(jenkins: Jenkins, name: str, secret: str) -> Login | None:
    """No directory can be reached from the sandbox, and it knows no Unix account.

    Jenkins accepts an API token when a directory cannot say whether its user exists, so under
    LDAP and Active Directory tokens go on working while passwords do not.
    """
    user, realm = jenkins.users.get(name), realm_class(jenkins)
    if user is None:
        return None
    if user.tokens_with(secret):
        if realm == _PAM or (realm == LOCAL and user.password_hash is None):
            # The token fits, and then the realm denies its user: a 500, not a 401.
            raise JavaException("jakarta.servlet.ServletException", "UsernameNotFoundException")
        return Login(user.id, by_token=True)
    return Login(user.id) if realm == LOCAL and user.has_password(secret) else None
