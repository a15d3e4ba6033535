"""A realm that would lock the login out alone, and does not with the declared strategy."""

import pytest

from tests.contract.security.test_security_realm import read
from tests.workspace import Workspace

REALM, STRATEGY = "security_realm", "authorization_strategy"
NO_REALM = "- security_realm: none"


def matrix(user="anonymous", more=""):
    grants = f"{{users: {{{user}: [Overall/Administer]}}}}"
    return f"- {{{STRATEGY}: globalMatrix, grants: {grants}, {more}}}"


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins("matrix-auth")
    return Workspace(tmp_path, jenkins)


def test_both_change_in_one_run_and_each_sends_its_refresh(workspace):
    listeners = [
        f"- {{exec: touch {ref}, refreshonly: true, subscribe: {ref}}}" for ref in (REALM, STRATEGY)
    ]
    workspace.declare(matrix(), NO_REALM, *listeners)
    planned = workspace.plan()
    run = workspace.converge()
    for ref in (REALM, STRATEGY):
        assert run[ref]["status"] == "changed"
        assert run[ref]["changes"] == planned[ref]["changes"]
        assert workspace.exists(ref)
    workspace.assert_quiet()


def test_a_saved_plan_switches_both(workspace):
    workspace.declare(NO_REALM, matrix())
    saved = workspace.root / "plan.json"
    workspace.plan("--out", saved)
    assert workspace.converge("--plan", saved).changed == [REALM, STRATEGY]


@pytest.mark.parametrize(
    "strategy",
    [
        matrix(user="admin"),
        matrix(more="noop: true"),
        matrix(more="when: 'false'"),
        matrix(more="tags: later"),
        matrix(more="require: 'exec:false'") + "\n- exec: 'false'",
    ],
)
def test_neither_changes_unless_this_run_may_apply_a_strategy_that_helps(
    jenkins, workspace, strategy
):
    before = read(jenkins), read(jenkins, "authorization")
    workspace.declare(NO_REALM, strategy)
    run = workspace.apply(*(["--skip-tags", "later"] if "later" in strategy else []))
    assert run[REALM]["message"].startswith("refused, and nothing was changed")
    assert run.changed == []
    assert (read(jenkins), read(jenkins, "authorization")) == before
