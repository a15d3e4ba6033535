"""Edits on the controller, seen and corrected between full cycles."""

import json
import threading

import pytest

from jenkins_cm.sandbox import Fault, Sandbox
from jenkins_cm.sources.job_dsl.rendering import Rendering
from jenkins_cm.state import StateDirectory
from jenkins_cm.watch import reach
from tests.contract.controller.test_bridge_conditions import IN_FOLDER, IN_SYSTEM
from tests.contract.jobs.configs import project
from tests.contract.system.test_setting import put
from tests.contract.target import Ui, eventually

APP, OTHER = "- {pipeline: app, description: ours, script: a}", "- {folder: other}"
DELETE_C = "/domain/_/credential/c/doDelete"
SECRET = "kind: secret_text, secret: a-secret"


@pytest.fixture
def rendered(jenkins, monkeypatch):
    """Counts the renderings of Job DSL. The sandbox runs no Groovy, so it is given the job."""
    jenkins.provide("job-dsl")
    calls, real = [], Rendering.answer
    job = {"name": "app", "xml": project("ours"), "previous": [], "more": False, "script": 0}
    canned = {"items": [job]} | dict.fromkeys(("views", "queued", "unmanaged", "warnings"), ())

    def answer(*arguments, **options):
        calls.append(1)
        return real(*arguments, **options) if jenkins.real else canned

    monkeypatch.setattr(Rendering, "answer", answer)
    return calls


@pytest.fixture
def started(watching):
    """A loop after its first cycle, and after the echo of that cycle's writes."""

    def start(work, options=None, **settings):
        loop = watching(work, options, **{"interval": 3600, "poll": 0.01, **settings})
        loop.cycle("start")
        assert loop.catch_up() is None
        loop.events()
        return loop

    return start


def statuses(result):
    return {each.ref: each.status for each in result.resources}


def test_an_edit_is_corrected_alone_and_its_echo_is_no_cycle(work, jenkins, started):
    work.declare(
        APP, OTHER, "- num_executors: 3", "- exec: echo >> ran", top="owner: red\nprune: true"
    )
    report = work.root / "report.json"
    loop = started(work, reports=[("json", report)])
    jenkins.ui.edit("app", "ours", "theirs")
    assert loop.wait() == "saved"
    assert statuses(loop.partial_cycle()) == {"job:app": "changed"}
    assert "theirs" not in jenkins.ui.config("app") and work.read("ran") == "\n"
    assert "Cycle 2 (saved)" in loop.log() and "pruned" not in loop.log()
    written = json.loads(report.read_text())
    assert (written["summary"]["changed"], written["summary"]["unchanged"]) == (1, 3)
    loop.events()
    assert loop.catch_up() is None
    assert (loop.log(), loop.status().cycles, loop.status().unready()) == ("", 2, None)
    assert loop.status().corrections == {"default": 4}
    assert work.cli("history", "--format", "json").document["entries"][-1]["cause"] == "drift"


@pytest.mark.parametrize(
    ("entry", "path", "ref"),
    [
        ("{view: V}", "/view/V/doDelete", "view:V"),
        ("{view: F/V}", "/job/F/view/V/doDelete", "view:F/V"),
        ("{node: n, remote_directory: /x}", "/computer/n/doDelete", "node:n"),
        ("{user: JohnDoe, password: a-password}", "/user/johndoe/doDelete", "user:JohnDoe"),
        (f"{{credentials: c, {SECRET}}}", IN_SYSTEM + DELETE_C, "credentials:c"),
        (f"{{credentials: c, store: f, {SECRET}}}", IN_FOLDER + DELETE_C, "credentials:c"),
        ("{pipeline: F/j, script: a, enable: true}", "/job/F/job/j/disable", "job:F/j"),
        ("{plugin: git, enable: true}", "/pluginManager/plugin/git/makeDisabled", "plugin:git"),
    ],
)
def test_each_type_is_found_by_its_file(work, jenkins, started, entry, path, ref):
    work.declare("- folder: F", f"- {entry}")
    loop = started(work)
    jenkins.ui.do(path)
    assert statuses(loop.catch_up())[ref] == "changed"
    work.assert_quiet()


def test_a_setting_is_corrected(work, jenkins, started):
    work.declare("- num_executors: 3", "- {setting: jenkins, values: {quietPeriod: 7}}")
    loop = started(work)
    put(jenkins, "jenkins", quietPeriod=8)
    assert statuses(loop.catch_up()) == {"setting:jenkins": "changed"}


