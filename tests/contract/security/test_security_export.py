import re

import pytest

from tests.contract.security import test_authorization_strategy as strategies
from tests.contract.security import test_security_realm as realms
from tests.contract.security import test_user as users
from tests.workspace import Workspace

TYPES = ("user", "security_realm", "authorization_strategy", "num_executors", "agent_port")
AMBIGUOUS = strategies.TestMatrixAsXml.declared.replace("GROUP:", "")
CASES = {
    "user": (users.TestUser.declared, "mailer", "email"),
    "ldap": (realms.TestLdap.declared, "ldap", "managerPasswordSecret"),
    "matrix": (strategies.TestProjectMatrix.declared, "matrix-auth", "grants"),
    "grants of either kind": (AMBIGUOUS, "matrix-auth", "config_file"),
    "roles": (strategies.TestRoles.declared, "role-strategy", "roles"),
}
no_login = realms.no_login


def exported(workspace, types=TYPES):
    """Export over the manifest, and give the new one's text."""
    workspace.manifest = workspace.root / "out" / "jenkins.yaml"
    only = [word for name in types for word in ("--only", name)]
    run = workspace.cli("export", workspace.manifest.parent, *only)
    assert run.exit_status == 0, run
    files = [path for path in workspace.manifest.parent.rglob("*") if path.is_file()]
    for secret in ("bind-secret", "pass$word", users.ONE, "{hmac:", "#jbcrypt"):
        assert not [path for path in files if secret in path.read_text()]
    return workspace.manifest.read_text()


@pytest.mark.parametrize(("declared", "plugin", "key"), CASES.values(), ids=CASES)
def test_a_plan_of_the_export_is_empty(jenkins, tmp_path, declared, plugin, key):
    jenkins.need_plugins(plugin)
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(declared)
    workspace.converge()
    assert f" {key}:" in exported(workspace)
    workspace.assert_quiet()


def test_an_exported_directory_is_made_again_from_its_variables(jenkins, no_login, tmp_path):
    jenkins.need_plugins("active-directory")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(realms.directory())
    workspace.converge()
    original = realms.read(jenkins)
    (variable,) = re.findall(
        r"bindPassword: !env \[?(\w+)", exported(workspace, ["security_realm"])
    )
    workspace.assert_quiet()
    realms.edit(jenkins, r"(?s).+", "<hudson.security.SecurityRealm_-None/>")
    workspace.env[variable] = "bind-secret"
    assert workspace.converge().changed == ["security_realm"]
    assert realms.read(jenkins) == original


def test_a_password_inside_a_url_is_not_written_out(jenkins, tmp_path):
    jenkins.need_plugins("ldap")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare("""
        - node: agent
          remote_directory: /srv/agent
          environment: {MIRROR: "https://ci:bind-secret@mirror.example.org/"}
        - security_realm: ldap
          arguments:
            configurations:
              - {server: "ldap://127.0.0.1:1", rootDN: "dc=x", groupSearchBase: "x://a:bind-secret@y"}
    """)
    workspace.converge()
    assert exported(workspace, ["node", "security_realm"]).count("!env") == 2
    workspace.assert_quiet()
