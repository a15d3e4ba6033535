"""`${…}` in JCasC files. The same cases are put to the real plugin in the contract suite."""

import base64

import pytest
import yaml

from jenkins_cm.errors import ResourceError
from jenkins_cm.sources.casc.substitution import substitute
from tests.support import FIXTURES
from tests.workspace import changes_of

SUBSTITUTION = yaml.safe_load((FIXTURES / "casc" / "substitution.yaml").read_text())


@pytest.mark.parametrize(("text", "expected"), SUBSTITUTION["cases"])
def test_a_text_comes_out_as_in_the_plugin(text, expected):
    result, unknown = substitute(text, SUBSTITUTION["variables"].get)
    assert (None if unknown else result) == expected


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"A": "${A}"}, "refers to itself"),
        ({"A": "${B}" * 5000, "B": "x" * 5000}, "grows past the limit"),
        ({"A": "${decodeBase64:s3cr3t!}"}, r"the argument of \$\{decodeBase64:…\} is not valid"),
        ({"A": "${json:key:[s3cr3t]}"}, r"the argument of \$\{json:…\} is not valid"),
    ],
)
def test_a_bad_one_is_an_error_that_quotes_nothing(variables, message):
    with pytest.raises(ResourceError, match=message) as raised:
        substitute("${A}", variables.get)
    assert "s3cr3t" not in str(raised.value)


def message_from(workspace, text, attributes=""):
    workspace.write("casc.yaml", f"jenkins:\n  systemMessage: {text}\n")
    workspace.declare(f"- {{casc: casc.yaml, {attributes}}}")
    return changes_of(workspace.plan()["setting:jenkins"]).get("systemMessage", (None, None))[1]


def test_the_entry_beats_the_environment(workspace):
    workspace.env |= {"A": "environment", "B": "b"}
    assert message_from(workspace, "${A} ${B}", "variables: {A: entry}") == "entry b"


def test_what_describes_this_machine_is_not_taken_for_the_controllers(workspace):
    workspace.env["JAVA_HOME"] = "/usr/lib/jvm/here"
    assert message_from(workspace, "${JAVA_HOME}") is None
    assert message_from(workspace, "${JENKINS_API_TOKEN}") is None


def test_a_file_is_read_beside_the_manifest(workspace):
    workspace.write("motd", "Hello")
    encoded = base64.b64encode(b"Hello").decode()
    assert message_from(workspace, "${readFile:motd} ${fileBase64:motd}") == f"Hello {encoded}"


def test_a_file_outside_the_project_is_secret_and_no_variable(workspace):
    (outside := workspace.root.parent / "outside").write_text("s3cr3t words")
    assert message_from(workspace, f"${{readFile:{outside}}}") == "(hidden)"
    assert message_from(workspace, f"${{{outside}}}") is None


@pytest.mark.parametrize(
    ("variable", "value", "file", "text"),
    [
        ("SECRETS", "secrets", "secrets/word", "s3cr3t one\n"),
        (
            "SECRETS_FILE",
            "all.properties",
            "all.properties",
            "# a\r\nword : s3cr3t\\u0020\\\n  one\n",
        ),
    ],
)
def test_what_is_kept_among_secrets_is_found_and_hidden(workspace, variable, value, file, text):
    workspace.write(file, text.encode())
    workspace.env[variable] = str(workspace.root / value)
    assert message_from(workspace, "${base64:${word}}") == "(hidden)"
    workspace.converge()
    encoded = base64.b64encode(b"s3cr3t one").decode()
    assert workspace.jenkins.ui.json(tree="description")["description"] == encoded
    workspace.assert_never_shown("s3cr3t", encoded)


def test_an_unquoted_decimal_is_a_number_as_in_the_plugin(workspace):
    assert message_from(workspace, "3.10") == "3.1"
    assert "casc.yaml:2: JCasC reads this as the number 3.1" in workspace.runs[-1].output
    assert message_from(workspace, "'3.10'") == "3.10"


class TestOnlyTheControllerHasIt:
    @pytest.fixture(autouse=True)
    def _controller(self, workspace):
        workspace.settle("- plugin: configuration-as-code")
        with workspace.jenkins.sandbox.inside() as model:
            model.home.write("variables", {"MOTD": "theirs", "SAME": "default"})

    def test_a_default_that_it_does_not_run_with_is_not_compared(self, workspace):
        assert message_from(workspace, "${MOTD:-default}") is None
        assert "not set here: MOTD (systemMessage)" in workspace.runs[-1].output
        assert message_from(workspace, "${SAME:-default} ${NOWHERE:-too}") == "default too"

    def test_its_values_are_fetched_only_if_the_entry_says_so(self, workspace):
        assert message_from(workspace, "${MOTD}") is None
        workspace.assert_never_shown("theirs")
        assert message_from(workspace, "${MOTD}", "controller_variables: true") == "theirs"
        assert workspace.runs[-1].document["warnings"] == []
