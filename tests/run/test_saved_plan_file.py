"""Saved plans: the file, the options, and values that a plan cannot know."""

import json
import shutil

import pytest

from jenkins_cm.sandbox import Sandbox
from tests.support import EXAMPLES, FIXTURES


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "plan.json"


def refused(run, words):
    assert run.exit_status == 1 and words in run.stderr, run


def test_a_file_of_version_1_is_still_applied(local):
    shutil.copytree(FIXTURES / "saved_plan", local.root, dirs_exist_ok=True)
    local.env["JOHN_PASSWORD"] = "practice-password"
    run = local.cli("apply", "--plan", local.root / "version-1.json")
    assert run.exit_status == 0, run
    assert local.read("version.txt") == "1.2"


def test_a_file_from_before_ignore_covered_job_builders_views_is_still_applied(local):
    shutil.copytree(FIXTURES / "saved_plan_job_builder", local.root, dirs_exist_ok=True)
    run = local.converge("--plan", local.root / "version-2.json")
    assert run.changed == ["job:app", "view:Apps"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_with_deletes_is_still_applied(local, version):
    shutil.copytree(FIXTURES / "saved_plan_deletes", local.root, dirs_exist_ok=True)
    shutil.copytree(local.root / "sandbox", local.state / "sandbox")
    run = local.converge("--plan", local.root / f"version-{version}.json")
    assert len(run.changed) == 6
    assert ("were not checked" in run.stdout) == (version == 1)


@pytest.mark.parametrize("name", ["story", "fleet", "tags", "deferred"])
def test_an_examples_plan_is_applied(local, saved, name):
    shutil.copytree(
        EXAMPLES / name, local.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build")
    )
    plan = local.plan("--sandbox", "--out", saved)
    assert local.converge("--plan", saved).changed == plan.changed


def test_beside_an_unknown_value_the_known_ones_are_still_held(local, saved):
    local.write("note", "reviewed")
    local.declare(
        "- {exec: first, command: echo 7, register: first}",
        "- {exec: second, command: !template 'echo {{ first.stdout }} $N > out',"
        " env: {N: !env NOTE}}",
    )
    local.env["NOTE"] = "reviewed"
    assert "known after apply" in local.plan("--out", saved).stdout
    local.env["NOTE"] = "unreviewed"
    refused(local.apply("--plan", saved), "a value to be written")
    local.env["NOTE"] = "reviewed"
    local.converge("--plan", saved)
    assert local.read("out") == "7 reviewed\n"


def test_a_command_that_the_plan_did_not_show_does_not_run(local, saved):
    local.declare("- {file: flag, content: up}", "- {exec: touch ran, onlyif: test -e flag}")
    assert local.plan("--out", saved).changed == ["file:flag"]
    run = local.apply("--plan", saved)
    assert "the plan has no change for it" in run["exec:touch ran"]["message"]
    assert not local.exists("ran")


def test_the_plans_filter_holds_and_cannot_be_changed(local, saved):
    local.declare("- {file: a, content: a, tags: one}", "- {file: b, content: b, tags: two}")
    local.plan("--tags", "one", "--out", saved)
    refused(local.apply("--plan", saved, "--tags", "two"), "made with --tags one")
    refused(local.apply("--plan", saved, "--target", "file:a"), "made without --target")
    refused(local.apply("--plan", saved, "--sandbox"), "made without --sandbox")
    refused(local.apply("--plan", saved, "--noop"), "cannot go with --noop")
    assert local.converge("--plan", saved).changed == ["file:a"]


def test_a_variable_is_not_kept_and_must_be_given_alike(local, saved):
    local.declare("- {file: a, content: !secret [!template '{{ key }}']}")
    local.plan("--var", "key=marked", "--out", saved)
    assert "marked" not in saved.read_text()
    refused(local.apply("--plan", saved), "--var for key; pass the same again")
    refused(local.apply("--plan", saved, "--var", "key=other"), "a --var has changed")
    local.converge("--plan", saved, "--var", "key=marked")


def test_two_plans_of_one_secret_share_no_digest(local, saved):
    local.declare("- {file: a, content: !secret 1234}")
    seals = []
    for _ in range(2):
        local.plan("--out", saved)
        seals += json.loads(saved.read_text())["seals"].values()
    assert len(set(seals)) == 6


def test_a_plan_for_one_controller_is_refused_by_another(local, saved, tmp_path):
    local.declare("- folder: a")
    with Sandbox(tmp_path / "staging") as staging, Sandbox(tmp_path / "live") as live:
        local.env["JENKINS_URL"] = staging.url
        local.plan("--out", saved)
        local.env["JENKINS_URL"] = live.url
        refused(local.apply("--plan", saved), "another controller")
        assert live.writes == []
    refused(local.apply("--plan", saved), "cannot be reached")


def test_a_failed_plan_is_not_saved(local, saved):
    local.declare("- {file: a, content: !env NOT_SET}")
    run = local.plan("--out", saved)
    assert run.exit_status == 1 and "not saved" in run.stdout and not saved.exists()


def test_a_plan_is_not_saved_over_its_manifest(local):
    local.declare("- {file: a, content: a}")
    assert local.plan("--out", local.manifest).exit_status == 1
    assert local.read("jenkins.yaml").startswith("resources:")


def test_a_file_that_is_no_good_plan_is_refused(local, saved):
    local.declare("- {file: a, content: a}")
    local.plan("--out", saved)
    good = json.loads(saved.read_text())
    for text, words in [
        (saved.read_text()[:100], "cut short"),
        (local.runs[0].stdout, "not a saved plan"),
        (json.dumps(good | {"version": 3}), "newer jenkins-cm"),
        (json.dumps(good | {"options": 1}), "damaged at 'options'"),
        (json.dumps(good | {"seals": {}}), "is refused"),
        (json.dumps(good | {"resources": []}), "which the plan does not have"),
    ]:
        saved.write_text(text)
        refused(local.apply("--plan", saved), words)
    refused(local.apply("--plan", local.root / "missing"), "does not exist")
    saved.write_text(json.dumps(good, indent=1), encoding="utf-16", newline="\r\n")
    assert local.converge("--plan", saved).changed == ["file:a"]
