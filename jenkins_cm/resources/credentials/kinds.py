"""The kinds of credentials that have attributes of their own, and where Jenkins keeps each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from lxml import etree

from jenkins_cm.config_xml import Element, get_text, set_text
from jenkins_cm.config_xml.editing import part
from jenkins_cm.config_xml.table import java_name

BASE_CLASS = "com.cloudbees.plugins.credentials.Credentials"


@dataclass(frozen=True, slots=True)
class Slot:
    """Where one attribute is in a credential's XML."""

    attribute: str
    tag: str
    form: Literal["text", "flag", "secret", "key", "bytes"] = "text"
    """A `key` is a secret whose closing newline means nothing."""
    default: str | None = None
    """What a new credential gets. None means that it cannot be made without this."""
    holder: tuple[str, str] | None = None
    """The tag and class of the object that it is in."""
    sparse: bool = False
    """Jenkins stores nothing for an empty value."""

    @property
    def secret(self) -> bool:
        return self.form in ("secret", "key", "bytes")

    def find(self, root: Element) -> Element | None:
        if self.holder is None:
            return root.find(self.tag)
        tag, java_class = self.holder
        holder = root.find(tag)
        if holder is not None and holder.get("class") == java_class:
            return holder.find(self.tag)
        return None

    def text(self, root: Element) -> str:
        return get_text(self.find(root))

    def make(self, root: Element) -> Element:
        made = part(part(root, *self.holder) if self.holder else root, self.tag)
        made[:] = []
        return made

    def put(self, root: Element, text: str) -> None:
        made = set_text(self.make(root), text)
        if self.sparse and not text and (parent := made.getparent()) is not None:
            parent.remove(made)

    def applies(self, root: Element) -> bool:
        """False where another class stands in its holder's place."""
        found = None if self.holder is None else root.find(self.holder[0])
        return found is None or (found.tag, found.get("class")) == self.holder


@dataclass(frozen=True, slots=True)
class OwnerSlot(Slot):
    """Newer GitHub plugins move `owner` into an access strategy, if they load one without it."""

    def find(self, root: Element) -> Element | None:
        found = Slot.find(self, root)
        return root.find(self.tag) if found is None else found

    def make(self, root: Element) -> Element:
        assert self.holder is not None
        tag, java_class = self.holder
        strategy = root.find(tag)
        if strategy is not None and strategy.get("class") == java_class:
            return Slot.make(self, root)
        if strategy is not None:
            root.remove(strategy)
        return part(root, self.tag)


@dataclass(frozen=True, slots=True)
class CredentialKind:
    name: str
    java_class: str
    plugin: str
    slots: tuple[Slot, ...]
    filled: Mapping[str, str] = field(default_factory=dict)
    """What Jenkins adds by itself, by tag."""

    @property
    def tag(self) -> str:
        return self.java_class.replace("_", "__")

    def blank(self) -> Element:
        return etree.Element(self.tag)


_CORE = "com.cloudbees.plugins.credentials.impl"
_PLAIN = "org.jenkinsci.plugins.plaincredentials.impl"
_SSH = "com.cloudbees.jenkins.plugins.sshcredentials.impl.BasicSSHUserPrivateKey"
_GITHUB = "org.jenkinsci.plugins.github_branch_source"
_CERTIFICATE = f"{_CORE}.CertificateCredentialsImpl"
PEM_SOURCE = ("keyStoreSource", f"{_CERTIFICATE}$PEMEntryKeyStoreSource")
_PKCS12 = ("keyStoreSource", f"{_CERTIFICATE}$UploadedKeyStoreSource")
_ENTERED_KEY = ("privateKeySource", f"{_SSH}$DirectEntryPrivateKeySource")
_ACCESS = ("repositoryAccessStrategy", f"{_GITHUB}.app_credentials.AccessSpecifiedRepositories")

# Jenkins takes XML without `usernameSecret` for an old credential, and makes it true.
_LOGIN = (Slot("username", "username"), Slot("username_secret", "usernameSecret", "flag", "false"))

KINDS = {
    kind.name: kind
    for kind in (
        CredentialKind(
            "username_password",
            f"{_CORE}.UsernamePasswordCredentialsImpl",
            "credentials",
            (*_LOGIN, Slot("password", "password", "secret")),
        ),
        CredentialKind(
            "secret_text",
            f"{_PLAIN}.StringCredentialsImpl",
            "plain-credentials",
            (Slot("secret", "secret", "secret"),),
        ),
        CredentialKind(
            "secret_file",
            f"{_PLAIN}.FileCredentialsImpl",
            "plain-credentials",
            (Slot("file_name", "fileName"), Slot("content", "secretBytes", "bytes")),
        ),
        CredentialKind(
            "ssh_key",
            _SSH,
            "ssh-credentials",
            (
                *_LOGIN,
                Slot("private_key", "privateKey", "key", holder=_ENTERED_KEY),
                Slot("passphrase", "passphrase", "secret", "", sparse=True),
            ),
        ),
        CredentialKind(
            "certificate",
            _CERTIFICATE,
            "credentials",
            (
                Slot("content", "uploadedKeystoreBytes", "bytes", holder=_PKCS12),
                Slot("certificate_chain", "certChain", "key", holder=PEM_SOURCE),
                Slot("private_key", "privateKey", "key", holder=PEM_SOURCE),
                Slot("password", "password", "secret", ""),
            ),
        ),
        CredentialKind(
            "aws",
            "com.cloudbees.jenkins.plugins.awscredentials.AWSCredentialsImpl",
            "aws-credentials",
            (
                Slot("access_key", "accessKey", default=""),
                Slot("secret_key", "secretKey", "secret", ""),
                Slot("role_arn", "iamRoleArn", default=""),
                Slot("external_id", "iamExternalId", default=""),
                Slot("mfa_serial_number", "iamMfaSerialNumber", default=""),
            ),
        ),
        CredentialKind(
            "gitlab_token",
            "com.dabsquared.gitlabjenkins.connection.GitLabApiTokenImpl",
            "gitlab-plugin",
            (Slot("token", "apiToken", "secret"),),
        ),
        CredentialKind(
            "github_app",
            f"{_GITHUB}.GitHubAppCredentials",
            "github-branch-source",
            (
                Slot("app_id", "appID"),
                Slot("private_key", "privateKey", "key"),
                Slot("api_uri", "apiUri", default="", sparse=True),
                OwnerSlot("owner", "owner", default="", holder=_ACCESS, sparse=True),
            ),
            {"defaultPermissionsStrategy": "INHERIT_ALL"},
        ),
    )
}


def class_of(root: Element) -> str:
    return java_name(root.tag)


def kind_of(root: Element) -> CredentialKind | None:
    return next((kind for kind in KINDS.values() if kind.tag == root.tag), None)
