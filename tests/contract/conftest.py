import os

import pytest

from tests.contract.target import open_target
from tests.recording import answers

RECORDING = bool(os.environ.get("JENKINS_CM_TEST_RECORD"))


@pytest.fixture(scope="session")
def heard():
    """While recording: each test's calls and answers, and under None the controller's version."""
    tests = {}
    yield tests
    if tests:
        answers.save(tests.pop(None), tests)


@pytest.fixture
def jenkins(tmp_path_factory, request, heard):
    """A clean, secured controller: a sandbox, or the real one at JENKINS_CM_TEST_URL."""
    test = request.node.nodeid
    with open_target(tmp_path_factory.mktemp("controller")) as target:
        if not answers.is_recorded(test) or target.real != RECORDING:
            yield target
            return
        with answers.listening() as pairs:
            yield target
        if RECORDING:
            heard |= {None: ".".join(map(str, target.version)), test: pairs}
            return
    real, sandbox = map(answers.answers_by_call, (answers.recorded(test), pairs))
    for call in sandbox.keys() & real.keys():
        # The real one may have been asked the same at other moments too.
        shared = [answer for answer in real[call] if answer in sandbox[call]] or real[call]
        assert sandbox[call] == shared, f"the real bridge answers otherwise to {call}"
    assert not (real and sandbox) or sandbox.keys() & real.keys(), "record this test again"
