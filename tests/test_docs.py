"""The manual's commands run, its manifests are valid, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from jenkins_cm.cli import main
from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A block whose first line names a file is that file.
FILE = re.compile(r"# ([\w/-]+\.\w+)(, at the end)?\n")
GUIDES = [page for page in sorted(ROOT.glob("docs/guides/*")) if "```console" in page.read_text()]
RUN_ID_OR_TIME = re.compile(r"\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d[T ][\d:]{8}")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def follow(page, folder):
    """Write each file that the page shows, and run its sessions, which must print what it says."""
    script, expected = ["exec 2>&1"], []
    for language, text in BLOCK.findall(page.read_text()):
        if named := FILE.match(text):
            script.append(f"mkdir -p {Path(named[1]).parent}")
            script.append(f"printf %s {shlex.quote(text)} {'>>' if named[2] else '>'} {named[1]}")
        elif language == "console":
            lines = text.splitlines()
            script += [line[2:] for line in lines if line.startswith("$ ")]
            expected += [line for line in lines if not line.startswith("$ ")]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-c", "\n".join(script)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert expected
    printed, shown = (RUN_ID_OR_TIME.sub("…", text) for text in (done.stdout, "\n".join(expected)))
    assert printed.splitlines() == shown.splitlines()


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_runs_from_top_to_bottom(page, tmp_path):
    if "job_builder:" in page.read_text():
        pytest.importorskip("jenkins_jobs")
    follow(page, tmp_path)


def test_the_readmes_plan_is_real(tmp_path):
    pytest.importorskip("jenkins_jobs")
    shutil.copytree(EXAMPLES / "story", tmp_path / "examples" / "story")
    follow(ROOT / "README.md", tmp_path)


def test_the_python_example(local, monkeypatch, capsys):
    local.declare("- num_executors: 9")
    monkeypatch.chdir(local.root)
    (code,) = (
        t
        for kind, t in BLOCK.findall((ROOT / "docs/reference/commands.md").read_text())
        if kind == "python"
    )
    exec(code, {})
    assert capsys.readouterr().out == "num_executors num_executors 2 9\n"


@each_page
def test_every_command_and_flag_exists(page):
    context = click.Context(main)
    calls = re.findall(
        r"(?:`|^|\$ )jenkins-cm ([a-z]+)\b([^`|#;\n]*)", page.read_text(), re.MULTILINE
    )
    blocks = "".join(text for _, text in BLOCK.findall(page.read_text()))
    for name, rest in calls:
        if f"`jenkins-cm {name}" in page.read_text() or f"jenkins-cm {name}" in blocks:
            assert name in main.list_commands(context)
            known = {flag for each in main.get_command(context, name).params for flag in each.opts}
            assert set(re.findall(r"--[a-z-]+", rest)) <= known | {"--help"}, (name, rest)


@each_page
def test_every_manifest_uses_known_types_and_keys(page, local):
    for language, text in BLOCK.findall(page.read_text()):
        if language != "yaml" or text.startswith("# wrong") or page.name == "extending.md":
            continue
        if page in GUIDES and FILE.match(text):
            continue  # The guide's own commands read it, and it may be another tool's file.
        is_list = re.match(r"(#.*\n)* *- ", text)
        if is_list or re.search(r"^(resources|controllers?):", text, re.MULTILINE):
            local.manifest.write_text(f"resources:\n{text}" if is_list else text)
            # A piece of a manifest may name files and resources that the page does not show.
            excused = ("does not exist", "no resource is declared", "matches no file", "is already")
            faults = local.cli("validate", local.manifest).stderr.splitlines()
            assert [line for line in faults if not any(word in line for word in excused)] == [], (
                text
            )


@each_page
def test_every_link_leads_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
