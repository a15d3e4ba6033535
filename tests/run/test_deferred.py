import base64

import pytest

from jenkins_cm.errors import Location
from jenkins_cm.manifest.deferred import Deferred

VARS = """
vars:
  version: 1.10
  count: 3
  debug: no
  live: true
  names: [a, b]
  later: !template "{{ version }}-{{ count + 1 }}"
  db: {user: app, password: !env NOT_SET}
"""


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("!md5 Hello", "8b1a9953c4611296a827abf8c47804d7"),
        ("!md5 [He, !join [l, lo]]", "8b1a9953c4611296a827abf8c47804d7"),
        ("!sha256 abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        ("!base64 [!env WORD]", "Y2Fmw6k="),
        ("!env [NOT_SET, 007]", "007"),
        ("!env [WORD, !env NOT_SET]", "café"),
        ("!env [NOT_SET, !env WORD]", "café"),
        ("!file input", "line\n"),
        ("!secret [!file input]", "line"),
        ("!command [printf, '%s\\n', '$HOME; x']", "$HOME; x"),
        ("!join [1.10, ' ', no, ' ', 0755]", "1.10 no 0755"),
        ("!template '{{ version }} {{ debug }} {{ live }} {{ later }}'", "1.10 no true 1.10-4"),
        ("!template '{{ 1 if debug else 0 }}{{ debug == false }}'", "0true"),
        ("!template '{{ count }}'", "3"),
        ("!template 'a{{ 1 if debug }}'", "a"),
        ("!template '{{ names }}'", '["a", "b"]'),
        ("!template '{{ db.user }}'", "app"),
        ("!template '{{ controller.name }}'", "default"),
        ("!template \"{{ 'a b' | quote }}\"", "'a b'"),
        ("!template [!file greeting]", "3\n"),
        ("'${WORKSPACE} {{ x }}'", "${WORKSPACE} {{ x }}"),
        ("no", "no"),
        ("1.10", "1.10"),
    ],
)
def test_a_value_gives_exactly_this_text(local, value, text):
    local.env["WORD"] = "café"
    local.write("input", "line\n")
    local.write("greeting", "{{ count }}\n")
    local.declare(f"- concat: out\n- fragment: one\n  target: out\n  content: {value}", top=VARS)
    local.converge()
    assert local.read("out") == text
    local.assert_quiet()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("!env NOT_SET", "!env: the environment variable NOT_SET is not set"),
        ("!template '{{ verison }}'", "'verison' is undefined; did you mean 'version'?"),
        ("!template '{{ [nope] }}'", "'nope' is undefined"),
        ("!template \"{{ ''.__class__.__mro__ }}\"", "unsafe"),
        ("!command [sh, -c, 'echo oops >&2; exit 4']", "sh ended with status 4: oops"),
        ("!file nowhere", "nowhere does not exist"),
        ("!fact nothing", "no fact is named 'nothing'"),
    ],
)
def test_one_failed_fragment_leaves_the_target_as_it_was(local, value, message):
    local.write("out", "before")
    local.declare(
        "- concat: out\n- {fragment: a, target: out, content: fine}",
        f"- fragment: b\n  target: out\n  content: {value}",
        top=VARS,
    )
    run = local.apply()
    assert (run.exit_status, run["concat:out"]["status"]) == (1, "skipped")
    assert message in run["fragment:b"]["message"]
    assert local.read("out") == "before"


def test_a_variable_that_refers_to_itself_is_an_error(local):
    local.declare(
        "- {file: a, content: !template '{{ x }}'}", top="vars: {x: !template '{{ x }}!'}"
    )
    assert "refers to itself" in local.apply()["file:a"]["message"]


def test_an_unresolved_value_cannot_become_text(tmp_path):
    value = Deferred("md5", "Hello", Location("a.yaml", 1), tmp_path)
    for spell in (str, "{}".format, lambda v: "%s" % v):  # noqa: UP031
        with pytest.raises(TypeError):
            spell(value)


