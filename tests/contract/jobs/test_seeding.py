"""Job Builder's jobs on a controller, and seeding by an account without Administer."""

import os
import shutil
import subprocess
import sys
from typing import ClassVar

import pytest

from tests.contract.lifecycle import Lifecycle
from tests.support import EXAMPLES, FIXTURES
from tests.workspace import Workspace, paths_of

# As docs/reference/seeding.md lists them.
SEEDER = ["Overall/Read", *(f"Job/{x}" for x in ("Read", "Create", "Configure", "Delete", "Build"))]
VIEW_RIGHTS = [f"View/{right}" for right in ("Read", "Create", "Configure", "Delete")]
SHOP = ["job:shop", "job:shop/basket-test", "job:shop/checkout-test", "job:shop/release"]


def example(name, jenkins, tmp_path, rights=None):
    jenkins.need_plugins("cloudbees-folder", "workflow-multibranch", "git")
    workspace = Workspace(tmp_path, jenkins)
    shutil.copytree(EXAMPLES / name, workspace.root, dirs_exist_ok=True)
    if rights:
        token = jenkins.add_login("seeder", rights)
        assert jenkins.client("seeder", token).post("/scriptText").status_code == 403
        workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
    return workspace


def replace(workspace, name, old, new):
    assert old in workspace.read(name)
    workspace.write(name, workspace.read(name).replace(old, new).encode())


def job_builder_update(jenkins, workspace):
    ini = f"[jenkins]\nurl={jenkins.url}\nuser={jenkins.username}\npassword={jenkins.token}\n"
    conf = workspace.write("jenkins_jobs.ini", ini)
    subprocess.run(
        [sys.executable, "-m", "jenkins_jobs", "--conf", conf, "update", workspace.root / "jobs"],
        env=os.environ | {"XDG_CACHE_HOME": str(workspace.root / "cache"), "no_proxy": "*"},
        check=True,
    )


class TestJobBuilder(Lifecycle):
    copies = 0
    ref = "job:hello"
    files: ClassVar = {"jobs.yaml": "- job: {name: hello, description: Hi, builders: [shell: ls]}"}
    declared = "- job_builder: jobs.yaml"
    absent = "- {job_builder: jobs.yaml, ensure: absent}"
    drifted_paths = ("description",)
    pulled = None

    def drift(self, jenkins):
        jenkins.ui.edit("hello", ">Hi", ">Ho")

    def observe(self, jenkins):
        return jenkins.ui.json("/job/hello")["description"] if jenkins.ui.exists("hello") else None


@pytest.mark.parametrize("rights", [None, SEEDER + VIEW_RIGHTS], ids=["administrator", "seeder"])
def test_what_job_builder_made_is_quiet_and_gains_drift_correction(jenkins, tmp_path, rights):
    workspace = example("job-builder", jenkins, tmp_path, rights)
    job_builder_update(jenkins, workspace)
    jenkins.ui.do("/job/shop/job/release/disable")  # Job Builder would leave this alone.
    workspace.assert_quiet()
    assert sorted(workspace.runs[-1].having("unchanged")) == [*SHOP, "view:Tests"]

    jenkins.ui.edit("shop/basket-test", "make test-basket", "true")
    jenkins.ui.delete("shop/checkout-test")
    jenkins.ui.edit("shop/release", "Releasing", "Closing")
    jenkins.ui.do("/view/Tests/doDelete")
    assert sorted(workspace.converge().changed) == [*SHOP[1:], "view:Tests"]
    assert "make test-basket" in jenkins.ui.config("shop/basket-test")
    assert jenkins.ui.json("/job/shop/job/release")["buildable"] is False
    workspace.assert_quiet()


@pytest.mark.parametrize("rights", [None, SEEDER], ids=["administrator", "seeder"])
def test_every_project_type_that_job_builder_made_is_quiet(jenkins, tmp_path, rights):
    jenkins.need_plugins("matrix-project", "mailer")
    workspace = example("job-builder", jenkins, tmp_path, rights)
    shutil.rmtree(workspace.root / "jobs")
    workspace.write("jobs/all.yaml", (FIXTURES / "described" / "job-builder.yaml").read_bytes())
    job_builder_update(jenkins, workspace)
    workspace.assert_quiet()
    assert len(workspace.runs[-1].having("unchanged")) == 4
    workspace.assert_never_shown("plain-password", "{AQAAAB")


