"""One pass takes the secrets out of every export, and applying the export keeps the live ones."""

import base64

import pytest
import yaml

from jenkins_cm.resources.agents.node import Node
from tests.contract.jobs.configs import job, parameter, project, shell
from tests.workspace import Workspace

ENVIRONMENT = """
    DB_PASS: sesame-1
    NEXUS_PWD: sesame-2
    STRIPE_KEY: sesame-3
    SLACK_WEBHOOK_URL: https://chat.example.org/sesame-4
    DATABASE: jdbc:postgresql://db/x?user=a&password=sesame-5
    MIRROR: https://sesame-6-0a1b2c3d4e5f@example.org/
    SETTINGS: <server><password>sesame-7</password></server>
    KEYWORD: harmless-1
    SSH_PUBLIC_KEY: harmless-2
"""
VARIABLES = yaml.dump(yaml.safe_load(ENVIRONMENT), default_flow_style=True, width=999).strip()
NODE_XML = (
    "<slave><remoteFS>/a</remoteFS><launcher class='hudson.slaves.JNLPLauncher'><workDirSettings>"
    "<disabled>false</disabled><workDirPath>/b</workDirPath><internalDir>c</internalDir>"
    "</workDirSettings></launcher><nodeProperties><hudson.slaves.EnvironmentVariablesNodeProperty>"
    "<envVars serialization='custom'><unserializable-parents/><tree-map><default>"
    "<comparator class='java.lang.String$CaseInsensitiveComparator'/></default><int>2</int>"
    "<string>A</string><string>harmless-1</string><string>DB_PASS</string><string>sesame-1</string>"
    "</tree-map></envVars></hudson.slaves.EnvironmentVariablesNodeProperty></nodeProperties></slave>"
)
URL = "https://bot:sesame-1@harmless.example.org/"
CASES = {
    "global variables": f"- {{setting: jenkins, values: {{environment: {VARIABLES}}}}}",
    "a setting's text": f"- {{setting: jenkins, values: {{systemMessage: '{URL}'}}}}",
    "a tool": f"- {{setting: maven, values: {{installations: [{{name: a, home: '{URL}'}}]}}}}",
    "a node's variables": f"- {{node: a, remote_directory: /a, environment: {VARIABLES}}}",
    "a node's XML": f'- {{node: a, config: "{NODE_XML}"}}',
    "a node's labels": "- {node: a, remote_directory: /a, labels: [token=sesame-1]}",
    "a view": f"- {{view: harmless, description: '{URL}'}}",
    "a view's XML": (
        "- {view: a, config: '<hudson.model.ListView><filterQueue>true</filterQueue>"
        f"<description>{URL}</description></hudson.model.ListView>'}}"
    ),
    "a user": f"- {{user: harmless, password: sesame-2, description: '{URL}'}}",
    "a credential": f"- {{credentials: a, kind: secret_text, secret: a, description: '{URL}'}}",
    "a parameter": job("harmless", project(more=parameter("String", "API_TOKEN", "sesame-1"))),
    "a script": job("a", project(builders=shell("a", "echo harmless\nexport DB_PASS=sesame-1"))),
    "a choice": (
        "- {pipeline: a, script: harmless,"
        f" parameters: [{{name: A, kind: choice, choices: [a, '{URL}', b]}}]}}"
    ),
}


@pytest.fixture
def workspace(jenkins, tmp_path):

    jenkins.need_plugins("plain-credentials", "workflow-job", "workflow-cps")
    return Workspace(tmp_path, jenkins)


def export(workspace, *only):
    """The run, and all that it wrote."""
    folder = workspace.root / "out"
    run = workspace.cli("export", folder, "--force", *(f"--only={each}" for each in only))
    assert run.exit_status == 0, run
    workspace.manifest = folder / "jenkins.yaml"
    return run, "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("declared", CASES.values(), ids=CASES)
def test_a_plain_secret_is_left_out_named_and_kept(workspace, declared):
    workspace.settle(declared)
    original = workspace.manifest
    type_name = next(iter(yaml.safe_load(declared)[0]))
    run, written = export(workspace, type_name)
    assert "sesame" not in written
    assert "looks like a secret" in run.stderr
    assert ("harmless" in written) or "harmless" not in declared.replace(URL, "")
    workspace.forget_state()
    workspace.assert_quiet()
    workspace.manifest = original
    workspace.assert_quiet()
    workspace.assert_never_shown("sesame")


