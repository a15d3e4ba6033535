"""What a write to a setting must keep, and what it must not call done."""

import json

import pytest

from jenkins_cm.controller import BridgeError, Call
from jenkins_cm.resources.system.setting import Setting
from tests.contract.connected import connect
from tests.contract.system.test_setting import get, put
from tests.contract.target import eventually
from tests.workspace import changes_of, paths_of

LOCKS = "lockableResourcesManager"
LOCATION = "- setting: location\n  values: {{{}}}"


@pytest.fixture
def before_the_write(monkeypatch):
    """Has someone else do something between the comparison and the first write."""

    def once(edit):
        update, edits = Setting.update, [edit]

        def late(*given):
            if edits:
                edits.pop()()
            update(*given)

        monkeypatch.setattr(Setting, "update", late)

    return once


def test_an_edit_to_a_field_that_is_left_out_is_not_undone(jenkins, workspace, before_the_write):
    put(jenkins, "jdk", installations=[{"name": "a", "home": "/old"}])
    workspace.declare("- setting: jdk\n  values: {installations: [{name: a}, {name: b, home: /b}]}")
    before_the_write(lambda: put(jenkins, "jdk", installations=[{"name": "a", "home": "/new"}]))
    workspace.converge()
    assert [one["home"] for one in get(jenkins, "jdk", "installations")[0]] == ["/new", "/b"]


def test_a_global_property_that_is_added_meanwhile_stays(jenkins, workspace, before_the_write):
    tools = {"toolLocation": {"locations": [{"key": "hudson.model.JDK$DescriptorImpl@a"}]}}
    workspace.declare("- setting: jenkins\n  values: {environment: {A: 1}}")
    before_the_write(lambda: put(jenkins, "jenkins", globalNodeProperties=[tools]))
    workspace.converge()
    (properties,) = get(jenkins, "jenkins", "globalNodeProperties")
    assert [one["$symbol"] for one in properties] == ["toolLocation", "envVars"]


def test_a_proxy_keeps_its_password_and_once_removed_stays_away(jenkins, workspace):
    put(jenkins, "jenkins", proxy={"name": "127.0.0.1", "port": 1, "secretPassword": "hush"})
    (before,) = get(jenkins, "jenkins", "proxy")
    workspace.settle("- setting: jenkins\n  values: {proxy: {port: 3128}}")
    assert get(jenkins, "jenkins", "proxy") == [before | {"port": 3128}]
    workspace.settle("- setting: jenkins\n  values: {proxy: ''}")
    jenkins.restart()
    assert get(jenkins, "jenkins", "proxy") == [None]


def test_every_switch_of_every_setting_survives_a_restart(jenkins, workspace):
    with connect(jenkins) as controller:
        names = [one["name"] for one in controller.bridge.call("list", kind="settings")]
        answers = controller.bridge.batch([Call("get", target=f"extension:{n}") for n in names])
    switches = {
        name: {field: on for field, on in answer.value()["values"].items() if isinstance(on, bool)}
        for name, answer in zip(names, answers, strict=True)
    }

    def entries(*, flipped):
        return [
            f"- setting: {name}\n  values: {json.dumps({k: on ^ flipped for k, on in one.items()})}"
            for name, one in switches.items()
            if one
        ]

    try:
        assert len(workspace.settle(*entries(flipped=True)).changed) > 1
        jenkins.restart()
        workspace.assert_quiet()
    finally:
        workspace.settle(*entries(flipped=False))


def test_the_bridge_refuses_what_cannot_be_saved_and_later_saves_work(jenkins):
    with pytest.raises(BridgeError, match="cannot save 'systemMessage'"):
        put(jenkins, "jenkins", quietPeriod=9, systemMessage="H\0i")
    put(jenkins, "jenkins", labelString="saved")
    assert get(jenkins, "jenkins", "quietPeriod", "systemMessage") == [5, None]


def test_a_message_that_stops_jenkins_from_saving_can_be_replaced(jenkins, workspace):
    if not jenkins.real:
        pytest.skip("it takes a script to put it there")
    assert "Invalid character" in jenkins.groovy('Jenkins.get().systemMessage = "H\\0i"')
    workspace.settle("- setting: jenkins\n  values: {systemMessage: Hi}")
    assert jenkins.groovy("Jenkins.get().save()") == ""


def test_a_control_character_is_saved(jenkins, workspace):
    workspace.settle('- setting: jenkins\n  values: {environment: {BOLD: "\\e[1m."}}')
    assert "\\x1b[1m" in repr(get(jenkins, "jenkins", "globalNodeProperties"))


def test_a_value_that_a_setter_drops_fails_and_the_old_one_stays(jenkins, workspace):
    workspace.settle(LOCATION.format("url: 'https://ci.example.org/'"))
    workspace.declare(LOCATION.format("adminAddress: ci@example.org, url: ci.example.org"))
    for run in (workspace.plan(), workspace.apply()):
        assert "drops a 'url'" in run["setting:location"]["message"]
    with pytest.raises(BridgeError, match="drops the value of 'url'"):
        put(jenkins, "location", adminAddress="ci@example.org", url="ci.example.org")
    url, address = get(jenkins, "location", "url", "adminAddress")
    assert (url, "nobody@nowhere" in address) == ("https://ci.example.org/", True)


