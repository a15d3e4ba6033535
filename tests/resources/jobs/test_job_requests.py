"""How many requests jobs cost, and what becomes of a run when one of them goes wrong."""

import pytest

from jenkins_cm.sandbox.faults import Fault
from tests.contract.jobs import configs
from tests.contract.jobs.configs import PASSWORD, folder, job, parameter, project, shell
from tests.contract.target import SandboxTarget

admin, seeder, either = configs.admin, configs.seeder, configs.either

JOBS = 60
FOLDERS = ("A", "B")
ITEMS = JOBS + len(FOLDERS)


@pytest.fixture
def jenkins(tmp_path):
    target = SandboxTarget(tmp_path / "home")
    yield target
    target.close()


def fleet(workspace, more="", **attributes):
    workspace.declare(
        *(job(name, folder()) for name in FOLDERS),
        *(
            job(
                f"{FOLDERS[n % 2]}/app{n}",
                project(builders=shell(f"make {n}"), more=more),
                **attributes,
            )
            for n in range(JOBS)
        ),
        top="owner: team",
    )


def cost(jenkins, command):
    """The run, and the numbers of its reads and of its writes."""
    jenkins.sandbox.requests.clear()
    run = command()
    writes = len(jenkins.sandbox.writes)
    return run, len(jenkins.sandbox.requests) - writes, writes


def test_seeding_costs_one_write_and_at_most_one_read_for_each(jenkins, either):
    fleet(either)
    _, reads, writes = cost(jenkins, either.converge)
    assert writes == ITEMS
    # One is the listing in which renamed jobs are looked for. Both folders are read at the end.
    assert reads <= ITEMS + 6 + 2


@pytest.mark.parametrize(
    ("more", "attributes"),
    [
        pytest.param("", {}, id="plain"),
        pytest.param("<noSuchField>1</noSuchField>", {}, id="each in doubt"),
        pytest.param(parameter("Password"), {"secrets": {PASSWORD: "s3cret"}}, id="secrets"),
    ],
)
def test_a_quiet_run_with_administer_reads_in_bulk(jenkins, admin, more, attributes):
    fleet(admin, more, **attributes)
    admin.converge()
    assert cost(jenkins, admin.converge)[1:] == (3, 0)
    admin.forget_state()
    _, reads, writes = cost(jenkins, admin.converge)
    assert (reads <= 4, writes) == (True, 0)


def test_a_quiet_run_without_administer_costs_one_get_for_each(jenkins, seeder):
    fleet(seeder)
    seeder.converge()
    for _ in ("with state", "without"):
        _, reads, writes = cost(jenkins, seeder.converge)
        assert (reads <= ITEMS + 5, writes) == (True, 0)
        seeder.forget_state()


def test_only_the_drifted_are_written(jenkins, either):
    fleet(either)
    either.converge()
    for name in ("A/app0", "B/app7", "B/app9"):
        jenkins.ui.edit(name, ">make", ">other")
    run, _, writes = cost(jenkins, either.converge)
    assert (len(run.changed), writes) == (3, 3)


def test_planning_a_change_to_every_job_reads_in_bulk(jenkins, admin):
    fleet(admin)
    admin.converge()
    fleet(admin, "<quietPeriod>9</quietPeriod>")
    run, reads, _ = cost(jenkins, admin.plan)
    assert len(run.changed) == JOBS
    assert reads <= 10


def test_with_administer_an_update_costs_one_read_and_one_write(jenkins, admin):
    fleet(admin)
    admin.converge()
    fleet(admin, "<quietPeriod>9</quietPeriod>")
    _, reads, writes = cost(jenkins, admin.converge)
    assert (reads <= JOBS + 10, writes) == (True, JOBS)


def test_planning_jobs_of_a_missing_plugin_reads_in_bulk(jenkins, admin):
    fleet(admin, f"<publishers>{configs.MISSING_STEP}</publishers>")
    run, reads, _ = cost(jenkins, admin.plan)
    assert len(run.having("failed")) == JOBS
    assert reads <= 10


@pytest.mark.parametrize("status", [200, 403, 500, 503])
def test_a_failed_read_is_never_taken_for_absence(jenkins, seeder, monkeypatch, status):
    seeder.declare(job("app", project()))
    seeder.converge()
    monkeypatch.setattr("jenkins_cm.controller.handshake.PAUSES", (0,))
    jenkins.sandbox.fault = lambda _, request: (
        Fault.status(status) if request.path.endswith("config.xml") else None
    )
    run, _, writes = cost(jenkins, seeder.apply)
    assert (run["job:app"]["status"], run["job:app"]["action"], writes) == ("failed", None, 0)


CHANGES = {
    "create": job("A/other", project()),
    "update": job("A/app", project("two")),
    "enable": job("A/app", project(), enable=False),
    "rename": job("A/new", project(), renamed_from="A/app"),
    "delete": job("A/app", ensure="absent"),
}


@pytest.fixture
def seeded(jenkins):
    for name in FOLDERS:
        jenkins.ui.create(name, folder())
    jenkins.ui.create("A/app", project())
    return jenkins


@pytest.mark.parametrize("action", CHANGES)
def test_a_write_whose_answer_is_lost_is_read_back_and_not_repeated(seeded, either, action):
    either.declare(CHANGES[action])
    seeded.sandbox.fault = lambda _, request: Fault.lost_answer() if request.write else None
    run, _, writes = cost(seeded, either.converge)
    assert (len(run.changed), writes) == (1, 1)
    either.assert_quiet()


@pytest.mark.parametrize("action", CHANGES)
@pytest.mark.parametrize(
    "fault",
    [Fault.reset(), *map(Fault.status, (200, 302, 500))],
    ids=["reset", "page", "redirect", "500"],
)
def test_a_write_that_never_arrived_fails_and_is_made_next_time(seeded, either, action, fault):
    either.declare(CHANGES[action])
    seeded.sandbox.fault = lambda _, request: fault if request.write else None
    assert either.apply().exit_status == 1
    seeded.sandbox.fault = None
    assert len(either.converge().changed) == 1


@pytest.mark.parametrize("steps_done", [1, 2])
def test_a_half_finished_move_is_finished_by_the_next_run(seeded, either, steps_done):
    either.declare(job("B/new", project(), renamed_from="A/app"), top="owner: team")
    seeded.sandbox.requests.clear()
    seeded.sandbox.fault = lambda _, request: (
        Fault.status(500) if request.write and len(seeded.sandbox.writes) > steps_done else None
    )
    assert either.apply().exit_status == 1
    seeded.sandbox.fault = None
    assert not seeded.ui.exists("A/app")
    assert either.converge("--prune")["job:B/new"]["action"] == "rename"
    listed = seeded.ui.json(tree="jobs[jobs[fullName]]")["jobs"]
    assert [item["fullName"] for each in listed for item in each["jobs"]] == ["B/new"]
