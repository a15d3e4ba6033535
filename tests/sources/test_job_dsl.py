"""All of `job_dsl` but the Groovy, whose answers are given here. tests/contract has the rest."""

import pytest

from jenkins_cm.config_xml import compare, parse
from jenkins_cm.sources.job_dsl.random_ids import steadied
from tests.contract.connected import FOLDER, project
from tests.support import EXAMPLES

ENTRY = "- job_dsl: jobs"
OWNED = "owner: ci\nprune: true"


class Plugin:
    """Stands in for the rendering. `answer` is a mapping, or a function of the call."""

    def __init__(self):
        self.calls, self.answer = [], {"items": [item("a")]}

    def __call__(self, call):
        self.calls.append(call)
        return {"result": self.answer(call) if callable(self.answer) else self.answer}


def item(name, xml=None, **more):
    usual = {"script": 0, "line": 1, "previous": [], "more": False}
    return {**usual, "name": name, "xml": xml or project(), **more}


@pytest.fixture
def plugin(jenkins, workspace, monkeypatch):
    monkeypatch.chdir(workspace.root)
    jenkins.provide("job-dsl")
    workspace.write("jobs/one.groovy", "job('a')")
    workspace.declare(ENTRY)
    jenkins.sandbox.scripts[""] = answers = Plugin()
    return answers


def shown(workspace):
    return workspace.cli("plan", workspace.manifest).output


def test_what_is_rendered_converges_and_the_later_of_two_stays(jenkins, workspace, plugin):
    view = {"script": 0, "name": "F/v", "xml": "<hudson.model.ListView/>"}
    items = [item("F/a", project("first")), item("F", FOLDER), item("F/A", project("second"))]
    plugin.answer = {"items": items, "views": [view]}
    assert workspace.settle(ENTRY).changed == ["job:F/A", "job:F", "view:F/v"]
    assert "second" in jenkins.ui.config("F/A")
    assert len(workspace.settle("- {job_dsl: jobs, ensure: absent}").changed) == 3
    assert not jenkins.ui.exists("F")


def test_ignore_and_show_diff_reach_every_job(workspace, plugin):
    workspace.settle(ENTRY)
    plugin.answer = {"items": [item("a", project("not-to-be-shown"))]}
    workspace.declare("- {job_dsl: jobs, show_diff: false}")
    assert workspace.plan().changed == ["job:a"]
    workspace.assert_never_shown("not-to-be-shown")
    workspace.declare("- {job_dsl: jobs, ignore: [description]}")
    assert workspace.plan().changed == []


def test_ignore_reaches_every_view(workspace, plugin):
    def rendered(description):
        xml = f"<hudson.model.ListView><description>{description}</description>"
        return {"views": [{"script": 0, "name": "v", "xml": f"{xml}</hudson.model.ListView>"}]}

    plugin.answer = rendered("first")
    workspace.settle(ENTRY)
    plugin.answer = rendered("second")
    assert workspace.plan().changed == ["view:v"]
    workspace.declare("- {job_dsl: jobs, ignore: [description], show_diff: false}")
    plan = workspace.plan()
    assert (plan.exit_status, plan.changed) == (0, [])


def test_the_sandbox_says_that_it_runs_no_groovy(jenkins, workspace):
    workspace.declare(f"- job_dsl: {EXAMPLES}/job-dsl/jobs")
    assert "needs the plugin 'job-dsl'" in shown(workspace)
    jenkins.provide("job-dsl")
    assert "the sandbox cannot run Groovy" in shown(workspace)


def test_a_login_without_administer_is_told_so(workspace, plugin):
    workspace.log_in("ann", ["Overall/Read", "Job/Read"])
    assert "Administer" in workspace.plan()["job_dsl:jobs"]["message"]


