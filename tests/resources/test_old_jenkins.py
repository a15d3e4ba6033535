"""Where the oldest supported Jenkins differs. The contract suite shows the same on a real one."""

import pytest

from jenkins_cm.controller.versions import is_before
from jenkins_cm.sandbox import Fault
from tests.contract.target import SandboxTarget

NODE = "- {node: one, remote_directory: /srv, labels: [linux], executors: 3}"


@pytest.fixture
def jenkins(tmp_path):
    target = SandboxTarget(tmp_path / "controller", version="2.426.3")
    yield target
    target.close()


def fail_replacing(jenkins, fault):
    jenkins.sandbox.fault = lambda _, r: fault if r.write and "config.xml" in r.path else None


@pytest.mark.parametrize(
    ("version", "before"),
    [
        ("2.414.3", True),
        ("2.99", True),
        ("2.425-SNAPSHOT (private-2026)", True),
        ("2.426", False),
        ("2.426.1.4-cb-1", False),
        ("3.0", False),
        ("unknown", False),
    ],
)
def test_versions_are_ordered_by_their_numbers(version, before):
    assert is_before(version, "2.426") is before


@pytest.mark.parametrize("administer", [True, False])
def test_a_node_is_created(workspace, jenkins, administer):
    if not administer:
        workspace.log_in("ops", ["Overall/Read", "Agent/Create", "Agent/Configure"])
    assert workspace.settle(NODE)["node:one"]["action"] == "create"
    assert "<label>linux</label>" in jenkins.ui.text("/computer/one/config.xml")


def test_a_node_whose_xml_is_refused_is_not_left_half_made(workspace, jenkins):
    fail_replacing(jenkins, Fault.status(500))
    workspace.declare(NODE)
    assert workspace.apply().having("failed") == ["node:one"]
    assert jenkins.ui.get("/computer/one/config.xml").status_code == 404


def test_the_next_run_finishes_a_node_that_was_left_half_made(workspace, jenkins):
    workspace.settle(NODE)
    whole = jenkins.ui.text("/computer/one/config.xml")
    jenkins.ui.do("/computer/one/doDelete")
    fail_replacing(jenkins, Fault.reset())
    assert workspace.apply().having("failed") == ["node:one"]
    jenkins.sandbox.fault = None
    assert workspace.settle(NODE)["node:one"]["action"] == "update"
    assert jenkins.ui.text("/computer/one/config.xml") == whole


@pytest.mark.parametrize(("version", "status"), [("2.414.3", 1), ("2.426.1", 0)])
def test_doctor_checks_the_version(workspace, jenkins, version, status):
    jenkins.sandbox.version = version
    jenkins.restart()
    workspace.declare(NODE)
    run = workspace.cli("doctor", workspace.manifest)
    assert (run.exit_status, "older than 2.426" in run.output) == (status, bool(status)), run


def test_the_plan_refuses_a_new_node_of_another_class(workspace):
    workspace.declare("- {node: one, config: <org.example.CloudAgent/>}")
    assert "creates only permanent agents" in workspace.plan()["node:one"]["message"]
