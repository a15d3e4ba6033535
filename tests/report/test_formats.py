import json
import os
import threading

import pytest
from lxml import etree
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from jenkins_cm import Change, ResourceResult, Result, render
from jenkins_cm.report import markdown
from jenkins_cm.report.formats import FORMATS
from tests.tools import passes

AWKWARD = (
    '`x` ``` <img src=x> [a](b) @all *b* | "q" \\ ]]> &amp; \x1b[31m \ud800 \uffff é\n# h\n```'
)


def drift(ref, old="a", new="b", **more):
    more = {"status": "changed", "action": "update", "drifted": True} | more
    return ResourceResult(ref, "ci.east", changes=[Change("description", old, new)], **more)


def result(planned=True):
    resources = [
        drift("job:a"),
        drift("job:held", status="changed" if planned else "skipped", noop=True),
        ResourceResult("job:calm", "ci.east"),
        ResourceResult("exec:bad", "ci.east", "failed", message="exit status 1\nmore"),
        ResourceResult("job:after", "ci.east", "skipped", message="it depends on exec:bad"),
    ]
    return Result(resources, planned, started=1.7e9, seconds=2)


def awkward():
    resources = [drift(f"job:{AWKWARD}", AWKWARD, "b", message=AWKWARD, warnings=[AWKWARD])]
    resources.append(ResourceResult("exec:b", AWKWARD, "failed", message=AWKWARD))
    return Result(resources, True, errors=[AWKWARD], warnings=[AWKWARD])


def samples(text):
    families = text_string_to_metric_families(text + "\n")
    return {(s.name[11:], *s.labels.values()): s.value for f in families for s in f.samples}