@pytest.mark.parametrize("value", ["!file made", "!command [cat, made]", "!fact r.stdout"])
def test_a_value_reads_what_an_earlier_resource_made_and_a_plan_says_it_cannot(local, value):
    local.declare(f"""
        - {{exec: make, command: printf 42 | tee made, creates: made, register: r}}
        - {{file: out, content: {value}}}
    """)
    entry = local.plan()["file:out"]
    assert (entry["status"], entry["action"]) == ("changed", "create")
    assert entry["changes"] == [{"path": "content", "from": None, "to": "(known after apply)"}]
    assert not local.exists("made")
    local.converge()
    local.assert_quiet()
    assert local.read("out") == "42"


def test_a_plan_does_not_trust_a_file_that_a_required_command_may_rewrite(local):
    local.write("made", "old")
    local.write("out", "old")
    local.declare("- exec: echo new > made\n  before: file:out\n- {file: out, source: made}")
    assert local.plan()["file:out"]["changes"][0]["to"] == "(known after apply)"


def test_a_plan_sees_the_files_that_the_run_would_write(local):
    local.declare("""
        - {file: copy, source: gen, recurse: true}
        - {file: sum, content: !md5 [!file gen/a]}
        - {file: gen/a, content: Hello}
    """)
    plan = local.plan()
    assert plan["file:sum"]["changes"][0]["to"] == "8b1a9953c4611296a827abf8c47804d7"
    assert {"path": "a", "from": None, "to": "Hello"} in plan["file:copy"]["changes"]
    local.converge()
    assert local.read("copy/a") == "Hello"


def test_tags_work_in_any_attribute_and_at_any_depth(local):
    local.declare("""
        - exec: deep
          command: [sh, -c, 'echo "$A $0" > out; exit 3', !base64 x]
          env: {A: !join [a, !md5 ""]}
          returns: [!env [NOT_SET, 3]]
          timeout: !template "{{ 5 * 6 }}"
        - {file: gone, ensure: !command [echo, absent]}
    """)
    local.write("gone", "")
    local.converge()
    assert local.read("out") == "ad41d8cd98f00b204e9800998ecf8427e eA==\n"
    assert not local.exists("gone")


def test_a_command_that_many_resources_read_runs_once(local):
    local.declare(
        "- {fact: a, value: !template '{{ v }}'}\n- {fact: b, value: !template '{{ v }}'}",
        top="vars: {v: !command [sh, -c, 'echo x >> log']}",
    )
    local.converge()
    assert local.read("log") == "x\n"


@pytest.mark.parametrize(
    "entries",
    [
        "- {file: out, content: !secret [!env HUSH]}",
        "- {file: out, content: !template '{{ hush | reverse }}'}",
        "- {file: out, content: !base64 [!secret [!env HUSH]]}",
        "- {fact: f, value: !template '{{ hush }}'}\n"
        "- {file: out, content: !template '{{ f | upper }}'}",
        "- {concat: out}\n- {fragment: a, target: out, content: !template 'a {{ hush | upper }}'}",
        "- {file: a, content: !template '{{ hush | upper }}'}\n- {file: out, source: a}",
        "- {file: a, content: !template '{{ hush }}'}\n- {file: out, content: !base64 [!file a]}",
        "- {exec: echo $S | rev, env: {S: !template '{{ hush }}'}, register: r}\n"
        "- {file: out, content: !fact r.stdout}",
    ],
)
def test_what_is_made_from_a_secret_is_secret(local, entries):
    secret = local.env["HUSH"] = "tr0ub4dor"
    local.declare(entries, top="vars: {hush: !secret [!env HUSH]}")
    local.cli("plan", local.manifest)
    ref = "concat:out" if "concat" in entries else "file:out"
    assert local.converge()[ref]["changes"][0]["to"] == "(hidden)"
    assert (local.root / "out").stat().st_mode & 0o777 == 0o600
    encoded = base64.b64encode(secret.encode()).decode()
    local.assert_never_shown(secret, secret[::-1], secret.upper(), encoded)


