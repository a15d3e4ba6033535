"""`recurse` and `purge` stay in their tree, spare the inputs, and need a whole declaration."""

import os
import re

import pytest

PURGE = "- {file: out, source: src, recurse: true, purge: true}"


@pytest.fixture
def tree(local):
    for name in ("src/sub/a", "outside/a", "outside/precious", "out/stale"):
        local.write(name, name)
    return local


def link(workspace, name, target):
    (workspace.root / name).parent.mkdir(exist_ok=True)
    (workspace.root / name).symlink_to(target)


@pytest.mark.parametrize("purge", ["true", "false"])
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("out/sub", "../outside"),
        ("out/sub", ".."),
        ("out/sub/a", "../../outside/a"),
        ("out/sub/a", "../../outside/new"),
        ("src/more", "../outside"),
        ("src/b", "../outside/precious"),
    ],
)
def test_no_link_is_followed_out_of_the_tree_or_its_source(tree, name, target, purge):
    link(tree, name, target)
    tree.declare(f"- {{file: out, source: src, recurse: true, purge: {purge}, mode: 0700}}")
    for run in (tree.plan(), tree.apply()):
        assert f"{name} is a symbolic link that leads out of" in run["file:out"]["message"]
    assert sorted(os.listdir(tree.root / "outside")) == ["a", "precious"]
    assert tree.read("outside/a") == "outside/a"


def test_links_within_the_source_are_read_as_a_config_map_needs(tree):
    link(tree, "src/..data", "sub")
    link(tree, "src/a", "..data/a")
    tree.settle(PURGE)
    assert tree.read("out/a") == "src/sub/a"


def test_a_purge_does_not_follow_a_link_within_the_tree_either(tree):
    tree.write("src/real/b", "b")
    tree.write("out/real/b", "b")
    link(tree, "out/sub", "real")
    tree.declare(PURGE)
    assert "does not follow" in tree.apply()["file:out"]["message"]
    assert tree.exists("out/real/b")


def test_another_resources_file_is_kept_under_any_spelling(tree):
    link(tree, "alias", "out")
    tree.settle(PURGE, "- {file: alias/deep/mine, content: x}")
    assert tree.exists("out/deep/mine") and not tree.exists("out/stale")


INPUTS = {
    "an include": ("include: out/in/x", "", "resources: []"),
    "variables": ("", "- include_vars: out/in/x", "a: 1"),
    "a template": ("", "- {file: made, content: !template [!file out/in/x]}", "text"),
    "a variable's file": ("vars: {key: !secret [!file out/in/x]}", "", "marked"),
    "the login's token": ("controller: {token: !file out/in/x}", "", "marked"),
    "a certificate": ("controller: {ca_file: out/in/x}", "", "pem"),
    "a command's script": ("", "- {fact: a, value: !command [sh, out/in/x]}", "echo 1"),
    "a source folder": ("", "- {file: made, source: out/in, recurse: true}", "text"),
    "XML that a filter leaves out": ("", "- {job: a, config_file: out/in/x}", "<project/>"),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_an_input_is_never_purged(tree, kind):
    top, entry, text = INPUTS[kind]
    tree.write("out/in/x", text)
    tree.declare(PURGE, entry, top=top)
    run = tree.converge("--skip-tags", "job") if "job" in entry else tree.converge()
    assert "this run uses them" in run["file:out"]["warnings"][0]
    assert tree.exists("out/in/x") and not tree.exists("out/stale")


def test_each_link_on_the_way_to_an_input_is_kept(tree):
    tree.write("out/v1/key", "marked")
    tree.write("out/v1/old", "")
    link(tree, "out/current", "v1")
    link(tree, "key", "out/current/key")
    tree.settle(PURGE, "- {file: made, content: !file key}")
    assert tree.read("key") == "marked" and not tree.exists("out/v1/old")


def test_the_manifest_is_kept_when_an_include_purges_its_folder(tree):
    tree.write("src/purge.yaml", "resources: [{file: ../out, recurse: true, purge: true}]")
    tree.manifest = tree.write("out/jenkins.yaml", "include: ../src/purge.yaml")
    tree.converge()
    assert os.listdir(tree.root / "out") == ["jenkins.yaml"]


def test_a_saved_plan_and_the_reports_are_kept(tree):
    tree.declare(PURGE)
    saved, report = tree.root / "out/plan.json", ("--report", f"junit={tree.root}/out/r/report.xml")
    tree.plan("--out", saved, *report)
    run = tree.converge("--plan", saved, *report)
    assert "report.xml" not in str(run["file:out"]["changes"])
    assert saved.exists() and not tree.exists("out/stale")


@pytest.mark.parametrize("state", ["out/state", "."])
def test_the_state_directory_is_never_purged(tree, state):
    tree.write("state/backups/kept", "")
    tree.env["JENKINS_CM_STATE_DIR"] = str(tree.root / ("state" if state == "." else state))
    name = "state/backups" if state == "." else "out"
    tree.declare(f"- {{file: {name}, recurse: true, purge: true}}")
    assert "the state directory" in tree.apply()[f"file:{name}"]["message"]


def test_a_folder_that_holds_an_include_is_not_removed(tree):
    tree.write("out/a.yaml", "resources: []")
    tree.declare("- {file: out, ensure: absent, recurse: true}", top="include: out/a.yaml")
    assert re.search(r"would delete the manifest .*a\.yaml", tree.apply()["file:out"]["message"])


def test_a_copy_that_another_resource_reads_still_follows_its_source(tree):
    tree.settle(PURGE, "- {file: second, source: out, recurse: true, purge: true}")
    (tree.root / "src/sub/a").rename(tree.root / "src/sub/b")
    tree.converge()
    assert os.listdir(tree.root / "second/sub") == ["b"]


def test_an_empty_source_purges_nothing(tree):
    (tree.root / "empty").mkdir()
    tree.declare("- {file: out, source: empty, recurse: true, purge: true}")
    assert "nothing was purged, since empty is empty" in tree.converge().output
    assert tree.exists("out/stale")


@pytest.mark.parametrize(
    ("top", "entry"), [("include: a.yaml", ""), ("", "- include_vars: a.yaml")]
)
def test_after_an_empty_file_the_tree_is_copied_and_nothing_is_purged(tree, top, entry):
    tree.write("a.yaml", "")
    tree.declare(entry, PURGE, top=top)
    for run in (tree.plan(), tree.converge()):
        assert "nothing was purged, since" in run["file:out"]["warnings"][0]
    assert tree.exists("out/stale") and tree.exists("out/sub/a")


def test_after_an_empty_include_a_concat_keeps_its_fragments(local):
    local.write("a.yaml", 'resources: [{fragment: a, target: out, content: "a\\n"}]')
    entries = "- concat: out", '- {fragment: b, target: out, content: "b\\n"}'
    local.declare(*entries, top="include: a.yaml")
    local.converge()
    local.write("a.yaml", "")
    assert "a fragment may be missing" in local.apply()["concat:out"]["message"]
    assert local.read("out") == "a\nb\n"


def test_removing_a_folder_names_its_files_and_a_saved_plan_holds_to_them(tree):
    tree.declare("- {file: outside, ensure: absent, recurse: true}")
    saved = tree.root / "plan.json"
    assert tree.plan("--out", saved)["file:outside"]["message"].endswith("files: a, precious")
    tree.write("outside/sub/new", "")
    assert "would now also delete files: sub/new" in tree.apply("--plan", saved).stderr
    assert tree.exists("outside/a")
