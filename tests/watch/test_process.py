"""The command itself, with real signals."""

import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from os import environ

import pytest

from jenkins_cm.sandbox import Fault
from tests.contract.jobs.configs import project


@contextmanager
def started(workspace, *flags):
    command = [sys.executable, "-m", "jenkins_cm", "watch", "--log-format", "json", *flags]
    with subprocess.Popen(
        command, cwd=workspace.root, env=environ | workspace.env, stderr=subprocess.PIPE, text=True
    ) as child:
        watchdog = threading.Timer(120, child.kill)
        watchdog.start()
        try:
            yield child
        finally:
            watchdog.cancel()
            child.kill()


def until(child, event):
    """Every line on the way must be JSON."""
    return next(line for line in map(json.loads, child.stderr) if line["event"] == event)


def test_a_cycle_follows_an_edit_and_a_hangup(work, jenkins):
    work.write("a.xml", project("one"))
    work.declare("- {job: a, config_file: a.xml}")
    with started(work, "--interval", "1h", "--listen", "0") as child:
        url = until(child, "start")["listen"]
        assert url.startswith("http://127.0.0.1:")
        assert until(child, "cycle")["cause"] == "start"
        assert jenkins.client().session.get(f"{url}/readyz").status_code == 200

        work.write("a.xml", project("two"))
        assert until(child, "cycle")["cause"] == "edit"

        jenkins.ui.edit("a", "two", "by hand")
        child.send_signal(signal.SIGHUP)
        assert until(child, "resource")["changes"] == [
            {"path": "description", "from": "by hand", "to": "two"}
        ]
        assert until(child, "cycle")["cause"] == "signal"
        child.terminate()
        assert until(child, "stop") and child.wait() == 0
    assert len(work.cli("history", "--format", "json").document["entries"]) == 3


def test_sigterm_finishes_the_write_in_hand_and_begins_no_other(work, jenkins):
    work.declare("- folder: a", "- {folder: b, require: 'job:a'}")
    arrived, signalled = threading.Event(), threading.Event()

    def hold():
        arrived.set()
        signalled.wait(60)

    jenkins.sandbox.fault = lambda number, request: Fault(before=hold) if request.write else None
    with started(work) as child:
        assert arrived.wait(60)
        child.terminate()
        threading.Timer(0.4, signalled.set).start()
        cycle = until(child, "cycle")
        assert child.wait() == 0
    assert (cycle["summary"]["changed"], cycle["summary"]["skipped"]) == (1, 1)
    assert (jenkins.ui.exists("a"), jenkins.ui.exists("b")) == (True, False)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--interval", "0"], "more than 0"),
        (["--interval", "soon"], "30s, 5m"),
        (["--listen", "localhost"], "HOST:PORT"),
        (["--listen", "70000"], "HOST:PORT"),
        (["--webhook", "example.org"], "http or https"),
        (["--limit", "nobody"], "no controller is named"),
    ],
)
def test_a_wrong_call_is_refused_before_any_cycle(local, flags, words):
    local.declare("- {file: out, content: a}")
    run = local.cli("watch", local.manifest, *flags)
    assert run.exit_status == 1 and words in run.stderr, run
    assert not local.exists("out")


def test_a_port_in_use_is_refused_before_any_cycle(local):
    local.declare("- {file: out, content: a}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = local.cli("watch", local.manifest, "--listen", taken.getsockname()[1])
    assert run.exit_status == 1 and "cannot be used" in run.stderr, run
    assert not local.exists("out")
