import pytest

from jenkins_cm.controller import BridgeError, Call, UnknownClass
from jenkins_cm.controller import bridge as bridge_module
from tests.contract.connected import FOLDER, connect, project, with_password

REALM = "hudson.security.SecurityRealm"
LOCAL = "hudson.security.HudsonPrivateSecurityRealm"
CREDENTIALS = "com.cloudbees.plugins.credentials.Credentials"
PROVIDER = "extension:com.cloudbees.plugins.credentials.SystemCredentialsProvider"
PASSWORD = "com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl"
FILE = "org.jenkinsci.plugins.plaincredentials.impl.FileCredentialsImpl"
AWKWARD = "'\"${1+1}\\ a+b=c&d;%41 é\U0001f600"


@pytest.fixture
def bridge(jenkins):
    with connect(jenkins) as controller:
        yield controller.bridge


def login(password):
    return {"$class": PASSWORD, "scope": "global", "id": "a", "username": "u", "password": password}


def test_each_call_of_a_request_has_its_own_outcome(bridge):
    first, second, third = bridge.batch(
        [Call("get", target="item:gone"), Call("read", target="realm"), Call("no_such_verb")]
    )
    assert (first.error["kind"], third.error["kind"]) == ("not_found", "failed")
    assert (second.value()["class"], second.value()["symbol"]) == (LOCAL, "local")


@pytest.mark.parametrize("kind", ["item", "view", "node"])
def test_what_is_not_there_is_read_as_none(bridge, kind):
    assert bridge.call("read", target=f"{kind}:gone") is None


def test_nodes_and_users_are_listed_and_views_and_nodes_are_read(jenkins, bridge):
    jenkins.ui.create("F", FOLDER)
    jenkins.ui.do("/job/F/createView?name=V", "<hudson.model.ListView/>")
    node = "<slave><name>n</name><remoteFS>/srv</remoteFS><numExecutors>1</numExecutors></slave>"
    with connect(jenkins) as controller:
        controller.rest.create_node("n", node)
    assert [one["name"] for one in bridge.call("list", kind="nodes")] == ["n"]
    for _ in range(2):
        assert [one["name"] for one in bridge.call("list", kind="users")] == [jenkins.username]
    view = bridge.call("read", target="view:F/V")["xml"]
    assert view.startswith("<hudson.model.ListView>")
    assert "<owner" not in view
    assert "<remoteFS>/srv</remoteFS>" in bridge.call("read", target="node:n")["xml"]


def test_permissions_and_settings_are_listed(bridge):
    names = {one["name"]: one["id"] for one in bridge.call("list", kind="permissions")}
    assert names["Overall/Administer"] == "hudson.model.Hudson.Administer"
    assert names["Job/Build"] == "hudson.model.Item.Build"
    assert names["Agent/Connect"] == "hudson.model.Computer.Connect"
    assert "location" in [one["symbol"] for one in bridge.call("list", kind="settings")]


def test_items_come_by_name_in_any_letter_case_with_secrets_as_digests(jenkins, bridge):
    jenkins.ui.create("F", FOLDER)
    jenkins.ui.create("F/app", with_password("hush é"))
    found = dict(bridge.items(["f/APP", "gone", "F"]))
    app, folder = found["f/APP"], found["F"]
    assert (app.name, app.folder, app.disabled, found["gone"]) == ("F/app", False, False, None)
    assert (folder.folder, folder.disabled) == (True, None)
    assert f"<defaultValue>{bridge.digest('hush é')}<" in app.xml
    assert bridge.digest(app.xml) == f"{{hmac:{app.digest}}}"


def test_only_xml_that_moved_is_sent_to_a_caller_with_receipts(jenkins, bridge):
    for name in "ab":
        jenkins.ui.create(name, with_password("one"))
    key = b"k" * 32
    known = {name: item.digest for name, item in bridge.items("ab", key=key)}
    jenkins.ui.update("a", with_password("one"))
    jenkins.ui.update("b", with_password("two"))
    later = dict(connect(jenkins).bridge.items("ab", known=known, key=key))
    assert later["a"].xml is None
    assert bridge.digest("two", key) in later["b"].xml


def test_reads_are_paged_by_count_and_by_size(jenkins, bridge, monkeypatch):
    names = ["F", "F/a", "F/b", "c", "d"]
    for name in names:
        jenkins.ui.create(name, FOLDER if name == "F" else project(name))
    assert bridge.call("items", names=names, max_chars=1)["more"] is True
    monkeypatch.setattr(bridge_module, "PAGE_ITEMS", 2)
    listed = [(item.name, item.description, item.xml) for item in bridge.all_items()]
    assert listed == [(name, None if name == "F" else name, None) for name in names]
    monkeypatch.setattr(bridge_module, "PAGE_CHARS", 1)
    assert [item.name for _, item in bridge.items(names)] == names


def test_a_round_trip_fills_defaults_drops_the_unknown_and_makes_nothing(jenkins, bridge):
    declared = with_password("hush").replace("<properties>", "<properties><org.example.Gone/>")
    xml = bridge.call("round_trip", kind="item", xml=declared)["xml"]
    assert "<keepDependencies>false<" in xml
    assert bridge.digest("hush") in xml
    assert "Gone" not in xml
    assert jenkins.ui.json(tree="jobs[name]")["jobs"] == []
    with pytest.raises(UnknownClass, match=r"org\.example\.Gone"):
        bridge.call("round_trip", kind="item", xml="<org.example.Gone/>")


def test_a_payload_far_past_jettys_default_form_limit_arrives_whole(bridge):
    text = "a+b=c %41 é" * 40_000
    assert text in bridge.call("round_trip", kind="item", xml=project(text))["xml"]


