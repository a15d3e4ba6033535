import pytest

from tests.contract.lifecycle import Lifecycle
from tests.contract.system.test_every_setting import exported
from tests.contract.system.test_setting import get, put
from tests.workspace import changes_of

REF = "cloud:cluster"
CLUSTER = """
- cloud: cluster
  kind: kubernetes
  arguments:
    serverUrl: https://127.0.0.1:1
    namespace: ci
    templates:
      - name: java
        label: java
        containers: [{name: jdk, image: "temurin:21", envVars: [envVar: {key: A, value: "1"}]}]
      - {name: plain, label: pod, idleMinutes: 5}
"""


@pytest.fixture(autouse=True)
def _kubernetes(jenkins):
    jenkins.provide("kubernetes")


def names(jenkins):
    return [text for _, _, text in jenkins.held("jenkins", "clouds/*/name")]


class TestKubernetes(Lifecycle):
    ref = REF
    declared = CLUSTER
    copied = "- {cloud: cluster, kind: kubernetes}"
    absent = "- {cloud: cluster, ensure: absent}"
    drifted_paths = ("namespace", "templates/java/containers/jdk/image")
    pulled = ("ci => other", "21 => 8")

    def drift(self, jenkins):
        ((first, *others),) = get(jenkins, "jenkins", "clouds")
        first["templates"][0]["containers"][0]["image"] = "temurin:8"
        kept = [{"$live": at + 1} for at in range(len(others))]
        put(jenkins, "jenkins", clouds=[first | {"namespace": "other"}, *kept])

    def observe(self, jenkins):
        return jenkins.held("jenkins", "clouds//namespace | clouds//image | clouds//label") or None


def test_templates_are_paired_by_name_and_keep_what_is_left_out(jenkins, workspace):
    workspace.settle(CLUSTER)
    (before,) = get(jenkins, "jenkins", "clouds")[0]
    run = workspace.settle("""
    - cloud: cluster
      arguments: {templates: [{name: plain, idleMinutes: 9}, {name: java}]}
    """)
    changes = changes_of(run[REF])
    assert changes.pop("templates") == (["java", "plain"], ["plain", "java"])
    changes.pop("templates/plain/idleMinutesStr", None)
    assert changes == {"templates/plain/idleMinutes": (5, 9)}
    (after,) = get(jenkins, "jenkins", "clouds")[0]
    assert after["templates"][1] == before["templates"][0]
    assert after | {"templates": None} == before | {"templates": None}


def test_other_clouds_stay_and_a_delete_names_the_templates(jenkins, workspace):
    put(jenkins, "jenkins", clouds=[{"kubernetes": {"name": "by hand"}}])
    workspace.settle(CLUSTER)
    assert names(jenkins) == ["by hand", "cluster"]
    workspace.declare("- {cloud: cluster, ensure: absent}")
    assert "java" in workspace.plan()[REF]["message"]
    workspace.converge()
    assert names(jenkins) == ["by hand"]


def test_an_export_makes_the_same_cloud_again(jenkins, workspace):
    workspace.settle(CLUSTER)
    before = get(jenkins, "jenkins", "clouds")
    text = exported(workspace, "cloud")
    assert "kind: kubernetes" in text
    assert len(text.splitlines()) < 60
    put(jenkins, "jenkins", clouds=[])
    workspace.converge()
    assert get(jenkins, "jenkins", "clouds") == before


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{cloud: cluster}", "give `kind`"),
        ("{cloud: cluster, kind: kubernets}", "mean 'kubernetes'"),
        ("{cloud: cluster, kind: kubernetes, arguments: {nameSpace: a}}", "mean 'namespace'"),
    ],
)
def test_a_wrong_entry_is_refused_by_the_plan(workspace, entry, words):
    workspace.declare(f"- {entry}")
    assert words in workspace.plan()[REF]["message"]


def test_a_saved_plan_makes_it_though_jenkins_makes_up_the_ids_of_templates(jenkins, workspace):
    workspace.declare(CLUSTER)
    assert workspace.plan("--out", workspace.root / "saved").exit_status == 2
    assert workspace.converge("--plan", workspace.root / "saved").changed == [REF]


def test_a_template_with_no_name_is_paired_by_its_id_or_its_place(jenkins, workspace):
    entry = "- {cloud: cluster, kind: kubernetes, arguments: {templates: [%s]}}"
    workspace.settle(entry % "{name: java, id: abc, label: java}, {label: go, yaml: 'a: b'}")
    workspace.declare(entry % "{id: abc}, {label: go}")
    workspace.assert_quiet()


def test_the_whole_list_cannot_be_declared_beside_it(workspace):
    workspace.declare("- {setting: jenkins, values: {clouds: []}}", CLUSTER)
    assert "would undo the `cloud` entries" in workspace.plan()["setting:jenkins"]["message"]
