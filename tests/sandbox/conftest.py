import pytest

from tests.contract.target import SandboxTarget


@pytest.fixture
def target(tmp_path):
    """A secured sandbox, whatever JENKINS_CM_TEST_URL says."""
    started = SandboxTarget(tmp_path / "home")
    yield started
    started.close()
