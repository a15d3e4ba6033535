"""Text from users, commands and the controller stays text in every output."""

import io
import json
import unicodedata
from html import escape

import pytest
import requests

from jenkins_cm.printable import printable
from jenkins_cm.report import FORMATS
from jenkins_cm.run.options import Options
from jenkins_cm.watch import journal
from jenkins_cm.watch.endpoint import serving
from jenkins_cm.watch.loop import Loop
from jenkins_cm.watch.settings import Settings
from tests.workspace import Workspace

OBEYED = "\x1b\r\x07\x08\x0b\x7f\x85\x9b\u2028\u2029\u202e\u2066\u200f"
TEXT = f"<{OBEYED}>MARK"
WITH_NUL = f"\0{TEXT}"
NAME = "\u202e\u2028MARK"
"""Jenkins allows these in the name of a job."""


def assert_is_text(output):
    assert "MARK" in output
    assert not set(output) & set(f"\0{OBEYED}"), ascii(output)


@pytest.fixture
def work(tmp_path, jenkins):
    """A manifest with such text in a name, a path, a value, an output and a live description."""
    work = Workspace(tmp_path, jenkins)
    work.settle(f"- {json.dumps({'folder': NAME, 'description': TEXT})}")
    work.write("said", WITH_NUL.encode())
    entries = [
        {"folder": NAME, "description": "plain"},
        {"file": TEXT, "content": f"{TEXT}\nline"},
        {"exec": WITH_NUL, "command": "cat said; cat said >&2; false"},
        {"exec": "after", "require": f"exec:{WITH_NUL}"},
    ]
    controllers = {TEXT: {"url": jenkins.url}}
    work.write("jenkins.yaml", json.dumps({"controllers": controllers, "resources": entries}))
    return work


def test_no_control_character_or_separator_is_left():
    kinds = ("Cc", "Cs", "Zl", "Zp")
    turning = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    left = [
        each
        for each in printable("".join(map(chr, range(0x10000))))
        if unicodedata.category(each) in kinds or unicodedata.bidirectional(each) in turning
    ]
    assert left == ["\t"]
    assert printable("é 日本 👩‍💻 \x1b[0m") == "é 日本 👩‍💻 \\x1b[0m"


@pytest.mark.parametrize("command", ["plan", "apply"])
@pytest.mark.parametrize("format", FORMATS)
def test_reports(work, command, format):
    report = work.root / "report"
    run = work.cli(command, work.manifest, "--format", format, "--report", f"{format}={report}")
    assert_is_text(run.output)
    assert_is_text(report.read_bytes().decode())
    if format == "junit":
        assert "&#13;" not in run.stdout and "&#8238;" not in run.stdout


def test_the_other_commands(work, jenkins):
    work.write("a.xml", f"<project><description>{escape(TEXT)}</description></project>")
    work.write("b.xml", "<project/>")
    assert work.cli("export", work.root / f"{TEXT}.d", "--only", "job").exit_status == 0
    assert_is_text(work.runs[-1].output)
    assert_is_text((work.root / f"{TEXT}.d" / "jenkins.yaml").read_bytes().decode())
    controllers = {name: {"url": jenkins.url} for name in ("a", TEXT)}
    two = work.write(f"{TEXT}.yaml", json.dumps({"controllers": controllers}))
    work.apply()
    for arguments in (
        *(["graph", work.manifest, "--format", each] for each in ("dot", "mermaid", "json")),
        *(["history", "--format", each] for each in ("text", "json")),
        *(["doctor", two, "--format", each] for each in ("text", "json")),
        ["diff", work.root / "a.xml", work.root / "b.xml"],
        ["restore", "--list"],
        ["restore", NAME],
        ["validate", two],
    ):
        run = work.cli(*arguments)
        assert run.exit_status != 1, run
        assert_is_text(run.output)


@pytest.mark.parametrize(
    "arguments",
    [
        [TEXT],
        ["plan", f"--{TEXT}"],
        ["plan", "a", TEXT],
        ["plan", TEXT],
        ["plan", "--format", TEXT],
        ["plan", "--report", f"json={TEXT}.yaml"],
        ["types", TEXT],
        ["restore", TEXT, "--sandbox"],
    ],
    ids=ascii,
)
def test_faults_in_a_call(local, arguments):
    run = local.cli(*arguments)
    assert run.exit_status == 1
    assert_is_text(run.output)


def test_a_name_cannot_add_a_line_to_the_errors(local):
    local.write("jenkins.yaml", json.dumps({"resources": [], f"{WITH_NUL}\nApplied.": 1}))
    run = local.cli("apply", local.manifest)
    assert_is_text(run.stderr)
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize("as_json", [False, True])
def test_the_log_endpoint_and_hook_of_watch(work, monkeypatch, as_json):
    for name, value in work.env.items():
        monkeypatch.setenv(name, value or "")
    told = work.root / "told"
    with journal.logging_to(log := io.StringIO(), as_json=as_json):
        loop = Loop(work.manifest, Options(), Settings(interval=1, hook=f"cat >> {told}"))
        loop.cycle()
        with serving("127.0.0.1", 0, loop.status) as url:
            assert_is_text(requests.get(f"{url}/metrics", timeout=10).text)
        loop.close()
    assert_is_text(log.getvalue())
    events = [json.loads(line) for line in told.read_text().splitlines()]
    assert_is_text("".join(event["text"] for event in events))
