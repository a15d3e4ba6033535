"""The `setting` type, on Jenkins' own configuration and on that of plugins."""

import pytest

from jenkins_cm.controller import Connection, Controller
from tests.contract.lifecycle import Lifecycle
from tests.workspace import changes_of

MAILER = """
- setting: mailer
  values:
    smtpHost: smtp.example.org
    smtpPort: 465
    useSsl: true
    authentication: {username: ci, password: mail-s3cret-1}
"""


def bridge_call(jenkins, verb, name, **arguments):
    """Settings have no REST API, so the bridge's own contract tests vouch for this."""
    with Controller(Connection(jenkins.url, jenkins.username, jenkins.token)) as controller:
        target = name if name == "jenkins" else f"extension:{name}"
        return controller.bridge.call(verb, target=target, key="ab" * 32, **arguments)


def get(jenkins, name, *fields):
    return list(map(bridge_call(jenkins, "get", name, fields=fields)["values"].get, fields))


def put(jenkins, name, **values):
    bridge_call(jenkins, "set", name, values=values)


class TestJenkins(Lifecycle):
    pulled = None
    ref = "setting:jenkins"
    declared = """
    - setting: jenkins
      values:
        systemMessage: |
          Zoë's "CI" <b>&</b> ${HOME} \\n
            second line
        quietPeriod: 0
        labels: [linux, docker]
        mode: exclusive
        proxy: {name: 127.0.0.1, port: 3128, userName: squid, secretPassword: proxy-s3cret}
        environment: {LANG: C.UTF-8, UMASK: 0022, EMPTY: "", DEPLOY_TOKEN: env-s3cret-1}
    """
    secrets = ("env-s3cret-1", "env-s3cret-2", "proxy-s3cret")
    drifted_paths = (
        *("systemMessage", "labels"),
        *("environment/EMPTY", "environment/ADDED", "environment/DEPLOY_TOKEN"),
    )

    def drift(self, jenkins):
        variables = {
            "LANG": "C.UTF-8",
            "UMASK": "0022",
            "ADDED": "1",
            "DEPLOY_TOKEN": self.secrets[1],
        }
        env = [{"key": key, "value": value} for key, value in variables.items()]
        put(
            jenkins,
            "jenkins",
            labelString="linux",
            globalNodeProperties=[{"envVars": {"env": env}}],
        )
        put(jenkins, "jenkins", systemMessage="edited")

    def observe(self, jenkins):
        seen = jenkins.ui.json(tree="description,mode")
        fields = jenkins.held("jenkins", "quietPeriod | label | globalNodeProperties//string")
        return seen, fields, jenkins.held("jenkins.proxy")


class TestLocation(Lifecycle):
    ref = "setting:location"
    declared = """
    - setting: location
      values: {url: "https://ci.example.org/jenkins", adminAddress: CI <ci@example.org>}
    """
    drifted_paths = ("adminAddress",)
    pulled = ("CI <ci => other", "> => ")

    def drift(self, jenkins):
        put(jenkins, "location", adminAddress="other@example.org")

    def observe(self, jenkins):
        return jenkins.held("jenkins.model.JenkinsLocationConfiguration")


class TestMailer(Lifecycle):
    ref = "setting:mailer"
    declared = MAILER
    plugins = ("mailer",)
    secrets = ("mail-s3cret-1", "mail-s3cret-2", "{hmac:")
    drifted_paths = ("authentication/password",)
    pulled = None

    def drift(self, jenkins):
        put(jenkins, "mailer", authentication={"username": "ci", "password": "mail-s3cret-2"})

    def observe(self, jenkins):
        return jenkins.held("hudson.tasks.Mailer$DescriptorImpl")


