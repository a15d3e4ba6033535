"""JCasC files on a controller. None of this needs the plugin, unless it has `Judge`."""

import json

import pytest

from tests.contract.connected import counting
from tests.contract.sources.judge import Judge
from tests.sources.test_casc_variables import SUBSTITUTION
from tests.workspace import changes_of

WHOLE = """\
jenkins:
  systemMessage: Managed
  numExecutors: 3
  securityRealm:
    local:
      allowsSignup: false
      users:
        - id: jane
          name: Jane
          password: ${JANE}
          properties: [mailer: {emailAddress: jane@example.org}]
  authorizationStrategy:
    globalMatrix:
      permissions: ["Overall/Read:authenticated", "USER:Job/Build:jane"]
      entries: [user: {name: admin, permissions: [Overall/Administer]}]
  globalNodeProperties: [envVars: {env: [{key: LANG, value: C}]}]
  nodes:
    - permanent: {name: agent, remoteFS: /srv, labelString: linux, launcher: {inbound: }}
  views:
    - all: {name: all}
    - list: {name: Releases, includeRegex: .*-release}
unclassified:
  location: {url: "https://ci.example.org"}
  mailer:
    smtpHost: smtp.example.org
    authentication: {username: ci, password: "${SMTP}"}
tool:
  git: {installations: [{name: Default, home: /usr/bin/git}, {name: jgit}]}
credentials:
  system:
    domainCredentials:
      - credentials:
          - usernamePassword: {scope: GLOBAL, id: git, username: bot, password: "${GIT}"}
          - file: {scope: SYSTEM, id: config, fileName: a.txt, secretBytes: "${base64:${FILE}}"}
      - domain:
          name: production
          specifications: [hostnameSpecification: {includes: "*.example.org"}]
        credentials: [string: {scope: GLOBAL, id: token, secret: "${TEXT}"}]
"""
SECRETS = {name: f"{name.lower()}-7Qx4Zk" for name in ("JANE", "SMTP", "GIT", "FILE", "TEXT")}


@pytest.fixture
def workspace(workspace):
    workspace.manifest = workspace.write("casc.yaml", WHOLE)
    workspace.env |= SECRETS
    yield workspace
    workspace.assert_never_shown(*SECRETS.values())


@pytest.fixture
def judge(jenkins):
    judge = Judge(jenkins)
    yield judge
    judge.restore()


def settle(workspace, text=WHOLE):
    workspace.write("casc.yaml", text)
    run = workspace.converge()
    workspace.forget_state()
    workspace.assert_quiet()
    return run


def by_hand(workspace, entries):
    other = workspace.write("other.yaml", f"resources: [{entries}]")
    run = workspace.cli("apply", other)
    assert run.exit_status == 0, run


def test_a_file_is_planned_and_applied_as_it_is(workspace):
    plan = workspace.plan()
    assert settle(workspace).changed == plan.changed
    assert set(plan.changed) == {
        *("num_executors", "user:jane", "authorization_strategy", "node:agent", "view:Releases"),
        *("setting:jenkins", "setting:location", "setting:mailer", "setting:git"),
        *("credentials:git", "credentials:config", "credentials:token"),
    }


def test_it_comes_to_what_our_own_words_say(workspace):
    settle(workspace)
    by_hand(
        workspace,
        "{credentials: config, kind: secret_file, content: !env FILE, scope: system},"
        "{credentials: token, domain: {name: production, hostnames: '*.example.org'}},"
        "{user: jane, password: !env JANE, email: jane@example.org},"
        "{node: agent, labels: linux, launcher: inbound}, {view: Releases, regex: .*-release}",
    )
    assert "No changes" in workspace.runs[-1].output


def test_a_quiet_plan_takes_few_requests(workspace, monkeypatch):
    settle(workspace)
    workspace.forget_state()
    with counting(monkeypatch) as requests:
        assert workspace.plan().exit_status == 0
    assert len(requests) <= 10


