from typing import ClassVar

import pytest
from lxml import etree

from tests.contract.lifecycle import Lifecycle
from tests.workspace import Workspace, changes_of

HOST_KEY = "AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43
AGENT = """\
<slave>
  <name>named otherwise</name>
  <remoteFS>/srv/agent</remoteFS>
  <numExecutors>2</numExecutors>
  <mode>NORMAL</mode>
  <launcher class="hudson.slaves.JNLPLauncher"/>
  <label>linux docker</label>
</slave>
"""


def config(jenkins):
    reply = jenkins.ui.get("/computer/one/config.xml")
    return etree.fromstring(reply.content) if reply.status_code == 200 else None


def edit(jenkins, old, new):
    xml = jenkins.ui.text("/computer/one/config.xml")
    assert old in xml
    jenkins.ui.do("/computer/one/config.xml", xml.replace(old, new))


class NodeLifecycle(Lifecycle):
    ref = "node:one"
    absent = "- {node: one, ensure: absent}"

    def observe(self, jenkins):
        if (root := config(jenkins)) is None:
            return None
        return [(each.tag, each.get("class"), (each.text or "").strip()) for each in root.iter()]


class TestInboundNode(NodeLifecycle):
    pulled = None
    declared = """
        - node: one
          description: Für <alle>
          remote_directory: /srv/agent
          labels: [docker, linux]
          executors: 4
          mode: exclusive
          websocket: true
          environment: {PATH+GO: /opt/go/bin, lang: C.UTF-8, EMPTY: "", API_TOKEN: open-sesame}
          idle_delay: 10
    """
    secrets = ("open-sesame",)
    drifted_paths = (
        "executors",
        "labels",
        "environment/lang",
        "environment/API_TOKEN",
        "idle_delay",
    )

    def drift(self, jenkins):
        edit(jenkins, "<numExecutors>4", "<numExecutors>1")
        edit(jenkins, "docker linux", "linux")
        edit(jenkins, "C.UTF-8", "POSIX")
        edit(jenkins, "open-sesame", "open-sesame-2")
        edit(jenkins, "<idleDelay>10", "<idleDelay>5")


class TestSshNode(NodeLifecycle):
    plugins = ("ssh-slaves",)
    prerequisites = (
        "- {credentials: agent, kind: username_password, username: a, password: b-b-b-b}"
    )
    declared = f"""
        - node: one
          remote_directory: /srv/agent
          host: 127.0.0.1
          port: 18159
          credentials_id: agent
          host_key: ssh-ed25519 {HOST_KEY} root@one
          jvm_options: -Xmx1g
          retention: demand
    """
    drifted_paths = ("host_key", "jvm_options")
    pulled = (
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{'A' * 43} root@one => unchecked",
        "Xmx1g => Xmx2g",
    )

    def drift(self, jenkins):
        edit(jenkins, "ManuallyProvidedKey", "NonVerifyingKey")
        edit(jenkins, "-Xmx1g", "-Xmx2g")


class TestNodeByXml(NodeLifecycle):
    files: ClassVar = {"agent.xml": AGENT}
    declared = "- {node: one, config_file: agent.xml}"
    drifted_paths = ("numExecutors",)
    pulled = ("2 => 1",)

    def drift(self, jenkins):
        edit(jenkins, "<numExecutors>2", "<numExecutors>1")


@pytest.fixture
def workspace(jenkins, tmp_path):
    workspace = Workspace(tmp_path, jenkins)
    workspace.write("agent.xml", AGENT)
    workspace.declare("- {node: one, config_file: agent.xml}")
    workspace.converge()
    return workspace


@pytest.mark.parametrize("attributes", ["labels: docker linux", "config_file: agent.xml"])
def test_the_order_of_labels_is_no_drift(jenkins, workspace, attributes):
    edit(jenkins, "linux docker", "docker  linux")
    workspace.declare(f"- {{node: one, {attributes}}}")
    workspace.assert_quiet()


@pytest.mark.parametrize("attributes", ["executors: 3", "config_file: agent.xml"])
def test_a_node_that_someone_took_offline_stays_offline(jenkins, workspace, attributes):
    jenkins.ui.do("/computer/one/toggleOffline?offlineMessage=disk")
    workspace.assert_quiet()
    workspace.write("agent.xml", AGENT.replace(">2<", ">3<"))
    workspace.declare(f"- {{node: one, {attributes}}}")
    assert workspace.converge().changed == ["node:one"]
    found = jenkins.ui.json("/computer/one")
    assert (found["numExecutors"], found["temporarilyOffline"]) == (3, True)
    assert found["offlineCauseReason"] == "disk"
    workspace.assert_quiet()


