"""A call that is made only while what was read still holds, and the update of a config."""

from functools import partial

import pytest

from jenkins_cm.controller import BridgeError
from jenkins_cm.errors import Stale
from tests.contract.connected import FOLDER, connect, project, with_password
from tests.contract.jobs.configs import pipeline

LIST_VIEW = (
    "<hudson.model.ListView><name>V</name><description>{}</description><columns/>"
    "</hudson.model.ListView>"
)
NODE = (
    "<slave><name>n</name><description>{}</description><remoteFS>/x</remoteFS>"
    '<numExecutors>1</numExecutors><launcher class="hudson.slaves.JNLPLauncher"/></slave>'
)
DOMAIN_TAG = "com.cloudbees.plugins.credentials.domains.Domain"
DOMAIN = f"<{DOMAIN_TAG}><name>d</name><description>{{}}</description></{DOMAIN_TAG}>"
LOGIN_TAG = "com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl"
LOGIN = (
    f"<{LOGIN_TAG}><scope>GLOBAL</scope><id>c</id><description>{{}}</description>"
    f"<username>u</username><password>hush</password></{LOGIN_TAG}>"
)
IN_FOLDER, IN_SYSTEM = "/job/F/credentials/store/folder", "/credentials/store/system"
# The call's address, the XML, how to make it and where its config.xml is.
CONFIGS = {
    "job": (
        {"target": "item:F/j"},
        project("{}"),
        lambda rest, xml: rest.create_item("F/j", xml),
        "/job/F/job/j",
    ),
    "view": (
        {"target": "view:F/V"},
        LIST_VIEW,
        lambda rest, xml: rest.create_view("F/V", xml),
        "/job/F/view/V",
    ),
    "node": (
        {"target": "node:n"},
        NODE,
        lambda rest, xml: rest.create_node("n", xml),
        "/computer/n",
    ),
    "domain": (
        {"target": "store:F", "domain": "d"},
        DOMAIN,
        lambda rest, xml: rest.create_domain("F", xml),
        f"{IN_FOLDER}/domain/d",
    ),
    "credential": (
        {"target": "store:", "domain": "_", "id": "c"},
        LOGIN,
        lambda rest, xml: rest.create_credentials(None, None, xml),
        f"{IN_SYSTEM}/domain/_/credential/c",
    ),
}


@pytest.fixture
def controller(jenkins):
    with connect(jenkins) as controller:
        yield controller


def unchanged(bridge, target):
    return [{"target": target, "digest": bridge.call("read", target=target)["digest"]}]


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_config_is_updated_only_while_it_is_as_it_was_read(jenkins, controller, kind):
    address, xml, create, page = CONFIGS[kind]
    bridge, target = controller.bridge, address["target"]
    jenkins.ui.create("F", FOLDER)
    create(controller.rest, xml.format("first"))
    early = unchanged(bridge, target)
    jenkins.ui.do(f"{page}/config.xml", xml.format("theirs"))

    with pytest.raises(Stale):
        bridge.call("update_xml", **address, xml=xml.format("ours"), if_unchanged=early)
    assert "theirs" in jenkins.ui.text(f"{page}/config.xml")

    now = unchanged(bridge, target)
    written = bridge.call("update_xml", **address, xml=xml.format("ours é"), if_unchanged=now)
    assert written == bridge.call("read", target=target, id=address.get("id"))
    assert written["digest"] == bridge.call("read", target=target)["digest"]
    assert "ours é" in (written["copies"]["_"] if "id" in address else written["xml"])
    assert b"ours" in jenkins.ui.get(f"{page}/config.xml").content


def test_a_target_that_is_gone_is_stale(jenkins, controller):
    jenkins.ui.create("app", project())
    condition = unchanged(controller.bridge, "item:app")
    jenkins.ui.delete("app")
    with pytest.raises(Stale):
        controller.bridge.call(
            "update_xml", target="item:app", xml=project(), if_unchanged=condition
        )
    with pytest.raises(BridgeError) as error:
        controller.bridge.call("update_xml", target="item:app", xml=project())
    assert error.value.kind == "not_found"