class TestTools(Lifecycle):
    ref = "setting:hudson.tasks.Maven$MavenInstallation"
    declared = """
    - setting: hudson.tasks.Maven$MavenInstallation
      values:
        installations:
          - {name: local, home: /usr/share/maven}
          - name: three
            properties:
              - installSource:
                  installers:
                    - maven: {id: 3.9.9}
    """
    drifted_paths = ("installations/local/home", "installations/three/properties/1/installers/1/id")
    pulled = ("usr/share/maven => opt", "9 => 8", "9 => 1")

    def drift(self, jenkins):
        source = {"installSource": {"installers": [{"maven": {"id": "3.8.1"}}]}}
        tools = [{"name": "local", "home": "/opt"}, {"name": "three", "properties": [source]}]
        put(jenkins, "hudson.tasks.Maven$MavenInstallation", installations=tools)

    def observe(self, jenkins):
        # Jenkins keeps them with the descriptor of the build step.
        keeper = "Maven" if jenkins.real else "Maven$MavenInstallation"
        return jenkins.held(f"hudson.tasks.{keeper}$DescriptorImpl", "//name | //home | //id")


class TestSharedLibraries(Lifecycle):
    ref = "setting:globalLibraries"
    declared = """
    - setting: globalLibraries
      values:
        libraries:
          - name: shared
            defaultVersion: 1.10
            retriever:
              modernSCM:
                scm:
                  git: {remote: "https://git.example.org/shared.git"}
    """
    plugins = ("pipeline-groovy-lib", "git")
    drifted_paths = ("libraries/shared/defaultVersion",)
    pulled = ("1.10 => main",)

    def drift(self, jenkins):
        (library,) = get(jenkins, "globalLibraries", "libraries")[0]
        put(jenkins, "globalLibraries", libraries=[library | {"defaultVersion": "main"}])

    def observe(self, jenkins):
        fields = "//name | //defaultVersion | //remote"
        return jenkins.held("org.jenkinsci.plugins.workflow.libs.GlobalLibraries", fields)


class TestJdk(Lifecycle):
    """Set on a descriptor, and kept in Jenkins' own file."""

    ref = "setting:jdk"
    declared = "- setting: jdk\n  values: {installations: [{name: '21', home: /opt/21}]}"
    drifted_paths = ("installations/21/home",)
    pulled = ("21 => 17",)

    def drift(self, jenkins):
        put(jenkins, "jdk", installations=[{"name": "21", "home": "/opt/17"}])

    def observe(self, jenkins):
        if jenkins.real:
            return jenkins.held("jenkins", "jdks/*/name | jdks/*/home")
        return jenkins.held("hudson.model.JDK$DescriptorImpl", "//name | //home")


@pytest.mark.parametrize("tool", ["jdk", "git", "maven"])
def test_a_tool_is_found_by_its_symbol(jenkins, workspace, tool):
    jenkins.need_plugins("git")
    entry = f"- setting: {tool}\n  values:\n    installations: "
    workspace.declare(entry + "[{name: a, home: /a}, {name: b, home: /b}]")
    workspace.converge()
    workspace.assert_quiet()
    workspace.declare(entry + "[{name: b}, {name: a}]")
    assert changes_of(workspace.converge()[f"setting:{tool}"]) == {
        "installations": (["a", "b"], ["b", "a"])
    }
    assert [one["home"] for one in get(jenkins, tool, "installations")[0]] == ["/b", "/a"]


def test_what_is_left_out_keeps_its_value_at_any_depth(jenkins, workspace):
    jenkins.need_plugins("mailer")
    workspace.declare(MAILER)
    workspace.converge()
    host, login = get(jenkins, "mailer", "smtpHost", "authentication")
    workspace.declare("""
    - setting: mailer
      values:
        smtpHost: !env [UNSET_HOST, null]
        authentication: {username: other, password: !env [UNSET_PASSWORD, null]}
    """)
    run = workspace.converge()
    assert changes_of(run["setting:mailer"]) == {"authentication/username": ("ci", "other")}
    assert get(jenkins, "mailer", "smtpHost", "authentication") == [
        host,
        login | {"username": "other"},
    ]


