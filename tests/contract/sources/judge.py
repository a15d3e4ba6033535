"""The Configuration as Code plugin on a real controller, as the judge of what a file means."""

import copy
import json
import re
from pathlib import Path

import pytest
import yaml

from jenkins_cm.sources.casc.variables import NOT_FROM_HERE
from tests.contract.target import KEEPING, Ui

SCRIPT = Path(__file__).with_name("judge.groovy").read_text()
_VARIABLE = re.compile(r"(?<!\^)\$\{([\w./-]+)\}")
_FILE = re.compile(r"\$\{(read)?file(base64)?:(\$\{[^}]*\}|[^}])*\}", re.IGNORECASE)
_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Refused(Exception):
    pass


class Judge:
    def __init__(self, jenkins):
        if not (jenkins.real and jenkins.has_plugin("configuration-as-code")):
            pytest.skip("needs a real controller with Configuration as Code")
        self.jenkins, self.ui = jenkins, jenkins.ui
        if self._do("isolated") != "true":
            pytest.skip("the files name real hosts, and this controller has a network")

    def restore(self, **fields):
        """The settings that the baseline leaves as they are. Call it after a test."""
        assert self._do("restore", **fields) == ""

    def _do(self, action, **fields):
        data = {"script": KEEPING, "text": SCRIPT, "action": action, **fields}
        return self.ui.do("/scriptText", data=data).text

    def start_anew(self, *, anonymous=False):
        """`anonymous`: with all allowed to all, so that no realm can lock the tests out."""
        self.restore()
        self.jenkins.reset()
        self.ui = self.jenkins.ui
        if anonymous:
            self.restore(open="yes")
            self.ui = Ui(self.jenkins.url, None)

    def apply(self, text, root="", given=None):
        """Gives its export afterwards."""
        answer = self._do(
            "apply", yaml=text, root=root, variables=json.dumps(given or variables(text))
        )
        if not answer.startswith("{"):
            raise Refused(answer[:300])
        return _steady(json.loads(answer))

    def export(self, root="", *, reloaded=False):
        return _steady(json.loads(self._do("reload" if reloaded else "export", root=root)))

    def files(self):
        """Each file of its home with its time, its users, and its settings in memory."""
        return self._do("files").splitlines()


def _steady(value):
    """Less made-up ids, and labels that exist only since something has asked for them."""
    if isinstance(value, dict):
        if "labelAtoms" in value:
            value["labelAtoms"] = [atom for atom in value["labelAtoms"] if atom.get("properties")]
        if "domainCredentials" in value:  # In the order of a hash, and always with the global one.
            groups = (group for group in value["domainCredentials"] if group.get("credentials"))
            value["domainCredentials"] = sorted(groups, key=lambda group: str(group.get("domain")))
        if "permissions" in value:
            value.pop("description", None)  # Of a role, which Jenkins does not save.
        if value.get("scope") == "GLOBAL":
            del value["scope"]  # None is the same.
        if value.get("adminAddress", "").endswith("<nobody@nowhere>"):
            del value["adminAddress"]  # None, in any language.
        return {key: _steady(item) for key, item in value.items() if item not in ("", [], {})}
    return list(map(_steady, value)) if isinstance(value, list) else _UUID.sub("", value or "")


def lines(value, path=""):
    """An export in a form whose differences are easy to read."""
    if isinstance(value, str):
        return {f"{path}: {value}"}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {path}.union(*(lines(item, f"{path}/{key}") for key, item in parts))


def variables(text):
    """A value for each that has no default."""

    def value(name):
        if "PROTO" in name:
            return "http"
        if re.search("url|endpoint", name, re.IGNORECASE):
            return "http://127.0.0.1:9/x"
        return "2" if re.search("port|executors|num", name, re.IGNORECASE) else f"is{len(name)}long"

    return {name: value(name) for name in _VARIABLE.findall(text)}


def documents(path):
    """The root node of a JCasC file. A file on another machine becomes a variable."""
    text = _FILE.sub("${FILE_TEXT}", path.read_text())
    ours = "|".join([*NOT_FROM_HERE, "JENKINS_URL"])
    root = yaml.compose(re.sub(rf"(?<!\^)\$\{{({ours})\b", r"${THEIR_\1", text))
    scripts = child(root, "controller", "JCasC", "configScripts") or child(
        root, "master", "JCasC", "configScripts"
    )
    return [yaml.compose(text.value) for _, text in scripts.value] if scripts else [root]


def child(node, *keys):
    for key in keys:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def sections(root):
    """Each second-level section as a document of its own."""
    for first, inner in root.value if isinstance(root, yaml.MappingNode) else ():
        if isinstance(inner, yaml.MappingNode) and not first.value.startswith(("x-", "config")):
            for pair in inner.value:
                alone = yaml.MappingNode(root.tag, [(first, yaml.MappingNode(root.tag, [pair]))])
                yield first.value, pair[0].value, copy.deepcopy(alone)


def scalars(node, key=""):
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from scalars(value, name.value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from scalars(item, key)
    elif node.value:
        yield key, node


def edits(document):
    """For each value: its key, and the file with that one value changed."""
    for key, node in scalars(document):
        old = node.value
        others = {"true": "false", "false": "true", "normal": "EXCLUSIVE", "exclusive": "NORMAL"}
        others |= {"global": "SYSTEM", "system": "GLOBAL"}
        node.value = others.get(old.lower()) or (str(int(old) + 1) if old.isdigit() else f"{old}x")
        yield key, yaml.serialize(document)
        node.value = old
