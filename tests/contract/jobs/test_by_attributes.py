"""`folder`, `pipeline` and `multibranch` on a controller."""

import re
import textwrap
from contextlib import closing
from typing import ClassVar

import pytest
import yaml
from lxml import etree

from tests.contract.lifecycle import Lifecycle
from tests.contract.target import SandboxTarget
from tests.support import FIXTURES
from tests.workspace import Workspace

CASES = FIXTURES / "described"
AMENDMENTS = yaml.safe_load((CASES / "amendments.yaml").read_text())
PLUGINS = ("cloudbees-folder", "workflow-job", "workflow-cps", "workflow-multibranch", "git")
JOB_RIGHTS = ["Overall/Read", *(f"Job/{right}" for right in ("Read", "Create", "Configure"))]


def texts(jenkins, name, xpath):
    if not jenkins.ui.exists(name):
        return None
    root = etree.fromstring(jenkins.ui.config(name).partition("?>")[2])
    return [(found.text or "").strip() for found in root.xpath(xpath)]


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins(*PLUGINS)
    return Workspace(tmp_path, jenkins)


@pytest.fixture(params=["administrator", "job rights only"])
def as_either_login(request, jenkins, workspace):
    if request.param != "administrator":
        token = jenkins.add_login("seeder", JOB_RIGHTS)
        workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}


class TestFolder(Lifecycle):
    plugins = ("cloudbees-folder",)
    ref = "job:Team"
    declared = "- {folder: Team, display_name: The team, description: Ours}"
    absent = "- {folder: Team, ensure: absent}"
    drifted_paths = ("displayName",)
    pulled = ("The => Another",)

    def drift(self, jenkins):
        jenkins.ui.edit("Team", "The team", "Another team")

    def observe(self, jenkins):
        return texts(jenkins, "Team", "displayName | description")


class TestInlinePipeline(Lifecycle):
    plugins = PLUGINS
    ref = "job:Team/deploy"
    prerequisites = "- folder: Team"
    files: ClassVar = {"deploy.groovy": 'echo "to ${params.TARGET} & <back>"\n'}
    declared = """
        - pipeline: Team/deploy
          script_file: deploy.groovy
          parameters:
            - {name: TARGET, kind: choice, choices: [staging, production], description: Where}
            - {name: VERSION, default: 1.10, trim: true}
            - {name: NOTES, kind: text, default: "one\\ntwo"}
            - {name: DRY, kind: boolean, default: yes}
            - {name: TOKEN, kind: password, default: correct-horse}
            - {name: UNSET, kind: password}
            - {name: KEY, kind: credentials, default: deploy-key, required: true}
          triggers:
            - cron: "TZ=Europe/Oslo\\n# Once a year\\nH(0-29)/10 4,5 1 1 *"
            - poll_scm: ""
            - {upstream: [build, /other], threshold: unstable}
          log_rotation: {days: 7, builds: 30, artifact_builds: 2}
          concurrent: false
          abort_previous: true
        """
    absent = "- {pipeline: Team/deploy, ensure: absent}"
    secrets = ("correct-horse",)
    drifted_paths = ("definition/script",)
    pulled = ("TARGET => OTHER",)

    def drift(self, jenkins):
        jenkins.ui.edit("Team/deploy", "params.TARGET", "params.OTHER")

    def observe(self, jenkins):
        return texts(jenkins, "Team/deploy", "//script | //name | //spec | //numToKeep")


class TestGitPipeline(Lifecycle):
    plugins = PLUGINS
    ref = "job:deploy"
    declared = """
        - pipeline: deploy
          git: {url: /nowhere/deploy.git, branch: release, credentials_id: git}
          script_path: ci/deploy.groovy
          enable: false
        """
    absent = "- {pipeline: deploy, ensure: absent}"
    drifted_paths = ("definition/scriptPath",)
    pulled = ("ci/deploy.groovy => Jenkinsfile",)

    def drift(self, jenkins):
        jenkins.ui.edit("deploy", "ci/deploy.groovy", "Jenkinsfile")

    def observe(self, jenkins):
        return texts(jenkins, "deploy", "//url | //scriptPath | //name | disabled")


class TestMultibranch(Lifecycle):
    plugins = PLUGINS
    ref = "job:api"
    declared = """
        - multibranch: api
          sources:
            - {url: /nowhere/api.git, credentials_id: git, include: [main, release/*], exclude: x}
            - {url: /nowhere/api.git, regex: "v.*", discover_tags: true}
          script_path: ci/Jenkinsfile
          scan_interval: 2h
          orphans: {days: 7, keep: 5, abort_builds: true}
        """
    absent = "- {multibranch: api, ensure: absent}"
    drifted_paths = ("orphanedItemStrategy/daysToKeep",)
    pulled = ("7 => 1",)

    def drift(self, jenkins):
        jenkins.ui.edit("api", "<daysToKeep>7<", "<daysToKeep>1<")

    def observe(self, jenkins):
        return texts(jenkins, "api", "//daysToKeep | //id | //includes | //spec | //interval")


