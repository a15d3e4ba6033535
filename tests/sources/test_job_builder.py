"""Rendering Job Builder's YAML. Nothing here needs a controller."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest

from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.manifest.files import Disk, LocalFiles
from jenkins_cm.observing import Observations
from jenkins_cm.sandbox import Sandbox
from jenkins_cm.sources.job_builder import rendering
from jenkins_cm.sources.job_builder.rendering import Request
from jenkins_cm.sources.job_builder.source import JobBuilder
from jenkins_cm.state.cache import Cache
from tests.support import EXAMPLES

SHOP = EXAMPLES / "job-builder"


def request(local, path, **options):
    return Request(str(local.root), (str(local.root / path),), **options)


def render(asked):
    (rendered,) = rendering.render([asked], Cache(), Observations())
    return rendered


def refs(local):
    run = local.cli("graph", local.manifest)
    assert run.exit_status == 0, run
    return sorted(set(re.findall(r"\b(?:job|view):[\w/-]+", run.stdout)))


def test_the_xml_is_that_of_job_builders_own_command(tmp_path):
    command = [sys.executable, "-m", "jenkins_jobs", "test", "--config-xml", "-o", tmp_path / "out"]
    subprocess.run([*command, "jobs"], cwd=SHOP, check=True)
    ours = render(Request(str(SHOP), (str(SHOP / "jobs"),)))
    theirs = {
        str(file.parent.relative_to(tmp_path / "out")): canonicalize(
            from_file=file, strip_text=True
        )
        for file in (tmp_path / "out").rglob("config.xml")
    }
    assert len(theirs) == 5
    assert {x.name: canonicalize(x.xml, strip_text=True) for x in ours.jobs + ours.views} == theirs
    assert str(SHOP / "jobs" / "scripts" / "prepare.sh") in ours.inputs


def test_a_wrong_xpath_is_reported_once_where_it_is_written(local):
    local.write("jobs.yaml", "- job: {name: a}\n- job: {name: b}")
    local.declare("- {job_builder: jobs.yaml, ignore: ['a[']}")
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, run.output.count("ignore:")) == (1, 1), run
    assert "job_builder:jobs.yaml: ignore:" in run.output


def test_several_paths_subfolders_and_globs(local):
    local.write("macros.yaml", b"\xef\xbb\xbf- builder: {name: m, builders: [shell: ls]}\r\n")
    for name in ("jobs/a-1", "jobs/b-1", "jobs/deep/a-2", "jobs/old/a-3"):
        local.write(f"{name}.yml", f"- job: {{name: {Path(name).name}, builders: [m]}}")
    local.declare(
        "- {job_builder: 'macros.yaml:jobs', recursive: true, exclude: [old], names: [a-*]}"
    )
    assert refs(local) == ["job:a-1", "job:a-2"]


def test_the_ini_file_is_obeyed_but_no_controller_is_asked_and_no_cache_made(local, home, tmp_path):
    local.write("jobs/deep/a.yaml", "- job: {name: a}\n- view: {name: v}")
    with Sandbox(tmp_path / "controller") as sandbox:
        ini = "\ufeff[job_builder]\nrecursive=True\nupdate=jobs\n[jenkins]\nquery_plugins_info=True"
        local.write("jjb.ini", f"{ini}\nurl={sandbox.url}\n")
        local.env["JJB_CONF"] = "jjb.ini"
        local.declare("- job_builder: jobs")
        assert refs(local) == ["job:a"]
        assert sandbox.requests == []
    assert list(home.iterdir()) == []


def test_plugins_info_chooses_the_xml_of_an_old_plugin(local):
    local.write("jobs.yaml", "- job: {name: a, properties: [priority-sorter: {priority: 3}]}")
    info = local.write("info.yaml", "- {shortName: PrioritySorter, longName: P, version: 2.10}")
    assert "JobInclusionJobProperty" in render(request(local, "jobs.yaml")).jobs[0].xml
    old = render(request(local, "jobs.yaml", plugins_info=str(info)))
    assert ".PriorityJobProperty" in old.jobs[0].xml


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "- job:\n    name: a\n    builders:\n      - shel: hush\n",
            r"jobs.yaml:4: .*'shel'.*job 'a'",
        ),
        ("- job:\n    name: a\n   password: hush\n", r"jobs.yaml:3: .*block"),
        ("- job:\n    name: a\n    dsl: !include-raw-verbatim: gone\n", r"jobs.yaml:3: .*gone"),
        ("- job:\n    name: a\n    builders: !include: more.inc\n", r"more.inc:2: .*'nothing'"),
        (
            "- job-template: {name: '{x}'}\n- project: {name: p, jobs: ['{x}']}",
            r"jobs.yaml:1: .*'x'",
        ),
        (
            "- job: {name: a, scm: [git: {}]}\n- job: {name: b, triggers: 3}",
            r"(?s)yaml:1: .*yaml:2: ",
        ),
        ("- job: {name: é}".encode("utf-16"), r"jobs.yaml: .*UTF-8"),
        ("- job-template: {name: unused}", r"jenkins.yaml:2: .*no job and no view"),
        ("- job: {name: b}\n- job: {name: 'a?'}", r"jobs.yaml:2: .*'\?'"),
        ("- job:\n    folder: a\n    name:\n", r"jobs.yaml:3: .*'name' is empty"),
        ("- view: {name: ''}", r"jobs.yaml:1: .*'name' is empty"),
        ("- job-template: {name: '{name}-x'}\n- project: {name: }", r"yaml:2: .*'name' is empty"),
        ("password: hush", r"jobs.yaml:1: .*not Job Builder YAML"),
        ("- job: {name: a, builders: [shell: 'echo ${X}']}", r"jobs.yaml:1: .*older Job Builder"),
    ],
)
def test_an_error_names_its_file_and_line(local, text, expected):
    local.write("jobs.yaml", text)
    local.write("more.inc", "- shell: ls\n- nothing: {}\n")
    local.declare("- job_builder: jobs.yaml")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert re.search(expected, run.output), run
    local.assert_never_shown("hush", "Traceback")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("job_builder: job.yaml", "did you mean 'jobs.yaml'"),
        ("job_builder: 'jobs.yaml:'", "empty"),
        ("job_builder: jobs.yaml, names: [a, b*]", "'b*' in names matches no"),
        ("job_builder: jobs.yaml, conf: bad.ini", "bad.ini:2: "),
        ("job_builder: jobs.yaml, plugins_info: jobs.yaml", "a list of plugins"),
    ],
)
def test_a_wrong_entry_is_refused(local, entry, expected):
    local.write("jobs.yaml", "- job: {name: a}")
    local.write("bad.ini", "[jenkins]\npassword hush\n")
    local.declare(f"- {{{entry}}}")
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, expected in run.output) == (1, True), run
    local.assert_never_shown("hush")


def test_what_was_read_is_noted_even_when_the_rendering_fails(local):
    local.write("jobs/a.yaml", "- job: {name: a, builders: !include: ../steps.inc }")
    local.write("steps.inc", "- no-such-step")
    with pytest.raises(InputError):
        JobBuilder(name="jobs").generate(LocalFiles(disk := Disk(), local.root))
    noted = {os.path.relpath(path, local.root) for path in disk.seen}
    assert noted == {"jobs", "jobs/a.yaml", "steps.inc"}


@pytest.mark.parametrize(
    ("merges", "description", "node"),
    [
        ("<<: *first, <<: *second", "second", "linux"),
        ("<<: *second, <<: *first", "first", "linux"),
        ("<<: [*first, *second]", "first", "linux"),
        ("description: own, <<: *first, <<: *second", "own", "linux"),
        # Both come from `first`, and what the winner inherits beats what the loser sets.
        ("<<: [*heir, *rebel]", "first", "linux"),
        ("<<: *both", "second", "linux"),
    ],
)
def test_every_merge_key_counts_whatever_the_version_of_pyyaml(local, merges, description, node):
    local.write(
        "jobs.yaml",
        f"""
        - _first: &first {{name: a, description: first, node: linux}}
        - _second: &second {{name: b, description: second}}
        - _heir: &heir {{<<: *first}}
        - _rebel: &rebel {{<<: *first, node: mac}}
        - _both: &both {{<<: *first, <<: *second}}
        - job: {{name: app, {merges}}}
        """,
    )
    (job,) = render(request(local, "jobs.yaml")).jobs
    assert job.name == "app"
    assert f"<description>{description}&lt;" in job.xml
    assert f"<assignedNode>{node}<" in job.xml


class TestFindingJobBuilder:
    @pytest.fixture(autouse=True)
    def folder(self, monkeypatch, tmp_path):
        monkeypatch.setattr(rendering, "find_spec", lambda name: None)
        (tmp_path / "bin").mkdir()
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        return tmp_path / "bin"

    @staticmethod
    def program(path, text):
        path.write_text(text)
        path.chmod(0o755)

    def test_it_is_missing(self):
        with pytest.raises(ResourceError, match=r"pip install 'jenkins-cm\[job-builder\]'"):
            rendering.interpreter()

    def test_the_python_in_its_first_line_renders(self, folder, local):
        self.program(folder / "jenkins-jobs", f"#!{sys.executable}\n")
        local.write("jobs.yaml", "- job: {name: a}")
        assert [job.name for job in render(request(local, "jobs.yaml")).jobs] == ["a"]

    def test_behind_a_wrapper_the_python_beside_it_is_taken(self, folder):
        self.program(folder / "jenkins-jobs", "#!/bin/sh\n")
        os.symlink(sys.executable, folder / "python3")
        assert rendering.interpreter() == [str(folder / "python3")]

    def test_one_that_cannot_be_imported_is_explained(self, folder, local):
        self.program(folder / "jenkins-jobs", f"#!{sys.executable} -S\n")
        with pytest.raises(ResourceError, match=r"cannot be used \(No module named"):
            render(request(local, "jobs.yaml"))
