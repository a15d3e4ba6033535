import logging

import jenkins as python_jenkins
import pytest
import requests

from jenkins_cm.controller import Call, Forbidden, Refused, transport
from jenkins_cm.errors import ControllerError, ControllerUnusable, OutcomeUnknown, ResourceError
from tests.controller.scripted import (
    CONFIG,
    CRUMB,
    JENKINS,
    LOGIN_PAGE,
    SCRIPT,
    STARTING,
    TOKEN,
    URL,
    answers,
    controller,
    crumb,
    sent,
)

XML = "<project/>"
REFUSED = {"body": requests.ConnectionError(ConnectionRefusedError())}
RESET = {"body": requests.ConnectionError(ConnectionResetError())}
STALL = {"body": requests.ReadTimeout()}
CUT_OFF = {"body": "<proj", "headers": {"Content-Length": "100"}}
PASSING = {
    **{str(status): {"status": status} for status in (429, 500, 502, 503, 504)},
    "reset": RESET,
    "stall": STALL,
    "cut off": CUT_OFF,
}
LASTING = PASSING | {
    "403": {"status": 403},
    "login page": {"body": LOGIN_PAGE},
    "login page as XML": {"body": LOGIN_PAGE, "content_type": "application/xml"},
    "nothing": {"body": ""},
    "redirect to login": {"status": 302, "headers": {"Location": "/jenkins/login?from=x"}},
}
LOST = {name: PASSING[name] for name in ("502", "503", "504", "reset", "stall", "cut off")}
LOST["a CDN's timeout"] = {"status": 524}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_read_is_retried(server, fault):
    server.get(CONFIG, **fault)
    server.get(CONFIG, body=XML)
    assert controller().rest.item_xml("app") == XML


@pytest.mark.parametrize("fault", [*PASSING.values(), {"body": answers(1)[:-20]}])
def test_a_bridge_call_that_only_reads_is_retried(server, fault):
    server.post(SCRIPT, **fault)
    server.post(SCRIPT, body=answers(["x"]))
    assert controller().bridge.call("list", kind="users") == ["x"]


@pytest.mark.parametrize("fault", LASTING.values(), ids=LASTING)
def test_a_failed_read_is_an_error_and_never_absence(server, fault):
    server.get(CONFIG, **fault)
    with pytest.raises(ControllerError) as error:
        controller().rest.item_xml("app")
    assert not isinstance(error.value, ControllerUnusable | OutcomeUnknown)
    assert len(sent(server, CONFIG)) <= 4


LATIN = "<?xml version='1.0' encoding='ISO-8859-1'?>"
KEY = "credentials/store/system/domain/_/credential/key/"


