from concurrent.futures import ThreadPoolExecutor

import pytest

from jenkins_cm.controller import (
    Connection,
    Controller,
    Forbidden,
    NotFound,
    Refused,
    diagnose,
    routes,
)
from jenkins_cm.controller.configs import replace_config
from jenkins_cm.errors import ControllerUnusable, NotReady, ResourceError
from tests.contract.connected import FOLDER, connect, counting, project, with_password
from tests.contract.target import eventually

SEEDER = ["Overall/Read", "Job/Read", "Job/Create", "Job/Configure"]
SECRET_TEXT = "org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl"


@pytest.fixture
def rest(jenkins):
    with connect(jenkins) as controller:
        yield controller.rest


@pytest.mark.parametrize("secret", ["token", "password"])
def test_first_contact_brings_everything_in_two_requests(jenkins, monkeypatch, secret):
    with counting(monkeypatch) as requests:
        controller = connect(jenkins, jenkins.username, getattr(jenkins, secret))
        assert controller.version == jenkins.ui.get("/api/json").headers["X-Jenkins"]
        assert controller.administer
        assert controller.overview().user == jenkins.username
        assert controller.overview().num_executors == jenkins.ui.json()["numExecutors"]
        assert controller.plugins()["cloudbees-folder"].active
        assert controller.session
    assert len(requests) == 2


def test_a_login_without_administer_knows_its_limits(jenkins):
    controller = connect(jenkins, "seeder", jenkins.add_login("seeder", SEEDER))
    assert (controller.administer, controller.plugins()) == (False, None)
    with pytest.raises(ResourceError, match="'seeder' is missing the Overall/Administer"):
        controller.require_administer("this")
    controller.rest.create_item("app", project())
    with pytest.raises(Forbidden, match="'seeder' is missing the Job/Delete permission"):
        controller.rest.delete_item("app")
    assert any("lacks Overall/Administer" in finding.text for finding in diagnose(controller))


def test_a_missing_plugin_is_named(jenkins):
    with pytest.raises(NotReady, match="this needs the plugin 'no-such', which is not installed"):
        connect(jenkins).require_plugin("no-such", "this")


def test_each_unusable_login_or_url_says_what_to_do(jenkins):
    nobody = jenkins.add_login("nobody", ["Job/Read"])
    for connection, expected in [
        (Connection(jenkins.url), "needs a login"),
        (Connection(jenkins.url, jenkins.username, "wrong"), "refuses the password"),
        (Connection(jenkins.url, "nobody", nobody), "missing the Overall/Read permission"),
        (Connection(jenkins.url + "/other", jenkins.username, jenkins.token), "not the root"),
    ]:
        with pytest.raises(ControllerUnusable, match=expected):
            Controller(connection).rest.item_xml("app")


def test_doctor_finds_no_error_for_an_administrator_and_warns_of_an_open_controller(jenkins):
    findings = diagnose(connect(jenkins))
    assert [one for one in findings if one.level == "error"] == []
    assert f"Logged in as '{jenkins.username}' with an API token" in [one.text for one in findings]
    jenkins.make_open()
    warnings = [one.text for one in diagnose(connect(jenkins)) if one.level == "warning"]
    assert "Anyone who can reach this controller may administer it" in warnings


def test_an_item_is_created_changed_renamed_moved_and_deleted(jenkins, rest):
    name, text = "café c++ (v2)", "日本 &amp; é"
    assert rest.item_xml(name) is None
    rest.create_item("F", FOLDER)
    rest.create_item(name, "\ufeff\n<?xml version='1.0' encoding='UTF-8'?>" + project("one"))
    rest.update_item(name, project(text))
    assert text in rest.item_xml(name)
    rest.enable_item(name, False)
    rest.rename_item(name, "app")
    rest.move_item("app", "F")
    assert jenkins.ui.json("/job/F/job/app")["disabled"] is True
    assert rest.children("F") == {"app": "hudson.model.FreeStyleProject"}
    rest.move_item("F/app", "")
    rest.delete_item("app")
    assert (jenkins.ui.exists("app"), rest.children("F"), rest.children("G")) == (False, {}, None)
    with pytest.raises(NotFound):
        rest.delete_item("app")


def test_jenkins_own_reason_for_a_refusal_is_passed_on(rest):
    rest.create_item("app", project())
    with pytest.raises(Refused, match="already exists"):
        rest.create_item("app", project())
    with pytest.raises(Refused, match="failed with 500"):
        rest.create_item("broken", "<project><description>")


def test_the_listing_reaches_any_depth(jenkins, rest):
    paths = ["/".join(["f"] * depth) for depth in range(1, 11)]
    for path in paths:
        jenkins.ui.create(path, FOLDER)
    jenkins.ui.create(paths[-1] + "/app", project("deep"))
    listed = rest.list_items()
    assert [item["name"] for item in listed] == [*paths, paths[-1] + "/app"]
    assert (listed[-1]["description"], listed[-1]["container"]) == ("deep", False)