def test_the_digest_of_a_bulk_read_is_a_condition_and_a_secret_is_kept(jenkins, controller):
    bridge = controller.bridge
    jenkins.ui.create("app", with_password("hush"))
    ((_, item),) = bridge.items(["app"])
    written = bridge.call(
        "update_xml",
        target="item:app",
        xml=item.xml.replace("<name>P</name>", "<name>Q</name>"),
        secrets_from="item:app",
        if_unchanged=[{"target": "item:app", "digest": item.digest}],
    )
    assert "<name>Q</name>" in written["xml"]
    assert bridge.digest("hush") in written["xml"]
    assert "{hmac:" not in jenkins.ui.config("app")


def test_fields_are_set_only_while_those_that_were_read_hold(controller):
    bridge = controller.bridge

    def condition():
        read = bridge.call("get", target="jenkins", fields=["quietPeriod", "globalNodeProperties"])
        return [{"target": "jenkins", "values": read["values"]}]

    early = condition()
    bridge.call("set", target="jenkins", values={"systemMessage": "not read"})
    bridge.call("set", target="jenkins", values={"quietPeriod": 17}, if_unchanged=early)
    with pytest.raises(Stale):
        bridge.call("set", target="jenkins", values={"quietPeriod": 18}, if_unchanged=early)
    assert condition()[0]["values"]["quietPeriod"] == 17


@pytest.mark.parametrize("folder", ["", "F"])
def test_one_id_of_a_store_is_read_in_each_domain(jenkins, controller, folder):
    jenkins.ui.create("F", FOLDER)
    controller.rest.create_domain(folder, DOMAIN.format(""))
    for domain in ("_", "d"):
        controller.rest.create_credentials(folder, domain, LOGIN.format(f"in {domain}"))
    read = partial(controller.bridge.call, "read", target=f"store:{folder}")
    copies = read(id="c")["copies"]
    assert [f"in {domain}" in xml for domain, xml in copies.items()] == [True, True]
    assert controller.bridge.digest("hush") in copies["d"] and "hush" not in str(copies)
    assert read(id="other") == {"copies": {}, "digest": read()["digest"]}


def test_one_item_of_a_list_is_set_only_while_that_item_holds(jenkins, controller):
    jenkins.provide("kubernetes")
    bridge = controller.bridge

    def read(name=None):
        only = name and {"by": ["name"], "name": name}
        values = bridge.call("get", target="jenkins", fields=["clouds"], only=only)["values"]
        return {"target": "jenkins", "values": values, "only": only}

    def put(compared, *spaces):
        name = compared["only"]["name"]
        values = {"clouds": [{"kubernetes": {"name": name, "namespace": n}} for n in spaces]}
        bridge.call(
            "set", target="jenkins", values=values, only=compared["only"], if_unchanged=[compared]
        )

    absent = [read(name) for name in "abc"]
    for each in absent:
        put(each, "first")
    early = read("b")
    put(early, "second")
    put(read("a"))
    for outdated in (early, absent[2]):
        with pytest.raises(Stale):
            put(outdated, "lost")
    left = [(each["name"], each["namespace"]) for each in read()["values"]["clouds"]]
    assert left == [("b", "second"), ("c", "first")]


def test_a_script_waits_for_approval_as_after_a_post(jenkins, controller):
    for name in ("posted", "bridged"):
        jenkins.ui.create(name, pipeline())
    jenkins.ui.update("posted", pipeline("echo 'posted'", sandbox="false"))
    controller.bridge.call(
        "update_xml", target="item:bridged", xml=pipeline("echo 'bridged'", sandbox="false")
    )
    target = "extension:org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval"
    pending = controller.bridge.call("read", target=target)["xml"]
    assert ("posted" in pending, "bridged" in pending) == (True, True)
