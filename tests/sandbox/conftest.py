import pytest


@pytest.fixture
def target(jenkins):
    """A secured sandbox, whatever JENKINS_CM_TEST_URL says."""
    return jenkins
