"""The sandbox gives the answers that a real Jenkins gave."""

import html
import json
import re

import pytest
import requests

from jenkins_cm.sandbox import Sandbox
from tests.support import SHARED

RECORDING = SHARED / "jenkins" / "exchanges.json"
pytestmark = pytest.mark.skipif(not RECORDING.exists(), reason="needs the shared recording")

# What the recording's one set-up script granted.
LOGINS = {
    "seeder": ["Overall/Read", "Job/Read", "Job/Create", "Job/Configure", "Job/Delete"],
    "reader": ["Overall/Read", "Job/Read", "Job/ExtendedRead"],
}


def steady(body):
    """Without what differs from run to run. A ciphertext keeps its length."""
    body = re.sub(r"(?<=\{AQAAABAAAAA)[\w+/]+", lambda found: "x" * len(found[0]), body)
    return re.sub(r'(?<="crumb":")[0-9a-f]{64}|(?<=<timestamp>)\d{13}', "x", body)


def send(url, request, auth):
    with requests.Session() as session, requests.Session() as other:
        headers = {"Content-Type": request.get("content_type")}
        if "crumb" in request:
            asking = session if request["crumb"] == "own" else other
            issued = asking.get(f"{url}/crumbIssuer/api/json", auth=auth)
            headers["Jenkins-Crumb"] = issued.json()["crumb"]
        return session.request(
            request["method"],
            url + request["path"],
            data=request.get("form") or request.get("body", "").encode(),
            headers=headers,
            auth=auth,
            allow_redirects=False,
        )


def recorded_plugins():
    exchanges = json.loads(RECORDING.read_text())
    listing = next(each for each in exchanges if each["about"] == "plugins")
    return [plugin["shortName"] for plugin in json.loads(listing["response"]["body"])["plugins"]]


def test_every_recorded_exchange_gets_its_recorded_answer(tmp_path):
    with Sandbox(tmp_path, plugins=recorded_plugins()) as sandbox:
        auth = {
            "admin-token": ("admin", sandbox.secure("admin", "admin")),
            "admin-password": ("admin", "admin"),
            "wrong-password": ("admin", "wrong"),
            "anonymous": None,
        } | {name: (name, name) for name in LOGINS}
        for exchange in json.loads(RECORDING.read_text()):
            about, request, wanted = exchange["about"], exchange["request"], exchange["response"]
            if about == "set up a seeder and a reader":
                for name, permissions in LOGINS.items():
                    sandbox.add_login(name, name, permissions)
            response = send(sandbox.url, request, auth[request["login"]])
            body = response.content.decode().replace(sandbox.url, "{base}")
            headers = {
                name: response.headers[name].replace(sandbox.url, "{base}")
                for name in ("Content-Type", "Location", "X-Error", "X-Jenkins")
                if name in response.headers
            }
            # The recording leaves out a header that is not ASCII, and so does the sandbox.
            if "X-Error" not in wanted.get("headers", {}):
                headers.pop("X-Error", None)
            assert (response.status_code, headers) == (
                wanted["status"],
                wanted.get("headers", {}),
            ), about
            if "html_text" in wanted:
                said = re.search(r"(?:Error|Denied) (.*) REST API", wanted["html_text"])
                assert (said[1] if said else "<html") in html.unescape(body), about
            elif request["path"] != "/scriptText":
                assert steady(body) == steady(wanted.get("body", "")), about
