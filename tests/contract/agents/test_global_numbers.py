import socket

import pytest

from tests.contract.connected import connect
from tests.contract.lifecycle import Lifecycle
from tests.workspace import Workspace, changes_of


def set_on_jenkins(jenkins, **values):
    with connect(jenkins) as controller:
        controller.bridge.call("set", target="jenkins", values=values)


class TestNumExecutors(Lifecycle):
    ref = "num_executors"
    declared = "- num_executors: 0"
    drifted_paths = ("num_executors",)
    pulled = ("0 => 7",)

    def drift(self, jenkins):
        set_on_jenkins(jenkins, numExecutors=7)

    def observe(self, jenkins):
        return jenkins.ui.json(tree="numExecutors")


class TestAgentPort(Lifecycle):
    ref = "agent_port"
    declared = "- agent_port: random"
    drifted_paths = ("agent_port",)
    pulled = ("random => disabled",)

    def drift(self, jenkins):
        set_on_jenkins(jenkins, slaveAgentPort=-1)

    def observe(self, jenkins):
        return jenkins.ui.json(tree="slaveAgentPort")


@pytest.fixture
def ports():
    with socket.socket() as one, socket.socket() as other:
        for each in (one, other):
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in (one, other)]


def listening_on(jenkins):
    with connect(jenkins) as controller:
        overview = controller.overview()
    return overview.agent_port if overview.agent_port_open else None


def test_a_port_that_is_taken_fails_in_every_run_and_the_old_one_stays(jenkins, workspace, ports):
    old, new = ports
    workspace.settle(f"- agent_port: {old}")
    workspace.declare(f"- agent_port: {new}")
    with jenkins.taking(new):
        for _ in range(2):
            assert f"cannot open port {new}" in workspace.apply()["agent_port"]["message"]
            assert listening_on(jenkins) == old
    workspace.converge()
    assert listening_on(jenkins) == new


def test_a_port_that_is_set_and_not_open_is_drift(jenkins, workspace, ports):
    port = ports[0]
    workspace.declare(f"- agent_port: {port}")
    with jenkins.taking(port):
        set_on_jenkins(jenkins, slaveAgentPort=port)  # As the web UI does, or a start.
        assert changes_of(workspace.plan()["agent_port"]) == {
            "agent_port": (f"{port} (not open)", port)
        }
        assert workspace.apply().exit_status == 1
    assert workspace.converge().changed == ["agent_port"]
    assert listening_on(jenkins) == port
    workspace.assert_quiet()


def test_the_port_of_the_ssh_server_is_checked_too(jenkins, workspace, ports):
    if not jenkins.real:
        pytest.skip("the sandbox has no SSH server")
    jenkins.need_plugins("sshd")
    workspace.declare(f"- setting: sSHD\n  values: {{port: {ports[0]}}}")
    with jenkins.taking(ports[0]):
        assert "cannot open port" in workspace.apply()["setting:sSHD"]["message"]


def test_executors_are_compared_without_administer_and_changed_only_with_it(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    token = jenkins.add_login("seeder", ["Overall/Read"])
    workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
    workspace.declare(f"- num_executors: '{jenkins.ui.json()['numExecutors']}'")
    workspace.assert_quiet()
    workspace.declare("- num_executors: 9")
    assert "Overall/Administer" in workspace.plan()["num_executors"]["message"]
