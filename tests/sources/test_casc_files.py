"""Finding, merging and checking JCasC files, with no controller."""

import pytest

from jenkins_cm import api
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from tests.support import SHARED
from tests.workspace import Workspace

NODE = "jenkins:\n  nodes:\n    - permanent: {name: %s, remoteFS: /srv}\n"
HELM = """\
controller:
  image: {tag: lts}
  JCasC:
    configScripts:
      welcome: |
        jenkins:
          systemMessage: Hello from {{ .Release.Name }}
          numExecutors: 3
      agents: |
        jenkins:
          nodes:
            - permanent: {remoteFS: /srv%s}
"""


@pytest.fixture
def local(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    monkeypatch.chdir(workspace.root)
    return workspace


def checked(path):
    warnings = []
    return api.validate(path, warn=warnings.append), "\n".join(map(str, warnings))


def values_of(path, ref):
    (step,) = (step for step in load(path, Options()).graph.steps if step.ref == ref)
    return step.declared.values


def test_a_folder_is_searched_as_the_plugin_does(local):
    for name in ("a.yaml", "deep/b.yml", "c.YAML", ".hidden/d.yaml", "..data/e.yaml", "f.txt"):
        local.write(f"casc [1]/{name}", NODE % name.rpartition(".")[0][-1])
    assert sorted(checked("casc [1]")[0]) == ["node:a", "node:b", "node:c"]


@pytest.mark.parametrize("name", ["casc/*.yaml", "'casc/a.yaml, casc/b.yaml'", "casc"])
def test_several_files_are_one_document(local, name):
    local.write("casc/a.yaml", NODE % "a" + "  quietPeriod: 3\n")
    local.write("casc/b.yaml", NODE % "b" + "  quietPeriod: 3\n  systemMessage: Hi\n")
    local.declare(f"- casc: {name}")
    assert checked("jenkins.yaml")[0] == ["node:a", "node:b", "setting:jenkins"]
    values = values_of("jenkins.yaml", "setting:jenkins")["values"]
    assert values == {"quietPeriod": "3", "systemMessage": "Hi"}


@pytest.mark.parametrize("pattern", ["casc/*/*.yaml", "casc/**/?.yaml"])
def test_a_glob_stands_for_a_manifest(local, pattern):
    local.write("casc/one/a.yaml", NODE % "a")
    local.write("casc/two/b.yaml", NODE % "b")
    assert checked(pattern)[0] == ["node:a", "node:b"]


def test_two_values_for_one_key_conflict_unless_the_later_may_win(local, monkeypatch):
    local.write("casc/a.yaml", "jenkins:\n  quietPeriod: 3")
    local.write("casc/b.yaml", "\nJenkins:\n  quietperiod: 4")
    with pytest.raises(
        JenkinsCmError, match=r"b.yaml:3: .* a different value at casc/a.yaml:2; keep one"
    ):
        checked("casc")
    local.declare("- {casc: casc, merge: override}")
    assert values_of("jenkins.yaml", "setting:jenkins")["values"] == {"quietPeriod": "4"}
    monkeypatch.setenv("CASC_MERGE_STRATEGY", "override")
    assert values_of("casc", "setting:jenkins")["values"] == {"quietPeriod": "4"}


def test_anchors_letter_case_and_repeated_keys(local):
    local.write(
        "casc.yaml",
        """\
        x-agent: &agent {remoteFS: /srv}
        JENKINS:
          numexecutors: 1
          numexecutors: 2
          systemMessage:
          Nodes: [Permanent: {<<: *agent, name: a}]
        """,
    )
    refs, warnings = checked("casc.yaml")
    assert refs == ["num_executors", "node:a"]
    assert warnings == "casc.yaml:4: 'numexecutors' is given again, so line 3 is ignored"
    assert values_of("casc.yaml", "node:a")["arguments"] == {"remoteFS": "/srv"}


def test_helm_values_keep_their_lines(local):
    local.write("values.yaml", HELM % ", name: a")
    refs, warnings = checked("values.yaml")
    assert refs == ["num_executors", "node:a", "setting:jenkins"]
    assert "values.yaml:7: not compared, since these variables are not set here: a Helm" in warnings
    assert "only configScripts are compared" in warnings
    local.write("values.yaml", HELM % "")
    with pytest.raises(JenkinsCmError, match=r"values.yaml:12: permanent: needs 'name'"):
        checked("values.yaml")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("groovy: [script: println 1]", "'groovy' is not compared"),
        ("jenkins: {remotingSecurity: {enabled: true}}", "'remotingSecurity' is not compared"),
        ("jenkins: {clouds: [ec2: {region: x}]}", "'ec2' is not compared: it has no name"),
        ("credentials: {vault: {url: x}}", "'vault' is not compared"),
        ("tool: {}\nadvisor: {acceptToS: true}", "'acceptToS' is not compared"),
        (
            "credentials: {system: {domainCredentials: [credentials: [string: {secret: x}]]}}",
            "'string' is not compared: it has no id",
        ),
        (
            "jenkins: {securityRealm: {local: {users: [{id: a, properties: [apiToken]}]}}}",
            "'apiToken' is not compared",
        ),
    ],
)
def test_what_cannot_be_compared_is_named(local, text, named):
    local.write("casc.yaml", text)
    assert named in checked("casc.yaml")[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jenkins:\n  numExecutors: many", "2: num_executors: the number of executors"),
        ("jenkins:\n  numExecutors: [1]", "2: numExecutors: expected text"),
        ("jenkins: text", "1: jenkins: expected a mapping"),
        ("jenkins:\n  securityRealm: {local: {}, ldap: {}}", "2: securityRealm: expected one key"),
        ("jenkins:\n  systemMessage: !env A", "2: JCasC has no YAML tags"),
        (
            "jenkins:\n  quietPeriod: ${json:a:b}",
            "2: quietPeriod: the argument of ${json:…} is not valid",
        ),
        ("jenkins:\n  views: [list: {}]", "2: list: needs 'name'"),
        (
            "jenkins:\n securityRealm:\n  local:\n   users:\n   - id: a\n     pasword: x",
            "6: users: unknown key 'pasword'; did you mean 'password'?",
        ),
        (
            "jenkins:\n  authorizationStrategy:\n    globalMatrix:\n      permissions:\n      - x",
            "5: permissions: expected a permission and its holder",
        ),
        (NODE % "a" + "    - permanent: {name: a}", "4: node:a is already declared at casc.yaml:3"),
    ],
)
def test_an_error_has_the_files_line(local, text, message):
    local.write("casc.yaml", text)
    with pytest.raises(JenkinsCmError) as raised:
        checked("casc.yaml")
    assert f"casc.yaml:{message}" in str(raised.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("empty", "holds no .yaml"),
        ("'*.yml'", "matches no file"),
        ("missing.yaml", "does not exist"),
        ("https://example.org/casc.yaml", "a URL is not fetched"),
        (".", "this is a manifest"),
        ("dsl", "as `- job_dsl: PATH`"),
        ("jjb", "as `- job_builder: PATH`"),
    ],
)
def test_a_wrong_path_is_an_error(local, name, message):
    local.write("empty/README", "")
    local.write("dsl/a.groovy", "job('a')")
    local.write("jjb/a.yaml", "- job: {name: a}")
    local.declare(f"- casc: {name}")
    with pytest.raises(JenkinsCmError, match=message):
        checked("jenkins.yaml")


@pytest.mark.parametrize("path", sorted((SHARED / "jcasc" / "files").rglob("*.y*ml")), ids=str)
def test_a_public_file_is_valid_as_it_is(path):
    refs, warnings = checked(path)
    assert refs or "not compared" in warnings
