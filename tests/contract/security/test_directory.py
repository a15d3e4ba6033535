"""The LDAP realm against a working directory, which only a real controller can have.

JENKINS_CM_TEST_LDAP_URL names a server that holds fixtures/directory/accounts.ldif.
"""

import os

import pytest

from tests.contract.connected import logs_in
from tests.contract.security.test_never_locked_out import account, assert_refused, logged_in_as
from tests.contract.security.test_security_realm import read

SERVER = os.environ.get("JENKINS_CM_TEST_LDAP_URL")
REALM, STRATEGY = "security_realm", "authorization_strategy"

pytestmark = pytest.mark.skipif(
    not (SERVER and os.environ.get("JENKINS_CM_TEST_URL")),
    reason="needs a real controller and a directory",
)


def ldap(**changed):
    configuration = {
        "server": SERVER,
        "rootDN": "dc=example,dc=org",
        "userSearchBase": "ou=people",
        "managerDN": "cn=jenkins,dc=example,dc=org",
        "managerPasswordSecret": "bind-secret",
    } | changed
    return f"- {{security_realm: ldap, arguments: {{configurations: [{configuration}]}}}}"


def matrix(kind, name):
    return f"- {{{STRATEGY}: globalMatrix, grants: {{{kind}: {{{name}: [Overall/Administer]}}}}}}"


@pytest.fixture(params=["password", "token"])
def workspace(request, jenkins, tmp_path):
    jenkins.need_plugins("ldap", "matrix-auth")
    return logged_in_as(jenkins, tmp_path, jenkins.username, getattr(jenkins, request.param))


def test_people_log_in_and_a_rotated_bind_password_is_seen(jenkins, workspace):
    workspace.declare(ldap())
    assert workspace.converge()[REALM].get("warnings", []) == []
    assert logs_in(jenkins, "johndoe", "directory-password")
    assert not logs_in(jenkins, "johndoe", "another-password")
    workspace.assert_quiet()
    workspace.declare(ldap(managerPasswordSecret="next-bind-secret"))
    changes = workspace.converge()[REALM]["changes"]
    assert [change["path"] for change in changes] == ["configurations/1/managerPasswordSecret"]
    assert logs_in(jenkins, "johndoe", "directory-password")
    workspace.forget_state()
    workspace.assert_quiet()
    workspace.assert_never_shown("bind-secret")


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"managerPasswordSecret": "wrong-secret"}, "Invalid Credentials"),
        ({"userSearchBase": "ou=nobody"}, "No Such Object"),
        ({"userSearchBase": "ou=groups"}, "could not log in"),
        ({"groupSearchBase": "ou=nobody"}, "No Such Object"),
    ],
)
def test_settings_that_the_directory_rejects_are_rolled_back(jenkins, workspace, mistake, said):
    for login in [(jenkins.username, jenkins.password), ("johndoe", "directory-password")]:
        before = read(jenkins)
        workspace.declare(ldap(**mistake))
        assert_refused(workspace, REALM, said)
        assert read(jenkins) == before
        assert logs_in(jenkins, *login)
        workspace.declare(ldap())
        workspace.converge()
    workspace.assert_never_shown("bind-secret", "wrong-secret")


def test_administer_moves_to_a_directorys_group_and_back_in_one_run_each(jenkins, workspace):
    workspace.declare(matrix("users", "admin"))
    workspace.converge()
    workspace.declare(ldap(), matrix("groups", "operators"))
    assert workspace.converge().changed == [REALM, STRATEGY]
    workspace.assert_quiet()
    workspace.declare(ldap(), matrix("groups", "others"))
    assert workspace.plan().having("failed") == [STRATEGY]
    workspace.declare(account(jenkins), "- security_realm: local")
    assert workspace.plan().having("failed") == [REALM]
    workspace.declare("- security_realm: local", matrix("users", "admin"))
    assert workspace.converge().changed == [REALM, STRATEGY]
    assert not logs_in(jenkins, "johndoe", "directory-password")
    workspace.assert_quiet()


def test_a_group_that_the_login_is_not_in_is_refused_with_its_realm(jenkins, workspace):
    workspace.declare(ldap(), matrix("groups", "operators"))
    workspace.converge()
    before = read(jenkins), read(jenkins, "authorization")
    workspace.declare(ldap(groupSearchBase="ou=people"), matrix("groups", "others"))
    assert_refused(workspace, REALM, "would lack Overall/Administer")
    assert (read(jenkins), read(jenkins, "authorization")) == before
