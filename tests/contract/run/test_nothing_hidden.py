"""Neither a receipt nor a wrong rule hides a difference, for any type that is declared as XML."""

import json
from contextlib import contextmanager
from copy import deepcopy

import pytest

from jenkins_cm.config_xml import compare, normal, parse, table
from jenkins_cm.resources.providers import receipts
from tests.contract.connected import connect, counting
from tests.contract.jobs.configs import SEEDER, folder, job, project
from tests.contract.security.test_security_realm import edit as edit_security
from tests.contract.security.test_security_realm import read
from tests.plugin_site import archive
from tests.workspace import Workspace, paths_of

RIGHTS = [*SEEDER, "View/Read", "View/Create", "View/Configure", "Agent/Create", "Agent/Configure"]
LOGGED_IN = "hudson.security.FullControlOnceLoggedInAuthorizationStrategy"
PART = '<org.example.Part plugin="example@1"/>'
# The XML, with room for a field and for an item of a list, and its page.
KINDS = {
    "job": ("<project>{field}<builders>{item}</builders></project>", "/job/it"),
    "view": (
        "<hudson.model.ListView>{field}<columns>{item}</columns></hudson.model.ListView>",
        "/view/it",
    ),
    "node": (
        '<slave>{field}<remoteFS>/a</remoteFS><launcher class="hudson.slaves.JNLPLauncher"/>'
        "<nodeProperties>{item}</nodeProperties></slave>",
        "/computer/it",
    ),
}


def entry(kind, field="", item="", name="it"):
    return "- " + json.dumps({kind: name, "config": KINDS[kind][0].format(field=field, item=item)})


@pytest.fixture(params=["administrator", "no-administer"])
def either(request, jenkins, tmp_path):
    if request.param == "administrator":
        return Workspace(tmp_path, jenkins)
    jenkins.need_configs_from_memory()
    return Workspace(tmp_path, jenkins).log_in("limited", RIGHTS)


@pytest.mark.parametrize("kind", KINDS)
def test_every_run_says_that_a_field_was_dropped(either, kind):
    either.declare(entry(kind, field="<noSuchField>1</noSuchField>"))
    runs = [either.converge(), either.plan(), either.converge()]
    either.assert_quiet()
    either.forget_state()
    runs += [either.converge(), either.plan()]
    for run in runs:
        assert "dropped the field noSuchField" in " ".join(run[f"{kind}:it"]["warnings"]), run
    assert [run.changed for run in runs[1:]] == [[]] * 4


