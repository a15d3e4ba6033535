from tests.contract.connected import connect, counting, logs_in
from tests.contract.lifecycle import Lifecycle
from tests.workspace import paths_of

ONE, TWO = "11" + "1a" * 16, "11" + "2b" * 16
HASHED = "hashed-password"
HASH = "#jbcrypt:$2a$04$FCAuOkFmaoPThdZ7KmgRTO0uEx0J5XsfD6tInRLaXx/1CFXRczRBG"
KEYS = [
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBeSJ+A6c19jXPB89NzLGtyJPa7FHkFZzmNNo0KIYnEm one",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF4ofz7t1T+BUHD6WKNO/b0A815FjZrZJCUAPVALqtrt two",
]


def set_user(jenkins, **arguments):
    with connect(jenkins) as controller:
        controller.bridge.call("set_user", **arguments)


class TestUser(Lifecycle):
    ref = "user:johndoe"
    declared = f"""
        - user: johndoe
          full_name: John "Q" O'Doe ${{x}} é
          email: john@example.org
          description: |
            Two
            lines
          password: "first \\\\ pass$word é"
          api_tokens: {{ci: {ONE}}}
    """
    absent = "- {user: johndoe, ensure: absent}"
    plugins = ("mailer",)
    secrets = ("pass$word", ONE, TWO)
    drifted_paths = ("email", "password", "api_tokens/ci")
    pulled = None

    def drift(self, jenkins):
        mail = {"$class": "hudson.tasks.Mailer$UserProperty", "emailAddress": "x@example.org"}
        set_user(jenkins, id="johndoe", password="other", properties=[mail], tokens={"ci": TWO})

    def observe(self, jenkins):
        reply = jenkins.ui.get("/user/johndoe/api/json?tree=fullName,description,property[address]")
        if reply.status_code == 404:
            return None
        secrets = ("first \\ pass$word é".encode(), ONE, TWO)
        user = reply.json()
        addresses = [one["address"] for one in user.pop("property") if "address" in one]
        return user, addresses, [logs_in(jenkins, "johndoe", secret) for secret in secrets]


def test_a_password_changed_in_the_manifest_is_drift_whatever_the_receipt_says(jenkins, workspace):
    workspace.declare("- {user: john, password: first-one}")
    workspace.converge()
    workspace.declare("- {user: JOHN, password: second-one}")
    (entry,) = workspace.converge().document["resources"]
    assert [change["path"] for change in entry["changes"]] == ["password"]
    assert logs_in(jenkins, "john", "second-one")
    workspace.assert_quiet()


def test_a_declared_hash_is_stored_as_it_is(jenkins, workspace):
    workspace.declare(f"- {{user: john, password: '{HASH}'}}")
    workspace.converge()
    assert logs_in(jenkins, "john", HASHED)
    workspace.assert_quiet()
    workspace.assert_never_shown(HASH[-30:])


def test_what_is_left_out_stays_and_what_is_empty_is_cleared(jenkins, workspace):
    jenkins.need_plugins("mailer")
    workspace.declare(
        "- {user: john, full_name: John, email: j@example.org, description: x, password: first-one}"
    )
    workspace.converge()
    workspace.declare("- {user: john, email: '', description: '', public_keys: []}")
    assert paths_of(workspace.converge()["user:john"]) == ["email", "description"]
    workspace.assert_quiet()
    assert jenkins.ui.json("/user/john")["fullName"] == "John"
    assert logs_in(jenkins, "john", "first-one")


def test_the_order_of_public_keys_is_no_drift(jenkins, workspace):
    jenkins.need_plugins("sshd")
    workspace.declare(f"- {{user: john, public_keys: {KEYS}}}")
    workspace.converge()
    workspace.declare(f"- {{user: john, public_keys: {KEYS[::-1]}}}")
    workspace.assert_quiet()
    workspace.declare(f"- {{user: john, public_keys: {KEYS[0]}}}")
    assert paths_of(workspace.plan()["user:john"]) == ["public_keys"]


def test_the_comments_of_a_key_file_do_not_reach_jenkins(jenkins, workspace):
    jenkins.need_plugins("sshd")
    workspace.write("keys", f"# laptop\r\n{KEYS[0]}\r\n\r\n{KEYS[1]}\r\n")
    workspace.declare("- {user: john, public_keys: !file keys}")
    assert sorted(workspace.converge()["user:john"]["changes"][0]["to"]) == sorted(KEYS)
    workspace.assert_quiet()
    if jenkins.real:
        # An older plugin is asked with the key's middle word.
        accepts = (
            "def keys = User.getById('john', false).allProperties.find { it.hasProperty("
            f"'authorizedKeys') }}; print({KEYS}.collect {{ line ->"
            " [line, line.split()[1]].any { keys.isAuthorizedKey(it) } })"
        )
        assert jenkins.groovy(accepts) == "[true, true]"


def test_only_a_named_token_is_revoked(jenkins, workspace):
    set_user(jenkins, id="bot", password="first-one", tokens={"old": ONE, "own": TWO})
    workspace.declare("- {user: bot, revoked_api_tokens: [old]}")
    workspace.converge()
    assert (logs_in(jenkins, "bot", ONE), logs_in(jenkins, "bot", TWO)) == (False, True)
    workspace.assert_quiet()


def test_many_passwords_are_checked_in_the_request_of_first_contact(workspace, monkeypatch):
    workspace.declare(*(f"- {{user: u{number}, password: word-{number}}}" for number in range(6)))
    workspace.converge()
    workspace.forget_state()
    with counting(monkeypatch) as requests:
        workspace.assert_quiet()
    assert len(requests) == 2


def test_without_administer_the_permission_is_named(jenkins, workspace):
    token = jenkins.add_login("seeder", ["Overall/Read"])
    workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
    workspace.declare("- user: john")
    assert "Overall/Administer" in workspace.plan()["user:john"]["message"]