def test_attributes_left_out_keep_their_live_values(jenkins, workspace):
    workspace.declare("- {node: one, environment: {A: '1', B: '2'}, tunnel: 'proxy:50000'}")
    workspace.converge()
    workspace.declare("- {node: one, description: new, environment: {A: null, C: '3'}}")
    changes = workspace.converge()["node:one"]["changes"]
    assert sorted(change["path"] for change in changes) == [
        "description",
        "environment/B",
        "environment/C",
    ]
    root = config(jenkins)
    kept = [root.findtext(path) for path in ("numExecutors", "label", "launcher/tunnel")]
    assert kept == ["2", "linux docker", "proxy:50000"]
    assert root.xpath(".//tree-map/string/text()") == ["A", "1", "C", "3"]


def test_empty_values_clear_labels_and_environment(jenkins, workspace):
    workspace.declare("- {node: one, environment: {A: b}}")
    workspace.converge()
    workspace.declare("- {node: one, environment: {}, labels: []}")
    workspace.converge()
    workspace.assert_quiet()
    root = config(jenkins)
    assert (root.findtext("label"), len(root.find("nodeProperties"))) == ("", 0)


def test_a_new_ssh_launcher_checks_host_keys(jenkins, workspace):
    jenkins.need_plugins("ssh-slaves")
    workspace.declare("- {node: one, host: 127.0.0.1, port: 18159, retention: demand}")
    workspace.converge()
    workspace.assert_quiet()
    assert "KnownHostsFile" in config(jenkins).find("launcher/sshHostKeyVerificationStrategy").get(
        "class"
    )


def test_a_plan_says_what_a_new_node_lacks(workspace):
    workspace.declare("- node: two", "- {node: three, remote_directory: /a, launcher: ssh}")
    run = workspace.plan()
    assert "remote_directory" in run["node:two"]["message"]
    assert "`host`" in run["node:three"]["message"]


def test_a_launcher_of_a_missing_plugin_fails_by_name_and_changes_nothing(jenkins, workspace):
    workspace.write("agent.xml", AGENT.replace("hudson.slaves.JNLP", "org.example.Pigeon"))
    assert "org.example.PigeonLauncher" in workspace.apply()["node:one"]["message"]
    assert config(jenkins).find("launcher").get("class") == "hudson.slaves.JNLPLauncher"


def test_nodes_need_no_administer(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    token = jenkins.add_login("ops", ["Overall/Read", "Agent/Create", "Agent/Configure"])
    workspace.env |= {"JENKINS_USER_ID": "ops", "JENKINS_API_TOKEN": token}
    workspace.forget_state()
    workspace.assert_quiet()
    workspace.declare("- {node: one, executors: 5}", "- {node: two, remote_directory: /a}")
    assert workspace.converge().changed == ["node:one", "node:two"]
    workspace.assert_quiet()
    workspace.declare("- {node: two, ensure: absent}")
    assert "Agent/Delete" in workspace.apply()["node:two"]["message"]


class TestOfflineNode(NodeLifecycle):
    declared = """
    - node: one
      remote_directory: /srv/agent
      offline: true
      offline_reason: "New disks: <Zoë> & co"
    """
    drifted_paths = ("offline", "offline_reason")
    pulled = ('true\n  offline_reason: "New disks: <Zoë> & co" => false',)

    def drift(self, jenkins):
        if not jenkins.ui.json("/computer/one")["temporarilyOffline"]:
            jenkins.ui.do("/computer/one/toggleOffline")  # An older one, after a restart.
        jenkins.ui.do("/computer/one/toggleOffline")

    def observe(self, jenkins):
        root = config(jenkins)
        return None if root is None else "".join(root.itertext()).count("New disks: <Zoë>") > 0


def test_an_agent_goes_offline_and_back_with_no_other_permission(jenkins, workspace):
    entry = "- {node: one, config: '<slave><remoteFS>/a</remoteFS></slave>', offline: %s}"
    workspace.settle(entry % "false")
    rights = ("Configure", "Connect", "Disconnect")
    workspace.log_in("ops", ["Overall/Read", *(f"Agent/{right}" for right in rights)])
    for offline in (True, False):
        assert changes_of(workspace.settle(entry % offline)["node:one"]) == {
            "offline": (not offline, offline)
        }
        assert jenkins.ui.json("/computer/one")["temporarilyOffline"] is offline


def test_an_inbound_agents_secret_is_a_secret_fact(jenkins, workspace):
    workspace.declare("""
    - {node: two, remote_directory: /srv/agent, secret_fact: key}
    - {file: agent.env, content: !template "SECRET_IS {{ key }}"}
    """)
    assert workspace.plan().changed == ["node:two", "file:agent.env"]
    workspace.converge()
    secret = workspace.read("agent.env").removeprefix("SECRET_IS ")
    assert f"<argument>{secret}</argument>" in jenkins.ui.text("/computer/two/jenkins-agent.jnlp")
    workspace.assert_quiet()
    workspace.write("agent.env", "edited")
    assert workspace.converge().changed == ["file:agent.env"]
    workspace.assert_never_shown(secret, "SECRET_IS")
