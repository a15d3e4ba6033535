"""Replies that a healthy Jenkins never gives, served by `responses`."""

import json

import pytest
import responses

from jenkins_cm.controller import Connection, Controller, handshake

URL = "https://ci.example.org/jenkins/"
TOKEN = "11" + "ab" * 16
JENKINS = {"X-Jenkins": "2.555.3"}
CRUMB = URL + "crumbIssuer/api/json"
CONFIG = URL + "job/app/config.xml"
SCRIPT = URL + "scriptText"
STARTING = "<html>Please wait while Jenkins is getting ready to work</html>"
LOGIN_PAGE = "<!DOCTYPE html><html><form action='/sso'></form></html>"


def controller(url=URL, **settings):
    return Controller(Connection(url, **{"username": "admin", "token": TOKEN} | settings))


def crumb(server, value="c1", session="s1"):
    server.get(
        CRUMB,
        json={"crumbRequestField": "Jenkins-Crumb", "crumb": value},
        headers=JENKINS | {"Set-Cookie": f"JSESSIONID={session}; Path=/jenkins; HttpOnly"},
    )


def answers(*values):
    return "<<<jenkins-cm\n{}\njenkins-cm>>>\n".format(
        json.dumps({"answers": [{"ok": value} for value in values]})
    )


def sent(server, url):
    return [call.request for call in server.calls if call.request.url.partition("?")[0] == url]


@pytest.fixture
def pauses(monkeypatch):
    """A clock that moves only by sleeping, and the record of each sleep."""
    slept = []

    class Clock:
        sleep = slept.append

        @staticmethod
        def monotonic():
            return sum(slept)

    monkeypatch.setattr(handshake, "time", Clock)
    monkeypatch.setattr("jenkins_cm.controller.client.time", Clock)
    return slept


@pytest.fixture
def bare(pauses):
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        yield mock


@pytest.fixture
def server(bare):
    """A Jenkins that answers first contact."""
    crumb(bare)
    return bare
