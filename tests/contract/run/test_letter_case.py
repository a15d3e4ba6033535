"""Jenkins ignores letter case in some names and not in others, and every command must agree."""

import pytest

from tests.contract.jobs.configs import (
    admin,  # noqa: F401
    either,  # noqa: F401
    folder,
    job,
    project,
    seeder,  # noqa: F401
)
from tests.contract.security.test_security_realm import (
    no_login,  # noqa: F401
    open_workspace,  # noqa: F401
)
from tests.workspace import paths_of

# Each pair is one name to Java. Only the first is one to Python's `lower`.
ALIKE = [("Äpp", "äPP"), ("ΟΔΟΣ", "οδοσ"), ("İzmir", "izmir"), ("kapı", "KAPI")]
CASE_SENSITIVE = """
- security_realm: ldap
  arguments:
    configurations: [{server: "ldap://127.0.0.1:1", rootDN: "dc=example,dc=org"}]
    userIdStrategy: caseSensitive
"""
NESTED = """
- folder: Team
- folder: Team/Sub
- {pipeline: Team/Sub/App, script: echo 1}
"""


def items(jenkins, path=""):
    return sorted(each["name"] for each in jenkins.ui.json(path, tree="jobs[name]")["jobs"])


@pytest.mark.parametrize(("live", "declared"), ALIKE)
def test_an_item_in_another_case_is_the_same_item(either, jenkins, live, declared):  # noqa: F811
    def declare(name, description):
        top = "owner: me\nprune: true"
        either.declare(job("Top", folder()), job(name, project(description)), top=top)

    for place in ("", "Top/"):
        declare(place + live, "one")
        either.converge()
        declare(place.lower() + declared, "two")
        run = either.converge()
        assert [run[ref]["action"] for ref in run.changed] == ["update"]
        either.assert_quiet()
        assert live in items(jenkins, place and "/job/Top")
        assert "two" in jenkins.ui.config(place + live)

        spelt = f"job:{place}{live}"
        assert either.plan("--target", spelt).exit_status == 0
        entries = either.cli("history", spelt, "--format", "json").document["entries"]
        assert [entry["action"] for entry in entries] == ["create", "update"]
        assert either.cli("restore", place.upper() + declared).exit_status == 0
        assert "one" in jenkins.ui.config(place + live)


@pytest.mark.parametrize(("first", "second"), ALIKE)
def test_one_item_cannot_be_declared_in_two_cases(local, first, second):
    local.declare(f"- folder: {first}\n- folder: {second}")
    assert "is already declared" in local.cli("validate", local.manifest).stderr


def test_names_that_only_python_would_join_are_two_items(workspace, jenkins):
    workspace.settle("- folder: Maße\n- folder: MASSE")
    assert items(jenkins) == ["MASSE", "Maße"]


@pytest.mark.parametrize(
    "entry",
    [
        "{pipeline: team/sub/new, script: echo 2}",
        "{pipeline: team/sub/Moved, script: echo 1, renamed_from: TEAM/SUB/APP}",
        "{view: team/sub/Mine, jobs: [app]}",
        "{credentials: key, store: team/sub, kind: secret_text, secret: hunter2}",
    ],
)
def test_what_lies_in_a_folder_finds_it_in_any_case(either, jenkins, entry):  # noqa: F811
    if "pipeline" not in entry and either.env["JENKINS_USER_ID"] != jenkins.username:
        jenkins_login = ("Overall/Read", "Job/Read", "Job/Create", "Job/Configure")
        more = [f"View/{each}" for each in ("Read", "Create", "Configure")]
        more += [f"Credentials/{each}" for each in ("View", "Create", "Update")]
        either.log_in("keeper", [*jenkins_login, *more])
    either.settle(NESTED)
    assert len(either.settle(f"- {entry}").changed) == 1
    assert items(jenkins) == ["Team"] and items(jenkins, "/job/Team") == ["Sub"]


def test_a_build_finds_its_job_in_any_case(workspace, jenkins):
    workspace.settle(job("Team", folder()), job("Team/App", project(builders="")))
    workspace.declare("- {build: team/app, refreshonly: false, wait: true}")
    workspace.converge()
    assert jenkins.ui.json("/job/Team/job/App")["lastBuild"]["number"] == 1


@pytest.mark.parametrize(
    ("family", "attributes"),
    [
        ("node", "remote_directory: /a"),
        ("view", "jobs: []"),
        ("credentials", "kind: secret_text, secret: hunter2"),
    ],
)
def test_letter_case_tells_these_apart(workspace, family, attributes):
    small, capital = (f"- {{{family}: {name}, {attributes}}}" for name in ("mine", "Mine"))
    assert len(workspace.settle(small, capital).changed) == 2

    entries = workspace.cli("history", f"{family}:M*", "--format", "json").document["entries"]
    assert [entry["ref"] for entry in entries] == [f"{family}:Mine"]
    assert workspace.plan("--target", f"{family}:Mine").having("unchanged") == [f"{family}:Mine"]
    assert "did you mean" in workspace.plan("--target", f"{family}:MINE").stderr
    workspace.cli("export", workspace.root / "out", "--only", f"{family}:Mine")
    exported = workspace.read("out/jenkins.yaml")
    assert f"{family}: Mine" in exported and f"{family}: mine" not in exported

    run = workspace.settle(small, f"- {{{family}: Mine, ensure: absent}}")
    assert run.changed == [f"{family}:Mine"]


