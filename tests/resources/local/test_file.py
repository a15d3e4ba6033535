import os

import pytest

from tests.workspace import paths_of


def mode(workspace, name):
    return (workspace.root / name).stat().st_mode & 0o7777


@pytest.fixture
def tree(local):
    local.write("src/a", "a")
    local.write("src/sub/b", b"\x00\xff")
    return local


def test_a_tree_reports_each_file_that_changed(tree):
    tree.declare("- {file: out, source: src, recurse: true}")
    assert paths_of(tree.converge()["file:out"]) == ["ensure", "a", "sub", "sub/b"]
    tree.write("out/extra", "mine")
    tree.assert_quiet()
    tree.write("src/sub/b", "text")
    assert paths_of(tree.converge()["file:out"]) == ["sub/b"]
    assert tree.read("out/sub/b") == "text"


def test_purge_removes_what_nothing_declares_and_follows_no_link(tree):
    tree.write("out/old/x", "")
    tree.write("precious/y", "")
    (tree.root / "out/link").symlink_to(tree.root / "precious")
    tree.declare("- {file: out, source: src, recurse: true, purge: true}\n- file: out/keep/k")
    assert {"old/x", "old", "link"} <= set(paths_of(tree.converge()["file:out"]))
    tree.assert_quiet()
    assert sorted(os.listdir(tree.root / "out")) == ["a", "keep", "sub"]
    assert tree.exists("precious/y")


def test_a_missing_source_purges_nothing(tree):
    tree.write("out/x", "")
    tree.declare("""
        - {exec: 'true', before: 'file:out'}
        - {file: out, source: scr, recurse: true, purge: true}
    """)
    assert "did you mean 'src'?" in tree.apply()["file:out"]["message"]
    assert tree.exists("out/x")


@pytest.mark.parametrize("how", ["purge: true", "ensure: absent"])
def test_the_manifests_folder_is_never_emptied(local, how):
    local.declare(f"- {{file: ., recurse: true, {how}}}")
    assert "holds the manifest" in local.apply()["file:."]["message"]
    assert local.manifest.exists()


def test_mode_applies_to_a_whole_tree_and_its_drift_is_seen(tree):
    tree.declare("- {file: out, source: src, recurse: true, mode: 0640}")
    tree.converge()
    assert (mode(tree, "out/sub"), mode(tree, "out/sub/b")) == (0o750, 0o640)
    (tree.root / "out/a").chmod(0o666)
    change = {"path": "a (mode)", "from": "0666", "to": "0640"}
    assert tree.converge()["file:out"]["changes"] == [change]
    tree.assert_quiet()


def test_the_mode_is_set_before_the_content_and_the_file_is_replaced_whole(local, monkeypatch):
    target = local.write("out", "old")
    seen = []
    fchmod = os.fchmod

    def spy(descriptor, bits):
        seen.append((bits, os.fstat(descriptor).st_size, target.read_text()))
        fchmod(descriptor, bits)

    monkeypatch.setattr(os, "fchmod", spy)
    local.declare("- {file: out, content: new, mode: 0604}")
    local.converge()
    assert (0o604, 0, "old") in seen
    assert (local.read("out"), sorted(os.listdir(local.root))) == ("new", ["jenkins.yaml", "out"])


def test_what_is_not_declared_is_kept(local):
    real = local.write("real", "old")
    real.chmod(0o755)
    (local.root / "out").symlink_to(real)
    local.declare("- {file: out, content: new}\n- {file: jenkins.yaml, mode: 0640}")
    local.converge()
    assert (real.read_text(), mode(local, "real")) == ("new", 0o755)
    assert local.read("jenkins.yaml").startswith("resources")


def test_a_private_files_content_is_not_shown(local):
    local.write("out", "an old password").chmod(0o600)
    local.declare("- {file: out, content: new}")
    assert local.plan()["file:out"]["changes"][0]["from"] == "(hidden)"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{file: src, content: x}", "is a directory, not a file"),
        ("{file: src/a, ensure: directory}", "is a file, not a directory"),
        ("{file: src, ensure: absent}", "add recurse: true"),
        ("{file: out, source: src}", "add recurse: true"),
        ("{file: src/in, source: src, recurse: true}", "must not lie inside"),
    ],
)
def test_nothing_is_replaced_or_removed_by_accident(tree, entry, message):
    tree.declare(f"- {entry}")
    assert message in tree.apply().document["resources"][0]["message"]
    assert tree.read("src/a") == "a"


@pytest.mark.parametrize(("order", "text"), [("alpha", "abc"), ("numeric", "cab")])
def test_fragments_go_by_order_and_then_by_label(local, order, text):
    local.declare(f"""
        - {{fragment: z, target: out, content: b}}
        - {{fragment: c, target: ./out, content: c, order: 9}}
        - {{fragment: a, target: out, content: a, order: 10}}
        - {{fragment: never, target: out, content: x, when: false}}
        - {{fragment: gone, target: out, ensure: absent}}
        - {{concat: out, order: {order}}}
    """)
    local.converge()
    assert local.read("out") == text


@pytest.mark.parametrize(
    "entries",
    [
        ["{file: src/sub, ensure: absent}", "{file: src/sub/b, ensure: absent}"],
        ["{file: empty}", "{file: copy, source: empty}"],
        ["{file: x/y, ensure: directory}", "{file: copy, source: x, recurse: true}"],
        ["{file: src/new, ensure: directory}", "{file: copy, source: src, recurse: true}"],
        ["{file: src/sub, ensure: absent, recurse: true}", "{file: c, source: src, recurse: true}"],
    ],
)
def test_a_plan_sees_the_files_and_folders_that_it_would_make_or_remove(tree, entries):
    tree.declare(*(f"- {entry}" for entry in entries))
    planned = tree.plan().document["resources"]
    assert planned == tree.converge().document["resources"]
    tree.assert_quiet()


def test_a_read_only_tree_is_filled_and_kept_up_to_date(tree, monkeypatch):
    real = os.replace

    def as_an_ordinary_user(source, target):
        if not os.stat(os.path.dirname(target)).st_mode & 0o200:
            raise PermissionError(13, "Permission denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", as_an_ordinary_user)
    tree.declare("- {file: out, source: src, recurse: true, mode: 0444}")
    tree.converge()
    tree.write("src/sub/b", "new")
    tree.converge()
    assert tree.read("out/sub/b") == "new"
    assert [mode(tree, name) for name in ("out", "out/sub", "out/sub/b")] == [0o555, 0o555, 0o444]
    tree.assert_quiet()


def test_a_link_does_not_lead_a_purge_to_the_manifest_or_the_source(tree):
    (tree.root / "here").symlink_to(".")
    (tree.root / "inner").symlink_to("src")
    tree.declare(
        "- {file: here, recurse: true, purge: true}",
        "- {file: inner, source: src/sub, recurse: true, purge: true}",
    )
    assert tree.apply().having("failed") == ["file:here", "file:inner"]
    assert tree.manifest.exists()
    assert tree.read("src/a") == "a"


def test_one_secret_file_does_not_make_its_whole_tree_private(tree):
    (tree.root / "src/a").chmod(0o755)
    tree.declare(
        "- {file: src/key, content: !secret hunter22}", "- {file: out, source: src, recurse: true}"
    )
    tree.converge()
    assert (mode(tree, "out/a"), mode(tree, "out/key")) == (0o755, 0o600)
    tree.assert_never_shown("hunter22")
