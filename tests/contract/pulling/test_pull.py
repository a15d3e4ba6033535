"""`pull`, as an administrator uses it. Each type's own case is in `Lifecycle`."""

import re
import textwrap
from pathlib import Path

import pytest

import jenkins_cm
from jenkins_cm.pulling import writing
from tests.contract.connected import FOLDER, project, with_password
from tests.workspace import Workspace, edits_between, paths_of

SECRET = "planted-9Zq4Lm2x"
_EDITS = (Path(__file__).parents[3] / "fixtures/pull/edits.txt").read_text()
EDITS = dict(case.split("\n", 1) for case in re.split(r"(?m)^=== ", _EDITS)[1:])
APP = "- {job: app, config_file: app.xml}"
IN_TEAM = "- {credentials: x, store: Team, kind: secret_text, secret: !env PULL_SECRET}"
NODES = """\
jenkins:
  nodes:
    # The first.
    - permanent:
        name: one
        remoteFS: /srv
  views:
    - all: {name: all}
  securityRealm:
    local:
      users:
        - id: admin
credentials:
  system:
    domainCredentials: []
"""
CHECK = """
def text = org.kohsuke.stapler.Stapler.currentRequest.getParameter('text')
def source = io.jenkins.plugins.casc.yaml.YamlSource.of(new ByteArrayInputStream(text.bytes))
print io.jenkins.plugins.casc.ConfigurationAsCode.get().checkWith(source)
"""
BY_HAND = """
- {node: two, remote_directory: /opt}
- {view: Mine, kind: myView}
- {user: jane, full_name: Jane, email: jane@example.org, password: !env PULL_SECRET}
- {credentials: git, kind: username_password, username: bot, password: !env PULL_SECRET}
- {credentials: key, kind: ssh_key, username: bot, private_key: !env PULL_SECRET,
   domain: {name: prod, hostnames: "*.example.org"}}
"""


