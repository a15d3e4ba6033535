import pytest

from tests.contract.target import open_target


@pytest.fixture
def jenkins(tmp_path_factory):
    """A clean, secured controller: a sandbox, or the real one at JENKINS_CM_TEST_URL."""
    with open_target(tmp_path_factory.mktemp("controller")) as target:
        yield target
