"""`false` is false, wherever it was read from and wherever it is tested."""

import pytest

# How `flag` comes to hold a word: what stands under `vars`, the entries before, and flags.
SOURCES = {
    "a file": ("!file flag", "", ()),
    "a file with a BOM": ("!file marked", "", ()),
    "a UTF-16 file": ("!file wide", "", ()),
    "the environment": ("!env FLAG", "", ()),
    "a command": ("!command [cat, flag]", "", ()),
    "quotes": ('"WORD"', "", ()),
    "a template": ("!template \"{% if 1 %}{{ 'WORD' }}{% endif %}\\n\"", "", ()),
    "a filter": ("!template \"{{ ' WORD ' | trim }}\"", "", ()),
    "--var": ("other", "", ("--var", "flag=WORD\r")),
    "a file of variables": ("other", "- include_vars: vars.json", ()),
    "a fact": ("other", "- {fact: flag, value: !file flag}", ()),
    "a registered result": (
        "other",
        '- {exec: cat flag, register: r}\n- {fact: flag, value: !template "{{ r.stdout }}"}',
        (),
    ),
}
CONDITIONS = [
    "flag",
    "not not flag",
    "flag and true",
    "flag or false",
    "flag | bool",
    "flag | lower and true",
    "flag == true",
    "flag != false",
    "flag in [true]",
    "flag is true",
    "flag is not false",
    "1 if flag else 0",
    "[flag] | select | list",
    "not [{'on': flag}] | rejectattr('on') | list",
]
TEMPLATES = [
    "{{ flag }}",
    "{% if flag %}1{% else %}0{% endif %}",
    "{% if 0 %}{% elif flag %}1{% endif %}",
    "{% for x in [1] if flag %}1{% endfor %}",
]


@pytest.mark.parametrize("word", ["false", "False", "true"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_truth_value_counts_in_every_condition_and_attribute(local, source, word):
    variable, before, flags = SOURCES[source]
    local.write("flag", f"{word}\r\n".encode())
    local.write("marked", f"{word}\n\n".encode("utf-8-sig"))
    local.write("wide", f"{word} \r\n".encode("utf-16"))
    local.write("vars.json", f'{{"flag": "{word}"}}')
    local.env["FLAG"] = f"{word}\r"
    conditions = [f'"{each}"' for each in CONDITIONS]
    conditions += [f'!template "{each}"' for each in TEMPLATES]
    local.declare(
        before,
        *(f"- {{file: f{n}, content: x, when: {each}}}" for n, each in enumerate(conditions)),
        '- {exec: touch held-back, refreshonly: !template "{{ flag }}"}',
        '- {exec: "true", changed_when: flag}',
        top=f"vars:\n  flag: {variable.replace('WORD', word)}",
    )
    run = local.converge(*(each.replace("WORD", word) for each in flags))
    held = [each for n, each in enumerate(conditions) if local.exists(f"f{n}")]
    assert held == (conditions if word == "true" else [])
    assert local.exists("held-back") == (word != "true")
    assert ("exec:true" in run.changed) == (word == "true")


@pytest.mark.parametrize("content", ["no\n", "OFF\r\n", "0\n", "\n"])
def test_other_ways_for_a_file_to_say_no(local, content):
    local.write("flag", content.encode())
    local.declare("- {file: made, content: x, when: !file flag}")
    local.converge()
    assert not local.exists("made")


def test_a_truth_word_keeps_its_text_and_a_quoted_no_is_text(local):
    local.write("flag", b"False\r\n")
    local.declare(
        """
        - {file: copy, content: !file flag}
        - {file: said, content: !template "<{{ flag }}> {{ flag == 'False' }} {{ land or 'se' }}"}
        """,
        top='vars: {flag: !file flag, land: "no"}',
    )
    local.converge()
    assert (local.root / "copy").read_bytes() == b"False\r\n"
    assert (local.root / "said").read_bytes() == b"<False\r\n> true no"


def test_output_is_split_into_lines_at_line_ends_alone(local):
    local.declare(
        r"""
        - {exec: a, command: [printf, 'a\fb\r\nc\n'], register: r}
        - {file: count, content: !template "{{ r.stdout_lines | length }}"}
        """
    )
    local.converge()
    assert local.read("count") == "2"


def test_filters_write_null_and_truth_values_as_a_template_does(local):
    text = "<{{ nothing | e }}|{{ flag | e }}|{{ nothing ~ flag }}|{{ [flag, 1] | join('+') }}>"
    local.declare(
        f'- {{file: out, content: !template "{text}"}}', top="vars: {nothing: , flag: false}"
    )
    local.converge()
    assert local.read("out") == "<|false|false|false+1>"


def test_a_field_of_a_setting_takes_a_truth_value_with_a_line_end(workspace):
    workspace.write("flag", b"false \r\n\r\n")
    workspace.env["FLAG"] = "false\r"
    workspace.settle("- {setting: mailer, values: {useSsl: true, useTls: true}}")
    run = workspace.settle("- {setting: mailer, values: {useSsl: !env FLAG, useTls: !file flag }}")
    assert [change["to"] for change in run["setting:mailer"]["changes"]] == [False, False]
