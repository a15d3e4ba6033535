"""A plan shows what a new job will be, and none of its secrets."""

import json

import pytest

from jenkins_cm.report import FORMATS
from tests.workspace import Workspace, changes_of, paths_of

SECRET = "kq7-Zebra-41-plum"
PARAMETERS = "properties/hudson.model.ParametersDefinitionProperty/parameterDefinitions"


@pytest.fixture
def work(tmp_path, jenkins):
    workspace = Workspace(tmp_path, jenkins)
    workspace.env["DEPLOY_TOKEN"] = SECRET
    return workspace


def freestyle(command="make", more=""):
    step = f"<hudson.tasks.Shell><command>{command}</command></hudson.tasks.Shell>"
    return f"<project>{more}<builders>{step}</builders></project>"


def parameter(kind, name, default):
    tag, holder = (
        f"hudson.model.{kind}ParameterDefinition",
        "hudson.model.ParametersDefinitionProperty",
    )
    one = f"<{tag}><name>{name}</name><defaultValue>{default}</defaultValue></{tag}>"
    listed = f"<parameterDefinitions>{one}</parameterDefinitions>"
    return f"<properties><{holder}>{listed}</{holder}></properties>"


def shown(run, ref="job:a"):
    assert {old for old, _ in changes_of(run[ref]).values()} == {None}
    return [(path, new) for path, (_, new) in changes_of(run[ref]).items()]


def test_a_typed_job_is_shown_by_its_attributes(work):
    work.write("a.groovy", "node {\n  sh 'make'\n}\n")
    work.declare("""
        - pipeline: a
          description: Builds it
          enable: false
          parameters: [{name: TARGET, kind: choice, choices: [test, live]}]
          triggers: [{cron: "* * * * *"}]
          script_file: a.groovy
          sandbox: false
        - {multibranch: b, sources: "https://git.example.org/b.git"}
    """)
    assert shown(run := work.plan()) == [
        ("type", "pipeline"),
        ("script", "node {\n  sh 'make'\n}\n"),
        ("sandbox", False),
        ("triggers[1]/cron", "* * * * *"),
        ("parameters[1]/name", "TARGET"),
        ("parameters[1]/kind", "choice"),
        ("parameters[1]/choices", ["test", "live"]),
        ("description", "Builds it"),
        ("enable", False),
    ]
    assert shown(run, "job:b")[1] == ("sources[1]/url", "https://git.example.org/b.git")


def test_a_part_given_by_class_is_shown_as_it_was_built(work):
    work.declare("""
        - pipeline: a
          script: x
          properties: {buildDiscarder: {strategy: {logRotator: {numToKeepStr: "17"}}}}
    """)
    path = "properties/jenkins.model.BuildDiscarderProperty/strategy/numToKeepStr"
    assert (path, "17") in shown(work.plan())


def test_xml_is_shown_with_its_main_parts_first_and_without_noise(work):
    timer = "hudson.triggers.TimerTrigger"
    more = "<description>Builds it</description><keepDependencies>false</keepDependencies>"
    more += f"{parameter('String', 'TARGET', 'test')}"
    more += f"<triggers><{timer}><spec>@daily</spec></{timer}></triggers>"
    work.write("a.xml", freestyle(more=more))
    work.declare("- {job: a, config_file: a.xml}")
    assert shown(work.plan()) == [
        ("type", "freestyle project"),
        ("builders/hudson.tasks.Shell/command", "make"),
        (f"triggers/{timer}/spec", "@daily"),
        (f"{PARAMETERS}/hudson.model.StringParameterDefinition/name", "TARGET"),
        (f"{PARAMETERS}/hudson.model.StringParameterDefinition/defaultValue", "test"),
        ("description", "Builds it"),
    ]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_it_is_short_by_default_and_whole_with_v(work, format):
    work.write("a.groovy", "".join(f"echo 'line {n}'\n" for n in range(100)))
    parameters = json.dumps([{"name": f"P{n}"} for n in range(20)])
    work.declare(
        f"- {{pipeline: a, script_file: a.groovy, parameters: {parameters}, concurrent: false}}"
    )
    short, whole = (
        work.cli("plan", work.manifest, "--format", format, *flags).stdout for flags in ([], ["-v"])
    )
    assert "88 more lines" in short and "14 more in parameters; -v shows all" in short
    assert "concurrent: false" in short and len(short.splitlines()) < 32
    assert "line 99" in whole and "P19" in whole and "more" not in whole


def job(xml, more=""):
    return f"- {{job: a, config: {json.dumps(xml)}{more}}}"


