"""`override: true`, and the top-level `strict`. fixtures/bad_manifests.yaml has the errors."""

import pytest

from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from tests.installing import installed


def steps(workspace, **options):
    catalog = load(workspace.manifest, Options(**options)).catalog
    return {step.ref: step for step in catalog.steps}


def test_attributes_replace_mappings_merge_lists_are_whole_and_null_takes_out(local):
    local.declare(
        """
        - pipeline: Deploy
          script: one
          description: shared
          log_rotation: {builds: 10, days: 90}
          triggers: [{cron: "@daily"}, {poll_scm: "@hourly"}]
          tags: [a, b]
          noop: true
        - {pipeline: other, script: x}
        - job: deploy
          override: true
          enable: false
          tags: c
        - pipeline: deploy
          override: true
          description: null
          noop: null
          log_rotation: {days: null, builds: 20}
          triggers: [{cron: "@weekly"}]
        """
    )
    first, _ = steps(local).values()
    assert (first.ref, first.declared.type_name) == ("job:Deploy", "pipeline")
    assert first.declared.values == {
        "script": "one",
        "log_rotation": {"builds": "20"},
        "triggers": [{"cron": "@weekly"}],
        "enable": "false",
    }
    assert (first.relations.tags, first.relations.noop) == (["c"], False)
    lines = [first.at(*path).line for path in (["script"], ["enable"], ["log_rotation", "builds"])]
    assert lines == [3, 12, 18]


def test_the_type_changes_only_for_an_attribute_that_needs_it(local):
    local.declare(
        """
        - {job: a, config: <project/>, enable: false}
        - {pipeline: a, override: true, config: null, script: x}
        """
    )
    declared = steps(local)["job:a"].declared
    assert (declared.type_name, declared.values) == ("pipeline", {"enable": "false", "script": "x"})


def test_another_class_of_realm_starts_afresh(local):
    local.declare(
        """
        - {security_realm: local, arguments: {allowsSignup: false}, tags: kept}
        - {security_realm: ldap, override: true, arguments: {server: x}}
        """
    )
    step = steps(local)["security_realm"]
    assert (step.declared.name, step.declared.values) == ("ldap", {"arguments": {"server": "x"}})
    assert step.relations.tags == ["kept"]


def test_what_is_made_absent_needs_none_of_its_files_and_secrets(workspace):
    workspace.write("deploy.groovy", "echo 'x'")
    workspace.env["DEPLOY_TOKEN"] = "hunter2-hunter2"
    shared = """
        - folder: Team
        - {pipeline: deploy, script_file: deploy.groovy}
        - {credentials: key, store: Team, kind: secret_text, secret: !env DEPLOY_TOKEN}
    """
    workspace.settle(shared)
    (workspace.root / "deploy.groovy").unlink()
    del workspace.env["DEPLOY_TOKEN"]
    gone = """
        - {pipeline: deploy, override: true, ensure: absent}
        - {credentials: Team/key, override: true, ensure: absent}
    """
    assert sorted(workspace.settle(shared, gone).changed) == ["credentials:key", "job:deploy"]


def test_what_is_made_present_again_is_as_it_was(local):
    local.declare(
        "- {file: a, content: x}",
        "- {file: a, override: true, ensure: absent}",
        "- {file: a, override: true, ensure: present}",
    )
    local.converge()
    assert local.read("a") == "x"


def test_each_relative_path_starts_at_the_file_that_it_is_written_in(local):
    for folder in ("shared", "prod"):
        local.write(f"{folder}/in", folder)
    local.write(
        "shared/base.yaml",
        """
        resources:
          - {file: kept, source: in}
          - {file: typed, source: in}
          - {file: templated, source: in}
          - {file: tagged, content: !file in}
          - {exec: "cp in copied"}
          - {file: late, content: x}
        """,
    )
    local.manifest = local.write(
        "prod/jenkins.yaml",
        """
        include: ../shared/base.yaml
        resources:
          - {file: ../shared/kept, override: true, mode: "0600", require: "file:late"}
          - {file: ../shared/typed, override: true, source: in}
          - {file: ../shared/templated, override: true, source: !template "{{ 'in' }}"}
          - {file: ../shared/tagged, override: true, content: !file in}
          - {exec: "cp in copied", override: true, cwd: .}
          - {file: late, content: x}
        """,
    )
    manifest = load(local.manifest, Options())
    needed = [manifest.catalog.steps[n].path for n in manifest.graph.needed_by(0)]
    assert needed == [local.root / "prod" / "late"]
    local.converge()
    made = ("shared/kept", "shared/typed", "shared/templated", "shared/tagged", "prod/copied")
    assert [local.read(name) for name in made] == ["shared", "prod", "prod", "prod", "prod"]


def test_items_of_a_loop_and_each_side_with_its_own_item_and_variables(local):
    local.write(
        "base.yaml",
        """
        resources:
          - exec: say
            command: echo $A $B >> log
            env: {A: !template "{{ item }}{{ n }}", B: base}
            for_each: [a, b, c]
        """,
    )
    local.declare(
        """
        - {exec: say, override: true, env: {B: all}}
        - exec: !template "say[{{ item.key }}]"
          for_each: {b: two}
          override: true
          env: {B: !template "{{ item.value }}{{ n }}"}
          changed_when: item.value != 'two'
        """,
        top="vars: {n: 2}\ninclude: {file: base.yaml, vars: {n: 1}}",
    )
    assert local.converge().changed == ["exec:say[a]", "exec:say[c]"]
    assert local.read("log").splitlines() == ["a1 all", "b1 two2", "c1 all"]


