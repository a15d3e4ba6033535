"""Realms that log people in at another site, and realms whose constructors have effects."""

import socket

import pytest

from jenkins_cm.controller import BridgeError
from tests.contract.connected import connect
from tests.contract.security.test_never_locked_out import assert_foreseen, logged_in_as
from tests.contract.security.test_security_realm import LDAP, RealmLifecycle, edit, read
from tests.contract.security.test_user import set_user
from tests.workspace import Workspace, changes_of

SAML = "org.jenkinsci.plugins.saml.SamlSecurityRealm"
METADATA = "saml-idp-metadata.xml"
OIDC = """
    - security_realm: oic
      arguments:
        clientId: jenkins
        clientSecret: client-secret
        serverConfiguration: {wellKnown: {wellKnownOpenIDConfigurationUrl: "http://127.0.0.1:1/"}}
"""
GITHUB = """
    - security_realm: github
      arguments: ["http://127.0.0.1:1", "http://127.0.0.1:1", jenkins, client-secret, "read:org"]
"""


def by_arguments(text, more=""):
    arguments = f"idpMetadataConfiguration: {{xml: {text}}}, usernameAttributeName: uid, {more}"
    return f"- {{security_realm: saml, arguments: {{{arguments}}}}}"


def as_xml(text):
    inside = f"<idpMetadataConfiguration><xml>{text}</xml></idpMetadataConfiguration>"
    xml = f'<securityRealm class="{SAML}">{inside}</securityRealm>'
    return f"- {{security_realm: saml, config: '{xml}'}}"


def install(jenkins, tmp_path, plugin):
    jenkins.provide(plugin)
    return Workspace(tmp_path, jenkins)


@pytest.fixture
def saml(jenkins, tmp_path):
    workspace = install(jenkins, tmp_path, "saml")
    if jenkins.real:
        jenkins.groovy(f"new File(Jenkins.get().rootDir, '{METADATA}').delete()")
    return workspace


def metadata(jenkins):
    if jenkins.real:
        file = f"new File(Jenkins.get().rootDir, '{METADATA}')"
        return jenkins.groovy(f"if ({file}.file) print {file}.text").strip() or None
    with jenkins.sandbox.inside() as model:
        return model.home.read(METADATA)


class SignOnLifecycle(RealmLifecycle):
    plugin: str

    def observe(self, jenkins):
        """Not the whole XML: an update goes through the getters, which fill in their defaults."""
        return jenkins.held("jenkins", "//usernameAttributeName | //clientSecret")

    @pytest.fixture
    def workspace(self, jenkins, tmp_path):
        return install(jenkins, tmp_path, self.plugin)


class TestSaml(SignOnLifecycle):
    plugin = "saml"
    declared = by_arguments("first")
    edited = (">uid<", ">mail<")
    drifted_paths = ("usernameAttributeName",)
    pulled = ("uid => mail",)


class TestOidc(SignOnLifecycle):
    plugin = "oic-auth"
    declared = OIDC
    secrets = ("client-secret",)
    edited = (r"<clientSecret>[^<]*", "<clientSecret>other")
    drifted_paths = ("clientSecret",)
    pulled = None


@pytest.mark.parametrize("entry", [by_arguments, as_xml])
def test_only_a_change_that_is_kept_writes_the_providers_metadata(jenkins, saml, entry):
    saml.declare(entry("first"))
    assert (saml.plan().changed, metadata(jenkins)) == (["security_realm"], None)
    saml.settle(entry("first"))
    assert metadata(jenkins) == "first"

    saml.declare(entry("second"))
    changes = changes_of(saml.plan()["security_realm"])
    assert changes["idpMetadataConfiguration/xml"] == ("first", "second")
    assert metadata(jenkins) == "first"
    saml.settle(entry("second"))
    assert metadata(jenkins) == "second"


def test_a_refused_trial_puts_the_providers_metadata_back(jenkins, saml):
    saml.settle(by_arguments("first"))
    realm = {"$class": SAML, "idpMetadataConfiguration": {"xml": "second"}}
    login = {"username": "nobody", "secret": "nothing"}
    with connect(jenkins) as controller, pytest.raises(BridgeError, match="could not log in"):
        controller.bridge.call("secure", realm=realm, login=login, files=[METADATA])
    assert metadata(jenkins) == "first"


