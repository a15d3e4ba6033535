"""A secret that is empty, unexpanded or left out is spoken of in the plan and in the apply."""

import pytest

from tests.contract.jobs.configs import PASSWORD, parameter, project
from tests.workspace import Workspace

JOB = project(more=parameter("Password"))
SMTP = "- {{setting: mailer, values: {{authentication: {{username: ci, {}}}}}}}"
WITH_A_SECRET = {
    "credentials": "- {credentials: a, kind: secret_text, secret: VALUE }",
    "credentials by class": (
        "- {credentials: a, arguments: {secret: VALUE },"
        " kind: org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl}"
    ),
    "job": f'- {{job: a, config: "{JOB}", secrets: {{"{PASSWORD}": VALUE }}}}',
    "parameter": (
        "- {pipeline: a, script: a, parameters: [{name: A, kind: password, default: VALUE }]}"
    ),
    "setting": SMTP.format("password: VALUE "),
    "global variable": "- {setting: jenkins, values: {environment: {A: b, DB_PASS: VALUE }}}",
    "node": "- {node: a, remote_directory: /a, environment: {DB_PASS: VALUE }}",
    "command": "- {exec: 'true', env: {TOKEN: VALUE }}",
}


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins("plain-credentials", "ssh-credentials", "mailer", "workflow-cps")
    return Workspace(tmp_path, jenkins)


def warnings(run):
    return [text for entry in run.document["resources"] for text in entry["warnings"]]


def said_twice(workspace):
    """The one warning of the plan, which the apply repeats."""
    (planned,) = warnings(workspace.plan())
    assert warnings(workspace.converge()) == [planned]
    return planned


@pytest.mark.parametrize("entry", WITH_A_SECRET.values(), ids=WITH_A_SECRET)
def test_an_empty_or_unexpanded_secret_is_warned_of(workspace, entry):
    workspace.declare(entry.replace("VALUE", "!env S"))
    workspace.env["S"] = "sesame"
    assert warnings(workspace.converge()) == []
    workspace.env["S"] = ""
    assert said_twice(workspace).endswith("is empty (from !env S)")

    workspace.declare(entry.replace("VALUE", "'${NAME}'"))
    assert "write `!env NAME`" in said_twice(workspace)
    run = workspace.cli("validate", workspace.manifest)
    assert (run.exit_status, "jenkins.yaml:2: " in run.stderr) == (0, True)
    assert "write `!env NAME`" in run.stderr


def test_an_empty_secret_inside_a_template_is_warned_of_unless_a_condition_asks(workspace):
    workspace.env["GIT_TOKEN"] = ""
    workspace.declare(
        """
        - {pipeline: a, git: !template "https://bot:{{ token }}@example.org/a.git"}
        - {folder: b, description: !env [D, b], when: "token == ''"}
        """,
        top="vars: {token: !env GIT_TOKEN }",
    )
    assert said_twice(workspace) == "the variable GIT_TOKEN is empty"


def test_a_typed_empty_secret_is_warned_of_only_when_it_is_written(workspace):
    workspace.declare("- {credentials: a, kind: username_password, username: a, password: ''}")
    assert said_twice(workspace) == "password is empty"
    assert warnings(workspace.converge()) == []


def test_an_empty_secret_file_is_warned_of(workspace):
    workspace.write("kubeconfig", "")
    workspace.declare("- {credentials: a, kind: secret_file, source: kubeconfig}")
    assert said_twice(workspace) == "the secret file kubeconfig is empty"


@pytest.mark.parametrize("key", ["", "\n", "${KEY}"])
def test_a_private_key_that_can_never_work_is_refused_and_the_live_one_stays(workspace, key):
    workspace.env["KEY"] = "sesame"
    workspace.settle("- {credentials: a, kind: ssh_key, username: a, private_key: !env KEY }")
    workspace.env["KEY"] = key
    for run in (workspace.plan(), workspace.apply()):
        assert run.exit_status == 1
        assert "can never work" in run["credentials:a"]["message"]
    workspace.env["KEY"] = "sesame"
    workspace.assert_quiet()


@pytest.mark.parametrize(
    "entry",
    [
        *(
            WITH_A_SECRET[name]
            for name in ("job", "parameter", "setting", "global variable", "node")
        ),
        "- {user: a, password: long-enough, api_tokens: {ci: VALUE }}",
        "- {credentials: a, kind: ssh_key, username: a, private_key: sesame, passphrase: VALUE }",
    ],
)
def test_a_creation_without_its_secret_is_warned_of(workspace, entry):
    workspace.declare(entry.replace("VALUE", "!env [S, null]"))
    assert "without" in said_twice(workspace)


def test_a_login_without_its_password_is_warned_of_and_one_that_keeps_it_is_not(workspace):
    workspace.declare(SMTP.format(""))
    assert said_twice(workspace) == "it is written with username and without password"
    workspace.settle(SMTP.format("password: sesame"))
    for number, rest in enumerate(["", "password: !env [S, null] "]):
        workspace.declare(SMTP.format(rest).replace(": ci", f": ci-{number}"))
        run = workspace.converge()
        assert (run.changed, warnings(run)) == (["setting:mailer"], [])


@pytest.mark.parametrize(
    ("password", "words"),
    [
        ("", "with managerDN and without managerPasswordSecret"),
        ("managerPasswordSecret: !env [S, null] ", "without arguments/configurations/1/manager"),
        ("managerPasswordSecret: '${S}'", "write `!env S`"),
    ],
)
def test_a_directory_without_its_bind_password_is_warned_of(jenkins, workspace, password, words):
    jenkins.need_plugins("ldap")
    server = f"{{server: 'ldap://127.0.0.1:1', rootDN: dc=a, managerDN: cn=a, {password}}}"
    workspace.declare(f"- {{security_realm: ldap, arguments: {{configurations: [{server}]}}}}")
    assert len([text for text in warnings(workspace.plan()) if words in text]) == 1
