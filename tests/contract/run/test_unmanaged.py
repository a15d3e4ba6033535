"""What is live and undeclared. That each type is listed and pruned is in `Lifecycle`."""

import json

import pytest
from lxml import etree

from tests.contract.jobs.configs import FOLDER_TAG, SEEDER, folder, job, project
from tests.workspace import Workspace

TOKEN = "11" + "ab" * 16
APP = job("app", project())
BY_HAND = f"""
- {{user: eve, password: sesame-eve}}
- {{user: admin, api_tokens: {{backdoor: "{TOKEN}"}}}}
- {{folder: Play}}
- {{pipeline: Play/toy, script: echo}}
- {{credentials: stolen, kind: secret_text, secret: sesame-1}}
- {{credentials: key, store: Play, kind: secret_text, secret: sesame-2}}
- {{node: laptop, remote_directory: /a}}
- {{view: Mine}}
- {{view: Play/Toys}}
- setting: jenkins
  values:
    quietPeriod: 99
    updateCenter: {{sites: [{{id: extra, url: "http://127.0.0.1:1/update-center.json"}}]}}
- {{setting: scriptApproval, values: {{approvedSignatures: [method java.lang.String trim]}}}}
"""
LISTED = [
    "api_token:admin/backdoor",
    "approved_script:method java.lang.String trim",
    "credentials:Play/key",
    "credentials:stolen",
    "job:Play",
    "job:Play/toy",
    "node:laptop",
    "setting:jenkins/quietPeriod",
    "update_site:extra",
    "user:eve",
    "view:Mine",
    "view:Play/Toys",
]
EVERY_TYPE = "[job, user, api_token, credentials, node, view, update_site, approved_script]"


@pytest.fixture
def other(jenkins, tmp_path):
    """Somebody else's manifest and state."""
    return Workspace(tmp_path / "other", jenkins)


@pytest.fixture
def lived_in(jenkins, workspace, other):
    """Gives what is listed now and was not before the changes by hand."""
    workspace.settle(APP)
    before = workspace.unmanaged()
    other.settle(BY_HAND)
    workspace.allowed = json.dumps({"allow": before})
    return lambda: sorted(set(workspace.unmanaged()) - set(before))


def test_all_that_was_added_by_hand_is_listed_and_only_on_request(workspace, lived_in):
    assert lived_in() == LISTED
    run = workspace.plan("--unmanaged")
    assert (run.exit_status, run.changed) == (2, [])
    assert {"ref": "user:eve", "controller": "default"} in run.document["unmanaged"]
    quiet = workspace.plan()
    assert quiet.exit_status == 0 and "unmanaged" not in quiet.document
    workspace.declare(APP, BY_HAND)
    assert lived_in() == []


def test_it_reaches_every_report(workspace, lived_in):
    def report(format):
        return workspace.cli("plan", workspace.manifest, "--unmanaged", "--format", format).stdout

    assert "? user:eve  unmanaged" in report("text")
    assert "\nuser:eve\n" in report("markdown")
    failures = etree.fromstring(report("junit").encode()).xpath("//testcase[failure]/@name")
    assert set(LISTED) <= set(failures)
    assert 'resource_unmanaged{controller="default",ref="user:eve"} 1.0' in report("prometheus")


def test_what_is_allowed_is_neither_listed_nor_pruned(jenkins, workspace, lived_in):
    allow = "unmanaged: {allow: [plugin, setting, 'job:play/*', 'user:e*', approved_script]}"
    workspace.declare(APP, top=f"{allow}\nprune: {{types: [job, user, node]}}")
    assert not [ref for ref in workspace.unmanaged() if ref.startswith(("job", "user", "plugin"))]
    assert workspace.converge().changed == ["node:laptop"]
    workspace.declare(APP, top="unmanaged: {allow: '*'}")
    assert workspace.plan("--unmanaged").exit_status == 0


def test_every_named_type_is_pruned_and_a_rollback_brings_all_back(
    jenkins, workspace, other, lived_in
):
    workspace.declare(APP, top=f"unmanaged: {workspace.allowed}\nprune: {{types: {EVERY_TYPE}}}")
    pruned = [ref for ref in LISTED if not ref.startswith("setting:")]
    assert sorted(workspace.plan().changed) == pruned
    run = workspace.converge("--unmanaged")
    assert sorted(run.changed) == pruned
    assert [each["ref"] for each in run.document["unmanaged"]] == ["setting:jenkins/quietPeriod"]
    workspace.assert_quiet()
    workspace.undo()
    other.assert_quiet()
    workspace.assert_never_stored("sesame", TOKEN)


