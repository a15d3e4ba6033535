"""What someone renames or moves on the controller is known by its mark, and goes back."""

import pytest

from tests.contract.connected import counting
from tests.contract.jobs import configs
from tests.contract.jobs.configs import PASSWORD, folder, job, parameter, pipeline, project, shell
from tests.contract.target import eventually, job_path
from tests.workspace import changes_of

admin, seeder, either = configs.admin, configs.seeder, configs.either

TOP = "owner: red\nprune: true"
APP = project(builders="")
ESTATE = (job("A", folder()), job("B", folder()), job("A/app", APP), job("solo", APP))
PATHS = ["A", "A/app", "B", "solo"]


def rename(jenkins, path, name):
    jenkins.ui.do(f"{job_path(path)}/confirmRename", params={"newName": name})


def move(jenkins, path, to):
    jenkins.ui.do(f"{job_path(path)}/move/move", data={"destination": f"/{to}"})


def copy(jenkins, path, to):
    jenkins.ui.create(to, jenkins.ui.config(path))


def everything(jenkins):
    def below(parent):
        for item in parent.get("jobs", ()):
            yield item["fullName"]
            yield from below(item)

    return sorted(below(jenkins.ui.json(tree="jobs[fullName,jobs[fullName,jobs[fullName]]]")))


def builds(jenkins, path):
    return len(jenkins.ui.json(job_path(path), tree="builds[number]")["builds"])


def planned_and_applied(workspace):
    """The actions, which must be the same in both."""
    plan, run = workspace.plan(), workspace.converge()
    planned, done = ({ref: each[ref]["action"] for ref in each.changed} for each in (plan, run))
    assert planned == done
    workspace.assert_quiet()
    return done


@pytest.fixture
def made(jenkins, either):
    either.declare(*ESTATE, top=TOP)
    either.converge()
    for path in ("A/app", "solo"):
        jenkins.ui.build(path)
    return either


@pytest.mark.parametrize(
    ("path", "name", "to"),
    [
        ("solo", "solo-v2", None),
        ("solo", "solo", "A"),
        ("A/app", "app", ""),
        ("A/app", "other", "B"),
    ],
)
def test_a_job_goes_back_with_its_builds(jenkins, made, path, name, to):
    at = path
    if name != path.rpartition("/")[2]:
        rename(jenkins, path, name)
        at = f"{path.rpartition('/')[0]}/{name}".lstrip("/")
    if to is not None:
        move(jenkins, at, to)
        at = f"{to}/{name}".lstrip("/")
    made.forget_state()
    entry = made.plan()[f"job:{path}"]
    assert changes_of(entry) == {"name": (at, path)}
    assert "renamed or moved on the controller" in entry["message"]
    assert planned_and_applied(made) == {f"job:{path}": "rename"}
    assert (everything(jenkins), builds(jenkins, path)) == (PATHS, 1)


def test_a_folder_goes_back_with_its_children_in_one_step(jenkins, made):
    rename(jenkins, "A", "Z")
    assert planned_and_applied(made) == {"job:A": "rename"}
    assert (everything(jenkins), builds(jenkins, "A/app")) == (PATHS, 1)


def test_jobs_are_found_in_a_folder_that_goes_back_too(jenkins, made):
    rename(jenkins, "A/app", "other")
    move(jenkins, "solo", "A")
    rename(jenkins, "A", "Z")
    assert planned_and_applied(made) == dict.fromkeys(["job:A", "job:A/app", "job:solo"], "rename")
    assert (everything(jenkins), builds(jenkins, "A/app"), builds(jenkins, "solo")) == (PATHS, 1, 1)


def test_what_left_the_manifest_is_pruned_from_a_folder_that_goes_back(jenkins, made):
    rename(jenkins, "A", "Z")
    made.declare(*ESTATE[:2], ESTATE[3], top=TOP)
    assert planned_and_applied(made) == {"job:A": "rename", "job:A/app": "delete"}


def test_a_job_leaves_a_folder_before_that_is_pruned(jenkins, made):
    move(jenkins, "solo", "B")
    made.declare(ESTATE[0], *ESTATE[2:], top="owner: red\nprune: {types: [job]}")
    assert planned_and_applied(made) == {"job:solo": "rename", "job:B": "delete"}
    assert builds(jenkins, "solo") == 1


def test_a_job_does_not_go_with_the_absent_folder_that_it_was_moved_into(jenkins, made):
    move(jenkins, "solo", "B")
    made.declare(ESTATE[0], job("B", ensure="absent", force=True), *ESTATE[2:], top=TOP)
    assert made.plan().changed == ["job:B", "job:solo"]
    assert "B/solo" in made.apply("--target", "job:B")["job:B"]["message"]
    made.converge("--target", "job:solo")
    assert planned_and_applied(made) == {"job:B": "delete"}
    assert builds(jenkins, "solo") == 1


def test_an_absent_folder_is_deleted_from_one_that_goes_back(jenkins, made):
    made.declare(*ESTATE, job("A/In", folder()), job("A/In/old", APP), top=TOP)
    made.converge()
    rename(jenkins, "A", "Z")
    made.declare(*ESTATE, job("A/In", ensure="absent"), top=TOP)
    assert planned_and_applied(made) == {"job:A": "rename", "job:A/In": "delete"}


def test_what_else_was_edited_is_corrected_in_the_same_run(jenkins, made):
    rename(jenkins, "solo", "other")
    jenkins.ui.edit("other", "<description>one", "<description>two")
    assert list(changes_of(made.converge()["job:solo"])) == ["name", "description"]
    made.assert_quiet()


