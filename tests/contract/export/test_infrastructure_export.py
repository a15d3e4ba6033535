"""An export of credentials, nodes and views plans as empty, and rebuilds them elsewhere."""

import base64

import pytest
import yaml

from tests.contract.credentials.stored import domain_path, stored
from tests.workspace import Workspace

DECLARED = """
    - folder: Team
    - {job: Team/app, config: <project/>}
    - credentials: git
      kind: username_password
      scope: system
      description: Für Git
      username: sesame-name
      username_secret: true
      password: sesame-1
      domain: {name: prod, description: Live, hostnames: [a, b], schemes: https}
    - {credentials: git, store: Team, kind: secret_text, secret: sesame-2}
    - {credentials: key, domain: prod, kind: ssh_key, username: a, private_key: sesame-3}
    - {credentials: tab, kind: secret_file, file_name: a.keytab, content_base64: AP8A}
    - node: plain
      remote_directory: /srv
    - node: full
      remote_directory: /srv
      labels: [a, b]
      executors: 3
      idle_delay: 5
      environment: {LANG: C, API_TOKEN: sesame-4}
    - node: odd
      config: |
        <slave><remoteFS>/srv</remoteFS><numExecutors>1</numExecutors><mode>NORMAL</mode>
        <launcher class="hudson.slaves.JNLPLauncher"><workDirSettings><disabled>false</disabled>
        <workDirPath>/var/agent</workDirPath><internalDir>remoting</internalDir>
        </workDirSettings></launcher></slave>
    - {view: Apps, jobs: Team/app, columns: [name, status]}
    - {view: Team/Overview, regex: a.*}
    - {view: Mine, config: <hudson.model.MyView/>}
    - view: Busy
      config: <hudson.model.ListView><filterQueue>true</filterQueue></hudson.model.ListView>
"""
VALUES = {
    "GIT_USERNAME": "sesame-name",
    "GIT_PASSWORD": "sesame-1",
    "TEAM_GIT_SECRET": "sesame-2",
    "KEY_PRIVATE_KEY": "sesame-3",
    "TAB_CONTENT_BASE64": base64.b64encode(b"\0\xff\0").decode(),
    "NODE_FULL_API_TOKEN": "sesame-4",
}


class Loader(yaml.SafeLoader):
    pass


Loader.add_multi_constructor("!", lambda loader, tag, node: f"!{tag}")


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins("plain-credentials", "ssh-credentials", "cloudbees-folder")
    return Workspace(tmp_path, jenkins)


def export(workspace, *only, folder="export"):
    run = workspace.cli("export", workspace.root / folder, *(f"--only={each}" for each in only))
    assert run.exit_status == 0, run
    workspace.manifest = workspace.root / folder / "jenkins.yaml"
    entries = yaml.load(workspace.manifest.read_text(), Loader)["resources"] or []
    return [entry for entry in entries if entry.keys() & {"credentials", "node", "view"}]


def snapshot(jenkins):
    places = [("git", "", "prod"), ("git", "Team"), ("key", "", "prod"), ("tab",)]
    routes = [domain_path(domain="prod"), "/job/Team/view/Overview"]
    routes += [f"/view/{name}" for name in ("Apps", "Mine", "Busy")]
    routes += [f"/computer/{name}" for name in ("plain", "full", "odd")]
    return [stored(jenkins, *place) for place in places] + [
        jenkins.ui.text(f"{route}/config.xml") for route in routes
    ]


def empty(jenkins):
    routes = ["/job/Team", domain_path(domain="prod"), f"{domain_path()}/credential/tab"]
    routes += [f"/view/{name}" for name in ("Apps", "Mine", "Busy")]
    routes += [f"/computer/{name}" for name in ("plain", "full", "odd")]
    for route in routes:
        jenkins.ui.do(f"{route}/doDelete")


