"""`owner` marks what a manifest made, and `prune` removes nothing else."""

import pytest

from tests.contract.jobs import configs
from tests.contract.jobs.configs import (
    assert_quiet_with_and_without_state,
    folder,
    job,
    multibranch,
    paths_of,
    pipeline,
    project,
)

admin, seeder, either = configs.admin, configs.seeder, configs.either

RED, BLUE = "owner: red", "owner: blue"
KEEP = job("keep", project())


def made(workspace, *entries, top=RED):
    workspace.declare(*entries, top=top)
    return workspace.converge()


def description(jenkins, name="app"):
    return jenkins.ui.json(f"/job/{name}")["description"]


@pytest.mark.parametrize("xml", [project(), project(""), pipeline(), folder(), multibranch()])
def test_the_mark_is_on_the_controller_and_is_no_drift(jenkins, either, xml):
    made(either, job("app", xml))
    assert "owner=red" in description(jenkins)
    assert_quiet_with_and_without_state(either)


def test_a_changed_description_is_shown_without_the_mark(jenkins, either):
    made(either, job("app", project()))
    changes = made(either, job("app", project("two")))["job:app"]["changes"]
    assert changes == [{"path": "description", "from": "one", "to": "two"}]
    assert description(jenkins).count("owner=red") == 1


def test_the_mark_outlives_a_save_in_the_web_ui(jenkins, either):
    made(either, job("app", project()))
    typed = description(jenkins).replace("\n", "\r\n")
    jenkins.ui.do("/job/app/submitDescription", data={"description": typed})
    assert "\r\n" in description(jenkins)
    assert_quiet_with_and_without_state(either)
    either.declare(KEEP, top=RED)
    assert either.plan("--prune")["job:app"]["action"] == "delete"


def test_job_builders_own_mark_stays_last(jenkins, admin):
    made(admin, job("app", project("one&lt;!-- Managed by Jenkins Job Builder --&gt;")))
    assert "owner=red" in description(jenkins)
    assert description(jenkins).endswith("<!-- Managed by Jenkins Job Builder -->")
    assert_quiet_with_and_without_state(admin)


def test_adopting_a_job_marks_it(jenkins, either):
    jenkins.ui.create("app", project())
    changes = made(either, job("app", project()))["job:app"]["changes"]
    assert changes == [{"path": "owner", "from": None, "to": "red"}]
    either.assert_quiet()


def test_an_ignored_description_is_kept_and_marked(jenkins, either):
    jenkins.ui.create("app", project("theirs"))
    made(either, job("app", project(), ignore=["description"]))
    assert description(jenkins).startswith("theirs\n\n<!--")
    assert_quiet_with_and_without_state(either)


def test_a_manifest_without_owner_leaves_the_mark_alone(jenkins, either):
    made(either, job("app", project()))
    assert made(either, job("app", project()), top="").changed == []
    assert paths_of(made(either, job("app", project("two")), top="")["job:app"]) == ["description"]
    assert "owner=red" in description(jenkins)


@pytest.mark.parametrize(
    "entry", [job("app", project()), job("app", ensure="absent"), job("app", enable=False)]
)
def test_two_owners_claiming_one_job_is_an_error_that_names_both(jenkins, either, entry):
    made(either, job("app", project()))
    before = jenkins.ui.config("app")
    either.declare(entry, top=BLUE)
    message = either.apply()["job:app"]["message"]
    assert "'red'" in message
    assert "'blue'" in message
    assert jenkins.ui.config("app") == before


def test_a_job_is_handed_over(either):
    made(either, job("app", project()))
    taken = made(either, job("app", project(), previous_owner="red"), top=BLUE)
    assert taken["job:app"]["changes"] == [{"path": "owner", "from": "red", "to": "blue"}]
    either.declare(job("app", project()), top=RED)
    assert either.plan().exit_status == 1


def test_force_does_not_delete_another_owners_job(jenkins, either):
    jenkins.ui.create("Team", folder())
    made(either, job("Team/app", project()))
    either.declare(job("Team", ensure="absent", force=True), top=BLUE)
    assert "Team/app (owner 'red')" in either.apply()["job:Team"]["message"]
    assert jenkins.ui.exists("Team/app")


