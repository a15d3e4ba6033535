import bcrypt
import pytest

from tests.sandbox.calls import AD, FOLDER, answer, digest, freestyle, ok, pipeline, refused

APPROVAL = "org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval"
FIVE = ["example.org", "SITE", "CN=svc", "bind-secret", "dc01,dc02:636"]
TOKEN = "11" + "a" * 32


def test_only_a_call_that_changes_something_is_a_write(target):
    ok(target.ui, "hello")
    assert target.sandbox.writes == []
    ok(target.ui, "set", target="jenkins", values={"numExecutors": "7"})
    assert [write.path for write in target.sandbox.writes] == ["/scriptText"]
    assert target.ui.json()["numExecutors"] == 7


def test_items_are_paged_and_a_known_digest_spares_the_xml(target):
    target.ui.create("F", FOLDER)
    target.ui.create("F/a", freestyle(extra="<authToken>hush</authToken>"))
    target.ui.create("b", freestyle(extra="<description>by &lt;me&gt;</description>"))
    first = ok(target.ui, "items", limit=2)
    assert ([each["name"] for each in first["items"]], first["more"]) == (["F", "F/a"], True)
    (last,) = ok(target.ui, "items", after="F/a")["items"]
    assert last["description"] == "by <me>"
    inner, last = ok(target.ui, "items", names=["F/a", "b"])["items"]
    assert f"<authToken>{digest('hush')}</authToken>" in inner["xml"]
    again = ok(target.ui, "items", names=["B", "gone"], known={"B": last["digest"]})["items"]
    assert (again[0]["name"], "xml" in again[0], again[1]) == ("b", False, None)


def test_the_short_active_directory_constructor_loses_site_and_bind_account(target):
    (domain,) = ok(target.ui, "build", object={"$class": AD, "$args": FIVE})["arguments"]["domains"]
    assert domain["servers"] == "dc01:3268,dc02:636"
    assert (domain["site"], domain["bindName"]) == (None, None)
    assert domain["bindPassword"] != digest("bind-secret")


def test_active_directory_needs_start_tls(target):
    assert "startTls" in refused(target.ui, "build", object={"$class": AD})["message"]


def test_under_an_unreachable_directory_only_a_token_logs_in(target):
    domain = {"name": "example.org", "bindPassword": "bind-secret"}
    realm = {"$class": AD, "domains": [domain], "startTls": True}
    error = refused(
        target.ui, "secure", realm=realm, login={"username": "admin", "secret": target.password}
    )
    assert (error["kind"], error["reason"]) == ("locked_out", "login")
    assert ok(target.ui, "hello")["realm"]["symbol"] == "local"

    ok(target.ui, "secure", realm=realm, login={"username": "admin", "secret": target.token})
    target.restart()
    assert digest("bind-secret") in ok(target.ui, "read", target="realm")["xml"]
    assert target.client("admin", target.password).get("/api/json").status_code == 401


def test_a_digest_stands_only_for_a_secret_of_the_named_target(target):
    mailer = {"authentication": {"username": "u", "password": "smtp-secret"}}
    ok(target.ui, "set", target="extension:hudson.tasks.Mailer", values=mailer)
    value = {"$class": "StringCredentialsImpl", "id": "x", "secret": digest("smtp-secret")}
    assert refused(target.ui, "build", object=value)["kind"] == "bad_value"
    built = ok(target.ui, "build", object=value, secrets_from="extension:hudson.tasks.Mailer")
    assert built["arguments"]["secret"] == digest("smtp-secret")


def test_a_strategy_that_drops_administer_is_put_back(target):
    matrix = {"$xml": "<hudson.security.GlobalMatrixAuthorizationStrategy/>"}
    login = {"username": "admin", "secret": target.token}
    assert refused(target.ui, "secure", authorization=matrix, login=login)["reason"] == "permission"
    assert ok(target.ui, "hello")["authorization"]["symbol"] == "loggedInUsersCanDoAnything"