def test_only_the_files_that_scripts_name_are_sent(workspace, plugin):
    text = """import a.Used
        readFileFromWorkspace('one.sh'); streamFileFromWorkspace "logo.png"
        readFileFromWorkspace("teams/${team}.json"); readFileFromWorkspace("${anything}")"""
    files = {
        "jobs/one.groovy": text,
        "src/a/Used.groovy": "class Used extends Base { }",
        "src/a/Base.groovy": "class Base { def x = f.readFileFromWorkspace('two.sh') }",
        "src/a/Unused.groovy": "class Unused { }",
        "one.sh": "é\r\n".encode("utf-8-sig"),
        "logo.png": b"\x89PNG\0",
        **dict.fromkeys(["two.sh", "teams/x.json", "teams/x.txt", "other.txt", ".git/config"], "x"),
    }
    for name, content in files.items():
        workspace.write(name, content)
    workspace.declare("- {job_dsl: jobs, classpath: src, variables: {N: 007, L: [yes]}}")
    workspace.plan()
    (call,) = plugin.calls
    assert sorted(call["helpers"]) == ["jobs/one.groovy", "src/a/Base.groovy", "src/a/Used.groovy"]
    assert call["workspace"] == {
        "one.sh": "é\r\n",
        "logo.png": {"base64": "iVBORwA="},
        "two.sh": "x",
        "teams/x.json": "x",
    }
    assert call["scripts"][0]["classpath"] == ["jobs", "src"]
    assert (call["variables"], call["sandbox"]) == ({"N": "007", "L": ["yes"]}, True)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("./plain.txt", "fine"),
        ("inside", "fine"),
        (".ci/x", "fine"),
        ("../outside.txt", "is out of the workspace"),
        ("{root}/../outside.txt", "is out of the workspace"),
        ("outward", "is a link that leads out"),
        (".git/config", "is hidden"),
        ("to-git", "is hidden"),
        (".ci/.env", "is hidden"),
        ("state/key", "is in the state directory"),
        ("none", "does not exist"),
        ("jobs", "cannot be read"),
        ("a\0b", "NUL"),
    ],
)
def test_a_file_that_is_asked_for_later_is_sent_if_it_may_be(workspace, plugin, path, expected):
    for name in ("plain.txt", "../outside.txt", ".git/config", ".ci/x", ".ci/.env"):
        workspace.write(name, "fine")
    links = {
        "inside": "plain.txt",
        "outward": "../outside.txt",
        "to-git": ".git/config",
        "src": ".git",
    }
    for name, target in links.items():
        (workspace.root / name).symlink_to(target)
    path = path.format(root=workspace.root)
    plugin.answer = lambda call: {"missing": [path] * (path not in call["workspace"])}
    workspace.declare("- {job_dsl: jobs, classpath: [.ci, src]}")
    workspace.plan("--state-dir", workspace.root / "state")
    _, second = plugin.calls
    sent = second["workspace"][path]
    assert sent == "fine" if expected == "fine" else expected in sent["error"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("job_dsl: nowhere.groovy", "nowhere.groovy does not exist"),
        ("job_dsl: 'jobs/*.dsl'", "matches no file"),
        ("job_dsl: deep", "write deep/**/*.groovy"),
        ("job_dsl: linked", "is a link that leads out of the workspace"),
        ("job_dsl: latin.groovy", "latin.groovy:2: this is not UTF-8"),
        ("job_dsl: jobs, classpath: latin.groovy", "is not a folder"),
        ("job_dsl: jobs, workspace: job", "job does not exist"),
        ("job_dsl: jobs, ignore: ['a[']", "ignore"),
        ("job_dsl: x, scripts: [{script: a, url: b}]", "give one of script, file and url"),
    ],
)
def test_validate_finds_a_fault_in_the_files(local, entry, expected):
    for name in ("jobs/one.groovy", "deep/er/one.groovy", "linked/a.groovy", "../secret"):
        local.write(name, "job('a')")
    local.write("latin.groovy", b"\n// \xe9")
    (local.root / "linked/b.groovy").symlink_to("../../secret")
    local.declare(f"- {{{entry}}}")
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, expected in run.output) == (1, True), run


