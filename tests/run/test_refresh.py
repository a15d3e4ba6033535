import shutil
import subprocess
import sys
import threading

import pytest

from jenkins_cm import process
from jenkins_cm.sandbox import Fault

RELOAD = """
- exec: reload
  command: test ! -e broken && echo fired >> log
  refreshonly: true
  tags: [service]
"""
CONFIG = "- {file: conf, content: one, notify: 'exec:reload', tags: config}"


def fired(workspace):
    return len(workspace.read("log").split()) if workspace.exists("log") else 0


def test_many_events_give_one_refresh_and_no_event_gives_none(local):
    local.declare(
        RELOAD, *(f"- {{file: f{n}, content: x, notify: 'exec:reload'}}" for n in range(4))
    )
    assert local.plan().refreshed == ["exec:reload"]
    assert fired(local) == 0
    assert local.converge().refreshed == ["exec:reload"]
    local.assert_quiet()
    assert fired(local) == 1


def test_a_failed_refresh_stays_owed(local):
    local.declare(CONFIG, RELOAD)
    local.write("broken", "")
    assert local.apply()["exec:reload"]["pending"]
    (local.root / "broken").unlink()
    plan = local.plan()
    assert (plan.exit_status, plan["exec:reload"]["pending"]) == (2, True)
    assert "refresh pending" in local.cli("plan", local.manifest).stdout
    assert local.converge().changed == ["exec:reload"]
    local.assert_quiet()
    assert fired(local) == 1


@pytest.mark.parametrize(
    "flags", [("--tags", "config"), ("--skip-tags", "service"), ("--target", "file:conf")]
)
def test_a_refresh_that_a_filter_leaves_out_stays_owed(local, flags):
    local.declare(CONFIG, RELOAD)
    local.converge(*flags)
    local.converge(*flags)
    assert fired(local) == 0
    local.converge("--tags", "service")
    local.assert_quiet()
    assert fired(local) == 1


def test_a_killed_run_still_owes_its_refresh(local):
    killer = "- {exec: die, command: 'touch died; kill -9 $PPID', creates: died}"
    local.declare(CONFIG, killer, RELOAD)
    command = [
        sys.executable,
        "-m",
        "jenkins_cm",
        "apply",
        local.manifest,
        "--state-dir",
        local.state,
    ]
    assert subprocess.run(command).returncode == -9
    assert (local.read("conf"), fired(local)) == ("one", 0)
    assert local.converge().changed == ["exec:reload"]


def test_damage_to_the_state_loses_no_refresh(local):
    local.declare(CONFIG, RELOAD)
    local.converge("--tags", "config")
    for path in local.state.rglob("*"):
        if path.is_file():
            path.write_bytes(b"\xff{")
    assert local.converge().refreshed == ["exec:reload"]


def test_a_change_is_not_made_if_its_refresh_cannot_be_recorded(local, monkeypatch):
    local.declare(CONFIG, RELOAD)
    local.plan()

    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("jenkins_cm.state.directory.write_atomically", full)
    run = local.apply()
    assert "No space left on device" in run["file:conf"]["message"]
    assert not local.exists("conf")


def test_a_debt_belongs_to_its_manifest_and_follows_it_when_it_moves(local):
    local.declare(CONFIG, RELOAD)
    local.converge("--tags", "config")
    other = shutil.copy(local.manifest, local.root / "other.yaml")
    assert local.cli("apply", other, "--detailed-exitcodes").exit_status == 0
    local.manifest.unlink()
    local.cli("apply", other)
    assert fired(local) == 1


@pytest.mark.parametrize(
    "source",
    [
        "{exec: 'true', changed_when: false",
        "{exec: 'false'",
        "{file: conf, content: x, noop: true",
        "{file: conf, content: x, when: false",
        "{file: jenkins.yaml/conf, content: x",
    ],
)
def test_what_did_not_change_owes_nothing(local, source):
    local.declare(f"- {source}, notify: 'exec:reload'}}", RELOAD)
    local.apply()
    local.declare(RELOAD)
    local.assert_quiet()
    assert fired(local) == 0


