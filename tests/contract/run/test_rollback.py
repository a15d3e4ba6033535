"""Undoing a run. That each type's writes can be undone is in `Lifecycle`."""

import json
import subprocess
import time

import pytest

from jenkins_cm.controller import config_history
from jenkins_cm.run.journal import Journal
from tests.contract.connected import logs_in
from tests.contract.jobs.configs import SEEDER, job, project
from tests.workspace import Workspace, changes_of

FIRST = """
- {setting: jenkins, values: {systemMessage: one, environment: {DB_PASS: sesame-1}}}
- {folder: Team}
- {pipeline: Team/build, script: echo 1}
- {pipeline: old-name, script: echo 1}
- {node: agent, remote_directory: /one}
- {view: Overview, jobs: [Team/build]}
- {credentials: git, kind: username_password, username: bot, password: sesame-2}
- {credentials: doomed, kind: secret_text, secret: sesame-3}
- {user: jane, password: sesame-4, email: jane@example.org}
"""
SECOND = """
- {setting: jenkins, values: {systemMessage: two, quietPeriod: 7, environment: {DB_PASS: other}}}
- {folder: Team}
- {pipeline: Team/build, script: echo 2}
- {pipeline: Team/new-name, script: echo 2, renamed_from: old-name}
- {node: agent, remote_directory: /two}
- {view: Overview, regex: .*}
- {credentials: git, kind: username_password, username: bot, password: rotated}
- {credentials: doomed, ensure: absent}
- {user: jane, password: rotated, email: ""}
- {user: john, password: sesame-5}
- {folder: New}
- {pipeline: New/job, script: echo}
- {view: New/View}
- {credentials: key, store: New, kind: secret_text, secret: sesame-6}
"""
OLD, NEW = ("11" + digit * 32 for digit in "ab")


def described(jenkins, name):
    return jenkins.ui.json(f"/job/{name}", tree="description")["description"]


def test_a_run_of_many_changes_is_undone_in_reverse(jenkins, workspace):
    for entries in (FIRST, SECOND):
        workspace.declare(entries, top="owner: platform")
        applied = workspace.converge()
    run = workspace.undo()
    assert run.document["undoes"] == applied.document["run"]
    assert len(run.changed) == len(applied.changed) == 13
    assert run.changed.index("job:New/job") < run.changed.index("job:New")
    workspace.declare(FIRST, top="owner: platform")
    workspace.assert_quiet()
    assert not jenkins.ui.exists("New")
    assert logs_in(jenkins, "jane", "sesame-4") and not logs_in(jenkins, "john", "sesame-5")
    workspace.undo()
    workspace.declare(SECOND, top="owner: platform")
    workspace.assert_quiet()
    workspace.assert_never_stored("sesame", "rotated")
    workspace.assert_never_shown("sesame", "rotated")


def test_what_has_moved_since_is_refused_unless_forced_and_the_rest_is_undone(jenkins, workspace):
    for text in ("one", "two"):
        workspace.settle(job("a", project(text)), job("b", project(text)))
    applied = workspace.runs[-2].document["run"]
    jenkins.ui.edit("a", "make", "make by hand")
    run = workspace.rollback()
    assert (run.exit_status, run.changed, run.having("failed")) == (1, ["job:b"], ["job:a"])
    assert [described(jenkins, name) for name in "ab"] == ["two", "one"]
    assert f"--run {applied} --force" in run["job:a"]["message"]
    assert workspace.undo("--force").changed == ["job:a"]
    assert "by hand" not in jenkins.ui.config("a")
    assert workspace.undo("--run", applied[:6]).changed == []