@pytest.mark.parametrize("case", AMENDMENTS)
def test_taking_over_an_item(jenkins, workspace, as_either_login, case):
    case = AMENDMENTS[case]
    jenkins.ui.create("it", (CASES / case["live"]).read_text())
    workspace.declare("- " + textwrap.indent(case["entry"], "  ").lstrip())
    if "expect" in case:
        assert workspace.converge().changed == ["job:it"]
        assert {xpath: texts(jenkins, "it", xpath) for xpath in case["expect"]} == case["expect"]
        workspace.forget_state()
    workspace.assert_quiet()
    workspace.assert_never_shown("live-token", "{AQAAAB")


@pytest.mark.parametrize("case", AMENDMENTS)
def test_taking_over_where_jenkins_returns_the_xml_as_it_was_posted(tmp_path, case):
    with closing(SandboxTarget(tmp_path / "home", version="2.541.1")) as jenkins:
        workspace = Workspace(tmp_path, jenkins)
        token = jenkins.add_login("seeder", JOB_RIGHTS)
        workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
        test_taking_over_an_item(jenkins, workspace, None, case)


def test_items_with_the_least_declared_are_whole_and_quiet(jenkins, workspace, as_either_login):
    workspace.declare("""
        - folder: f
        - {pipeline: f/p, git: /nowhere/p.git}
        - {multibranch: f/m, sources: /nowhere/m.git}
        """)
    workspace.converge()
    workspace.forget_state()
    workspace.assert_quiet()
    assert texts(jenkins, "f/p", "//branches//name | //scriptPath") == ["main", "Jenkinsfile"]
    assert len(texts(jenkins, "f/m", "//jenkins.plugins.git.traits.BranchDiscoveryTrait")) == 1


def test_text_stays_text(jenkins, workspace):
    text = "</script> &amp; ]]> '\"${X}\\ é 😀\r\n\t\x1b[0m"
    quoted = yaml.safe_dump(text, default_style='"', width=999).strip()
    workspace.declare(f"- {{pipeline: p, script: {quoted}, description: {quoted}}}")
    workspace.converge()
    assert jenkins.ui.json("/job/p", tree="description")["description"] == text
    workspace.forget_state()
    workspace.assert_quiet()


def test_a_password_survives_other_edits_and_its_rotation_is_drift(workspace):
    def declare(script, default=""):
        parameter = f"{{name: TOKEN, kind: password{default and ', default: ' + default}}}"
        workspace.declare(f"- {{pipeline: p, script: {script}, parameters: [{parameter}]}}")

    declare("one", "first-secret")
    workspace.converge()
    declare("two")
    assert workspace.converge().changed == ["job:p"]
    workspace.forget_state()
    workspace.write("token", "first-secret\n")
    declare("two", "!file token ")
    workspace.assert_quiet()
    declare("two", "second-secret")
    assert workspace.converge().changed == ["job:p"]
    workspace.assert_quiet()
    workspace.assert_never_shown("first-secret", "second-secret", "{AQAAAB")


def test_a_rotated_password_is_seen_while_the_state_is_kept(workspace, as_either_login):
    for secret in ("first-secret", "second-secret"):
        parameter = f"{{name: TOKEN, kind: password, default: {secret}}}"
        workspace.declare(f"- {{pipeline: p, script: x, parameters: [{parameter}]}}")
        assert workspace.converge().changed == ["job:p"]
        workspace.assert_quiet()
    workspace.assert_never_shown("first-secret", "second-secret", "{AQAAAB")


def test_a_folder_keeps_its_views_and_children(jenkins, workspace, as_either_login):
    workspace.declare("- folder: f", "- {pipeline: f/p, script: x}")
    workspace.converge()
    jenkins.ui.do("/job/f/createView?name=Mine", "<hudson.model.ListView/>")
    workspace.declare("- {folder: f, description: New}")
    assert workspace.converge().changed == ["job:f"]
    live = jenkins.ui.json("/job/f", tree="description,views[name],jobs[name]")
    assert live["description"] == "New"
    assert "Mine" in [view["name"] for view in live["views"]]
    assert [job["name"] for job in live["jobs"]] == ["p"]


def test_new_sources_get_distinct_ids_that_are_the_same_every_time(jenkins, workspace):
    workspace.declare("- {multibranch: m, sources: [/nowhere/a.git, /nowhere/a.git]}")
    workspace.converge()
    ids = texts(jenkins, "m", "//source/id")
    assert len(set(ids)) == 2
    jenkins.ui.delete("m")
    workspace.converge()
    assert texts(jenkins, "m", "//source/id") == ids


def test_another_type_of_item_is_left_alone(jenkins, workspace):
    jenkins.ui.create("p", "<project><description>Mine</description></project>")
    workspace.declare("- {pipeline: p, script: x}")
    assert workspace.apply()["job:p"]["status"] == "failed"
    assert texts(jenkins, "p", "/project/description") == ["Mine"]


def test_a_new_pipeline_needs_a_script(jenkins, workspace):
    workspace.declare("- {pipeline: p, concurrent: false}")
    assert re.search("'script'.*'git'", workspace.apply()["job:p"]["message"])
    assert not jenkins.ui.exists("p")
