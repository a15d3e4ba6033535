"""YAML that is valid, and unlikely to mean what was intended."""

import pytest

CUT = "put the value of '{}' in quotes"
DOUBTFUL = {
    "- {exec: a, command: 'true', env: {PIN: a,hunter2}}": CUT.format("PIN"),
    "- {exec: a, command: 'true', env: {PIN=hunter2}}": "write each as `key: value`",
    "- {node: a, remote_directory: /a, environment: {NO: a,b,hunter2}}": CUT.format("NO"),
    "- {setting: jenkins, values: {systemMessage: Hi, hunter2}}": CUT.format("systemMessage"),
    "- {fact: a, value: [{deep: {text: Größe ✓ 𝄞, hunter2}}]}": CUT.format("text"),
    "- {exec: a, command: [echo, a,hunter2]}": "a comma splits a value in two",
    r'- {node: a, remote_directory: "D:\temp"}': "this Windows path is not read as typed",
    r"- {file: out\a.txt, content: x}": "write out/a.txt",
}
SOUND = [
    "- {exec: a, command: 'true', env: {A: 'a,b', B: null, C: , D: 1,E: 2}}",
    '- {"exec":"a","command":["true","a"],"env":{"A":null}}',
    "- {exec: a, command: [echo,a,b]}",
    "- {fact: ✓𝄞, value: {é : 1, ü: }}",
    r'- {fact: a, value: ["D:\\temp\n", "a:\n  b", ' + r"'D:\temp']}",
]


@pytest.mark.parametrize("entry", DOUBTFUL)
def test_a_warning_has_file_and_line_in_every_command(local, entry, monkeypatch):
    monkeypatch.chdir(local.root)
    local.declare("- {fact: first}", entry)
    checked = local.cli("validate", "--format", "json")
    (warning,) = checked.document["warnings"]
    assert (checked.exit_status, warning["file"], warning["line"]) == (0, "jenkins.yaml", 3)
    assert DOUBTFUL[entry] in warning["message"]
    said = f"jenkins.yaml:3: {warning['message']}"
    assert local.cli("validate").stderr == f"warning: {said}\n"
    assert local.plan("--sandbox").document["warnings"] == [said]
    assert local.apply("--sandbox").document["warnings"] == [said]
    local.assert_never_shown("hunter2")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("entry", SOUND)
def test_what_is_plainly_meant_earns_none(local, entry, line_end):
    local.write("jenkins.yaml", line_end.join(["# é", "resources:", entry, ""]).encode("utf-8-sig"))
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, run.stderr) == (0, "")


def test_variables_are_warned_of_in_every_file_and_never_split_on_the_command_line(
    local, monkeypatch
):
    monkeypatch.chdir(local.root)
    local.write("more.yaml", "vars: {b: 1,2}")
    local.write("late.yaml", "\nc: {d: 1,2}")
    local.declare(
        """
        - include_vars: late.yaml
        - {file: out, content: !template "{{ given }}"}
        """,
        top="include: more.yaml\nvars: {a: 1,2}",
    )
    run = local.converge("--var", "given=a, b=c d")
    warnings = [*run.document["warnings"], *run["include_vars:late.yaml"]["warnings"]]
    places = [each.partition(": ")[0] for each in warnings]
    assert places == ["jenkins.yaml:2", "more.yaml:1", "late.yaml:2"]
    assert local.read("out") == "a, b=c d"


@pytest.mark.parametrize(
    "entry",
    [
        "{security_realm: activeDirectory, arguments: {domain: x, bindPassword: sesame,hunter2}}",
        "{setting: mailer, values: {authentication: {username: u, password: sesame,hunter2}}}",
        "{credentials: c, kind: org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl,"
        " arguments: {secret: sesame,hunter2}}",
    ],
)
def test_the_rest_of_a_secret_is_not_quoted_as_an_unknown_field(local, entry):
    local.declare(f"- {entry}")
    assert "in quotes" in local.plan("--sandbox").document["warnings"][0]
    local.apply("--sandbox")
    local.assert_never_shown("hunter2")


@pytest.mark.parametrize("password", ["a,b", "no,value", "comma,in"])
@pytest.mark.parametrize(
    "entry",
    ["- {user: ann, password: %s}", "- {exec: x, command: 'true', env: {PASSWORD: %s}}"],
)
def test_the_advice_does_not_give_away_a_password_that_is_one_of_its_words(local, entry, password):
    said = []
    for each in (password, "hunter2,sesame"):
        local.declare(entry % each)
        said.append(local.cli("validate", local.manifest).output)
    assert said[0] == said[1]
    assert "inside { } a comma ends a value" in said[0]
