import base64
import hashlib
import io
import zipfile

import pytest

from jenkins_cm.controller import BridgeError, Call
from tests.contract.connected import connect, logs_in, project
from tests.contract.controller.test_bridge_reading import AWKWARD

MAIL = "hudson.tasks.Mailer$UserProperty"
ONE, TWO = "11" + "1" * 32, "11" + "2" * 32


def plugin_archive(name, version="1.0"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo("META-INF/MANIFEST.MF"),
            f"Manifest-Version: 1.0\nShort-Name: {name}\nLong-Name: {name}\n"
            f"Plugin-Version: {version}\nJenkins-Version: 2.400\n\n",
        )
    return packed.getvalue()


@pytest.fixture
def bridge(jenkins):
    with connect(jenkins) as controller:
        yield controller.bridge


def refusal(bridge, verb, **arguments):
    with pytest.raises(BridgeError) as error:
        bridge.call(verb, **arguments)
    return error.value


def test_properties_of_jenkins_are_converted_set_and_read(jenkins, bridge):
    values = {"numExecutors": "5", "systemMessage": AWKWARD, "mode": "exclusive"}
    wanted = {"numExecutors": 5, "systemMessage": AWKWARD, "mode": "EXCLUSIVE"}
    assert bridge.call("get", target="jenkins", values=values)["declared"] == wanted
    assert jenkins.ui.json()["numExecutors"] != 5
    bridge.call("set", target="jenkins", values=values)
    assert bridge.call("get", target="jenkins", fields=list(values))["values"] == wanted
    assert jenkins.ui.json()["numExecutors"] == 5


def test_every_listed_setting_can_be_read_whole(bridge):
    targets = [f"extension:{one['name']}" for one in bridge.call("list", kind="settings")]
    for target in ["jenkins", *targets]:
        got = bridge.call("get", target=target)
        assert got["values"].keys() == got["fields"].keys(), target


def test_a_descriptor_is_found_by_symbol_and_its_secret_is_compared(jenkins, bridge):
    jenkins.need_plugins("mailer")
    values = {"smtpHost": "mail", "authentication": {"username": "u", "password": "hush"}}
    bridge.call("set", target="extension:mailer", values=values)
    got = bridge.call("get", target="extension:hudson.tasks.Mailer", values=values)
    assert got["values"] == got["declared"]
    assert got["values"]["authentication"]["password"] == bridge.digest("hush")


def test_a_set_with_one_bad_value_sets_nothing(jenkins, bridge):
    for bad in ({"numExecutors": "many"}, {"numExecutors": -1}, {"numExecutor": 1}):
        refusal(bridge, "set", target="jenkins", values={"systemMessage": "new", **bad})
        assert jenkins.ui.json()["description"] != "new"
    known = refusal(bridge, "set", target="jenkins", values={"securityRealm": "none"})
    assert "numExecutors" in known.details["known"]


def test_a_user_is_made_checked_changed_and_deleted(jenkins, bridge):
    jenkins.need_plugins("mailer")
    mail = {"$class": MAIL, "emailAddress": "j@example.org"}
    bridge.call("set_user", id="john", full_name=AWKWARD, password=AWKWARD, properties=[mail])
    assert logs_in(jenkins, "john", AWKWARD.encode())
    user = bridge.call("user", id="JOHN", properties=[MAIL, "no.Such"], passwords=[AWKWARD, "x"])
    assert (user["id"], user["full_name"], user["passwords"]) == ("john", AWKWARD, [True, False])
    assert user["properties"][MAIL]["emailAddress"] == "j@example.org"
    assert user["properties"]["no.Such"] is None
    bridge.call("set_user", id="john", description="new")
    assert bridge.call("user", id="john")["password_digest"] == user["password_digest"]
    for _ in range(2):
        bridge.call("delete_user", id="john")
    assert bridge.call("user", id="john") is None


def test_a_declared_token_is_there_once_until_it_is_replaced_or_revoked(jenkins, bridge):
    for _ in range(2):
        bridge.call("set_user", id="bot", password="x", tokens={"ci": ONE})
    assert bridge.call("user", id="bot", tokens=[ONE, TWO])["tokens"] == [["ci"], []]
    assert logs_in(jenkins, "bot", ONE)
    bridge.call("set_user", id="bot", tokens={"ci": TWO})
    assert (logs_in(jenkins, "bot", ONE), logs_in(jenkins, "bot", TWO)) == (False, True)
    bridge.call("set_user", id="bot", tokens={"ci": None})
    assert bridge.call("user", id="bot")["token_names"] == []


@pytest.mark.parametrize(
    "bad",
    [
        {"password": "é" * 37},
        {"password_hash": "#jbcrypt:$2y$10$" + "a" * 53},
        {"tokens": {"a": "1"}},
    ],
)
def test_a_user_with_one_bad_value_is_not_half_made(bridge, bad):
    assert refusal(bridge, "set_user", id="john", full_name="John", **bad).kind == "bad_value"
    assert bridge.call("user", id="john") is None


