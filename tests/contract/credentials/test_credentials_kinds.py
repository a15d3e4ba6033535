"""Each kind of credential goes through the shared lifecycle, with a secret changed as its drift."""

import base64
from typing import ClassVar

import pytest

from tests.contract.credentials.stored import overwrite, stored
from tests.contract.lifecycle import Lifecycle

KEY = "-----BEGIN KEY-----\nbm90IGEgcmVhbCBrZXkgYXQgYWxs\n-----END KEY-----\n"
KEY_YAML = '"' + KEY.replace("\n", "\\n") + '"'
BINARY = bytes(range(256))


class CredentialsLifecycle(Lifecycle):
    ref = "credentials:it"
    absent = "- {credentials: it, ensure: absent}"
    place: ClassVar[dict] = {}
    holds: ClassVar[dict]
    """The fields that the controller must end up with."""
    rotated: str
    """The tag of the secret that someone changes."""

    def drift(self, jenkins):
        overwrite(jenkins, "it", self.rotated, "cm90YXRlZCBieSBoYW5k", **self.place)

    def observe(self, jenkins):
        return stored(jenkins, "it", **self.place)

    def test_the_controller_holds_what_is_declared(self, jenkins, workspace):
        workspace.declare(self.prerequisites, self.declared)
        workspace.converge()
        found = self.observe(jenkins)
        assert {tag: found.get(tag) for tag in self.holds} == self.holds


class TestUsernamePassword(CredentialsLifecycle):
    pulled = None
    plugins = ("credentials",)
    declared = """
        - credentials: it
          kind: username_password
          scope: system
          description: Für <Git> & co
          username: bot
          password: " p<&>'$\\\\ässword\\t\\r\\n"
    """
    secrets = ("ässword",)
    holds: ClassVar = {
        "scope": "SYSTEM",
        "description": "Für <Git> & co",
        "username": "bot",
        "usernameSecret": "false",
        "password": " p<&>'$\\ässword\t\r\n".encode(),
    }
    rotated, drifted_paths = "password", ("password",)


class TestSecretText(CredentialsLifecycle):
    pulled = None
    plugins = ("plain-credentials",)
    declared = "- {credentials: it, kind: secret_text, secret: 007700}"
    secrets = ("007700",)
    holds: ClassVar = {"class": "StringCredentialsImpl", "scope": "GLOBAL", "secret": b"007700"}
    rotated, drifted_paths = "secret", ("secret",)


class TestBinarySecretFile(CredentialsLifecycle):
    pulled = None
    plugins = ("plain-credentials",)
    files: ClassVar = {"keys/app.keytab": BINARY}
    declared = "- {credentials: it, kind: secret_file, source: keys/app.keytab}"
    secrets = (base64.b64encode(BINARY).decode()[:40],)
    holds: ClassVar = {"fileName": "app.keytab", "secretBytes": BINARY}
    rotated, drifted_paths = "secretBytes", ("content",)


class TestTextSecretFile(CredentialsLifecycle):
    pulled = None
    plugins = ("plain-credentials",)
    declared = '- {credentials: it, kind: secret_file, file_name: .netrc, content: "sésame\\n"}'
    secrets = ("sésame",)
    holds: ClassVar = {"fileName": ".netrc", "secretBytes": "sésame\n".encode()}
    rotated, drifted_paths = "secretBytes", ("content",)


class TestSshKey(CredentialsLifecycle):
    pulled = None
    plugins = ("ssh-credentials",)
    declared = f"""
        - credentials: it
          kind: ssh_key
          username: deploy
          private_key: {KEY_YAML}
          passphrase: open-sesame
    """
    secrets = (KEY.split("\n")[1], "open-sesame")
    holds: ClassVar = {
        "username": "deploy",
        "privateKey": KEY.encode(),
        "passphrase": b"open-sesame",
    }
    rotated, drifted_paths = "privateKey", ("private_key",)


class TestKeystoreCertificate(CredentialsLifecycle):
    pulled = None
    plugins = ("credentials",)
    declared = f"""
        - credentials: it
          kind: certificate
          content_base64: {base64.b64encode(BINARY).decode()}
          password: open-sesame
    """
    secrets = (base64.b64encode(BINARY).decode()[:40], "open-sesame")
    holds: ClassVar = {"uploadedKeystoreBytes": BINARY, "password": b"open-sesame"}
    rotated, drifted_paths = "uploadedKeystoreBytes", ("content",)


