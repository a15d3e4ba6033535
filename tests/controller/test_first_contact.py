import subprocess
import sys

import pytest
import requests

from jenkins_cm.controller import diagnose
from jenkins_cm.errors import ControllerUnusable
from tests.controller.scripted import (
    CONFIG,
    CRUMB,
    JENKINS,
    LOGIN_PAGE,
    SCRIPT,
    STARTING,
    TOKEN,
    URL,
    controller,
    crumb,
    sent,
)

REFUSED = requests.ConnectionError(ConnectionRefusedError())
NO_READ = "<p>admin is missing the Overall/Read permission</p>"
UNUSABLE = {
    "refused": ({"body": REFUSED}, "cannot be reached (the connection was refused)"),
    "wrong token": ({"status": 401}, "refuses the API token of 'admin'"),
    "no read": (
        {"status": 403, "headers": JENKINS, "body": NO_READ},
        "the Overall/Read permission",
    ),
    "sign-on page": ({"body": LOGIN_PAGE}, "answers with a web page"),
    "another API": ({"json": {"status": "ok"}}, "is not the root of a Jenkins"),
    "a firewall": ({"status": 403}, "A proxy or firewall refuses requests"),
    "wrong path": ({"status": 404}, "any context path"),
    "dead gateway": ({"status": 502}, "cannot be reached (it answers 502)"),
    "moved": (
        {"status": 301, "headers": {"Location": "https://new.example.org/crumbIssuer/api/json"}},
        "redirects to https://new.example.org/; use that",
    ),
    "sign-on": (
        {"status": 302, "headers": {"Location": "https://sso.example.org/in?state=hush"}},
        "redirects to https://sso.example.org/in, which is not followed",
    ),
}


