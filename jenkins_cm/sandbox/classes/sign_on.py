"""Realms that log people in at another site, with their main arguments only."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import FLAG, MAYBE_INT, SECRET, TEXT, JavaClass, one

_SAML = "org.jenkinsci.plugins.saml"
_OIC = "org.jenkinsci.plugins.oic"


def _construct_saml(realm: Node) -> None:
    if int(realm.value("maximumAuthenticationLifetime") or 0) <= 0:
        realm.put(Node("maximumAuthenticationLifetime", "86400"))
    if not realm.value("usernameCaseConversion"):
        realm.put(Node("usernameCaseConversion", "none"))


CLASSES = [
    JavaClass(
        f"{_SAML}.SamlSecurityRealm",
        {
            "maximumAuthenticationLifetime": MAYBE_INT,
            "usernameCaseConversion": TEXT,
            "usernameAttributeName": TEXT,
            "binding": TEXT,
            "idpMetadataConfiguration": one(f"{_SAML}.IdpMetadataConfiguration"),
        },
        role="realm",
        construct=_construct_saml,
        writes=("saml-idp-metadata.xml", "idpMetadataConfiguration/xml"),
    ),
    JavaClass(f"{_SAML}.IdpMetadataConfiguration", {"xml": TEXT, "url": TEXT}),
    JavaClass(
        f"{_OIC}.OicSecurityRealm",
        {
            "clientId": TEXT,
            "clientSecret": SECRET,
            "serverConfiguration": one("oidc_server"),
            "tokenExpirationCheckDisabled": FLAG,
            "allowTokenAccessWithoutOicSession": FLAG,
        },
        symbols="oic",
        role="realm",
        arguments="clientId clientSecret serverConfiguration | "
        "allowTokenAccessWithoutOicSession tokenExpirationCheckDisabled",
    ),
    JavaClass(
        f"{_OIC}.OicServerWellKnownConfiguration",
        {"wellKnownOpenIDConfigurationUrl": TEXT},
        symbols="wellKnown",
        role="oidc_server",
    ),
    JavaClass(
        f"{_OIC}.OicCredentials",
        {"accessToken": SECRET, "refreshToken": SECRET, "expiresAtMillis": TEXT},
        role="user_property",
        data_bound=False,
    ),
    JavaClass(
        "org.jenkinsci.plugins.GithubSecurityRealm",
        {
            "githubWebUri": TEXT,
            "githubApiUri": TEXT,
            "clientID": TEXT,
            "clientSecret": SECRET,
            "oauthScopes": TEXT,
        },
        role="realm",
    ),
]
