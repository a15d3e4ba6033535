"""Completion, in the shells themselves."""

import os
import pty
import select
import subprocess
import time

import pytest

from tests.tools import PATH, passes, tool

TYPED = {
    "jenkins-cm wat": "jenkins-cm watch",
    "jenkins-cm apply --detail": "jenkins-cm apply --detailed-exitcodes",
    "jenkins-cm plan --format mark": "jenkins-cm plan --format markdown",
    "jenkins-cm types securi": "jenkins-cm types security_realm",
    "jenkins-cm plan produc": "jenkins-cm plan production.yaml",
}
INTERACTIVE = {
    "bash": (["--norc", "--noprofile", "-i"], ""),
    "zsh": (["-f", "-i"], "bindkey -e; autoload -U compinit; compinit -u -D; "),
}


@pytest.fixture
def home(tmp_path):
    (tmp_path / "production.yaml").touch()
    return tmp_path


@pytest.mark.parametrize("shell", INTERACTIVE)
def test_the_tab_key_completes_commands_flags_types_and_files(shell, home):
    flags, setup = INTERACTIVE[shell]
    ours, theirs = pty.openpty()
    env = {"PATH": PATH, "HOME": str(home), "TERM": "xterm", "LANG": "C.UTF-8"}
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}

    def enter(keys):
        """Type a line, and wait for the next prompt."""
        os.write(ours, f"{keys}\n".encode())
        seen, deadline = b"", time.monotonic() + 120
        while b"ready>" not in seen.partition(b"\n")[2]:
            assert time.monotonic() < deadline, seen
            seen += os.read(ours, 65536) if select.select([ours], [], [], 1)[0] else b""

    with subprocess.Popen([tool(shell), *flags], cwd=home, env=env, **terminal) as child:
        try:
            enter(f"""{setup}eval "$(jenkins-cm completion {shell})"; PS1='rea''dy>'""")
            for typed in TYPED:
                # Ctrl-A goes to the start of the completed line, to have it written down.
                enter(f"{typed}\t\x01>>lines echo ")
        finally:
            child.kill()
            os.close(ours)
            os.close(theirs)
    assert (home / "lines").read_text().splitlines() == list(TYPED.values())


def test_fish_completes_commands_flags_types_and_files(home):
    asks = "; ".join(f"complete --do-complete '{typed}'" for typed in TYPED)
    script = f"jenkins-cm completion fish | source; {asks}"
    output = passes("fish", "--no-config", "-c", script, cwd=home, env={"HOME": str(home)})
    offered = [line.partition("\t")[0] for line in output.splitlines()]
    assert offered == [line.split()[-1] for line in TYPED.values()]