def test_prune_removes_only_this_owners_undeclared_items(jenkins, either):
    jenkins.ui.create("unmarked", project())
    made(either, job("blues", project()), top=BLUE)
    made(either, KEEP, job("Team", folder()), job("Team/app", project()))
    jenkins.ui.create("copy", jenkins.ui.config("Team/app"))
    assert made(either, KEEP).changed == []
    either.forget_state()
    for run in (either.plan("--prune"), either.converge("--prune")):
        assert run.changed == ["job:Team/app", "job:Team"], run
    left = [item["name"] for item in jenkins.ui.json(tree="jobs[name]")["jobs"]]
    assert left == ["blues", "copy", "keep", "unmarked"]
    assert either.converge("--prune").changed == []
    assert either.cli("restore", "Team").exit_status == 0
    assert jenkins.ui.exists("Team/app")


@pytest.mark.parametrize("stranger", ["unmarked", "blue"])
def test_prune_spares_a_folder_that_holds_anothers_item(jenkins, either, stranger):
    made(either, job("Team", folder()), job("Team/In", folder()), job("Team/app", project()))
    made(either, job("Team/In/theirs", project()), top=BLUE if stranger == "blue" else "")
    either.declare(KEEP, top=RED)
    run = either.converge("--prune")
    assert run.changed == ["job:keep", "job:Team/app"]
    assert "Team/In/theirs" in run.output
    assert jenkins.ui.exists("Team/In/theirs")


def test_prune_spares_a_folder_that_a_declared_job_lives_in(jenkins, either):
    made(either, job("Team", folder()), job("Team/app", project()))
    either.declare(job("Team/app", project()), top=RED)
    assert either.converge("--prune").changed == []


@pytest.mark.parametrize(
    "flags", [("--tags", "job"), ("--skip-tags", "exec"), ("--target", "job:keep")]
)
def test_nothing_is_pruned_under_a_filter(jenkins, either, flags):
    made(either, KEEP, job("app", project()))
    either.declare(KEEP, "- exec: 'true'", top=RED)
    either.apply("--prune", *flags)
    assert jenkins.ui.exists("app")


def test_nothing_is_pruned_after_a_failure(jenkins, either):
    made(either, KEEP, job("app", project()))
    either.declare(KEEP, "- exec: 'false'", top=RED)
    assert either.apply("--prune").exit_status == 1
    assert jenkins.ui.exists("app")


def test_past_the_limit_prune_needs_force(jenkins, either):
    made(either, KEEP, *(job(f"app{number}", project()) for number in range(6)))
    either.declare(KEEP, top=RED)
    refused = either.apply("--prune")
    assert (refused.exit_status, refused.changed) == (1, [])
    assert "--force" in refused.output
    assert len(either.plan("--prune", "--force").changed) == 6
    either.declare(KEEP, top=RED + "\nprune: {limit: 6}")
    assert len(either.converge().changed) == 6


def test_prune_and_rename_agree_in_a_plan_and_an_apply(jenkins, either):
    names = ("Old/app", "Old/spare", "solo")
    made(either, job("Old", folder()), *(job(name, project()) for name in names))
    either.declare(
        job("New", folder(), renamed_from="Old"),
        job("New/app", project()),
        job("single", project(), renamed_from="solo"),
        top=RED,
    )
    planned, applied = (
        [(entry["ref"], entry["action"], entry["changes"]) for entry in run.document["resources"]]
        for run in (either.plan("--prune"), either.converge("--prune"))
    )
    assert planned == applied
    assert [ref for ref, action, _ in applied if action == "delete"] == ["job:New/spare"]
    assert "item=New/app" in description(jenkins, "New/job/app")
    assert either.converge("--prune").changed == []


def test_prune_spares_the_old_name_while_both_exist(jenkins, either):
    made(either, job("old", project()), job("new", project()))
    either.declare(job("new", project(), renamed_from="old"), top=RED)
    assert either.converge("--prune").changed == []
