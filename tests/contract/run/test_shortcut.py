"""A run that found no changes is repeated without its manifest, until anything at all has moved."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import jenkins_cm
from jenkins_cm.controller.transport import Broken, Transport
from jenkins_cm.run import head_start, load
from tests.contract.jobs.configs import folder, project

MANIFEST = """
    - {folder: Team, description: !env [TEAM, ours]}
    - {job: Team/app, config_file: app.xml}
    - {pipeline: Team/deploy, script: !file deploy.groovy}
    - {job: gone, ensure: absent}
    - {job: never, config_file: app.xml, when: 'false'}
    - {view: Overview, regex: 'Team.*'}
    - job_builder: xml
    - job_builder: out/*
    """


@pytest.fixture
def loads(workspace, monkeypatch):
    """A workspace whose next apply takes the shortcut. Gives the manifests loaded from then on."""
    monkeypatch.setattr(head_start, "FEWEST_ITEMS", 1)
    workspace.write("app.xml", project(more="<misspelt>x</misspelt>"))
    workspace.write("deploy.groovy", "echo 1")
    workspace.write("xml/written/config.xml", project())
    workspace.write("more/a.yaml", "resources: [folder: A]")
    (workspace.root / "more/z.yaml").symlink_to("a.yaml")
    workspace.write("m1.yaml", "resources: []")
    workspace.write("out/a/earlier", project())
    workspace.write("out/b/later", "")
    includes = "include: [more/*.yaml, 'm[1].yaml']"
    workspace.declare(MANIFEST, top=f"owner: team\nprune: true\n{includes}")
    workspace.converge()
    workspace.assert_quiet()
    found, original = [], load.load
    monkeypatch.setattr(load, "load", lambda *a, **k: found.append(a[0]) or original(*a, **k))
    return found


def marked(name):
    return project(f"&lt;!-- Managed by jenkins-cm (v1): owner=team item={name} --&gt;")


def replace_link(workspace, name):
    (workspace.root / name).unlink()
    workspace.write(name, "resources: [folder: Z]")


MOVES = {
    # First, since nothing is pruned while it is empty.
    "an empty file that becomes XML": (lambda w: w.write("out/b/later", project()), "job:later"),
    "a job": (lambda w: w.jenkins.ui.edit("Team/app", "make", "other"), "job:Team/app"),
    "a deleted job": (lambda w: w.jenkins.ui.delete("written"), "job:written"),
    "a job that is absent": (lambda w: w.jenkins.ui.create("gone", project()), "job:gone"),
    "a job to prune": (lambda w: w.jenkins.ui.create("old", marked("old")), "job:old"),
    "a view": (lambda w: w.jenkins.ui.do("/view/Overview/doDelete"), "view:Overview"),
    "an XML file": (lambda w: w.write("app.xml", project("two")), "job:Team/app"),
    "a `!file`": (lambda w: w.write("deploy.groovy", "echo 2"), "job:Team/deploy"),
    "an `!env` that was not set": (lambda w: w.env.update(TEAM="theirs"), "job:Team"),
    "an include": (lambda w: w.write("more/a.yaml", "resources: [folder: A, folder: B]"), "job:B"),
    "a glob's match": (lambda w: w.write("more/b.yaml", "resources: [folder: C]"), "job:C"),
    "a new file in a folder": (lambda w: w.write("xml/new/config.xml", folder()), "job:new"),
    "a link that was a second include": (lambda w: replace_link(w, "more/z.yaml"), "job:Z"),
    "a file that has a glob's name": (
        lambda w: w.write("m[1].yaml", "resources: [folder: M]"),
        "job:M",
    ),
    "a removed file": (
        lambda w: [
            w.write("xml/written.xml", project("two")),
            shutil.rmtree(w.root / "xml/written"),
        ],
        "job:written",
    ),
}


def test_every_move_ends_the_shortcut_and_is_corrected(workspace, loads):
    for what, (move, ref) in MOVES.items():
        loads.clear()
        workspace.assert_quiet()
        assert loads == [], what
        move(workspace)
        assert workspace.converge().changed == [ref], what
        workspace.assert_quiet()


def test_its_result_is_that_of_a_full_run(workspace, loads, monkeypatch):
    def result():
        found = jenkins_cm.plan(workspace.manifest)
        resources = [replace(each, seconds=0) for each in found.resources]
        return replace(found, resources=resources, started=0, seconds=0)

    for name, value in workspace.env.items():
        monkeypatch.setenv(name, value)
    full, short = result(), result()
    assert len(loads) == 1
    assert short == full
    assert any(each.warnings for each in short.resources)


def test_it_imports_none_of_the_heavy_libraries(workspace, loads):
    heavy = ["pydantic", "lxml", "yaml", "networkx", "jinja2"]
    program = (
        "import sys, jenkins_cm; jenkins_cm.apply(sys.argv[1]);"
        f"print([name for name in {heavy} if name in sys.modules])"
    )
    command = [sys.executable, "-c", program, workspace.manifest]
    assert subprocess.check_output(command, env=os.environ | workspace.env, text=True) == "[]\n"


@pytest.mark.parametrize("flag", ["--unmanaged", "--force", "--noop", "--tags=job", "--var=a=b"])
def test_other_flags_take_a_full_run(workspace, loads, flag):
    workspace.apply(flag)
    assert len(loads) == 1


@pytest.mark.parametrize(
    "entry",
    [
        "{folder: B, description: !command [echo, a]}",
        "{folder: B, description: !env [!join [HO, ME]]}",
        "{folder: B, description: !env [[HO, ME]]}",
        "{job: B, config_file: !secret app-of-s3cret.xml}",
        "{exec: 'true', unless: 'true'}",
        "{file: out, content: a}",
        "num_executors: 2",
        "{job: Team/noop, config_file: ../app.xml, noop: true}",
    ],
)
def test_a_run_that_depends_on_more_is_never_repeated(workspace, loads, entry):
    workspace.write("more/app-of-s3cret.xml", project())
    workspace.write("more/b.yaml", f"resources: [{entry}]")
    for _ in range(4):
        workspace.converge()
    assert len(loads) == 4
    workspace.assert_never_stored("s3cret")


def test_a_failing_controller_fails_the_run(workspace, loads, monkeypatch):
    def broken(*arguments):
        raise Broken("unsent", "the connection was refused")

    monkeypatch.setattr(Transport, "exchange", broken)
    assert workspace.apply().exit_status == 1


def test_drift_that_is_undone_by_hand_is_closed_in_the_history(workspace, jenkins, loads):
    stored = jenkins.ui.config("written")
    for _ in range(2):
        jenkins.ui.edit("written", "make", "other")
        assert workspace.plan("--target=job:written").changed
        jenkins.ui.update("written", stored)
        workspace.assert_quiet()
    history = json.dumps(workspace.cli("history", "--format=json").document)
    assert len(re.findall('"seen"', history)) == 2


def test_job_builders_inputs_count(workspace, loads):
    pytest.importorskip("jenkins_jobs")
    job = "- job: {name: built, builders: [shell: !include-raw-verbatim: s.sh ]}"
    workspace.write("jjb/jobs.yaml", job)
    workspace.write("more/b.yaml", "resources: [job_builder: ../jjb]")
    for text in ("one", "two"):
        workspace.write("more/s.sh", text)
        assert workspace.converge().changed == ["job:built"]
        workspace.assert_quiet()
        loads.clear()
        workspace.assert_quiet()
        assert loads == []