def test_an_export_plans_as_empty_and_rebuilds_the_controller(jenkins, workspace):
    workspace.declare(DECLARED)
    workspace.converge()
    before = snapshot(jenkins)
    jenkins.ui.do("/computer/plain/toggleOffline?offlineMessage=disk")
    jenkins.ui.do("/computer/odd/toggleOffline?offlineMessage=disk")

    entries = export(workspace, "job", "credentials", "node", "view")
    assert {"node": "plain", "remote_directory": "/srv"} in entries
    assert {"view": "Team/Overview", "regex": "a.*"} in entries
    by_xml = [next(iter(entry.values())) for entry in entries if "config_file" in entry]
    assert by_xml == ["odd", "Busy", "Mine"]
    written = "".join(p.read_text() for p in workspace.manifest.parent.rglob("*") if p.is_file())
    assert not [word for word in ("sesame", "{AQAAAB", "{hmac", "disk") if word in written]

    workspace.forget_state()
    workspace.assert_quiet()
    workspace.env |= VALUES
    workspace.assert_quiet()

    empty(jenkins)
    workspace.converge()
    assert snapshot(jenkins) == before
    workspace.assert_never_shown("sesame")


@pytest.mark.parametrize(
    ("plugin", "entry"),
    [
        ("aws-credentials", "{credentials: a, kind: aws, access_key: id, secret_key: !env S }"),
        ("aws-credentials", "{credentials: a, kind: aws, role_arn: 'arn:aws:iam::0:role/ci'}"),
        ("gitlab-plugin", "{credentials: a, kind: gitlab_token, token: !env S }"),
        (
            "github-branch-source",
            "{credentials: a, kind: github_app, app_id: '1', owner: b, private_key: !env S }",
        ),
        ("credentials", "{credentials: a, kind: certificate, content_base64: !env S }"),
        (
            "credentials",
            "{credentials: a, kind: certificate, certificate_chain: !env S , private_key: !env S }",
        ),
        (
            "ssh-slaves",
            "{node: a, remote_directory: /srv, launcher: ssh, host: 127.0.0.1, port: 18159,"
            " host_key: approved, retention: demand, idle_delay: 2}",
        ),
    ],
)
def test_an_entry_is_exported_as_it_was_declared(jenkins, workspace, plugin, entry):
    jenkins.need_plugins(plugin)
    workspace.env["S"] = "c2VzYW1l"
    workspace.declare(f"- {entry}")
    if jenkins.real and "takes no PEM" in workspace.plan().stdout:
        pytest.skip("the plugin is too old for PEM")
    workspace.converge()
    declared = yaml.load(entry, Loader)
    assert export(workspace, next(iter(declared))) == [declared]
    workspace.assert_quiet()


def test_the_default_view_is_exported_only_once_it_is_changed(jenkins, workspace):
    workspace.declare("- folder: Team")
    workspace.converge()
    assert export(workspace, "Team") == []

    workspace.declare("- {view: Team/All, description: Everything}")
    workspace.converge()
    assert export(workspace, "Team", folder="second") == [
        {"view": "Team/All", "description": "Everything"}
    ]
    jenkins.ui.delete("Team")
    workspace.converge()
    workspace.assert_quiet()
    views = jenkins.ui.json("/job/Team", tree="views[description]")["views"]
    assert views == [{"_class": "hudson.model.AllView", "description": "Everything"}]


def test_what_a_kind_cannot_say_is_exported_by_class(jenkins, workspace, monkeypatch):
    from jenkins_cm.resources.credentials.kinds import KINDS

    workspace.declare("- {credentials: tab, kind: secret_file, content_base64: AP8A}")
    workspace.converge()
    before = stored(jenkins, "tab")
    monkeypatch.delitem(KINDS, "secret_file")
    (entry,) = export(workspace, "credentials")
    assert entry["arguments"] == {"fileName": "tab", "secretBytes": {"$base64": "!env"}}
    workspace.assert_quiet()

    jenkins.ui.do(f"{domain_path()}/credential/tab/doDelete")
    workspace.env["TAB_SECRET_BYTES"] = "AP8A"
    workspace.converge()
    workspace.assert_quiet()
    assert stored(jenkins, "tab") == before
