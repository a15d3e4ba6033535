"""The settings that are no plain fields, and those that Jenkins sorts, completes or tidies."""

import json
from pathlib import Path

import pytest

from jenkins_cm.controller import Call
from jenkins_cm.resources.system.core import OBSOLETE, OWN_TYPE
from tests.contract.connected import connect
from tests.contract.credentials.stored import stored
from tests.contract.lifecycle import Lifecycle
from tests.contract.system.test_setting import get, put
from tests.workspace import changes_of

REF = "setting:jenkins"
# What the plugin offers and jenkins-cm does not; docs/reference/settings.md says why.
LEFT = {
    "jenkins": {"nodeName"},
    "tool.mavenGlobalConfig": {"installations"},
    "org.csanchez.jenkins.plugins.kubernetes.PodTemplate": {"readonlyFromUi", "yamls"},
    "jenkins.scm.impl.SingleSCMSource": {"traits"},
    "org.jenkinsci.plugins.matrixauth.AuthorizationMatrixNodeProperty": {"entries", "permissions"},
}


def own(values):
    return f"- setting: jenkins\n  values: {{{values}}}"


def exported(workspace, only):
    """The text of an export, which must plan as unchanged."""
    run = workspace.cli("export", workspace.root, "--force", "--only", only)
    assert run.exit_status == 0, run
    workspace.assert_quiet()
    return workspace.read("jenkins.yaml")


class OwnSetting(Lifecycle):
    ref = REF
    field: str
    edited: object
    shown_by: str
    """Groovy that gives it on a real controller."""
    word: str
    """Of the declaration."""

    def drift(self, jenkins):
        put(jenkins, "jenkins", **{self.field: self.edited})

    def observe(self, jenkins):
        if jenkins.real:
            return jenkins.groovy(f"def j = Jenkins.get(); print({self.shown_by})")
        return sorted(map(repr, jenkins.held("jenkins", self.field)))

    def _due_a_restart(self, jenkins):
        return True  # Each has a file of its own.

    def test_it_is_exported_once_it_is_not_the_default(self, workspace):
        workspace.settle(own("quietPeriod: 1"))
        assert self.word not in exported(workspace, "setting")
        workspace.settle(self.prerequisites, self.declared)
        assert self.word in exported(workspace, "setting")


class TestLogRecorders(OwnSetting):
    pulled = ("fine => ALL", "Agents é, loggers: [{name: hudson.slaves, level: FINER}] => other")
    field, word = "log", "hudson.scm"
    declared = own("""log: {recorders: [
        {name: scm, loggers: [{name: hudson.scm, level: fine}, {name: hudson.triggers}]},
        {name: Agents é, loggers: [{name: hudson.slaves, level: FINER}]}]}""")
    edited = {  # noqa: RUF012
        "recorders": [
            {"name": "scm", "loggers": [{"name": "hudson.scm"}, {"name": "hudson.triggers"}]},
            {"name": "other"},
        ]
    }
    shown_by = 'j.log.recorders.collect { "$it.name $it.loggers.name $it.loggers.level" }.sort()'
    drifted_paths = (
        "log/recorders/scm/loggers/hudson.scm/level",
        "log/recorders/Agents é",
        "log/recorders/Agents é/loggers/hudson.slaves",
        "log/recorders/Agents é/loggers/hudson.slaves/level",
        "log/recorders/other",
    )


class TestUpdateSites(OwnSetting):
    field, word = "updateCenter", "inhouse"
    declared = own("""updateCenter: {sites: [
        {id: default, url: "http://127.0.0.1:1/a.json"},
        {id: inhouse, url: "http://127.0.0.1:1/b.json"}]}""")
    edited = {"sites": [{"id": "default", "url": "http://127.0.0.1:1/a.json"}]}  # noqa: RUF012
    shown_by = "j.updateCenter.sites.collect { [it.id, it.url] }"
    drifted_paths = tuple(f"updateCenter/sites/inhouse{end}" for end in ("", "/id", "/url"))
    pulled = (',\n        {id: inhouse, url: "http://127.0.0.1:1/b.json"} => ',)