@pytest.fixture
def workspace(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.env["PULL_SECRET"] = SECRET
    yield workspace
    workspace.assert_never_shown(SECRET, "{hmac:", "{AQAAAB")
    assert not re.search(
        rf"{SECRET}|{{hmac:|{{AQAAAB".encode(), b"".join(workspace.files().values())
    )


@pytest.fixture
def someone(jenkins, tmp_path):
    """Makes edits with a manifest and a state directory of their own."""
    someone = Workspace(tmp_path / "someone", jenkins)
    someone.env["PULL_SECRET"] = SECRET
    return someone


@pytest.fixture
def app(jenkins, workspace):
    """A job from a file, whose description someone has edited."""
    workspace.write("app.xml", project("one") + "\n")
    workspace.settle(APP)
    jenkins.ui.edit("app", "one", "two")
    return workspace


def statuses(run):
    return {entry["ref"]: entry["status"] for entry in run.document["resources"]}


def sides(text):
    """Before and after each «old|new»."""
    return [re.sub(r"«([^|»]*)\|([^»]*)»", side, text) for side in (r"\1", r"\2")]


def pulled(workspace, *flags):
    run = workspace.pull(*flags)
    assert run.exit_status == 0, run.output
    assert workspace.plan().changed == []
    return run


def refused(workspace, ref, *flags):
    before, run = workspace.files(), workspace.pull(*flags)
    assert (run.exit_status, run[ref]["status"], workspace.files()) == (1, "failed", before), run
    return run[ref]


@pytest.mark.parametrize("name", EDITS)
def test_the_diff_is_what_a_colleague_typed(workspace, someone, name):
    old, new = sides(EDITS[name])
    for each, text in ((workspace, old), (someone, new)):
        each.manifest.write_text(text)
        each.converge()
    named = ["--target", "job"] * name.endswith("--target")
    pulled(workspace, *named)
    assert workspace.read("jenkins.yaml") == new


def test_an_edit_of_an_exported_job_changes_one_line_of_its_xml(jenkins, workspace):
    jenkins.ui.create("Team", FOLDER)
    jenkins.ui.create("Team/release", project("one"))
    workspace.cli("export", workspace.root)
    before = workspace.files()
    jenkins.ui.edit("Team/release", "one", "two")
    assert statuses(pulled(workspace, "--target", "job:Team/release")) == {
        "job:Team/release": "updated"
    }
    assert edits_between(before, workspace.files()) == ("one => two",)


def test_all_of_a_fresh_export_is_pulled_already(workspace, someone):
    someone.settle(BY_HAND, "- {folder: Team, description: Ours}")
    workspace.cli("export", workspace.root, "--typed")
    assert pulled(workspace, "--target", "*").document["diff"] == ""


def test_noop_prints_the_diff_and_changes_nothing(jenkins, app, monkeypatch):
    monkeypatch.chdir(app.root)
    before, writes = app.files(), list(getattr(jenkins.sandbox, "writes", ()))
    run = app.cli("pull", "--noop")
    assert (run.exit_status, app.files()) == (0, before)
    assert run.stdout == (
        f"--- app.xml\n+++ app.xml\n@@ -1 +1 @@\n-{project('one')}\n+{project('two')}\n"
    )
    assert app.cli("pull").stdout == "~ job:app  updated (app.xml)\n1 file was written.\n"
    assert app.cli("pull").stdout == "Nothing to pull.\n"
    assert list(getattr(jenkins.sandbox, "writes", ())) == writes


def test_a_second_edit_is_pulled_like_the_first(jenkins, app):
    app.pull()
    jenkins.ui.edit("app", "two", "three")
    assert statuses(app.pull()) == {"job:app": "updated"}


def test_an_unapplied_edit_is_left_alone_unless_it_is_named(app):
    app.write("app.xml", project("mine"))
    app.declare(APP, "- {folder: New}")
    before, run = app.files(), app.pull()
    assert (run.exit_status, app.files()) == (0, before)
    assert statuses(run) == {"job:app": "skipped", "job:New": "skipped"}
    pulled(app, "--target", "job:app", "--target", "job:New")
    assert (app.read("app.xml"), app.read("jenkins.yaml")) == (
        project("two"),
        f"resources:\n{APP}\n",
    )


def test_what_is_gone_loses_its_entry_only_if_it_was_there(jenkins, workspace):
    workspace.settle("- folder: Team", "- folder: Team/Sub", IN_TEAM, "- folder: Other")
    jenkins.ui.delete("Team")
    elsewhere = workspace.pull("--noop", "--state-dir", workspace.state.with_name("new"))
    assert set(statuses(elsewhere).values()) == {"skipped"}
    assert set(statuses(pulled(workspace)).values()) == {"removed"}
    assert workspace.read("jenkins.yaml") == "resources:\n- folder: Other\n"


def test_an_entry_that_another_requires_stays(jenkins, workspace):
    workspace.settle("- folder: A", "- {folder: B, require: 'job:A'}")
    jenkins.ui.delete("A")
    assert "job:A" in refused(workspace, "job:A")["message"]


@pytest.mark.parametrize(
    ("entries", "line", "reason"),
    [
        ("- folder: a\n  description: !template \"{{ 'one' }}\"", 3, "!template"),
        ("- folder: !template '{{ item }}'\n  description: one\n  for_each: [a, b]", 4, "loop"),
        ("- {folder: a, description: &d one}\n- {folder: b, description: *d}", 2, "anchor"),
    ],
)
def test_a_value_from_elsewhere_is_named_with_its_line(jenkins, workspace, entries, line, reason):
    workspace.settle(entries)
    jenkins.ui.edit("a", ">one<", ">two<")
    report = refused(workspace, "job:a")
    assert report["location"].endswith(f"jenkins.yaml:{line}")
    assert reason in report["message"]
    assert report["changes"] == [{"path": "description", "from": "two", "to": "one"}]


def test_a_shared_file_is_not_edited_and_the_rest_is_pulled(jenkins, app):
    app.write("shared.xml", project("one"))
    app.settle(APP, *(f"- {{job: {name}, config_file: shared.xml}}" for name in "ab"))
    for name in ("app", "a"):
        jenkins.ui.edit(name, "one", "two")
    run = app.pull()
    assert (run.exit_status, statuses(run)) == (1, {"job:app": "updated", "job:a": "failed"})
    assert run["job:a"]["location"].endswith("shared.xml")
    assert app.read("shared.xml") == project("one")


def test_a_substituted_value_of_jcasc_is_not_edited(workspace, someone):
    workspace.env["GREETING"] = "Hello"
    workspace.write("jenkins.yaml", "jenkins:\n  systemMessage: ${GREETING} all\n")
    workspace.converge()
    someone.settle("- {setting: jenkins, values: {systemMessage: Bye}}")
    assert refused(workspace, "setting:jenkins")["location"].endswith("jenkins.yaml:2")


def test_jcasc_in_several_files_is_edited_in_the_right_one(jenkins, workspace, someone):
    node = "jenkins:\n  nodes:\n  - permanent: {{name: {}, remoteFS: /srv}}\n"
    workspace.write("casc/a.yaml", node.format("one"))
    workspace.write("casc/b.yaml", node.format("two") + "  quietPeriod: 1\n")
    workspace.settle("- casc: casc")
    someone.settle(
        "- {node: two, remote_directory: /opt}",
        "- {node: one, ensure: absent}",
        "- {setting: jenkins, values: {quietPeriod: 2}}",
    )
    pulled(workspace)
    assert workspace.read("casc/a.yaml") == "jenkins:\n  nodes: []\n"
    assert (
        workspace.read("casc/b.yaml")
        == node.format("two").replace("srv", "opt") + "  quietPeriod: 2\n"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_keeps_its_encoding_line_ends_mode_and_link(jenkins, workspace, encoding):
    def files(word):
        texts = {
            "real.yaml": f"resources:\r\n- {{folder: a, description: é{word}}}\r\n{APP}",
            "app.xml": f"<project>\r\n\t<description>é{word}</description>\r\n</project>",
        }
        mark = "\ufeff" * encoding.endswith("be")
        return {name: (mark + text).encode(encoding) for name, text in texts.items()}

    for name, content in files("one").items():
        workspace.write(name, content).chmod(0o640)
    workspace.manifest.symlink_to("real.yaml")
    workspace.converge()
    for name in ("a", "app"):
        jenkins.ui.edit(name, "one<", "two<")
    pulled(workspace)
    assert workspace.files().items() >= files("two").items()
    assert workspace.manifest.is_symlink()
    assert workspace.manifest.stat().st_mode & 0o777 == 0o640


def test_a_file_that_changes_meanwhile_is_not_overwritten(app, monkeypatch):
    diff = writing.diff
    monkeypatch.setattr(writing, "diff", lambda *a: [*diff(*a), app.write("app.xml", "mine").name])
    run = app.pull()
    assert (run.exit_status, app.read("app.xml")) == (1, "mine")
    assert "app.xml has changed during the pull" in run.stderr


def test_a_file_that_becomes_unreadable_meanwhile_is_named(app, monkeypatch):
    diff, path = writing.diff, app.root / "app.xml"

    def diff_and_break(*arguments):
        yield from diff(*arguments)
        path.unlink()
        path.mkdir()

    monkeypatch.setattr(writing, "diff", diff_and_break)
    run = app.pull()
    assert run.exit_status == 1
    assert "app.xml cannot be written (Is a directory); no file has changed" in run.stderr


def test_an_undeclared_job_comes_with_its_folders_and_a_reference_for_its_secret(
    jenkins, workspace
):
    for folder in ("Team", "Team/Sub"):
        jenkins.ui.create(folder, FOLDER)
    jenkins.ui.create("Team/Sub/app", with_password(SECRET))
    jenkins.ui.create("Team/other", project())
    workspace.write("jobs/Team.xml", "not ours")
    workspace.write("secrets.env.example", "# Ours\n")
    head = "owner: us\nresources:\n    - num_executors: 3\n"
    workspace.write("jenkins.yaml", head + "# The end.\n")
    run = workspace.pull("--target", "job:team/sub/app")
    assert (run.exit_status, run.document["variables"]) == (0, ["TEAM_SUB_APP_P"]), run
    assert "next apply adds this manifest's owner mark" in run["job:Team/Sub/app"]["message"]
    assert re.findall(
        r"(?m)^    - job: (.*)\n +config_file: (.*)", workspace.read("jenkins.yaml")
    ) == [
        ("Team", "jobs/Team-2.xml"),
        ("Team/Sub", "jobs/Team/Sub.xml"),
        ("Team/Sub/app", "jobs/Team/Sub/app.xml"),
    ]
    assert workspace.read("jenkins.yaml").endswith(": !env [TEAM_SUB_APP_P, null]\n# The end.\n")
    assert workspace.read("secrets.env.example").endswith("\n# TEAM_SUB_APP_P=\n")
    assert workspace.read("jobs/Team.xml") == "not ours"


def test_all_that_is_unmanaged_can_be_added(workspace, someone):
    in_folder = "- {credentials: git, store: Team, kind: secret_text, secret: !env PULL_SECRET}"
    someone.settle(BY_HAND, "- folder: Team", in_folder)
    workspace.write("jenkins.yaml", "resources: []\n")
    del workspace.env["PULL_SECRET"]
    pulled(workspace, "--target", "credentials:git")
    pulled(workspace, "--target", "*")
    assert workspace.plan("--unmanaged").document["unmanaged"] == []


@pytest.mark.parametrize("manifest", [None, "resources:\n- casc: casc.yaml\n"])
def test_what_jcasc_would_remove_is_added_to_its_file(jenkins, workspace, someone, manifest):
    casc = workspace.write("casc.yaml" if manifest else "jenkins.yaml", NODES)
    if manifest:
        workspace.manifest.write_text(manifest)
    workspace.converge()
    # The sandbox knows no symbols for a list view's columns.
    someone.settle(BY_HAND, "- {view: Listed, regex: a.*}" * jenkins.real)
    del workspace.env["PULL_SECRET"]
    refs = ("node:two", "view:*", "user:jane", "credentials:*")
    pulled(workspace, *(f"--target={ref}" for ref in refs))
    text = casc.read_text()
    assert [line for line in NODES.replace(" []", "").splitlines() if line not in text] == []
    assert "    - permanent:\n        name: two\n" in text
    assert (
        textwrap.indent("- id: jane\n  name: Jane\n  password: ${USER_JANE_PASSWORD}\n", " " * 8)
        in text
    )
    assert "password: ${GIT_PASSWORD}\n" in text
    assert "includes: '*.example.org'" in text
    assert "$class" not in text
    assert "- basicSSHUserPrivateKey:\n" in text
    if jenkins.real and jenkins.has_plugin("configuration-as-code"):
        assert jenkins.groovy(CHECK, text=text) == "[:]"
    assert manifest in (None, workspace.read("jenkins.yaml"))


def test_a_jcasc_file_takes_a_setting_and_no_job(jenkins, workspace, someone):
    workspace.write("jenkins.yaml", "jenkins:\n  numExecutors: 2\n")
    someone.settle("- {setting: mailer, values: {smtpHost: a.example.org}}", "- folder: Team")
    assert "casc: PATH" in refused(workspace, "job:Team", "--target", "job:Team")["message"]
    workspace.converge()
    pulled(workspace, "--target", "setting:mailer")
    assert "\nunclassified:\n  mailer:\n" in workspace.read("jenkins.yaml")


@pytest.mark.parametrize("declared", [APP, "- {pipeline: app, script: echo 1, parameters: []}"])
def test_a_new_secret_in_a_declared_job_becomes_a_reference(workspace, someone, declared):
    workspace.write("app.xml", "<flow-definition>\n  <properties/>\n</flow-definition>\n")
    workspace.settle(declared)
    someone.settle(
        "- {pipeline: app, parameters: [{name: P, kind: password, default: !env PULL_SECRET}]}"
    )
    del workspace.env["PULL_SECRET"]
    (variable,) = pulled(workspace).document["variables"]
    assert f"!env [{variable}, null]" in workspace.read("jenkins.yaml")


@pytest.mark.parametrize(
    "declared",
    [
        "- {pipeline: app, script: echo one}",
        "- {pipeline: app, script_file: app.groovy}",
        "- {job: app, config_file: app.xml}",
        "- {folder: app, description: echo one}",
    ],
)
@pytest.mark.parametrize("pasted", [SECRET, f"https://ci:{SECRET[::-1]}@example.org/"])
def test_a_secret_pasted_into_a_text_reaches_no_file(jenkins, workspace, declared, pasted):
    workspace.write("app.groovy", "echo one")
    workspace.write("app.xml", project("echo one"))
    workspace.settle(declared)
    jenkins.ui.edit("app", "echo one", f"echo {pasted}")
    assert "secret" in refused(workspace, "job:app")["message"]
    workspace.cli("pull", workspace.manifest, "--noop")
    workspace.assert_never_shown(SECRET[::-1])


def test_a_script_that_has_a_password_already_can_still_be_pulled(jenkins, workspace):
    script = "sh 'curl https://ci:Xq7lmZ0r4@example.org/'\necho 'one'\n"
    workspace.write("app.groovy", script)
    workspace.settle("- {pipeline: app, script_file: app.groovy}")
    jenkins.ui.edit("app", "one", "two")
    pulled(workspace)
    assert workspace.read("app.groovy") == script.replace("one", "two")
    assert "Xq7lmZ0r4" not in workspace.runs[-2].output


def test_it_needs_no_administrator(jenkins, app):
    app.log_in("reader", ["Overall/Read", "Job/Read", "Job/Configure"])
    pulled(app)
    assert app.read("app.xml") == project("two") + "\n"


def test_a_wrong_call_says_what_is_wrong(jenkins, app):
    assert "did you mean 'job:app'" in app.pull("--target", "job:ap").stderr
    app.declare("- {exec: hello, command: [echo]}")
    assert "no state" in app.pull("--target", "exec:hello").stderr
    app.declare(
        APP, top=f"controllers: {{a: {{url: '{jenkins.url}'}}, b: {{url: '{jenkins.url}/b'}}}}"
    )
    assert "--limit: a, b" in app.pull().stderr
    assert {run.exit_status for run in app.runs[-3:]} == {1}


def test_from_python(app, monkeypatch):
    for name, value in app.env.items():
        monkeypatch.setenv(name, value)
    for noop in (True, False):
        result = jenkins_cm.pull(app.manifest, targets="job:app", noop=noop)
        assert (result.failed, [each.status for each in result.resources]) == (False, ["updated"])
        assert ("two" in app.read("app.xml")) is not noop


def test_a_job_that_was_renamed_gets_its_new_name(jenkins, workspace):
    workspace.declare("- folder: Team", "- {pipeline: Team/old, script: x}", top="owner: us")
    workspace.converge()
    jenkins.ui.do("/job/Team/job/old/confirmRename", params={"newName": "new"})
    before = workspace.files()
    assert workspace.pull("--target", "job:*").exit_status == 0, workspace.runs[-1]
    assert edits_between(before, workspace.files()) == ("old => new",)
    assert paths_of(workspace.plan()["job:Team/new"]) == ["owner"]


IN_A_FOLDER = """\
owner: us
resources:
- folder: «Team|Crew»
- folder: «Team|Crew»/Sub
- {pipeline: «Team|Crew»/Sub/app, script: x, require: "credentials:«Team|Crew»/x"}
- {pipeline: «Team|Crew»/gone, ensure: absent}
- {view: «Team|Crew»/Mine, regex: a.*}
- {credentials: x, store: «Team|Crew», kind: secret_text, secret: !env PULL_SECRET}
- {credentials: x, store: «Team|Crew»/Sub, kind: secret_text, secret: !env PULL_SECRET}
- build: «Team|Crew»/Sub/app
- {folder: Teams, require: ["folder:«Team|Crew»", "view:«Team|Crew»/Mine"]}
- {view: Team, regex: b.*}
- {view: Last, regex: c.*, require: ["view:Team", "job:Teams"]}
"""


def rename_team(jenkins, workspace, *entries):
    workspace.declare(*entries, top="owner: us")
    workspace.converge()
    jenkins.ui.do("/job/Team/confirmRename", params={"newName": "Crew"})


def assert_only_marks_differ(workspace):
    plan = workspace.plan()
    assert set(statuses(plan).values()) == {"changed", "unchanged"}, plan
    assert {path for ref in plan.changed for path in paths_of(plan[ref])} == {"owner"}, plan


@pytest.mark.parametrize(
    "targets", [[], ["job:Team"], ["job:*"], ["job:*", "credentials:*", "view:*/*"]], ids=str
)
def test_all_in_a_renamed_folder_follows_it(jenkins, workspace, targets):
    old, new = sides(IN_A_FOLDER)
    workspace.manifest.write_text(old)
    workspace.converge()
    jenkins.ui.do("/job/Team/confirmRename", params={"newName": "Crew"})
    run = workspace.pull(*(f"--target={each}" for each in targets))
    assert (run.exit_status, workspace.read("jenkins.yaml")) == (0, new), run
    assert_only_marks_differ(workspace)


def test_what_else_changed_in_a_renamed_folder_is_pulled_too(jenkins, workspace, someone):
    def entries(folder, job, word):
        return (
            f"- {{pipeline: {folder}/{job}, script: x}}",
            f"- {{view: {folder}/Mine, regex: {word}, require: 'job:{folder}/{job}'}}",
            f"- folder: {folder}",
        )

    rename_team(jenkins, workspace, *entries("Team", "old", "one"), IN_TEAM)
    jenkins.ui.do("/job/Crew/job/old/confirmRename", params={"newName": "new"})
    someone.settle(
        "- {view: Crew/Mine, regex: two}", "- {credentials: x, store: Crew, ensure: absent}"
    )
    assert workspace.pull().exit_status == 0, workspace.runs[-1]
    assert workspace.read("jenkins.yaml").splitlines()[2:] == [*entries("Crew", "new", "two")]
    assert_only_marks_differ(workspace)


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("- {folder: !template 'Team/{{ item }}', for_each: [a, b]}", "job:Team/a cannot follow"),
        ("- job_builder: jobs.yaml", "it is made by job_builder:"),
        ("- {folder: a, require: !template \"job:{{ 'Team' }}\"}", "job:Team"),
    ],
)
def test_a_rename_that_an_entry_cannot_follow_is_refused(jenkins, workspace, entry, reason):
    workspace.write("jobs.yaml", "- job: {name: Team/app}\n")
    rename_team(jenkins, workspace, "- folder: Team", IN_TEAM, entry)
    assert reason in refused(workspace, "job:Team")["message"]


