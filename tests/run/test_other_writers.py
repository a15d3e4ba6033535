"""What a run does when a type finds, at its write, that someone else got there first."""

import pytest

from jenkins_cm.errors import Stale
from jenkins_cm.resources.jobs.view import View
from jenkins_cm.run.step_runner import WRITE_ATTEMPTS

WANTED = "- {view: Team, description: wanted}"


@pytest.fixture
def attempts(workspace, monkeypatch):
    """Makes each attempt to update a view run the next of the given functions instead."""
    workspace.settle("- {view: Team, description: old}")
    workspace.declare(WANTED)
    update = View.update

    def script(*steps):
        left = list(steps)
        monkeypatch.setattr(View, "update", lambda *given: left.pop(0)(lambda: update(*given)))
        return left

    return script


def stale(write):
    raise Stale("it has changed")


def beaten_to_it(write):
    write()
    raise Stale("it has changed")


def test_it_is_compared_and_written_again(workspace, attempts):
    left = attempts(stale, stale, lambda write: write())
    assert (workspace.converge().changed, left) == (["view:Team"], [])
    workspace.assert_quiet()


def test_nothing_is_written_once_someone_else_has_corrected_it(workspace, attempts):
    attempts(beaten_to_it)
    entry = workspace.converge()["view:Team"]
    assert (entry["status"], entry["changes"]) == ("unchanged", [])


def test_a_resource_that_never_holds_still_fails(workspace, attempts):
    left = attempts(*[stale] * WRITE_ATTEMPTS)
    entry = workspace.apply()["view:Team"]
    assert (entry["status"], left) == ("failed", [])
    assert "someone else changed it" in entry["message"]