class TestLabelAtoms(OwnSetting):
    field, word = "labelAtoms", "Has a GPU"
    declared = own("""labelAtoms: [
        {name: linux}, {name: gpu, description: Has a GPU}, {name: "os:bsd", description: b}]""")
    edited = ({"name": "gpu", "description": "Had one"}, {"name": "os:bsd", "description": "b"})
    shown_by = "j.getLabelAtom('gpu').description ?: 'none'"
    drifted_paths = ("labelAtoms/gpu/description",)
    pulled = ("Has => Had", "a GPU => one")


class TestNodeMonitors(OwnSetting):
    field, word = "nodeMonitors", "5GB"
    declared = own("""nodeMonitors: [
        tmpSpace: {freeSpaceThreshold: 1GB}, diskSpaceMonitor: {freeSpaceThreshold: 5GB}, clock]""")
    edited = (
        "clock",
        {"diskSpaceMonitor": {"freeSpaceThreshold": "9GB"}},
        {"tmpSpace": {"freeSpaceThreshold": "1GB"}},
    )
    shown_by = """ComputerSet.monitors.findAll { !it.ignored }.collect {
        it.class.name + (it.hasProperty('freeSpaceThreshold') ? it.freeSpaceThreshold : '')
    }.sort()"""
    drifted_paths = ("nodeMonitors/diskSpace/freeSpaceThreshold",)
    pulled = (
        "5GB => 9GB",
        " => ,\n        {architecture: {ignored: true}},\n        {responseTime: {ignored: true}},"
        "\n        {swapSpace: {ignored: true}}",
    )

    @pytest.fixture(autouse=True)
    def _by_position_where_it_has_no_symbol(self, jenkins):
        (monitors,) = get(jenkins, "jenkins", "nodeMonitors")
        if not all("$symbol" in one for one in monitors):
            at = next(at for at, one in enumerate(monitors, 1) if "DiskSpace" in one["$class"])
            self.drifted_paths = (f"nodeMonitors/{at}/freeSpaceThreshold",)

    def observe(self, jenkins):
        if jenkins.real:
            return super().observe(jenkins)
        return sorted(text for *_, text in jenkins.held("jenkins", "//freeSpaceThreshold"))


class TestPrimaryView(OwnSetting):
    field, word, edited = "primaryView", "Front", "all"
    prerequisites = "- {view: Front, regex: .*}"
    declared = own("primaryView: {list: {name: Front}}")
    shown_by = "j.primaryView.viewName"
    drifted_paths = ("primaryView",)
    pulled = ("{list: {name: Front}} => all",)


def test_the_default_view_follows_its_view_and_must_exist(workspace):
    workspace.declare(own("primaryView: Front"))
    for run in (workspace.plan(), workspace.apply()):
        assert "there is no view 'Front'" in run[REF]["message"]
    workspace.declare(own("primaryView: Front"), "- view: Front")
    assert workspace.plan().changed == workspace.converge().changed == [REF, "view:Front"]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("log: {recorders: [{name: ../config}]}", "refuses the name"),
        ("log: {recorders: [{name: a}, {name: a}]}", "two items of one name"),
        ("log: {recorders: [{name: a, loggers: [{name: b, level: loud}]}]}", "FINEST"),
        ("log: {recorder: []}", "mean 'recorders'"),
        ("updateCenter: {sites: [{url: 'http://127.0.0.1:1/'}]}", "refuses the name"),
        ("updateCenter: {sites: [{id: a}]}", "'a' needs a 'url'"),
        ("labelAtoms: [{name: a/b, description: c}]", "refuses the name"),
    ],
)
def test_a_wrong_value_is_refused_by_the_plan(workspace, values, words):
    workspace.declare(own(values))
    assert words in workspace.plan()[REF]["message"]


def test_an_obsolete_key_is_named_and_left_out(workspace):
    run = workspace.settle(own("remotingSecurity: {enabled: true}, quietPeriod: 1"))
    assert list(changes_of(run[REF])) == ["quietPeriod"]
    assert "'remotingSecurity' is left out" in run[REF]["warnings"][0]


