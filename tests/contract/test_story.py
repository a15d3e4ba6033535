"""examples/story, from the first apply to each kind of drift."""

import shutil

import pytest

from tests.support import EXAMPLES
from tests.workspace import Workspace

EXEC = "exec:testing.yaml"
INNER = "job:Keystone/InfraDev"
EVERYTHING = ["user:johndoe", "num_executors", "security_realm", "job:Keystone", INNER, EXEC]
SECRETS = {"JOHN_PASSWORD": "john-0ld-s3cret", "AD_PASSWORD": "bind-0ld-s3cret"}

# What changes: a text of the manifest or a variable, the resource, and a word of the change's path.
EDITS = {
    "email": ("john@example.org", "jd@example.org", "user:johndoe", "email"),
    "password": ("JOHN_PASSWORD", "john-n3w-s3cret", "user:johndoe", "password"),
    "executors": ("num_executors: 2", "num_executors: 5", "num_executors", "xecutors"),
    "bind password": ("AD_PASSWORD", "bind-n3w-s3cret", "security_realm", "bindPassword"),
    "servers": ("dc01,dc02", "dc01,dc03", "security_realm", "servers"),
}


def told(jenkins, root):
    workspace = Workspace(root, jenkins)
    shutil.copytree(EXAMPLES / "story", workspace.root, dirs_exist_ok=True)
    workspace.env |= SECRETS | {"JENKINS_USER_ID": None, "JENKINS_API_TOKEN": None}
    return workspace


@pytest.fixture
def story(jenkins, tmp_path):
    """On an open controller, since no directory answers here and so nobody could log in."""
    jenkins.need_plugins("active-directory", "cloudbees-folder", "mailer")
    jenkins.make_open()
    jenkins.ui = jenkins.client()
    workspace = told(jenkins, tmp_path)
    yield workspace
    workspace.declare("- security_realm: none")
    workspace.converge()
    workspace.assert_never_shown(
        "-0ld-s3cret", "-n3w-s3cret", jenkins.token, "{AQAAAB", "jbcrypt", "$2a$", "legacyKey"
    )


@pytest.fixture
def converged(story):
    """The story after its first run, with Job Builder's slow start replaced by a tally."""
    story.write("job-builder.sh", "echo fired >> log")
    story.converge()
    return story


def fired(workspace):
    return len(workspace.read("log").split())


def edit(workspace, old, new):
    if old in SECRETS:
        workspace.env[old] = new
    else:
        workspace.manifest.write_text(workspace.read("jenkins.yaml").replace(old, new))


def assert_corrects_exactly(workspace, refs, word):
    workspace.cli("plan", workspace.manifest)
    plan = workspace.plan()
    assert (plan.exit_status, plan.changed) == (2, refs), plan
    assert [word in change["path"] for change in plan[refs[0]]["changes"]] == [True], plan
    assert workspace.converge().changed == refs
    workspace.assert_quiet()
    assert fired(workspace) == 1 + (EXEC in refs)


def test_the_first_run_makes_it_all_and_later_runs_are_quiet(jenkins, story):
    pytest.importorskip("jenkins_jobs")
    story.manifest.with_name("zero.yaml").write_text("resources: [num_executors: 0]")
    story.cli("apply", story.root / "zero.yaml")
    assert story.plan().changed == EVERYTHING
    story.cli("plan", story.manifest)
    first = story.converge()
    assert (first.changed, first.refreshed) == (EVERYTHING, [EXEC])

    ui = jenkins.ui
    assert "make test" in ui.config("Keystone/InfraDev/testing")
    assert ui.json("/user/johndoe")["fullName"] == "John Doe"
    assert ui.json()["numExecutors"] == 2

    story.assert_quiet()
    story.forget_state()
    story.assert_quiet()
    jenkins.restart()
    story.assert_quiet()
    story.forget_state()
    story.assert_quiet()


@pytest.mark.parametrize("name", EDITS)
def test_one_change_in_the_manifest_is_shown_and_corrected_alone(converged, name):
    old, new, ref, word = EDITS[name]
    edit(converged, old, new)
    assert_corrects_exactly(converged, [ref], word)


@pytest.mark.parametrize("name", EDITS)
def test_one_change_on_the_controller_is_shown_and_corrected_alone(
    jenkins, converged, name, tmp_path
):
    old, new, ref, word = EDITS[name]
    someone_else = told(jenkins, tmp_path / "elsewhere")
    edit(someone_else, old, new)
    assert someone_else.converge().changed == [ref]
    assert_corrects_exactly(converged, [ref], word)


@pytest.mark.parametrize(("folder", "also"), [("Keystone", []), ("Keystone/InfraDev", [EXEC])])
def test_the_exec_fires_only_if_its_folder_changed(jenkins, converged, folder, also):
    jenkins.ui.edit(folder, "Jobs of the Keystone project", "edited in the UI")
    assert_corrects_exactly(converged, [f"job:{folder}", *also], "description")
    assert "Jobs of the Keystone project" in jenkins.ui.config(folder)


def test_a_deleted_folder_comes_back(jenkins, converged):
    jenkins.ui.delete("Keystone/InfraDev")
    plan = converged.plan()
    assert (plan.exit_status, plan.changed, plan[INNER]["action"]) == (2, [INNER, EXEC], "create")
    assert converged.converge().changed == [INNER, EXEC]
    converged.assert_quiet()
    assert fired(converged) == 2


@pytest.mark.parametrize("secret", ["token", "password"])
def test_a_login_is_not_locked_out_by_a_directory_that_cannot_be_reached(jenkins, tmp_path, secret):
    jenkins.need_plugins("active-directory", "cloudbees-folder", "mailer")
    pytest.importorskip("jenkins_jobs")
    story = told(jenkins, tmp_path)
    login = jenkins.username, getattr(jenkins, secret)
    story.env |= {"JENKINS_USER_ID": login[0], "JENKINS_API_TOKEN": login[1]}
    run = story.apply()
    assert (run.exit_status, run.having("failed"), run.refreshed) == (1, ["security_realm"], [EXEC])
    assert jenkins.client(*login).json("/whoAmI")["name"] == jenkins.username
