"""Restarts that go wrong, which only the sandbox can stage."""

import pytest

from jenkins_cm.sandbox.faults import Fault
from jenkins_cm.sandbox.model.plugins import from_catalogue
from tests.workspace import Workspace

UPGRADE = "- plugin: junit\n  version: 1.1"
ALLOWED = "controller: {allow_restart: true, startup_timeout: 0.3}"


@pytest.fixture
def workspace(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(UPGRADE, top=ALLOWED)
    return workspace


def restarts(jenkins):
    return sum(request.path == "/safeRestart" for request in jenkins.sandbox.writes)


def at_restart(jenkins, fault):
    jenkins.sandbox.fault = lambda _, request: fault if request.path == "/safeRestart" else None


def put_back_old_version(jenkins):
    with jenkins.sandbox.inside() as model:
        model.plugins.put_archive(from_catalogue("junit", latest=False))


def test_a_restart_that_undoes_the_change_is_not_repeated(jenkins, workspace):
    at_restart(jenkins, Fault(before=lambda: put_back_old_version(jenkins)))
    assert "did not take effect" in workspace.apply()["restart"]["message"]
    for _ in range(2):
        message = workspace.apply()["restart"]["message"]
        assert "is not restarted again" in message
    assert restarts(jenkins) == 1

    jenkins.sandbox.fault = None
    (record,) = (workspace.state / "restarts").iterdir()
    assert str(record) in message
    record.unlink()
    assert workspace.converge().changed == ["restart"]


def test_a_restart_that_worked_does_not_bar_the_next(jenkins, workspace):
    workspace.converge()
    put_back_old_version(jenkins)
    jenkins.restart()
    assert workspace.converge().changed == ["plugin:junit", "restart"]
    assert restarts(jenkins) == 2


def test_a_restart_that_waits_for_builds_is_taken_up_by_the_next_run(jenkins, workspace):
    # To the run, this is a Jenkins that has gone quiet and is still up.
    at_restart(jenkins, Fault("reset", before=lambda: jenkins.ui.do("/quietDown")))
    assert "has not restarted" in workspace.apply()["restart"]["message"]
    jenkins.sandbox.fault = None
    assert workspace.converge().changed == ["restart"]
    workspace.assert_quiet()


def test_a_restart_that_came_after_the_run_gave_up_is_the_only_one(jenkins, workspace):
    at_restart(jenkins, Fault.reset())
    assert workspace.apply().having("failed") == ["restart"]
    jenkins.restart()
    workspace.assert_quiet()
    assert list((workspace.state / "restarts").iterdir()) == []


def test_someone_elses_quiet_down_is_not_cancelled(jenkins, workspace):
    jenkins.ui.do("/quietDown")
    assert "preparing to shut down" in workspace.apply()["restart"]["message"]
    assert restarts(jenkins) == 0


def test_one_failed_plugin_does_not_hold_up_the_restart(jenkins, workspace):
    workspace.declare("- plugin: no-such-plugin", UPGRADE, top=ALLOWED)
    run = workspace.apply()
    assert run.having("failed") == ["plugin:no-such-plugin"]
    assert (run.changed, restarts(jenkins)) == (["plugin:junit", "restart"], 1)


def test_a_plugin_that_is_only_reported_is_neither_changed_nor_restarted_for(jenkins, workspace):
    workspace.declare(UPGRADE + "\n  noop: true", top=ALLOWED)
    workspace.converge()
    assert jenkins.sandbox.writes == []


def test_a_plugin_that_is_only_reported_is_not_removed_for_another(jenkins, workspace):
    workspace.declare("- plugin: ws-cleanup")
    workspace.converge()
    workspace.declare("""
    - {plugin: resource-disposer, ensure: absent}
    - {plugin: ws-cleanup, ensure: absent, noop: true}
    """)
    sent = len(jenkins.sandbox.writes)
    assert "used by ws-cleanup" in workspace.apply()["plugin:resource-disposer"]["message"]
    assert len(jenkins.sandbox.writes) == sent


def test_what_needs_a_plugin_is_planned_and_then_made(jenkins, workspace):
    workspace.declare(
        "- plugin: ldap\n  ensure: absent\n- plugin: pipeline-groovy-lib\n  enable: false",
        top=ALLOWED,
    )
    workspace.converge()
    libraries = "[{name: a, retriever: {modernSCM: {scm: {git: {remote: x}}}}}]"
    setting = f"- setting: globalLibraries\n  values: {{libraries: {libraries}}}"
    workspace.declare(setting)
    assert "'pipeline-groovy-lib', which is disabled" in workspace.apply().stdout

    workspace.declare(setting, "- plugin: pipeline-groovy-lib\n  enable: true", top=ALLOWED)
    expected = {"setting:globalLibraries", "plugin:pipeline-groovy-lib", "restart"}
    assert set(workspace.plan().changed) == set(workspace.converge().changed) == expected


@pytest.mark.parametrize("write", [1, 2, 3])
def test_an_installation_whose_answer_is_lost_is_read_back(jenkins, workspace, write):
    workspace.declare("- plugin: ws-cleanup")
    jenkins.sandbox.fault = lambda _, request: (
        Fault.lost_answer() if request.write and len(jenkins.sandbox.writes) == write else None
    )
    assert workspace.converge().changed == ["plugin:ws-cleanup"]
    assert (jenkins.has_plugin("ws-cleanup"), len(jenkins.sandbox.writes)) == (True, 3)


def test_a_plugin_that_was_installed_but_never_loaded_is_loaded(jenkins, workspace):
    with jenkins.sandbox.inside() as model:
        model.plugins.put_archive(from_catalogue("javadoc"))
    workspace.declare("- plugin: javadoc")
    assert workspace.converge()["plugin:javadoc"]["changes"][0]["path"] == "running"
    assert (jenkins.has_plugin("javadoc"), restarts(jenkins)) == (True, 0)