@pytest.mark.parametrize(("planned", "corrected"), [(True, "failure"), (False, "system-out")])
def test_junit_fails_what_is_left_different(planned, corrected):
    root = etree.fromstring(render(result(planned), "junit").encode())
    assert {case.get("name"): [each.tag for each in case] for case in root.iter("testcase")} == {
        "job:a": [corrected],
        "job:held": ["failure"],
        "job:calm": [],
        "exec:bad": ["error"],
        "job:after": ["skipped"],
        "run": [],
    }
    counts = [root.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["6", str(1 + planned), "1", "1"]
    case = root.find(".//testcase")
    assert case.get("classname") == "ci_east.job"
    assert 'description: "a" -> "b"' in case[0].text


def test_users_text_stays_text_in_junit():
    root = etree.fromstring(render(awkward(), "junit").encode())
    assert "<img src=x>" in root.find(".//failure").text and root.find(".//img") is None
    named = Result([drift("job:a", "[[ATTACHMENT|/some/file]]")])
    assert "[[ATTACHMENT" not in render(named, "junit")


def test_users_text_stays_text_in_markdown():
    tokens = MarkdownIt("commonmark").parse(render(awkward(), "markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h3"]
    assert not [
        t for t in tokens + inline if "@all" in t.content and t.type in ("text", "html_block")
    ]
    assert sum("@all" in token.content for token in tokens if token.type == "fence") == 4


@pytest.mark.parametrize(("count", "words"), [(100, "the details of"), (10_000, "more resources")])
def test_markdown_is_bounded_and_cuts_no_deletion(count, words):
    lines = "ü" * 300 + "\n"
    resources = [drift(f"job:{n}", lines * 2, str(n)) for n in range(count)]
    resources[0] = drift("job:0", lines * 5000, "")
    resources += [drift(f"job:x{n}", lines * 9, str(n)) for n in range(20)]
    text = render(Result([*resources, drift("job:last", action="delete")], True), "markdown")
    assert len(text.encode()) <= markdown.MOST_BYTES
    assert "**delete** `job:last`" in text and words in text.splitlines()[-1]


def test_markdown_tells_of_a_controller_that_is_down_once():
    failed = [ResourceResult(f"job:{n}", "east", "failed", message="it is down") for n in range(50)]
    text = render(Result(failed), "markdown")
    assert text.count("it is down") == 1 and "`job:0` and 49 more" in text


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_command_that_would_run_without_counting_as_a_change_is_shown(format):
    probe = ResourceResult("exec:probe", "ci.east", action="run", message="it would run")
    text = render(Result([probe, ResourceResult("job:calm", "ci.east")], True), format)
    assert "probe" in text and "it would run" in text and "calm" not in text


def test_prometheus_counts_drift_that_was_found_and_drift_that_is_left():
    found = samples(render(result(planned=False), "prometheus"))
    assert {
        ("last_run_timestamp_seconds",): 1.7e9 + 2,
        ("last_run_success",): 0,
        ("resources", "ci.east", "skipped"): 2,
        ("drifted_resources", "ci.east"): 2,
        ("uncorrected_resources", "ci.east"): 1,
        ("resource_drifted", "ci.east", "job:a"): 1,
    }.items() <= found.items()
    many = Result([drift(f"job:{n}") for n in range(500)])
    assert len(samples(render(many, "prometheus"))) < 120


def test_promtool_accepts_the_metrics_of_a_run_and_of_the_loop():
    from jenkins_cm.report.prometheus import exposition
    from jenkins_cm.watch.status import Status

    status = Status(awkward(), up={"a": True}, flapping=frozenset({("a", AWKWARD)}))
    text = exposition(status.metrics())
    passes("promtool", "check", "metrics", input=text)


def test_one_run_writes_several_reports_with_no_secret(local):
    local.declare("- {file: a, content: !secret marked}", "- {file: b, content: shown}")
    flags = [part for f in FORMATS for part in ("--report", f"{f}={local.root}/new/report.{f}")]
    run = local.cli("plan", local.manifest, "--format", "markdown", *flags)
    assert run.exit_status == 2
    assert sorted(os.listdir(local.root / "new")) == sorted(f"report.{f}" for f in FORMATS)
    assert local.read("new/report.markdown") == run.stdout
    assert json.loads(local.read("new/report.json"))["summary"]["changed"] == 2
    for format in FORMATS:
        text = local.read(f"new/report.{format}")
        assert "file:b" in text and "marked" not in text and "\x1b" not in text


def test_bad_input_replaces_the_reports_of_a_good_run(local):
    flags = ["--report", f"prometheus={local.root}/m.prom", "--report", f"junit={local.root}/j.xml"]
    local.declare("- {file: a, content: a}")
    local.converge(*flags)
    assert samples(local.read("m.prom"))["last_run_success",] == 1
    local.declare("- {file: a, contnet: a}")
    assert local.apply(*flags).exit_status == 1
    assert samples(local.read("m.prom"))["last_run_success",] == 0
    assert "jenkins.yaml:2" in etree.parse(local.root / "j.xml").findtext(".//error")


def test_a_report_that_cannot_be_written_fails_the_run_and_spares_the_rest(local):
    local.write("in.xml", "input")
    local.declare("- {file: a, source: in.xml}")
    names = {"junit": "in.xml", "text": "a/below-a-file", "json": "good"}
    run = local.apply(*(f"--report={f}={local.root / name}" for f, name in names.items()))
    assert run.exit_status == 1 and run.changed == ["file:a"]
    assert "the manifest reads it" in run.stderr and "cannot be written" in run.stderr
    assert local.read("in.xml") == "input" and local.exists("good")


def test_a_report_may_go_to_a_pipe(local):
    local.declare("- {file: a, content: a}")
    os.mkfifo(pipe := local.root / "pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append(pipe.read_text()), daemon=True)
    reader.start()
    local.plan("--report", f"text={pipe}")
    reader.join(10)
    assert "file:a" in read[0] and pipe.is_fifo()


def test_a_report_to_a_descriptor_is_added_to_what_is_there(local):
    local.declare("- {file: a, content: a}")
    with local.write("log", "earlier\n").open("a") as log:
        local.plan("--report", f"text=/dev/fd/{log.fileno()}")
    assert local.read("log").startswith("earlier\n+ file:a")


@pytest.mark.parametrize("value", ["junit", "xml=a", "junit=", "junit=.", "text=jenkins.yaml"])
def test_a_wrong_report_is_refused_before_the_run(local, value):
    local.declare("- {file: a, content: a}")
    run = local.apply("--report", value)
    assert run.exit_status == 1 and "--report" in run.stderr and not local.exists("a")