@pytest.mark.parametrize(
    ("route", "declaration", "charset", "encoding"),
    [
        ("job/app/", "", "", "utf-8"),
        ("job/app/", "", "", "utf-8-sig"),
        ("job/app/", LATIN, "", "latin-1"),
        ("job/app/", "", "; charset=ISO-8859-1", "utf-8"),
        ("job/store/job/domain/", "", "", "utf-8"),
        ("job/F/credentials/store/folder/domain/prod/", "", "", "latin-1"),
        (KEY, "", "", "latin-1"),
        (KEY, "", '; charset="UTF-8"', "utf-8"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_or_its_route_says(
    server, route, declaration, charset, encoding
):
    xml = declaration + "<a>Ã©</a>"  # In Latin-1, these bytes are valid UTF-8 too.
    kind = "application/xml" + charset
    server.get(URL + route + "config.xml", body=xml.encode(encoding), content_type=kind)
    assert controller().rest.get_xml(route) == xml


def test_an_answer_in_an_unknown_encoding_is_an_error(server):
    server.get(CONFIG, body="<?xml version='1.0' encoding='base64'?><a/>")
    with pytest.raises(ControllerError, match="unknown encoding 'base64'"):
        controller().rest.item_xml("app")


def test_retry_after_is_obeyed_within_reason(server, pauses):
    server.get(CONFIG, status=429, headers={"Retry-After": "7"})
    server.get(CONFIG, status=503, headers={"Retry-After": "86400"})
    server.get(CONFIG, body=XML)
    controller().rest.item_xml("app")
    assert pauses == [7, 30]


def test_the_404_of_a_proxy_whose_jenkins_is_away_is_not_absence(server):
    server.get(CRUMB, status=404)
    server.get(URL + "whoAmI/api/json", status=404)
    server.get(CONFIG, status=404)
    with pytest.raises(ControllerUnusable):
        controller(startup_timeout=5).rest.item_xml("app")


def test_a_passing_404_of_a_proxy_is_not_absence(server):
    server.get(CONFIG, status=404)
    server.get(CONFIG, body=XML)
    assert controller().rest.item_xml("app") == XML


@pytest.mark.parametrize("headers", [JENKINS, {}])
def test_the_404_of_a_running_jenkins_is_absence(server, headers):
    server.get(CONFIG, status=404, headers=headers)
    assert controller().rest.item_xml("app") is None


@pytest.mark.parametrize("fault", LOST.values(), ids=LOST)
def test_a_write_whose_answer_is_lost_is_unknown_and_not_repeated(server, fault):
    server.post(CONFIG, **fault)
    with pytest.raises(OutcomeUnknown):
        controller().rest.update_item("app", XML)
    assert len(sent(server, CONFIG)) == 1


@pytest.mark.parametrize("status", [400, 429, 500])
def test_a_refused_write_is_not_repeated_and_its_page_is_not_quoted(server, status):
    server.post(CONFIG, status=status, body="java.io.IOException: hush")
    with pytest.raises(Refused) as error:
        controller().rest.update_item("app", XML)
    assert (error.value.status, len(sent(server, CONFIG))) == (status, 1)
    assert "hush" not in str(error.value)


@pytest.mark.parametrize("fault", [RESET, {"body": "java.lang.IllegalStateException: hush\n"}])
def test_one_writing_verb_makes_the_whole_request_a_write(server, fault):
    server.post(SCRIPT, **fault)
    with pytest.raises(OutcomeUnknown) as error:
        controller().bridge.batch([Call("hello"), Call("delete_user", id="x")])
    assert len(sent(server, SCRIPT)) == 1
    assert "hush" not in str(error.value)


@pytest.mark.parametrize("away", [REFUSED, {"status": 503, "body": STARTING}])
def test_a_write_that_never_reached_jenkins_goes_on_after_its_restart(server, away):
    for _ in range(20):
        server.get(CRUMB, **away)
    crumb(server, "c2", "s2")
    server.post(CONFIG, **away)
    server.post(CONFIG)
    controller().rest.update_item("app", XML)
    headers = sent(server, CONFIG)[-1].headers
    assert (headers["Jenkins-Crumb"], headers["Cookie"]) == ("c2", "JSESSIONID=s2")


def test_a_read_outlasts_a_restart_behind_a_gateway(server):
    for _ in range(20):
        server.get(CRUMB, status=502)
    crumb(server)
    for _ in range(4):
        server.get(CONFIG, status=502)
    server.get(CONFIG, body=XML)
    assert controller().rest.item_xml("app") == XML


def test_a_crumb_that_is_never_accepted_is_not_renewed_for_ever(server):
    server.post(CONFIG, status=403, body="No valid crumb was included in the request")
    with pytest.raises(Refused, match="let cookies through"):
        controller().rest.update_item("app", XML)


@pytest.mark.parametrize(
    ("status", "location", "named"),
    [
        (301, "https://new.example.org/job/app/doDelete", "to https://new.example.org/; use"),
        (
            302,
            "http://ci.example.org/jenkins/job/app/doDelete",
            "to http://ci.example.org/jenkins/;",
        ),
        (307, "/ci/job/app/doDelete", "to https://ci.example.org/ci/; use"),
        (302, "/jenkins/job/app/doDelete/", "was not done"),
    ],
)
def test_a_redirected_write_is_not_reported_done(server, status, location, named):
    server.post(URL + "job/app/doDelete", status=status, headers={"Location": location})
    with pytest.raises(ControllerError, match="was not done") as error:
        controller().rest.delete_item("app")
    assert named in str(error.value)
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    "location",
    ["https://sso.example.org/", "/jenkins/securityRealm/commenceLogin", "/oauth2/start", "/"],
)
def test_a_redirect_that_may_be_a_sign_on_or_jenkins_own_leaves_the_write_unknown(server, location):
    server.post(URL + "job/app/doDelete", status=302, headers={"Location": location + "?/job/x"})
    with pytest.raises(OutcomeUnknown, match=f"{location}, which is not followed"):
        controller().rest.delete_item("app")
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    "location",
    ["/jenkins/", "/jenkins", "../other", "https://ci.example.org:443/jenkins/", "http://in/job/a"],
)
def test_the_redirect_that_ends_a_write_is_success_and_is_not_followed(server, location):
    server.post(URL + "job/app/doDelete", status=302, headers={"Location": location})
    controller().rest.delete_item("app")
    assert len(server.calls) == 2


def test_a_write_answered_by_a_login_page_is_not_reported_done(server):
    server.post(CONFIG, body=LOGIN_PAGE, content_type="text/html")
    with pytest.raises(OutcomeUnknown, match="web page"):
        controller().rest.update_item("app", XML)


def test_a_permission_is_named_even_on_a_translated_page(server):
    needed = {"X-Required-Permission": "hudson.model.Item.Configure"}
    server.post(CONFIG, status=403, headers=needed, body="admin fehlt das Recht")
    with pytest.raises(Forbidden, match="'admin' is missing the Job/Configure permission"):
        controller().rest.update_item("app", XML)


def test_a_reply_past_the_limit_is_refused_at_once(server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1 << 20)
    server.get(CONFIG, body="<a>" + "x" * (1 << 20) + "</a>")
    with pytest.raises(ControllerError, match="limit of 1 MiB"):
        controller().rest.item_xml("app")
    assert len(sent(server, CONFIG)) == 1


@pytest.mark.parametrize("path", ["..", "a/../b", "a/.", "a//b", "/a", ""])
def test_dots_in_a_name_never_reach_another_item(server, path):
    with pytest.raises(ResourceError, match="cannot be a name"):
        controller().rest.delete_item(path)
    assert not server.calls


def test_python_jenkins_own_methods_get_the_same_transport(server):
    server.get(CONFIG, status=502)
    server.get(CONFIG, body="<project>café</project>")
    server.get(URL + "job/gone/config.xml", status=404, headers=JENKINS)
    client = controller().client
    assert client.get_job_config("app") == "<project>café</project>"
    with pytest.raises(python_jenkins.NotFoundException):
        client.get_job_config("gone")
    with pytest.raises(ResourceError):
        client.get_job_config("a/../app")


def test_extra_headers_are_sent_and_no_secret_is_logged(server, monkeypatch, caplog):
    monkeypatch.setenv("JENKINS_API_EXTRA_HEADERS", "X-Access: hush")
    caplog.set_level(logging.DEBUG)
    assert controller().version
    assert server.calls[0].request.headers["X-Access"] == "hush"
    assert "hush" not in caplog.text
    assert TOKEN not in caplog.text
