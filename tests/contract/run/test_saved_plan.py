"""`plan --out` and `apply --plan` against a controller."""

import shutil

import pytest

import jenkins_cm
from jenkins_cm.run import saved_plan
from tests.contract.jobs.configs import project
from tests.workspace import Workspace

MANIFEST = """
- {job: edited, config_file: edited.xml}
- {job: new, config_file: new.xml}
- {job: old, ensure: absent}
- {job: calm, config_file: edited.xml}
- {user: johndoe, password: !env JOHN}
"""
MOVES = {
    "a planned job is edited": (lambda w, ui: ui.edit("edited", "before", "x"), "job:edited now"),
    "another job is edited": (lambda w, ui: ui.edit("calm", "after", "x"), "job:calm now needs"),
    "a new job is made by hand": (lambda w, ui: ui.create("new", project("x")), "job:new now"),
    "a doomed job is edited": (lambda w, ui: ui.edit("old", "before", "x"), "overwritten there"),
    "a doomed job is deleted": (lambda w, ui: ui.delete("old"), "job:old no longer needs"),
    "a new job's XML": (lambda w, ui: w.write("new.xml", project("x")), "a file that it names"),
    "the manifest": (lambda w, ui: w.declare(MANIFEST, "- folder: more"), "the manifest"),
    "a secret": (lambda w, ui: w.env.update(JOHN="another-password"), "such as a secret"),
}


@pytest.fixture
def work(tmp_path, jenkins):
    workspace = Workspace(tmp_path / "reviewer", jenkins)
    workspace.env["JOHN"] = "marked-password"
    workspace.write("edited.xml", project("after"))
    workspace.write("new.xml", project("new"))
    workspace.declare(MANIFEST)
    for name, text in (("edited", "before"), ("old", "before"), ("calm", "after")):
        jenkins.ui.create(name, project(text))
    workspace.saved = workspace.root / "plan.json"
    assert workspace.plan("--out", workspace.saved).exit_status == 2
    return workspace


def test_a_plan_is_applied_from_another_checkout_and_state_and_only_once(work, jenkins, tmp_path):
    other = Workspace(tmp_path / "deployer", jenkins)
    other.env["JOHN"] = work.env["JOHN"]
    shutil.copytree(work.root, other.root, dirs_exist_ok=True)
    shutil.rmtree(work.root)
    saved = other.root / "plan.json"
    assert "marked" not in saved.read_text() and jenkins.token not in saved.read_text()

    run = other.cli("apply", "--plan", saved, "--format", "json")
    assert (run.exit_status, run.changed) == (0, work.runs[0].changed), run
    other.assert_quiet()
    assert "no longer needs" in other.apply("--plan", saved).stderr


@pytest.mark.parametrize("move", MOVES)
def test_a_plan_is_refused_before_any_write_when_something_has_moved(work, jenkins, move):
    make, words = MOVES[move]
    make(work, jenkins.ui)
    before = work.plan().document
    run = work.apply("--plan", work.saved)
    assert run.exit_status == 1 and words in run.stderr and "Nothing was written" in run.stderr, run
    assert work.plan().document == before
    work.assert_never_shown("marked-password", "another-password")


def test_each_write_is_checked_again_in_its_turn(work, jenkins, monkeypatch):
    converge = saved_plan.converge

    def with_edits_after_the_check(*arguments, planning, **options):
        if not planning:
            for name, text in (("edited", "before"), ("calm", "after"), ("old", "before")):
                jenkins.ui.edit(name, text, "unreviewed")
            work.write("new.xml", project("unreviewed"))
        return converge(*arguments, planning=planning, **options)

    monkeypatch.setattr(saved_plan, "converge", with_edits_after_the_check)
    run = work.apply("--plan", work.saved)
    assert run.having("failed") == ["job:edited", "job:new", "job:old", "job:calm"], run
    assert run.changed == ["user:johndoe"]
    assert all("unreviewed" in jenkins.ui.config(name) for name in ("edited", "calm", "old"))
    assert not jenkins.ui.exists("new")


def test_a_plan_covers_what_it_prunes_and_what_it_renames(jenkins, tmp_path):
    work = Workspace(tmp_path, jenkins)
    work.write("a.xml", project())
    jobs = [f"- {{job: {name}, config_file: a.xml}}" for name in ("f/a", "f/b", "c")]
    work.declare("- folder: f", *jobs, top="owner: team")
    work.converge()
    work.declare("- {job: d, config_file: a.xml, renamed_from: c}", top="owner: team")
    plan = work.plan("--prune", "--out", tmp_path / "plan")
    assert len(plan.changed) == 4, plan
    assert work.converge("--plan", tmp_path / "plan").changed == plan.changed


def test_from_python_a_refusal_is_an_error_of_its_own(work, monkeypatch):
    for name, value in (work.env | {"JOHN": "another-password"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(jenkins_cm.PlanRefused):
        jenkins_cm.apply_plan(work.saved)