def test_a_value_that_the_constructor_rewrites_is_written_once(jenkins, saml):
    saml.settle(by_arguments("first", "maximumAuthenticationLifetime: 0"))
    for run in saml.runs[-2:]:
        assert "stores maximumAuthenticationLifetime differently" in run.output
    edit(jenkins, ">86400<", ">60<")
    assert saml.converge().changed == ["security_realm"]
    assert ">86400<" in read(jenkins)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (by_arguments("a", "bindng: b"), "did you mean 'binding'"),
        (by_arguments("a", "maximumAuthenticationLifetime: long"), "must be a number"),
        (as_xml("a").replace("<xml>", '<xml class="org.example.Gone">'), "org.example.Gone"),
    ],
)
def test_a_plan_checks_what_it_does_not_make(saml, entry, expected):
    saml.declare(entry)
    plan = saml.plan()
    assert plan.having("failed") == ["security_realm"]
    assert expected in plan["security_realm"]["message"]


def test_a_plan_does_not_log_in_to_a_directory_to_find_its_root(jenkins, workspace):
    jenkins.need_plugins("ldap")
    if not jenkins.real:
        pytest.skip("the sandbox reaches no directory")
    with socket.create_server(("127.0.0.1", 0)) as directory:
        entry = LDAP.replace(":1\n", f":{directory.getsockname()[1]}\n")
        workspace.declare(entry.replace("rootDN: dc=example,dc=org", "rootDN: null"))
        assert workspace.plan().changed == ["security_realm"]
        directory.setblocking(False)
        with pytest.raises(BlockingIOError):
            directory.accept()
    workspace.assert_never_shown("bind-secret")


@pytest.mark.parametrize(
    ("plugin", "entry"), [("saml", by_arguments("a")), ("oic-auth", OIDC), ("github-oauth", GITHUB)]
)
def test_a_change_under_single_sign_on_says_that_the_trial_proves_nothing(
    jenkins, tmp_path, plugin, entry
):
    workspace = install(jenkins, tmp_path, plugin)
    strategy = """
        - authorization_strategy: loggedInUsersCanDoAnything
          arguments: {allowAnonymousRead: true}
    """
    for declared in (entry, strategy):
        workspace.declare(declared)
        for run in (workspace.plan(), workspace.converge()):
            assert "the login test proves nothing" in run.output
        workspace.assert_quiet()
        assert "proves nothing" not in workspace.runs[-1].output
    workspace.assert_never_shown("client-secret")


def test_saml_is_refused_to_a_login_with_a_password(jenkins, saml, tmp_path):
    workspace = logged_in_as(jenkins, tmp_path, jenkins.username, jenkins.password)
    workspace.declare(by_arguments("a"))
    assert_foreseen(workspace, "security_realm", "takes no password")
    assert metadata(jenkins) is None


@pytest.mark.parametrize(
    ("session", "refused"),
    [
        (None, False),
        ("<expiresAtMillis>1</expiresAtMillis>", True),
        ("<refreshToken>again</refreshToken><expiresAtMillis>1</expiresAtMillis>", False),
    ],
)
def test_a_token_that_would_end_with_its_oidc_session(jenkins, tmp_path, session, refused):
    install(jenkins, tmp_path, "oic-auth")
    token, tag = "11" + "ab" * 16, "org.jenkinsci.plugins.oic.OicCredentials"
    properties = [{"$xml": f"<{tag}>{session}</{tag}>"}] if session else []
    set_user(
        jenkins, id="boss", password="any-password", tokens={"ci": token}, properties=properties
    )
    workspace = logged_in_as(jenkins, tmp_path, "boss", token)
    workspace.declare(OIDC)
    advice = "set allowTokenAccessWithoutOicSession to true"
    if refused:
        assert_foreseen(workspace, "security_realm", advice)
    else:
        assert advice in str(workspace.plan()["security_realm"]["warnings"])
    workspace.declare(OIDC + "        allowTokenAccessWithoutOicSession: true")
    assert advice not in workspace.converge().output
