"""The well-known realms and strategies, and what their plugins' source says of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

LOCAL_REALM = "hudson.security.HudsonPrivateSecurityRealm"
NO_REALM = "hudson.security.SecurityRealm$None"
ACTIVE_DIRECTORY = "hudson.plugins.active_directory.ActiveDirectorySecurityRealm"
SAML = "org.jenkinsci.plugins.saml.SamlSecurityRealm"
OIDC = "org.jenkinsci.plugins.oic.OicSecurityRealm"
GITHUB = "org.jenkinsci.plugins.GithubSecurityRealm"
UNSECURED = "hudson.security.AuthorizationStrategy$Unsecured"
LOGGED_IN = "hudson.security.FullControlOnceLoggedInAuthorizationStrategy"
MATRIX = "hudson.security.GlobalMatrixAuthorizationStrategy"
PROJECT_MATRIX = "hudson.security.ProjectMatrixAuthorizationStrategy"
ROLES = "com.michelin.cio.hudson.plugins.rolestrategy.RoleBasedAuthorizationStrategy"


@dataclass(frozen=True, slots=True)
class Known:
    """A well-known class. Most have no symbol of their own, so its usual one is given here."""

    class_name: str
    plugin: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for a new one, where leaving them out would fail or be unsafe."""
    harmless: Callable[[Any], bool] = lambda arguments: False
    """Whether making one from these arguments (None: from XML) has no effect outside the object."""
    files: tuple[str, ...] = ()
    """What its constructor writes to Jenkins' home."""


def _always(arguments: Any) -> bool:
    return True


def _stays_offline(arguments: Any) -> bool:
    """LDAP's constructor logs in to the server to find a root DN that is left out."""
    if not arguments:
        return True
    servers = arguments.get("configurations") if isinstance(arguments, dict) else None
    return isinstance(servers, list) and all(
        isinstance(server, dict) and str(server.get("rootDN") or "").strip() for server in servers
    )


BY_SLOT: Mapping[str, Mapping[str, Known]] = {
    "realm": {
        "local": Known(LOCAL_REALM, harmless=_always),
        "none": Known(NO_REALM, harmless=_always),
        "ldap": Known("hudson.security.LDAPSecurityRealm", "ldap", harmless=_stays_offline),
        "activeDirectory": Known(
            ACTIVE_DIRECTORY,
            "active-directory",
            # The constructor throws without startTls, and would take requireTLS as false.
            {"startTls": True, "requireTLS": True, "groupLookupStrategy": "AUTO"},
            _always,
        ),
        "pam": Known("hudson.security.PAMSecurityRealm", "pam-auth", harmless=_always),
        "saml": Known(SAML, "saml", files=("saml-idp-metadata.xml",)),
        # Its constructors have no effects, but hash the escape hatch's password anew each time.
        "oic": Known(OIDC, "oic-auth", harmless=lambda arguments: arguments is None),
        "github": Known(GITHUB, "github-oauth", harmless=_always),
    },
    "authorization": {
        "unsecured": Known(UNSECURED, harmless=_always),
        "loggedInUsersCanDoAnything": Known(
            LOGGED_IN, defaults={"allowAnonymousRead": False}, harmless=_always
        ),
        "globalMatrix": Known(MATRIX, "matrix-auth", harmless=_always),
        "projectMatrix": Known(PROJECT_MATRIX, "matrix-auth", harmless=_always),
        "roleBased": Known(ROLES, "role-strategy", harmless=_always),
    },
}
TYPES = {"realm": "security_realm", "authorization": "authorization_strategy"}
BASES = {
    "realm": "hudson.security.SecurityRealm",
    "authorization": "hudson.security.AuthorizationStrategy",
}


def look_up(slot: str, name: str) -> Known:
    for symbol, known in BY_SLOT[slot].items():
        if name.lower() == symbol.lower() or name == known.class_name:
            return known
    return Known(name)