def test_a_value_that_a_constructor_alters_converges_and_is_named_by_every_run(jenkins, workspace):
    workspace.declare("""
    - setting: jenkins
      values:
        globalNodeProperties:
          - envVars: {env: [{key: A, value: one}, {key: a, value: two}]}
    """)
    runs = workspace.plan(), workspace.converge(), workspace.plan()
    assert [run.exit_status for run in runs] == [2, 0, 0]
    for run in runs:
        assert run["setting:jenkins"]["warnings"] == [
            "Jenkins stores 'globalNodeProperties/1/env/A/value' as \"two\"",
            "Jenkins drops 'globalNodeProperties/1/env/a'",
        ]


def test_the_placeholder_of_an_unset_address_means_none(jenkins, workspace):
    unset = LOCATION.format("adminAddress: address not configured yet <nobody@nowhere>")
    put(jenkins, "location", url="https://ci.example.org/")
    workspace.declare(unset)
    workspace.assert_quiet()
    put(jenkins, "location", adminAddress="ci@example.org")
    assert changes_of(workspace.settle(unset)["setting:location"]) == {
        "adminAddress": ("ci@example.org", None)
    }
    assert workspace.cli("export", workspace.root, "--force", "--only", "setting").exit_status == 0
    assert "nobody" not in workspace.read("jenkins.yaml")


class TestLocks:
    @pytest.fixture(autouse=True)
    def _in_use(self, jenkins):
        jenkins.need_plugins("lockable-resources")
        printer = {"name": "printer", "labels": "hw", "reservedBy": "jane", "note": "no toner"}
        passing = {"name": "passing", "ephemeral": True, "reservedBy": "john"}
        put(jenkins, LOCKS, resources=[printer, passing])

    @staticmethod
    def state(jenkins):
        (found,) = get(jenkins, LOCKS, "resources")
        return {one["name"]: (one["reservedBy"], one["note"], one["ephemeral"]) for one in found}

    def test_an_export_holds_no_live_state(self, workspace):
        workspace.cli("export", workspace.root, "--force", "--only", f"setting:{LOCKS}")
        text = workspace.read("jenkins.yaml")
        assert text.count("printer") == 1
        assert [word for word in ("jane", "toner", "passing") if word in text] == []
        workspace.assert_quiet()

    def test_a_write_keeps_it_even_if_it_changes_meanwhile(
        self, jenkins, workspace, before_the_write
    ):
        workspace.declare(f"""
        - setting: {LOCKS}
          values:
            declaredResources: [{{name: printer, labels: laser}}, {{name: scanner}}]
        """)
        printer = {"name": "printer", "labels": "hw", "reservedBy": "joe", "note": "jammed"}
        before_the_write(lambda: put(jenkins, LOCKS, resources=[printer, {"$live": 1}]))
        changed = paths_of(workspace.converge()[f"setting:{LOCKS}"])
        assert changed == ["declaredResources/printer/labels", "declaredResources/scanner"]
        assert self.state(jenkins) == {
            "printer": ("joe", "jammed", False),
            "scanner": (None, "", False),
            "passing": ("john", "", True),
        }
        workspace.assert_quiet()

    def test_live_state_in_an_older_export_is_left_alone(self, jenkins, workspace):
        before = self.state(jenkins)
        items = "[{name: printer, labels: hw, reservedBy: gone}]"
        entry = f"- setting: {LOCKS}\n  values:\n    resources: {items}\n"
        workspace.declare(f"{entry}    declaredResources: {items}")
        result = workspace.converge()[f"setting:{LOCKS}"]
        assert result["status"] == "unchanged"
        assert "resources, declaredResources/reservedBy" in result["warnings"][0]
        workspace.declare(entry)
        assert "declare 'declaredResources'" in workspace.apply()[f"setting:{LOCKS}"]["message"]
        assert self.state(jenkins) == before

    def test_running_builds_keep_their_locks(self, jenkins, workspace):
        if not jenkins.real:
            pytest.skip("the sandbox runs no pipeline")
        jenkins.need_plugins("pipeline-input-step")
        entry = f"- setting: {LOCKS}\n  values: {{declaredResources: [{{name: rig, labels: %s}}]}}"
        script = "lock('rig') { lock('database') { input id: 'Go', message: 'go' } }"
        workspace.settle(entry % "old", f'- pipeline: holder\n  script: "{script}"')
        jenkins.ui.do("/job/holder/build?delay=0sec")

        def locked():
            listed = jenkins.ui.json("/lockable-resources")["resources"]
            return sorted(one["name"] for one in listed if one["locked"])

        eventually(lambda: locked() == ["database", "rig"])
        workspace.settle(entry % "new")
        assert locked() == ["database", "rig"]
        assert self.state(jenkins)["database"][2] is True
        eventually(lambda: jenkins.ui.post("/job/holder/1/input/Go/proceedEmpty").ok)
        eventually(lambda: not jenkins.ui.json("/job/holder/1")["building"])
        assert locked() == []