@pytest.mark.parametrize(
    ("name", "field", "items"),
    [
        (
            "scriptApproval",
            "approvedSignatures",
            ["new java.io.File java.lang.String", "field a b"],
        ),
        (
            "jenkins",
            "disabledAdministrativeMonitors",
            ["z", "hudson.util.DoubleLaunchChecker", "z"],
        ),
    ],
)
def test_a_set_has_no_order_with_or_without_state(jenkins, workspace, name, field, items):
    jenkins.need_plugins("script-security")
    entry = f"- setting: {name}\n  values: {{{field}: %s}}"
    run = workspace.settle(entry % json.dumps(items))
    assert run[f"setting:{name}"]["warnings"] == []
    workspace.forget_state()
    workspace.declare(entry % json.dumps(items[::-1]))
    workspace.assert_quiet()
    assert workspace.settle(entry % json.dumps(items[:1])).changed == [f"setting:{name}"]


def test_an_argument_may_have_the_name_of_its_symbol(workspace):
    entry = """
    - setting: jdk
      values:
        installations:
          - name: j21
            properties: [installSource: {installers: [command: {%s}]}]
    """
    workspace.settle(entry % "label: linux, toolHome: /opt/j21, command: 'true'")
    assert changes_of(workspace.settle(entry % "command: 'false'")["setting:jdk"]) == {
        "installations/j21/properties/1/installers/1/command": ("true", "false")
    }
    assert "/opt/j21" in exported(workspace, "setting:jdk")


def test_what_is_left_out_stays_under_any_name_of_the_class(jenkins, workspace):
    jenkins.need_plugins("pipeline-groovy-lib", "git")
    entry = """
    - setting: globalLibraries
      values: {libraries: [{name: a, retriever: {modernSCM: {scm: {%s}}}}]}
    """
    workspace.settle(
        entry % "$class: jenkins.plugins.git.GitSCMSource, remote: /a, credentialsId: key"
    )
    for name in ("git", "GitSCMSource"):
        workspace.declare(entry % f"{name}: {{remote: /a}}")
        workspace.assert_quiet()


def test_a_value_that_a_setter_rewrites_converges_with_a_warning(jenkins, workspace):
    if not jenkins.real:
        pytest.skip("the sandbox's setter keeps it")
    name = "hudson.triggers.SCMTrigger"
    put(jenkins, name, pollingThreadCount=10)
    workspace.declare(f"- setting: {name}\n  values: {{pollingThreadCount: 1}}")
    for run in (workspace.converge(), workspace.plan()):
        assert run.exit_status == 0
        assert "stores pollingThreadCount differently" in run[f"setting:{name}"]["warnings"][0]
    assert get(jenkins, name, "pollingThreadCount") == [5]
    put(jenkins, name, pollingThreadCount=10)
    assert workspace.plan().exit_status == 2


def test_the_controllers_own_ciphertext_stands_for_its_secret(jenkins, workspace):
    jenkins.need_plugins("mailer", "plain-credentials")
    if jenkins.real:
        sealed = jenkins.groovy("print hudson.util.Secret.fromString('plain-1').encryptedValue")
    else:
        with jenkins.sandbox.inside() as inside:
            sealed = inside.cipher.encrypt(b"plain-1")
    entries = """
    - {credentials: typed, kind: username_password, username: u, password: !env SECRET}
    - {credentials: by-class, kind: string, arguments: {secret: !env SECRET}}
    - {setting: mailer, values: {authentication: {username: u, password: !env SECRET}}}
    """
    workspace.env["SECRET"] = sealed
    workspace.settle(entries)
    assert stored(jenkins, "typed")["password"] == b"plain-1"
    workspace.env["SECRET"] = "plain-1"
    workspace.assert_quiet()
    workspace.assert_never_shown("plain-1", sealed)


@pytest.mark.parametrize(
    ("kind", "arguments", "java_class"),
    [
        ("string", "secret: hush-1", "StringCredentialsImpl"),
        ("file", "fileName: a, secretBytes: hush-1", "FileCredentialsImpl"),
        ("usernamePassword", "username: u, password: hush-1", "UsernamePasswordCredentialsImpl"),
        (
            "basicSSHUserPrivateKey",
            "username: u, privateKeySource: {directEntry: {privateKey: hush-1}}",
            "BasicSSHUserPrivateKey",
        ),
    ],
)
def test_a_credential_goes_by_its_jcasc_name(jenkins, workspace, kind, arguments, java_class):
    jenkins.need_plugins("plain-credentials", "ssh-credentials")
    workspace.settle(f"- {{credentials: it, kind: {kind}, arguments: {{{arguments}}}}}")
    assert stored(jenkins, "it")["class"] == java_class
    workspace.assert_never_shown("hush-1")