@pytest.mark.parametrize(
    ("before", "owner_change"),
    [
        ("owner: new", {}),
        ("owner: old", {"owner": ("new", "old")}),
        ("", {"owner": ("new", None)}),
    ],
)
def test_the_owner_mark_is_put_back_and_not_shown_in_the_description(
    jenkins, workspace, before, owner_change
):
    entry = "- {pipeline: a, script: echo, description: TEXT, previous_owner: old}"
    workspace.declare(entry.replace("TEXT", "one"), top=before)
    workspace.converge()
    original = described(jenkins, "a")
    assert ("Managed by jenkins-cm" in original) == bool(before)
    workspace.declare(entry.replace("TEXT", "two"), top="owner: new")
    workspace.converge()
    for run in (workspace.rollback("--noop"), workspace.undo()):
        assert changes_of(run["job:a"]) == {"description": ("two", "one"), **owner_change}
    assert described(jenkins, "a") == original


def test_a_rollback_removes_a_mark_that_was_the_only_change(jenkins, workspace):
    for top in ("", "owner: new"):
        workspace.declare(job("a", project("one")), top=top)
        workspace.converge()
    assert changes_of(workspace.undo()["job:a"]) == {"owner": ("new", None)}
    assert described(jenkins, "a") == "one"


def test_a_new_job_stays_once_it_has_builds_that_the_run_did_not_start(jenkins, workspace):
    build = "- {build: own, subscribe: 'job:own', wait: true}"
    workspace.settle(job("own", project(builders="")), job("used", project(builders="")), build)
    jenkins.ui.build("used")
    run = workspace.rollback()
    assert run.changed == ["job:own"]
    assert "it has builds: used #1" in run["job:used"]["message"]


def test_a_view_is_put_back_before_its_folder_gets_its_old_name(jenkins, workspace):
    first = "- {folder: A}\n- {view: A/V, description: one}"
    workspace.settle(first)
    workspace.settle("- {folder: B, renamed_from: A}\n- {view: B/V, description: two}")
    assert workspace.undo().changed == ["view:B/V", "job:A"]
    workspace.declare(first)
    workspace.assert_quiet()


def test_the_folders_made_for_a_local_file_go_with_it(local):
    local.settle("- {file: d/e/f, content: new}")
    local.undo()
    assert not local.exists("d")


def test_a_new_folder_stays_while_it_holds_what_others_have_put_there(jenkins, workspace):
    workspace.settle("- {folder: F}")
    jenkins.ui.create("F/theirs", project())
    assert "F/theirs" in workspace.rollback("--force")["job:F"]["message"]
    assert jenkins.ui.exists("F/theirs")


def test_a_deleted_folder_comes_back_with_all_that_was_in_it(jenkins, workspace):
    inside = """
        - {folder: F}
        - {folder: F/G}
        - {pipeline: F/G/app, script: echo}
        - {view: F/v, regex: a.*}
        - {credentials: c, store: F/G, kind: secret_text, secret: sesame}
    """
    workspace.declare(inside, top="owner: o")
    workspace.converge()
    workspace.declare("- {folder: F, ensure: absent}", top="owner: o")
    workspace.converge()
    assert workspace.undo().changed == ["job:F", "job:F/G", "job:F/G/app"]
    workspace.declare(inside, top="owner: o")
    workspace.assert_quiet()


def test_commands_and_builds_are_named_and_not_undone(jenkins, workspace):
    workspace.settle(job("a", project(builders="")))
    jenkins.ui.build("a")
    workspace.declare("- {job: a, ensure: absent}\n- {exec: 'true'}")
    workspace.converge()
    assert workspace.undo().document["warnings"] == [
        "exec:true cannot be undone: it ran a command, script or build",
        "job:a can be undone only in part: its builds are not kept",
    ]


def test_a_rollback_cannot_end_its_own_login(jenkins, workspace):
    workspace.settle(f"- {{user: admin, api_tokens: {{ci: '{OLD}'}}}}")
    workspace.env["JENKINS_API_TOKEN"] = OLD
    assert (
        "logs in with the API token 'ci'" in workspace.rollback("--force")["user:admin"]["message"]
    )
    workspace.env["JENKINS_API_TOKEN"] = jenkins.token
    workspace.settle(f"- {{user: admin, api_tokens: {{ci: '{NEW}'}}}}")
    workspace.undo()
    assert logs_in(jenkins, "admin", OLD) and not logs_in(jenkins, "admin", NEW)


