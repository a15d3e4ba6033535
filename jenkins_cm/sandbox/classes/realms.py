"""Security realms."""

from __future__ import annotations

from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    INT,
    MAYBE_FLAG,
    OBJECT,
    SECRET,
    TEXT,
    JavaClass,
    enum,
    many,
    one,
    text,
)

_AD = "hudson.plugins.active_directory"
_AD_DOMAIN = f"{_AD}.ActiveDirectoryDomain"
_LDAP = "hudson.security.LDAPSecurityRealm"
_LDAP_PARTS = "jenkins.security.plugins.ldap"
_FIVE = "domain site bindName bindPassword server"
_CACHE = {"size": INT, "ttl": INT}
_NAME_AND_VALUE = {"name": TEXT, "value": TEXT}


def _negated(realm: Node, source: str, target: str) -> None:
    realm.put(Node(target, str(realm.value(source) != "true").lower()))


def _construct_active_directory(realm: Node) -> None:
    if realm.attributes.pop("constructor", None):
        # The short constructors copy the domain and its servers, and lose site and bind account.
        copied = [Node("name", realm.value("domain")), Node("servers", realm.value("server"))]
        domain = Node(_AD_DOMAIN, children=copied)
        _construct_domain(domain)
        domain.put(Node("tlsConfiguration", "TRUST_ALL_CERTIFICATES"))
        array = Node("a", None, {"class": f"{_AD_DOMAIN}-array"}, [domain])
        realm.put(Node("domains", None, {"class": "java.util.Arrays$ArrayList"}, [array]))
        realm.children += [Node("startTls", "true"), Node("requireTLS", "true")]
        realm.child("groupLookupStrategy").text = realm.value("groupLookupStrategy") or "AUTO"
    elif realm.find("startTls") is None:
        raise JavaException(
            "java.lang.NullPointerException",
            'Cannot invoke "java.lang.Boolean.booleanValue()" because "startTls" is null',
        )
    elif realm.value("customDomain") == "false":
        realm.remove("domains")


def _read_active_directory(realm: Node) -> None:
    realm.put(Node("customDomain", str(realm.find("domains") is not None).lower()))
    realm.fill(groupLookupStrategy="TOKENGROUPS")


def _construct_domain(domain: Node) -> None:
    if servers := domain.value("servers"):
        with_ports = (each if ":" in each else f"{each}:3268" for each in servers.split(","))
        domain.put(Node("servers", ",".join(with_ports)))
    for name in ("servers", "site", "bindName"):
        if not domain.value(name):
            domain.remove(name)
    domain.put(Node("bindPassword", domain.value("bindPassword") or ""))


def _construct_ldap(realm: Node) -> None:
    if not realm.all("configurations/*"):
        raise JavaException(
            "java.lang.IllegalArgumentException", "At least one configuration is required."
        )


def _read_ldap(realm: Node) -> None:
    for tag in ("userIdStrategy", "groupIdStrategy"):
        realm.child(tag).attributes.setdefault("class", "jenkins.model.IdStrategy$CaseInsensitive")


def _construct_server(server: Node) -> None:
    cleared = server.value("groupSearchBase") == ""  # Its setter makes null of that.
    server.fill(userSearchBase="", userSearch="uid={0}", groupSearchBase="")
    if cleared:
        server.remove("groupSearchBase")
    server.fill(displayNameAttributeName="displayname", mailAddressAttributeName="mail")
    if server.find("groupMembershipStrategy") is None:
        search = {"class": f"{_LDAP_PARTS}.FromGroupSearchLDAPGroupMembershipStrategy"}
        server.put(Node("groupMembershipStrategy", None, search, [Node("filter", "")]))


def _construct_pam(realm: Node) -> None:
    realm.put(Node("serviceName", (realm.value("serviceName") or "").strip() or "sshd"))