class TestPemCertificate(CredentialsLifecycle):
    pulled = None

    @pytest.fixture(autouse=True)
    def _where_the_plugin_takes_it(self, jenkins, workspace):
        workspace.declare(self.declared)
        if (plan := workspace.plan()).exit_status == 1:
            assert jenkins.real
            assert "takes no PEM" in plan[self.ref]["message"]
            pytest.skip("the plugin is too old for PEM")

    plugins = ("credentials",)
    declared = f"""
        - credentials: it
          kind: certificate
          certificate_chain: the-chain
          private_key: {KEY_YAML}
    """
    secrets = (KEY.split("\n")[1],)
    holds: ClassVar = {"certChain": b"the-chain", "privateKey": KEY.encode(), "password": b""}
    rotated, drifted_paths = "certChain", ("certificate_chain",)


class TestAws(CredentialsLifecycle):
    pulled = None
    plugins = ("aws-credentials",)
    declared = """
        - credentials: it
          kind: aws
          access_key: EXAMPLEKEYID
          secret_key: open-sesame
          role_arn: arn:aws:iam::000000000000:role/ci
    """
    secrets = ("open-sesame",)
    holds: ClassVar = {
        "accessKey": "EXAMPLEKEYID",
        "secretKey": b"open-sesame",
        "iamRoleArn": "arn:aws:iam::000000000000:role/ci",
    }
    rotated, drifted_paths = "secretKey", ("secret_key",)


class TestGitLabToken(CredentialsLifecycle):
    pulled = None
    plugins = ("gitlab-plugin",)
    declared = "- {credentials: it, kind: gitlab_token, token: open-sesame}"
    secrets = ("open-sesame",)
    holds: ClassVar = {"class": "GitLabApiTokenImpl", "apiToken": b"open-sesame"}
    rotated, drifted_paths = "apiToken", ("token",)


class TestGitHubApp(CredentialsLifecycle):
    pulled = None
    plugins = ("github-branch-source",)
    declared = f"""
        - {{credentials: it, kind: github_app, app_id: 1234, owner: acme, private_key: {KEY_YAML}}}
    """
    secrets = (KEY.split("\n")[1],)
    holds: ClassVar = {"appID": "1234", "owner": "acme", "privateKey": KEY.encode()}
    rotated, drifted_paths = "privateKey", ("private_key",)


class TestAnyClassByItsArguments(CredentialsLifecycle):
    pulled = None
    plugins = ("ssh-credentials",)
    declared = """
        - credentials: it
          kind: com.cloudbees.jenkins.plugins.sshcredentials.impl.BasicSSHUserPrivateKey
          description: by class
          arguments:
            username: deploy
            privateKeySource: {$class: DirectEntryPrivateKeySource, privateKey: open-sesame}
    """
    secrets = ("open-sesame",)
    holds: ClassVar = {
        "description": "by class",
        "username": "deploy",
        "privateKey": b"open-sesame",
    }
    rotated, drifted_paths = "privateKey", ("privateKeySource/privateKey",)


class TestInADomainOfAFolder(CredentialsLifecycle):
    pulled = None
    plugins = ("plain-credentials", "cloudbees-folder")
    prerequisites = "- folder: Team\n- folder: Team/Inner"
    declared = """
        - {credentials: it, store: Team/Inner, domain: prod, kind: secret_text, secret: open-sesame}
    """
    absent = "- {credentials: it, store: Team/Inner, ensure: absent}"
    place: ClassVar = {"folder": "Team/Inner", "domain": "prod"}
    secrets = ("open-sesame",)
    holds: ClassVar = {"secret": b"open-sesame"}
    rotated, drifted_paths = "secret", ("secret",)


def test_one_text_may_be_a_secret_and_a_file(workspace):
    text = "- {credentials: text, kind: secret_text, secret: the-same-7Qx4Zk}"
    file = "- {credentials: file, kind: secret_file, content: the-same-7Qx4Zk}"
    workspace.settle(text, file)
    workspace.settle(
        "- {credentials: text, description: a}", "- {credentials: file, description: b}"
    )
    workspace.declare(text, file)
    workspace.assert_quiet()
