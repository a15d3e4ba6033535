"""One run under one fault, judged without the product by what the controller then holds.

The tests take a sample of the trials, and `python -m benchmarks.faults` runs them all.
"""

import errno
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from unittest import mock

from lxml import etree

from jenkins_cm.sandbox import Fault, Sandbox
from jenkins_cm.state import directory
from tests.contract.target import SandboxTarget, Ui, eventually
from tests.support import FIXTURES
from tests.workspace import Workspace

FAULTS = {
    "500": Fault.status(500),
    "502": Fault.status(502),
    "503 with Retry-After": Fault.status(503, retry_after=1),
    "429": Fault.status(429, retry_after=1),
    "reset": Fault.reset(),
    "cut-off body": Fault.cut_off(),
    "stall": Fault.stall(),
    "lost answer": Fault.lost_answer(),
    "expired crumb": Fault.expired_crumb(),
    "restart": Fault.restart(),
}
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "garbage": lambda content: b"\xff\x00{[" * 9,
    "other JSON": lambda content: b'{"version": [], "receipts": {"a": 1}, "manifest": null}',
}
REFRESHES = ["user", "update", "create", "rename", "delete"]
MARKS = re.compile(rb"MARKED|TUFSS0VE|feedfacefeedface|contract-password")

# Kills itself just before or after the Nth file that it puts in place.
_SUICIDAL = """
import itertools, os, sys
from jenkins_cm.cli import main
at, replace, count = int(sys.argv.pop(1)), os.replace, itertools.count(1)
def dying(*paths):
    if next(count) == at: os.kill(os.getpid(), 9)
    replace(*paths)
    if next(count) == at: os.kill(os.getpid(), 9)
os.replace = dying
main()
"""


class Scene:
    """A controller and a state directory as they are before the run; each trial copies them."""

    def __init__(self, root):
        self.root = root
        target = SandboxTarget(root / "start" / "home")
        self.login = target.username, target.password
        self.token = target.token
        try:
            workspace = Workspace(root / "start", target)
            shutil.copy(FIXTURES / "faults" / "before.yaml", workspace.manifest)
            workspace.converge()
            target.ui.build("old-name")
            target.ui.do("/computer/agent/toggleOffline")
        finally:
            target.close()
        shutil.copy(FIXTURES / "faults" / "jenkins.yaml", workspace.manifest)
        with self.trial() as trial:
            self.before = trial.observe()
            run = trial.run()
            assert run.exit_status == 0, run
            sent = list(trial.sandbox.requests)
            self.write_numbers = [n for n, request in enumerate(sent, 1) if request.write]
            self.requests, self.writes = len(sent), len(self.write_numbers)
            self.after = trial.observe()
        same = [ref for ref in self.after if self.before[ref] == self.after[ref]]
        assert same == ["kept"], f"the observer cannot see a change of {same}"

    @contextmanager
    def trial(self):
        here = self.root / "trial"
        shutil.rmtree(here, ignore_errors=True)
        shutil.copytree(self.root / "start", here)
        with Sandbox(here / "home") as sandbox:
            trial = Trial(self, sandbox, Workspace(here, sandbox))
            try:
                yield trial
            finally:
                trial.ui.session.close()

    def with_fault(self, name, number):
        with self.trial() as trial:
            trial.workspace.env["REQUEST_TIMEOUT"] = "2" if name == "stall" else None
            run = trial.run(lambda n, request: FAULTS[name] if n == number else None)
            trial.workspace.env["REQUEST_TIMEOUT"] = None
            return trial.judge(run)

    def killed_at_write(self, number, moment):
        """`moment` is `before` or `after` the controller does the work."""
        with self.trial() as trial:
            writes = Counter()

            def kill():
                child.kill()
                child.wait()

            def hook(n, request):
                writes[True] += request.write
                if request.write and writes[True] == number:
                    return Fault("reset", before=kill) if moment == "before" else Fault(after=kill)
                return None

            trial.sandbox.fault = hook
            child = trial.spawn("-m", "jenkins_cm")
            assert child.wait() == -9
            return trial.judge(None)

    def killed_at_state_write(self, number):
        """None if the run has fewer such moments."""
        with self.trial() as trial:
            if trial.spawn("-c", _SUICIDAL, str(number)).wait() == 0:
                return None
            return trial.judge(None)

    def with_full_disk(self, number):
        """The state disk is full from the Nth write on. None if the run has fewer."""
        writes = []

        def write(*arguments, real=directory.write_atomically):
            writes.append(arguments)
            if len(writes) >= number:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(*arguments)

        with self.trial() as trial:
            with mock.patch.object(directory, "write_atomically", write):
                run = trial.run()
            return trial.judge(run) if len(writes) >= number else None

    def with_damage(self, name, number):
        """The Nth state file is damaged while refreshes are owed. None if there are fewer."""
        with self.trial() as trial:
            assert trial.run(None, "--skip-tags", "exec").exit_status == 0
            files = sorted(path for path in trial.workspace.state.rglob("*") if path.is_file())
            for path in files if number == 0 else files[number - 1 : number]:
                path.write_bytes(DAMAGE[name](path.read_bytes()))
            return trial.judge(None) if number <= len(files) else None