def test_the_runs_own_login_and_token_are_never_pruned(jenkins, workspace, lived_in):
    workspace.declare(APP, top="prune: {types: [user, api_token]}")
    assert {"api_token:admin/backdoor", "user:eve"} <= set(workspace.converge().changed)
    assert jenkins.ui.json("/whoAmI")["name"] == "admin"
    workspace.assert_quiet()


def test_a_role_with_a_template_does_not_make_an_administrator(jenkins, workspace, other):
    jenkins.need_plugins("role-strategy")
    other.settle("""
        - {user: eve, password: sesame}
        - authorization_strategy: roleBased
          roles:
            global:
              boss: {permissions: [Overall/Administer], users: [admin, anonymous]}
              reader: {permissions: [Overall/Read], template: reading, users: [eve]}
    """)
    workspace.env |= {"JENKINS_USER_ID": None, "JENKINS_API_TOKEN": None}
    workspace.declare("- {user: eve}", top="prune: {types: user}")
    run = workspace.plan()
    assert run.changed == []
    assert (
        "user:admin is not pruned, since no administrator would be left" in run.document["warnings"]
    )


def test_a_run_with_no_login_leaves_the_last_administrator(jenkins, workspace, other):
    other.settle("""
        - {user: eve, password: sesame}
        - authorization_strategy: globalMatrix
          grants: {users: {admin: [Overall/Administer], anonymous: [Overall/Administer]}}
    """)
    workspace.env |= {"JENKINS_USER_ID": None, "JENKINS_API_TOKEN": None}
    workspace.declare(APP, top="prune: {types: user}")
    run = workspace.converge()
    assert run.changed == ["job:app", "user:eve"]
    assert (
        "user:admin is not pruned, since no administrator would be left" in run.document["warnings"]
    )


def test_what_another_manifest_owns_is_its_business(jenkins, workspace, other):
    other.declare("- {folder: Theirs}", top="owner: them")
    other.converge()
    other.settle(
        "- {view: Theirs/v}\n- {credentials: c, store: Theirs, kind: secret_text, secret: s}"
    )
    jenkins.ui.create("Theirs/by-hand", project())
    workspace.declare(APP, top="prune: {types: [job, view, credentials]}")
    assert not [ref for ref in workspace.unmanaged() if "Theirs" in ref]
    assert workspace.converge().changed == ["job:app"]


def test_what_a_folders_xml_holds_is_declared(jenkins, workspace, other):
    other.settle(
        "- {folder: F}\n- {view: F/v}\n- {credentials: c, store: F, kind: secret_text, secret: s}"
    )
    workspace.write("f.xml", jenkins.ui.config("F"))
    workspace.declare("- {job: F, config_file: f.xml}")
    assert not [ref for ref in workspace.unmanaged() if ":F" in ref]
    workspace.declare(job("F", folder()))
    assert [ref for ref in workspace.unmanaged() if ":F" in ref] == ["credentials:F/c", "view:F/v"]


def test_the_approval_of_a_declared_script_is_not_listed(jenkins, workspace):
    workspace.settle(APP, "- {pipeline: trusted, script: echo}")
    before = workspace.unmanaged()
    workspace.settle(APP, "- {pipeline: trusted, script: \"echo 'unlisted'\", sandbox: false}")
    assert workspace.unmanaged() == before


def test_a_plugin_that_a_job_uses_is_needed(jenkins, workspace):
    workspace.settle(APP)
    assert "plugin:workflow-job" in workspace.unmanaged()
    jenkins.ui.create("p", "<flow-definition/>")
    assert not {"plugin:workflow-job", "plugin:workflow-api"} & set(workspace.unmanaged())


def test_the_plugin_of_a_setting_that_only_its_section_finds_is_needed(jenkins, workspace):
    jenkins.need_plugins("git")
    workspace.settle("- {setting: gitscm, section: unclassified, values: {hideCredentials: false}}")
    assert "plugin:git" not in workspace.unmanaged()


def test_the_plugin_of_a_declared_users_property_is_needed(jenkins, workspace):
    jenkins.need_plugins("sshd")
    workspace.declare("- {user: john, password: sesame}")
    assert "plugin:sshd" in workspace.unmanaged() or jenkins.real  # There others may imply it.
    keys = "{sshPublicKey: {authorizedKeys: 'ssh-ed25519 AAAA john'}}"
    workspace.declare(f"- {{user: john, password: sesame, properties: {keys}}}")
    assert "plugin:sshd" not in workspace.unmanaged()


