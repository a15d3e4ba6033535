"""What a release has stored opens in every later one. Never regenerate these fixtures: add new."""

import shutil

import pytest

from tests.support import FIXTURES
from tests.workspace import Workspace


@pytest.fixture(params=sorted((FIXTURES / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A state directory, with its sandbox home, after an update whose refresh was left out."""
    workspace = Workspace(tmp_path)
    shutil.copytree(request.param / "state", workspace.state)
    shutil.copy(request.param / "jenkins.yaml", workspace.manifest)
    return workspace


def test_the_sandbox_is_whole_and_the_refresh_is_still_owed(stored):
    run = stored.converge("--sandbox")
    assert (run.changed, run.refreshed) == (["exec:announce"], ["exec:announce"])
    assert run.stderr == ""


def test_the_history_is_whole(stored):
    entries = stored.cli("history", "job:Shop/deploy", "--sandbox", "--format", "json").document
    assert entries["entries"][-1]["changes"] == [
        {"path": "description", "from": "old", "to": "new"}
    ]


def test_a_backup_can_be_restored(stored):
    assert stored.cli("restore", "Shop/deploy", stored.manifest, "--sandbox").exit_status == 0
    assert stored.plan("--sandbox")["job:Shop/deploy"]["changes"][0]["from"] == "old"
