"""The example of a type that another package adds through an entry point."""

import pytest

from tests.contract.lifecycle import Lifecycle
from tests.installing import installed
from tests.support import EXAMPLES
from tests.workspace import Workspace

PACKAGE = EXAMPLES / "custom-type"


@pytest.fixture
def package(tmp_path):
    with installed(PACKAGE, tmp_path / "site-packages"):
        yield


@pytest.mark.usefixtures("package")
class TestMaintenance(Lifecycle):
    backed_up = False
    ref = "maintenance:builder"
    prerequisites = "- node: builder\n  remote_directory: /srv/jenkins"
    declared = "- maintenance: builder\n  reason: New disks"
    absent = "- maintenance: builder\n  ensure: absent"
    drifted_paths = ("reason",)
    pulled = ("New disks => Other",)

    copies = 0  # The example makes no bulk read.

    def test_a_write_that_cannot_be_saved_is_not_left_in_memory(self, jenkins, workspace):
        if jenkins.real:
            pytest.skip("Jenkins only logs that it could not save, and the example uses only REST")
        super().test_a_write_that_cannot_be_saved_is_not_left_in_memory(jenkins, workspace)

    def _due_a_restart(self, jenkins):
        """Before 2.482 Jenkins restores the offline mark only once the agent has connected."""
        return jenkins.version >= (2, 482) and super()._due_a_restart(jenkins)

    def drift(self, jenkins):
        jenkins.ui.do("/computer/builder/changeOfflineCause", params={"offlineMessage": "Other"})

    def observe(self, jenkins):
        agent = jenkins.ui.json("/computer/builder")
        return agent["offlineCauseReason"] if agent["temporarilyOffline"] else None


def test_an_added_type_is_ordered_documented_and_exported(jenkins, tmp_path, package):
    workspace = Workspace(tmp_path, jenkins)
    workspace.manifest = PACKAGE / "jenkins.yaml"
    assert sorted(workspace.plan().changed) == ["maintenance:builder-1", "node:builder-1"]
    workspace.converge()
    assert "Shown on the agent's page" in workspace.cli("types", "maintenance").stdout
    assert workspace.cli("export", workspace.root, "--only", "maintenance").exit_status == 0
    assert "- maintenance: builder-1\n    reason: New disks" in workspace.read("jenkins.yaml")


def test_the_type_comes_from_the_package_alone(local):
    run = local.cli("validate", PACKAGE / "jenkins.yaml")
    assert run.exit_status == 1
    assert "maintenance" in run.output


def test_the_example_stays_under_sixty_lines():
    assert len((PACKAGE / "jenkins_maintenance.py").read_text().splitlines()) < 60
