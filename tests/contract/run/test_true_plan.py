"""What an apply refuses, its plan refuses; and a plan says what it assumes."""

import json

import pytest
import yaml

from tests.contract.jobs.configs import SEEDER
from tests.support import FIXTURES

REFUSALS = yaml.safe_load((FIXTURES / "refusals.yaml").read_text())
UNRELATED = [{"folder": "Unrelated"}, {"file": "unrelated.txt", "content": "a"}]
"""The file has its turn after the folder and before all that follows."""
OF_JOBS = [name for name in REFUSALS if name.startswith(("a job in", "a move"))]


def entries(listed):
    return [f"- {json.dumps(entry)}" for entry in listed]


def refused_by_both(workspace, case):
    if live := case.get("live"):
        workspace.declare(*entries(live))
        workspace.converge()
    workspace.declare(*entries([*UNRELATED, *case["declared"]]))
    plan, run = workspace.plan(), workspace.apply()
    (failed,) = plan.having("failed")
    assert (plan.exit_status, run.having("failed")) == (1, [failed])
    assert failed == plan.document["resources"][-1]["ref"]
    assert case["says"] in plan[failed]["message"]


@pytest.mark.parametrize("name", REFUSALS)
def test_no_earlier_change_hides_a_refusal(workspace, name):
    refused_by_both(workspace, REFUSALS[name])


@pytest.mark.parametrize("name", OF_JOBS)
def test_nor_does_it_without_administer(workspace, name):
    refused_by_both(workspace.log_in("seeder", SEEDER), REFUSALS[name])


@pytest.mark.parametrize(
    ("first", "second", "source"),
    [
        ("{folder: Team}", "{view: Team/Overview}", "job:Team"),
        (
            "{folder: Team}",
            "{credentials: a, store: Team, kind: secret_text, secret: long-enough}",
            "job:Team",
        ),
        (
            "{pipeline: app, script: x, parameters: [{name: TARGET}]}",
            "{build: app, refreshonly: false, parameters: {TARGET: a}}",
            "job:app",
        ),
        ("{file: out/build/a, content: a}", "{exec: 'true', cwd: out}", "file:out/build/a"),
        ("{exec: mkdir out}", "{exec: 'true', cwd: out}", "exec:mkdir out"),
    ],
)
def test_a_plan_names_the_change_that_it_counts_on(workspace, first, second, source):
    workspace.declare(f"- {first}\n- {second}")
    plan = workspace.plan()
    assert plan[plan.changed[1]]["message"].startswith(f"assuming that {source} changes this: ")
    assert workspace.converge().changed == plan.changed


@pytest.mark.parametrize(
    "inside",
    [
        "{pipeline: Team/app, script: x}",
        "{folder: Team/Inner}",
        "{pipeline: Team/moved, script: x, renamed_from: outside}",
        "{view: Team/Overview}",
        "{credentials: a, store: Team, kind: secret_text, secret: long-enough}",
    ],
)
def test_a_folder_that_is_updated_still_holds_what_is_new(workspace, inside):
    workspace.settle("- {folder: Team, description: old}\n- {pipeline: outside, script: x}")
    workspace.declare(f"- {{folder: Team, description: new}}\n- {inside}")
    plan = workspace.plan()
    assert (plan.exit_status, len(plan.changed)) == (2, 2)
    assert workspace.converge().changed == plan.changed


def test_a_folder_that_is_renamed_brings_what_it_holds(workspace):
    workspace.settle("- folder: Old\n- folder: Old/Inner")
    workspace.declare("- {folder: New, renamed_from: Old}\n- view: New/Inner/Overview")
    assert workspace.plan().changed == workspace.converge().changed != []


def test_a_folder_that_a_filter_leaves_out_brings_nothing(workspace):
    workspace.declare("- folder: Team\n- {pipeline: Team/app, script: x}")
    assert workspace.plan("--target", "job:Team/app").having("failed") == ["job:Team/app"]
