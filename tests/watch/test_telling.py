"""Fights, hooks and metrics."""

import json

import pytest
import requests
import responses
from prometheus_client.parser import text_string_to_metric_families

from jenkins_cm.watch import endpoint, hooks, status

WEBHOOK = "http://127.0.0.1:9/hooks/a-secret-path"


def heard(workspace):
    return [json.loads(line) for line in workspace.read("heard").splitlines()]


def test_a_resource_that_drifts_in_every_cycle_is_named_once(local, watching):
    local.declare("- {file: contested, content: ours}", "- {file: calm, content: ours}")
    loop = watching(local)
    fights = []
    for _ in range(5):
        local.write("contested", "theirs")
        loop.cycle()
        fights.append(len(loop.status().flapping))
    assert fights == [0, 0, 1, 1, 1]
    assert loop.status().flapping == {("default", "file:contested")}
    loop.cycle()
    assert loop.events() == ["drift", "fight", "converged"]


@pytest.mark.parametrize(
    ("entry", "noop", "fought"),
    [
        ("exec: 'true'", False, False),
        ("{exec: 'true', unless: 'false'}", False, True),
        ("{file: out, content: !command [date, +%N]}", False, False),
        ("{file: out, content: !secret [!command [date, +%N]]}", False, False),
        ("{file: out, content: a, noop: true}", False, False),
        ("{file: out, content: a}", True, False),
    ],
)
def test_only_what_is_undone_is_fought_over(local, watching, entry, noop, fought):
    local.declare(f"- {entry}")
    loop = watching(local, noop=noop)
    for _ in range(4):
        assert loop.cycle().differs
    assert ("fight" in loop.events()) == fought


def test_a_command_that_always_runs_is_no_drift(local, watching):
    local.declare("- exec: 'true'")
    loop = watching(local)
    loop.cycle()
    assert loop.events() == []


def test_a_hook_hears_once_of_each_change_of_state(local, watching):
    local.write("a", "ours")
    local.write("b", "ours")
    local.declare("- {file: a, content: ours}", "- {file: b, content: ours}")
    hook = f"cd '{local.root}'; cat >> heard; echo $JENKINS_CM_EVENT >> names"
    loop = watching(local, noop=True, hook=hook)

    def twice():
        loop.cycle()
        loop.cycle()

    twice()
    local.write("a", "theirs")
    twice()
    assert local.read("a") == "theirs"
    (local.root / "b").unlink()
    (local.root / "b").mkdir()
    twice()
    (local.root / "b").rmdir()
    local.converge()
    twice()
    loop.close()
    assert [(e["event"], [r["ref"] for r in e["resources"]]) for e in heard(local)] == [
        ("drift", ["file:a"]),
        ("failure", ["file:b"]),
        ("converged", []),
    ]
    assert local.read("names").split() == ["drift", "failure", "converged"]


def test_no_secret_reaches_a_hook_or_the_log(work, jenkins, watching):
    work.declare(
        "- {user: johndoe, password: marked-password}",
        "- {exec: leak, command: 'echo $P $JENKINS_API_TOKEN; false', login: true,"
        " env: {P: !secret marked-value}}",
    )
    loop = watching(work, hook=f"cd '{work.root}'; cat >> heard; env > env")
    loop.cycle()
    loop.close()
    assert [event["event"] for event in heard(work)] == ["drift", "failure"]
    everything = work.read("heard") + work.read("env") + loop.log()
    assert "marked-" not in everything and jenkins.token not in everything


@pytest.mark.parametrize("hook", ["exit 3", "no-such-program", "exec sleep 60"])
def test_a_hook_that_fails_stops_nothing(local, watching, monkeypatch, hook):
    monkeypatch.setattr(hooks, "TIMEOUT", 0.2)
    local.declare("- {file: a, content: ours}")
    loop = watching(local, hook=hook)
    assert not loop.cycle().failed and not loop.cycle().failed
    loop.close()
    assert loop.status().hook_failures == loop.events().count("hook_failed") == 2


@responses.activate
def test_a_webhook_is_posted_to_and_its_url_is_never_logged(local, watching):
    responses.post(WEBHOOK, status=500)
    responses.post(WEBHOOK, body=requests.ConnectionError(f"cannot reach {WEBHOOK}"))
    local.declare("- {file: '<!channel>', content: private words}")
    loop = watching(local, webhook=WEBHOOK)
    loop.cycle()
    loop.cycle()
    loop.close()
    first, second = (json.loads(call.request.body) for call in responses.calls)
    assert first["text"] == "Drift corrected on default: file:&lt;!channel&gt;"
    assert first["resources"][0]["paths"] == ["content"] and "private" not in str(first)
    assert second["event"] == "converged"
    assert "answered 500" in loop.log() and "a-secret-path" not in loop.log()


def test_metrics_and_probes_follow_the_cycles(work, jenkins, watching, monkeypatch):
    work.declare("- folder: a")
    loop = watching(work)
    with endpoint.serving("127.0.0.1", 0, loop.status) as url:
        client = jenkins.client().session

        def codes():
            return [client.get(url + path).status_code for path in ("/healthz", "/readyz", "/x")]

        def metrics():
            families = text_string_to_metric_families(client.get(f"{url}/metrics").text)
            return {s.name[11:]: s.value for family in families for s in family.samples}

        assert (codes(), metrics()["cycles_total"]) == ([200, 503, 404], 0)
        loop.cycle()
        loop.cycle()
        assert codes() == [200, 200, 404]
        wanted = {"cycles_total": 2, "corrections_total": 1, "controller_up": 1}
        assert wanted.items() <= metrics().items()
        jenkins.sandbox.stop()
        loop.cycle()
        assert codes() == [200, 503, 404]
        wanted = {"failed_cycles_total": 1, "controller_up": 0, "last_run_success": 0}
        assert wanted.items() <= metrics().items()

    monkeypatch.setattr(status, "STUCK_SECONDS", -1)
    assert loop.status().unhealthy() is None
    assert status.Status(busy_since=1.0).unhealthy()


def test_the_page_shows_the_last_cycle_without_values(work, jenkins, watching):
    work.declare(
        "- {pipeline: a, script: private-script}",
        "- {exec: b, command: echo private-output; false}",
    )
    loop = watching(work)
    with endpoint.serving("127.0.0.1", 0, loop.status) as url:
        client = jenkins.client().session
        assert client.get(url).status_code == 503
        assert "private-output" in loop.cycle().resources[1].message
        page = client.get(url)
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert all(each in page.text for each in ("job:a", "type\nscript", "exec:b", "The log says"))
    assert "private" not in page.text


@pytest.mark.parametrize(
    ("text", "host"),
    [("80", "127.0.0.1"), (":80", "127.0.0.1"), ("0.0.0.0:80", "0.0.0.0"), ("[::1]:80", "::1")],
)
def test_it_listens_on_loopback_unless_a_host_is_named(text, host):
    assert endpoint.address(text) == (host, 80)


def test_what_is_newly_undeclared_is_told_once(jenkins, work, watching):
    work.declare("- {view: Ours}", top="unmanaged: {allow: [plugin, setting]}")
    loop = watching(work, {"unmanaged": True})
    loop.cycle()
    loop.cycle()
    assert loop.events() == ["drift", "converged"]
    jenkins.ui.create("by-hand", "<project/>")
    loop.cycle()
    loop.cycle()
    assert "Not declared on default: job:by-hand" in loop.log()
    assert loop.events() == ["unmanaged"]
    jenkins.ui.delete("by-hand")
    loop.cycle()
    assert loop.events() == ["converged"]
