"""Controllers that are down, a busy state directory, and what a long run keeps open."""

import gc
import os
import threading

import pytest

from jenkins_cm.sandbox import Fault, Sandbox
from jenkins_cm.state import StateDirectory
from jenkins_cm.watch import reach
from tests.contract.target import eventually


def statuses(result):
    return {each.controller: each.status for each in result.resources}


@pytest.fixture
def fleet(local, tmp_path):
    with Sandbox(tmp_path / "east") as east, Sandbox(tmp_path / "west") as west:
        top = f"controllers: {{east: {{url: '{east.url}'}}, west: {{url: '{west.url}'}}}}"
        local.declare("- num_executors: 7", top=top)
        yield east, west


def test_a_controller_that_is_down_is_left_alone_until_its_back_off_ends(work, jenkins, watching):
    work.declare("- num_executors: 7")
    loop = watching(work, interval=3600)
    jenkins.sandbox.stop()
    assert loop.cycle("start").failed
    jenkins.sandbox.start()
    assert loop.cycle().failed
    assert jenkins.sandbox.requests == []
    assert loop.events() == ["down"]
    assert loop.status().unready() == "a controller is down"
    assert loop.status().unhealthy() is None

    loop.ask()
    assert loop.cycle(loop.wait()).summary["changed"] == 1
    assert loop.events() == ["up", "drift"]


def test_the_back_off_grows_with_each_failure_and_ends_with_a_success(
    work, jenkins, watching, monkeypatch
):
    work.declare("- num_executors: 7")
    loop, asked = watching(work), []
    monkeypatch.setattr(reach.Settings, "pause", lambda _, failures=0: asked.append(failures) or 0)
    for change in (jenkins.sandbox.stop, None, None, jenkins.sandbox.start, jenkins.sandbox.stop):
        if change:
            change()
        loop.cycle()
    assert asked == [1, 2, 3, 1]


def test_a_controller_that_hangs_holds_up_no_other(local, fleet, watching, monkeypatch):
    _, west = fleet
    loop, release = watching(local, interval=3600), threading.Event()
    assert not loop.cycle("start").failed
    monkeypatch.setattr(reach, "PATIENCE", 1.0)
    west.fault = lambda number, request: Fault(before=release.wait)
    west.requests.clear()
    try:
        for cause in ("interval", "interval", "signal"):
            assert statuses(loop.cycle(cause)) == {"east": "unchanged", "west": "failed"}
        assert len(west.requests) == 1
    finally:
        release.set()
    monkeypatch.setattr(reach, "PATIENCE", 30.0)
    assert loop.wait() == "recovery"
    assert not loop.cycle("recovery").failed
    assert [event for event in loop.events() if event in ("down", "up")] == ["down", "up"]


def test_a_controller_that_is_starting_holds_up_no_other(local, fleet, watching):
    fleet[0].restart(starting_for=3600)
    result = watching(local).cycle("start")
    assert statuses(result) == {"east": "failed", "west": "changed"}


def test_a_new_token_is_tried_at_once(work, jenkins, watching):
    work.write("token", "a wrong one")
    work.declare("- num_executors: 7", top="controller: {token: !file token}")
    loop = watching(work, interval=3600)
    assert loop.cycle("start").failed
    work.write("token", jenkins.token)
    assert not loop.cycle("interval").failed


def test_the_lock_is_held_only_during_a_cycle(local, watching):
    local.declare("- {file: out, content: a}")
    loop = watching(local, {"lock_timeout": 0.1})
    loop.cycle("start")
    loop.events()
    with StateDirectory(local.state).locked(0):
        assert "another run is using" in loop.cycle().errors[0]
        loop.cycle()
    assert not loop.cycle().failed
    assert loop.events() == ["failure", "converged", "converged"]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_descriptors_and_threads_do_not_pile_up(work, jenkins, watching):
    work.declare("- folder: a", "- exec: 'true'", "- {file: out, content: !command [date, +%N]}")
    loop = watching(work, hook="true")

    def held():
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    gc.collect()
    gc.disable()  # What is closed only by the collector counts as a leak.
    try:
        loop.cycle("start")
        descriptors, threads = held()
        for _ in range(20):
            assert not loop.cycle().failed
        eventually(lambda: held()[0] <= descriptors and held()[1] <= threads, seconds=10)
    finally:
        gc.enable()
