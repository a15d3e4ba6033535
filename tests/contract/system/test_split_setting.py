"""Several entries for one setting. fixtures/bad_manifests.yaml has those that disagree."""

from jenkins_cm.manifest.yaml_reader import locate
from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from tests.workspace import changes_of


def written(run):
    """For each step that has changed something, the new value of each field."""
    return {
        ref: {path: str(new) for path, (_, new) in changes_of(run[ref]).items()}
        for ref in run.changed
        if ref.startswith("setting:")
    }


def test_they_are_one_step_with_the_relations_of_all(workspace):
    workspace.write(
        "base.yaml",
        """
        resources:
          - setting: jenkins
            values: {quietPeriod: 7, systemMessage: null, environment: {A: a, SAME: "1"}}
            tags: first
            notify: exec:one
          - {exec: one, command: "true", refreshonly: true}
        """,
    )
    workspace.declare(
        """
        - {fact: word, value: Welcome}
        - setting: jenkins
          values:
            quietPeriod: !template "{{ 3 + 4 }}"
            systemMessage: !fact word
            environment: {B: b, SAME: 1}
          tags: second
          notify: exec:two
        - setting: jenkins
          for_each: [{C: c}, {D: d}]
          values: {environment: !template "{{ item }}"}
        - {setting: jenkins, values: {quietPeriod: 9}, when: false}
        - {exec: two, command: "true", refreshonly: true}
        """,
        top="include: base.yaml",
    )
    assert all(
        "setting:jenkins" in workspace.plan("--tags", t).changed for t in ("first", "second")
    )
    run = workspace.converge()
    step, skipped = (each for each in run.document["resources"] if each["ref"] == "setting:jenkins")
    assert skipped["status"] == "skipped"
    assert {path: str(new) for path, (_, new) in changes_of(step).items()} == {
        "quietPeriod": "7",
        "systemMessage": "Welcome",
        "environment/SAME": "1",
        **{f"environment/{name}": name.lower() for name in "ABCD"},
    }
    assert run.changed == ["setting:jenkins", "exec:one", "exec:two"]
    workspace.assert_quiet()


def test_each_field_is_the_object_that_was_read_and_keeps_its_line(local):
    local.write("base.yaml", "resources:\n- {setting: jenkins, values: {environment: {A: a}}}")
    local.declare(
        "- {setting: jenkins, values: {environment: {B: b}}}",
        "- {setting: jenkins, override: true, values: {environment: {C: c}, quietPeriod: 1}}",
        top="include: base.yaml",
    )
    catalog = load(local.manifest, Options()).catalog
    (step,) = catalog.steps
    merged = step.declared.values["values"]["environment"]
    for (key, value), entry in zip(sorted(merged.items()), catalog.document.entries, strict=True):
        ((own_key, own_value),) = entry.data["values"]["environment"].items()
        assert (key is own_key, value is own_value) == (True, True)
        assert step.at("values", "environment", key) == entry.location
        assert locate(merged, (key,), None) == entry.location


def test_an_override_changes_fields_of_several_entries_and_adds_its_own(workspace):
    run = workspace.settle(
        """
        - {setting: jenkins, values: {quietPeriod: 7, systemMessage: shared}}
        - {setting: jenkins, values: {environment: {A: a, B: b}}}
        - setting: jenkins
          override: true
          values: {systemMessage: null, scmCheckoutRetryCount: 2, environment: {A: null, C: c}}
        - {setting: jenkins, override: true, values: {quietPeriod: 8, scmCheckoutRetryCount: 3}}
        """
    )
    fields = {"quietPeriod": "8", "scmCheckoutRetryCount": "3"}
    assert written(run) == {
        "setting:jenkins": fields | {"environment/B": "b", "environment/C": "c"}
    }


def test_noop_and_a_when_that_waits_for_the_run_hold_for_their_own_fields(workspace):
    workspace.declare(
        """
        - {fact: ready, value: true}
        - {setting: jenkins, values: {quietPeriod: 7}}
        - {setting: jenkins, values: {scmCheckoutRetryCount: 2}, noop: true}
        - {setting: jenkins, values: {systemMessage: ready}, when: ready}
        - {setting: jenkins, values: {systemMessage: not ready}, when: not ready}
        - {setting: jenkins, values: {environment: {A: a}}, when: not ready}
        """
    )
    changes = [
        (each["status"], *changes_of(each))
        for each in workspace.converge().document["resources"]
        if each["changes"]
    ]
    assert [change for change in changes if change[0] == "changed"] == [
        ("changed", "quietPeriod"),
        ("changed", "systemMessage"),
    ]
    again = workspace.apply().document["resources"]
    assert [path for each in again for path in changes_of(each)] == ["scmCheckoutRetryCount"]


def test_beside_configuration_as_code_each_field_keeps_its_own_meaning(workspace):
    workspace.write("casc.yaml", "jenkins: {systemMessage: shared, quietPeriod: 7}")
    run = workspace.settle(
        """
        - casc: casc.yaml
        - {setting: jenkins, override: true, values: {quietPeriod: 8, labels: [linux]}}
        """
    )
    assert written(run) == {
        "setting:jenkins": {"systemMessage": "shared", "quietPeriod": "8"},
        "setting:jenkins[2]": {"labels": "['linux']"},
    }
    run = workspace.settle(
        "- casc: casc.yaml", "- {setting: jenkins, values: {environment: {A: a}}}"
    )
    assert written(run) == {
        "setting:jenkins": {"quietPeriod": "7"},
        "setting:jenkins[2]": {"environment/A": "a"},
    }