def test_it_is_found_behind_an_old_renamed_from(jenkins, made):
    made.declare(*ESTATE[:3], job("new", APP, renamed_from="solo"), top=TOP)
    made.converge()
    rename(jenkins, "new", "other")
    assert planned_and_applied(made) == {"job:new": "rename"}
    assert builds(jenkins, "new") == 1


def test_a_copy_is_left_alone_while_the_job_is_there(jenkins, made):
    copy(jenkins, "solo", "copy")
    made.assert_quiet()


def test_of_several_with_its_mark_the_manifest_must_choose(jenkins, made):
    copy(jenkins, "solo", "copy")
    rename(jenkins, "solo", "other")
    for run in (made.plan(), made.apply()):
        assert run.having("failed") == ["job:solo"]
        assert "copy, other" in run["job:solo"]["message"]
        assert "`renamed_from`" in run["job:solo"]["message"]
    assert not jenkins.ui.exists("solo")
    made.declare(*ESTATE[:3], job("solo", APP, renamed_from="other"), top=TOP)
    assert planned_and_applied(made) == {"job:solo": "rename"}
    assert (builds(jenkins, "solo"), jenkins.ui.exists("copy")) == (1, True)


def test_a_job_is_not_taken_out_of_a_copy_of_its_folder(jenkins, made):
    copy(jenkins, "A", "Copy")
    copy(jenkins, "A/app", "Copy/app")
    jenkins.ui.delete("A/app")
    assert "'Copy/app' has this item's owner mark" in made.plan()["job:A/app"]["warnings"][0]
    assert planned_and_applied(made) == {"job:A/app": "create"}
    assert jenkins.ui.exists("Copy/app")


@pytest.mark.parametrize(
    ("entry", "action", "holder"),
    [
        (job("other", APP), {"job:other": "update"}, "other"),
        (job("third", APP, renamed_from="other"), {"job:third": "rename"}, "third"),
    ],
)
def test_a_new_name_that_the_manifest_accepts_stays(jenkins, made, entry, action, holder):
    rename(jenkins, "solo", "other")
    made.declare(*ESTATE, entry, top=TOP)
    assert planned_and_applied(made) == {"job:solo": "create"} | action
    assert (builds(jenkins, "solo"), builds(jenkins, holder)) == (0, 1)


def test_two_that_swapped_names_stay_and_are_warned_of(jenkins, either):
    either.declare(job("a", APP), job("b", APP), top=TOP)
    either.converge()
    for old, new in ("ax", "ba", "xb"):
        rename(jenkins, old, new)
    assert "the owner mark of 'b'" in either.plan()["job:a"]["warnings"][0]
    assert planned_and_applied(either) == {"job:a": "update", "job:b": "update"}


@pytest.mark.parametrize("top", ["owner: blue", ""])
def test_only_the_owner_takes_it_back(jenkins, made, top):
    rename(jenkins, "solo", "other")
    made.declare(job("solo", APP), top=top)
    assert planned_and_applied(made) == {"job:solo": "create"}


def test_a_running_build_holds_it_back_and_no_second_is_made(jenkins, either):
    either.declare(job("A", folder()), job("slow", project(builders=shell("sleep 600"))), top=TOP)
    either.converge()
    move(jenkins, "slow", "A")
    jenkins.ui.do("/job/A/job/slow/build?delay=0sec")
    eventually(lambda: jenkins.ui.get("/job/A/job/slow/1/api/json").ok)
    try:
        assert "'A/slow' is building" in either.apply()["job:slow"]["message"]
        assert everything(jenkins) == ["A", "A/slow"]
    finally:
        jenkins.ui.do("/job/A/job/slow/1/stop")
    eventually(lambda: not jenkins.ui.json("/job/A/job/slow/1")["building"])
    either.converge()
    assert builds(jenkins, "slow") == 1


def test_a_secret_that_was_rotated_meanwhile_is_written(jenkins, either):
    def declare(secret):
        xml = pipeline(more=parameter("Password"))
        either.declare(job("app", xml, secrets={PASSWORD: secret}), top=TOP)

    declare("first-secret")
    either.converge()
    rename(jenkins, "app", "other")
    before = jenkins.ui.config("other")
    declare("second-secret")
    either.plan()
    either.converge()
    assert jenkins.ui.config("app") != before
    assert either.converge()["job:app"]["warnings"] == []


def test_a_plan_that_cannot_compare_it_yet_still_says_rename(jenkins, admin):
    admin.declare("- {pipeline: app, script: x}", top=TOP)
    admin.converge()
    rename(jenkins, "app", "other")
    admin.declare(
        "- {exec: ask, command: echo x, register: ask}",
        "- {pipeline: app, script: x, description: !template '{{ ask.stdout }}'}",
        top=TOP,
    )
    assert admin.plan()["job:app"]["action"] == admin.converge()["job:app"]["action"] == "rename"


def test_looking_costs_one_request_and_a_quiet_run_none(either, monkeypatch):
    costs = []
    for name, top in (("plain", ""), ("owned", "owner: red")):
        either.declare(*(job(f"{name}{number}", APP) for number in range(20)), top=top)
        for run in (either.plan, either.converge, either.converge):
            with counting(monkeypatch) as requests:
                run()
            # How many turns ask for a config before its folder is listed is up to the threads.
            costs.append(len([each for each in requests if each != "GET config.xml"]))
    plan, _, quiet = costs[:3]
    assert (costs[3], costs[5]) == (plan + 1, quiet)