def test_the_example_is_valid(local):
    assert local.cli("validate", EXAMPLES / "job-dsl" / "jenkins.yaml").exit_status == 0


def test_scripts_may_lie_beside_the_workspace(workspace, plugin):
    workspace.write("../beside/a.groovy", "job('a')")
    workspace.declare("- job_dsl: ../beside/*.groovy")
    assert workspace.plan().changed == ["job:a"]


def test_a_saved_plan_seals_the_helper_classes(workspace, plugin):
    workspace.write("jobs/one.groovy", "lib.Helper.go()")
    workspace.write("jobs/lib/Helper.groovy", "class Helper { }")
    workspace.plan("--out", "saved.json")
    workspace.write("jobs/lib/Helper.groovy", "class Helper { int more }")
    assert "has changed" in workspace.cli("apply", "--plan", "saved.json").output


def test_nothing_is_pruned_after_an_empty_script_or_an_empty_rendering(jenkins, workspace, plugin):
    plugin.answer = {"items": [item("a"), item("b")]}
    workspace.declare(ENTRY, top=OWNED)
    workspace.converge()
    plugin.answer = {}
    assert "renders no job" in workspace.apply()["job_dsl:jobs"]["message"]
    plugin.answer = {"items": [item("a")]}
    workspace.write("jobs/two.groovy", "\n")
    assert "two.groovy is empty" in workspace.converge().document["warnings"][0]
    workspace.write("jobs/two.groovy", "// No jobs for now.")
    assert workspace.converge().changed == ["job:b"]


def test_a_queued_job_is_built_when_it_is_written(workspace, plugin):
    items = [item("a"), item("F", FOLDER), item("off", project(inside="<disabled>true</disabled>"))]
    queued = [{"script": 0, "name": name} for name in ("a", "A", "F", "off", "other")]
    plugin.answer = {"items": items, "queued": queued}
    run = workspace.settle(ENTRY)
    assert run.refreshed == ["build:a"]
    assert "queue('other') starts nothing" in run["job_dsl:jobs"]["warnings"][0]
    assert workspace.settle(ENTRY, "- build: a").changed == []


def test_a_previous_name_is_a_rename_and_two_are_a_fault(jenkins, workspace, plugin):
    jenkins.ui.create("old", project())
    plugin.answer = {"items": [item("new", previous=["old", "older"], line=4)]}
    assert "one.groovy:4: previousNames must match one job at most" in shown(workspace)
    plugin.answer = {"items": [item("new", previous=["old", "New"])]}
    assert workspace.settle(ENTRY)["job:new"]["action"] == "rename"


def test_what_is_not_managed_is_named(workspace, plugin):
    left = [{"script": 0, "line": 2, "kind": "configFiles", "name": "maven"}]
    said = [{"script": 0, "line": 3, "message": "x is deprecated"}]
    plugin.answer = {"items": [item("a", more=True)], "unmanaged": left, "warnings": said}
    first, second, third = workspace.plan()["job_dsl:jobs"]["warnings"]
    assert first == "jobs/one.groovy:3: x is deprecated"
    assert second.startswith("jobs/one.groovy:2: the config file 'maven' is not compared")
    assert "beside the config of 'a'" in third


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"kind": "rejected", "message": "No such static method found"}, "no inherited static"),
        ({"kind": "rejected", "message": "new java.io.File"}, "allow this: new java.io.File. Pass"),
        (
            {"kind": "timeout", "running": True},
            "within 120 s; raise `timeout` if they need it. This",
        ),
        ({"kind": "failed", "message": "{odd}"}, "jobs/one.groovy:7: {odd}"),
        (
            {"kind": "failed", "message": "no", "helper": ["src/H.groovy", 2]},
            "src/H.groovy:2: no (from jobs/one.groovy:7)",
        ),
    ],
)
def test_a_fault_has_its_place_and_advice(workspace, plugin, fault, expected):
    plugin.answer = {"fault": {"script": 0, "line": 7, **fault}}
    assert expected in shown(workspace)