DERIVED = "!template \"{{ (token | reverse) ~ ' ' * 600 }}\""
HIDING = {
    "show_diff": f"- {{pipeline: a, show_diff: false, script: {SECRET}, "
    f"parameters: [{{name: {SECRET}}}]}}",
    "show_diff in XML": job(freestyle(SECRET), ", show_diff: false"),
    "a script from a secret": "- {pipeline: a, script: !env DEPLOY_TOKEN}",
    "made from a secret": f"- {{pipeline: a, script: {DERIVED}}}",
    "a nested value made from one": "- {pipeline: a, script: x, "
    f"parameters: [{{name: P, default: {DERIVED}}}]}}",
    "XML made from one": "- {job: a, config: !template "
    f"{json.dumps(freestyle('{{ token | reverse }}'))}}}",
    "a file made from one": f"- {{file: a.groovy, content: {DERIVED}}}\n"
    "- {pipeline: a, script: null, script_file: a.groovy}",
    "a known secret in a script": f"- {{pipeline: a, script: echo {SECRET}}}\n"
    "- {credentials: c, kind: secret_text, secret: !env DEPLOY_TOKEN}",
    "a URL in a script": f"- {{pipeline: a, script: 'git https://ci:{SECRET}@git.example.org/a'}}",
    "a URL as a source": f"- {{pipeline: a, git: 'https://ci:{SECRET}@git.example.org/a'}}",
    "a URL in XML": job(freestyle(f"curl https://ci:{SECRET}@example.org/")),
    "a password parameter": "- {pipeline: a, script: x, "
    f"parameters: [{{name: P, kind: password, default: {SECRET}}}]}}",
    "a parameter by its name": "- {pipeline: a, script: x, "
    f"parameters: [{{name: API_TOKEN, default: {SECRET}}}]}}",
    "a password parameter in XML": job(freestyle(more=parameter("Password", "P", SECRET))),
    "a part given by class": "- {pipeline: a, script: x, properties: {parameters: "
    f"{{parameterDefinitions: [password: {{name: P, defaultValueAsSecret: {SECRET}}}]}}}}}}",
    "a secret field": job(freestyle(more=f"<authToken>{SECRET}</authToken>")),
    "secrets": job(freestyle(), ", secrets: {//command: !env DEPLOY_TOKEN}"),
    "secrets left alone": job(freestyle(SECRET), ", secrets: {//command: null}"),
    "secrets of a typed job": "- {pipeline: a, script: x, secrets: {//script: !env DEPLOY_TOKEN}}",
}


@pytest.mark.parametrize("case", HIDING)
def test_no_secret_is_in_any_format_or_in_the_history(work, case):
    work.declare(HIDING[case], top="vars: {token: !env DEPLOY_TOKEN}" * ("token |" in HIDING[case]))
    reports = [f"--report={each}={work.root.parent / each}" for each in FORMATS]
    for command in ("plan", "apply"):
        run = work.cli(command, work.manifest, "-v", "--format=json", *reports)
        assert run["job:a"]["status"] == "changed", run
        assert "(hidden)" in json.dumps(run["job:a"]["changes"][1:])
        texts = "".join((work.root.parent / each).read_text() for each in FORMATS)
        assert SECRET not in texts and SECRET[::-1] not in texts
    assert "job:a" in work.cli("history").stdout
    work.assert_never_shown(SECRET, SECRET[::-1])
    work.assert_never_stored(SECRET, SECRET[::-1])


def test_a_field_that_only_the_controller_knows_to_be_secret_is_hidden(work, monkeypatch):
    """The sandbox has no such plugin, so the agent's label stands in for its field."""
    from jenkins_cm.resources.providers.xml.round_trip import RoundTrip

    def sealing(trip, loaded=RoundTrip.loaded):
        root, losses = loaded(trip)
        root.find("assignedNode").text = "{hmac:" + "ab" * 32 + "}"
        return root, losses

    monkeypatch.setattr(RoundTrip, "loaded", sealing)
    work.declare(job(freestyle(more=f"<assignedNode>{SECRET}</assignedNode>")))
    assert ("assignedNode", "(hidden)") in shown(work.plan())


def test_the_history_keeps_only_the_type(work):
    work.declare("- {pipeline: a, script: echo 1}")
    assert paths_of(work.converge()["job:a"]) == ["type", "script"]
    (entry,) = work.cli("history", "--format=json").document["entries"]
    assert paths_of(entry) == ["type"]


def test_a_saved_plan_still_refuses_another_script(work):
    work.declare("- {pipeline: a, script: !env STEP}")
    work.env["STEP"] = "echo 1"
    work.plan("--out", plan := work.root / "plan.json")
    assert "echo 1" in plan.read_text()
    work.env["STEP"] = "echo 2"
    assert "a value to be written has changed" in work.cli("apply", "--plan", plan).stderr
    work.env["STEP"] = "echo 1"
    assert work.apply("--plan", plan).changed == ["job:a"]
