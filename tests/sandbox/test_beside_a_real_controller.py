"""The same requests go to the sandbox and to a real Jenkins, and must get the same answers.

A step is `get: PATH`, `post: PATH` (with `xml`, `form` or `content_type`) or a bridge `call`,
sent as the administrator or as its `login`. An `account` step adds a login with few permissions.
A step that `needs` a plugin is left out if the real controller lacks it.
"""

import difflib
import json
import os
import posixpath
import re

import pytest
import yaml

from jenkins_cm.controller.bridge import PRESERVED
from jenkins_cm.controller.bridge.console import LOADER
from jenkins_cm.controller.bridge.groovy import source
from jenkins_cm.secrets import FOR_BRIDGE
from tests.contract.target import open_target
from tests.sandbox.calls import KEY
from tests.support import FIXTURES

pytestmark = pytest.mark.skipif(
    not os.environ.get("JENKINS_CM_TEST_URL"), reason="needs a real controller"
)
SCENARIOS = sorted((FIXTURES / "sandbox").glob("*.yaml"))
# Versions, random bytes, and what depends on the set of installed plugins or on Java's wording.
UNSTEADY = r'(?<=@)[\w.-]+(?=\\?")|\{AQAAAB[\w+/=]+\}|(?<=queue/item/)\d+'


def lines(value, path=""):
    if isinstance(value, dict):
        shown = sorted(key for key in value if key not in ("digest", "fields", "known", "type"))
        return [line for key in shown for line in lines(value[key], f"{path}.{key}")]
    if isinstance(value, list) and value:
        return [line for each in value for line in lines(each, f"{path}[]")]
    if path.endswith("xml"):
        return value.split("\n")
    return [f"{path} = {value!r}"]


def take(target, step):
    if "account" in step:
        target.add_login(*step["account"])
        return []
    ui = target.client(*step["login"]) if "login" in step else target.ui
    if "call" in step:
        payload = json.dumps(
            {"key": KEY, "preserve": PRESERVED, "secrets": FOR_BRIDGE, "calls": [step["call"]]}
        )
        printed = ui.do(
            "/scriptText", data={"script": LOADER, "source": source(), "payload": payload}
        )
        (answer,) = json.loads(printed.text.splitlines()[1])["answers"]
        if answer.get("error", {}).get("kind") == "failed":
            del answer["error"]["message"]
        if not target.real and answer.get("error", {}).pop("note", None):
            # Of a class that it lacks, the sandbox must not claim that Jenkins lacks it.
            answer["error"]["message"] = answer["error"]["message"].replace(
                "the sandbox knows", "Jenkins knows"
            )
        return lines(answer)
    if "get" in step:
        response = ui.get(step["get"])
    else:
        headers = {"Content-Type": step["content_type"]} if "content_type" in step else {}
        form = {"data": step["form"]} if "form" in step else {}
        response = ui.post(step["post"], step.get("xml"), headers=headers, **form)
    kind = response.headers.get("Content-Type", "").partition(";")[0]
    location = response.headers.get("Location", "").removeprefix(target.url)
    # Jetty resolves the dots in a redirect, and Tomcat does not.
    location = location and posixpath.normpath(location)
    seen = [f"{response.status_code} {location}"]
    if kind == "application/json" and response.ok:
        seen += lines(response.json())
    elif kind == "application/xml":
        seen += response.content.decode().split("\n")
    return seen


def transcript(target, step):
    # A scan in the background adds this element at a moment of its own.
    seen = (line for line in take(target, step) if line != "  <actions/>")
    return [re.sub(UNSTEADY, "…", line.replace(target.url, "")) for line in seen]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_both_give_the_same_answers(target, tmp_path, scenario):
    differences = []
    with open_target(tmp_path) as real:
        for step in yaml.safe_load(scenario.read_text()):
            if "needs" in step and not real.has_plugin(step["needs"]):
                continue
            both = transcript(real, step), transcript(target, step)
            changed = list(difflib.unified_diff(*both, "real", "sandbox", n=1, lineterm=""))[2:]
            if changed:
                differences += [f"## {json.dumps(step)[:150]}", *changed]
    if differences:
        pytest.fail("\n".join(["- real, + sandbox", *differences]), pytrace=False)