@pytest.mark.parametrize(("reply", "expected"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_server_gets_one_sentence_quickly_and_is_not_asked_again(
    bare, pauses, reply, expected
):
    bare.get(CRUMB, **reply)
    bare.get(URL + "whoAmI/api/json", status=404)
    jenkins = controller()
    with pytest.raises(ControllerUnusable) as first:
        jenkins.rest.item_xml("app")
    message, asked = str(first.value), len(bare.calls)
    assert expected in message
    assert message.endswith(".")
    assert ". " not in message
    assert TOKEN not in message
    assert sum(pauses) < 2
    with pytest.raises(ControllerUnusable) as second:
        jenkins.bridge.call("hello")
    assert (str(second.value), len(bare.calls)) == (message, asked)


def test_the_setup_wizard_is_named(bare):
    bare.get(CRUMB, status=403, headers=JENKINS)
    bare.get(URL + "login", body="<code>/var/jenkins_home/secrets/initialAdminPassword</code>")
    with pytest.raises(ControllerUnusable, match="locked by its setup wizard"):
        _ = controller(username=None, token=None).version


def test_a_start_up_is_waited_out(bare):
    for _ in range(30):
        bare.get(CRUMB, status=503, body=STARTING)
    crumb(bare)
    assert controller().version == "2.555.3"


def test_a_good_login_that_a_starting_jenkins_refuses_is_not_given_up(bare):
    bare.get(URL + "whoAmI/api/json", status=503, body=STARTING)
    for _ in range(2):
        bare.get(CRUMB, status=401)
        crumb(bare)
    bare.post(CONFIG, status=401)
    bare.post(CONFIG)
    controller().rest.update_item("app", "<project/>")
    assert [call.response.status_code for call in bare.calls][-2:] == [200, 200]


def test_a_wrong_password_is_tried_once_so_that_no_directory_locks_the_account(bare):
    bare.get(CRUMB, status=401)
    with pytest.raises(ControllerUnusable, match="refuses the password"):
        _ = controller(token="wrong").version
    assert sum("Authorization" in call.request.headers for call in bare.calls) == 1


@pytest.mark.parametrize(("secret", "forms"), [("0123456789abcdef" * 2, 0), ("a-password", 1)])
def test_a_legacy_token_is_never_tried_as_a_password(server, secret, forms):
    server.get(CONFIG, body="<project/>", headers=JENKINS)
    form = server.post(URL + "j_spring_security_check", status=302)
    jenkins = controller(token=secret)
    for _ in range(10):
        jenkins.rest.item_xml("app")
    assert form.call_count == forms


def test_a_jenkins_that_never_finishes_starting_points_to_its_log(bare):
    bare.get(CRUMB, status=503, body=STARTING)
    with pytest.raises(ControllerUnusable, match="its log for a failed start"):
        _ = controller(startup_timeout=0).version


def test_a_login_that_is_revoked_in_mid_run_ends_the_run(server):
    server.get(CRUMB, status=401)
    server.get(CONFIG, status=401)
    with pytest.raises(ControllerUnusable, match="refuses the API token"):
        controller().rest.item_xml("app")


def test_a_login_that_makes_jenkins_fail_points_to_its_directory(bare):
    bare.get(CRUMB, status=500, headers=JENKINS)
    bare.get(URL + "whoAmI/api/json", json={})
    with pytest.raises(ControllerUnusable, match="can reach its directory"):
        _ = controller().version


def test_a_start_up_that_never_ends_is_given_up(bare, pauses):
    bare.get(CRUMB, status=503, body=STARTING)
    with pytest.raises(ControllerUnusable, match=r"after 20 s \(it is still starting\)"):
        _ = controller(startup_timeout=20).version
    assert sum(pauses) == pytest.approx(20)


def test_a_closed_port_is_waited_for_on_request(bare):
    for _ in range(10):
        bare.get(CRUMB, body=REFUSED)
    crumb(bare)
    assert controller(wait=60).version == "2.555.3"


def test_a_controller_with_crumbs_switched_off_is_written_to_without_one(bare):
    bare.get(CRUMB, status=404, headers=JENKINS)
    bare.get(URL + "whoAmI/api/json", json={"authenticated": True}, headers=JENKINS)
    bare.post(CONFIG)
    controller().rest.update_item("app", "<project/>")
    assert "Jenkins-Crumb" not in sent(bare, CONFIG)[0].headers


@pytest.mark.parametrize("url", [URL, URL[:-1], f" {URL}/ ", URL.replace("ci.", "CI.")])
def test_a_url_works_as_people_type_it(server, url):
    assert controller(url).version == "2.555.3"


@pytest.mark.parametrize(
    "url",
    ["", "ci.example.org", "ftp://ci", "http://", "http://ci:hush", "http://a:hush@ci", "http://["],
)
def test_a_bad_url_is_refused_without_being_quoted(bare, url):
    with pytest.raises(ControllerUnusable, match="url") as error:
        _ = controller(url).version
    assert "hush" not in str(error.value)
    assert not bare.calls


def test_a_token_without_a_username_is_not_silently_anonymous(bare):
    with pytest.raises(ControllerUnusable, match="no username"):
        _ = controller(username=None).version


def test_a_hidden_console_means_no_administer(server):
    server.post(SCRIPT, status=403)
    assert controller().administer is False


def test_doctor_reports_an_unusable_controller_as_a_finding(bare):
    bare.get(CRUMB, status=401)
    (finding,) = diagnose(controller())
    assert (finding.level, finding.advice) == ("error", "check the controller's username and token")


def test_doctor_takes_no_part_of_a_cause_for_advice(server):
    server.get(URL + "whoAmI/api/json", status=400, headers=JENKINS | {"X-Error": "one; two."})
    finding = diagnose(controller())[-1]
    assert finding.text == "GET /whoAmI/api/json failed with 400: one; two."
    assert finding.advice is None


def test_an_unusable_controller_keeps_its_advice_for_later_requests(bare):
    bare.get(CRUMB, status=401)
    jenkins = controller()
    assert diagnose(jenkins) == diagnose(jenkins)
    with pytest.raises(ControllerUnusable, match=r"'admin'; check .* username and token\.$"):
        jenkins.rest.item_xml("app")


def test_the_connection_does_not_show_its_token():
    assert TOKEN not in repr(controller().connection)


def test_a_controller_can_be_made_without_loading_the_http_libraries():
    code = (
        "import sys; from jenkins_cm.controller import *; Controller(Connection('http://ci'));"
        "print(sorted({'requests', 'urllib3', 'jenkins'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