@pytest.mark.parametrize("secured", [True, False])
def test_a_round_trip_leaves_no_script_to_approve_and_approves_none(jenkins, bridge, secured):
    jenkins.need_plugins("workflow-cps")
    if not jenkins.real:
        pytest.skip("the sandbox has no script approval")
    if not secured:
        jenkins.make_open()
    traces = """
        def approval = org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval.get()
        println([approval.pendingScripts.size(), approval.approvedScriptHashes,
                 approval.configFile.file.lastModified(),
                 ExtensionList.lookupSingleton(hudson.diagnosis.OldDataMonitor).@data.size()])"""
    pipeline = (
        "<flow-definition><definition class='org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition'>"
        f"<script>echo '{id(bridge)}'</script><sandbox>false</sandbox></definition>"
        "<gone/></flow-definition>"
    )
    before = jenkins.groovy(traces)
    bridge.call("round_trip", kind="item", xml=pipeline)
    assert jenkins.groovy(traces) == before
    jenkins.ui.create("saved", pipeline)
    assert jenkins.groovy(traces) != before


def test_an_object_is_built_alike_by_name_by_position_and_from_xml(bridge):
    built = [
        bridge.call("build", base=REALM, object=value)
        for value in (
            {"$class": "local", "allowsSignup": "true"},
            {"$class": LOCAL, "$args": [True, "false", None]},
            {"local": {"allowsSignup": True}},
            {"$xml": f"<securityRealm class='{LOCAL}'><disableSignup>false</disableSignup>"
             "</securityRealm>"},
        )
    ]  # fmt: skip
    assert built[0]["arguments"]["allowsSignup"] is True
    assert built == [built[0]] * 4


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ({"$class": "lcoal"}, "unknown_class", "did you mean 'local'"),
        ({"$class": "local", "allowSignup": True}, "unknown_field", "known: allowsSignup, "),
        ({"$class": "local", "allowsSignup": "hush"}, "bad_value", "'allowsSignup' must be true"),
        ({"$class": "local", "$args": ["hush"] * 9}, "bad_value", "9"),
    ],
)
def test_a_wrong_argument_is_explained_and_not_quoted(bridge, value, kind, expected):
    with pytest.raises(BridgeError, match=expected) as error:
        bridge.call("build", base=REALM, object=value)
    assert error.value.kind == kind
    assert "hush" not in str(error.value)


def test_a_class_describes_its_parameters(jenkins, bridge):
    jenkins.need_plugins("credentials")
    described = bridge.call("describe", **{"class": "usernamePassword", "base": CREDENTIALS})
    required = [one["name"] for one in described["parameters"] if one["required"]]
    assert required == ["scope", "id", "description", "username", "password"]
    assert [one["name"] for one in described["parameters"] if one["secret"]] == ["password"]


def test_sealed_credentials_are_stored_and_then_compared_by_digest(jenkins, bridge):
    jenkins.need_plugins("plain-credentials")
    data = {"$class": FILE, "id": "f", "fileName": "f", "secretBytes": {"$base64": "AP8BAg=="}}
    for value in (login(AWKWARD), data):
        built = bridge.call("build", base=CREDENTIALS, object=value, sealed=True)
        jenkins.ui.do("/credentials/store/system/domain/_/createCredentials", built["sealed_xml"])
    stored = bridge.call("read", target=PROVIDER)["xml"]
    assert bridge.digest(AWKWARD) in stored
    assert bridge.digest(b"\x00\xff\x01\x02") in stored
    domains = bridge.call("get", target=PROVIDER, fields=["domainCredentials"])["values"]
    first, second = domains["domainCredentials"][0]["credentials"]
    assert (first["scope"], first["password"]) == ("GLOBAL", bridge.digest(AWKWARD))
    assert second["secretBytes"] == bridge.digest(b"\x00\xff\x01\x02")

    kept = login(bridge.digest(AWKWARD))
    again = bridge.call("build", base=CREDENTIALS, object=kept, secrets_from=PROVIDER)
    assert again["arguments"] == first
    with pytest.raises(BridgeError) as error:
        bridge.call("build", base=CREDENTIALS, object=kept)
    assert error.value.kind == "bad_value"


def test_no_job_dsl_script_renders_to_nothing(jenkins):
    jenkins.provide("job-dsl")
    with connect(jenkins) as controller:
        answer = controller.bridge.call("job_dsl", scripts=[], sandbox=True, timeout=60)
    assert (answer["items"], answer["views"], answer["fault"]) == ([], [], None)


def test_a_sealed_answer_comes_back_with_its_secrets_as_ciphertext(jenkins, bridge):
    jenkins.ui.create("app", with_password("sesame"))
    sealed = bridge.seal(Call("read", target="item:app"))
    assert "project" not in sealed
    jenkins.ui.delete("app")
    xml = bridge.unseal(sealed)["xml"]
    assert "sesame" not in xml and "{hmac:" not in xml
    assert bridge.digest("sesame") in bridge.call("round_trip", kind="item", xml=xml)["xml"]


def test_only_a_read_is_sealed_and_only_a_backup_is_opened(jenkins, bridge):
    with pytest.raises(BridgeError, match="only a read"):
        bridge.seal(Call("delete_user", id="admin"))
    made = bridge.call("build", object=login("sesame"), base=CREDENTIALS, sealed=True)
    password = made["sealed_xml"].partition("<password>")[2].partition("<")[0]
    with pytest.raises(BridgeError, match="does not have the key"):
        bridge.unseal(password)


def test_a_variable_that_no_secret_source_has_is_null(bridge):
    assert bridge.call("variables", names=["NO_SUCH_VARIABLE"]) == {"NO_SUCH_VARIABLE": None}