@pytest.mark.parametrize(
    ("edit", "ref", "path"),
    [
        ("{node: agent, executors: 5}", "node:agent", "numExecutors"),
        ("{node: agent, websocket: true}", "node:agent", "launcher/webSocket"),
        ("{view: Releases, recurse: true}", "view:Releases", "recurse"),
        ("{user: jane, description: Hi}", "user:jane", "description"),
        ("{credentials: git, description: Hi}", "credentials:git", "description"),
        (
            "{credentials: git, kind: username_password, username_secret: true}",
            "credentials:git",
            "usernameSecret",
        ),
        (
            "{credentials: token, domain: {name: production, schemes: ssh}}",
            "credentials:token",
            "domain/schemes",
        ),
    ],
)
def test_what_an_object_leaves_out_has_its_default(workspace, edit, ref, path):
    settle(workspace)
    by_hand(workspace, edit)
    run = settle(workspace)
    assert (run.changed, list(changes_of(run[ref]))) == ([ref], [path])


def test_what_a_setting_leaves_out_stays(workspace):
    settle(workspace)
    by_hand(workspace, "{setting: mailer, values: {charset: latin1}}, {agent_port: disabled}")
    workspace.assert_quiet()


def test_keys_and_symbols_have_any_letter_case(workspace):
    settle(workspace)
    for word in ("smtpHost", "systemMessage", "labelString", "usernamePassword", "includeRegex"):
        workspace.write("casc.yaml", workspace.read("casc.yaml").replace(word, word.lower()))
    run = workspace.plan()
    assert (
        run.exit_status,
        [each["warnings"] for each in run.document["resources"] if each["warnings"]],
    ) == (0, [])


def test_what_was_added_by_hand_is_named_and_left(jenkins, workspace):
    settle(workspace)
    added = "{node: extra, remote_directory: /x}, {view: Mine},"
    added += "{credentials: mine, kind: secret_text, secret: a-secret}"
    by_hand(workspace, added)
    run = workspace.converge()
    (warning,) = run["reload:casc.yaml"]["warnings"]
    assert "node:extra, view:Mine, credentials:mine would be lost at the next reload" in warning
    by_hand(workspace, added)
    assert "No changes" in workspace.runs[-1].output


class TestAVariableThatIsNotSet:
    @pytest.fixture
    def unset(self, workspace):
        def unset():
            workspace.env |= dict.fromkeys(SECRETS)

        return unset

    def test_its_field_is_not_compared_with_one_warning(self, workspace, unset):
        settle(workspace)
        unset()
        run = workspace.plan()
        (warning,) = run.document["warnings"]
        assert run.exit_status == 0
        assert "casc.yaml:10: not compared" in warning
        assert all(f"{name} (" in warning for name in SECRETS)
        assert not any(each["warnings"] for each in run.document["resources"])

    def test_its_live_value_outlasts_a_write_beside_it(self, workspace, unset):
        settle(workspace)
        unset()
        text = WHOLE.replace("username: ", "username: new-").replace("name: Jane", "name: J")
        assert len(settle(workspace, text).changed) == 3
        workspace.env |= SECRETS
        workspace.assert_quiet()

    def test_nothing_is_written_without_it(self, jenkins, workspace, unset):
        unset()
        needing = {"user:jane", "setting:mailer", "credentials:git", "credentials:config"}
        needing.add("credentials:token")
        plan = workspace.plan()
        assert (plan.exit_status, needing - set(plan.changed)) == (2, set())
        run = workspace.apply()
        assert set(run.having("failed")) == needing
        assert "without password, whose variable is not set" in run["user:jane"]["message"]
        assert set(workspace.plan().changed) == needing

    def test_a_new_item_of_a_list_is_not_written_without_it(self, workspace):
        settle(workspace)
        workspace.write("casc.yaml", WHOLE.replace("env: [", "env: [{key: NEW, value: '${NEW}'}, "))
        assert workspace.plan().changed == ["setting:jenkins"]
        assert "env/1/value, whose variable" in workspace.apply()["setting:jenkins"]["message"]

    def test_no_grant_is_taken_away_for_it(self, workspace):
        settle(workspace)
        workspace.write("casc.yaml", WHOLE.replace("Job/Build:jane", "Job/Build:${WHO}"))
        run = workspace.plan()
        assert (run.exit_status, "WHO (permissions)" in run.output) == (0, True)


def test_an_obsolete_key_is_named(jenkins, workspace):
    if jenkins.version < (2, 555):
        pytest.skip("it still has them")
    text = "jenkins:\n  agentProtocols: [Ping]\n  quietPeriod: 7\n"
    text += "  crumbIssuer: {standard: {excludeClientIPFromCrumb: true}}"
    entry = settle(workspace, text)["setting:jenkins"]
    assert list(changes_of(entry)) == ["quietPeriod"]
    assert [each.split("'")[1] for each in entry["warnings"]] == [
        "agentProtocols",
        "excludeClientIPFromCrumb",
    ]


