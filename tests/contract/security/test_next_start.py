"""What Jenkins will find when it next starts: plugins, lifecycle, Configuration as Code."""

import pytest

from tests.contract.connected import connect, counting
from tests.contract.plugins.test_plugin import ALLOWED, session
from tests.contract.security.test_never_locked_out import assert_foreseen
from tests.contract.security.test_security_realm import LDAP, read
from tests.plugin_site import archive
from tests.workspace import Workspace

ROLES = """
    - authorization_strategy: roleBased
      roles: {global: {admin: {permissions: [Overall/Administer], users: [admin]}}}
"""
LOGGED_IN = "- authorization_strategy: loggedInUsersCanDoAnything"


@pytest.fixture
def workspace(jenkins, tmp_path):
    return Workspace(tmp_path, jenkins)


@pytest.fixture
def disable(jenkins):
    """Disables a plugin as the web UI does, until the test ends."""
    jenkins.need_plugins("role-strategy", "ldap", "mailer")
    yield lambda name: jenkins.ui.do(f"/pluginManager/plugin/{name}/makeDisabled")
    for name in ("role-strategy", "ldap", "mailer"):
        jenkins.ui.do(f"/pluginManager/plugin/{name}/makeEnabled")


def enabled(jenkins, name):
    return connect(jenkins).bridge.call("plugins")["archives"][name]["enabled"]


@pytest.mark.parametrize(
    ("entry", "ref", "plugin", "reason"),
    [
        (ROLES, "authorization_strategy", "role-strategy", "'role-strategy' is disabled"),
        (LDAP, "security_realm", "ldap", "'ldap' is disabled"),
        (LDAP, "security_realm", "mailer", "'ldap' needs mailer"),
    ],
)
def test_no_switch_to_what_the_next_start_would_lack(
    jenkins, workspace, disable, entry, ref, plugin, reason
):
    before = read(jenkins), read(jenkins, "authorization")
    disable(plugin)
    workspace.declare(entry)
    assert_foreseen(workspace, ref, reason)
    assert (read(jenkins), read(jenkins, "authorization")) == before

    own = plugin.replace("mailer", "ldap")
    workspace.declare(entry, f"- {{plugin: {own}, enable: true}}")
    assert workspace.plan().changed == workspace.converge().changed == [ref, f"plugin:{own}"]


@pytest.mark.parametrize("change", ["ensure: absent", "enable: false"])
@pytest.mark.parametrize("name", ["roleBased", "RoleBasedAuthorizationStrategy"])
def test_the_plugin_of_a_declared_strategy_stays(jenkins, workspace, disable, change, name):
    workspace.declare(f"- {{plugin: role-strategy, {change}}}", f"- authorization_strategy: {name}")
    for flags in ((), ("--target", "plugin:role-strategy")):
        for run in (workspace.plan(*flags), workspace.apply(*flags)):
            message = run["plugin:role-strategy"]["message"]
            assert "the declared authorization_strategy needs 'role-strategy'" in message
    assert enabled(jenkins, "role-strategy")


def test_a_strategy_that_is_ruled_out_keeps_no_plugin(jenkins, workspace, disable):
    workspace.declare("- {plugin: role-strategy, enable: false}", ROLES + "      when: false")
    assert workspace.converge().changed == ["plugin:role-strategy"]


def test_a_plugin_may_go_in_the_run_that_switches_away_from_it(jenkins, workspace, disable):
    workspace.settle(ROLES)
    workspace.declare(
        LOGGED_IN, "- {plugin: role-strategy, enable: false, require: authorization_strategy}"
    )
    expected = ["authorization_strategy", "plugin:role-strategy"]
    assert workspace.plan().changed == workspace.converge().changed == expected


def test_no_restart_into_a_jenkins_that_would_not_start(jenkins, workspace, disable):
    workspace.settle(ROLES)
    disable("role-strategy")
    disable("ldap")
    before, reason = session(jenkins), "Jenkins would not start again"
    workspace.declare("- {plugin: ldap, enable: false}", ROLES, top=ALLOWED)
    assert_foreseen(workspace, "restart", reason)
    assert session(jenkins) == before
    assert reason in workspace.runs[-1]["authorization_strategy"]["warnings"][0]

    workspace.declare("- {plugin: ldap, enable: false}")
    warning = workspace.converge()["restart"]["warnings"][-1]
    assert reason in warning
    assert "restart Jenkins" not in warning
    doctor = workspace.cli("doctor")
    assert (doctor.exit_status, reason in doctor.stdout) == (1, True)


