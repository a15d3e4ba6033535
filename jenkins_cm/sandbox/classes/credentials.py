"""Credentials, their domains and their stores."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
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
        parts = [Node(DOMAIN), Node("java.util.concurrent.CopyOnWriteArrayList")]
        domains.children.insert(0, Node("entry", children=parts))


def _construct(credential: Node) -> None:
    credential.child("description").text = credential.value("description") or ""
    # A secret that is built from null is the empty secret.
    for name in ("password", "secret"):
        credential.child(name).text = credential.value(name) or ""
    if credential.find("usernameSecret") is None:
        credential.put(Node("usernameSecret", "false"))
    if not credential.value("passphrase"):
        credential.remove("passphrase")


CLASSES = [
    JavaClass(
        SYSTEM_STORE,
        {"domainCredentialsMap": FREE},
        role="extension",
        data_bound=False,
        migrate=_with_global_domain,
    ),
    JavaClass(
        FOLDER_STORE.replace("_-", "$"), {"domainCredentialsMap": FREE}, migrate=_with_global_domain
    ),
    JavaClass(
        DOMAIN,
        {"name": TEXT, "description": TEXT, "specifications": many("specification", "")},
        role="domain",
    ),
    JavaClass(
        f"{_OWN}.domains.HostnameSpecification",
        {"includes": TEXT, "excludes": TEXT},
        symbol="hostnameSpecification",
        role="specification",
    ),
    JavaClass(
        f"{_OWN}.impl.UsernamePasswordCredentialsImpl",
        _BASE | {"username": TEXT, "password": SECRET, "usernameSecret": MAYBE_FLAG},
        symbol="usernamePassword",
        role="credentials",
        title="Username with password",
        arguments="scope id description username password | usernameSecret",
        construct=_construct,
    ),
    JavaClass(
        f"{_PLAIN}.StringCredentialsImpl",
        _BASE | {"secret": SECRET},
        symbol="string",
        role="credentials",
        title="Secret text",
        construct=_construct,
    ),
    JavaClass(
        f"{_PLAIN}.FileCredentialsImpl",
        _BASE | {"fileName": TEXT, "secretBytes": SECRET_BYTES},
        symbol="file",
        role="credentials",
        title="Secret file",
        construct=_construct,
        arguments="scope id description file fileName secretBytes",
        transient={"file": TEXT},
        write_only="file",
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
        symbol="basicSSHUserPrivateKey",
        role="credentials",
        title="SSH Username with private key",
        arguments="scope id username privateKeySource passphrase description | usernameSecret",
        construct=_construct,
    ),
    JavaClass(
        f"{_SSH_KEY}$DirectEntryPrivateKeySource",
        {"privateKey": SECRET},
        symbol="directEntry",
        role="key_source",
    ),
    JavaClass(
        _CERTIFICATE,
        _BASE | {"keyStoreSource": one("key_store"), "password": SECRET},
        symbol="certificate",
        role="credentials",
        title="Certificate",
        arguments="scope id description password keyStoreSource",
        construct=_construct,
    ),
    JavaClass(
        f"{_CERTIFICATE}$UploadedKeyStoreSource",
        {"uploadedKeystoreBytes": SECRET_BYTES},
        symbol="uploaded",
        role="key_store",
        transient={"uploadedCertFile": TEXT},
        write_only="uploadedCertFile",
        arguments="uploadedCertFile uploadedKeystore:uploadedKeystoreBytes",
    ),
    JavaClass(
        f"{_CERTIFICATE}$PEMEntryKeyStoreSource",
        {"certChain": SECRET, "privateKey": SECRET},
        symbol="pemEntry",
        role="key_store",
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
        symbol="aws",
        role="credentials",
        title="AWS Credentials",
        construct=_construct,
        arguments="scope id accessKey secretKey description iamRoleArn iamMfaSerialNumber "
        "iamExternalId | stsTokenDuration",
    ),
    JavaClass(
        "com.dabsquared.gitlabjenkins.connection.GitLabApiTokenImpl",
        _BASE | {"apiToken": SECRET},
        symbol="gitLabApiTokenImpl",
        role="credentials",
        title="GitLab API token",
        construct=_construct,
    ),
    JavaClass(
        "org.jenkinsci.plugins.github_branch_source.GitHubAppCredentials",
        _BASE | {"appID": TEXT, "privateKey": SECRET, "apiUri": TEXT, "owner": TEXT},
        symbol="gitHubApp",
        role="credentials",
        title="GitHub App",
        construct=_construct,
        arguments="scope id description appID privateKey | apiUri owner",
    ),
]
