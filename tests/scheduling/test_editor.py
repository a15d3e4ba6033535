"""The schema and the tags, in the language server that most editors use for YAML."""

import json
import re
import subprocess
import threading
from itertools import count

import pytest

from jenkins_cm.manifest import json_schema
from jenkins_cm.resources.registry import resource_type, type_names
from tests.installing import installed
from tests.support import EXAMPLES
from tests.tools import tool

MANIFESTS = [
    path
    for path in EXAMPLES.glob("*/**/*.yaml")
    if re.search("^resources:", path.read_text(), re.M)
]


class Editor:
    def __init__(self, server, settings):
        self._server, self._settings, self._numbers = server, settings, count(1)
        self.ask("initialize", capabilities={"workspace": {"configuration": True}}, rootUri=None)
        self._send(method="initialized", params={})
        self._until(lambda message: message.get("method") == "workspace/configuration")
        # The settings are in force only a moment after they are handed over.
        assert any(self.complaints("nonsense: 1") for _ in range(50))

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _until(self, wanted):
        while True:
            length = int(self._server.stdout.readline().partition(b":")[2])
            message = json.loads(self._server.stdout.read(length + 2))
            if "id" in message and "method" in message:
                items = message.get("params", {}).get("items", [])
                found = [self._settings if each["section"] == "yaml" else {} for each in items]
                self._send(id=message["id"], result=found)
            if wanted(message):
                return message

    def ask(self, method, **params):
        number = f"ours-{next(self._numbers)}"
        self._send(id=number, method=method, params=params)
        return self._until(lambda message: message.get("id") == number)["result"]

    def _open(self, text, uri=None):
        uri = uri or f"file:///project/{next(self._numbers)}/jenkins.yaml"
        document = {"uri": uri, "languageId": "yaml", "version": 1, "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": document})
        return uri

    def complaints(self, text, uri=None):
        uri = self._open(text, uri)
        told = self._until(lambda message: message.get("params", {}).get("uri") == uri)
        found = told["params"]["diagnostics"]
        return [f"{each['range']['start']['line'] + 1}: {each['message']}" for each in found]

    def offers(self, text):
        """With the cursor at the end."""
        lines = text.split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        document = {"uri": self._open(text)}
        answer = self.ask("textDocument/completion", textDocument=document, position=position)
        return {item["label"].strip() for item in answer["items"]}


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    command = [tool("yaml-language-server"), "--stdio"]
    schema = tmp_path_factory.mktemp("editor") / "schema.json"
    with installed(EXAMPLES / "custom-type", schema.parent):
        schema.write_text(json.dumps(json_schema.manifest_schema()))
    settings = {
        "validate": True,
        "completion": True,
        "schemaStore": {"enable": False},
        "kubernetesCRDStore": {"enable": False},
        "schemas": {schema.as_uri(): "jenkins.yaml"},
        "customTags": json_schema.editor_tags()["yaml.customTags"],
    }
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        watchdog = threading.Timer(300, server.kill)
        watchdog.start()
        try:
            yield Editor(server, settings)
        finally:
            watchdog.cancel()
            server.kill()


def test_no_example_draws_a_complaint(editor):
    texts = {str(path.relative_to(EXAMPLES)): path.read_text() for path in MANIFESTS}
    texts |= {n: f"resources:\n{text}" for n in type_names() if (text := resource_type(n).example)}
    assert len(texts) > 20
    assert {name: found for name, text in texts.items() if (found := editor.complaints(text))} == {}


def test_a_tag_is_accepted_wherever_a_value_may_stand(editor):
    text = """
controller: {token: !command [pass, show, jenkins], verify: !env VERIFY}
include: !env [MORE, more.yaml]
resources:
  - num_executors: !template "{{ executors }}"
  - job: a
    enable: !env [ENABLED, true]
    ensure: !env [WANTED, present]
    config: !join [!file head.xml, !base64 x, !md5 [a, !sha256 b]]
    ignore: !fact parts
  - exec: b
    env: !secret {KEY: !secret [!env KEY]}
"""
    assert editor.complaints(text) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("resources:\n- job: a\n  confg_file: a.xml", "3: Property confg_file is not allowed"),
        ("resources:\n- user: a\n  password: !evn X", "3: Unresolved tag"),
        ("resourcse: []", "1: Property resourcse is not allowed"),
    ],
)
def test_a_slip_is_pointed_out(editor, text, words):
    (complaint,) = editor.complaints(text)
    assert complaint.startswith(words)


def test_a_manifest_may_name_the_schema_in_its_first_line(editor, local):
    local.write("jenkins-cm.schema.json", local.cli("schema").stdout)
    text = "# yaml-language-server: $schema=jenkins-cm.schema.json\nresourcse: []"
    (complaint,) = editor.complaints(text, (local.root / "other.yaml").as_uri())
    assert "resourcse is not allowed" in complaint


def test_types_keys_values_and_tags_are_offered(editor):
    assert {"resources", "controller"} <= editor.offers("")
    assert {"job", "user", "security_realm"} <= editor.offers("resources:\n  - ")
    keys = editor.offers("resources:\n  - user: johndoe\n    ")
    assert {"full_name", "require"} <= keys and "config_file" not in keys
    assert {"present", "absent"} <= editor.offers("resources:\n  - job: a\n    ensure: ")
    assert {"!env", "!file"} <= editor.offers("resources:\n  - user: a\n    password: ")