def test_a_login_without_administer_undoes_its_jobs(jenkins, workspace):
    workspace.log_in("seeder", SEEDER).settle(job("a", project("one")))
    workspace.settle(job("a", project("two")), job("b", project()))
    assert sorted(workspace.undo().changed) == ["job:a", "job:b"]
    assert described(jenkins, "a") == "one" and not jenkins.ui.exists("b")


def test_it_is_the_last_run_of_this_manifest_that_is_undone(jenkins, workspace, tmp_path):
    workspace.declare(job("mine", project()))
    assert "has no record of an apply" in workspace.rollback().output
    workspace.settle(job("mine", project()))
    theirs = workspace.write("theirs.yaml", f"resources:\n{job('theirs', project())}")
    assert workspace.cli("apply", theirs).exit_status == 0
    assert workspace.undo().changed == ["job:mine"]
    assert "no run that changed this controller" in workspace.rollback("--run", "ffffffff").output
    elsewhere = Workspace(tmp_path, None)
    elsewhere.env["JENKINS_URL"] = "http://127.0.0.1:1"
    assert "has no record of an apply" in elsewhere.rollback().output


def test_a_run_that_was_killed_is_undone_only_if_forced(jenkins, workspace, monkeypatch):
    workspace.settle(job("a", project("one")))
    with monkeypatch.context() as killed:
        killed.setattr(Journal, "finish", lambda *_: None)
        workspace.settle(job("a", project("two")))
    assert "that run did not finish" in workspace.rollback()["job:a"]["message"]
    workspace.undo("--force")
    assert described(jenkins, "a") == "one"


def test_no_write_is_made_without_its_record(jenkins, workspace):
    workspace.settle("- {view: v}")
    for path in (runs := workspace.state / "runs").iterdir():
        path.unlink()
    runs.rmdir()
    runs.write_text("in the way")
    workspace.declare("- {view: v, description: two}")
    assert "since the backup failed" in workspace.apply()["view:v"]["message"]
    assert jenkins.ui.json("/view/v")["description"] is None


def test_local_files_are_put_back_unless_they_may_hold_a_secret(local):
    local.write("out/kept", "one")
    local.write("out/purged/deep", b"\xff\0")
    local.write("out/private", "sesame").chmod(0o600)
    local.write("in/kept", "two")
    local.write("in/new/file", "new")
    local.settle("- {file: out, source: in, recurse: true, purge: true}")
    run = local.undo()
    assert "out/private" in run.document["warnings"][0]
    assert sorted(path.name for path in (local.root / "out").rglob("*")) == [
        "deep",
        "kept",
        "purged",
    ]
    assert (local.read("out/kept"), (local.root / "out/purged/deep").read_bytes()) == (
        "one",
        b"\xff\0",
    )
    local.assert_never_stored("sesame")


