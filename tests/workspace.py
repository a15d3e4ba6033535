"""A folder with a manifest in it, and the command line run on it in this process."""

import difflib
import json
import re
import shutil
import textwrap
from functools import cached_property
from pathlib import Path

import pytest
from click.testing import CliRunner

from jenkins_cm.cli import main


class Run:
    """What one command printed. With JSON output, `run[ref]` is that resource's entry."""

    def __init__(self, result):
        self.exit_status = result.exit_code
        self.stdout = result.stdout
        self.stderr = result.stderr
        self.output = result.stdout + result.stderr

    def __repr__(self):
        return f"exit status {self.exit_status}\n{self.output}"

    @cached_property
    def document(self):
        return json.loads(self.stdout)

    def __getitem__(self, ref):
        (entry,) = (entry for entry in self.document["resources"] if entry["ref"] == ref)
        return entry

    def having(self, status):
        return [entry["ref"] for entry in self.document["resources"] if entry["status"] == status]

    @property
    def changed(self):
        return self.having("changed")

    @property
    def refreshed(self):
        return [entry["ref"] for entry in self.document["resources"] if entry["refreshed"]]


def paths_of(entry):
    return [change["path"] for change in entry["changes"]]


def changes_of(entry):
    return {change["path"]: (change["from"], change["to"]) for change in entry["changes"]}


def edits_between(before, after):
    """Between two results of `files`: each run of words that differs, as `old => new`."""
    found = []
    for name in sorted(before | after):
        texts = (side.get(name, b"").decode() for side in (before, after))
        old, new = (re.findall(r"\w+|\s+|.", text) for text in texts)
        for verb, i, j, k, m in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            found += [f"{''.join(old[i:j])} => {''.join(new[k:m])}"] * (verb != "equal")
    return tuple(found)


class Workspace:
    """`jenkins` is anything with a url, a username and a token; without it there is none."""

    def __init__(self, root, jenkins=None):
        self.root = root / "work"
        self.root.mkdir(parents=True, exist_ok=True)
        self.state = root / "state"
        self.manifest = self.root / "jenkins.yaml"
        self.jenkins = jenkins
        self.runs = []
        self.env = {
            "JENKINS_CM_STATE_DIR": str(self.state),
            "JENKINS_URL": getattr(jenkins, "url", None),
            "JENKINS_USER_ID": getattr(jenkins, "username", None),
            "JENKINS_API_TOKEN": getattr(jenkins, "token", None),
        }

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def exists(self, name):
        return (self.root / name).exists()

    def declare(self, *entries, top=""):
        """Write the manifest from lists of resources; `top` holds its other keys."""
        body = "\n".join(textwrap.dedent(text).strip("\n") for text in entries if text)
        head = textwrap.dedent(top).strip("\n") + "\n" if top else ""
        self.manifest.write_text(f"{head}resources:\n{body}\n")

    def cli(self, *arguments):
        result = CliRunner().invoke(
            main, [str(argument) for argument in arguments], env=self.env, catch_exceptions=False
        )
        self.runs.append(Run(result))
        assert "bug in jenkins-cm" not in self.runs[-1].output, self.runs[-1]
        return self.runs[-1]

    def plan(self, *flags):
        return self.cli("plan", self.manifest, "--format", "json", *flags)

    def apply(self, *flags):
        return self.cli("apply", self.manifest, "--format", "json", *flags)

    def pull(self, *flags):
        return self.cli("pull", self.manifest, "--format", "json", *flags)

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths}

    def converge(self, *flags):
        """An apply that must succeed."""
        run = self.apply(*flags)
        if run.exit_status:
            pytest.fail(f"{[run[ref]['message'] for ref in run.having('failed')] or run}")
        return run

    def rollback(self, *flags):
        return self.cli("rollback", self.manifest, "--format", "json", *flags)

    def undo(self, *flags):
        """A rollback that must succeed."""
        run = self.rollback(*flags)
        assert run.exit_status == 0, [run[ref]["message"] for ref in run.having("failed")] or run
        return run

    def unmanaged(self):
        run = self.plan("--unmanaged")
        assert run.document["errors"] == []
        return [each["ref"] for each in run.document["unmanaged"]]

    def assert_never_stored(self, *secrets):
        """In the state directory."""
        for path in filter(Path.is_file, self.state.rglob("*")):
            assert not [each for each in secrets if each and each.encode() in path.read_bytes()], (
                path
            )

    def settle(self, *entries):
        """Declare these and apply them, after which nothing may be left to do."""
        self.declare(*entries)
        run = self.converge()
        self.assert_quiet()
        return run

    def log_in(self, name, permissions):
        """Go on as a new account that has only these permissions."""
        token = self.jenkins.add_login(name, permissions)
        self.env |= {"JENKINS_USER_ID": name, "JENKINS_API_TOKEN": token}
        return self

    def assert_quiet(self):
        """An apply finds nothing to do and, where the controller counts them, sends no write."""
        sandbox = getattr(self.jenkins, "sandbox", self.jenkins)
        before = list(getattr(sandbox, "writes", ()))
        run = self.apply("--detailed-exitcodes")
        assert (run.exit_status, run.changed, run.refreshed) == (0, [], []), run
        assert list(getattr(sandbox, "writes", ())) == before

    def assert_never_shown(self, *secrets):
        """No command so far has printed any of these."""
        for run in self.runs:
            assert not [secret for secret in secrets if secret and secret in run.output], run

    def forget_state(self):
        shutil.rmtree(self.state)
