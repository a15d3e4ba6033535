"""An export of jobs plans empty, holds no secret, and makes the same jobs elsewhere."""

import pytest

from tests.contract.jobs import configs
from tests.contract.jobs.configs import (
    folder,
    job,
    multibranch,
    parameter,
    pipeline,
    project,
    shell,
)
from tests.contract.jobs.test_job import MATRIX
from tests.contract.jobs.test_job_kept import CREDENTIALS, STORE

admin, seeder, either = configs.admin, configs.seeder, configs.either

ITEMS = {
    "Team": folder(),
    "Team/app": project(more=parameter("Password", default="first-secret")),
    "Team/flow": pipeline("echo 'a'\n\techo '&'"),
    "branches": multibranch(),
    "grid": MATRIX,
    "pusher": project(builders=shell("git push https://bot:second-secret@git.example.org/x")),
}


@pytest.fixture
def exported(jenkins, either):
    jenkins.need_plugins("matrix-project")
    for name, xml in ITEMS.items():
        jenkins.ui.create(name, xml)
    jenkins.ui.do("/job/grid/disable")
    jenkins.ui.do(f"{STORE}/createCredentials", CREDENTIALS)
    jenkins.ui.do("/job/Team/createView?name=Mine", "<hudson.model.ListView/>")
    run = either.cli("export", either.root, "--only", "job")
    assert run.exit_status == 0, run
    return either


def test_jobs_are_files_in_a_tree_of_their_folders(exported):
    files = [path.relative_to(exported.root) for path in exported.root.rglob("*.xml")]
    assert sorted(map(str, files)) == sorted(f"jobs/{name}.xml" for name in ITEMS)
    assert "keepDependencies" not in exported.read("jobs/Team/app.xml")
    for word in ("Credentials", "Mine"):
        assert word not in exported.read("jobs/Team.xml")


def test_no_secret_is_written(exported):
    written = "".join(path.read_text() for path in exported.root.rglob("*") if path.is_file())
    for secret in ("first-secret", "second-secret", "folder-secret", "{AQAAAB", "{hmac"):
        assert secret not in written
    assert "TEAM_APP_KEY" in exported.read("jenkins.yaml")


def test_a_plan_of_the_export_is_empty(exported):
    exported.assert_quiet()


def test_the_export_makes_the_same_jobs_again(jenkins, exported, admin):
    for name in ("Team", "branches", "grid", "pusher"):
        jenkins.ui.delete(name)
    command = "git push https://bot:second-secret@git.example.org/x"
    exported.env |= {"TEAM_APP_KEY": "first-secret", "PUSHER_COMMAND": command}
    assert len(exported.converge().changed) == len(ITEMS)
    assert jenkins.ui.json("/job/grid")["disabled"] is True
    jenkins.ui.do("/job/grid/enable")
    admin.declare(*(job(name, xml) for name, xml in ITEMS.items()))
    admin.assert_quiet()


def test_the_owners_mark_is_left_out(either):
    either.declare(job("app", project()), top="owner: team")
    either.converge()
    assert either.cli("export", either.root / "out", "--only", "job").exit_status == 0
    assert "owner=" not in either.read("out/jobs/app.xml")
