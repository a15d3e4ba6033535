"""A file that is being rewritten makes the loop remove nothing."""

import pytest


@pytest.mark.parametrize(
    ("text", "why"), [("", "a.yaml declares nothing"), ("resources: [{fol", "on disk is broken")]
)
def test_nothing_is_pruned_until_the_file_is_whole(work, jenkins, watching, text, why):
    work.write("a.yaml", "resources: [{folder: app}]")
    work.declare("- folder: keep", top="owner: red\nprune: true\ninclude: a.yaml")
    loop = watching(work)
    loop.cycle("start")
    work.write("a.yaml", text)
    loop.cycle("edit")
    assert why in loop.log() and jenkins.ui.exists("app")
    work.write("a.yaml", "resources: []")
    loop.cycle("edit")
    assert not jenkins.ui.exists("app")


def test_the_loops_report_is_not_purged(local, watching):
    local.declare("- {file: out, recurse: true, purge: true}")
    loop = watching(local, reports=[("json", local.root / "out/report.json")])
    loop.cycle("start")
    assert not loop.cycle().differs