@pytest.mark.parametrize("ref", ["credentials:x", "job:Team/app"])
def test_nothing_in_a_renamed_folder_is_pulled_without_it(jenkins, workspace, ref):
    rename_team(jenkins, workspace, "- folder: Team", IN_TEAM, "- {pipeline: Team/app, script: x}")
    assert "it is in job:Team" in refused(workspace, ref, "--target", ref)["message"]


def test_entries_stay_if_a_folder_was_renamed_and_the_name_reused(jenkins, workspace):
    inside = IN_TEAM, "- {pipeline: Team/app, script: x}", "- {view: Team/Mine, regex: a.*}"
    rename_team(jenkins, workspace, "- folder: Team", *inside)
    jenkins.ui.create("Team", FOLDER)
    for ref in ("job:Team/app", "credentials:x", "view:Team/Mine"):
        assert "may now be 'Crew" in refused(workspace, ref)["message"]


def test_entries_stay_if_a_folder_was_renamed_to_a_declared_path(jenkins, workspace):
    rename_team(jenkins, workspace, "- folder: Team", IN_TEAM, "- folder: Other")
    jenkins.ui.do("/job/Other/confirmRename", params={"newName": "Team"})
    assert "it may now be 'Team'" in refused(workspace, "job:Other")["message"]
    assert "its folder may now be 'Crew'" in refused(workspace, "credentials:x")["message"]