def test_a_build_is_followed_from_the_queue(jenkins, rest):
    jenkins.ui.create("app", with_password("x"))
    queued = rest.start_build("app", {"P": "y"})
    number = eventually(lambda: rest.queue_item(queued).get("executable"))["number"]
    assert eventually(lambda: rest.build("app", number)["result"]) == "SUCCESS"


@pytest.mark.parametrize("path", ["Apps", "F/Apps"])
def test_a_view_is_created_changed_and_deleted(rest, path):
    rest.create_item("F", FOLDER)
    view = "<hudson.model.ListView><includeRegex>{}</includeRegex></hudson.model.ListView>"
    rest.create_view(path, view.format("a.*"))
    rest.post(routes.view(path) + "config.xml", xml=view.format("b.*"))
    assert "b.*" in rest.get_xml(routes.view(path))
    rest.post(routes.view(path) + "doDelete")
    assert rest.get_xml(routes.view(path)) is None


def test_a_node_is_created_changed_and_deleted(rest):
    node = (
        "<slave><name>a 1</name><remoteFS>{}</remoteFS><numExecutors>1</numExecutors>"
        "<launcher class='hudson.slaves.JNLPLauncher'/></slave>"
    )
    rest.create_node("a 1", node.format("/one"))
    rest.post(routes.node("a 1") + "config.xml", xml=node.format("/two"))
    assert "/two" in rest.get_xml(routes.node("a 1"))
    rest.post(routes.node("a 1") + "doDelete")
    assert rest.get_xml(routes.node("a 1")) is None


@pytest.mark.parametrize("name", ["a b+c=(d),'e'~{f}", "café 日本", "config.xml"])
def test_odd_names_and_text_survive_python_jenkins(jenkins, name):
    controller, path, text = connect(jenkins), f"{name}/{name}", "日本 é"
    rest = controller.rest
    view = "<hudson.model.ListView><description>old</description></hudson.model.ListView>"
    node = (
        f"<slave><name>{name}</name><description>old</description><remoteFS>/x</remoteFS>"
        "<numExecutors>1</numExecutors><launcher class='hudson.slaves.JNLPLauncher'/></slave>"
    )
    rest.create_item(name, FOLDER)
    rest.create_item(path, project("old"))
    rest.create_view(path, view)
    rest.create_node(name, node)
    for route in (routes.item(path), routes.view(path), routes.node(name)):
        replace_config(controller, route, None, lambda xml: xml.replace(">old<", f">{text}<"))
        assert jenkins.ui.json("/" + route.rstrip("/"))["description"] == text
        assert rest.get_json(route, "description")["description"] == text
        assert f">{text}<" in rest.get_xml(route)


@pytest.mark.parametrize(("store", "domain"), [(None, None), ("F", "prod")])
def test_credentials_are_created_changed_and_deleted(jenkins, rest, store, domain):
    jenkins.need_plugins("plain-credentials")
    rest.create_item("F", FOLDER)
    if domain:
        tag = "com.cloudbees.plugins.credentials.domains.Domain"
        rest.create_domain(store, f"<{tag}><name>{domain}</name></{tag}>")
    xml = (
        f"<{SECRET_TEXT}><scope>GLOBAL</scope><id>key</id><description>{{}}</description>"
        f"<secret>hush</secret></{SECRET_TEXT}>"
    )
    rest.create_credentials(store, domain, xml.format("one"))
    rest.update_credentials(store, domain, "key", xml.format("Büro Ã©"))
    assert ">Büro Ã©<" in rest.credentials_xml(store, domain, "key")
    rest.delete_credentials(store, domain, "key")
    assert rest.credentials_xml(store, domain, "key") is None


def test_many_threads_share_one_password_login_and_its_crumb(jenkins, monkeypatch):
    controller = connect(jenkins, jenkins.username, jenkins.password)
    names = [f"app{number:02}" for number in range(30)]
    with counting(monkeypatch) as requests, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: controller.rest.create_item(name, project()), names))
    assert sorted(controller.rest.children()) == names
    assert requests.count("POST j_spring_security_check") == 1
    assert requests.count("GET json") <= 3


def test_a_safe_restart_is_waited_for_and_other_clients_go_on(jenkins):
    restarting, other = connect(jenkins), connect(jenkins, jenkins.username, jenkins.password)
    other.rest.create_item("before", project())
    session = restarting.session
    assert restarting.administer
    restarting.rest.safe_restart()
    assert restarting.session != session
    assert restarting.administer
    other.rest.create_item("after", project())
    assert sorted(restarting.rest.children()) == ["after", "before"]
