"""Credentials, their domains and their stores."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    MAYBE_FLAG,
    MAYBE_INT,
    SECRET,
    SECRET_BYTES,
    TEXT,
    JavaClass,
    enum,
    many,
    one,
)

_OWN = "com.cloudbees.plugins.credentials"
_PLAIN = "org.jenkinsci.plugins.plaincredentials.impl"
_SSH_KEY = "com.cloudbees.jenkins.plugins.sshcredentials.impl.BasicSSHUserPrivateKey"
_CERTIFICATE = f"{_OWN}.impl.CertificateCredentialsImpl"
DOMAIN = f"{_OWN}.domains.Domain"
_DOMAIN_CREDENTIALS = f"{DOMAIN}Credentials"
SYSTEM_STORE = f"{_OWN}.SystemCredentialsProvider"
FOLDER_STORE = (
    "com.cloudbees.hudson.plugins.folder.properties."
    "FolderCredentialsProvider_-FolderCredentialsProperty"
)
_BASE = {"scope": enum("SYSTEM GLOBAL USER"), "id": TEXT, "description": TEXT}


def _with_global_domain(store: Node) -> None:
    domains = store.child("domainCredentialsMap")
    domains.attributes = {"class": "hudson.util.CopyOnWriteMap$Hash"}
    if all(entry.value(f"{DOMAIN}/name") for entry in domains.children):
        parts = [
            Node(DOMAIN, children=[Node("specifications")]),
            Node("java.util.concurrent.CopyOnWriteArrayList"),
        ]
        domains.children.insert(0, Node("entry", children=parts))


def _construct(credential: Node) -> None:
    # Built from null, these are empty.
    for name in ("description", "username", "password", "secret"):
        credential.child(name).text = credential.value(name) or ""
    credential.fill(usernameSecret="false")
    if not credential.value("passphrase"):
        credential.remove("passphrase")


def _list_domains(store: Node) -> None:
    listed = store.child("domainCredentials").children
    for domain, credentials in (
        entry.children for entry in store.all("domainCredentialsMap/entry")
    ):
        fields = [
            Node("domain", children=domain.children),
            Node("credentials", children=credentials.children),
        ]
        listed.append(Node(_DOMAIN_CREDENTIALS, children=fields))


CLASSES = [
    JavaClass(_DOMAIN_CREDENTIALS, {"domain": one(DOMAIN), "credentials": many("credentials")}),
    JavaClass(
        SYSTEM_STORE,
        {"domainCredentialsMap": FREE},
        role="extension",
        arguments="| domainCredentialsMap",
        getters=_list_domains,
        transient={"domainCredentials": many(_DOMAIN_CREDENTIALS)},
        migrate=_with_global_domain,
    ),
    JavaClass(
        FOLDER_STORE.replace("_-", "$"), {"domainCredentialsMap": FREE}, migrate=_with_global_domain
    ),
    JavaClass(
        DOMAIN,
        {"name": TEXT, "description": TEXT, "specifications": many("specification")},
        role="domain",
    ),
    JavaClass(f"{_OWN}.domains.HostnameSpecification", {"includes": TEXT, "excludes": TEXT}),
    JavaClass(f"{_OWN}.domains.HostnamePortSpecification", {"includes": TEXT, "excludes": TEXT}),
    JavaClass(
        f"{_OWN}.domains.PathSpecification",
        {"includes": TEXT, "excludes": TEXT, "caseSensitive": FLAG},
    ),
    JavaClass(f"{_OWN}.domains.SchemeSpecification", {"schemes": FREE}),
    JavaClass(
        f"{_OWN}.impl.UsernamePasswordCredentialsImpl",
        _BASE | {"username": TEXT, "password": SECRET, "usernameSecret": MAYBE_FLAG},
        title="Username with password",
        construct=_construct,
    ),
    JavaClass(
        f"{_PLAIN}.StringCredentialsImpl",
        _BASE | {"secret": SECRET},
        title="Secret text",
        construct=_construct,
    ),
    JavaClass(
        f"{_PLAIN}.FileCredentialsImpl",
        _BASE | {"fileName": TEXT, "secretBytes": SECRET_BYTES},
        title="Secret file",
        construct=_construct,
        transient={"file": TEXT},
    ),
    JavaClass(
        _SSH_KEY,
        _BASE
        | {
            "username": TEXT,
            "usernameSecret": MAYBE_FLAG,
            "passphrase": SECRET,
            "privateKeySource": one("key_source"),
        },
        title="SSH Username with private key",
        construct=_construct,
    ),
    JavaClass(f"{_SSH_KEY}$DirectEntryPrivateKeySource", {"privateKey": SECRET}),
    JavaClass(
        _CERTIFICATE,
        _BASE | {"keyStoreSource": one("key_store"), "password": SECRET},
        title="Certificate",
        construct=_construct,
    ),
    JavaClass(
        f"{_CERTIFICATE}$UploadedKeyStoreSource",
        {"uploadedKeystoreBytes": SECRET_BYTES},
        transient={"uploadedCertFile": TEXT},
        stored_as={"uploadedKeystore": "uploadedKeystoreBytes"},
    ),
    JavaClass(
        f"{_CERTIFICATE}$PEMEntryKeyStoreSource", {"certChain": SECRET, "privateKey": SECRET}
    ),
    JavaClass(
        "com.cloudbees.jenkins.plugins.awscredentials.AWSCredentialsImpl",
        _BASE
        | {
            "accessKey": TEXT,
            "secretKey": SECRET,
            "iamRoleArn": TEXT,
            "iamExternalId": TEXT,
            "iamMfaSerialNumber": TEXT,
            "stsTokenDuration": MAYBE_INT,
        },
        symbols="aws",
        role="credentials",
        title="AWS Credentials",
        construct=_construct,
        arguments="scope id accessKey secretKey description iamRoleArn iamMfaSerialNumber "
        "iamExternalId | stsTokenDuration",
    ),
    JavaClass(
        "com.dabsquared.gitlabjenkins.connection.GitLabApiTokenImpl",
        _BASE | {"apiToken": SECRET},
        symbols="gitLabApiTokenImpl",
        role="credentials",
        title="GitLab API token",
        construct=_construct,
    ),
    JavaClass(
        "org.jenkinsci.plugins.github_branch_source.GitHubAppCredentials",
        _BASE | {"appID": TEXT, "privateKey": SECRET, "apiUri": TEXT, "owner": TEXT},
        title="GitHub App",
        construct=_construct,
    ),
]