def test_a_fault_that_only_the_controller_sees_has_its_line(workspace):
    workspace.write("casc.yaml", WHOLE.replace("username: ci,", "usrname: ci,"))
    run = workspace.cli("plan", workspace.manifest)
    assert run.exit_status == 1
    assert "casc.yaml:26" in run.output
    assert "no field 'usrname'" in run.output


def test_an_unknown_field_of_jenkins_has_its_own_line(workspace):
    workspace.write("casc.yaml", "jenkins:\n  quietPeriod: 1\n  systemMesage: a\n")
    assert "casc.yaml:3: there is no field" in workspace.cli("plan", workspace.manifest).output


def test_a_views_jobs_and_a_roles_template_converge(jenkins, workspace):
    jenkins.ui.create("app", "<project/>")
    text = """
        jenkins:
          views: [list: {name: Apps, jobNames: [app]}]
          authorizationStrategy:
            roleBased:
              permissionTemplates: [{name: building, permissions: [Job/Build]}]
              roles:
                global: [{name: all, permissions: [Overall/Administer], entries: [user: admin]}]
                items: [{name: apps, pattern: app, templateName: building}]
    """
    workspace.write("casc.yaml", text)
    assert "Comparator" not in workspace.converge().output
    assert jenkins.ui.json("/view/Apps")["jobs"][0]["name"] == "app"
    workspace.assert_quiet()


def test_a_strategy_that_would_lock_the_run_out_is_refused(workspace):
    workspace.write("casc.yaml", WHOLE.replace("name: admin", "name: other"))
    assert "would lack Overall/Administer" in workspace.apply()["authorization_strategy"]["message"]


def test_a_plan_changes_nothing(workspace, judge):
    launcher = "launcher: {command: {command: 'echo start'}}"
    workspace.write("casc.yaml", WHOLE.replace("launcher: {inbound: }", launcher))
    before = judge.export(), judge.files()
    assert len(workspace.plan().changed) == 12
    assert (judge.export(), judge.files()) == before
    workspace.converge()
    assert judge.files() != before[1]


def test_a_plugins_own_configurator_is_used(workspace, judge):
    text = """\
    jenkins:
      nodes:
        - permanent:
            name: agent
            remoteFS: /srv
            nodeProperties:
              - authorizationMatrix:
                  inheritanceStrategy: inheritingGlobal
                  entries: [user: {name: jane, permissions: [Agent/Build, Agent/Connect]}]
    """
    workspace.write("casc.yaml", text)
    theirs = judge.apply(workspace.read("casc.yaml"), "jenkins")
    workspace.assert_quiet()
    judge.apply(workspace.read("casc.yaml").replace("Connect", "Delete"))
    assert settle(workspace, text).changed == ["node:agent"]
    assert judge.export("jenkins") == theirs


def test_the_controllers_secret_sources_are_asked(jenkins, workspace, judge):
    workspace.write("casc.yaml", "jenkins: {systemMessage: '${java.io.tmpdir:-default}'}")
    assert workspace.plan().changed == []
    workspace.manifest = workspace.root / "jenkins.yaml"
    workspace.declare("- {casc: casc.yaml, controller_variables: true}")
    theirs = jenkins.groovy("print System.getProperty('java.io.tmpdir')")
    assert changes_of(workspace.plan()["setting:jenkins"])["systemMessage"][1] == theirs


def test_the_cases_of_substitution_are_the_plugins(judge):
    known = [case for case in SUBSTITUTION["cases"] if case[1] is not None]
    variables = [{"key": f"K{at:02}", "value": f"[{text}]"} for at, (text, _) in enumerate(known)]
    text = json.dumps({"jenkins": {"globalNodeProperties": [{"envVars": {"env": variables}}]}})
    exported = judge.apply(text, "jenkins", SUBSTITUTION["variables"])["jenkins"]
    found = [one["value"] for one in exported["globalNodeProperties"][0]["envVars"]["env"]]
    assert found == [f"[{expected}]".replace("${", "^${") for _, expected in known]
