"""A fixed sample of the trials that `python -m benchmarks.faults` runs in full."""

import pytest

from tests.faults.trial import DAMAGE, FAULTS, Scene


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("faults"))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_at_a_request_loses_and_doubles_nothing(scene, name):
    # Each fault starts at another request, so that together they meet most.
    first = list(FAULTS).index(name) + 1
    for number in range(first, scene.requests + 1, 40 if name == "stall" else 13):
        assert scene.with_fault(name, number) != "refreshed twice"


@pytest.mark.parametrize(("moment", "first"), [("before", 1), ("after", 3)])
def test_a_run_that_is_killed_at_a_write_is_finished_by_the_next(scene, moment, first):
    assert all(scene.killed_at_write(n, moment) for n in range(first, scene.writes + 1, 5))


@pytest.mark.parametrize("number", [1, 4, 9])
def test_a_run_that_is_killed_while_it_writes_state_is_finished_by_the_next(scene, number):
    assert scene.killed_at_state_write(number)


@pytest.mark.parametrize("number", [1, 3, 6])
def test_a_full_state_disk_loses_nothing(scene, number):
    assert scene.with_full_disk(number)


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_to_every_state_file_loses_nothing(scene, name):
    assert scene.with_damage(name, 0)


def test_the_run_goes_on_when_a_restart_swallows_a_write(scene):
    for number in scene.write_numbers[2:-3:4]:
        assert scene.with_fault("restart", number) == "ridden out"


def test_a_restart_that_never_arrived_is_not_waited_for(scene):
    with scene.trial() as trial:
        run = trial.run(lambda n, sent: FAULTS["502"] if sent.path == "/safeRestart" else None)
        assert "may or may not have been done" in run["restart"]["message"]
        assert trial.judge(run) == "finished by the next run"
