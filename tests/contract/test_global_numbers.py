from tests.contract.connected import connect
from tests.contract.lifecycle import Lifecycle
from tests.workspace import Workspace


def set_on_jenkins(jenkins, **values):
    with connect(jenkins) as controller:
        controller.bridge.call("set", target="jenkins", values=values)


class TestNumExecutors(Lifecycle):
    ref = "num_executors"
    declared = "- num_executors: 0"
    drifted_paths = ("num_executors",)

    def drift(self, jenkins):
        set_on_jenkins(jenkins, numExecutors=7)

    def observe(self, jenkins):
        return jenkins.ui.json(tree="numExecutors")


class TestAgentPort(Lifecycle):
    ref = "agent_port"
    declared = "- agent_port: random"
    drifted_paths = ("agent_port",)

    def drift(self, jenkins):
        set_on_jenkins(jenkins, slaveAgentPort=-1)

    def observe(self, jenkins):
        return jenkins.ui.json(tree="slaveAgentPort")


def test_executors_are_compared_without_administer_and_changed_only_with_it(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    token = jenkins.add_login("seeder", ["Overall/Read"])
    workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
    workspace.declare(f"- num_executors: '{jenkins.ui.json()['numExecutors']}'")
    workspace.assert_quiet()
    workspace.declare("- num_executors: 9")
    assert "Overall/Administer" in workspace.plan()["num_executors"]["message"]