def test_a_noop_entry_only_reports(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.write("jobs.yaml", "- job: {name: a}\n- job: {name: b}")
    workspace.declare("- {job_builder: jobs.yaml, noop: true}")
    run = workspace.converge("--target", "job:b")
    assert (run["job:a"]["action"], run["job:b"]["action"]) == (None, "create")
    assert run["job:b"]["noop"]
    assert not jenkins.ui.exists("b")


def test_rendered_jobs_are_owned_tagged_refreshed_and_pruned(jenkins, tmp_path):
    workspace = example("job-builder", jenkins, tmp_path)
    workspace.declare(
        "- {job_builder: jobs, tags: shop, notify: exec:count}",
        "- {exec: count, command: echo x >> count, refreshonly: true, tags: shop}",
        "- folder: untagged",
        top="owner: shop\nprune: true",
    )
    assert sorted(workspace.converge("--tags", "shop").changed) == [
        "exec:count",
        *SHOP,
        "view:Tests",
    ]
    assert workspace.read("count") == "x\n"
    # Job Builder still knows its jobs, so a team can go back.
    described = jenkins.ui.json("/job/shop/job/basket-test")["description"]
    assert described.endswith("<!-- Managed by Jenkins Job Builder -->")
    assert "owner=shop" in described

    replace(workspace, "jobs/shop.yaml", "[basket, checkout]", "[basket]")
    assert workspace.converge()["job:shop/checkout-test"]["action"] == "delete"
    workspace.assert_quiet()

    for broken in ("# Nothing is left.\n", "- job: {name: [}\n"):
        workspace.write("jobs/shop.yaml", broken)
        assert workspace.apply("--force").exit_status == 1
        assert jenkins.ui.exists("shop/basket-test")


def test_kept_descriptions_stay(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    jenkins.ui.create("hello", "<project><description>Typed by a person</description></project>")
    workspace.write("jjb.ini", "[job_builder]\nkeep_descriptions=True\n")
    workspace.write("jobs.yaml", "- job: {name: hello, builders: [shell: ls]}")
    workspace.declare("- {job_builder: jobs.yaml, conf: jjb.ini}")
    assert workspace.converge().changed == ["job:hello"]
    assert jenkins.ui.json("/job/hello")["description"] == "Typed by a person"
    workspace.assert_quiet()


def test_a_view_in_a_folder_is_quiet(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.write("jobs.yaml", "- view: {name: f/Mine, job-name: [b, a]}")
    workspace.declare("- job_builder: jobs.yaml", "- folder: f")
    assert sorted(workspace.converge().changed) == ["job:f", "view:f/Mine"]
    assert jenkins.ui.json("/job/f/view/Mine")["name"] == "Mine"
    workspace.forget_state()
    workspace.assert_quiet()


def test_ignore_covers_views(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    view = "- view: {name: v, description: Ours, regex: %s}"
    workspace.write("jobs.yaml", view % "a")
    workspace.settle("- {job_builder: jobs.yaml, ignore: [description]}")
    workspace.write("jobs.yaml", (view % "a").replace("Ours", "Other"))
    workspace.assert_quiet()
    workspace.write("jobs.yaml", (view % "b").replace("Ours", "Other"))
    assert paths_of(workspace.converge()["view:v"]) == ["includeRegex"]
    assert jenkins.ui.json("/view/v")["description"].startswith("Ours")


def test_the_xml_that_job_builder_wrote_can_take_the_place_of_its_yaml(jenkins, tmp_path):
    workspace = example("job-builder", jenkins, tmp_path)
    job_builder_update(jenkins, workspace)
    jenkins.ui.do("/job/shop/job/release/disable")
    command = [sys.executable, "-m", "jenkins_jobs", "test", "--config-xml", "-o", "out", "jobs"]
    environment = os.environ | {"XDG_CACHE_HOME": str(workspace.root / "cache")}
    subprocess.run(command, cwd=workspace.root, env=environment, check=True)
    workspace.declare("- job_builder: out")
    workspace.assert_quiet()
    assert sorted(workspace.runs[-1].having("unchanged")) == [*SHOP, "view:Tests"]

    jenkins.ui.edit("shop/basket-test", "make test-basket", "true")
    jenkins.ui.do("/view/Tests/doDelete")
    assert sorted(workspace.converge().changed) == ["job:shop/basket-test", "view:Tests"]
    workspace.assert_quiet()


def test_a_plan_on_a_pull_request_and_an_apply_on_merge(jenkins, tmp_path):
    """Every step starts with no state, as on a fresh CI runner."""
    workspace = example("ci-seeding", jenkins, tmp_path, SEEDER)
    assert workspace.plan().exit_status == 2
    assert not jenkins.ui.exists("payments")
    assert workspace.converge()["build:payments/smoke-test"]["message"] == "build #1: SUCCESS"
    jenkins.ui.create("payments/by-hand", "<project/>")
    workspace.forget_state()
    workspace.assert_quiet()

    replace(workspace, "jenkins.yaml", "[api, ledger]", "[api]")
    replace(workspace, "pipelines/smoke-test.groovy", "Checked", "Tried")
    jenkins.ui.edit("payments/deploy", "<numToKeep>50<", "<numToKeep>1<")
    expected = {
        "job:payments/ledger": "delete",
        "job:payments/deploy": "update",
        "job:payments/smoke-test": "update",
        "build:payments/smoke-test": "run",
    }
    for step in (workspace.plan, workspace.converge):
        workspace.forget_state()
        run = step()
        assert {ref: run[ref]["action"] for ref in run.changed} == expected
    assert not jenkins.ui.exists("payments/ledger")
    assert jenkins.ui.exists("payments/by-hand")
    assert jenkins.ui.json("/job/payments/job/smoke-test")["nextBuildNumber"] == 3
    workspace.forget_state()
    workspace.assert_quiet()