def test_an_entry_stays_if_its_undeclared_folder_was_renamed(jenkins, workspace):
    jenkins.ui.create("Team", FOLDER)
    rename_team(jenkins, workspace, IN_TEAM, "- {pipeline: Team/app, script: x}")
    run = workspace.pull()
    assert (run.exit_status, run["credentials:x"]["status"]) == (1, "failed"), run
    assert "its folder may now be 'Crew'" in run["credentials:x"]["message"]
    assert IN_TEAM in workspace.read("jenkins.yaml")


def test_entries_stay_if_a_folder_is_renamed_again_before_an_apply(jenkins, workspace):
    rename_team(jenkins, workspace, "- folder: Team", IN_TEAM)
    assert workspace.pull().exit_status == 0, workspace.runs[-1]
    jenkins.ui.do("/job/Crew/confirmRename", params={"newName": "Other"})
    before, run = workspace.files(), workspace.pull()
    assert (set(statuses(run).values()), workspace.files()) == ({"skipped"}, before), run


def test_a_job_deleted_from_a_renamed_folder_loses_its_entry(jenkins, workspace):
    rename_team(jenkins, workspace, "- folder: Team", "- {pipeline: Team/app, script: x}")
    jenkins.ui.delete("Crew/app")
    assert workspace.pull().exit_status == 0, workspace.runs[-1]
    assert workspace.read("jenkins.yaml").splitlines()[2:] == ["- folder: Crew"]


