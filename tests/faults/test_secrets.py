"""Marked secrets are planted in every place that takes one, and sought in all that comes out."""

import os
import subprocess
import sys

from jenkins_cm.report import FORMATS
from tests.contract.target import eventually
from tests.faults.trial import MARKS, Scene

MORE = """
  - security_realm: local
  - pipeline: Team/piped
    script: echo 'hello'
    parameters: [{name: KEY, kind: password, default: MARKED-pipeline-parameter}]
  - job: Team/triggered
    config: <project><authToken/></project>
    secrets: {authToken: MARKED-trigger-token}
  - {credentials: text, kind: secret_text, secret: !command [echo, MARKED-from-a-command]}
  - {credentials: key, kind: ssh_key, username: git, private_key: MARKED-key, passphrase: MARKED-p}
  - {credentials: file, kind: secret_file, file_name: f, content: !file input/secret}
  - pipeline: Team/plain
    git: https://bot:MARKED-in-a-url@example.org/a.git
    parameters: [{name: API_TOKEN, default: MARKED-plain-parameter}]
  - node: plain
    remote_directory: /a
    environment: {DB_PASS: MARKED-variable, DB: "jdbc:h2://db?password=MARKED-in-a-query"}
  - {fact: hush, value: !secret MARKED-fact}
  - {file: input/made, content: !template "{{ hush }} {{ hush | lower }}"}
  - exec: a command that fails
    command: echo "$A $JENKINS_API_TOKEN"; printf %s "$A" | base64; exit 1
    env: {A: !fact hush}
    login: true
  - {user: refused, password: !join [MARKED-, !template "{{ 'x' * 80 }}"]}
"""


def test_no_secret_is_in_any_output_or_file(tmp_path):
    with Scene(tmp_path).trial() as trial:
        workspace = trial.workspace
        manifest, out = workspace.manifest, workspace.root / "out"
        out.mkdir()
        workspace.write("input/secret", "MARKED-in-a-file\n")
        sound = manifest.read_text() + MORE.rpartition("  - {user: refused")[0]

        def report(command, *flags):
            for name in FORMATS:
                file = out / f"{len(workspace.runs)}.{name}"
                workspace.cli(
                    command, manifest, "--format", name, "-v", "--report", f"{name}={file}", *flags
                )

        manifest.write_text(manifest.read_text() + MORE)
        report("plan")
        report("apply")
        assert workspace.apply().having("failed") == ["exec:a command that fails", "user:refused"]

        # Every live secret is now an old one, which must stay hidden too.
        manifest.write_text(sound.replace("MARKED-", "MARKED-new-"))
        report("plan")
        assert workspace.plan("--out", out / "plan.json").exit_status == 2
        assert (
            len(
                workspace.cli(
                    "apply", "--plan", out / "plan.json", manifest, "--format", "json"
                ).changed
            )
            > 6
        )
        for command in (
            ["validate", manifest],
            ["graph", manifest],
            ["doctor", manifest],
            ["history"],
        ):
            assert workspace.cli(*command).stdout
        assert workspace.cli("export", out / "export").exit_status == 0
        assert workspace.cli("restore", "Team/triggered", manifest).exit_status == 0

        env = os.environ | {key: value for key, value in workspace.env.items() if value}
        watch = ["watch", manifest, "--log-format", "json", "--hook", f"cat > {out}/hook"]
        with (
            open(out / "watch.log", "wb") as log,
            subprocess.Popen(
                [sys.executable, "-m", "jenkins_cm", *watch], env=env, stdout=log, stderr=log
            ) as loop,
        ):
            try:
                eventually(lambda: (out / "hook").exists() and (out / "hook").stat().st_size)
            finally:
                loop.terminate()

        manifest.write_text(sound.replace("password: MARKED", "password: [MARKED"))
        assert workspace.apply().exit_status == 1

        written = [path for path in out.rglob("*") if path.is_file()]
        assert len(written) > 20
        assert MARKS.search((workspace.root / "input/made").read_bytes())
        assert [path for path in written if MARKS.search(path.read_bytes())] == []
        assert [path for path in written if b"{AQAAAB" in path.read_bytes()] == []
        assert trial.leaks() == []
        workspace.assert_never_shown("marked-", "{AQAAAB", "jbcrypt", "{hmac:")
