"""Secrets that are kept and moved; domains; folder stores; logins without Administer."""

import pytest

from jenkins_cm.resources.credentials import store as stores
from tests.contract.credentials.stored import domain_path, overwrite, stored
from tests.contract.target import job_path
from tests.workspace import Workspace, paths_of

FOLDER = "<com.cloudbees.hudson.plugins.folder.Folder/>"
MANAGER = [
    "Overall/Read",
    "Job/Read",
    *(f"Credentials/{name}" for name in ("View", "Create", "Update", "Delete", "ManageDomains")),
]


@pytest.fixture
def workspace(jenkins, tmp_path):
    jenkins.need_plugins("plain-credentials", "ssh-credentials", "cloudbees-folder")
    workspace = Workspace(tmp_path, jenkins)
    yield workspace
    workspace.assert_never_shown("sesame", "{AQAAAB", "{hmac:")


def git(**attributes):
    attributes = {"kind": "username_password", "username": "bot"} | attributes
    listed = ", ".join(f"{name}: {value}" for name, value in attributes.items())
    return f"- {{credentials: git, {listed}}}"


def paths(run, ref="credentials:git"):
    return paths_of(run[ref])


def test_the_same_secret_entered_again_is_no_drift_and_a_new_one_is(jenkins, workspace):
    workspace.settle(git(password="sesame-1"))
    overwrite(jenkins, "git", "password", "sesame-1")
    workspace.assert_quiet()
    assert paths(workspace.settle(git(password="sesame-2"))) == ["password"]
    assert stored(jenkins, "git")["password"] == b"sesame-2"


@pytest.mark.parametrize(
    ("whole", "partial", "tag"),
    [
        ("kind: username_password, username: a, password: sesame", "", "password"),
        ("kind: secret_file, content: sesame", "kind: secret_file, file_name: b,", "secretBytes"),
        (
            "kind: ssh_key, username: a, private_key: sesame",
            "kind: ssh_key, username: b,",
            "privateKey",
        ),
        (
            "kind: usernamePassword, arguments: {username: a, password: sesame}",
            "kind: usernamePassword, arguments: {username: b, password: null},",
            "password",
        ),
    ],
)
def test_a_secret_left_out_keeps_its_live_value(jenkins, workspace, whole, partial, tag):
    workspace.settle(f"- {{credentials: git, {whole}}}")
    assert workspace.settle(f"- {{credentials: git, {partial} description: new}}").changed
    found = stored(jenkins, "git")
    assert (found["description"], found[tag]) == ("new", b"sesame")


@pytest.mark.parametrize(
    ("attributes", "needed"),
    [
        ("kind: username_password, username: bot", "needs password"),
        ("kind: certificate, private_key: sesame", "needs certificate_chain"),
        ("kind: usernamePassword, arguments: {username: a, password: null}", "value for password"),
        ("description: what kind?", "give `kind`"),
    ],
)
def test_a_plan_says_what_a_creation_lacks(jenkins, workspace, attributes, needed):
    workspace.declare(f"- {{credentials: git, {attributes}}}")
    assert needed in workspace.plan()["credentials:git"]["message"]
    assert workspace.apply().exit_status == 1
    assert stored(jenkins, "git") is None


@pytest.mark.parametrize("secret", ["********", "", "\x1b[0m 🔑 \u2028 ]]>", "{AAAA}"])
def test_an_odd_secret_is_stored_as_it_is(jenkins, workspace, secret):
    workspace.env["ODD"] = secret
    workspace.settle(git(password="!env ODD "))
    workspace.settle(git(description="kept through an update"))
    assert stored(jenkins, "git")["password"] == secret.encode()


def test_a_github_app_takes_another_owner_and_keeps_its_key(jenkins, workspace):
    jenkins.need_plugins("github-branch-source")
    app = "- {{credentials: git, kind: github_app, {}}}"
    workspace.settle(app.format("app_id: 1, private_key: sesame"))
    for owner in ("acme", "other", ""):
        assert paths(workspace.settle(app.format(f'owner: "{owner}"'))) == ["owner"]
        found = stored(jenkins, "git")
        assert (found.get("owner", ""), found["privateKey"]) == (owner, b"sesame")