def test_a_user_logs_in_with_a_declared_hash_and_token(target):
    hashed = "#jbcrypt:" + bcrypt.hashpw(b"pw", bcrypt.gensalt(4, b"2a")).decode()
    for _ in range(2):
        ok(target.ui, "set_user", id="johndoe", password_hash=hashed, tokens={"ci": TOKEN})
    user = ok(target.ui, "user", id="JohnDoe", passwords=["pw", "other"], tokens=[TOKEN])
    assert (user["passwords"], user["tokens"]) == ([True, False], [["ci"]])
    assert user["password_digest"] == digest(hashed)
    for secret in ("pw", TOKEN):
        assert target.client("johndoe", secret).json("/whoAmI")["name"] == "johndoe"


@pytest.mark.parametrize(
    "given",
    [
        {"password": "x" * 73},
        {"password_hash": "#jbcrypt:$2y$10$" + "a" * 53},
        {"tokens": {"ci": "12"}},
    ],
)
def test_a_refused_user_is_not_half_made(target, given):
    assert refused(target.ui, "set_user", id="johndoe", **given)["kind"] == "bad_value"
    assert ok(target.ui, "user", id="johndoe") is None


def test_get_shows_what_a_setter_made_of_a_value(target):
    values = {"url": "https://ci.example.org"}
    ok(target.ui, "set", target="extension:location", values=values)
    got = ok(target.ui, "get", target="extension:location", values=values)
    assert (got["values"], got["declared"]) == ({"url": "https://ci.example.org/"}, values)


def test_an_unknown_field_is_answered_with_the_known_ones(target):
    error = refused(target.ui, "get", target="extension:hudson.tasks.Mailer", values={"smtp": "x"})
    assert (error["kind"], "smtpHost" in error["known"]) == ("unknown_field", True)


def test_a_live_item_of_a_list_is_kept(target):
    tools = {"installations": [{"$live": 0}, {"name": "new", "home": "/usr/bin/git"}]}
    ok(target.ui, "set", target="extension:hudson.plugins.git.GitTool", values=tools)
    live = ok(target.ui, "get", target="extension:git")["values"]["installations"]
    assert [each["name"] for each in live] == ["Default", "new"]


@pytest.mark.parametrize(("preserve", "queued"), [([], True), ([APPROVAL], False)])
def test_loading_a_script_queues_it_for_approval_unless_preserved(target, preserve, queued):
    answer(target.ui, "round_trip", preserve, kind="item", xml=pipeline("echo 1", sandbox="false"))
    assert ("echo 1" in ok(target.ui, "read", target=f"extension:{APPROVAL}")["xml"]) is queued


def test_other_groovy_is_refused_plainly_unless_an_answer_is_registered(target):
    assert "cannot run Groovy" in refused(target.ui, "run", script="println 1")["message"]
    assert "cannot run Groovy" in target.ui.do("/scriptText", data={"script": "println 1"}).text

    target.sandbox.scripts["println"] = "1\n"
    target.sandbox.scripts["args.n * 2"] = lambda args: {"result": args["n"] * 2}
    assert target.ui.do("/scriptText", data={"script": "println 1"}).text == "1\n"
    assert ok(target.ui, "run", script="return args.n * 2", args={"n": 4})["result"] == 8


@pytest.mark.parametrize("call", [{}, {"target": 1}, {"target": ["realm"]}])
def test_a_malformed_call_fails_alone(target, call):
    assert refused(target.ui, "read", **call)["kind"] == "failed"


@pytest.mark.parametrize(
    ("domain", "fallback", "logins"),
    [
        ({"bindName": "svc", "servers": "dc"}, None, []),
        ({"servers": "dc"}, None, ["token"]),
        ({"bindName": "svc"}, None, ["token"]),
        ({"bindName": "svc", "servers": "dc"}, "admin", ["password"]),
        ({"bindName": "svc", "servers": "dc"}, "other", ["token"]),
    ],
)
def test_who_logs_in_while_active_directory_is_down(target, domain, fallback, logins):
    realm = {"$class": AD, "domains": [domain], "startTls": True}
    realm["internalUsersDatabase"] = fallback and {"jenkinsInternalUser": fallback}
    for way in sorted(("token", "password"), key=logins.__contains__):
        login = {"username": "admin", "secret": getattr(target, way)}
        assert ("ok" in answer(target.ui, "secure", realm=realm, login=login)) is (way in logins)
