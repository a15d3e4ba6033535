import base64
import json
import signal
import socket
import subprocess
import sys

import pytest

from jenkins_cm.sandbox import Sandbox, SandboxError
from tests.contract.target import SandboxTarget, Ui
from tests.sandbox.calls import FOLDER, freestyle, ok

SERVE = """
import sys
from jenkins_cm.sandbox import Sandbox
print(Sandbox(sys.argv[1]).start().url, flush=True)
input()
"""


def test_a_new_sandbox_is_open_and_ignores_a_login(tmp_path):
    with Sandbox(tmp_path) as sandbox:
        ui = Ui(sandbox.url, ("nobody", "wrong"))
        ui.create("app", freestyle())
        assert ui.json("/whoAmI")["name"] == "anonymous"
        assert ui.json()["useSecurity"] is False


def test_all_is_there_after_a_stop_and_a_start(target):
    target.ui.create("F", FOLDER)
    target.ui.create("F/app", freestyle())
    target.ui.build("F/app")
    target.ui.do("/job/F/confirmRename?newName=G")
    # The list of actions that a build made is only in memory, as in Jenkins.
    before = target.ui.config("G/app").replace("  <actions/>\n", "")
    target.sandbox.stop()
    target.sandbox.start()
    assert target.ui.config("G/app") == before
    assert target.ui.json("/job/G/job/app")["nextBuildNumber"] == 2


def test_a_killed_sandbox_leaves_a_home_that_can_be_served_again(tmp_path):
    command = [sys.executable, "-c", SERVE, str(tmp_path)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        Ui(child.stdout.readline().strip(), None).create("app", freestyle())
        child.send_signal(signal.SIGKILL)
    (tmp_path / "items" / "half.json.tmp").write_text('{"par')
    with Sandbox(tmp_path) as sandbox:
        assert [job["name"] for job in Ui(sandbox.url, None).json()["jobs"]] == ["app"]


@pytest.mark.parametrize("version", ["2.555.3", "2.541.1"])
def test_the_home_is_private_and_holds_no_plain_secret(tmp_path, version):
    target = SandboxTarget(tmp_path, version=version)
    target.ui.create("app", freestyle(extra="<authToken>marked-secret</authToken>"))
    mailer = {"authentication": {"username": "u", "password": "marked-secret"}}
    ok(target.ui, "set", target="extension:hudson.tasks.Mailer", values=mailer)
    target.close()
    secrets = [
        "marked-secret",
        base64.b64encode(b"marked-secret").decode(),
        target.password,
        target.token,
    ]
    for path in [tmp_path, *tmp_path.rglob("*")]:
        assert path.stat().st_mode & 0o077 == 0, path
        assert path.is_dir() or not any(secret in path.read_text() for secret in secrets), path


def test_one_home_has_one_server(tmp_path):
    with Sandbox(tmp_path), pytest.raises(SandboxError, match="another sandbox is serving"):
        Sandbox(tmp_path).start()


def test_a_directory_with_other_files_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SandboxError, match="not a sandbox home"):
        Sandbox(tmp_path).start()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "sandbox.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(SandboxError, match="upgrade jenkins-cm"):
        Sandbox(tmp_path).start()


@pytest.mark.parametrize("content", ["{broken", '{"a": 1}', "[1]"])
def test_a_damaged_file_is_reported(tmp_path, content):
    Sandbox(tmp_path).start().stop()
    (tmp_path / "users.json").write_text(content)
    with pytest.raises(SandboxError, match="is damaged"):
        Sandbox(tmp_path).start()


def test_a_port_in_use_is_reported_and_frees_the_home(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SandboxError, match="another port"),
    ):
        Sandbox(tmp_path, taken.getsockname()[1]).start()
    with Sandbox(tmp_path) as sandbox:
        assert Ui(sandbox.url, None).json()["jobs"] == []
