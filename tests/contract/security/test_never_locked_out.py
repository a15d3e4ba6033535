import pytest

from tests.contract.connected import connect, logs_in, project
from tests.contract.security.test_security_realm import LDAP, directory, read
from tests.contract.security.test_user import HASH, HASHED, ONE, TWO, set_user
from tests.support import ROOT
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


def assert_foreseen(workspace, ref, advice):
    plan = workspace.plan()
    assert (plan.exit_status, plan.having("failed")) == (1, [ref]), plan
    assert advice in plan[ref]["message"]
    assert_refused(workspace, ref, advice)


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
    page = (ROOT / "docs" / "reference" / "security.md").read_text()
    workspace.manifest.write_text(page.split("```")[1].removeprefix("yaml"))
    assert len(workspace.converge().changed) == 3
    assert jenkins.client().get("/api/json").status_code == 403
    workspace.assert_quiet()


def test_an_open_controller_is_not_secured_against_a_run_with_no_login(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, None, None)
    workspace.declare(account(jenkins), "- security_realm: local", LOGGED_IN)
    assert_foreseen(workspace, "authorization_strategy", "username and token")
    assert jenkins.client().get("/api/json").status_code == 200


def test_a_login_that_no_declared_user_has_stops_at_the_realm(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, jenkins.username, "another-password")
    workspace.declare(account(jenkins), "- security_realm: local", LOGGED_IN)
    assert_foreseen(workspace, "security_realm", "declare the user")
    assert workspace.runs[-1]["authorization_strategy"]["status"] == "skipped"
    assert jenkins.client().json()["useSecurity"] is False