def test_overrides_follow_a_rename(jenkins, workspace):
    entries = [
        "- folder: Team",
        "- {pipeline: Team/app, script: x}",
        IN_TEAM,
        "- {folder: Team, override: true, description: one}",
        "- {pipeline: Team/app, override: true, description: two}",
    ]
    rename_team(jenkins, workspace, *entries)
    new = workspace.read("jenkins.yaml").replace("Team", "Crew")
    run = workspace.pull()
    assert (run.exit_status, workspace.read("jenkins.yaml")) == (0, new), run
    assert_only_marks_differ(workspace)


def apply_to_one_of_two(jenkins, workspace, *entries):
    fleet = f"controllers: {{a: {{url: '{jenkins.url}'}}, b: {{url: '{jenkins.url}/b'}}}}"
    workspace.declare(*entries, top=f"owner: us\n{fleet}")
    run = workspace.cli("apply", workspace.manifest, "--limit", "a")
    assert run.exit_status == 0, run.output


def test_another_controllers_entries_follow_a_shared_folder(jenkins, workspace):
    own = "- {folder: Team/Sub, only_on: b}", "- {folder: Z, only_on: b, require: 'job:Team'}"
    apply_to_one_of_two(jenkins, workspace, "- folder: Team", IN_TEAM, *own)
    jenkins.ui.do("/job/Team/confirmRename", params={"newName": "Crew"})
    new = workspace.read("jenkins.yaml").replace("Team", "Crew")
    run = workspace.pull("--limit", "a")
    assert (run.exit_status, workspace.read("jenkins.yaml")) == (0, new), run


