import os

import pytest

pytest.register_assert_rewrite("tests.contract.lifecycle", "tests.workspace")

from tests.workspace import Workspace  # noqa: E402


@pytest.fixture(autouse=True)
def _no_ambient_controller(monkeypatch, tmp_path_factory):
    """A developer's own controller and state must be out of every test's reach."""
    for name in ("JENKINS_URL", "JENKINS_USER_ID", "JENKINS_API_TOKEN", "JENKINS_CM_STATE_DIR"):
        monkeypatch.delenv(name, raising=False)
    home = tmp_path_factory.getbasetemp() / f"state-home-{os.urandom(4).hex()}"
    monkeypatch.setenv("XDG_STATE_HOME", str(home))


@pytest.fixture
def local(tmp_path):
    """A workspace with no controller."""
    return Workspace(tmp_path)


@pytest.fixture
def jenkins(tmp_path):
    """A secured sandbox. In tests/contract it may be a real controller instead."""
    from tests.contract.target import SandboxTarget

    target = SandboxTarget(tmp_path / "controller")
    yield target
    target.close()


@pytest.fixture
def workspace(jenkins, tmp_path):
    return Workspace(tmp_path, jenkins)
