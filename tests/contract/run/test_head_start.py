"""Jobs are read while the manifest loads. That read is as good as any other, or is not used."""

import shutil
import threading

import pytest

from jenkins_cm.controller import Bridge, Connection, Controller
from jenkins_cm.controller.bridge.early import EarlyItems
from jenkins_cm.controller.transport import Broken, Transport
from jenkins_cm.errors import ControllerUnusable
from jenkins_cm.run import head_start, load
from jenkins_cm.state import StateDirectory
from tests.workspace import Workspace

JOBS = ("one", "two", "three")
JOB = "<project><description>as declared</description></project>"


class Reads:
    """The names in each read of items, apart by whether the run's own threads asked."""

    def __init__(self, monkeypatch):
        self.early, self.late, self.done = [], [], threading.Semaphore(0)
        page = Bridge._page

        def noting(bridge, **selection):
            answer = page(bridge, **selection)
            early = threading.current_thread().name.endswith("(work)")
            (self.early if early else self.late).extend(selection.get("names", ()))
            if early:
                self.done.release()
            return answer

        monkeypatch.setattr(Bridge, "_page", noting)

    def clear(self):
        self.early.clear()
        self.late.clear()


@pytest.fixture
def reads(workspace, monkeypatch):
    monkeypatch.setattr(head_start, "FEWEST_ITEMS", len(JOBS))
    monkeypatch.setattr("jenkins_cm.controller.bridge.SPLIT_FROM", len(JOBS))
    workspace.write("job.xml", JOB)
    declare(workspace)
    workspace.converge()
    return Reads(monkeypatch)


def declare(workspace, *first, top=""):
    jobs = (f"- {{job: {name}, config_file: job.xml}}" for name in JOBS)
    workspace.declare(*first, *jobs, top=top)


def after_the_early_reads(monkeypatch, reads, then=lambda: None):
    """Loading goes on only when both pages have been answered, so they did not wait for it."""
    original = load.load

    def waiting(*arguments, **named):
        assert reads.done.acquire(timeout=60) and reads.done.acquire(timeout=60)
        then()
        return original(*arguments, **named)

    monkeypatch.setattr(load, "load", waiting)


def test_each_job_is_read_once_and_before_the_manifest(workspace, reads, monkeypatch):
    after_the_early_reads(monkeypatch, reads)
    workspace.assert_quiet()
    assert (sorted(reads.early), reads.late) == (sorted(JOBS), [])
    workspace.assert_never_stored(workspace.env["JENKINS_API_TOKEN"])


def test_an_edit_and_a_deletion_are_corrected(workspace, jenkins, reads):
    jenkins.ui.edit("one", "as declared", "edited")
    jenkins.ui.delete("three")
    assert workspace.converge().changed == ["job:one", "job:three"]
    assert "one" in reads.early
    workspace.assert_quiet()


def test_a_changed_file_takes_one_more_read_for_all(workspace, reads):
    workspace.write("job.xml", JOB.replace("as declared", "new"))
    assert workspace.plan().changed == [f"job:{name}" for name in JOBS]
    assert sorted(reads.late) == sorted(JOBS)


def test_an_edit_after_the_early_read_is_not_undone_unseen(workspace, jenkins, reads, monkeypatch):
    jenkins.ui.edit("one", "as declared", "edited")
    after_the_early_reads(monkeypatch, reads, lambda: jenkins.ui.edit("one", "edited", "again"))
    assert workspace.converge()["job:one"]["changes"][0]["from"] == "again"


def test_a_command_makes_the_early_read_void(workspace, jenkins, reads, monkeypatch):
    declare(workspace, "- {exec: first, command: 'true'}")
    workspace.converge()
    after_the_early_reads(monkeypatch, reads, lambda: jenkins.ui.edit("two", "as declared", "x"))
    assert workspace.converge().changed == ["exec:first", "job:two"]


@pytest.mark.parametrize("target", [None, "*", "extension:location", "item:TEAM", "item:team/app"])
def test_a_write_makes_void_what_it_may_have_changed(target):
    early = EarlyItems()
    early.start(["Team/app", "Team2"], 10, lambda names: {name: name for name in names})
    early.void(target)
    spared = target and target.startswith("item:")
    assert list(early.take(["Team/app", "Team2"])) == (["Team2"] if spared else [])


