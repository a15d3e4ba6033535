"""The manifest's text: tidy, and read back exactly by the product's own loader."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jenkins_cm.export.names import Paths, Variable, Variables
from jenkins_cm.export.text import manifest_text, template_text
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.yaml_reader import read_yaml
from jenkins_cm.scalars import TruthWord, typed

AWKWARD = st.sampled_from(
    [*"\n\n\n\t\r  #:-|>'\"!&*{[%@`\\\x1b\x85\xa0\u2028\ufeffé😀", "---", "...", "<<", "a", "1"]
)
WORDS = st.sampled_from(["null", "~", "no", "On", "true", "007", "1.10", "12", "1.5", "", "<<"])
TEXT = st.lists(AWKWARD).map("".join) | WORDS | st.text()
VALUES = st.recursive(
    TEXT | st.booleans() | st.integers(-999, 10**9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def exactly(value):
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exactly(item) for item in value]
    return isinstance(value, TruthWord), isinstance(value, bool), value


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("text") / "jenkins.yaml"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(value=VALUES)
@example(value="one\n\n")
@example(value="  indented\nline")
@example(value="a \n\tb\n   \n# c\n---\nd\n")
def test_any_value_reads_back_exactly(path, value):
    entries = [{"setting": "a", "values": value}, {"setting": "b"}]
    path.write_bytes(manifest_text({"setting": entries}).encode())
    problems = []
    found = typed(read_yaml(Disk(), path, problems))
    assert (exactly(found), problems) == (exactly({"resources": entries}), [])


def test_a_manifest_has_sections_blocks_and_short_lists():
    sections = {
        "plugin": [{"plugin": "git", "version": "5.10"}, {"plugin": "mailer", "version": "534.v1"}],
        "user": [],
        "node": [
            {"node": "a", "labels": ["linux", "x86"], "description": "one \n\ttwo\n"},
            {"node": "b", "secret": Variable("NODE_B")},
        ],
    }
    assert manifest_text(sections).partition("resources:\n")[2] == (
        "  # Plugins\n"
        "  - plugin: git\n    version: '5.10'\n"
        "  - plugin: mailer\n    version: 534.v1\n"
        "\n  # Nodes\n"
        "  - node: a\n    labels: [linux, x86]\n    description: |\n      one \n      \ttwo\n"
        "\n  - node: b\n    secret: !env [NODE_B, null]\n"
    )


def test_the_template_sets_no_variable_to_nothing():
    lines = template_text({"user:a\nb": [Variable("USER_A_PASSWORD")]}).splitlines()
    assert "# USER_A_PASSWORD=" in lines
    assert all(line.startswith("#") for line in lines if line)


@pytest.mark.parametrize(
    ("hint", "name"),
    [
        (["user", "john.doe", "password"], "USER_JOHN_DOE_PASSWORD"),
        (["ldap", "managerPasswordSecret"], "LDAP_MANAGER_PASSWORD_SECRET"),
        (["Équipe/Zoë", "token"], "EQUIPE_ZOE_TOKEN"),
        (["1st", "key"], "SECRET_1ST_KEY"),
        (["path"], "SECRET_PATH"),
        (["東京"], "SECRET"),
    ],
)
def test_a_variable_is_named_after_its_secret(hint, name):
    assert Variables().new(hint).name == name


def test_no_two_secrets_share_a_variable_nor_one_with_the_login():
    variables = Variables()
    hints = [["a-b"], ["a_b"], ["A", "b"], ["a-b"], ["a-b"], ["jenkins", "apiToken"]]
    names = {variables.new(hint).name for hint in hints}
    assert len(names) == len(hints)
    assert "JENKINS_API_TOKEN" not in names


def test_files_stay_apart_and_inside_the_folder():
    paths = Paths(["jenkins.yaml"])
    wanted = {
        "jobs/Team/app.xml": "jobs/Team/app.xml",
        "jobs/Team/App.xml": "jobs/Team/App-2.xml",
        "jobs/Team/app.xml/inner.xml": "jobs/Team/app-3.xml/inner.xml",
        "jobs/Team/app.xml/other.xml": "jobs/Team/app-3.xml/other.xml",
        "../up.xml": "__/up.xml",
        "/etc/x": "etc/x",
        "jobs/.git/config.xml": "jobs/_git/config.xml",
        "views/a:b?.xml": "views/a_b_.xml",
        "jobs/aux.xml": "jobs/_aux.xml",
        "jenkins.yaml": "jenkins-2.yaml",
    }
    assert {path: paths.new(path) for path in wanted} == wanted
    assert len(paths.new("é" * 200 + ".xml").encode()) < 200