def test_an_update_from_the_export_keeps_the_secrets_beside_it(workspace):
    declared = [CASES[name] for name in ("global variables", "a node's XML", "a script")]
    workspace.settle(*declared, CASES["a parameter"])
    original = workspace.manifest
    export(workspace, "setting:jenkins", "node", "job")
    edits = [("jenkins.yaml", "harmless-1"), ("nodes/a.xml", "harmless-1"), ("jobs/a.xml", "one")]
    for name, old in [*edits, ("jobs/harmless.xml", "one")]:
        path = workspace.manifest.parent / name
        path.write_text(path.read_text().replace(old, "edited"))
    assert len(workspace.converge().changed) == 4
    workspace.manifest = original
    changes = [each["changes"] for each in workspace.plan().document["resources"]]
    assert [[change["from"] for change in each] for each in changes] == [["edited"]] * 4


def test_the_rest_of_a_script_stays_readable(workspace):
    workspace.settle(CASES["a script"])
    run, written = export(workspace, "job")
    assert "echo harmless\nexport DB_PASS=(hidden)" in written
    assert "job:a: builders/hudson.tasks.Shell[2]/command looks like a secret" in run.stderr


def test_a_secret_of_the_run_is_left_out_in_any_encoding(jenkins, workspace):
    login = base64.b64encode(f"{jenkins.username}:{jenkins.token}".encode()).decode()
    jenkins.ui.create("a", project(builders=shell(f"call {login}", "call x-sesame-1-x")))
    workspace.env["DEPLOY_TOKEN"] = "sesame-1"
    _, written = export(workspace, "job")
    assert "sesame" not in written
    assert login[12:30] not in written
    workspace.assert_quiet()


def test_what_may_be_a_secret_is_exported_and_its_place_is_named(jenkins, workspace):
    jenkins.ui.create("a", project(builders=shell("deploy Xk3pQ9zL2mV8bN4cR7tY1wE6")))
    jenkins.ui.create("b", project("uses-an-id", more=parameter("String", "TOKEN", "uses-an-id")))
    jenkins.ui.create("c", project())
    run, written = export(workspace, "job")
    assert "Xk3pQ9zL2mV8bN4cR7tY1wE6" in written
    assert "job:a: builders/hudson.tasks.Shell/command may hold a secret" in run.stderr
    assert "job:b: jobs/b.xml repeats a value" in run.stderr
    assert "job:c" not in run.stderr
    workspace.assert_never_shown("Xk3pQ9", "uses-an-id")


def test_a_type_that_does_nothing_about_secrets_is_covered_too(workspace, monkeypatch):
    def careless(cls, source):
        yield {
            "node": "a",
            "config_file": source.file("a.xml", "<slave><a token='sesame'/></slave>"),
        }
        yield {"node": "b", "config_file": source.file("b.txt", "password=sesame")}
        yield {"node": "c", "config_file": source.file("c.xml", f"<slave><!--{URL}--></slave>")}
        yield {"node": "d", "environment": {URL: "a"}}
        yield {"node": "e", "config": "<slave/>", "secrets": {"a": "sesame"}}

    monkeypatch.setattr(Node, "export", classmethod(careless))
    run, written = export(workspace, "node")
    assert "sesame" not in written + run.output
    entries = yaml.load(workspace.manifest.read_text(), yaml.BaseLoader)["resources"]
    assert entries == [
        {"node": "a", "config_file": "a.xml", "ignore": ["a/@token"]},
        {"node": "e", "config": "<slave/>", "secrets": {"a": ["NODE_E_A", "null"]}},
    ]
    for name in "bcd":
        assert f"node:{name} is left out" in run.stderr


def test_an_account_that_is_named_like_a_secret_keeps_its_grants(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    users = f"{{{jenkins.username}: [Overall/Administer], ci-token: [Overall/Read]}}"
    workspace.settle(f"- {{authorization_strategy: globalMatrix, grants: {{users: {users}}}}}")
    run, written = export(workspace, "authorization_strategy")
    assert ("ci-token: [Overall/Read]" in written, run.stderr) == (True, "")
