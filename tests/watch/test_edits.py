"""What sets off a cycle, and what runs while the manifest is broken."""

import os
import shutil

import pytest

from jenkins_cm.errors import InputError
from jenkins_cm.watch.settings import Settings
from tests.contract.jobs.configs import project

FILES = {
    "jenkins.yaml": """
        include: [extra.yaml, "teams/**/jobs.yaml"]
        resources:
          - include_vars: vars.yaml
          - {file: out/copy, source: tree, recurse: true, purge: true}
          - {file: out/note, content: !file note.txt}
        """,
    "extra.yaml": "resources: []",
    "teams/a/jobs.yaml": "resources: []",
    "teams/b/README": "",
    "vars.yaml": "a: 1",
    "tree/deep/one": "1",
    "note.txt": "hello",
}


@pytest.fixture
def tree(local):
    for name, text in FILES.items():
        local.write(name, text)
    return local


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("jenkins.yaml", "resources: []", "edit"),
        ("extra.yaml", "resources: [] # more", "edit"),
        ("extra.yaml", None, "edit"),
        ("teams/b/jobs.yaml", "resources: []", "edit"),
        ("teams/c/d/jobs.yaml", "resources: []", "edit"),
        ("vars.yaml", "a: 2", "edit"),
        ("tree/deep/one", "2", "edit"),
        ("tree/deep/two", "2", "edit"),
        ("tree/deep/one", None, "edit"),
        ("note.txt", "HELLO", "edit"),
        ("watch.log", "not an input", "interval"),
        ("teams/a/.jobs.yaml.swp", "an editor's", "interval"),
    ],
)
def test_a_change_to_an_input_and_to_nothing_else_sets_off_a_cycle(
    tree, watching, name, text, cause
):
    loop = watching(tree)
    assert not loop.cycle("start").failed
    assert loop.wait() == "interval"
    (tree.root / name).unlink() if text is None else tree.write(name, text)
    assert loop.wait() == cause


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("teams/new/jobs/b.yaml", "- job: {name: b}"),
        ("teams/a/jobs/b.yaml", "- job: {name: b}"),
        ("teams/empty/jobs/b.yaml", "- job: {name: b}"),
        ("out/b/config.xml", "<project/>"),
        ("out/b", "<project/>"),
    ],
)
def test_new_folders_and_files_of_a_job_builder_are_followed(work, watching, name, text):
    work.write("teams/a/jobs/a.yaml", "- job: {name: a}")
    work.write("teams/empty/jobs/README", "")
    work.write("out/c/config.xml", "<project/>")
    work.declare("- job_builder: teams/*/jobs:out")
    loop = watching(work)
    assert not loop.cycle("start").failed
    assert loop.wait() == "interval"
    work.write(name, text)
    loop.cycle(cause := loop.wait())
    assert (cause, work.jenkins.ui.exists("b")) == ("edit", True)


def test_a_config_map_is_followed_through_its_swap_of_links(local, watching):
    def publish(version, text):
        local.write(f"..{version}/jenkins.yaml", f"resources: [{{file: out, content: {text}}}]")
        (local.root / "..next").symlink_to(f"..{version}")
        os.replace(local.root / "..next", local.root / "..data")

    publish(1, "one")
    local.manifest.symlink_to("..data/jenkins.yaml")
    loop = watching(local)
    loop.cycle("start")
    publish(2, "two")
    shutil.rmtree(local.root / "..1")
    loop.cycle(cause := loop.wait())
    assert (cause, local.read("out")) == ("edit", "two")


@pytest.mark.parametrize(
    "maker", ["{file: made, content: !command [date, +%N]}", "{exec: m, command: date +%N > made}"]
)
def test_the_runs_own_writes_set_off_nothing(local, watching, maker):
    local.write("made", "at first")
    local.declare(f"- {maker}", "- {file: copy, source: made}")
    loop = watching(local, reports=[("json", local.root / "report.json")])
    for cause in ("start", "interval"):
        assert loop.cycle(cause).summary["changed"] == 2
        assert loop.wait() == "interval"