def test_letter_case_tells_domains_apart(workspace):
    entry = "- {{credentials: {0}, domain: {1}, kind: secret_text, secret: hunter2}}"
    workspace.settle(entry.format("a", "git"), entry.format("b", "Git"))
    (change,) = workspace.settle(entry.format("a", "Git"))["credentials:a"]["changes"]
    assert (change["from"], change["to"]) == ("git", "Git")


def test_a_user_of_the_local_realm_is_one_in_any_case(workspace):
    workspace.settle("- {user: Äbi, password: hunter2}")
    assert workspace.settle("- {user: äBI, password: hunter2}").changed == []
    assert len(workspace.cli("history", "user:ÄBI", "--format", "json").document["entries"]) == 1


@pytest.mark.parametrize(
    "strategy",
    [
        """
        - authorization_strategy: globalMatrix
          grants:
            users: {ADMIN: [Overall/Administer], Ann: [Job/Read], ann: [Job/Read, Job/Build]}
            groups: {Ops: [Job/Read], ops: [Job/Read]}
        """,
        """
        - authorization_strategy: roleBased
          roles:
            global:
              boss: {permissions: [Overall/Administer], users: [ADMIN, Ann, ann]}
              Boss: {permissions: [Job/Read], groups: [Ops, ops]}
        """,
    ],
    ids=["matrix", "roles"],
)
def test_grants_in_any_case_hold_and_are_quiet(workspace, jenkins, strategy):
    jenkins.need_plugins("role-strategy" if "roles" in strategy else "matrix-auth")
    workspace.settle(strategy)


@pytest.mark.parametrize("ensure", ["present", "absent"])
def test_a_plugin_in_the_wrong_case_is_refused_in_the_plan(workspace, ensure):
    workspace.declare(f"- {{plugin: Mailer, ensure: {ensure}}}")
    entry = workspace.plan()["plugin:Mailer"]
    assert entry["status"] == "failed" and "'mailer'" in entry["message"]


def test_a_case_sensitive_realm_keeps_grants_apart(jenkins, open_workspace):  # noqa: F811
    jenkins.need_plugins("ldap", "matrix-auth")
    open_workspace.settle(CASE_SENSITIVE)
    run = open_workspace.settle(
        """
        - authorization_strategy: globalMatrix
          grants:
            users: {anonymous: [Overall/Administer], Ann: [Job/Read], ann: [Job/Read]}
            groups: {Ops: [Job/Read], ops: [Job/Read]}
        """
    )
    granted = {path.removeprefix("grants/") for path in paths_of(run["authorization_strategy"])}
    assert granted == {"class", "users/anonymous", "users/Ann", "users/ann", "groups/Ops"}
    open_workspace.settle("- authorization_strategy: unsecured")


def test_a_case_sensitive_realm_keeps_users_apart(jenkins, open_workspace):  # noqa: F811
    jenkins.need_plugins("ldap")
    entry = "- {{user: {}, case_sensitive: true, {}}}"
    both = [entry.format(name, f"full_name: {name} Doe") for name in ("Bob", "bob")]
    open_workspace.declare(*both)
    assert open_workspace.plan().having("failed") == ["user:Bob", "user:bob"]

    open_workspace.settle(CASE_SENSITIVE)
    assert open_workspace.settle(*both).changed == ["user:Bob", "user:bob"]
    assert open_workspace.plan("--target", "user:Bob").having("unchanged") == ["user:Bob"]
    run = open_workspace.settle(entry.format("Bob", "ensure: absent"), both[1])
    assert run.changed == ["user:Bob"]


@pytest.mark.parametrize(("name", "status"), [("1234", "changed"), ("Maße", "failed")])
def test_case_sensitive_is_refused_only_for_an_id_with_another_spelling(workspace, name, status):
    workspace.declare(f"- {{user: '{name}', case_sensitive: true, password: hunter2}}")
    assert workspace.plan().having(status) == [f"user:{name}"]


def test_an_administrators_namesake_does_not_stand_in_for_them(jenkins, open_workspace):  # noqa: F811
    jenkins.need_plugins("ldap", "matrix-auth")
    open_workspace.settle(CASE_SENSITIVE)
    entry = "- {{user: {}, case_sensitive: true, password: hunter2}}"
    open_workspace.settle(
        entry.format("Bob"),
        entry.format("bob"),
        """
        - authorization_strategy: globalMatrix
          grants: {users: {anonymous: [Overall/Administer], Bob: [Overall/Administer]}}
        """,
    )
    open_workspace.declare(entry.format("bob"), top="prune: {types: user}")
    warnings = open_workspace.plan().document["warnings"]
    open_workspace.settle("- authorization_strategy: unsecured")
    open_workspace.settle("- {user: Bob, case_sensitive: true, ensure: absent}")
    assert "user:Bob is not pruned, since no administrator would be left" in warnings