@pytest.mark.parametrize(
    ("secret", "advice"), [("password", "this user and password"), ("token", "reach the directory")]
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
    assert_foreseen(workspace, "authorization_strategy", "grant Overall/Administer to 'admin'")
    assert read(jenkins, "authorization") == before


@pytest.mark.parametrize(
    "strategy",
    [
        "globalMatrix, grants: {users: {ADMIN: [hudson.model.Hudson.Administer]}}",
        "projectMatrix, grants: {groups: {authenticated: [Overall/Administer]}}",
        "globalMatrix, grants: {users: {anonymous: [Overall/Administer]}}",
        "globalMatrix, config: '<hudson.security.GlobalMatrixAuthorizationStrategy><permission>"
        "hudson.model.Hudson.Administer:admin</permission>"
        "</hudson.security.GlobalMatrixAuthorizationStrategy>'",
        "roleBased, roles: {global: {a: {permissions: [Overall/Administer], users: [Admin]}}}",
    ],
)
def test_every_way_to_hold_administer_passes(jenkins, tmp_path, strategy):
    jenkins.need_plugins("matrix-auth", "role-strategy")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(f"- {{authorization_strategy: {strategy}}}")
    assert workspace.converge().changed == ["authorization_strategy"]


@pytest.mark.parametrize(
    "strategy",
    [
        "globalMatrix",
        "globalMatrix, grants: {users: {admin: [Overall/Read], other: [Overall/Administer]}}",
        "roleBased, roles: {global: {a: {permissions: [Overall/Read], users: [admin]}}}",
        "roleBased, roles: {global: {a: {permissions: [Job/Read], template: t, users: [admin]}}}",
        "roleBased, roles: {items: {a: {permissions: [Job/Read], pattern: a, users: [admin]}}}",
    ],
)
def test_a_plan_fails_where_the_login_would_lack_administer(jenkins, tmp_path, strategy):
    jenkins.need_plugins("matrix-auth", "role-strategy")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(f"- {{authorization_strategy: {strategy}}}")
    assert_foreseen(workspace, "authorization_strategy", "grant Overall/Administer to 'admin'")


def test_a_strategy_that_a_plan_cannot_judge_is_refused_by_its_trial(jenkins, tmp_path):
    workspace, before = Workspace(tmp_path, jenkins), read(jenkins, "authorization")
    workspace.declare("- authorization_strategy: legacy")
    assert workspace.plan().exit_status == 2
    assert_refused(workspace, "authorization_strategy", "nothing was changed")
    assert read(jenkins, "authorization") == before


def test_a_plan_warns_where_administer_hangs_on_a_new_directorys_groups(jenkins, tmp_path):
    jenkins.need_plugins("matrix-auth", "ldap")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(
        LDAP,
        "- {authorization_strategy: globalMatrix, grants: {groups: {ops: [Overall/Administer]}}}",
    )
    plan = workspace.plan()
    assert plan.exit_status == 2
    assert "one of these user or group names: ops" in plan["authorization_strategy"]["warnings"][0]


def test_a_token_outlasts_an_unreachable_ldap_server_with_a_warning(jenkins, tmp_path):
    jenkins.need_plugins("ldap")
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(LDAP)
    assert "no password does" in workspace.converge()["security_realm"]["warnings"][0]


@pytest.mark.parametrize(
    ("secret", "user", "admitted"),
    [
        (ONE, "full_name: Boss", True),
        (HASHED, "full_name: Boss", True),
        (HASHED, f"password: '{HASH}'", True),
        (ONE, "password: another", True),
        (TWO, f"api_tokens: {{ci: {TWO}}}", True),
        (ONE, f"api_tokens: {{ci: {TWO}}}", False),
        (ONE, "revoked_api_tokens: [ci]", False),
        (HASHED, "password: another", False),
        (HASHED, "ensure: absent", False),
        (TWO, "full_name: Boss", False),
    ],
)
def test_a_plan_knows_whether_the_local_realm_will_admit_the_login(
    jenkins, tmp_path, secret, user, admitted
):
    jenkins.make_open()
    set_user(jenkins, id="boss", password=HASHED, tokens={"ci": ONE})
    workspace = logged_in_as(jenkins, tmp_path, "boss", secret)
    workspace.declare(f"- {{user: boss, {user}}}", "- security_realm: local")
    expected = "changed" if admitted else "failed"
    assert workspace.plan()["security_realm"]["status"] == expected
    assert workspace.apply()["security_realm"]["status"] == expected
    with connect(jenkins, "boss", secret) as controller:
        controller.bridge.call("secure", realm="none")


def test_a_token_needs_an_account_with_a_password_under_the_local_realm(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, "boss", ONE)
    workspace.declare(f"- {{user: boss, api_tokens: {{ci: {ONE}}}}}", "- security_realm: local")
    assert_foreseen(workspace, "security_realm", "with a password")


def test_a_plan_allows_for_a_script_that_may_make_the_account(jenkins, tmp_path):
    jenkins.make_open()
    workspace = logged_in_as(jenkins, tmp_path, "boss", ONE)
    workspace.declare("- exec: 'true'", "- {security_realm: local, require: 'exec:true'}")
    assert workspace.plan()["security_realm"]["status"] == "changed"
    assert_refused(workspace, "security_realm", "declare the user")


@pytest.mark.parametrize("change", ["ensure: absent", "enable: false"])
@pytest.mark.parametrize(
    ("plugin", "security"),
    [
        ("ldap", LDAP),
        (
            "matrix-auth",
            "- authorization_strategy: globalMatrix\n"
            "  grants: {users: {admin: [Overall/Administer]}}",
        ),
    ],
)
def test_the_plugin_that_security_stands_on_stays(jenkins, tmp_path, plugin, security, change):
    jenkins.need_plugins(plugin)
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(f"- {{plugin: {plugin}, {change}}}")
    assert workspace.plan().having("failed") == []
    workspace.declare(security)
    workspace.converge()
    workspace.declare(f"- {{plugin: {plugin}, {change}}}")
    assert_foreseen(workspace, f"plugin:{plugin}", "would not start")
    assert connect(jenkins).bridge.call("plugins")["archives"][plugin]["enabled"]


def test_security_is_switched_off_only_as_a_whole(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare("- security_realm: none")
    assert_foreseen(workspace, "security_realm", "authorization_strategy: unsecured")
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
    assert_foreseen(workspace, "user:boss", advice)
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


def test_the_advice_on_rotating_the_runs_own_token_and_password_works(jenkins, tmp_path):
    set_user(jenkins, id="boss", password="old-password")
    steps = [
        ("old-password", f"password: old-password, api_tokens: {{first: {ONE}}}"),
        (ONE, f"password: new-password, api_tokens: {{first: {ONE}, second: {TWO}}}"),
        (
            TWO,
            f"password: new-password, api_tokens: {{second: {TWO}}}, revoked_api_tokens: [first]",
        ),
    ]
    for secret, attributes in steps:
        workspace = logged_in_as(jenkins, tmp_path, "boss", secret)
        workspace.declare(f"- {{user: boss, {attributes}}}")
        assert workspace.converge().changed == ["user:boss"]
        workspace.assert_quiet()
    secrets = ("old-password", ONE, "new-password", TWO)
    assert [logs_in(jenkins, "boss", one) for one in secrets] == [False, False, True, True]