def test_a_multibranch_project_has_a_store_too(jenkins, workspace):
    jenkins.need_plugins("workflow-multibranch")
    root = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
    workspace.settle(f"- {{job: App, config: <{root}/>}}", git(store="App", password="sesame"))
    assert stored(jenkins, "git", "App")["password"] == b"sesame"


def test_the_closing_newline_of_a_key_is_no_drift(workspace):
    workspace.settle(git(kind="ssh_key", private_key='"sesame\\n"'))
    workspace.write("key", "sesame\n")
    assert not workspace.settle(git(kind="ssh_key", private_key="!file key ")).changed


def test_an_empty_passphrase_removes_it(jenkins, workspace):
    key = {"kind": "ssh_key", "username_secret": "true"}
    workspace.settle(git(**key, private_key="sesame", passphrase="sesame-2"))
    assert paths(workspace.settle(git(**key, passphrase='""'))) == ["passphrase"]
    assert "passphrase" not in stored(jenkins, "git")


def test_a_secret_username_is_not_shown(workspace):
    workspace.settle(git(username="sesame-1", username_secret="true", password="pw-pw-pw"))
    assert paths(workspace.settle(git(username="sesame-2"))) == ["username"]


def test_another_kind_takes_over_the_id_with_its_place_and_description(jenkins, workspace):
    workspace.settle(git(password="sesame", domain="prod", scope="SYSTEM", description="kept"))
    workspace.declare("- {credentials: git, kind: secret_text}")
    assert workspace.apply().exit_status == 1
    assert stored(jenkins, "git", domain="prod")["password"] == b"sesame"

    run = workspace.settle("- {credentials: git, kind: secret_text, secret: sesame-2}")
    assert paths(run) == ["kind", "secret"]
    assert stored(jenkins, "git", domain="prod") == {
        "class": "StringCredentialsImpl",
        "scope": "SYSTEM",
        "id": "git",
        "description": "kept",
        "secret": b"sesame-2",
    }


@pytest.mark.parametrize("folder", ["", "Team", "folder/my folder"])
def test_another_domain_moves_it_with_its_secret(jenkins, workspace, folder):
    folders = "- folder: Team\n- folder: folder\n- folder: folder/my folder"
    store = {"store": f'"{folder}"'}
    workspace.settle(folders, git(password="sesame", **store))
    assert paths(workspace.settle(git(domain="prod 1", **store))) == ["domain"]
    assert stored(jenkins, "git", folder) is None
    assert stored(jenkins, "git", folder, "prod 1")["password"] == b"sesame"
    assert not workspace.settle(git(**store)).changed
    workspace.settle(git(domain="_", **store))
    assert stored(jenkins, "git", folder)["password"] == b"sesame"


def test_a_domain_has_its_specifications_and_keeps_its_credentials(jenkins, workspace):
    other = "- {credentials: other, domain: prod, kind: secret_text, secret: sesame}"
    domain = (
        "{name: prod, description: Live, hostnames: [b.example.org, a.example.org], schemes: HTTPS,"
        " excluded_hostnames: c.example.org, host_ports: '*:22',"
        " paths: /x/**, case_sensitive: true}"
    )
    workspace.settle(other, git(password="sesame", domain=domain))
    path = f"{domain_path(domain='prod')}/config.xml"
    xml = jenkins.ui.text(path)
    for text in (
        "a.example.org,b.example.org",
        "c.example.org",
        ">https<",
        "*:22",
        "/x/**",
        "Live",
    ):
        assert text in xml

    jenkins.ui.do(path, xml.replace("a.example.org,b.example.org", "b.example.org, a.example.org"))
    workspace.assert_quiet()
    jenkins.ui.do(path, xml.replace("a.example.org,", ""))
    assert paths(workspace.converge()) == ["domain/hostnames"]

    run = workspace.settle(git(domain="{name: prod, schemes: [], paths: []}"))
    assert paths(run) == ["domain/schemes", "domain/paths"]
    xml = jenkins.ui.text(path)
    assert ("Scheme" in xml, "PathSpec" in xml, "a.example.org" in xml) == (False, False, True)
    assert stored(jenkins, "other", domain="prod")["secret"] == b"sesame"


