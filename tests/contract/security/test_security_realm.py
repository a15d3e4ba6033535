"""Every directory here is a closed port on the controller's own loopback."""

import re

import pytest

from tests.contract.connected import connect
from tests.contract.lifecycle import Lifecycle
from tests.workspace import Workspace

AD = "hudson.plugins.active_directory.ActiveDirectorySecurityRealm"
LOCAL = "hudson.security.HudsonPrivateSecurityRealm"
LDAP = """
    - security_realm: ldap
      arguments:
        configurations:
          - server: ldap://127.0.0.1:1
            rootDN: dc=example,dc=org
            managerDN: cn=jenkins,dc=example,dc=org
            managerPasswordSecret: bind-secret
"""


def directory(password="bind-secret", servers="127.0.0.1:1,127.0.0.1:2"):
    return f"""
        - security_realm: {AD}
          arguments: [domain.local, SITE, "CN=svc,DC=domain,DC=local", {password}, "{servers}"]
    """


def read(jenkins, target="realm"):
    with connect(jenkins) as controller:
        return controller.bridge.call("read", target=target, key="00")["xml"]


def edit(jenkins, old, new, target="realm"):
    """Change the live XML, as saving the security page would."""
    with connect(jenkins) as controller:
        xml, count = re.subn(old, new, controller.bridge.call("read", target=target)["xml"])
        assert count, old
        login = jenkins.token and {"username": jenkins.username, "secret": jenkins.token}
        controller.bridge.call(
            "secure", login=login, secrets_from=target, **{target: {"$xml": xml}}
        )


@pytest.fixture
def no_login(jenkins):
    """No login can pass the guard of a realm that cannot look anyone up, so have none."""
    jenkins.make_open()
    jenkins.username = jenkins.token = None
    jenkins.ui = jenkins.client()
    yield
    with connect(jenkins) as controller:
        controller.bridge.call("secure", realm="none")


@pytest.fixture
def open_workspace(jenkins, no_login, tmp_path):
    return Workspace(tmp_path, jenkins)


class RealmLifecycle(Lifecycle):
    ref = "security_realm"
    edited: tuple[str, str]

    def drift(self, jenkins):
        edit(jenkins, *self.edited)

    def observe(self, jenkins):
        return jenkins.held("jenkins", "securityRealm")


class TestLocalByName(RealmLifecycle):
    declared = "- {security_realm: local, arguments: {allowsSignup: yes}}"
    edited = ("<disableSignup>false", "<disableSignup>true")
    drifted_paths = ("allowsSignup",)
    pulled = ("yes => false",)


class TestLocalByPosition(TestLocalByName):
    pulled = ("[true, => {allowsSignup:", "null] => enableCaptcha: false}")
    declared = f"- {{security_realm: {LOCAL}, arguments: [true, false, null]}}"


class TestLocalAsXml(TestLocalByName):
    pulled = ("false => true",)
    declared = "- {security_realm: local, config_file: realm.xml}"
    files = {  # noqa: RUF012
        "realm.xml": f"\ufeff\r\n<?xml version='1.1' encoding='UTF-8'?>\r\n<securityRealm "
        f"class='{LOCAL}'><disableSignup>false</disableSignup></securityRealm>"
    }


@pytest.mark.usefixtures("no_login")
class TestActiveDirectory(RealmLifecycle):
    declared = directory()
    plugins = ("active-directory",)
    secrets = ("bind-secret",)
    edited = (r"<bindPassword>[^<]*", "<bindPassword>other")
    drifted_paths = ("domains/domain.local/bindPassword",)
    pulled = None


class TestLdap(RealmLifecycle):
    declared = LDAP
    plugins = ("ldap",)
    secrets = ("bind-secret",)
    edited = ("cn=jenkins", "cn=other")
    drifted_paths = ("configurations/1/managerDN",)
    pulled = ("jenkins => other",)


@pytest.mark.usefixtures("no_login")
class TestPam(RealmLifecycle):
    declared = "- {security_realm: pam, arguments: [login]}"
    plugins = ("pam-auth",)
    edited = (">login<", ">sshd<")
    drifted_paths = ("serviceName",)
    pulled = ("[login] => {serviceName: sshd}",)


def test_five_positions_end_up_where_a_restart_keeps_them(jenkins, open_workspace):
    jenkins.need_plugins("active-directory")
    open_workspace.declare(directory(servers="127.0.0.1"))
    open_workspace.converge()
    domain = read(jenkins).partition("<domains")[2].partition("</domains>")[0]
    for kept in ("<site>SITE<", "<bindName>CN=svc,", "<bindPassword>{hmac:", ">127.0.0.1:3268<"):
        assert kept in domain
    assert "<requireTLS>true<" in read(jenkins)
    jenkins.restart()
    open_workspace.assert_quiet()


@pytest.mark.parametrize(
    ("changed", "path"),
    [({"password": "new-secret"}, "bindPassword"), ({"servers": "127.0.0.1:3"}, "servers")],
)
def test_one_changed_argument_is_shown_alone(jenkins, open_workspace, changed, path):
    jenkins.need_plugins("active-directory")
    open_workspace.declare(directory())
    open_workspace.converge()
    open_workspace.declare(directory(**changed))
    changes = open_workspace.converge()["security_realm"]["changes"]
    assert [change["path"] for change in changes] == [f"domains/domain.local/{path}"]
    open_workspace.assert_quiet()
    open_workspace.assert_never_shown("bind-secret", "new-secret", "{hmac:")


def test_arguments_that_are_left_out_keep_their_live_values_secrets_too(jenkins, open_workspace):
    jenkins.need_plugins("active-directory")
    open_workspace.declare(directory())
    open_workspace.converge()
    before = read(jenkins)
    for entry in ("- security_realm: activeDirectory", directory(password="null")):
        open_workspace.declare(entry)
        open_workspace.assert_quiet()
    open_workspace.declare("- {security_realm: activeDirectory, arguments: {startTls: false}}")
    open_workspace.converge()
    assert read(jenkins) == before.replace("<startTls>true", "<startTls>false")
    open_workspace.declare(directory())
    open_workspace.assert_quiet()


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("- security_realm: lcoal", "did you mean 'local'"),
        (
            "- {security_realm: local, arguments: {allowSignup: true}}",
            "did you mean 'allowsSignup'",
        ),
        ("- {security_realm: local, arguments: [top-secret]}", "'allowsSignup' must be true"),
        ("- {security_realm: local, config: '<hudson.model.ListView/>'}", "ListView"),
        (
            f"- {{security_realm: local, config: '<{LOCAL}>"
            f"""<captchaSupport class="org.example.Gone"/></{LOCAL}>'}}""",
            "org.example.Gone",
        ),
    ],
)
def test_a_realm_that_cannot_be_built_fails_in_the_plan(workspace, entry, expected):
    workspace.declare(entry)
    plan = workspace.plan()
    assert (plan.exit_status, plan["security_realm"]["status"]) == (1, "failed")
    assert expected in plan["security_realm"]["message"]
    workspace.assert_never_shown("top-secret")