def test_a_plan_allows_for_a_plugin_or_template_that_comes_earlier(workspace, plugin):
    for kind, earlier in [("method", "- plugin: timestamper"), ("template", "- pipeline: t")]:
        plugin.answer = {"fault": {"script": 0, "line": 1, "kind": kind, "message": "t"}}
        workspace.declare(ENTRY)
        assert workspace.plan().having("failed") == ["job_dsl:jobs"]
        ref = earlier[2:].replace(" ", "")
        more = "\n  script: echo" * (kind == "template")
        workspace.declare(earlier + more, f"- {{job_dsl: jobs, require: '{ref}'}}")
        assert "assuming that" in workspace.plan()["job_dsl:jobs"]["message"]


def test_secrets_of_variables_and_of_the_controllers_environment_are_hidden(workspace, plugin):
    secrets = {"API_TOKEN": "by-its-n4me", "X": "by-its-t4g", "DB_PASSWORD": "the-c0ntrollers"}
    workspace.settle(ENTRY)
    workspace.declare(
        "- {job_dsl: jobs, variables: {API_TOKEN: by-its-n4me, X: !secret by-its-t4g}}"
    )
    for secret in secrets.values():
        environment = {"DB_PASSWORD": secrets["DB_PASSWORD"]}
        plugin.answer = {"items": [item("a", project(f"a {secret}"))], "environment": environment}
        assert workspace.plan().changed == ["job:a"]
    workspace.assert_never_shown(*secrets.values())


DRAWN = """<project><properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>
  <org.biouno.unochoice.ChoiceParameter>
    <name>A</name><randomName>choice-parameter-{0}</randomName>
  </org.biouno.unochoice.ChoiceParameter>
  <net.uaznia.lukanus.hudson.plugins.gitparameter.GitParameterDefinition>
    <name>B</name><uuid>{0}-0000-0000-0000-000000000000</uuid>
  </net.uaznia.lukanus.hudson.plugins.gitparameter.GitParameterDefinition>
  <org.example.Own><uuid>99999999-0000-0000-0000-000000000000</uuid></org.example.Own>
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties></project>"""


def test_ids_that_the_plugin_draws_anew_are_steady_and_no_drift():
    first, second = DRAWN.format("11111111"), DRAWN.format("22222222")
    assert steadied(first, "a") == steadied(second, "a") != steadied(first, "b")
    assert "99999999" in steadied(first, "a")
    assert compare(parse(steadied(first, "a"), "declared"), parse(second, "live")) == []


# The `jobs` of Configuration as Code


def casc(workspace, text, top=""):
    workspace.write("casc.yaml", text)
    workspace.declare("- casc: casc.yaml", top=top)


def test_all_scripts_take_one_call_and_provided_values_count_from_there_on(workspace, plugin):
    text = """\
        Jobs:
          - script: job('^${A}')
          - providedEnv: {A: one, B: ~}
          - file: jobs/one.groovy
          - providedEnv: {A: two}
          - file: /on/the/controller.groovy
          - url: http://127.0.0.1:9/x.groovy
            script: ignored
        """
    casc(workspace, text)
    plan = workspace.plan()
    assert plan.changed == ["job:a"]
    assert "casc.yaml:8: the plugin ignores 'script' here" in plan.document["warnings"][0]
    (call,) = plugin.calls
    assert [
        (one.get("text") or one.get("file") or one["url"], one["variables"], one["classpath"])
        for one in call["scripts"]
    ] == [
        ("job('${A}')", {}, []),
        ("job('a')", {"A": "one"}, []),
        ("/on/the/controller.groovy", {"A": "two"}, []),
        ("http://127.0.0.1:9/x.groovy", {"A": "two"}, []),
    ]