def test_a_shared_entry_does_not_follow_one_controllers_folder(jenkins, workspace):
    folders = (f"- {{folder: Team, only_on: {name}}}" for name in "ab")
    apply_to_one_of_two(jenkins, workspace, *folders, IN_TEAM)
    jenkins.ui.do("/job/Team/confirmRename", params={"newName": "Crew"})
    assert "also for 'b'" in refused(workspace, "job:Team", "--limit", "a")["message"]


def test_an_entry_that_another_controller_requires_stays(jenkins, workspace):
    own = "- {folder: Z, only_on: b, require: 'job:Team'}"
    apply_to_one_of_two(jenkins, workspace, "- folder: Team", own)
    jenkins.ui.delete("Team")
    assert "other controllers" in refused(workspace, "job:Team", "--limit", "a")["message"]


def test_an_edit_with_which_another_entry_would_fail_is_refused(jenkins, workspace):
    workspace.settle("- folder: Team", IN_TEAM)
    jenkins.ui.delete("Team")
    report = refused(workspace, "job:Team", "--target", "job:Team")
    assert "the next plan would fail: credentials:x" in report["message"]


def test_a_refused_edit_does_not_hold_up_those_that_need_each_other(jenkins, workspace):
    staying = ["- folder: A", "- {folder: B, require: 'job:A'}"]
    workspace.settle("- folder: Team", IN_TEAM, *staying)
    for name in ("Team", "A"):
        jenkins.ui.delete(name)
    assert workspace.pull().exit_status == 1
    assert workspace.read("jenkins.yaml").splitlines()[1:] == staying


