"""examples/controller takes an open Jenkins to a secured one, and its export makes another."""

import re
from pathlib import Path

import pytest

from tests.contract.target import open_target
from tests.support import EXAMPLES
from tests.workspace import Workspace

EXAMPLE = EXAMPLES / "controller"
PLUGINS = ("git", "mailer", "matrix-auth", "plain-credentials", "workflow-multibranch")
FREESTYLE = """\
<project>
  <description>Zoë's &lt;nightly&gt; build</description>
  <disabled>true</disabled>
  <builders><hudson.tasks.Shell><command>make \t
  echo "${HOME}" &amp;&amp; true</command></hudson.tasks.Shell></builders>
</project>
"""


@pytest.fixture
def secrets(jenkins):
    lines = (EXAMPLE / "example.env").read_text().split()
    # The account keeps the login that the next test's reset will use.
    own = {"ADMIN_PASSWORD": jenkins.password, "ADMIN_API_TOKEN": jenkins.token}
    return dict(line.split("=", 1) for line in lines) | own


@pytest.fixture
def workspace(jenkins, tmp_path, secrets):
    jenkins.need_plugins(*PLUGINS)
    if jenkins.username != "admin":
        pytest.skip("the example's account is admin")
    jenkins.make_open()
    workspace = Workspace(tmp_path, jenkins)
    workspace.manifest = EXAMPLE / "jenkins.yaml"
    workspace.env |= secrets
    return workspace


def contents(folder):
    return {p.relative_to(folder): p.read_text() for p in folder.rglob("*") if p.is_file()}


def hidden(secrets):
    return [value for value in secrets.values() if value != "admin"]


def test_one_run_secures_an_open_controller(jenkins, workspace, secrets):
    assert jenkins.client().get("/api/json").status_code == 200
    plan = workspace.plan()
    assert plan.exit_status == 2, plan
    assert workspace.converge().changed == plan.changed

    john = jenkins.client("johndoe", secrets["JOHN_PASSWORD"])
    assert jenkins.client().get("/api/json").status_code == 403
    assert john.post("/scriptText", data={"script": ""}).status_code == 403
    assert [job["name"] for job in john.json("/view/Releases")["jobs"]] == ["release"]
    root = john.json()
    assert (root["numExecutors"], root["slaveAgentPort"]) == (0, 50000)
    assert root["description"].startswith("Managed by jenkins-cm")
    assert john.json("/computer/linux-1")["numExecutors"] == 4

    workspace.assert_quiet()
    workspace.forget_state()
    jenkins.restart()
    workspace.assert_quiet()
    workspace.assert_never_shown(*hidden(secrets))


def test_its_export_plans_empty_and_makes_the_same_controller(
    jenkins, workspace, secrets, tmp_path
):
    workspace.converge()
    jenkins.ui.create("payments/nightly", FREESTYLE)
    first, second = tmp_path / "first", tmp_path / "second"
    run = workspace.cli("export", first, "--format", "json")
    assert (run.exit_status, run.stderr) == (0, "")
    assert set(run.document["counts"]) == {
        *("plugin", "user", "security_realm", "authorization_strategy", "num_executors"),
        *("agent_port", "setting", "job", "credentials", "node", "view"),
    }
    written = contents(first)
    assert Path("jobs/payments/nightly.xml") in written
    for text in written.values():
        assert not [
            word for word in (*hidden(secrets), "{AQAAAB", "{hmac:", "jbcrypt") if word in text
        ]

    variables = {
        "USER_ADMIN_PASSWORD": secrets["ADMIN_PASSWORD"],
        "USER_ADMIN_TOKEN_JENKINS_CM": secrets["ADMIN_API_TOKEN"],
        "USER_JOHNDOE_PASSWORD": secrets["JOHN_PASSWORD"],
        "MAILER_AUTHENTICATION_PASSWORD": secrets["SMTP_PASSWORD"],
        "GIT_PASSWORD": secrets["GIT_PASSWORD"],
        "PAYMENTS_DEPLOY_SECRET": secrets["DEPLOY_TOKEN"],
    }
    listed = re.findall(r"^# (\w+)=$", written[Path("secrets.env.example")], re.MULTILINE)
    assert sorted(listed) == sorted(variables)
    adopted = Workspace(tmp_path / "adopted", jenkins)
    adopted.manifest = first / "jenkins.yaml"
    for known in ({}, variables):
        adopted.env |= known
        plan = adopted.plan()
        assert (plan.exit_status, plan.changed) == (0, []), plan

    with open_target(tmp_path / "empty") as empty:
        empty.make_open()
        assert not empty.ui.exists("payments")
        copy = Workspace(tmp_path / "copy", empty)
        copy.manifest = first / "jenkins.yaml"
        copy.env |= variables | {"JENKINS_API_TOKEN": secrets["ADMIN_API_TOKEN"]}
        copy.converge()
        copy.assert_quiet()
        assert copy.cli("export", second).exit_status == 0
        assert contents(second) == written
        # An export leaves things out, so the original manifest is the second judge.
        copy.manifest = EXAMPLE / "jenkins.yaml"
        copy.env |= secrets
        copy.assert_quiet()
