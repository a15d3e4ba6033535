"""A glob of Job Builder's folders, and a folder of XML."""

import os
import re
import subprocess
import sys
import threading

import pytest

from jenkins_cm.manifest.files import Disk, LocalFiles
from jenkins_cm.sources.job_builder import rendering
from jenkins_cm.sources.job_builder.source import JobBuilder
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache

JOB = "<project><description>é</description></project>"
VIEW = "<hudson.model.ListView><name>v</name></hudson.model.ListView>"
MARKED = (
    "<project><description>&lt;!-- Managed by Jenkins Job Builder --&gt;</description></project>"
)
TEAM = """
    - defaults: {{name: global, node: {0}}}
    - builder: {{name: build, builders: [shell: make {0}]}}
    - _anchor: &same {{concurrent: true}}
    - job: {{name: {0}, builders: [build], <<: *same}}
    """


def lay_out(workspace, files):
    for name, text in files.items():
        if text is None:
            (workspace.root / name).mkdir(parents=True)
        else:
            workspace.write(name, text)


def generated(local, name, disk=None, **attributes):
    """The XML of each entry, by its reference."""
    files = LocalFiles(disk or Disk(), local.root)
    entries = JobBuilder(name=name, **attributes).generate(files)
    return {"{}:{}".format(*next(iter(each.items()))): each["config"] for each in entries}


def assert_refused(local, entry, expected):
    local.declare(f"- {{job_builder: {entry}}}")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1 and re.search(expected, run.output), run
    local.assert_never_shown("hush", "Traceback")


class TestGlob:
    @pytest.fixture(autouse=True)
    def one_core(self, monkeypatch):
        """The folders then share a process, where one could most easily reach another."""
        monkeypatch.setattr(rendering, "cores", lambda: 1)

    def test_macros_defaults_and_anchors_stay_in_their_folder(self, local):
        lay_out(local, {f"teams/{x}/jobs.yaml": TEAM.format(x) for x in "ab"})
        lay_out(local, {"teams/c/jobs.yaml": "- job: {name: c}", "teams/README.md": "Teams"})
        local.write("jjb.ini", "[job_builder]\nretain_anchors=True")
        found = generated(local, "teams/*", conf="jjb.ini")
        assert list(found) == ["job:a", "job:b", "job:c"]
        for x in "ab":
            assert f"<assignedNode>{x}<" in found[f"job:{x}"] and f"make {x}<" in found[f"job:{x}"]
        assert "<assignedNode>" not in found["job:c"]
        local.write("teams/c/jobs.yaml", "- job: {name: c, builders: [build]}")
        local.write("teams/d/jobs.yaml", "\n- job: {name: d, <<: *same}")
        assert_refused(local, "teams/*, conf: jjb.ini", r"(?s)c/jobs.yaml:1: .*d/jobs.yaml:2: ")

    @pytest.mark.parametrize("name", ["all/macros:all/*/", "all/macros/*.yaml:all/[ab]"])
    def test_other_paths_and_files_go_with_each_folder_and_their_jobs_count_once(self, local, name):
        local.write("all/macros/m.yaml", "- builder: {name: m, builders: [shell: ls]}")
        local.write("all/macros/seed.yaml", "- job: {name: seed}")
        lay_out(local, {f"all/{x}/j.yml": f"- job: {{name: {x}, builders: [m]}}" for x in "ab"})
        assert sorted(generated(local, name)) == ["job:a", "job:b", "job:seed"]

    def test_exclude_reaches_the_folders_on_the_way_to_a_match(self, local):
        for x in ("a", "b", "old-c"):
            local.write(f"teams/{x}/config/j.yaml", f"- job: {{name: {x}}}")
        found = generated(local, "teams/*/config", exclude=["old-*", "teams/b", "teams"])
        assert list(found) == ["job:a"]

    def test_a_name_with_two_meanings_is_refused_unless_the_ini_file_allows_it(self, local):
        lay_out(local, {f"{x}/j.yaml": f"\n- job: {{name: app, node: {x}}}" for x in "ab"})
        assert_refused(local, "'*/'", r"b/j.yaml:2: job:app comes from \S*a \(\S*a/j.yaml:2\)")
        local.write("jjb.ini", "[job_builder]\nallow_duplicates=True")
        found = generated(local, "*/", disk := Disk(), conf="jjb.ini")
        assert "<assignedNode>b<" in found["job:app"]
        assert ["the later one is used" in each.message for each in disk.remarks] == [True]

    def test_a_job_that_two_entries_bring_names_both(self, local):
        local.write("a/j.yaml", "- job: {name: a}")
        local.declare("- job_builder: a", "- job_builder: '*/'")
        output = local.cli("validate", local.manifest).output
        assert re.search(r"j.yaml:1: .*twice.*jenkins.yaml:2 and \S*jenkins.yaml:3", output)

    @pytest.mark.parametrize(
        ("entry", "expected"),
        [
            ("'teams/*:taems/*'", r"jenkins.yaml:2: .*'taems/\*' matches no file"),
            ("'teams/a:teams/*.md'", "matches no file of YAML and no folder"),
            ("teams/*, exclude: ['*']", "leaves out all"),
            ("teams/*, names: [a, c]", "'c' in names matches no"),
        ],
    )
    def test_a_glob_that_finds_nothing_is_refused(self, local, entry, expected):
        lay_out(local, {"teams/a/j.yaml": "- job: {name: a}", "teams/README.md": ""})
        assert_refused(local, entry, expected)

    def test_a_link_is_followed_and_one_to_nothing_holds_back_pruning(self, local):
        lay_out(local, {"real/a/j.yaml": "- job: {name: a}", "teams": None})
        (local.root / "teams/a").symlink_to("../real/a")
        (local.root / "teams/b").symlink_to("../real/b")
        assert list(generated(local, "teams/*", disk := Disk())) == ["job:a"]
        assert ["b is a broken link" in gap.reason for gap in disk.gaps] == [True]

    def test_only_the_folders_whose_input_changed_are_rendered_again(self, local, monkeypatch):
        including = "- job: {name: %s, builders: [shell: !include-raw-verbatim: s.sh ]}"
        lay_out(local, {f"teams/{x}/j.yaml": including % x for x in "ab"})
        lay_out(local, {"teams/c/j.yaml": "- job: {name: c}", "s.sh": "one"})
        disk = Disk()
        disk.cache = Cache(StateDirectory(local.state))
        generated(local, "teams/*", disk)
        disk.cache.save()
        asked, run = [], rendering._run
        monkeypatch.setattr(rendering, "_run", lambda share: asked.extend(share) or run(share))
        local.write("s.sh", "two")
        found = generated(local, "teams/*", disk)
        assert [each.paths[0][-1] for each in asked] == ["a", "b"]
        assert "two" in found["job:a"] and "two" in found["job:b"]

    def test_as_many_processes_as_cores_run_at_once(self, local, monkeypatch):
        lay_out(local, {f"teams/{x}/j.yaml": f"- job: {{name: {x}}}" for x in "abc"})
        together, sizes, run = threading.Barrier(2, timeout=60), [], rendering._run

        def met(share):
            sizes.append(len(share))
            together.wait()
            return run(share)

        monkeypatch.setattr(rendering, "cores", lambda: 2)
        monkeypatch.setattr(rendering, "_run", met)
        assert list(generated(local, "teams/*")) == ["job:a", "job:b", "job:c"]
        assert sorted(sizes) == [1, 2]