def test_each_value_is_edited_in_the_entry_that_gives_it(jenkins, workspace, someone):
    workspace.write(
        "base.yaml",
        """
        resources:
        - {folder: a, description: base, display_name: one}
        - {setting: jenkins, values: {quietPeriod: 1}}
        - casc: casc.yaml
        """,
    )
    workspace.write("casc.yaml", "jenkins:\n  systemMessage: one\n")
    workspace.declare(
        "- {folder: a, override: true, description: one}",
        "- {setting: jenkins, values: {scmCheckoutRetryCount: 1}}",
        top="include: [base.yaml]",
    )
    workspace.converge()
    someone.settle(
        "- {folder: a, description: two, display_name: three}",
        "- {setting: jenkins, values: {quietPeriod: 4, scmCheckoutRetryCount: 5}}",
        "- {setting: jenkins, values: {systemMessage: six}}",
    )
    before = workspace.files()
    pulled(workspace)
    edits = ("one => three", "1 => 4", "one => six", "one => two", "1 => 5")
    assert edits_between(before, workspace.files()) == edits


def test_a_variable_is_not_edited_though_it_has_the_attributes_name(jenkins, workspace):
    entry = "- {folder: a, description: !template '{{ description }}'}"
    workspace.declare(entry, top="vars: {description: 'one'}")
    workspace.converge()
    jenkins.ui.edit("a", ">one<", ">two<")
    assert refused(workspace, "job:a")["location"].endswith("jenkins.yaml:3")


