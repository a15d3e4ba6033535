import pytest

from tests.contract.lifecycle import Lifecycle
from tests.contract.security.test_security_realm import edit, read

REF = "authorization_strategy"
MATRIX = "hudson.security.GlobalMatrixAuthorizationStrategy"


class StrategyLifecycle(Lifecycle):
    ref = REF
    edited: tuple[str, str]

    def drift(self, jenkins):
        edit(jenkins, *self.edited, target="authorization")

    def observe(self, jenkins):
        return sorted(map(repr, jenkins.held("jenkins", "authorizationStrategy")))


class TestLoggedIn(StrategyLifecycle):
    declared = """
        - authorization_strategy: loggedInUsersCanDoAnything
          arguments: {allowAnonymousRead: true}
    """
    edited = ("<denyAnonymousReadAccess>false", "<denyAnonymousReadAccess>true")
    drifted_paths = ("allowAnonymousRead",)
    pulled = ("true => false",)


class TestUnsecured(StrategyLifecycle):
    declared = "- authorization_strategy: unsecured"
    edited = (r"(?s).+", "<hudson.security.FullControlOnceLoggedInAuthorizationStrategy/>")
    drifted_paths = ("class",)
    pulled = (
        "unsecured => loggedInUsersCanDoAnything\n  arguments:\n    allowAnonymousRead: true",
    )


class TestMatrix(StrategyLifecycle):
    declared = """
        - authorization_strategy: globalMatrix
          grants:
            users:
              admin: [Overall/Administer]
              "R&D: <é>": [Job/Read]
            groups:
              authenticated: [Overall/Read, job/build, hudson.model.Item.Read]
    """
    plugins = ("matrix-auth",)
    edited = ("GROUP:hudson.model.Item.Build", "USER:hudson.model.Item.Build")
    drifted_paths = ("grants/groups/authenticated", "grants/users/authenticated")
    pulled = (
        " => \n      authenticated: [Job/Build]",
        "Overall => Job",
        "job => Overall",
        "build, hudson.model.Item. => ",
    )


class TestProjectMatrix(TestMatrix):
    pulled = (
        " => \n      authenticated: [Job/Build]",
        "Overall => Job",
        "job => Overall",
        "build, hudson.model.Item. => ",
    )
    declared = TestMatrix.declared.replace("globalMatrix", "projectMatrix")


class TestMatrixAsXml(TestMatrix):
    pulled = (
        "GROUP:hudson.model.Item.Build:authenticated</permission>\n      <permission> => ",
        " => \n      <permission>USER:hudson.model.Item.Build:authenticated</permission>",
    )
    declared = f"""
        - authorization_strategy: {MATRIX}
          config: |
            <authorizationStrategy class="{MATRIX}">
              <permission>GROUP:hudson.model.Item.Build:authenticated</permission>
              <permission>USER:hudson.model.Hudson.Administer:admin</permission>
            </authorizationStrategy>
    """


class TestRoles(StrategyLifecycle):
    declared = """
        - authorization_strategy: roleBased
          roles:
            global:
              admin: {permissions: [Overall/Administer], users: [admin]}
              reader: {permissions: [Overall/Read], groups: [authenticated]}
            items:
              team: {pattern: "team/.*", permissions: [Job/Read, Job/Build], users: [b, a]}
    """
    plugins = ("role-strategy",)
    edited = (r"team/\.\*", ".*")
    drifted_paths = ("roles/items/team/pattern",)
    pulled = ("team/ => ",)


def test_the_order_of_grants_is_no_drift(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    entry = "- {{authorization_strategy: globalMatrix, grants: {{users: {{{}}}}}}}"
    workspace.declare(entry.format("admin: [Overall/Administer], a: [Job/Read, Job/Build], b: []"))
    workspace.converge()
    workspace.declare(
        entry.format("a: [Job/Build, Job/Read, Job/Read], admin: [Overall/Administer]")
    )
    workspace.assert_quiet()


def test_a_kind_of_role_that_is_left_out_stays(jenkins, workspace):
    jenkins.need_plugins("role-strategy")
    workspace.declare(TestRoles.declared)
    workspace.converge()
    workspace.declare(TestRoles.declared.partition("              reader:")[0])
    changes = workspace.converge()[REF]["changes"]
    assert {change["path"].rpartition("/")[0] for change in changes} == {"roles/global/reader"}
    assert "team/.*" in read(jenkins, "authorization")


@pytest.mark.parametrize(
    ("written", "meant"),
    [("Job/Biuld", "Job/Build"), ("Item/Read", "Job/Read"), ("Computer/Create", "Agent/Create")],
)
def test_a_misspelt_permission_is_not_silently_dropped(jenkins, workspace, written, meant):
    jenkins.need_plugins("matrix-auth")
    workspace.declare(TestMatrix.declared.replace("job/build", written))
    assert f"did you mean '{meant}'" in workspace.plan()[REF]["message"]


def test_a_global_role_may_have_the_pattern_that_matches_everything(jenkins, workspace):
    jenkins.need_plugins("role-strategy")
    role = "{permissions: [Overall/Administer], users: [admin], pattern: '.*'}"
    workspace.settle(f"- {{authorization_strategy: roleBased, roles: {{global: {{a: {role}}}}}}}")


def test_a_pattern_that_is_no_regular_expression_fails_in_the_plan(jenkins, workspace):
    jenkins.need_plugins("role-strategy")
    workspace.declare("""
    - authorization_strategy: roleBased
      roles:
        global: {a: {permissions: [Overall/Administer], users: [admin]}}
        items: {b: {permissions: [Job/Read], pattern: "team(/.*"}}
    """)
    assert "PatternSyntaxException" in workspace.plan()["authorization_strategy"]["message"]