class Trial:
    def __init__(self, scene, sandbox, workspace):
        self.scene, self.sandbox, self.workspace = scene, sandbox, workspace
        self.ui = Ui(sandbox.url, (scene.login[0], scene.token))
        # A password, since only that login has crumbs and sessions to lose.
        workspace.env |= {
            "JENKINS_USER_ID": scene.login[0],
            "JENKINS_API_TOKEN": scene.login[1],
            "GIT_SECRET": "MARKED-git-password",
        }

    def run(self, fault=None, *flags):
        """One request at a time, so that the Nth is the same in each trial."""
        self.sandbox.requests.clear()
        self.sandbox.fault = fault
        with (
            mock.patch("time.sleep", lambda seconds, real=time.sleep: real(min(seconds, 0.02))),
            mock.patch("jenkins_cm.controller.bridge.SLOW_TIMEOUT", 0),
        ):
            run = self.workspace.apply("--parallel", "1", *flags)
        self.sandbox.fault = None
        return run

    def spawn(self, *program):
        env = {key: value for key, value in self.workspace.env.items() if value is not None}
        command = [sys.executable, *program, "apply", self.workspace.manifest, "--parallel", "1"]
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)

    def judge(self, run):
        """Says whether the run rode the fault out, or left the rest to the next."""
        self.sandbox.fault = None
        wanted = self.scene.after
        if run is not None:
            held = self.observe()
            for ref in {*run.changed, *run.having("unchanged")} & held.keys():
                assert held[ref] == wanted[ref], f"{ref} is reported done and is not\n{run}"
            assert run.exit_status == 1 or held == wanted, run
            assert held["kept"] == wanted["kept"]
        following = self.run()
        assert following.exit_status == 0, following
        held = self.observe()
        # Killed between starting a build and noting so, the next run can only start it again.
        if run is None and held["build:smoke"] == 2:
            held["build:smoke"], outcome = 1, "refreshed twice"
        else:
            outcome = "ridden out" if run and run.exit_status == 0 else "finished by the next run"
        assert held == wanted, {ref: held[ref] for ref in held if held[ref] != wanted[ref]}
        fired = Counter(self.workspace.read("fired").split())
        assert sorted(fired) == sorted(REFRESHES), f"an owed refresh did not fire: {fired}"
        assert max(fired.values()) == 1, f"a refresh fired twice: {fired}"
        self.workspace.assert_quiet()
        assert not self.leaks()
        return outcome

    def leaks(self):
        outputs = {f"run {n}": run.output.encode() for n, run in enumerate(self.workspace.runs)}
        files = {p: p.read_bytes() for p in self.workspace.state.rglob("*") if p.is_file()}
        return [place for place, content in (outputs | files).items() if MARKS.search(content)]

    def observe(self):
        ui = self.ui
        eventually(lambda: ui.get("/api/json").status_code == 200)
        eventually(lambda: not ui.json("/queue")["items"])
        listed = ui.json("/pluginManager", tree="plugins[shortName,enabled]")["plugins"]
        plugins = {each["shortName"]: each["enabled"] for each in listed}
        ann = Ui(ui.url, ("ann", "11feedfacefeedfacefeedfacefeedface"))
        with ann.session:
            token_works = ann.get("/whoAmI/api/json").status_code == 200
        agent = ui.json("/computer/agent")
        top = ui.json(tree="jobs[fullName,jobs[fullName]]")["jobs"]
        names = [job["fullName"] for each in top for job in (each, *each.get("jobs", ()))]
        (moved,) = (name for name in names if "old-name" in name or "new-name" in name)
        kept = "/job/Team/credentials/store/folder/domain/_/credential/kept/api/json"
        with self.sandbox.inside():
            home = self.workspace.root.parent / "home"
            stored = b"".join(p.read_bytes() for p in home.rglob("*") if p.is_file())
        return {
            "plugin:timestamper": plugins.get("timestamper"),
            "plugin:ldap": plugins["ldap"],
            "user:ann": token_works,
            "authorization_strategy": b"GlobalMatrixAuthorizationStrategy" in stored,
            "num_executors": ui.json()["numExecutors"],
            "setting:mailer": b"smtp.example.org" in stored,
            "job:Team": self._description("Team"),
            "job:Team/edited": self._description("Team/edited"),
            "job:Team/created": ui.exists("Team/created"),
            "job:Team/new-name": moved,
            "job:doomed": ui.exists("doomed"),
            "job:orphan": ui.exists("orphan"),
            "credentials:git": ui.get(
                "/credentials/store/system/domain/_/credential/git/api/json"
            ).ok,
            "node:agent": agent["numExecutors"],
            "view:Overview": ui.get("/view/Overview/api/json").ok,
            "build:smoke": len(ui.json("/job/smoke")["builds"]),
            "kept": (
                ui.get(kept).ok,
                agent["temporarilyOffline"],
                len(ui.json("/job/" + moved.replace("/", "/job/"))["builds"]),
            ),
        }

    def _description(self, name):
        body = self.ui.config(name).partition("?>")[2]
        return etree.fromstring(body.strip()).findtext("description")[:3]