def test_a_deleted_folder_comes_back_with_all_that_it_held(work, jenkins, started):
    held = ["{pipeline: F/j, script: a}", "{view: F/V}", f"{{credentials: c, store: F, {SECRET}}}"]
    work.declare("- folder: F", *(f"- {each}" for each in held), OTHER)
    loop = started(work)
    jenkins.ui.delete("F")
    assert list(statuses(loop.catch_up()).values()) == ["changed"] * 4
    work.assert_quiet()


def test_facts_are_read_and_dependents_run_only_after_a_correction(work, jenkins, started):
    work.write("vars.yaml", "word: ours")
    work.declare(
        "- include_vars: vars.yaml",
        "- {pipeline: app, script: a, description: !template '{{ word }}'}",
        "- {exec: echo >> refreshed, refreshonly: true, subscribe: 'job:app'}",
        "- {exec: echo >> after, require: 'job:app'}",
    )
    loop = started(work)
    jenkins.ui.edit("app", "ours", "theirs")
    assert not loop.catch_up().failed
    assert loop.catch_up() is None
    assert "ours" in jenkins.ui.config("app")
    assert work.read("refreshed") == work.read("after") == "\n\n"


@pytest.mark.parametrize(
    ("entries", "options"),
    [
        ([APP, OTHER], {"targets": ["job:other"]}),
        (["- {exec: check, command: 'false'}", APP.replace("}", ", require: 'exec:check'}")], {}),
        (
            [
                "- {exec: echo ours, register: said}",
                APP.replace("ours", "!template '{{ said.stdout }}'"),
            ],
            {},
        ),
        ([OTHER], {}),
    ],
    ids=["filtered out", "behind a failure", "needs a command", "undeclared"],
)
def test_what_a_partial_cycle_must_leave_alone(work, jenkins, started, entries, options):
    work.settle(APP)
    work.declare(*entries)
    loop = started(work, options)
    jenkins.ui.edit("app", "ours", "theirs")
    assert loop.catch_up() is None
    assert "theirs" in jenkins.ui.config("app")


def test_an_edit_during_the_first_cycle_is_not_missed(work, jenkins, watching):
    work.settle(APP)
    work.declare(APP, "- {file: last, content: a, require: 'job:app'}")

    def meanwhile(done, total, ref):
        if ref == "file:last" and not work.exists("last"):
            jenkins.ui.edit("app", "ours", "theirs")

    loop = watching(work, {"progress": meanwhile}, interval=3600, poll=0.01)
    assert statuses(loop.cycle("start"))["job:app"] == "unchanged"
    assert statuses(loop.catch_up())["job:app"] == "changed"


def test_noop_reports_drift_once_and_its_end(work, jenkins, started):
    work.settle(APP, "- {pipeline: second, description: ours, script: a}")
    loop = started(work, noop=True)
    for name, old, new, events in [
        ("app", "ours", "theirs", ["drift"]),
        ("second", "ours", "theirs", ["drift"]),
        ("second", "theirs", "theirs", []),
        ("app", "theirs", "ours", []),
        ("second", "theirs", "ours", ["converged"]),
    ]:
        jenkins.ui.edit(name, old, new)
        loop.catch_up()
        assert loop.events() == events
        assert new in jenkins.ui.config(name)


def test_a_failure_elsewhere_is_not_forgotten(work, jenkins, started):
    work.declare(APP, "- exec: 'false'")
    loop = started(work)
    jenkins.ui.edit("app", "ours", "theirs")
    assert not loop.catch_up().failed
    assert (loop.status().unready(), loop.status().failed_cycles) == ("the last cycle failed", 1)
    loop.cycle()
    assert not {"failure", "converged"} & set(loop.events())


def test_a_flapping_resource_falls_back_to_the_interval(work, jenkins, started):
    work.settle(APP)
    loop = started(work)
    for _ in range(3):
        jenkins.ui.edit("app", "ours", "theirs")
        assert loop.catch_up().differs and loop.catch_up() is None
    assert loop.events() == ["drift", "fight"]
    jenkins.ui.edit("app", "ours", "theirs")
    assert loop.catch_up() is None
    assert loop.cycle().differs and loop.status().flapping
    assert not loop.cycle().differs and not loop.status().flapping
    jenkins.ui.edit("app", "ours", "theirs")
    assert loop.catch_up().differs


def test_a_value_that_always_changes_is_not_written_after_each_write(work, started):
    work.declare(APP.replace("ours", "!command [date, +%N]"))
    assert started(work).status().cycles == 1


