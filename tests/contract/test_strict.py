"""`strict: true`: what an entry leaves out has its default, so an addition by hand is drift."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest
from lxml import etree

from jenkins_cm.resources.registry import resource_type, type_names
from tests.contract.jobs.configs import SEEDER, job, parameter, pipeline, project
from tests.contract.jobs.test_by_attributes import PLUGINS, texts
from tests.contract.jobs.test_job_kept import CREDENTIALS, STORE, TRACKER, ciphertexts
from tests.contract.jobs.test_parts_by_class import GITHUB
from tests.contract.system.test_setting import get, put
from tests.workspace import Workspace, paths_of

HAND = "by-hand"
RIGHTS = [
    *SEEDER,
    *(f"View/{verb}" for verb in ("Read", "Create", "Configure")),
    *(f"Agent/{verb}" for verb in ("Create", "Configure")),
]
DESCRIPTION = f"<description>{HAND}</description>"
TRIGGER = (
    "<org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty><triggers>"
    f"<hudson.triggers.TimerTrigger><spec>#{HAND}</spec></hudson.triggers.TimerTrigger>"
    "</triggers></org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty>"
)
TAGS = "<jenkins.plugins.git.traits.TagDiscoveryTrait/>"
FILTER = "<hudson.views.StatusFilter><statusFilter>true</statusFilter></hudson.views.StatusFilter>"


def add(jenkins, route, xpath, xml):
    """Put an element into a config, in place of any of its tag."""
    root = etree.fromstring(jenkins.ui.text(f"{route}/config.xml").partition("?>")[2])
    new, (holder, *_) = etree.fromstring(xml), root.xpath(xpath)
    for old in holder.findall(new.tag):
        holder.remove(old)
    holder.append(new)
    jenkins.ui.do(f"{route}/config.xml", etree.tostring(root, encoding="unicode"))


@dataclass
class Case:
    entry: str
    edit: Callable
    observe: Callable
    """Whether the edit is there."""
    plugins: tuple[str, ...] = PLUGINS
    needs_administer: bool = False


def in_xml(entry, route, xpath, xml, sign=HAND, **more):
    return Case(
        entry,
        lambda jenkins: add(jenkins, route, xpath, xml),
        lambda jenkins: sign in jenkins.ui.text(f"{route}/config.xml"),
        **more,
    )


def label_a_template(jenkins):
    ((cloud,),) = get(jenkins, "jenkins", "clouds")
    cloud["templates"][0]["label"] = HAND
    put(jenkins, "jenkins", clouds=[cloud])


BY_CLASS = {"needs_administer": True, "plugins": (*PLUGINS, "github-branch-source")}
CREDENTIALS_ID = f"<credentialsId>{HAND}</credentialsId>"
SITE = f"{{kind: github, arguments: {{{GITHUB}, repository: site}}}}"
CASES = {
    "folder": in_xml("folder: it", "/job/it", ".", f"<displayName>{HAND}</displayName>"),
    "folder with a property": in_xml(
        "folder: it, properties: {folderLibraries: {libraries: [{name: shared, retriever: "
        "{modernSCM: {scm: {git: {remote: /r}}}}}]}}",
        "/job/it",
        "//libraries/*",
        f"<defaultVersion>{HAND}</defaultVersion>",
        plugins=("pipeline-groovy-lib", "git"),
        needs_administer=True,
    ),
    "pipeline": in_xml("pipeline: it, script: x", "/job/it", "properties", TRIGGER),
    "pipeline switched off": Case(
        "pipeline: it, git: /nowhere/it.git, log_rotation: {builds: 3}, concurrent: false",
        lambda jenkins: jenkins.ui.do("/job/it/disable"),
        lambda jenkins: texts(jenkins, "it", "disabled") == ["true"],
    ),
    "multibranch": in_xml(
        "multibranch: it, sources: /nowhere/it.git", "/job/it", "//traits", TAGS, "TagDiscovery"
    ),
    "multibranch by class": in_xml(
        f"multibranch: it, sources: [{SITE}, /nowhere/it.git]",
        "/job/it",
        "//source",
        CREDENTIALS_ID,
        **BY_CLASS,
    ),
    "multibranch with Git beside a class": in_xml(
        f"multibranch: it, sources: [/nowhere/it.git, {SITE}]",
        "/job/it",
        "//source",
        CREDENTIALS_ID,
        **BY_CLASS,
    ),
    "organization_folder": in_xml(
        f"organization_folder: it, sources: {{kind: github, arguments: {{{GITHUB}}}}}",
        "/job/it",
        "navigators/*",
        CREDENTIALS_ID,
        **BY_CLASS,
    ),
    "view": in_xml("view: it, regex: a.*", "/view/it", "jobFilters", FILTER, "StatusFilter"),
    "view by class": in_xml(
        "view: it, kind: list, arguments: {recurse: true}",
        "/view/it",
        ".",
        f"<includeRegex>{HAND}</includeRegex>",
        needs_administer=True,
    ),
    "node": in_xml(
        "node: it, remote_directory: /srv, environment: {A: b}",
        "/computer/it",
        ".",
        f"<label>{HAND}</label>",
    ),
    "node over SSH": in_xml(
        "node: it, remote_directory: /srv, host: 127.0.0.1, port: 1, retention: demand",
        "/computer/it",
        "launcher",
        f"<jvmOptions>{HAND}</jvmOptions>",
        plugins=("ssh-slaves",),
        needs_administer=True,
    ),
    "node by class": in_xml(
        "node: it, kind: permanent, arguments: {remoteFS: /srv, launcher: inbound}",
        "/computer/it",
        ".",
        f"<label>{HAND}</label>",
        needs_administer=True,
    ),
    "cloud": Case(
        "cloud: it, kind: kubernetes, arguments: {namespace: null, templates: [{name: pod}]}",
        label_a_template,
        lambda jenkins: HAND in str(jenkins.held("jenkins", "clouds//label")),
        plugins=("kubernetes",),
        needs_administer=True,
    ),
}
TRIALS = [
    (name, login)
    for name, case in CASES.items()
    for login in ("administrator", "limited")[: 2 - case.needs_administer]
]


@pytest.fixture
def workspace(jenkins, tmp_path):
    return Workspace(tmp_path, jenkins)


@pytest.fixture(params=["administrator", "limited"])
def either(request, workspace):
    return workspace.log_in("limited", RIGHTS) if request.param == "limited" else workspace


def strict(entry):
    return f"- {{{entry}, strict: true}}"


def assert_quiet_and_silent(workspace):
    for _ in ("with state", "without"):
        workspace.assert_quiet()
        assert not any(each["warnings"] for each in workspace.runs[-1].document["resources"])
        workspace.forget_state()


def test_every_type_that_can_be_strict_has_a_case():
    having = {name for name in type_names() if "strict" in resource_type(name).model_fields}
    assert having - {"job"} == {case.entry.partition(":")[0] for case in CASES.values()}


@pytest.mark.parametrize(("name", "login"), TRIALS)
def test_an_addition_by_hand_is_drift_only_when_strict(jenkins, workspace, name, login):
    case = CASES[name]
    if "kubernetes" in case.plugins:
        jenkins.provide("kubernetes")
    jenkins.need_plugins(*case.plugins)
    if login == "limited":
        workspace.log_in("limited", RIGHTS)
    workspace.declare(strict(case.entry))
    (ref,) = workspace.converge().changed
    assert_quiet_and_silent(workspace)

    case.edit(jenkins)
    workspace.declare(f"- {{{case.entry}}}")
    workspace.assert_quiet()
    workspace.declare(strict(case.entry))
    plan = workspace.plan()
    assert (plan.changed, len(plan[ref]["changes"]), case.observe(jenkins)) == ([ref], 1, True), (
        plan
    )
    assert workspace.converge().changed == [ref]
    assert not case.observe(jenkins)
    assert_quiet_and_silent(workspace)


def test_it_changes_nothing_beside_xml_absent_and_replace(jenkins, workspace):
    workspace.write("view.xml", "<hudson.model.ListView/>")
    jenkins.ui.create("theirs", pipeline(more=DESCRIPTION))
    jenkins.ui.create("switch", project())
    entries = [
        "job: app, config: <project/>",
        "job: switch, enable: false",
        "view: v, config_file: view.xml",
        "node: n, config: <slave><remoteFS>/srv</remoteFS></slave>",
        "pipeline: theirs, replace: false",
        *(f"{kind}: no-{kind}, ensure: absent" for kind in ("pipeline", "view", "node", "cloud")),
    ]
    workspace.settle(*(f"- {{{entry}}}" for entry in entries))
    workspace.declare(*map(strict, entries))
    workspace.assert_quiet()


def test_a_folder_keeps_its_credentials_views_and_children(jenkins, either):
    either.settle(strict("folder: Team"))
    jenkins.ui.do(f"{STORE}/createCredentials", CREDENTIALS)
    jenkins.ui.do("/job/Team/createView?name=Mine", "<hudson.model.ListView/>")
    jenkins.ui.create("Team/child", project())
    either.assert_quiet()
    before = ciphertexts(jenkins.ui.config("Team"))
    assert paths_of(either.settle(strict("folder: Team, description: New"))["job:Team"]) == [
        "description"
    ]
    live = jenkins.ui.json("/job/Team", tree="views[name],jobs[name]")
    assert [each["name"] for each in live["views"] + live["jobs"]] == ["All", "Mine", "child"]
    assert len(ciphertexts(jenkins.ui.config("Team"))) == len(before) == 1


def test_a_pipeline_keeps_what_its_jenkinsfile_set(jenkins, either):
    jenkins.need_configs_from_memory()
    script = "properties([parameters([string(name: 'KEY')])])"
    either.settle(strict(f'pipeline: app, script: "{script}"'))
    if jenkins.real:
        assert jenkins.ui.build("app")["result"] == "SUCCESS"
    else:
        jenkins.ui.update("app", pipeline(script, more=TRACKER + parameter()))
    either.assert_quiet()
    either.settle(strict("pipeline: app, script: other"))
    assert texts(jenkins, "app", "//name") == ["KEY"]


@pytest.mark.parametrize("name", ["pipeline", "view", "node"])
def test_what_is_ignored_stays(jenkins, either, name):
    case = CASES[name]
    ignore = "ignore: [properties/*/triggers, jobFilters, label]"
    either.settle(strict(f"{case.entry}, {ignore}"))
    case.edit(jenkins)
    either.assert_quiet()
    assert either.settle(strict(f"{case.entry}, {ignore}, description: New")).changed
    assert case.observe(jenkins)


def test_an_organization_folder_has_the_daily_scan_of_a_new_one(jenkins, workspace):
    case = CASES["organization_folder"]
    jenkins.need_plugins(*case.plugins)
    workspace.settle(f"- {{{case.entry}, scan_interval: 2h}}")
    workspace.settle(strict(case.entry))
    assert texts(jenkins, "it", "triggers//interval") == ["86400000"]


def test_enable_decides_the_switch(jenkins, either):
    either.settle(strict("pipeline: it, script: x, enable: false"))
    either.settle(strict("pipeline: it, script: y, enable: false"))
    assert texts(jenkins, "it", "disabled") == ["true"]


def test_a_password_that_is_null_stays(jenkins, either):
    entry = "pipeline: it, script: %s, parameters: [{name: it's, kind: password, default: %s}]"
    either.settle(strict(entry % ("x", "open-sesame")))
    either.declare(strict(entry % ("x", "!env [NOT_SET, null]")))
    either.assert_quiet()
    assert paths_of(either.settle(strict(entry % ("y", "null")))["job:it"]) == ["definition/script"]
    admin = Workspace(either.root / "admin", jenkins)
    admin.declare(strict(entry % ("y", "open-sesame")))
    admin.assert_quiet()


def test_an_argument_that_is_null_stays(jenkins, workspace):
    jenkins.need_plugins(*BY_CLASS["plugins"])
    entry = f"multibranch: it, sources: {{kind: github, arguments: {{{GITHUB}, %s}}}}"
    workspace.settle(strict(entry % "repository: a, credentialsId: git"))
    ids = texts(jenkins, "it", "//source/id")
    workspace.settle(strict(entry % "repository: b, credentialsId: null"))
    assert texts(jenkins, "it", "//source/id") == ids
    assert texts(jenkins, "it", "//credentialsId") == ["git"]


def test_a_source_that_moves_keeps_its_id(jenkins, either):
    either.settle(strict("multibranch: it, sources: [/nowhere/a.git, /nowhere/b.git]"))
    ids = texts(jenkins, "it", "//source/id")
    either.settle(strict("multibranch: it, sources: [/nowhere/b.git, /elsewhere/c.git]"))
    assert texts(jenkins, "it", "//source/id") == ids[::-1]


def test_a_node_stays_offline_and_keeps_a_null_variable(jenkins, either):
    entry = "node: it, remote_directory: /srv, environment: {API_TOKEN: %s}"
    either.settle(strict(entry % "open-sesame"))
    jenkins.ui.do("/computer/it/toggleOffline", data={"offlineMessage": "Its disk is full"})
    either.assert_quiet()
    assert either.settle(strict(entry % "other-sesame")).changed == ["node:it"]
    assert paths_of(either.settle(strict(entry % "null" + ", executors: 2"))["node:it"]) == [
        "numExecutors"
    ]
    assert jenkins.ui.json("/computer/it")["temporarilyOffline"]
    assert "other-sesame" in jenkins.ui.text("/computer/it/config.xml")
    either.assert_never_shown("open-sesame", "other-sesame")


def test_the_default_view_stays_of_its_class(jenkins, workspace):
    assert workspace.settle(strict("view: all, description: Ours")).changed == ["view:all"]
    assert workspace.settle(strict("view: all")).changed == ["view:all"]
    assert jenkins.ui.json("/view/all")["_class"] == "hudson.model.AllView"


@pytest.mark.parametrize("name", ["pipeline", "multibranch", "organization_folder"])
def test_an_item_is_not_left_with_nothing_to_build(jenkins, workspace, name):
    jenkins.need_plugins(*CASES[name].plugins)
    workspace.settle(f"- {{{CASES[name].entry}}}")
    before = jenkins.ui.config("it")
    workspace.declare(strict(f"{name}: it, enable: false"))
    for run in (workspace.plan(), workspace.apply()):
        assert "`strict: false`" in run["job:it"]["message"]
    assert jenkins.ui.config("it") == before


def test_a_view_of_another_class_is_not_emptied(jenkins, workspace):
    jenkins.ui.do("/createView?name=it", "<hudson.model.MyView/>")
    workspace.declare(strict("view: it, description: Ours"))
    assert "`strict: false`" in workspace.apply()["view:it"]["message"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("node: it, executors: 2", "a strict node needs `remote_directory`"),
        ("view: it, kind: list, ignore: [columns]", "do not go with `kind`"),
    ],
)
def test_an_entry_that_cannot_be_strict_is_refused_with_its_line(tmp_path, entry, words):
    workspace = Workspace(tmp_path)
    workspace.declare(job("app", project()), strict(entry))
    run = workspace.cli("validate", workspace.manifest)
    assert (run.exit_status, words in run.output, "jenkins.yaml:3" in run.output) == (1, True, True)