@pytest.fixture
def exiting(jenkins):
    """A setter of whether Jenkins restarts by exiting, as the official image does."""
    field = "def f = hudson.lifecycle.Lifecycle.getDeclaredField('INSTANCE'); f.accessible = true\n"
    kept = "Jenkins.get().servletContext"

    def set_to(exits):
        if jenkins.real:
            kind = "Exit" if exits else "Unix"
            jenkins.groovy(f"{field}f.set(null, new hudson.lifecycle.{kind}Lifecycle())")
        else:
            with jenkins.sandbox.inside() as model:
                model.home.write("exits-to-restart", exits)

    if jenkins.real:
        jenkins.groovy(f"{kept}.setAttribute('lifecycle', hudson.lifecycle.Lifecycle.get())")
    yield set_to
    if jenkins.real:
        jenkins.groovy(f"{field}f.set(null, {kept}.getAttribute('lifecycle'))")


@pytest.mark.parametrize("exits", [True, False])
def test_a_restart_by_exiting_is_warned_of(workspace, exiting, exits):
    exiting(exits)
    workspace.write("app.hpi", archive("cm-test-app", "1.0", Support_Dynamic_Loading="false"))
    for top in (ALLOWED, ""):
        workspace.declare("- {plugin: cm-test-app, source: app.hpi}", top=top)
        assert ("restarts by exiting" in str(workspace.plan()["restart"]["warnings"])) == exits
    assert ("restarts by exiting" in workspace.cli("doctor").stdout) == exits


CASC = """
jenkins:
  numExecutors: 0
  systemMessage: hush-message
  globalNodeProperties: []
  securityRealm: {local: {users: [{id: Admin, password: hush-password}]}}
  nodes: []
credentials: {system: {domainCredentials: [{credentials: [{string: {id: a, secret: hush}}]}]}}
unclassified: {location: {url: "https://hush.example.org/"}}
"""
SET_TWICE = {
    "- num_executors: 3": "jenkins.numExecutors",
    "- security_realm: local": "jenkins.securityRealm",
    "- {user: admin}": "jenkins.securityRealm.local.users",
    "- {setting: jenkins, values: {systemMessage: a, quietPeriod: 1, environment: {A: b}}}": (
        "jenkins.globalNodeProperties, jenkins.systemMessage"
    ),
    "- {setting: location, values: {url: 'https://a.example.org/'}}": "unclassified.location.url",
    "- {node: a, remote_directory: /a}": "jenkins.nodes",
    "- {credentials: b, kind: secret_text, secret: top-secret}": "credentials.system",
}
SET_ONCE = [
    LOGGED_IN,
    "- {user: other, password: another}",
    "- {setting: mailer, values: {smtpHost: a}}",
    "- folder: team",
    "- {credentials: c, store: team, kind: secret_text, secret: top-secret}",
]


@pytest.fixture
def casc(jenkins, workspace):
    """A setter of the text of the `jenkins.yaml` in Jenkins' home."""
    if not jenkins.real:
        workspace.settle("- plugin: configuration-as-code")
        yield (jenkins.sandbox.home / "jenkins.yaml").write_text
        return
    jenkins.need_plugins("configuration-as-code")
    file = "new File(Jenkins.get().rootDir, 'jenkins.yaml')"
    yield lambda text: jenkins.groovy(f"{file}.text = '''{text}'''")
    jenkins.groovy(f"{file}.delete()")


def test_what_configuration_as_code_sets_too_is_named(workspace, casc):
    casc(CASC)
    workspace.declare(*SET_TWICE, *SET_ONCE)
    resources = workspace.plan().document["resources"]
    named = [
        warning.partition(" sets ")[2].partition(" at each start")[0]
        for resource in resources
        for warning in resource["warnings"]
        if "Configuration as Code" in warning
    ]
    assert named == list(SET_TWICE.values())
    doctor = workspace.cli("doctor", workspace.manifest).stdout
    assert all(f"sets {keys} at each start" in doctor for keys in named)
    assert "Configuration as Code" in workspace.cli("doctor").stdout
    workspace.assert_never_shown("hush")


def test_a_source_that_cannot_be_read_is_warned_of_with_each_change(workspace, casc):
    casc("jenkins: [hush")
    workspace.declare("- num_executors: 3", "- security_realm: local")
    plan = workspace.plan()
    assert "may undo this" in plan["num_executors"]["warnings"][0]
    assert plan["security_realm"]["warnings"] == []
    workspace.assert_never_shown("hush")


@pytest.mark.parametrize("entry", ["- num_executors: 2", ROLES])
def test_the_warnings_cost_a_quiet_run_no_request(jenkins, workspace, monkeypatch, entry):
    jenkins.need_plugins("role-strategy")
    workspace.settle(entry)
    with counting(monkeypatch) as routes:
        workspace.assert_quiet()
    assert routes.count("POST scriptText") == 1
