"""`export --typed`."""

import pytest
import yaml

from tests.contract.connected import project
from tests.workspace import Workspace

LONG = "".join(f"echo '{number}'\n" for number in range(12))
GITHUB = {"apiUri": "http://127.0.0.1:1", "repoOwner": "example"}
TYPED = [
    {"folder": "Team", "display_name": "The team"},
    {
        "multibranch": "Team/api",
        "sources": [{"url": "http://127.0.0.1:1/a.git", "include": ["main"]}],
        "scan_interval": "2h",
        "orphans": {"days": 7},
    },
    {
        "pipeline": "Team/deploy",
        "enable": False,
        "git": {"url": "http://127.0.0.1:1/a.git", "branch": "dev"},
        "parameters": [{"name": "TARGET", "kind": "choice", "choices": ["a", "b"]}],
        "triggers": [{"cron": "H 4 * * *"}, {"upstream": ["short"], "threshold": "unstable"}],
        "log_rotation": {"builds": 30},
        "concurrent": False,
    },
    {"pipeline": "Team/long", "script_file": "jobs/Team/long.groovy"},
    {"pipeline": "Team/short", "script": "echo 1"},
]


@pytest.fixture
def workspace(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.write("jobs/Team/long.groovy", LONG)
    return workspace


def exported(workspace):
    run = workspace.cli("export", workspace.root, "--force", "--typed", "--only", "job")
    assert run.exit_status == 0, run
    workspace.assert_quiet()
    return yaml.safe_load(workspace.read("jenkins.yaml").replace("!env ", ""))["resources"]


def test_jobs_come_back_as_they_were_declared(workspace):
    workspace.settle(yaml.safe_dump(TYPED, sort_keys=False))
    assert exported(workspace) == TYPED
    assert workspace.read("jobs/Team/long.groovy") == LONG


def test_what_attributes_cannot_say_stays_xml(jenkins, workspace):
    workspace.settle("- {pipeline: quiet, script: echo 1}")
    jenkins.ui.edit("quiet", "</flow-definition>", "<quietPeriod>9</quietPeriod></flow-definition>")
    jenkins.ui.create("free", project())
    assert exported(workspace) == [
        {"job": name, "config_file": f"jobs/{name}.xml"} for name in ("free", "quiet")
    ]


def test_parts_of_any_class_rebuild_the_same_jobs(jenkins, workspace):
    jenkins.provide("github-branch-source")
    entries = [
        {"organization_folder": "org", "sources": [{"kind": "github", "arguments": GITHUB}]},
        {
            "multibranch": "web",
            "sources": [{"kind": "github", "arguments": GITHUB | {"repository": "site"}}],
        },
    ]
    workspace.settle(yaml.safe_dump(entries, sort_keys=False))
    first = exported(workspace)
    assert [next(iter(entry)) for entry in first] == ["organization_folder", "multibranch"]
    for name in ("org", "web"):
        jenkins.ui.delete(name)
    workspace.converge()
    assert exported(workspace) == first


def test_an_organization_folder_that_never_scans_is_rebuilt_so(jenkins, workspace):
    jenkins.provide("github-branch-source")
    sources = [{"kind": "github", "arguments": GITHUB}]
    entry = {"organization_folder": "org", "sources": sources, "scan_interval": "never"}
    workspace.settle(yaml.safe_dump([entry], sort_keys=False))
    first = exported(workspace)
    jenkins.ui.delete("org")
    workspace.converge()
    assert exported(workspace) == first
    assert first[0]["scan_interval"] == "never"


def test_secrets_stay_out(workspace):
    workspace.settle(
        "- {pipeline: a, script: x, parameters: [{name: P, kind: password, default: planted-4Kq}]}",
        "- {pipeline: b, script: 'sh \"curl https://ci:planted-4Kq@example.org\"'}",
    )
    first, second = exported(workspace)
    assert first["parameters"] == [{"name": "P", "kind": "password", "default": ["A_P", None]}]
    assert second["job"] == "b"
    assert not any(b"planted" in content for content in workspace.files().values())
