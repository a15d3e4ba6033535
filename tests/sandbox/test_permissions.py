import pytest

from jenkins_cm.sandbox import SandboxError
from tests.sandbox.calls import FOLDER, freestyle, ok

ROLES = "com.michelin.cio.hudson.plugins.rolestrategy.RoleBasedAuthorizationStrategy"
MATRIX = "hudson.security.ProjectMatrixAuthorizationStrategy"
ADMINISTER, READ = "hudson.model.Hudson.Administer", "hudson.model.Hudson.Read"


def switch(target, xml):
    login = {"username": "admin", "secret": target.token}
    ok(target.ui, "secure", authorization={"$xml": xml}, login=login)


def visible(ui):
    return [job["name"] for job in ui.json()["jobs"]]


def role(name, permission, sid, pattern=".*"):
    return (
        f'<role name="{name}" pattern="{pattern}"><permissions><permission>{permission}'
        "</permission></permissions>"
        f'<assignedSIDs><sid type="user">{sid}</sid></assignedSIDs></role>'
    )


def test_an_item_that_may_not_be_read_is_not_found(target):
    target.ui.create("app", freestyle())
    ui = target.client("dev", target.add_login("dev", ["Overall/Read"]))
    assert (visible(ui), ui.get("/job/app/config.xml").status_code) == ([], 404)


def test_a_folder_grants_to_its_children_unless_they_stop_inheriting(target):
    ui = target.client("dev", target.add_login("dev", []))
    grants = f"<permission>USER:{ADMINISTER}:admin</permission>"
    grants += f"<permission>GROUP:{READ}:authenticated</permission>"
    switch(target, f"<{MATRIX}>{grants}</{MATRIX}>")
    own = "com.cloudbees.hudson.plugins.folder.properties.AuthorizationMatrixProperty"
    grant = "<permission>USER:hudson.model.Item.Read:dev</permission>"
    grant = f"<properties><{own}>{grant}</{own}></properties>"
    target.ui.create("mine", FOLDER.replace("/>", f">{grant}</{FOLDER[1:-2]}>"))
    target.ui.create("theirs", FOLDER)
    target.ui.create("mine/open", freestyle())
    closed = (
        "<properties><hudson.security.AuthorizationMatrixProperty><inheritanceStrategy "
        'class="org.jenkinsci.plugins.matrixauth.inheritance.NonInheritingStrategy"/>'
        "</hudson.security.AuthorizationMatrixProperty></properties>"
    )
    target.ui.create("mine/closed", freestyle(extra=closed))
    assert (visible(ui), ui.exists("mine/open"), ui.exists("mine/closed")) == (
        ["mine"],
        True,
        False,
    )
    assert target.ui.exists("mine/closed")


def test_an_item_role_covers_the_names_that_match(target):
    ui = target.client("dev", target.add_login("dev", []))
    everywhere = role("admin", ADMINISTER, "admin") + role("reader", READ, "dev")
    items = role("team", "hudson.model.Item.Read", "dev", "team-.*")
    switch(
        target,
        f'<{ROLES}><roleMap type="globalRoles">{everywhere}</roleMap>'
        f'<roleMap type="projectRoles">{items}</roleMap></{ROLES}>',
    )
    for name in ("team-app", "other"):
        target.ui.create(name, freestyle())
    assert visible(ui) == ["team-app"]


def test_a_misspelt_permission_gets_a_suggestion(target):
    with pytest.raises(SandboxError, match="did you mean 'Job/Read'"):
        target.add_login("dev", ["Job/Reed"])