def test_two_entries_that_disagree_about_a_domain_are_refused(jenkins, workspace):
    workspace.declare(
        git(password="sesame", domain="{name: prod, hostnames: a}"),
        "- {credentials: b, domain: {name: prod, hostnames: b}, kind: secret_text, secret: sesame}",
    )
    assert "jenkins.yaml:3 gives the domain" in workspace.apply()["credentials:git"]["message"]
    assert jenkins.ui.get(f"{domain_path(domain='prod')}/api/json").status_code == 404


def test_one_id_in_several_stores_is_several_credentials(jenkins, workspace):
    entries = [git(password=f"sesame-{store}", store=f'"{store}"') for store in ("", "A", "B")]
    workspace.declare(*entries, "- folder: A\n- folder: B")
    assert len(workspace.plan().changed) == 5
    workspace.settle(*entries, "- folder: A\n- folder: B")
    workspace.settle("- {credentials: git, store: a, ensure: absent}")
    found = [stored(jenkins, "git", store) for store in ("", "A", "B")]
    assert [each and each["password"] for each in found] == [b"sesame-", None, b"sesame-B"]


@pytest.mark.parametrize(
    "folder",
    [
        "- {{folder: Team, description: {}}}",
        "- {{job: Team, config: '<com.cloudbees.hudson.plugins.folder.Folder><description>{}"
        "</description><properties/></com.cloudbees.hudson.plugins.folder.Folder>'}}",
    ],
)
def test_a_folder_and_what_it_holds_never_fight(jenkins, workspace, folder):
    for version in ("one", "two"):
        held = [
            f"- {{credentials: c{n}, store: Team, domain: d, kind: secret_text,"
            f" secret: sesame-{version}}}\n- {{view: Team/v{n}, description: {version}}}"
            for n in range(4)
        ]
        workspace.declare(*held, folder.format(version))
        assert len(workspace.converge("--parallel", "8").changed) == 9
        workspace.assert_quiet()
    workspace.forget_state()
    workspace.assert_quiet()
    assert {stored(jenkins, f"c{n}", "Team", "d")["secret"] for n in range(4)} == {b"sesame-two"}


def test_a_folder_whose_xml_lists_views_and_credentials_keeps_the_declared_ones(jenkins, workspace):
    workspace.settle("- folder: Team", "- view: Team/Old", git(store="Team", password="sesame"))
    xml = jenkins.ui.config("Team")
    held = """
        - {view: "Team/Bob's", regex: a.*}
        - {credentials: a, store: Team, kind: secret_text, secret: sesame-a}
        - {credentials: b, store: Team, domain: prod, kind: secret_text, secret: sesame-b}
    """
    for description in ("one", "two"):
        workspace.write(
            "folder.xml",
            xml.replace("<properties", f"<description>{description}</description><properties", 1),
        )
        run = workspace.settle("- {job: Team, config_file: folder.xml}", held)
    assert run.changed == ["job:Team"]
    assert [view["name"] for view in jenkins.ui.json("/job/Team")["views"]] == [
        "All",
        "Bob's",
        "Old",
    ]
    found = [
        stored(jenkins, "git", "Team"),
        stored(jenkins, "a", "Team"),
        stored(jenkins, "b", "Team", "prod"),
    ]
    assert [each.get("secret") or each["password"] for each in found] == [
        b"sesame",
        b"sesame-a",
        b"sesame-b",
    ]


def test_a_credential_that_is_not_declared_is_left_alone(jenkins, workspace):
    jenkins.ui.do(
        f"{domain_path()}/createCredentials",
        "<org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl><id>theirs</id>"
        "<secret>sesame</secret></org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl>",
    )
    before = stored(jenkins, "theirs")
    workspace.settle(git(password="sesame"))
    workspace.settle("- {credentials: git, ensure: absent}")
    assert stored(jenkins, "theirs") == before


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({"store": "Nowhere"}, "no folder 'Nowhere'"),
        ({"store": "app"}, "'app' is a job"),
    ],
)
def test_a_store_that_is_not_there_is_named(jenkins, workspace, attributes, said):
    jenkins.ui.create("app", "<project/>")
    workspace.declare(git(password="sesame", **attributes))
    assert said in workspace.apply()["credentials:git"]["message"]


