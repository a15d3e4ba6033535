"""`build` on a controller."""

import pytest

from jenkins_cm.resources.jobs import launch
from jenkins_cm.sandbox import Fault
from tests.contract.target import eventually, job_path
from tests.workspace import Workspace

JOB = """
    - pipeline: p
      script: {script}
      parameters:
        - {{name: TARGET, kind: choice, choices: [staging, production]}}
        - {{name: NOTE}}
        - {{name: DRY, kind: boolean}}
        - {{name: TOKEN, kind: password}}
    """
PASSING = JOB.format(script="def done = true")
NO_AGENT = "<project><assignedNode>nowhere</assignedNode><canRoam>false</canRoam></project>"


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins("workflow-job", "workflow-cps")
    return Workspace(tmp_path, jenkins)


@pytest.fixture
def sandbox(jenkins):
    if jenkins.real:
        pytest.skip("only the sandbox can lose an answer")
    return jenkins.sandbox


def builds(jenkins, name="p"):
    """The parameters of each build, once the queue is empty."""
    eventually(lambda: not jenkins.ui.json("/queue", tree="items[id]")["items"])
    found = jenkins.ui.json(job_path(name), tree="builds[actions[parameters[name,value]]]")
    return [
        {p["name"]: p.get("value") for a in build["actions"] for p in a.get("parameters", ())}
        for build in found["builds"]
    ]


def test_it_runs_once_for_each_change_and_never_in_a_plan(jenkins, workspace):
    build = """
        - build: p
          subscribe: job:p
          wait: true
          parameters: {TARGET: production, NOTE: "a&b=é $x", DRY: yes, TOKEN: hush-hush}
        """
    workspace.declare(build, PASSING)
    assert workspace.plan().changed == ["build:p", "job:p"]
    assert not jenkins.ui.exists("p")
    run = workspace.converge()
    assert (run.refreshed, run["build:p"]["action"]) == (["build:p"], "run")
    sent = {"TARGET": "production", "NOTE": "a&b=é $x", "DRY": True, "TOKEN": None}
    assert builds(jenkins) == [sent]
    workspace.assert_quiet()

    workspace.declare(build, JOB.format(script="def again = true"))
    assert workspace.plan()["build:p"]["status"] == "changed"
    assert builds(jenkins) == [sent]
    workspace.converge()
    assert builds(jenkins) == [sent, sent]
    workspace.assert_never_shown("hush-hush")


def test_without_a_refresh_nothing_starts(jenkins, workspace):
    workspace.declare(PASSING, "- build: p")
    assert workspace.converge().changed == ["job:p"]
    assert builds(jenkins) == []


@pytest.mark.parametrize("job", [PASSING, "- {pipeline: p, script: def x}"])
def test_it_follows_its_job_without_being_told(jenkins, workspace, job):
    workspace.declare("- {build: p, refreshonly: false}", job)
    assert workspace.converge()["build:p"]["message"] == "queued"
    assert len(eventually(lambda: builds(jenkins))) == 1


def test_a_failed_build_fails_and_is_owed_until_one_passes(jenkins, workspace):
    build = "- {build: p, subscribe: job:p, wait: true}"
    after = "- {exec: touch after, require: build:p}"
    workspace.declare(JOB.format(script="error 'no'"), build, after)
    for number in (1, 2):
        run = workspace.apply()
        assert (run.exit_status, run.having("skipped")) == (1, ["exec:touch after"])
        assert f"FAILURE; see {jenkins.url}/job/p/{number}/console" in run["build:p"]["message"]
    workspace.declare(PASSING, build)
    workspace.converge()
    workspace.assert_quiet()


@pytest.mark.parametrize(("allowed", "status"), [("false", "failed"), ("true", "changed")])
def test_an_unstable_build_fails_unless_allowed(jenkins, workspace, allowed, status):
    build = f"- {{build: p, refreshonly: false, wait: true, allow_unstable: {allowed}}}"
    # A real controller runs this, and the sandbox goes by its last word.
    script = "def unstable = {currentBuild.result = 'UNSTABLE'}; unstable()"
    workspace.declare(JOB.format(script=script), build)
    assert workspace.apply()["build:p"]["status"] == status