class TestXmlFolder:
    @pytest.fixture(autouse=True)
    def no_job_builder(self, monkeypatch):
        monkeypatch.setattr(rendering, "find_spec", lambda name: None)
        monkeypatch.setenv("PATH", "")
        monkeypatch.setenv("JJB_CONF", "not-here.ini")

    @pytest.mark.parametrize("flags", [[], ["--config-xml"]], ids=["flat", "config-xml"])
    def test_either_layout_of_job_builder(self, local, flags):
        jobs = ["a", "check-pom.xml", "lint.yaml", "team/deep/app", "v1.2 é"]
        types = ["all", "list", "nested", "pipeline", "sectioned", "dashboard", "delivery_pipeline"]
        lines = [f"- job: {{name: {name}}}" for name in jobs]
        needs = "first-job: a, views: [{name: in, view-type: all}]"
        lines += [f"- view: {{name: team/{x}, view-type: {x}, {needs}}}" for x in types]
        local.write("jobs.yaml", "\n".join(lines))
        local.write("jjb.ini", "")
        command = [sys.executable, "-m", "jenkins_jobs", "--conf", "jjb.ini", "test", *flags]
        subprocess.run([*command, "-o", "out", "jobs.yaml"], cwd=local.root, check=True)
        expected = {*(f"job:{x}" for x in jobs), *(f"view:team/{x}" for x in types)}
        assert set(generated(local, "out", disk := Disk())) == expected
        assert disk.remarks == []

    def test_another_generators_files_as_editors_save_them(self, local):
        latin = f"<?xml version='1.0' encoding='ISO-8859-1'?>\r\n{JOB}"
        lay_out(
            local,
            {
                "out/team.xml": "<com.cloudbees.hudson.plugins.folder.Folder/>",
                "out/team/a.xml": JOB.encode("utf-16"),
                "out/team/b.XML": latin.encode("latin-1"),
                "out/team/c.xml": MARKED.encode("utf-8-sig"),
                "out/multi.xml": "<org.example.Multi><builders/></org.example.Multi>",
                "out/wall.xml": "\n<org.example.Wall><filterQueue/></org.example.Wall>",
                "out/.git/config": "[core]",
                "out/notes/ci.yaml": "[]",
            },
        )
        found = generated(local, "out", disk := Disk(), exclude=["notes"])
        jobs = ["multi", "team", "team/a", "team/b", "team/c"]
        assert sorted(found) == [*(f"job:{name}" for name in jobs), "view:wall"]
        assert "é" in found["job:team/a"] and "é" in found["job:team/b"]
        assert disk.remarks == []

    def test_a_glob_of_folders_with_names(self, local):
        lay_out(local, {"a/out/a-1": JOB, "a/out/other": JOB, "b/out/a-2/config.xml": VIEW})
        assert list(generated(local, "*/out", names=["a-*"])) == ["job:a-1", "view:a-2"]

    @pytest.mark.parametrize(
        ("files", "entry", "expected"),
        [
            ({"out/a": "<project>\n<description>hush"}, "out", r"out/a:2: .*ends before"),
            ({"out/a.xml": "hush"}, "out", r"out/a.xml:1: not well-formed"),
            ({"out/a.xml": "\n<slave/>"}, "out", r"out/a.xml:2: <slave> is not known as a job"),
            ({"out/pom.xml": "<project xmlns='urn:m.v'/>"}, "out", "pom.xml:1: .*not known"),
            ({"out/a?/config.xml": JOB}, "out", r"a\?/config.xml:1: .*'\?'"),
            ({"out/a": JOB, "out/A.xml": JOB}, "out", r"out/a:1: .*already declared at .*A.xml"),
            ({"out/a/config.xml": JOB}, "out/*", r"config.xml:1: .*give the folder above"),
            ({"out/a": JOB}, "out/*", "out/a, which is XML"),
            ({"out/a": JOB}, "out/a", "is XML; give the folder"),
            ({"out": None}, "out", "jenkins.yaml:2: .*holds no job and no view"),
            ({"out/a/config.xml": ""}, "out", "holds no job and no view"),
        ],
    )
    def test_an_error_names_its_file_and_line(self, local, files, entry, expected):
        lay_out(local, files)
        assert_refused(local, f"'{entry}'", expected)

    @pytest.mark.parametrize(
        "files",
        [{"out/b": ""}, {"out/b/config.xml": "\n"}, {"out/b": None}, {"out/b": "INFO: <project/>"}],
        ids=["empty file", "blank config", "empty folder", "a log"],
    )
    def test_half_written_output_prunes_nothing(self, workspace, files):
        self.own(workspace, "a", "b")
        lay_out(workspace, files)
        run = workspace.converge("--force")
        assert run.changed == []
        assert re.search(r"nothing was pruned, since \S*out/b\S* holds no XML", run.output), run

    def test_flat_output_that_ends_at_a_folder_holds_back_pruning(self, local):
        local.write("out/team", "<com.cloudbees.hudson.plugins.folder.Folder/>")
        assert list(generated(local, "out", disk := Disk())) == ["job:team"]
        assert ["--config-xml" in gap.reason for gap in disk.gaps] == [True]

    def test_a_folder_that_is_written_while_it_is_read_holds_back_pruning(self, local):
        class Busy(Disk):
            def read(self, path):
                local.write("out/b", JOB)
                return super().read(path)

        local.write("out/a", JOB)
        os.utime(local.root / "out", (0, 0))  # The clock of a file system ticks slowly.
        assert list(generated(local, "out", disk := Busy())) == ["job:a"]
        assert ["changed while it was read" in gap.reason for gap in disk.gaps] == [True]

    def test_a_job_that_a_view_was_written_over_is_left_and_the_rest_is_pruned(self, workspace):
        self.own(workspace, "a", "b", "c")
        workspace.write("out/b", VIEW)
        run = workspace.converge()
        assert run.changed == ["view:b", "job:c"]
        (warning,) = run.document["warnings"]
        assert warning.startswith("job:b is not pruned") and "out/b is a view" in warning

    @staticmethod
    def own(workspace, *names):
        """Make these jobs, and then remove the files of all but the first."""
        written = [workspace.write(f"out/{name}", JOB) for name in names]
        workspace.declare("- job_builder: out", top="owner: red\nprune: true")
        workspace.converge()
        for path in written[1:]:
            path.unlink()
