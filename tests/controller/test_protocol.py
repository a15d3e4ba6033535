import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jenkins_cm.controller import Answer, BridgeError, Call
from jenkins_cm.controller.bridge.console import LOADER
from jenkins_cm.controller.bridge.groovy import source
from jenkins_cm.controller.protocol import READING_VERBS, Garbled, parse_answers
from jenkins_cm.errors import JenkinsCmError, NotReady
from tests.controller.scripted import CONFIG, SCRIPT, answers, controller, sent
from tests.support import ROOT
from tests.tools import tool

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.just("\njenkins-cm>>>\n"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["answers", "ok", "error", "kind", "known", "name"]), inner, max_size=3
        )
    ),
    max_leaves=8,
)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def calls_in(request):
    return json.loads(parse_qs(request.body.decode())["payload"][0])["calls"]


def echo(server):
    server.add_callback("POST", SCRIPT, lambda request: (200, {}, answers(*calls_in(request))))


@seeded
@given(st.lists(JSON, max_size=3))
def test_any_answer_survives_its_markers(values):
    parsed = parse_answers(f"noise\n{answers(*values)}Result: null\n", len(values))
    assert [answer.value() for answer in parsed] == values


@seeded
@given(JSON, st.integers(0, 200), st.integers(0, 20), st.text(max_size=5))
def test_a_damaged_reply_is_parsed_or_refused_and_never_a_traceback(value, at, cut, inserted):
    for body in (value, {"answers": [value]}, {"answers": [{"error": value}]}):
        text = f"<<<jenkins-cm\n{json.dumps(body)}\njenkins-cm>>>"
        try:
            (answer,) = parse_answers(text[:at] + inserted + text[at + cut :], 1)
            answer.value()
        except JenkinsCmError as error:
            assert isinstance(error, Garbled | BridgeError)


def test_every_cut_of_a_reply_is_refused():
    text = answers({"xml": "<a>jenkins-cm>>></a>"}).rstrip()
    for length in range(len(text)):
        with pytest.raises(Garbled):
            parse_answers(text[:length], 1)


@pytest.mark.parametrize("body", ["[" * 200_000, '{"answers": []}', "1" * 10_000])
def test_a_hostile_or_miscounted_reply_is_refused(body):
    with pytest.raises(Garbled):
        parse_answers(f"<<<jenkins-cm\n{body}\njenkins-cm>>>", 1)


def test_an_unknown_class_may_yet_come_and_suggests_a_known_one():
    error = {"kind": "unknown_class", "message": "no such", "name": "lcoal", "known": ["local"]}
    with pytest.raises(NotReady, match=r"\(known: local\); did you mean 'local'\?"):
        Answer(error=error).value()


def test_ciphertext_in_an_error_is_hidden():
    with pytest.raises(BridgeError, match=r"^bad \(hidden\)$"):
        Answer(error={"kind": "failed", "message": "bad {AQAAABAAAAAQ8m1r0d2Yx/9+aa==}"}).value()


def test_values_travel_only_as_data(server):
    echo(server)
    text = "'\"${System.exit(0)}\\ a+b=c&d;%41 é\U0001f600\r\n\x1b"
    assert controller().bridge.call("user", id=text)["id"] == text
    form = parse_qs(sent(server, SCRIPT)[0].body.decode())
    assert (form["script"], form["source"]) == ([LOADER], [source()])


def test_the_source_is_sent_once_and_again_only_when_the_controller_has_lost_it(server):
    for body in (answers(1), answers(2), "Result: jenkins-cm needs its source\n", answers(3)):
        server.post(SCRIPT, body=body)
    jenkins = controller()
    assert [jenkins.bridge.call("delete_user", id="x") for _ in range(3)] == [1, 2, 3]
    with_source = ["source" in parse_qs(one.body.decode()) for one in sent(server, SCRIPT)]
    assert with_source == [True, False, False, True]


def test_announced_reads_share_a_request_until_their_target_is_written_to(server):
    echo(server)
    server.post(CONFIG)
    jenkins, calls = controller(), [Call("user", id=name) for name in "abc"]
    jenkins.bridge.expect(*calls)
    assert [jenkins.bridge.ask(call)["id"] for call in calls] == ["a", "b", "c"]
    assert len(sent(server, SCRIPT)) == 1
    jenkins.rest.update_item("app", "<project/>")
    jenkins.bridge.call("set_user", id="B")
    jenkins.bridge.ask(calls[0])
    assert len(sent(server, SCRIPT)) == 2
    jenkins.bridge.ask(calls[1])
    assert len(sent(server, SCRIPT)) == 3


@pytest.mark.parametrize(
    ("route", "voided"),
    [
        ("job/team/config.xml", {"item:Team", "view:Team/V", "store:Team"}),
        ("job/Team/createItem?name=app", {"item:Team/app"}),
        ("job/Team/view/V/doDelete", {"item:Team", "view:Team/V"}),
        ("job/Team/credentials/store/folder/createDomain", {"item:Team", "store:Team"}),
        ("credentials/store/system/createDomain", {"store:"}),
        ("computer/n/toggleOffline", {"node:n"}),
        ("job/Team/job/app/confirmRename", None),
        ("somePlugin/configure", None),
    ],
)
def test_a_rest_write_voids_what_it_may_have_changed(server, route, voided):
    targets = {
        "item:Team",
        "item:Team/app",
        "item:None",
        "view:Team/V",
        "view:V",
        "store:Team",
        "store:",
        "node:n",
    }
    echo(server)
    server.post(SCRIPT.removesuffix("scriptText") + route)
    jenkins, calls = controller(), [Call("read", target=target) for target in targets]
    jenkins.bridge.expect(*calls)
    jenkins.bridge.batch(calls)
    jenkins.rest.post(route)
    asked_again = set()
    for call in calls:
        before = len(sent(server, SCRIPT))
        jenkins.bridge.ask(call)
        asked_again |= {call.target} if len(sent(server, SCRIPT)) > before else set()
    assert asked_again == (voided or targets)


@pytest.mark.parametrize("page", [None, {"items": [], "more": True}, {"items": [7], "more": False}])
def test_a_malformed_page_of_items_is_an_error_and_no_endless_loop(server, page):
    server.post(SCRIPT, body=answers(page))
    with pytest.raises(Garbled):
        list(controller().bridge.items(["a"]))
    with pytest.raises(Garbled):
        list(controller().bridge.all_items())


def test_every_verb_is_documented_and_only_those_that_read_are_retried():
    page = (ROOT / "docs/contributing/bridge.md").read_text().split("## Verbs that read")[1]
    reading, writing = (
        {
            verb
            for line in re.findall(r"^### .*", part, re.M)
            for verb in re.findall(r"`(\w+)`", line)
        }
        for part in page.split("## Verbs that write")
    )
    assert reading == READING_VERBS
    assert reading | writing == set(re.findall(r"^def verb_(\w+)", source(), re.M))


def test_the_bridge_compiles_without_jenkins(tmp_path):
    # Debian's launcher looks only for the default JDK, which need not be the installed one.
    java_home = Path(tool("java")).resolve().parents[1]
    (tmp_path / "bridge.groovy").write_text(source())
    done = subprocess.run(
        [tool("groovyc"), "-d", tmp_path, tmp_path / "bridge.groovy"],
        env={"JAVA_HOME": str(java_home)} | os.environ,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "Bridge.class").exists()