def test_a_plugin_that_does_not_name_itself_in_the_xml_is_needed(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    workspace.settle("- {folder: Team}")
    assert "plugin:matrix-auth" in workspace.unmanaged() or jenkins.real
    matrix = "{authorizationMatrix: {entries: [{user: {name: zoe, permissions: [Job/Read]}}]}}"
    workspace.settle(f"- {{folder: Team, properties: {matrix}}}")
    assert "plugin:matrix-auth" not in workspace.unmanaged()


def test_each_type_has_its_limit_and_a_given_one_is_for_all(jenkins, workspace, other):
    views = "\n".join(f"- {{view: v{number}}}" for number in range(6))
    other.settle(views, "- {node: n, remote_directory: /a}")
    workspace.declare(APP, top="prune: {types: [view, node]}")
    run = workspace.apply()
    assert run.changed == ["job:app"]
    assert "6 of the 7 of the type view would be pruned" in run.document["errors"][0]
    workspace.declare(APP, top="prune: {types: [view, node], limit: 6}")
    assert "7 of the 8" in workspace.apply().document["errors"][0]
    assert len(workspace.converge("--force").changed) == 7


def test_nothing_is_pruned_or_called_unmanaged_while_a_file_may_be_cut_off(workspace, other):
    other.settle("- {node: n, remote_directory: /a}")
    workspace.write("nodes.yaml", "")
    workspace.declare(APP, top="include: nodes.yaml\nprune: {types: node}")
    assert workspace.converge().changed == ["job:app"]
    run = workspace.plan("--unmanaged")
    assert (run.exit_status, run.document["unmanaged"]) == (1, [])
    assert "nodes.yaml" in run.document["errors"][0]


def test_a_login_without_administer_lists_what_it_can_and_names_the_rest(jenkins, workspace):
    jenkins.ui.create("F", f"<{FOLDER_TAG}/>")
    workspace.log_in("seeder", SEEDER).declare(APP)
    run = workspace.plan("--unmanaged")
    assert [each["ref"] for each in run.document["unmanaged"]] == ["job:F"]
    assert run.exit_status == 1 and "Administer" in run.document["errors"][0]
    workspace.declare(
        APP,
        top="unmanaged: {allow: [plugin, user, api_token, setting, update_site,"
        " approved_script, credentials, node, cloud]}",
    )
    assert workspace.plan("--unmanaged").exit_status == 2


@pytest.mark.parametrize(
    ("name", "advice"),
    [("usr", "did you mean 'user'"), ("pipeline", "write 'job'"), ("exec", "the types that can")],
)
def test_a_type_that_cannot_be_pruned_is_refused_with_its_line(local, name, advice):
    local.declare(APP, top=f"owner: o\nprune: {{types: [{name}]}}")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:2" in run.output and advice in run.output


def test_pull_takes_each_reference_that_is_listed(workspace, lived_in):
    targets = [word for ref in LISTED for word in ("--target", ref)]
    run = workspace.cli("pull", workspace.manifest, *targets)
    assert run.exit_status == 0, run
    assert lived_in() == []
    workspace.assert_quiet()
    assert "sesame" not in workspace.manifest.read_text()


def in_folder(name, more=""):
    return f"""
        - {{view: {name}/V{more}}}
        - {{credentials: k, store: {name}, kind: secret_text, secret: s{more}}}
    """


@pytest.mark.parametrize("more", ["", ", when: false"])
def test_what_is_in_a_folder_goes_by_its_coming_name(jenkins, workspace, more):
    workspace.settle("- {folder: A}", in_folder("A"))
    rename = f"- {{folder: B, renamed_from: A{more}}}"
    workspace.declare(rename, in_folder("B", more), top="prune: {types: [job, view, credentials]}")
    assert not [ref for ref in workspace.unmanaged() if ref.endswith(("/V", "/k"))]
    for run in (workspace.plan(), workspace.converge()):
        assert "delete" not in [each["action"] for each in run.document["resources"]]


def test_a_renamed_job_whose_entry_is_skipped_is_not_pruned(jenkins, workspace):
    workspace.declare("- {folder: A}", top="owner: o")
    workspace.converge()
    jenkins.ui.do("/job/A/confirmRename", params={"newName": "B"})
    workspace.declare("- {folder: A, when: false}", top="owner: o\nprune: {types: job}")
    assert "renamed from A" in workspace.converge().document["warnings"][0]
    assert jenkins.ui.exists("B")


def test_what_holds_something_allowed_stays(workspace, other):
    other.settle("- {folder: A}", in_folder("A"), f"- {{user: eve, api_tokens: {{t: '{TOKEN}'}}}}")
    allow = "unmanaged: {allow: ['credentials:a/*', 'api_token:eve/*']}"
    workspace.declare(APP, top=f"{allow}\nprune: {{types: [job, user]}}")
    run = workspace.converge()
    assert (run.changed, run.having("skipped")) == (["job:app"], ["job:A", "user:eve"])
    assert "it has allowed credentials: A/k" in run["job:A"]["warnings"][0]