def test_an_unknown_class_or_argument_is_named(workspace):
    workspace.declare(
        "- {credentials: a, kind: org.example.Vault, arguments: {token: sesame}}",
        "- {credentials: b, kind: usernamePassword, arguments: {pasword: sesame}}",
        git(password="sesame"),
    )
    run = workspace.apply()
    assert "'org.example.Vault': is its plugin installed" in run["credentials:a"]["message"]
    assert "did you mean 'password'" in run["credentials:b"]["message"]
    assert run.changed == ["credentials:git"]


class TestWithoutAdminister:
    def test_a_folders_manager_sees_a_rotation_and_keeps_a_secret(self, jenkins, workspace):
        jenkins.ui.create("Team", FOLDER)
        workspace.log_in("keeper", [*MANAGER, "Job/Configure"])
        workspace.settle(git(store="Team", password="sesame"))

        overwrite(jenkins, "git", "password", "other", "Team")
        assert paths(workspace.converge()) == ["password"]
        workspace.settle(git(store="Team", description="new", domain="prod"))
        assert stored(jenkins, "git", "Team", "prod")["password"] == b"sesame"

    def test_with_no_receipt_a_secret_is_written_once_and_the_plan_says_why(
        self, jenkins, workspace
    ):
        workspace.settle(git(password="sesame"))
        workspace.log_in("keeper", MANAGER)
        assert "Overall/Administer" in workspace.plan()["credentials:git"]["message"]
        workspace.settle(git(password="sesame"))
        assert "cannot read the secrets" in workspace.plan().output
        assert paths(workspace.settle(git(password="sesame-2"))) == ["password"]
        assert stored(jenkins, "git")["password"] == b"sesame-2"

    @pytest.mark.parametrize("more", [[], ["Job/ExtendedRead"]])
    def test_a_redacted_secret_is_never_written_back(self, jenkins, workspace, more):
        workspace.settle("- folder: Team", git(store="Team", password="sesame"))
        workspace.log_in("keeper", MANAGER + more)
        workspace.declare(git(store="Team", description="new"))
        assert "declare every secret" in workspace.apply()["credentials:git"]["message"]
        workspace.settle(git(store="Team", domain="{name: prod, schemes: ssh}"))
        assert stored(jenkins, "git", "Team", "prod")["password"] == b"sesame"

    @pytest.mark.parametrize("lacking", ["Credentials/View", "Credentials/Create"])
    def test_a_missing_permission_is_named(self, jenkins, workspace, lacking):
        jenkins.ui.create("Team", FOLDER)
        workspace.log_in("keeper", [name for name in MANAGER if name != lacking])
        workspace.declare(git(store="Team", password="sesame"))
        assert lacking in workspace.apply()["credentials:git"]["message"]
        assert jenkins.ui.get(f"{job_path('Team')}/config.xml").text.count("git") == 0


def test_a_path_of_a_domain_keeps_its_space(jenkins, workspace):
    workspace.settle(git(password="sesame", domain='{name: docs, paths: ["/My Team/**", /b]}'))
    found = jenkins.ui.text("/credentials/store/system/domain/docs/config.xml")
    assert "<includes>/My Team/**,/b</includes>" in found


@pytest.mark.parametrize("store", ["", "Team"])
def test_a_large_store_is_read_back_one_credential_at_a_time(workspace, monkeypatch, store):
    def declare(attributes):
        entries = (f"- {{credentials: c{n}, store: '{store}', {attributes}}}" for n in range(6))
        workspace.declare("- folder: Team", *entries)

    reads = []
    monkeypatch.setattr(stores, "_SMALL_STORE", 0)
    monkeypatch.setattr(
        stores, "_as_read", lambda *a, read=stores._as_read: reads.append(1) or read(*a)
    )
    for attributes in ("secret: first-one", "secret: second-one", "ensure: absent"):
        declare(f"kind: secret_text, {attributes}")
        reads.clear()
        assert len(set(workspace.converge().changed) - {"job:Team"}) == 6
        assert len(reads) <= 3
        workspace.assert_quiet()