def test_a_command_that_rewrites_what_was_read_before_it_does_not_spin_the_loop(local, watching):
    local.write("made", "at first")
    local.declare("- {file: copy, source: made}", "- exec: date +%N > made")
    loop = watching(local)
    causes = ["start"]
    for _ in range(3):
        loop.cycle(causes[-1])
        causes.append(loop.wait())
    assert causes == ["start", "edit", "interval", "interval"]


def test_an_edit_during_a_cycle_is_not_lost(local, watching):
    local.write("next.yaml", "resources: [{file: out, content: new}]")
    local.declare("- exec: cp next.yaml jenkins.yaml")
    loop = watching(local)
    loop.cycle("start")
    assert loop.wait() == "edit"
    loop.cycle("edit")
    assert local.read("out") == "new"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("jenkins.yaml", "resources: [{job: "),
        ("jenkins.yaml", ""),
        ("jenkins.yaml", None),
        ("a.xml", "<project><description>"),
        ("a.xml", None),
        ("vars.yaml", "a: [1"),
    ],
)
def test_a_broken_edit_leaves_the_last_good_manifest_running(work, jenkins, watching, name, text):
    work.write("a.xml", project("one"))
    work.write("b.xml", project("one"))
    work.write("vars.yaml", "a: 1")
    work.declare(
        "- include_vars: vars.yaml",
        "- {job: a, config_file: a.xml}",
        "- {job: b, config_file: b.xml}",
    )
    loop, good = watching(work), work.read(name)
    loop.cycle("start")
    loop.events()

    (work.root / name).unlink() if text is None else work.write(name, text)
    work.write("b.xml", project("half of an edit"))
    jenkins.ui.edit("a", "one", "by hand")
    result = loop.cycle(loop.wait())
    assert not result.failed
    assert [each.ref for each in result.resources if each.differs] == ["job:a"]
    assert "one" in jenkins.ui.config("a")
    assert name in loop.log() and "last good" in loop.log()
    assert "broken" in loop.status().unready()
    assert loop.wait() == "interval"
    loop.cycle()
    assert loop.events() == ["broken", "converged"]

    work.write(name, good)
    assert loop.wait() == "edit"
    loop.cycle("edit")
    assert "half of an edit" in jenkins.ui.config("b")
    assert loop.events()[0] == "mended"
    assert loop.status().unready() is None


def test_broken_xml_behind_a_command_is_a_broken_edit_too(work, jenkins, watching):
    work.write("a.xml", project("one"))
    work.declare("- exec: 'true'", "- {job: a, config_file: a.xml, require: 'exec:true'}")
    loop = watching(work)
    loop.cycle("start")
    work.write("a.xml", "<project>")
    for _ in range(2):
        jenkins.ui.edit("a", "one", "by hand")
        assert not loop.cycle().failed and loop.status().broken


def test_a_source_folder_is_held_while_a_file_value_is_read_afresh(tree, watching):
    loop = watching(tree)
    loop.cycle("start")
    tree.write("extra.yaml", "resources: [")
    shutil.rmtree(tree.root / "tree")
    tree.write("note.txt", "rotated")
    assert not loop.cycle("edit").failed
    assert (tree.read("out/copy/deep/one"), tree.read("out/note")) == ("1", "rotated")


def test_a_generated_file_does_not_go_back_in_time_while_the_manifest_is_broken(local, watching):
    local.write("made", "stale")
    local.declare(
        "- {exec: m, command: printf fresh > made; touch done, creates: done}",
        "- {file: copy, source: made, require: 'exec:m'}",
    )
    loop = watching(local)
    loop.cycle("start")
    local.write("jenkins.yaml", "resources: [")
    assert not loop.cycle("edit").differs
    assert local.read("copy") == "fresh"


def test_a_manifest_that_is_broken_from_the_start_is_refused(local, watching):
    local.write("jenkins.yaml", "resources: [")
    with pytest.raises(InputError):
        watching(local)


def test_waits_vary_within_the_jitter_and_double_up_to_a_limit():
    settings = Settings(interval=100, jitter=0.2, max_backoff=500)
    pauses = [settings.pause() for _ in range(500)]
    assert 80 <= min(pauses) < 90 and 110 < max(pauses) <= 120
    steady = Settings(interval=100, jitter=0, max_backoff=500)
    assert [steady.pause(n) for n in (1, 2, 3, 4, 5000)] == [100, 200, 400, 500, 500]