def test_a_controller_that_refuses_the_login_is_one_error(app):
    app.env["JENKINS_API_TOKEN"] = "11" + "f" * 32
    run = app.cli("pull", app.manifest)
    assert (run.exit_status, run.stdout) == (1, "")
    assert "job:app" not in run.stderr


def test_a_value_made_from_another_resources_fact_is_no_failure(workspace):
    workspace.settle(
        "- {node: one, remote_directory: /srv, secret_fact: key}",
        "- {credentials: agent, kind: secret_text, secret: !fact key}",
    )
    assert statuses(pulled(workspace, "--target", "credentials:agent")) == {
        "credentials:agent": "unchanged"
    }


def test_an_entry_that_only_reports_its_drift_is_pulled(jenkins, workspace):
    workspace.settle("- {folder: a, description: one}")
    workspace.declare("- {folder: a, description: one, noop: true}")
    jenkins.ui.edit("a", ">one<", ">two<")
    pulled(workspace)
    assert "description: two" in workspace.read("jenkins.yaml")


def test_a_token_stands_for_its_user(jenkins, workspace):
    workspace.write("jenkins.yaml", "resources: []\n")
    run = pulled(workspace, "--target", f"api_token:{jenkins.username}/*")
    assert statuses(run) == {f"user:{jenkins.username}": "added"}


@pytest.mark.parametrize("declared", ["", "        - id: jane\n"], ids=["undeclared", "declared"])
def test_a_token_has_no_place_in_jcasc_and_gets_no_variable(workspace, someone, declared):
    workspace.write("jenkins.yaml", NODES.replace("credentials:", f"{declared}credentials:"))
    workspace.converge()
    someone.env["PULL_TOKEN"] = "11" + "a7" * 16
    someone.settle("- {user: jane, password: !env PULL_SECRET, api_tokens: {ci: !env PULL_TOKEN}}")
    assert (
        "api_tokens" in refused(workspace, "user:jane", "--target", "api_token:jane/*")["message"]
    )
    run = pulled(workspace, "--target", "user:jane")
    assert run.document["variables"] == re.findall(r"\${(\w+)}", workspace.read("jenkins.yaml"))
    assert any("api_tokens" in text for text in run["user:jane"]["warnings"])