CLASSES = [
    JavaClass("hudson.security.SecurityRealm$None"),
    JavaClass("hudson.security.LegacySecurityRealm"),
    JavaClass(
        "hudson.security.HudsonPrivateSecurityRealm",
        {"disableSignup": FLAG, "enableCaptcha": FLAG},
        constructors=("allowsSignup",),
        transient={"allowsSignup": FLAG, "captchaSupport": OBJECT},
        construct=lambda realm: _negated(realm, "allowsSignup", "disableSignup"),
        getters=lambda realm: _negated(realm, "disableSignup", "allowsSignup"),
    ),
    JavaClass(
        "hudson.security.PAMSecurityRealm",
        {"serviceName": TEXT},
        role="realm",
        construct=_construct_pam,
        aliases=("pam",),
    ),
    JavaClass(
        f"{_AD}.ActiveDirectorySecurityRealm",
        {
            "domains": many(_AD_DOMAIN),
            "startTls": MAYBE_FLAG,
            "requireTLS": MAYBE_FLAG,
            "groupLookupStrategy": enum("AUTO RECURSIVE CHAIN TOKENGROUPS"),
            "removeIrrelevantGroups": FLAG,
            "cache": one(f"{_AD}.CacheConfiguration"),
            "environmentProperties": many(
                f"{_AD}.ActiveDirectorySecurityRealm$EnvironmentProperty"
            ),
            "internalUsersDatabase": one(f"{_AD}.ActiveDirectoryInternalUsersDatabase"),
        },
        constructors=(
            _FIVE,
            f"{_FIVE} groupLookupStrategy",
            f"{_FIVE} groupLookupStrategy removeIrrelevantGroups",
        ),
        transient=dict.fromkeys(_FIVE.split(), TEXT)
        | {"bindPassword": SECRET, "customDomain": MAYBE_FLAG, "requireTLS": FLAG},
        getters=_read_active_directory,
        construct=_construct_active_directory,
    ),
    JavaClass(
        _AD_DOMAIN,
        {
            "name": TEXT,
            "servers": TEXT,
            "site": TEXT,
            "bindName": TEXT,
            "bindPassword": SECRET,
            "tlsConfiguration": enum("TRUST_ALL_CERTIFICATES JDK_TRUSTSTORE"),
        },
        constructors=("name servers", "name servers site bindName bindPassword"),
        construct=_construct_domain,
    ),
    JavaClass(f"{_AD}.CacheConfiguration", _CACHE),
    JavaClass(f"{_AD}.ActiveDirectoryInternalUsersDatabase", {"jenkinsInternalUser": TEXT}),
    JavaClass(f"{_AD}.ActiveDirectorySecurityRealm$EnvironmentProperty", _NAME_AND_VALUE),
    JavaClass(
        _LDAP,
        {
            "disableMailAddressResolver": FLAG,
            "configurations": many(f"{_LDAP_PARTS}.LDAPConfiguration"),
            "cache": one(f"{_LDAP}$CacheConfiguration"),
            "userIdStrategy": OBJECT,
            "groupIdStrategy": OBJECT,
            "disableRolePrefixing": FLAG,
        },
        construct=_construct_ldap,
        getters=_read_ldap,
    ),
    JavaClass(
        f"{_LDAP_PARTS}.LDAPConfiguration",
        {
            "server": TEXT,
            "rootDN": TEXT,
            "inhibitInferRootDN": FLAG,
            "userSearchBase": TEXT,
            "userSearch": TEXT,
            "groupSearchBase": TEXT,
            "groupSearchFilter": TEXT,
            "groupMembershipStrategy": OBJECT,
            "managerDN": TEXT,
            "managerPasswordSecret": SECRET,
            "displayNameAttributeName": TEXT,
            "mailAddressAttributeName": TEXT,
            "ignoreIfUnavailable": FLAG,
        },
        construct=_construct_server,
        getters=lambda server: server.fill(environmentProperties=""),
        transient={"environmentProperties": many(f"{_LDAP}$EnvironmentProperty")},
    ),
    JavaClass(f"{_LDAP}$CacheConfiguration", _CACHE),
    JavaClass(f"{_LDAP}$EnvironmentProperty", _NAME_AND_VALUE),
    JavaClass(f"{_LDAP_PARTS}.FromGroupSearchLDAPGroupMembershipStrategy", {"filter": TEXT}),
    JavaClass(
        f"{_LDAP_PARTS}.FromUserRecordLDAPGroupMembershipStrategy",
        {"attributeName": text("memberOf")},
    ),
    JavaClass("jenkins.model.IdStrategy$CaseInsensitive"),
    JavaClass("jenkins.model.IdStrategy$CaseSensitive"),
]