def test_the_history_names_each_run_and_tells_drift_from_an_edit_of_the_manifest(
    jenkins, workspace
):
    def git(*arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        done = subprocess.run(
            ["git", *who, *arguments], cwd=workspace.root, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    workspace.declare(job("a", project("one")))
    for step in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*step)
    workspace.converge()
    jenkins.ui.edit("a", "one", "by hand")
    workspace.converge()
    workspace.declare(job("a", project("two")), job("b", project()), "- {exec: 'true'}")
    workspace.converge()
    workspace.undo()
    found = workspace.cli("history", "--format", "json").document
    head = git("rev-parse", "HEAD")
    assert [(e["ref"], e["cause"], e["login"], e["commit"]) for e in found["entries"][:4]] == [
        ("job:a", None, "admin", head),
        ("job:a", "drift", "admin", head),
        ("job:a", "manifest", "admin", f"{head}-dirty"),
        ("job:b", "manifest", "admin", f"{head}-dirty"),
    ]
    *_, third, last = found["runs"]
    assert (len(found["runs"]), last["undoes"]) == (4, third["id"])
    assert "sealed" not in json.dumps(found)
    text = workspace.cli("history").stdout
    assert (
        f"Run {third['id']}: apply of jenkins.yaml as admin, at commit {head[:12]}, with unc"
        in text
    )
    assert f"Run {last['id']}: rollback of {third['id']} as admin" in text
    assert "job:a  update: corrected (changed on the controller" in text
    assert "exec:true  ran" in text


def test_what_differed_from_the_start_has_no_known_cause(jenkins, workspace):
    for name in "ab":
        jenkins.ui.create(name, project("one"))
    workspace.declare(job("a", project("one")), job("b", project("two")))
    workspace.plan("--target", "job:a")
    assert [workspace.plan()["job:b"]["cause"] for _ in range(2)] == [None, None]


def test_job_config_history_is_asked_about_a_job_and_not_about_a_view(
    jenkins, workspace, monkeypatch
):
    monkeypatch.setattr(config_history, "last_saver", lambda jenkins, route: "eve")
    entries = "- {pipeline: a, script: echo, description: TEXT}\n- {view: V, description: TEXT}"
    workspace.settle(entries.replace("TEXT", "one"))
    Workspace(workspace.root / "eve", jenkins).settle(entries.replace("TEXT", "two"))
    run = workspace.converge()
    assert {ref: run[ref]["saved_by"] for ref in run.changed} == {"job:a": "eve", "view:V": None}


def test_job_config_history_tells_who_made_an_edit(jenkins, workspace):
    if not (jenkins.real and jenkins.has_plugin("jobConfigHistory")):
        pytest.skip("the controller has no jobConfigHistory plugin")
    entries = """
        - {pipeline: a, script: echo, description: TEXT}
        - {node: n, remote_directory: /a, description: TEXT}
        - {setting: location, values: {adminAddress: TEXT@example.org}}
    """
    workspace.settle(entries.replace("TEXT", "one"))
    time.sleep(1.1)  # The plugin keeps one entry for each second.
    eve = Workspace(workspace.root / "eve", jenkins).log_in("eve", ["Overall/Administer"])
    eve.settle(entries.replace("TEXT", "two"))
    run = workspace.converge()
    assert [run[ref]["saved_by"] for ref in run.changed] == ["eve"] * 3
    assert "last saved by eve" in workspace.cli("history").stdout


def test_what_another_manifest_changed_is_drift_in_every_checkout(jenkins, workspace):
    workspace.declare("- {pipeline: a, script: one}")
    workspace.converge()
    other = workspace.write("other.yaml", "resources: [{pipeline: a, script: two}]")
    assert workspace.cli("apply", other).exit_status == 0
    workspace.manifest = workspace.write("moved/jenkins.yaml", workspace.read("jenkins.yaml"))
    assert workspace.plan()["job:a"]["cause"] == "drift"
    assert workspace.pull()["job:a"]["status"] == "updated"
    assert "two" in workspace.manifest.read_text()


def test_a_receipt_that_names_no_manifest_tells_the_cause_until_the_next_apply(jenkins, workspace):
    workspace.declare("- {pipeline: a, script: one}")
    workspace.converge()
    (stored,) = (workspace.state / "receipts").iterdir()
    text = stored.read_text().replace("declared in jenkins.yaml/:", "declared:")
    assert '"declared:job:a"' in text
    stored.write_text(text)
    jenkins.ui.edit("a", ">one<", ">by hand<")
    assert workspace.plan()["job:a"]["cause"] == "drift"
    workspace.declare("- {pipeline: a, script: two}")
    assert workspace.converge()["job:a"]["cause"] == "manifest"
    jenkins.ui.edit("a", ">two<", ">by hand<")
    assert workspace.plan()["job:a"]["cause"] == "drift"
