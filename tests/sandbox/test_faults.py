import pytest
import requests

from jenkins_cm.sandbox import Fault
from tests.contract.target import XML, eventually
from tests.sandbox.calls import freestyle


def create(target, **options):
    url = f"{target.url}/createItem?name=app"
    return target.ui.session.post(url, freestyle(), headers=XML, **options)


def once(target, fault):
    target.sandbox.fault = lambda number, request: fault if number == 1 else None


@pytest.mark.parametrize(
    ("fault", "error", "done"),
    [
        (Fault.reset(), requests.ConnectionError, False),
        (Fault.lost_answer(), requests.ConnectionError, True),
        (Fault.cut_off(), requests.exceptions.ChunkedEncodingError, True),
        (Fault.stall(), requests.Timeout, False),
    ],
)
def test_a_broken_connection_may_or_may_not_have_written(target, fault, error, done):
    once(target, fault)
    with pytest.raises(error):
        create(target, timeout=0.1 if fault.kind == "stall" else 30)
    assert target.ui.exists("app") is done


@pytest.mark.parametrize(("code", "wait"), [(500, None), (502, None), (503, 2), (429, 0)])
def test_an_injected_status_writes_nothing(target, code, wait):
    once(target, Fault.status(code, retry_after=wait))
    response = create(target)
    assert response.status_code == code
    assert response.headers.get("Retry-After") == (None if wait is None else str(wait))
    assert not target.ui.exists("app")


@pytest.mark.parametrize("fault", [Fault.expired_crumb(), Fault.restart(0)])
def test_a_crumb_ends_with_its_session(target, fault):
    ui = target.client("admin", target.password)
    crumb = {"Jenkins-Crumb": ui.json("/crumbIssuer")["crumb"]}
    assert ui.session.post(f"{target.url}/cancelQuietDown", headers=crumb).ok
    once(target, fault)
    ui.get("/api/json")
    assert ui.session.post(f"{target.url}/cancelQuietDown", headers=crumb).status_code == 403


def test_a_restart_answers_503_for_a_moment(target):
    before = target.ui.get("/api/json").headers["X-Jenkins-Session"]
    target.sandbox.restart_seconds = 0.3
    target.ui.do("/safeRestart")
    assert target.ui.get("/api/json").status_code == 503
    after = eventually(lambda: target.ui.get("/api/json"))
    assert after.headers["X-Jenkins-Session"] != before


def test_callbacks_run_on_either_side_of_a_write(target):
    seen, other = [], target.client("admin", target.token)
    look = Fault(
        before=lambda: seen.append(other.exists("app")),
        after=lambda: seen.append(other.exists("app")),
    )
    target.sandbox.fault = lambda number, request: look if request.write else None
    assert create(target).status_code == 200
    assert seen == [False, True]


def test_the_log_is_bounded_and_keeps_no_login(target, monkeypatch):
    monkeypatch.setattr("jenkins_cm.sandbox.embedded.MAX_LOGGED", 2)
    target.ui.exists("old")
    create(target)
    target.ui.exists("gone")
    logged = [(each.method, each.path, each.status, each.write) for each in target.sandbox.requests]
    assert logged == [("POST", "/createItem", 200, True), ("GET", "/job/gone/api/json", 404, False)]
    assert not any(each.headers or each.body for each in target.sandbox.requests)
