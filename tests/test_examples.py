"""Every example converges on the sandbox, and its second run is quiet."""

import contextlib
import shutil

import pytest

from tests.installing import installed
from tests.support import EXAMPLES
from tests.workspace import Workspace


def example(name, tmp_path):
    workspace = Workspace(tmp_path)
    unwanted = shutil.ignore_patterns("build")
    shutil.copytree(EXAMPLES / name, workspace.root, dirs_exist_ok=True, ignore=unwanted)
    if workspace.exists("example.env"):
        lines = workspace.read("example.env").splitlines()
        workspace.env |= dict(line.split("=", 1) for line in lines if line and line[0] != "#")
    return workspace


NAMES = {path.parent.name for path in EXAMPLES.glob("*/jenkins.yaml")}
NEED_GROOVY = {"job-dsl"}
"""tests/contract runs these on a real controller."""


@pytest.mark.parametrize("name", sorted(NAMES - NEED_GROOVY))
def test_an_example_converges_and_is_then_quiet(name, tmp_path):
    workspace = example(name, tmp_path)
    is_package = workspace.exists("pyproject.toml")
    with installed(EXAMPLES / name, tmp_path / "site") if is_package else contextlib.nullcontext():
        plan = workspace.plan("--sandbox")
        assert plan.exit_status == 2, plan
        assert workspace.converge("--sandbox").changed == plan.changed
        again = workspace.apply("--sandbox", "--detailed-exitcodes")
        assert again.exit_status == 0, again


def test_the_tags_example_fires_once(tmp_path):
    workspace = example("tags", tmp_path)
    workspace.converge()
    workspace.write("templates/agents/linux.properties", "label=arm")
    assert workspace.converge("--tags", "foo").changed == ["file:build/templates", "exec:publish"]
    assert len(workspace.read("build/published.log").splitlines()) == 2


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("deferred", "hello.md5", "8b1a9953c4611296a827abf8c47804d7"),
        ("retries", "status", "up after 3 tries\n"),
        (
            "fleet",
            "inventory.txt",
            "east: Jenkins 2.555.3\nwest: Jenkins 2.555.3\ndatabase: port 5432\n",
        ),
    ],
)
def test_what_an_example_writes(name, file, text, tmp_path):
    workspace = example(name, tmp_path)
    workspace.converge("--sandbox")
    assert workspace.read(f"build/{file}") == text


def test_a_real_controllers_login_does_not_get_in_the_way_on_the_sandbox(tmp_path):
    workspace = example("story", tmp_path)
    workspace.write("job-builder.sh", 'test -z "$JENKINS_API_TOKEN"')
    workspace.env |= {"JENKINS_USER_ID": "ann", "JENKINS_API_TOKEN": "11" + "ab" * 16}
    assert "security_realm" in workspace.converge("--sandbox").changed
    assert workspace.plan("--sandbox").exit_status == 0


@pytest.mark.parametrize(
    ("file", "tests", "playground"),
    [("jenkins.yaml", 6, True), ("stage.yaml", 3, True), ("production.yaml", 6, False)],
)
def test_each_environment_converges_from_the_one_definition(file, tests, playground, tmp_path):
    workspace = example("environments", tmp_path)
    workspace.manifest = workspace.root / file
    changed = workspace.converge("--sandbox").changed
    assert len([ref for ref in changed if "/test-" in ref]) == tests
    assert ("job:playground" in changed, changed.count("setting:jenkins")) == (playground, 1)
    assert workspace.plan("--sandbox").exit_status == 0