def test_a_write_that_failed_waits_for_the_full_cycle(work, jenkins, started):
    work.declare(APP)
    loop = started(work)
    jenkins.ui.edit("app", "ours", "theirs")
    with jenkins.full_disk():
        assert loop.catch_up().failed
    jenkins.ui.edit("app", "theirs", "again")
    assert loop.catch_up() is None
    jenkins.ui.edit("app", "again", "ours")
    assert not loop.catch_up().failed and loop.status().unready() is None


def test_a_save_is_kept_while_another_run_has_the_lock(work, jenkins, started):
    work.declare(APP)
    loop = started(work)
    with StateDirectory(work.state).locked(0):
        jenkins.ui.edit("app", "ours", "theirs")
        assert loop.wait() == "saved" and loop.partial_cycle() is None
    assert loop.wait() == "saved" and loop.partial_cycle().differs


def test_a_partial_cycle_does_not_put_off_the_full_one(work, jenkins, started, monkeypatch):
    work.declare(APP)
    loop, pauses = started(work), []
    monkeypatch.setattr(reach.Settings, "pause", lambda _, failures=0: pauses.append(1) or 3600)
    for _ in range(2):
        jenkins.ui.edit("app", "ours", "theirs")
        assert loop.wait() == "saved" and loop.partial_cycle()
    assert len(pauses) == 1


def test_polls_share_one_session_and_go_on_after_an_outage(work, jenkins, started):
    work.declare(APP)
    loop = started(work)
    jenkins.sandbox.requests.clear()
    assert loop.catch_up() is None
    assert {request.path for request in jenkins.sandbox.requests} == {"/scriptText"}
    jenkins.sandbox.stop()
    assert loop.catch_up() is None and loop.catch_up() is None
    assert loop.events() == ["warning"]
    jenkins.sandbox.start()
    jenkins.ui.edit("app", "ours", "theirs")
    assert loop.wait() == "saved" and loop.partial_cycle().differs


def test_without_administer_it_says_once_that_it_has_only_the_interval(work, jenkins, watching):
    work.settle(APP)
    work.log_in("reader", ["Overall/Read", "Job/Read", "Job/ExtendedRead", "Job/Configure"])
    loop = watching(work, interval=0.2, poll=0.01)
    for cause in ("start", "interval", "interval"):
        assert not loop.cycle(cause).failed
        assert loop.wait() == "interval"
    assert loop.log().count("only at the interval, because polling needs the script console") == 1


def test_poll_0_asks_nothing(work, jenkins, watching):
    work.declare(APP)
    loop = watching(work, interval=0.2, poll=0)
    loop.cycle("start")
    jenkins.ui.edit("app", "ours", "theirs")
    jenkins.sandbox.requests.clear()
    assert loop.wait() == "interval" and jenkins.sandbox.requests == []


def test_a_poll_that_hangs_holds_up_no_other_controller_or_signal(local, tmp_path, started):
    with Sandbox(tmp_path / "east") as east, Sandbox(tmp_path / "west") as west:
        top = f"controllers: {{east: {{url: '{east.url}'}}, west: {{url: '{west.url}'}}}}"
        local.write("a.xml", project("ours"))
        local.declare("- {job: a, config_file: a.xml}", top=top)
        loop, release, ui = started(local), threading.Event(), Ui(east.url, None)
        west.fault = lambda number, request: Fault(before=release.wait)
        west.requests.clear()
        try:
            ui.edit("a", "ours", "theirs")
            assert loop.wait() == "saved"
            assert [each.controller for each in loop.partial_cycle().resources] == ["east"]
            eventually(lambda: loop._polling.ask_those_due() or west.requests)
            loop.ask()
            assert loop.wait() == "signal" and len(west.requests) == 1
        finally:
            release.set()
            ui.session.close()


def test_a_job_from_job_dsl_is_corrected_without_rendering_again(work, jenkins, started, rendered):
    work.write("jobs.groovy", "job('app') { description('ours') }")
    work.declare("- job_dsl: jobs.groovy")
    loop = started(work)
    jenkins.ui.edit("app", "ours", "theirs")
    assert statuses(loop.catch_up()) == {"job:app": "changed"}
    assert "ours" in jenkins.ui.config("app") and len(rendered) == 1


def test_a_setting_from_a_casc_file_is_corrected(work, jenkins, started):
    work.write("casc.yaml", "jenkins: {systemMessage: '${NOT_SET:-ours}'}")
    work.declare("- casc: casc.yaml")
    loop = started(work)
    put(jenkins, "jenkins", systemMessage="theirs")
    assert statuses(loop.catch_up())["setting:jenkins"] == "changed"
    work.assert_quiet()
