"""Who a name and a secret are, under the realm in force."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jenkins_cm.sandbox.model.authorization import Login
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.jenkins import Jenkins

NO_REALM = "hudson.security.SecurityRealm$None"
LOCAL = "hudson.security.HudsonPrivateSecurityRealm"
_PAM = "hudson.security.PAMSecurityRealm"


def realm_class(jenkins: Jenkins) -> str:
    return jenkins.config.child("securityRealm").attributes["class"]


def has_realm(jenkins: Jenkins) -> bool:
    return realm_class(jenkins) != NO_REALM


def _binds_in_vain(realm: Node) -> bool:
    """Active Directory with a bind account and named servers fails when it looks a user up."""
    domains = realm.all("domains/*") + realm.all("domains/a/*")
    return any(domain.value("bindName") and domain.value("servers") for domain in domains)


def log_in(jenkins: Jenkins, name: str, secret: str) -> Login | None:
    """No directory can be reached from the sandbox, and it knows no Unix account.

    Jenkins accepts an API token when a directory cannot say whether its user exists. When the
    realm denies the user or fails, a token that fits ends in a 500, not a 401.
    """
    user, kind = jenkins.users.get(name), realm_class(jenkins)
    if user is None:
        return None
    realm = jenkins.config.child("securityRealm")
    fallback = realm.value("internalUsersDatabase/jenkinsInternalUser")
    if user.tokens_with(secret):
        denied = kind == _PAM or (kind == LOCAL and user.password_hash is None)
        if denied or (_binds_in_vain(realm) and fallback in (None, name)):
            raise JavaException("jakarta.servlet.ServletException", "The user was not found")
        return Login(user.id, by_token=True)
    is_local = kind == LOCAL or fallback == name
    return Login(user.id) if is_local and user.has_password(secret) else None