def test_a_kind_of_ours_that_is_given_arguments_is_the_class_of_that_symbol(jenkins, workspace):
    jenkins.need_plugins("credentials")
    workspace.declare("- {credentials: it, kind: certificate, arguments: {keyStore: a}}")
    assert "mean 'keyStoreSource'" in workspace.plan()["credentials:it"]["message"]


def test_a_setting_that_is_written_in_groovy_is_set_and_exported(jenkins, workspace):
    jenkins.provide("job-dsl")
    entry = "- {setting: globalJobDslSecurityConfiguration, values: {useScriptSecurity: %s}}"
    try:
        assert workspace.settle(entry % "false").changed
        assert "useScriptSecurity: false" in exported(workspace, "setting")
    finally:
        workspace.settle(entry % "true")


def test_every_setting_and_argument_of_jcasc_is_known(jenkins):
    if not jenkins.real:
        pytest.skip("it asks the plugin")
    jenkins.need_plugins("configuration-as-code")
    text = jenkins.groovy(Path(__file__).with_name("jcasc_attributes.groovy").read_text())
    theirs = json.loads(text)
    assert len(theirs["settings"]) > 20
    settings = {
        name: set(fields) - {*OWN_TYPE, *OBSOLETE} if name == "jenkins" else set(fields)
        for name, fields in theirs["settings"].items()
    }
    calls = [Call("get", target=n if n == "jenkins" else f"extension:{n}") for n in settings]
    calls += (
        Call("build", object={"$class": name, "?": 1}, outline=True) for name in theirs["classes"]
    )
    with connect(jenkins) as controller:
        answers = [answer.ok or answer.error for answer in controller.bridge.batch(calls)]
    lacking = {}
    for (name, wanted), ours in zip((settings | theirs["classes"]).items(), answers, strict=True):
        known = set(ours.get("fields") or ours.get("known") or ())
        if missing := set(wanted) - known:
            lacking[name] = missing
    assert {name: left for name in lacking if (left := lacking[name] - LEFT.get(name, set()))} == {}


def test_a_proxy_can_be_set_before_the_plugins_that_need_it(jenkins, workspace):
    if jenkins.real:
        pytest.skip("it takes the sandbox's update centre")
    proxy = own("proxy: {name: 127.0.0.1, port: 1}") + "\n  before: plugin:ant"
    workspace.declare("- plugin: ant", proxy)
    order = []
    jenkins.sandbox.fault = lambda number, request: (
        order.append(b'"verb":"set"' in request.body) if request.write else None
    )
    assert workspace.converge().changed == ["plugin:ant", REF]
    assert order[:2] == [True, False]


def test_a_monitor_that_is_listed_is_on(workspace):
    workspace.settle(own("nodeMonitors: [clock]"))
    changes = changes_of(workspace.settle(own("nodeMonitors: [clock, tmpSpace]"))[REF])
    assert list(changes.values()) == [(True, False)]


def test_the_default_update_site_stays_when_it_is_left_out(jenkins, workspace):
    workspace.settle(own("updateCenter: {sites: [{id: inhouse, url: 'http://127.0.0.1:1/'}]}"))
    (centre,) = get(jenkins, "jenkins", "updateCenter")
    assert [site["id"] for site in centre["sites"]] == ["inhouse", "default"]


def test_a_secret_number_is_hidden(workspace):
    workspace.settle(
        own("quietPeriod: !secret 987654, proxy: {name: 127.0.0.1, port: !secret 31289}")
    )
    workspace.assert_never_shown("987654", "31289")


def test_two_names_of_one_setting_may_not_disagree(workspace):
    entry = "- {setting: %s, values: {adminAddress: %s@example.org}}"
    workspace.declare(entry % ("location", "a"), entry % ("unclassified.location", "b"))
    for run in (workspace.plan(), workspace.apply()):
        assert "is the same setting" in run["setting:unclassified.location"]["message"]
