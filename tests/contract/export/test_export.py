"""`export`: what it selects, what it leaves out, and what it will not overwrite."""

import pytest
import yaml

from jenkins_cm.controller import Connection, Controller
from jenkins_cm.errors import ResourceError
from jenkins_cm.export import export_controller
from jenkins_cm.resources.agents.node import Node
from tests.contract.system import test_setting as settings

TREE = """
- folder: Team
- folder: Team/Inner
- {job: Team/app, config: <project/>}
- {job: Team/Inner/app, config: <project/>}
- {job: Teammate, config: <project/>}
- {credentials: key, store: Team, kind: secret_text, secret: folder-s3cret}
- {credentials: key, kind: secret_text, secret: system-s3cret}
- {view: Team/Overview, regex: .*}
- {node: Team, remote_directory: /srv}
"""


def export(workspace, *flags):
    """Over the workspace's own manifest, which is then the export."""
    return workspace.cli("export", workspace.root, "--force", *flags)


def entries(workspace):
    return yaml.load(workspace.read("jenkins.yaml"), yaml.BaseLoader)["resources"]


def refs(workspace):
    return sorted("{}:{}".format(*next(iter(entry.items()))) for entry in entries(workspace))


def exported_settings(workspace):
    found = {
        entry["setting"]: entry["values"] for entry in entries(workspace) if "setting" in entry
    }
    # Whoever starts a disposable controller may have switched these off.
    found.get("jenkins", {}).pop("noUsageStatistics", None)
    if workspace.jenkins.real:
        found.get("jenkins", {}).pop("updateCenter", None)
    return found


def test_only_takes_types_paths_and_names(jenkins, workspace):
    jenkins.need_plugins("cloudbees-folder", "plain-credentials")
    workspace.declare(TREE)
    workspace.converge()
    inner = ["job:Team/Inner", "job:Team/Inner/app"]
    team = ["job:Team", *inner, "job:Team/app"]
    for only, expected in {
        ("Team",): ["credentials:key", *team, "view:Team/Overview"],
        ("job:team/",): team,
        ("Team/Inner", "node"): [*inner, "node:Team"],
        ("*/app", "Teammate"): ["job:Team/app", "job:Teammate"],
        ("credentials,num_executors",): ["credentials:key", "credentials:key", "num_executors:2"],
        ("credentials:k*",): ["credentials:key", "credentials:key"],
    }.items():
        assert export(workspace, *(f"--only={one}" for one in only)).exit_status == 0
        assert refs(workspace) == expected
        workspace.assert_quiet()
    workspace.assert_never_shown("folder-s3cret", "system-s3cret")


@pytest.mark.parametrize(
    ("only", "words"),
    [("plugins", "did you mean 'plugin'"), ("No/such", ""), ("node", ""), ("", "")],
)
def test_an_only_that_matches_nothing_is_an_error(workspace, only, words):
    run = workspace.cli("export", workspace.root / "out", "--only", "user", "--only", only)
    assert run.exit_status == 1
    assert f"--only '{only}' matches nothing" in run.stderr
    assert words in run.stderr
    assert not workspace.exists("out")


def test_an_export_onto_a_manifest_points_to_pull_and_leaves_it(workspace):
    workspace.write("jenkins.yaml", "mine")
    run = workspace.cli("export", workspace.root)
    assert (run.exit_status, workspace.read("jenkins.yaml")) == (1, "mine")
    assert "jenkins-cm pull" in run.stderr
    assert "--force" not in run.stderr


def test_a_new_controller_exports_no_settings_and_nothing_is_written_to_it(jenkins, workspace):
    assert export(workspace).exit_status == 0
    assert not any(exported_settings(workspace).values())
    assert [ref for ref in refs(workspace) if ref.startswith("view")] == []
    assert jenkins.real or jenkins.sandbox.writes == []
    workspace.assert_quiet()