def test_a_marked_secret_is_hidden_and_its_neighbours_are_not(workspace):
    for licence in ("old-licence-text", "new-licence-text"):
        workspace.declare(f"""
        - setting: jenkins
          values:
            systemMessage: {licence[:3]}
            environment: {{LICENCE: !secret {licence}}}
        """)
        run = workspace.converge()
    assert changes_of(run["setting:jenkins"]) == {
        "systemMessage": ("old", "new"),
        "environment/LICENCE": ("(hidden)", "(hidden)"),
    }
    workspace.assert_never_shown("old-licence-text", "new-licence-text")


def test_an_empty_text_clears_a_field(jenkins, workspace):
    jenkins.need_plugins("mailer")
    location = "- setting: location\n  values: {{adminAddress: '{}'}}"
    workspace.declare(MAILER, location.format("ci@example.org"))
    workspace.converge()
    workspace.declare(
        "- setting: mailer\n  values: {smtpHost: '', authentication: ''}", location.format("")
    )
    assert workspace.converge().changed == ["setting:mailer", "setting:location"]
    assert not any(get(jenkins, "mailer", "smtpHost", "authentication"))
    workspace.assert_quiet()


def test_the_environment_leaves_other_global_properties_alone(jenkins, workspace):
    tools = {
        "toolLocation": {"locations": [{"key": "hudson.model.JDK$DescriptorImpl@a", "home": "/a"}]}
    }
    put(jenkins, "jenkins", globalNodeProperties=[tools])
    (before,) = get(jenkins, "jenkins", "globalNodeProperties")
    for environment, count in (("{A: 1}", 2), ("{A: 2}", 2), ("{}", 1)):
        workspace.declare(f"- setting: jenkins\n  values: {{environment: {environment}}}")
        assert list(changes_of(workspace.converge()["setting:jenkins"])) == ["environment/A"]
        (after,) = get(jenkins, "jenkins", "globalNodeProperties")
        assert (after[:1], len(after)) == (before, count)


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        (
            "jenkins",
            "system_message: x",
            ["'system_message'", "more; JENKINS_CM_ALL_NAMES=1", "mean 'systemMessage'"],
        ),
        ("jenkins", "version: 3", ["'version'", "environment"]),
        ("jenkins", "quietPeriod: soon", ["quietPeriod", "number"]),
        ("mailer", "authentication: {username: a, pasword: s3cret-typo}", ["mean 'password'"]),
        ("mailer", "host: x", ["'host'", "smtpHost", "useTls"]),
    ],
)
def test_a_wrong_field_is_explained_before_anything_is_set(jenkins, workspace, name, values, words):
    jenkins.need_plugins("mailer")
    good = "labelString" if name == "jenkins" else "defaultSuffix"
    workspace.declare(f"- setting: {name}\n  values: {{{good}: new, {values}}}")
    for run in (workspace.plan(), workspace.apply()):
        assert run.exit_status == 1
        assert [word for word in words if word not in run[f"setting:{name}"]["message"]] == []
    assert not get(jenkins, name, good)[0]
    workspace.assert_never_shown("s3cret-typo")


@pytest.mark.parametrize(
    ("name", "words"), [("slackNotifier", "the plugin 'slack'"), ("locaton", "mean 'location'")]
)
def test_a_setting_that_is_not_there_is_explained(workspace, name, words):
    workspace.declare(f"- setting: {name}\n  values: {{room: ci}}")
    assert words in workspace.apply()[f"setting:{name}"]["message"]


def test_a_quiet_run_reads_all_settings_together(jenkins, workspace):
    if jenkins.real:
        pytest.skip("only the sandbox counts requests")
    counts = []
    for more in ([], [MAILER, TestTools.declared, TestJenkins.declared]):
        workspace.declare(TestLocation.declared, *more)
        workspace.converge()
        jenkins.sandbox.requests.clear()
        workspace.assert_quiet()
        counts.append(len(jenkins.sandbox.requests))
    assert counts[0] == counts[1]