def test_a_mapping_from_a_template_merges_too(local):
    local.env["SOME_TOKEN"] = "hunter2-hunter2"
    local.declare(
        """
        - {exec: "echo $A $B > log; echo $A; false", env: !template "{{ usual }}"}
        - {exec: "echo $A $B > log; echo $A; false", override: true, env: {B: new}}
        """,
        top="vars: {usual: {A: !env SOME_TOKEN, B: old}}",
    )
    assert local.apply().exit_status == 1
    assert local.read("log") == "hunter2-hunter2 new\n"
    local.assert_never_shown("hunter2")


def test_an_override_reads_the_facts_that_are_set_before_it(local):
    local.declare(
        "- {file: a, content: x}",
        "- {fact: word, value: new}",
        "- {file: a, override: true, content: !template '{{ word }}'}",
        top="vars: {word: old}",
    )
    local.converge()
    assert local.read("a") == "new"


FLEET = """
    controllers: {east: {vars: {n: 1}}, west: {vars: {n: 2}}}
    resources:
      - num_executors: 1
      - {num_executors: 2, override: true, only_on: west}
      - {num_executors: 3, override: true, when: n == 3}
      - {folder: !template "{{ missing }}", override: true, when: false}
      - {folder: a, only_on: east}
      - {folder: a, override: true, description: new}
"""


@pytest.mark.parametrize("limit", [("east",), ("west",), ()])
def test_it_holds_only_where_when_and_only_on_let_it(local, limit):
    local.write("jenkins.yaml", FLEET)
    manifest = load(local.manifest, Options(limit=limit))
    found = {
        (step.controller, step.declared.name, step.declared.text("description"))
        for step in manifest.chosen
    }
    whole = {("east", "1", None), ("west", "2", None), ("east", "a", "new")}
    assert found == {each for each in whole if not limit or each[0] in limit}
    assert manifest.catalog.disk.gaps == []


def test_what_when_rules_out_stays_so(local):
    local.declare(
        """
        - {file: a, content: x, when: false}
        - {file: !template "{{ missing }}", when: false}
        - {file: a, override: true, content: y}
        - {file: unknown, override: true, content: y}
        """
    )
    assert local.converge().changed == []


def test_a_source_and_what_it_gives(workspace):
    workspace.write(
        "casc.yaml",
        """
        jenkins:
          numExecutors: 4
          systemMessage: ${WORD}
          nodes: [{permanent: {name: a, remoteFS: /a, numExecutors: 1}}]
        """,
    )
    workspace.declare(
        """
        - {casc: casc.yaml, tags: shared, variables: {WORD: old}}
        - {casc: casc.yaml, override: true, variables: {WORD: new}}
        - {num_executors: 7, override: true, noop: true, tags: own}
        - {node: a, override: true, arguments: {remoteFS: /b}}
        """
    )
    found = steps(workspace)
    assert found["setting:jenkins"].declared.values["values"] == {"systemMessage": "new"}
    assert {"shared", "own"} <= found["num_executors"].tags
    run = workspace.converge()
    assert sorted(run.changed) == ["node:a", "setting:jenkins"]
    assert [change["to"] for change in run["num_executors"]["changes"]] == [7]
    assert "<remoteFS>/b<" in workspace.jenkins.ui.text("/computer/a/config.xml")


def test_a_job_of_job_builder(workspace):
    workspace.write("jobs/a.xml", "<project><disabled>false</disabled></project>")
    workspace.settle("- job_builder: jobs", "- {pipeline: a, override: true, enable: false}")
    assert "<disabled>true" in workspace.jenkins.ui.config("a")


STRICT_TYPE = """
    from jenkins_cm.resources import Resource

    class Thing(Resource):
        needs_controller = False
        strict: bool = False

        def inspect(self, turn):
            return None

    class Things(Thing):
        generator = True

        def generate(self, files):
            return [{"thing": "generated"}]
"""


@pytest.mark.parametrize("strict", [True, False])
def test_strict_is_the_default_of_each_written_entry_that_has_it(local, tmp_path, strict):
    local.write("package/strict_things.py", STRICT_TYPE)
    local.write(
        "package/pyproject.toml",
        """
        [project]
        name = "things"
        version = "1"
        [project.entry-points."jenkins_cm.types"]
        thing = "strict_things:Thing"
        things = "strict_things:Things"
        """,
    )
    local.write("base.yaml", "resources: [{thing: included}]")
    local.declare(
        """
        - {thing: own, strict: false}
        - {thing: changed, strict: false}
        - {thing: changed, override: true, strict: null}
        - {things: all}
        - {thing: generated, override: true, tags: x}
        - {thing: own, override: true, tags: x}
        - {file: without, content: x}
        """,
        top=f"include: base.yaml\nstrict: {strict}",
    )
    with installed(local.root / "package", tmp_path / "site"):
        found = {ref: getattr(step.resource, "strict", None) for ref, step in steps(local).items()}
    assert found == {
        "thing:included": strict,
        "thing:own": False,
        "thing:changed": strict,
        "thing:generated": False,
        "file:without": None,
    }
