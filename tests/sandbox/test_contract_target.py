"""The guards that keep the contract suite off a controller that someone cares about."""

import pytest

from tests.contract.target import RealTarget


def test_a_controller_on_another_machine_is_refused_before_any_request():
    with pytest.raises(pytest.exit.Exception, match="JENKINS_CM_TEST_DISPOSABLE"):
        RealTarget({"JENKINS_CM_TEST_URL": "https://ci.invalid"}).reset()


def test_the_run_ends_when_the_controller_holds_work(target):
    target.sandbox.scripts["jenkins-cm.test."] = "not disposable: it holds jobs"
    environment = {"JENKINS_CM_TEST_URL": target.url, "JENKINS_CM_TEST_TOKEN": target.token}
    with pytest.raises(pytest.exit.Exception, match="it holds jobs"):
        RealTarget(environment).reset()