@pytest.mark.parametrize("change", ["manifest", "url", "user", "token", "filter", "variable"])
def test_no_controller_is_asked_early_once_anything_may_name_another(
    workspace, jenkins, reads, monkeypatch, change
):
    begun = []
    monkeypatch.setattr(head_start.HeadStart, "begin", lambda self: begun.append(change))
    workspace.plan()
    assert begun.pop()
    if change == "manifest":
        declare(workspace, top="controller: {timeout: 50}")
    workspace.env |= {
        "url": {"JENKINS_URL": jenkins.url + "/"},
        "user": {"JENKINS_USER_ID": jenkins.username.upper()},
        "token": {"JENKINS_API_TOKEN": jenkins.password},
    }.get(change, {})
    workspace.plan(*{"filter": ["--target=job:one"], "variable": ["--var=a=b"]}.get(change, []))
    assert begun == []


@pytest.mark.parametrize(
    "block", ["token: !file token", "token: {token}", "url: !file url", "url: !secret {url}"]
)
def test_settings_that_no_variable_holds_give_no_head_start(workspace, jenkins, reads, block):
    workspace.write("token", workspace.env["JENKINS_API_TOKEN"])
    workspace.write("url", jenkins.url)
    declare(workspace, top="controller:\n  " + block.format(token=jenkins.token, url=jenkins.url))
    workspace.assert_quiet()
    workspace.assert_quiet()
    assert reads.early == []
    workspace.assert_never_stored(jenkins.token)


def test_a_variable_that_is_newly_set_ends_the_head_start(workspace, jenkins, reads):
    declare(workspace, top=f"controller: {{url: !env [TARGET, '{jenkins.url}']}}")
    workspace.assert_quiet()
    workspace.assert_quiet()
    assert sorted(reads.early) == sorted(JOBS)
    reads.clear()
    workspace.env["TARGET"] = jenkins.url + "/"
    workspace.assert_quiet()
    assert reads.early == []


def test_a_controller_that_is_up_only_later_is_used(workspace, reads, monkeypatch):
    tried, exchange, original = threading.Event(), Transport.exchange, load.load

    def down_at_first(*arguments):
        if threading.current_thread().name.endswith("(work)"):
            tried.set()
            raise Broken("unsent", "the connection was refused")
        return exchange(*arguments)

    monkeypatch.setattr(Transport, "exchange", down_at_first)
    monkeypatch.setattr(load, "load", lambda *a, **k: tried.wait(60) and original(*a, **k))
    workspace.assert_quiet()
    assert (tried.is_set(), sorted(reads.late)) == (True, sorted(JOBS))


def test_a_job_that_is_no_longer_declared_is_no_longer_read(workspace, reads):
    declare(workspace, "- job_builder: xml")
    for name in ("kept", "dropped"):
        workspace.write(f"xml/{name}/config.xml", JOB)
    workspace.converge()
    shutil.rmtree(workspace.root / "xml/dropped")
    workspace.assert_quiet()
    reads.clear()
    workspace.assert_quiet()
    assert sorted(reads.early) == sorted([*JOBS, "kept"])


def test_nothing_is_sent_after_it_is_abandoned(jenkins):
    controller = Controller(Connection(jenkins.url, jenkins.username, jenkins.token))
    assert controller.administer
    controller.abandon()
    with pytest.raises(ControllerUnusable, match="The run has ended"):
        controller.overview()


def test_nothing_is_read_while_another_run_has_the_state(workspace, reads):
    with StateDirectory(workspace.state).locked(0):
        run = workspace.apply("--lock-timeout", "0")
    assert (run.exit_status, reads.early) == (1, [])
    assert "another run" in run.output


def test_a_bad_file_is_reported_and_frees_the_state(workspace, reads):
    workspace.write("job.xml", "<project>")
    assert "job.xml:1: not well-formed" in workspace.apply().stderr
    with StateDirectory(workspace.state).locked(0):
        pass


def test_another_manifest_of_the_same_state_reads_only_its_own(workspace, jenkins, reads, tmp_path):
    other = Workspace(tmp_path / "other", jenkins)
    other.env = workspace.env
    other.settle(f"- {{job: four, config: '{JOB}'}}")
    assert {*reads.early, *reads.late} == {"four"}