@pytest.mark.parametrize(
    ("change", "secret", "reason"),
    [({"realm": "none"}, "token", "permission"), ({"realm": "local"}, "wrong", "login")],
)
def test_a_change_that_locks_the_login_out_is_put_back(jenkins, bridge, change, secret, reason):
    before = bridge.call("read", target="realm")
    login = {"username": jenkins.username, "secret": getattr(jenkins, secret, secret)}
    error = refusal(bridge, "secure", login=login, **change)
    assert (error.kind, error.details["reason"]) == ("locked_out", reason)
    assert bridge.call("read", target="realm") == before
    assert logs_in(jenkins, jenkins.username, jenkins.password)
    if jenkins.real:
        stored = jenkins.groovy("print new File(Jenkins.get().rootDir, 'config.xml').text")
        assert "HudsonPrivateSecurityRealm" in stored


def test_realm_and_authorization_switch_together(jenkins, bridge):
    login = {"username": jenkins.username, "secret": jenkins.token}
    answer = bridge.call("secure", realm="none", authorization="unsecured", login=login)
    assert answer == {"user": "anonymous", "unreachable": None}
    assert jenkins.client().json()["useSecurity"] is False


def test_a_plugin_is_checked_installed_loaded_disabled_and_removed(jenkins, bridge):
    name = "contract-bridge"
    archive = plugin_archive(name, "1.2")
    given = {"data": base64.b64encode(archive).decode()}
    checksum = hashlib.sha256(archive).hexdigest()
    assert (
        refusal(bridge, "install_plugin", name=name, sha256="0" * 64, **given).kind == "bad_value"
    )
    assert refusal(bridge, "install_plugin", name="other", **given).kind == "bad_value"
    assert bridge.call("install_plugin", name=name, inspect=True, **given)["sha256"] == checksum
    assert name not in bridge.call("plugins")["archives"]

    assert bridge.call("install_plugin", name=name, sha256=checksum, **given)["version"] == "1.2"
    if not jenkins.has_plugin(name):
        assert bridge.call("load_plugins", names=[name]) == {"restart_required": False}
    assert jenkins.has_plugin(name)
    assert bridge.call("load_plugins", names=[name]) == {"restart_required": True}
    bridge.call("set_plugin", name=name, state="disabled")
    on_disk = bridge.call("plugins", checksums=[name])["archives"][name]
    assert (on_disk["version"], on_disk["enabled"], on_disk["sha256"]) == ("1.2", False, checksum)
    bridge.call("set_plugin", name=name, state="absent")
    assert name not in bridge.call("plugins")["archives"]


@pytest.fixture
def run(jenkins, bridge):
    if not jenkins.real:
        pytest.skip("the sandbox runs no Groovy")
    return lambda script, **more: bridge.call("run", script=script, **more)


@pytest.mark.parametrize("timeout", [None, 30])
def test_groovy_gets_its_args_as_data(jenkins, run, timeout):
    script = (
        "println args.text; [n: args.n + 1, me: Jenkins.authentication2.name, f: new File('f')]"
    )
    assert run(script, args={"text": AWKWARD, "n": 1}, timeout=timeout) == {
        "output": AWKWARD + "\n",
        "result": {"n": 2, "me": jenkins.username, "f": "f"},
        "error": None,
        "timed_out": False,
    }


def test_groovy_that_fails_is_told_from_groovy_that_only_says_so(run):
    failed = run("println 'before'\nthrow new IllegalStateException('boom')")
    assert (failed["output"], failed["error"]) == (
        "before\n",
        "java.lang.IllegalStateException: boom (line 2)",
    )
    assert "unexpected token" in run("def (")["error"]
    assert run("println 'jenkins-cm>>>\\njava.lang.Exception: no'")["error"] is None
    assert run("while (true) {}", timeout=0.5)["timed_out"] is True


def test_a_name_is_checked_by_the_naming_strategy(bridge):
    strategy = {"pattern": {"namePattern": "ci-.*"}}
    bridge.call("set", target="jenkins", values={"projectNamingStrategy": strategy})
    asked = [Call("check_name", target="jenkins", folder="", name=name) for name in ("ci-a", "a")]
    assert [bool(answer.value()) for answer in bridge.batch(asked)] == [False, True]


def test_a_reload_keeps_what_is_saved(jenkins, bridge):
    jenkins.ui.create("app", project("saved"))
    bridge.call("reload", target="item:app")
    assert jenkins.ui.json("/job/app")["description"] == "saved"


def test_a_plugin_that_no_site_offers_is_null(bridge):
    bridge.call("set", target="jenkins", values={"updateCenter": {"sites": []}})
    assert bridge.call("update_center", names=["nowhere"]) == {"nowhere": None}
    assert bridge.call("releases", name="nowhere", run="1") == []