def test_a_secret_stays_out_of_a_commands_arguments_and_of_its_failure(local):
    local.declare("""
        - exec: leak
          command: !join ['ps -o args= -p $$ > seen; echo ', !secret tr0ub4dor, '; exit 1']
    """)
    assert local.apply()["exec:leak"]["message"] == "exit status 1\n(hidden)"
    assert "/bin/sh" in local.read("seen")
    assert "tr0ub4dor" not in local.read("seen")


@pytest.mark.parametrize(
    "maker",
    [
        "- {file: a, content: !secret hunter22}",
        "- {concat: a}\n- {fragment: f, target: a, content: !template '{{ key }}'}",
    ],
)
def test_a_file_made_from_a_secret_stays_secret_when_a_filter_leaves_it_out(local, maker):
    local.env["A_TOKEN"] = "hunter22"
    local.declare(maker, "- {file: b, content: !file a, tags: b}", top="vars: {key: !env A_TOKEN}")
    local.converge("--skip-tags", "b")
    assert local.converge("--tags", "b").changed == ["file:b"]
    assert local.read("b") == "hunter22"
    local.assert_never_shown("hunter22")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("version == '2.5' and version == 2.5 and version in ['2.5']", "true"),
        ("flag == 'true' and flag == true and flag != 'false'", "true"),
        ("quoted == 3 and quoted not in [4] and 3 in 'a3' and 3 in {'3': 'x'}", "true"),
        ("[version] | select('equalto', '2.5') | list | length", "1"),
        ("long == 2.1 or long == '2.1' or quoted == 3.5 or none == 'null'", "false"),
        ("1 < version < 3 and 'a' in {'a': 1} and 'b' not in 'a'", "true"),
    ],
)
def test_a_scalar_equals_the_text_that_spells_it(local, expression, expected):
    local.env.update(VERSION="2.5", FLAG="true")
    local.declare(
        f'- {{file: out, content: !template "{{{{ {expression} }}}}"}}',
        top="vars: {version: !env VERSION, flag: !env FLAG, quoted: '3', long: 2.10}",
    )
    local.converge()
    assert local.read("out") == expected


@pytest.mark.parametrize("condition", ["nope == 1", "'a' != nope", "nope in [1]", "1 in nope"])
def test_an_undefined_name_is_an_error_in_a_comparison(local, condition):
    local.declare(f'- {{file: out, when: "{condition}"}}')
    assert "'nope' is undefined" in local.apply()["file:out"]["message"]


def test_a_fact_is_reached_into_by_a_place_in_a_list(local):
    local.declare("- {exec: seq 5 7, register: r}", "- {file: a, content: !fact r.stdout_lines.1}")
    local.converge()
    assert local.read("a") == "6"


def test_a_command_cannot_print_a_secret_of_its_environment(local):
    local.env["DEPLOY_TOKEN"] = "inherited-1"
    command = "echo $DEPLOY_TOKEN $DB_PASSWORD; false"
    local.declare(f"- {{exec: a, command: '{command}', env: {{DB_PASSWORD: declared-2}}}}")
    assert local.apply()["exec:a"]["message"] == "exit status 1\n(hidden) (hidden)"


@pytest.mark.parametrize(
    "entry",
    [
        "{file: LONG}",
        "{file: a, source: LONG}",
        "{file: a, content: !file LONG}",
        "{file: LONG, content: !fact r.stdout}",
        "{concat: LONG}",
        "{exec: 'false', creates: LONG}",
        "{exec: date, cwd: LONG}",
        "{include_vars: LONG}",
    ],
)
def test_a_path_that_cannot_even_be_looked_at_is_an_ordinary_failure(local, entry):
    local.declare("- {exec: echo, register: r}", "- " + entry.replace("LONG", "x" * 300))
    assert local.plan().exit_status in (1, 2)
    assert local.apply().exit_status == 1