def test_settings_come_out_as_a_person_would_write_them(jenkins, workspace):
    jenkins.need_plugins("mailer")
    libraries = jenkins.has_plugin("pipeline-groovy-lib")
    declared = [settings.TestJenkins.declared, settings.MAILER, settings.TestTools.declared]
    workspace.declare(*declared, settings.TestSharedLibraries.declared * libraries)
    workspace.converge()
    assert export(workspace, "--only", "setting").exit_status == 0
    found = exported_settings(workspace)
    assert found["jenkins"] == {
        "environment": {
            "DEPLOY_TOKEN": ["GLOBAL_DEPLOY_TOKEN", "null"],
            "EMPTY": "",
            "LANG": "C.UTF-8",
            "UMASK": "0022",
        },
        "labels": ["linux", "docker"],
        "mode": "EXCLUSIVE",
        "proxy": {
            "name": "127.0.0.1",
            "port": "3128",
            "secretPassword": ["GLOBAL_PROXY_SECRET_PASSWORD", "null"],
            "userName": "squid",
        },
        "quietPeriod": "0",
        "systemMessage": 'Zoë\'s "CI" <b>&</b> ${HOME} \\n\n  second line\n',
    }
    assert found["mailer"] == {
        "authentication": {
            "username": "ci",
            "password": ["MAILER_AUTHENTICATION_PASSWORD", "null"],
        },
        "smtpHost": "smtp.example.org",
        "smtpPort": "465",
        "useSsl": "true",
    }
    installer = {"installSource": {"installers": [{"maven": {"id": "3.9.9"}}]}}
    assert found["maven"]["installations"] == [
        {"name": "local", "home": "/usr/share/maven"},
        {"name": "three", "properties": [installer]},
    ]
    if libraries:
        (library,) = found["globalLibraries"]["libraries"]
        assert set(library) == {"name", "defaultVersion", "retriever"}
    workspace.assert_quiet()


def test_without_administer_it_exports_what_it_can_and_says_what_not(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    jenkins.ui.create("app", "<project><description>mine</description></project>")
    token = jenkins.add_login("seed", ["Overall/Read", "Job/Read", "Job/Configure"])
    workspace.env |= {"JENKINS_USER_ID": "seed", "JENKINS_API_TOKEN": token}
    run = export(workspace)
    assert (run.exit_status, refs(workspace)) == (0, ["job:app"]), run
    assert "Overall/Administer permission: plugin, user, security_realm" in run.stderr
    workspace.assert_quiet()


def test_a_type_that_cannot_be_read_fails_alone(workspace, monkeypatch):
    def broken(cls, source):
        yield {"node": "half", "config_file": source.file("nodes/half.xml", "<slave/>")}
        raise ResourceError("no luck")

    monkeypatch.setattr(Node, "export", classmethod(broken))
    run = export(workspace)
    assert (run.exit_status, run.stderr) == (1, "error: node was not exported: no luck\n")
    assert "num_executors:2" in refs(workspace)
    assert not workspace.exists("nodes")


def test_ciphertext_from_any_type_is_never_written(jenkins, tmp_path, monkeypatch):
    sealed = "{AQAAABAAAAAQ" + "x" * 44 + "}"

    def careless(cls, source):
        yield {"node": "a", "description": sealed}
        yield {"node": "b", "config_file": source.file("b.xml", f"<slave>{sealed}</slave>")}
        yield {"node": "c"}

    monkeypatch.setattr(Node, "export", classmethod(careless))
    with Controller(Connection(jenkins.url, jenkins.username, jenkins.token)) as controller:
        result = export_controller(controller, tmp_path / "out", only=["node"])
    assert (result.counts, result.files) == ({"node": 1}, ["jenkins.yaml"])
    assert [warning.split()[0] for warning in result.warnings] == ["node:a", "node:b"]


def test_a_users_properties_are_exported_and_an_offline_mark_is_named(workspace, tmp_path):
    zone = "properties: {timezone: {timeZoneName: Europe/Oslo}}"
    workspace.settle(
        f"- {{user: jane, password: sesame, {zone}}}",
        "- {node: away, remote_directory: /a, offline: true}",
    )
    run = workspace.cli("export", tmp_path / "out", "--only", "user,node", "--format", "json")
    text = (tmp_path / "out" / "jenkins.yaml").read_text()
    assert text.count("properties:") == 1 and "timeZoneName: Europe/Oslo" in text
    assert run.document["warnings"] == [
        "node:away is marked offline, which is not exported; add `offline: true`"
    ]
