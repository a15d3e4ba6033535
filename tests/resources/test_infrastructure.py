"""Credentials, nodes and views where only the sandbox can show it: requests, faults and order."""

import pytest
import yaml

from jenkins_cm.sandbox.faults import Fault
from tests.contract.credentials.stored import stored
from tests.contract.target import SandboxTarget
from tests.support import FIXTURES
from tests.workspace import Workspace

REFUSED = yaml.safe_load((FIXTURES / "refused" / "infrastructure.yaml").read_text())
GIT = "- {{credentials: git, kind: username_password, username: bot, password: {}}}"


@pytest.fixture
def start(tmp_path):
    started = []

    def start(**options):
        started.append(SandboxTarget(tmp_path / "home", **options))
        return started[-1], Workspace(tmp_path, started[-1])

    yield start
    for target in started:
        target.close()


def record(jenkins):
    requests = []
    jenkins.sandbox.fault = lambda number, request: requests.append(request)
    return requests


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case["entry"])
def test_a_wrong_entry_is_refused_with_its_line(tmp_path, case):
    workspace = Workspace(tmp_path)
    workspace.declare(f"- {case['entry']}")
    run = workspace.cli("validate", workspace.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:2" in run.output
    assert case["says"] in run.output
    workspace.assert_never_shown("sesame")


@pytest.mark.parametrize(
    "regex", [r"\p{Alpha}+", r"\Q(\E.*", r"(?<n>a)\k<n>", r"[a-z&&[^b]]", "a*+"]
)
def test_a_pattern_that_only_java_knows_is_accepted(tmp_path, regex):
    workspace = Workspace(tmp_path)
    workspace.declare(f"- {{view: a, regex: '{regex}'}}")
    assert workspace.cli("validate", workspace.manifest).exit_status == 0


@pytest.mark.parametrize(
    "entry",
    [
        "{{credentials: c{n}, store: F{f}, kind: secret_text, secret: sesame-{n}}}",
        "{{credentials: c{n}, kind: usernamePassword, arguments: {{username: a, password: b{n}}}}}",
        "{{node: n{n}, remote_directory: /srv}}",
        "{{view: F{f}/v{n}, regex: a.*}}",
        "{{view: v{n}, config: <hudson.model.ListView/>}}",
    ],
)
def test_a_quiet_run_takes_no_more_requests_for_more_resources(start, entry):
    jenkins, workspace = start()
    workspace.declare(*(f"- folder: F{f}" for f in range(3)))
    workspace.converge()
    requests, counts = record(jenkins), []
    for size in (2, 9):
        workspace.declare(*("- " + entry.format(n=n, f=n % 3) for n in range(size)))
        workspace.converge()
        workspace.forget_state()
        requests.clear()
        workspace.assert_quiet()
        counts.append(len(requests))
    assert counts[0] == counts[1] <= 6


@pytest.mark.parametrize(
    ("entry", "plugin"),
    [
        ("{credentials: it, kind: secret_text, secret: sesame}", "plain-credentials"),
        ("{node: it, remote_directory: /srv, host: 127.0.0.1}", "ssh-slaves"),
    ],
)
def test_a_missing_plugin_is_named_before_any_write(start, entry, plugin):
    jenkins, workspace = start(plugins=["credentials"])
    workspace.declare(f"- {entry}")
    before = list(jenkins.sandbox.writes)
    assert f"plugin '{plugin}'" in workspace.apply().document["resources"][0]["message"]
    assert jenkins.sandbox.writes == before

    workspace.declare(f"- {entry}", f"- plugin: {plugin}")
    plan = workspace.plan()
    assert (plan.exit_status, plan.having("failed")) == (2, [])


def test_absent_credentials_need_neither_their_plugin_nor_their_folder(start):
    _, workspace = start(plugins=[])
    workspace.declare(
        "- {credentials: a, ensure: absent}", "- {credentials: b, store: F, ensure: absent}"
    )
    workspace.assert_quiet()


def test_a_node_is_skipped_when_its_credentials_fail(start):
    _, workspace = start()
    workspace.declare(
        "- {node: one, remote_directory: /srv, host: 127.0.0.1, credentials_id: key}",
        "- {credentials: key, kind: ssh_key}",
    )
    run = workspace.apply()
    assert (run.having("failed"), run.having("skipped")) == (["credentials:key"], ["node:one"])


def test_a_reference_can_pick_one_store(start):
    _, workspace = start()
    secret = "kind: secret_text, secret: sesame"
    workspace.declare(
        "- folder: Team",
        f"- {{credentials: a, {secret}}}\n- {{credentials: a, store: Team, kind: secret_text}}",
        "- {view: System, require: 'credentials:/a'}",
        "- {view: Folder, require: 'credentials:Team/a'}",
    )
    assert workspace.apply().having("skipped") == ["view:Folder"]


def test_a_class_unknown_here_is_left_alone_while_the_others_are_managed(start, monkeypatch):
    from jenkins_cm.resources.credentials.kinds import KINDS

    jenkins, workspace = start()
    workspace.declare("- {credentials: theirs, kind: gitlab_token, token: sesame}")
    workspace.converge()
    before = stored(jenkins, "theirs")
    monkeypatch.delitem(KINDS, "gitlab_token")
    workspace.declare(GIT.format("sesame"))
    assert workspace.converge().changed == ["credentials:git"]
    assert stored(jenkins, "theirs") == before


def test_a_write_whose_answer_is_lost_is_read_back(start):
    jenkins, workspace = start()
    jenkins.sandbox.fault = lambda number, request: Fault.lost_answer() if request.write else None
    workspace.declare(
        GIT.format("sesame"), "- {view: V, regex: a}", "- {node: n, remote_directory: /a}"
    )
    assert len(workspace.converge().changed) == 3
    workspace.assert_quiet()


def test_a_secret_that_cannot_be_read_back_gets_no_receipt_from_a_lost_answer(start):
    jenkins, workspace = start()
    rights = ["Overall/Read", *(f"Credentials/{name}" for name in ("View", "Create", "Update"))]
    workspace.env |= {"JENKINS_USER_ID": "a", "JENKINS_API_TOKEN": jenkins.add_login("a", rights)}
    workspace.declare(GIT.format("sesame-1"))
    workspace.converge()

    jenkins.sandbox.fault = lambda number, request: Fault.lost_answer() if request.write else None
    workspace.declare(GIT.format("sesame-2"))
    assert workspace.apply().exit_status == 1
    jenkins.sandbox.fault = None
    workspace.declare(GIT.format("sesame-1"))
    assert workspace.converge().changed == ["credentials:git"]
    assert stored(jenkins, "git")["password"] == b"sesame-1"