def test_noop_reports_drift_and_keeps_a_refresh_owed(local):
    local.declare(CONFIG, RELOAD + "  noop: true")
    run = local.apply("--detailed-exitcodes")
    assert (run.exit_status, run["exec:reload"]["noop"], fired(local)) == (2, True, 0)
    local.declare(CONFIG, RELOAD)
    assert local.converge().refreshed == ["exec:reload"]


def test_a_refresh_travels_along_a_chain(local):
    first = "- {exec: 'true', refreshonly: true, subscribe: 'file:a', notify: 'exec:reload'}"
    local.declare("- {file: a, content: x}", first, RELOAD)
    assert local.plan().refreshed == local.converge().refreshed == ["exec:true", "exec:reload"]


def test_guards_hold_for_a_refresh(local):
    local.declare(CONFIG, RELOAD + "  onlyif: 'false'")
    local.converge()
    local.declare(CONFIG, RELOAD)
    local.assert_quiet()
    assert fired(local) == 0


@pytest.mark.parametrize(("only", "expected"), [("true", "again"), ("false", "main again main")])
def test_the_refresh_command(local, only, expected):
    local.declare(
        CONFIG,
        "- exec: reload\n  command: echo main >> log\n  refresh: echo again >> log\n"
        f"  refreshonly: {only}",
    )
    local.converge()
    local.converge()
    assert local.read("log").split() == expected.split()


@pytest.mark.parametrize(
    "attributes",
    [
        "command: 'test -e go || { touch started; sleep 20; }', failed_when: false",
        "command: 'true', onlyif: 'test -e go || { touch started; sleep 20; }'",
    ],
)
def test_a_command_that_a_stop_ends_is_not_judged_and_keeps_its_refresh(local, attributes):
    def stop_it():
        while not over.wait(0.01):
            if local.exists("started"):
                process.end_all()

    local.declare(CONFIG, f"- {{exec: reload, refreshonly: true, {attributes}}}")
    over = threading.Event()
    threading.Thread(target=stop_it).start()
    try:
        entry = local.apply()["exec:reload"]
    finally:
        over.set()
    assert (entry["status"], entry["pending"]) == ("failed", True)
    local.write("go", "")
    assert local.converge().refreshed == ["exec:reload"]


def test_a_plan_says_that_guards_may_answer_otherwise_after_its_changes(local):
    local.declare(CONFIG, "- {exec: reload, command: 'true', onlyif: test -f conf}")
    assert "the apply checks them again" in local.plan()["exec:reload"]["message"]
    assert local.converge().refreshed == ["exec:reload"]


def test_an_owed_refresh_that_can_no_longer_fire_is_a_failure(local):
    first = "- {exec: reload, command: echo false, refreshonly: true, register: r}"
    second = "- {exec: b, refreshonly: true, subscribe: 'exec:reload', command: !template \"%s\"}"
    local.declare(CONFIG, first, second % "{{ r.stdout }}")
    assert local.apply().having("failed") == ["exec:b"]
    entry = local.apply()["exec:b"]
    assert (entry["status"], entry["pending"]) == ("failed", True)
    assert "it has a pending refresh" in entry["message"]
    local.declare(CONFIG, first, second % "{{ 'true' if r.skipped else r.stdout }}")
    assert local.converge().refreshed == ["exec:b"]


def test_a_refresh_survives_a_write_that_lands_after_its_read_back(jenkins, workspace):
    listener = "- {exec: echo x >> fired, refreshonly: true, subscribe: 'job:app'}"
    workspace.settle("- {pipeline: app, script: one}")
    workspace.declare("- {pipeline: app, script: two}", listener)
    jenkins.sandbox.fault = lambda _, request: Fault.status(504) if request.write else None
    assert workspace.apply().having("failed") == ["job:app"]
    jenkins.sandbox.fault = None
    jenkins.ui.edit("app", ">one<", ">two<")
    assert workspace.converge().changed == ["exec:echo x >> fired"]
    workspace.assert_quiet()
