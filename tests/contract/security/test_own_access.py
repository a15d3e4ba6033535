"""A login without Overall/Administer does not give up its own folder, job or agent."""

import pytest

from tests.contract.security.test_never_locked_out import assert_foreseen
from tests.workspace import Workspace

FOLDER = "com.cloudbees.hudson.plugins.folder.Folder"
MATRICES = {
    FOLDER: "com.cloudbees.hudson.plugins.folder.properties.AuthorizationMatrixProperty",
    "project": "hudson.security.AuthorizationMatrixProperty",
    "slave": "org.jenkinsci.plugins.matrixauth.AuthorizationMatrixNodeProperty",
}
OWN = ("USER:hudson.model.Item.Read:seed", "USER:hudson.model.Item.Configure:seed")
ALL = (*OWN, "USER:hudson.model.Item.Create:seed", "USER:hudson.model.Item.Move:seed")


def config(root, grants=None, inherits="InheritParent", inside=""):
    matrix = ""
    if grants is not None:
        strategy = f"org.jenkinsci.plugins.matrixauth.inheritance.{inherits}Strategy"
        entries = "".join(f"<permission>{grant}</permission>" for grant in grants)
        tag = MATRICES[root]
        matrix = f'<{tag}><inheritanceStrategy class="{strategy}"/>{entries}</{tag}>'
    holder = "nodeProperties" if root == "slave" else "properties"
    return f"<{root}>{inside}<{holder}>{matrix}</{holder}></{root}>"


def job(name, xml, more=""):
    return f"- {{job: {name}, config: '{xml}', {more}}}"


@pytest.fixture
def admin(jenkins, tmp_path):
    jenkins.need_plugins("matrix-auth", "cloudbees-folder")
    return Workspace(tmp_path / "admin", jenkins)


@pytest.fixture
def seed(jenkins, admin, tmp_path):
    """Makes the workspace of a login that has these global permissions beside Overall/Read."""

    def log_in(*permissions):
        workspace = Workspace(tmp_path, jenkins).log_in("seed", [])
        grants = f"admin: [Overall/Administer], seed: [Overall/Read, {', '.join(permissions)}]"
        admin.settle(
            f"- {{authorization_strategy: projectMatrix, grants: {{users: {{{grants}}}}}}}"
        )
        return workspace

    return log_in


@pytest.mark.parametrize("root", [FOLDER, "project"])
@pytest.mark.parametrize(
    ("grants", "inherits", "lost"),
    [
        (None, "", "Job/Read"),
        (OWN[:1], "InheritParent", "Job/Configure"),
        ((OWN[0], "USER:hudson.model.Item.ExtendedRead:seed"), "InheritGlobal", "Job/Configure"),
        (("GROUP:hudson.model.Item.Read:seed", OWN[1]), "NonInheriting", "Job/Read"),
    ],
)
def test_the_only_grant_is_not_given_up(jenkins, seed, root, grants, inherits, lost):
    jenkins.ui.create("team", config(root, OWN))
    workspace, before = seed(), jenkins.ui.config("team")
    workspace.declare(job("team", config(root, grants, inherits)))
    assert_foreseen(workspace, "job:team", f"'seed' would lose {lost}")
    assert jenkins.ui.config("team") == before


@pytest.mark.parametrize("exists", [True, False])
def test_a_matrix_that_inherits_nothing_must_name_the_login(jenkins, seed, exists):
    if exists:
        jenkins.ui.create("team", config(FOLDER))
    workspace = seed("Job/Read", "Job/Configure", "Job/Create")
    workspace.declare(job("team", config(FOLDER, (), "NonInheriting")))
    assert_foreseen(workspace, "job:team", "its matrix would inherit nothing")

    by_group = [grant.replace("USER", "GROUP").replace("seed", "authenticated") for grant in OWN]
    workspace.settle(job("team", config(FOLDER, by_group, "NonInheriting")))


def test_a_grant_may_go_where_the_login_inherits_it(jenkins, seed):
    for name, grants in (("team", OWN), ("team/app", OWN), ("other", None)):
        jenkins.ui.create(name, config(FOLDER, grants))
    seed().settle(job("team/app", config(FOLDER)))
    seed("Job/Read", "Job/Configure").settle(job("team", config(FOLDER)))


def test_a_matrix_that_is_left_alone_is_no_reason_to_refuse(jenkins, seed):
    jenkins.ui.create("team", config(FOLDER, OWN))
    workspace = seed()
    workspace.settle("- {folder: team, description: Ours}")
    workspace.settle(job("team", config(FOLDER), "ignore: [properties]"))


def test_a_job_is_not_moved_out_of_the_logins_reach(jenkins, seed):
    jenkins.ui.create("team", config(FOLDER, ALL))
    jenkins.ui.create("team/app", config("project"))
    jenkins.ui.create("other", config(FOLDER, (OWN[0], ALL[2])))
    workspace = seed()
    workspace.declare("- {job: other/app, renamed_from: team/app}")
    assert_foreseen(workspace, "job:other/app", "would lose Job/Configure")
    assert jenkins.ui.exists("team/app")


def test_an_administrator_keeps_a_folder_that_inherits_nothing(jenkins, admin, seed):
    seed()
    admin.settle(job("team", config(FOLDER, (), "NonInheriting")))
    assert "NonInheritingStrategy" in jenkins.ui.config("team")


def test_an_agent_is_not_given_up(admin, seed):
    def agent(*matrix):
        xml = config("slave", *matrix, inside="<remoteFS>/a</remoteFS>")
        return f"- {{node: a, config: '{xml}'}}"

    admin.settle(agent())
    workspace = seed("Agent/Configure")
    workspace.declare(agent((), "NonInheriting"))
    assert_foreseen(workspace, "node:a", "would lose Agent/Configure")


def test_a_permission_that_is_switched_off_grants_nothing(jenkins, admin, seed):
    workspace = seed("Overall/SystemRead")
    for run in admin.runs:
        (warning,) = run["authorization_strategy"]["warnings"]
        assert warning.startswith("Overall/SystemRead is switched off")
    assert "may not list plugins" in workspace.cli("doctor").stdout