@pytest.mark.parametrize(
    "items",
    [
        "{script: \"job('${UNSET}')\"}",
        "{providedEnv: {X: '${UNSET}'}}, {script: job(X)}",
        "{providedEnv: {X: '${UNSET}'}}, {url: 'http://127.0.0.1:9/x.groovy'}",
    ],
)
def test_a_script_that_needs_an_unset_variable_is_a_gap(workspace, plugin, items):
    casc(workspace, f"jobs: [{{script: first}}, {items}]", top=OWNED)
    warnings = workspace.plan().document["warnings"]
    assert [one["text"] for one in plugin.calls[0]["scripts"]] == ["first"]
    assert ["UNSET" in warnings[0], "nothing was pruned" in warnings[1]] == [True, True], warnings


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("[{scrip: x}]", "unknown key 'scrip'"),
        ("[x]", "needs `script:` before it"),
        ("[[x]]", "expected a mapping"),
        ("[{providedEnv: '${UNSET}'}]", "expected a mapping"),
        ("[{script: }]", "text"),
    ],
)
def test_a_fault_in_the_list_has_its_line(local, items, expected):
    casc(local, f"\njobs: {items}")
    output = local.cli("validate", local.manifest).output
    assert ("casc.yaml:2: " in output, expected in output) == (True, True), output


BLOCK = """\
jobs:
  - script: {}
      a
      b

      c {{
        d

      }}


      e
  - script: f
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("style", "word", "line"),
    [
        *(("|", word, line) for word, line in {"a": 3, "d": 7, "e": 12}.items()),
        *((">- # why", word, line) for word, line in {"b": 3, "c": 6, "d": 7, "e": 12}.items()),
    ],
)
def test_a_fault_in_a_block_has_its_line_in_the_yaml(workspace, plugin, style, word, line, ending):
    def fault(call):
        text = call["scripts"][0]["text"]
        number = text[: text.index(word)].count("\n") + 1
        return {"fault": {"script": 0, "line": number, "kind": "failed", "message": "no"}}

    plugin.answer = fault
    casc(workspace, BLOCK.format(style).replace("\n", ending).encode())
    assert f"casc.yaml:{line}: no\n" in shown(workspace)


def test_a_script_in_the_manifest_has_its_line_there(workspace, plugin):
    workspace.declare("""
        - job_dsl: x
          variables: {A: !secret b}
          scripts:
            - script: |
                a
                c
        """)
    plugin.answer = {"fault": {"script": 0, "line": 2, "kind": "failed", "message": "no"}}
    assert "jenkins.yaml:7: no\n" in shown(workspace)


def test_a_fault_in_a_script_of_the_controller_has_both_lines(workspace, plugin):
    casc(workspace, "jobs:\n  - script: a\n  - file: /far.groovy")
    plugin.answer = {"fault": {"script": 1, "line": 9, "kind": "failed", "message": "no"}}
    assert "casc.yaml:3: no (line 9 of /far.groovy)" in shown(workspace)


def test_an_override_changes_what_is_rendered(jenkins, workspace, plugin):
    plugin.answer = {"items": [item("a"), item("b")]}
    workspace.settle(ENTRY, "- {job: a, override: true, enable: false}")
    assert ["<disabled>true" in jenkins.ui.config(name) for name in "ab"] == [True, False]


def test_an_override_of_what_is_not_rendered_fails_the_source(jenkins, workspace, plugin):
    plugin.answer = {"items": [item("deploy")]}
    workspace.declare(ENTRY, "- {job: deplyo, override: true, enable: false}")
    run = workspace.apply()
    assert (run.exit_status, run.changed) == (1, [])
    assert "nothing to override; did you mean 'job:deploy'?" in run["job_dsl:jobs"]["message"]
