"""Which requests are python-jenkins' own, and that each is still the one right request."""

import jenkins as python_jenkins
import pytest

from jenkins_cm.controller import NotFound, Refused, routes
from jenkins_cm.controller.configs import replace_config
from jenkins_cm.errors import ControllerError, OutcomeUnknown
from tests.controller.scripted import CONFIG, JENKINS, URL, controller

XML = "<?xml version='1.1' encoding='UTF-8'?><a>日本 é</a>"
NAMES = ["app", "a b+c", "50%", "feature%2Fx", "%2e%2e", "a#b?c&d=e;f", "a:b", "café 日本", "view"]
KINDS = {
    "job": lambda name: routes.item(f"{name}/{name}"),
    "view": lambda name: routes.view(f"{name}/{name}"),
    "node": routes.node,
}


@pytest.fixture
def called(monkeypatch):
    """The public methods of python-jenkins that ran, but for the one that sends."""
    names = []

    def spy(name, method):
        def spied(*arguments, **options):
            names.append(name)
            return method(*arguments, **options)

        monkeypatch.setattr(python_jenkins.Jenkins, name, spied)

    for name, method in list(vars(python_jenkins.Jenkins).items()):
        if callable(method) and not name.startswith(("_", "jenkins_")):
            spy(name, method)
    return names


def after_crumb(server):
    return [(call.request.method, call.request.url.removeprefix(URL)) for call in server.calls[1:]]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_config_is_read_and_replaced_with_one_request_each(server, called, kind, name):
    route = KINDS[kind](name)
    server.get(URL + route + "config.xml", body=XML.encode(), content_type="application/xml")
    server.post(URL + route + "config.xml")
    replace_config(controller(), route, None, lambda xml: "\ufeff\n" + xml)
    assert called == [f"get_{kind}_config", f"reconfig_{kind}"]
    assert after_crumb(server) == [("GET", route + "config.xml"), ("POST", route + "config.xml")]
    post = server.calls[-1].request
    assert (post.body, post.headers["Content-Type"]) == (XML.encode(), "text/xml; charset=utf-8")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("verb", "arguments", "method", "request_line"),
    [
        ("item_xml", (), "get_job_config", "GET config.xml"),
        ("update_item", (XML,), "reconfig_job", "POST config.xml"),
        ("enable_item", (), "enable_job", "POST enable"),
        ("enable_item", (False,), "disable_job", "POST disable"),
        ("children", (), "get_info", "GET api/json?tree=jobs%5Bname%5D"),
        ("delete_item", (), None, "POST doDelete"),
        ("rename_item", ("b",), None, "POST confirmRename?newName=b"),
    ],
)
def test_each_call_is_one_request(server, called, name, verb, arguments, method, request_line):
    http, page = request_line.split()
    route = routes.item(f"F/{name}") + page
    server.add(http, URL + route, body="{}" if verb == "children" else XML.encode())
    getattr(controller().rest, verb)(f"F/{name}", *arguments)
    assert called == ([method] if method else [])
    assert after_crumb(server) == [(http, route)]


def test_a_slash_in_a_name_stays_in_it(server, called):
    route, rest = routes.node("a/../b"), controller().rest
    server.get(URL + route + "config.xml", body=XML.encode())
    server.get(URL + route + "api/json", json={"idle": True})
    assert (rest.get_xml(route), rest.get_json(route, "idle")) == (XML, {"idle": True})
    assert called == []


@pytest.mark.parametrize("root", ["a%7eb/", "a//b/", "b%c3%bcro/"])
def test_the_root_is_spelt_as_in_every_other_request(bare, root):
    url = URL + root
    bare.get(url + "crumbIssuer/api/json", json={"crumbRequestField": "C", "crumb": "c"})
    bare.get(url + "job/app/config.xml", body=XML.encode())
    assert controller(url).rest.item_xml("app") == XML
    assert bare.calls[-1].request.url == url + "job/app/config.xml"


@pytest.mark.parametrize("body", ["", "[]", "null", "{", "[" * 100_000], ids=lambda body: body[:4])
def test_garbled_json_is_an_error_and_never_absence(server, body):
    server.get(URL + "api/json", body=body)
    with pytest.raises(ControllerError, match="api/json did not answer with JSON"):
        controller().rest.children()


@pytest.mark.parametrize(
    ("status", "error"), [(404, NotFound), (400, Refused), (504, OutcomeUnknown)]
)
def test_a_failed_write_raises_our_error_and_voids_its_own_reads(server, status, error):
    server.post(CONFIG, status=status, headers=JENKINS)
    jenkins, voided = controller(), []
    jenkins.bridge.forget = voided.append
    with pytest.raises(error):
        jenkins.rest.update_item("app", XML)
    assert voided == ["item:app"]