@pytest.mark.parametrize("kind", KINDS)
def test_every_run_fails_for_a_missing_plugin_and_none_writes_again(either, kind, monkeypatch):
    either.settle(entry(kind))
    either.declare(entry(kind, item=PART))
    runs = [either.apply()]
    with counting(monkeypatch) as requests:
        runs += [either.plan(), either.apply()]
    assert "POST config.xml" not in requests
    for run in runs:
        assert run.exit_status == 1
        assert "is plugin example installed" in run[f"{kind}:it"]["message"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_run_after_the_plugin_is_installed_writes_its_part(jenkins, either, tmp_path, kind):
    if jenkins.real:
        pytest.skip("the test's plugin has no code, so a real controller could not use its class")
    either.declare(entry(kind, item=PART))
    assert either.apply().exit_status == 1
    installer = Workspace(tmp_path / "installer", jenkins)
    installer.write("example.hpi", archive("example", "1", classes=["org.example.Part"]))
    installer.declare("- {plugin: example, source: example.hpi}")
    installer.converge()
    assert either.converge().changed == [f"{kind}:it"]
    assert "org.example.Part" in jenkins.ui.text(f"{KINDS[kind][1]}/config.xml")
    either.assert_quiet()


def test_any_login_can_tell_whether_a_plugin_brings_a_class(jenkins):
    jenkins.need_plugins("mailer")
    with connect(jenkins, "limited", jenkins.add_login("limited", ["Overall/Read"])) as controller:
        found = map(controller.rest.has_plugin_for, ["hudson.tasks.Mailer", "org.example.A$B"])
        assert list(found) == [True, False]


@contextmanager
def planted(monkeypatch, class_name, rule):
    def forget():
        for cached in (table.rules_for, normal._plan):
            cached.cache_clear()

    with monkeypatch.context() as patch:
        classes = table.table().classes
        rules = deepcopy(classes.get(class_name, {}))
        table._add(rules, rule)
        patch.setitem(classes, class_name, rules)
        forget()
        yield
    forget()


WRONG_RULES = {
    "default": lambda tag, text: {"defaults": {tag: text}},
    "obsolete": lambda tag, text: {"obsolete": [tag]},
    "spelling": lambda tag, text: {"same": {tag: {text: ""}}},
}
# The class, and a field that is not declared and that someone sets.
EDITS = {
    "job": ("project", "quietPeriod", "7"),
    "view": ("hudson.model.ListView", "includeRegex", "x.*"),
    "node": ("slave", "description", "edited"),
}


@pytest.mark.parametrize("rule", WRONG_RULES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_rule_hides_no_edit_from_an_administrator(
    jenkins, workspace, monkeypatch, kind, rule
):
    class_name, tag, text = EDITS[kind]
    page = f"{KINDS[kind][1]}/config.xml"
    workspace.settle(entry(kind))
    before = jenkins.ui.text(page)
    head, _, end = before.rpartition("</")
    jenkins.ui.do(page, f"{head}<{tag}>{text}</{tag}></{end}")
    with planted(monkeypatch, class_name, WRONG_RULES[rule](tag, text)):
        assert compare(parse(before, "before"), parse(jenkins.ui.text(page), "after")) == []
        for _ in ("with state", "without"):
            assert paths_of(workspace.plan()[f"{kind}:it"]) == [tag]
            workspace.forget_state()
        assert workspace.converge().changed == [f"{kind}:it"]
        assert text + "<" not in jenkins.ui.text(page)
        workspace.assert_quiet()


def test_a_wrong_rule_hides_no_edit_of_the_strategy(jenkins, workspace, monkeypatch):
    tag = "denyAnonymousReadAccess"
    xml = f"<{LOGGED_IN}><{tag}>true</{tag}></{LOGGED_IN}>"
    workspace.settle(f"- {{authorization_strategy: {LOGGED_IN}, config: {xml}}}")
    edit_security(jenkins, f"<{tag}>true", f"<{tag}>false", target="authorization")
    with planted(monkeypatch, LOGGED_IN, {"obsolete": [tag]}):
        assert workspace.converge().changed == ["authorization_strategy"]
    assert f"<{tag}>true" in read(jenkins, "authorization")


def test_a_receipt_does_not_outlive_the_rules_that_gave_it(jenkins, tmp_path, monkeypatch):
    workspace = Workspace(tmp_path, jenkins).log_in("limited", RIGHTS)
    workspace.settle(job("it", project()))
    jenkins.ui.edit("it", "<builders>", "<quietPeriod>7</quietPeriod><builders>")
    with planted(monkeypatch, "project", {"obsolete": ["quietPeriod"]}), monkeypatch.context() as p:
        p.setattr(receipts, "rules_digest", lambda: "of other rules")
        assert workspace.plan().changed == []
        workspace.assert_quiet()
    assert workspace.plan().changed == ["job:it"]


def test_views_and_nodes_are_confirmed_together_and_then_by_receipt(workspace, monkeypatch):
    def requests_of_a_quiet_run():
        with counting(monkeypatch) as requests:
            workspace.assert_quiet()
        return len(requests)

    workspace.settle(*(entry(kind, name=f"n{n}") for kind in ("view", "node") for n in range(8)))
    with_receipts = requests_of_a_quiet_run()
    workspace.forget_state()
    assert with_receipts < requests_of_a_quiet_run() <= with_receipts + 2
    assert requests_of_a_quiet_run() == with_receipts


@pytest.mark.parametrize("value", ["true", "false"])
def test_a_views_old_status_field_is_one_filter_after_any_update(jenkins, either, value):
    for description in ("first", "second"):
        fields = f"<description>{description}</description><statusFilter>{value}</statusFilter>"
        assert either.settle(entry("view", fields))["view:it"]["warnings"] == []
        live = parse(jenkins.ui.text("/view/it/config.xml"), "live")
        assert [each.text for each in live.iterfind("jobFilters/*/statusFilter")] == [value]
    either.forget_state()
    either.assert_quiet()


@pytest.mark.parametrize("kind", KINDS)
def test_a_reference_to_nothing_is_refused_before_any_write(jenkins, workspace, kind):
    workspace.declare(entry(kind, field='<description reference="../../other/description"/>'))
    run = workspace.cli("apply", workspace.manifest)
    assert (run.exit_status, "points to nothing" in run.output) == (1, True)
    assert jenkins.ui.get(f"{KINDS[kind][1]}/config.xml").status_code == 404


def test_a_folder_that_names_no_metrics_has_the_controllers_default_ones(jenkins, workspace):
    if not jenkins.real:
        pytest.skip("the sandbox has no default health metrics")
    setting = "- {{setting: defaultFolderConfiguration, values: {{healthMetrics: [{}]}}}}"
    workspace.settle(setting.format("{worstChildHealthMetric: {recursive: true}}"))
    try:
        empty = folder().replace("<description>", "<healthMetrics/><description>")
        workspace.settle(job("silent", folder()), job("empty", empty))
        found = ["WorstChild" in jenkins.loaded_config(name) for name in ("silent", "empty")]
        assert found == [True, False]
        workspace.forget_state()
        assert workspace.plan().changed == []
    finally:
        workspace.settle(setting.format(""))
