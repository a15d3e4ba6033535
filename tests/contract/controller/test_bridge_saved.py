"""What the controller has saved, as `watch` asks between its cycles."""

import pytest

from jenkins_cm.controller.saves import Saves
from tests.contract.connected import FOLDER, connect, project
from tests.contract.controller.test_bridge_conditions import IN_FOLDER, IN_SYSTEM, LOGIN, NODE

VIEW = "<hudson.model.ListView/>"
NEW_LOGIN = "/domain/_/createCredentials"
# What someone does, and what must then be among the saved.
EDITS = {
    "edit": (lambda ui: ui.update("F/j", project("theirs")), {"item:F/j"}),
    "disable": (lambda ui: ui.do("/job/F/job/j/disable"), {"item:F/j"}),
    "create": (lambda ui: ui.create("F/new", project()), {"item:F/new"}),
    "rename": (lambda ui: ui.do("/job/F/job/j/confirmRename?newName=k"), {"item:F/j", "item:F/k"}),
    "delete": (lambda ui: ui.delete("F"), {"item:F", "item:F/j"}),
    "folder's view": (lambda ui: ui.do("/job/F/createView?name=V", VIEW), {"item:F"}),
    "folder's credential": (lambda ui: ui.do(IN_FOLDER + NEW_LOGIN, LOGIN), {"item:F"}),
    "view": (lambda ui: ui.do("/createView?name=V", VIEW), {"file"}),
    "credential": (lambda ui: ui.do(IN_SYSTEM + NEW_LOGIN, LOGIN), {"file"}),
    "node": (lambda ui: ui.do("/computer/n/config.xml", NODE.format("theirs")), {"node:n"}),
    "node deleted": (lambda ui: ui.do("/computer/n/doDelete"), {"node:n"}),
    "user": (
        lambda ui: ui.do(
            "/me/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken?newTokenName=t"
        ),
        {"user:admin"},
    ),
}


@pytest.fixture
def controller(jenkins):
    with connect(jenkins) as controller:
        yield controller


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_moves_the_stamp_of_its_file_and_of_no_other_item(jenkins, controller, edit):
    change, expected = EDITS[edit]
    for name, xml in (("F", FOLDER), ("F/j", project()), ("other", project())):
        jenkins.ui.create(name, xml)
    controller.rest.create_node("n", NODE.format("ours"))
    saves = Saves()
    assert {"item:other", "file:config.xml"} <= saves.since_last(controller.bridge)
    change(jenkins.ui)
    moved = {
        "file" if each.startswith("file:") else each for each in saves.since_last(controller.bridge)
    }
    assert expected <= moved
    assert {each for each in moved if each.startswith("item:")} <= expected


def test_a_plugin_that_is_disabled_is_seen(jenkins, controller):
    saves, path = Saves(), "/pluginManager/plugin/git"
    saves.since_last(controller.bridge)
    jenkins.ui.do(f"{path}/makeDisabled")
    try:
        assert [each for each in saves.since_last(controller.bridge) if "plugin:git.jpi" in each]
    finally:
        jenkins.ui.do(f"{path}/makeEnabled")


def test_the_answer_is_empty_while_nothing_is_saved(jenkins, controller):
    jenkins.ui.create("app", project())
    known = {kind: each["digest"] for kind, each in controller.bridge.call("saved").items()}
    assert known.keys() == {"item", "node", "user", "file", "plugin"}
    jenkins.ui.config("app")
    assert controller.bridge.call("saved", known=known) == {}
