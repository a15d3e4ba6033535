from pathlib import Path

import pytest

from tests.contract.connected import connect, logs_in, project
from tests.contract.test_security_realm import directory, read
from tests.contract.test_user import HASH, HASHED, ONE, TWO, set_user
from tests.workspace import Workspace

LOGGED_IN = "- authorization_strategy: loggedInUsersCanDoAnything"


def logged_in_as(jenkins, tmp_path, username, secret):
    workspace = Workspace(tmp_path, jenkins)
    workspace.env |= {"JENKINS_USER_ID": username, "JENKINS_API_TOKEN": secret}
    return workspace


def account(jenkins):
    """The account that the controller under test must end up with, to be reset afterwards."""
    return (
        f"- {{user: {jenkins.username}, password: {jenkins.password}, "
        f"api_tokens: {{ci: '{jenkins.token}'}}}}"
    )


def assert_refused(workspace, ref, advice):
    run = workspace.apply()
    assert (run.exit_status, run[ref]["status"]) == (1, "failed"), run
    assert run[ref]["message"].startswith("refused")
    assert advice in run[ref]["message"]


@pytest.mark.parametrize("secret", ["token", "password"])
def test_a_first_run_secures_an_open_controller_and_carries_on(jenkins, tmp_path, secret):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, jenkins.username, getattr(jenkins, secret))
    jobs = [f"- {{job: app{number}, config: '{project()}'}}" for number in range(12)]
    last = f"- {{job: last, config: '{project()}', require: authorization_strategy}}"
    workspace.declare(*jobs, LOGGED_IN, "- security_realm: local", account(jenkins), last)
    assert len(workspace.plan().changed) == 16
    assert len(workspace.converge().changed) == 16
    assert jenkins.client().get("/api/json").status_code == 403
    workspace.assert_quiet()


def test_the_manuals_first_manifest_secures_an_open_controller(jenkins, tmp_path):
    jenkins.need_plugins("matrix-auth")
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, None, None)
    workspace.env |= {"ADMIN_TOKEN": jenkins.token, "ADMIN_PASSWORD": jenkins.password}
    page = (Path(__file__).parents[2] / "docs" / "security.md").read_text()
    workspace.manifest.write_text(page.split("```")[1].removeprefix("yaml"))
    assert len(workspace.converge().changed) == 3
    assert jenkins.client().get("/api/json").status_code == 403
    workspace.assert_quiet()


def test_an_open_controller_is_not_secured_against_a_run_with_no_login(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, None, None)
    workspace.declare(account(jenkins), "- security_realm: local", LOGGED_IN)
    assert_refused(workspace, "authorization_strategy", "username and token")
    assert workspace.plan().changed == ["authorization_strategy"]


def test_a_login_that_no_declared_user_has_stops_at_the_realm(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, jenkins.username, "another-password")
    workspace.declare(account(jenkins), "- security_realm: local", LOGGED_IN)
    assert_refused(workspace, "security_realm", "declare the user")
    assert workspace.runs[-1]["authorization_strategy"]["status"] == "skipped"
    assert jenkins.client().json()["useSecurity"] is False


@pytest.mark.parametrize(
    ("secret", "advice"), [("password", "use an API token"), ("token", "reach the directory")]
)
def test_a_directory_that_cannot_be_bound_to_is_refused(jenkins, tmp_path, secret, advice):
    jenkins.need_plugins("active-directory")
    workspace = logged_in_as(jenkins, tmp_path, jenkins.username, getattr(jenkins, secret))
    before = read(jenkins)
    workspace.declare(directory(), "- num_executors: 5")
    assert_refused(workspace, "security_realm", advice)
    assert workspace.runs[-1].changed == ["num_executors"]
    assert read(jenkins) == before
    assert logs_in(jenkins, jenkins.username, jenkins.password)
    workspace.assert_never_shown("bind-secret")


def test_a_token_outlasts_an_unreachable_directory_with_no_bind_account(jenkins, tmp_path):
    jenkins.need_plugins("active-directory")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(
        "- {security_realm: activeDirectory, arguments: {domain: a.local, server: '127.0.0.1:1'}}"
    )
    workspace.converge()
    workspace.assert_quiet()


def test_a_matrix_that_leaves_the_login_out_is_refused(jenkins, tmp_path):
    jenkins.need_plugins("matrix-auth")
    workspace, before = Workspace(tmp_path, jenkins), read(jenkins, "authorization")
    workspace.declare(
        "- {authorization_strategy: globalMatrix, grants: {groups: {admin: [Overall/Administer]}}}"
    )
    assert_refused(workspace, "authorization_strategy", "grant Overall/Administer to 'admin'")
    assert read(jenkins, "authorization") == before


def test_security_is_switched_off_only_as_a_whole(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare("- security_realm: none")
    assert_refused(workspace, "security_realm", "authorization_strategy: unsecured")
    workspace.declare("- security_realm: none", "- authorization_strategy: unsecured")
    workspace.converge()
    assert jenkins.client().json()["useSecurity"] is False
    workspace.assert_quiet()


@pytest.mark.parametrize(
    ("secret", "change", "advice"),
    [
        (ONE, "ensure: absent", "another administrator"),
        (ONE, f"api_tokens: {{ci: {TWO}}}", "under another name"),
        (ONE, "revoked_api_tokens: [ci]", "under another name"),
        ("old-password", "password: new-password", "api_tokens"),
        ("old-password", f"password: '{HASH}'", "api_tokens"),
    ],
)
def test_a_change_that_ends_the_runs_own_login_is_refused_whole(
    jenkins, tmp_path, secret, change, advice
):
    set_user(jenkins, id="boss", password="old-password", tokens={"ci": ONE})
    workspace = logged_in_as(jenkins, tmp_path, "Boss", secret)
    workspace.declare(f"- {{user: boss, full_name: New, {change}}}")
    assert workspace.plan()["user:boss"]["status"] == "failed"
    assert_refused(workspace, "user:boss", advice)
    assert logs_in(jenkins, "boss", secret)
    assert connect(jenkins).bridge.call("user", id="boss")["full_name"] == "boss"


@pytest.mark.parametrize(
    ("secret", "change"),
    [
        (ONE, "password: new-password"),
        (ONE, f"api_tokens: {{next: {TWO}}}"),
        (ONE, f"api_tokens: {{renamed: {ONE}}}, revoked_api_tokens: [ci]"),
        (HASHED, f"api_tokens: {{ci: {TWO}}}"),
        (HASHED, f"password: '{HASH}'"),
    ],
)
def test_a_change_that_the_runs_own_login_survives_is_made(jenkins, tmp_path, secret, change):
    set_user(jenkins, id="boss", password=HASHED, tokens={"ci": ONE})
    workspace = logged_in_as(jenkins, tmp_path, "boss", secret)
    workspace.declare(f"- {{user: boss, {change}}}")
    assert workspace.converge().changed == ["user:boss"]
    workspace.assert_quiet()