def test_a_timeout_says_what_the_build_waits_for(jenkins, workspace):
    jenkins.ui.create("stuck", NO_AGENT)
    # With no agent at all, an older Jenkins does not name the label.
    workspace.settle("- {node: other, remote_directory: /srv}")
    workspace.declare("- {build: stuck, refreshonly: false, wait: true, timeout: 0.3}")
    message = workspace.apply()["build:stuck"]["message"]
    assert "still queued" in message
    assert "nowhere" in message


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("build: missing", "no such job"),
        ("build: p, parameters: {TARGT: x}", "did you mean 'TARGET'"),
        ("build: p, parameters: {TARGET: moon}", "one of: staging, production"),
        ("build: p, parameters: {DRY: perhaps}", "true or false"),
        ("build: off", "disabled"),
        ("build: f", "a folder"),
    ],
)
def test_what_jenkins_would_ignore_or_refuse_is_said(jenkins, workspace, entry, words):
    others = "- {pipeline: off, script: x, enable: false}\n- folder: f"
    workspace.declare(PASSING, others, f"- {{{entry}, refreshonly: false}}")
    run = workspace.apply()
    (failed,) = run.having("failed")
    assert words in run[failed]["message"]
    assert builds(jenkins) == []


def test_a_plan_sees_that_xml_disables_a_new_job_in_any_letter_case(workspace):
    job = "- {job: p, config: <project><disabled>True</disabled></project>}"
    workspace.declare(job, "- {build: p, refreshonly: false}")
    assert "disables the job first" in workspace.plan()["build:p"]["message"]


def test_a_multibranch_is_scanned(jenkins, workspace):
    jenkins.need_plugins("workflow-multibranch", "git")
    project = "- {multibranch: m, sources: /nowhere/m.git, notify: build:m}"
    workspace.declare(project, "- build: m")
    assert workspace.converge()["build:m"]["message"] == "scan started"
    workspace.assert_quiet()
    workspace.declare(project, "- {build: m, refreshonly: false, wait: true}")
    assert "cannot be waited for" in workspace.apply()["build:m"]["message"]


def test_the_items_of_a_loop_may_start_one_job(jenkins, workspace):
    build = """
        - build: p
          for_each: [staging, production]
          parameters: {TARGET: !template "{{ item }}"}
          subscribe: job:p
          wait: true
        """
    workspace.declare(PASSING, build)
    workspace.converge()
    assert [found["TARGET"] for found in builds(jenkins)] == ["production", "staging"]


@pytest.mark.parametrize("stuck", [False, True])
def test_a_lost_answer_is_found_and_not_sent_again(jenkins, workspace, monkeypatch, stuck):
    """The answer is dropped in the client, so that a real queue can be searched too."""
    from jenkins_cm.controller import Rest
    from jenkins_cm.errors import OutcomeUnknown

    start, sent = Rest.start_build, []

    def losing(*arguments):
        sent.append(start(*arguments))
        raise OutcomeUnknown("lost")

    monkeypatch.setattr(Rest, "start_build", losing)
    workspace.declare("- folder: a b", PASSING.replace(": p\n", ": a b/job\n"))
    workspace.converge()
    jenkins.ui.create("a b/stuck", NO_AGENT)
    jenkins.ui.build("a b/job", NOTE="mine")
    entry = "a b/stuck" if stuck else "a b/job, wait: true, parameters: {NOTE: mine, DRY: no}"
    workspace.declare(f"- {{build: {entry}, refreshonly: false}}")
    (result,) = workspace.converge().document["resources"]
    assert result["message"] == ("queued" if stuck else "build #2: SUCCESS")
    assert len(sent) == 1


def test_a_request_that_never_arrived_fails_and_stays_owed(
    jenkins, workspace, sandbox, monkeypatch
):
    monkeypatch.setattr(launch, "SEARCH_SECONDS", 0.1)

    def fault(_, request):
        if request.path.endswith("/buildWithParameters"):
            sandbox.fault = None
            jenkins.ui.build("p", NOTE="someone else's")
            return Fault.reset()
        return None

    sandbox.fault = fault
    workspace.declare(PASSING, "- {build: p, subscribe: job:p, parameters: {NOTE: mine}}")
    assert workspace.apply().having("failed") == ["build:p"]
    assert workspace.converge().refreshed == ["build:p"]
    assert [found["NOTE"] for found in builds(jenkins)] == ["mine", "someone else's"]


def test_a_cancelled_build_fails(jenkins, workspace, sandbox):
    def fault(_, request):
        if request.path.startswith("/queue/item/"):
            sandbox.fault = None
            jenkins.ui.do("/queue/cancelItem", params={"id": request.path.split("/")[3]})

    jenkins.ui.create("stuck", NO_AGENT)
    sandbox.fault = fault
    workspace.declare("- {build: stuck, refreshonly: false, wait: true}")
    assert "taken out of the queue" in workspace.apply()["build:stuck"]["message"]
