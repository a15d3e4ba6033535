import pytest
import yaml

from tests.support import FIXTURES

CASES = yaml.safe_load((FIXTURES / "bad_manifests.yaml").read_text())


@pytest.mark.parametrize("name", CASES)
def test_bad_input_is_explained_by_file_and_line_before_any_write(local, name, monkeypatch):
    case = CASES[name]
    monkeypatch.chdir(local.root)
    for file, text in {"jenkins.yaml": case["manifest"], **case.get("files", {})}.items():
        local.write(file, text.encode())
    run = local.cli("apply", "--sandbox")
    lines = run.stderr.splitlines()
    assert run.exit_status == 1
    assert len(lines) == len(case["errors"]), run
    for line, expected in zip(lines, case["errors"], strict=True):
        place, _, message = expected.partition(" ")
        assert line.startswith(f"{place}: "), run
        assert message in line
    assert not local.state.exists()
    local.assert_never_shown("hunter2")


def test_validate_finds_names_that_nothing_defines(local, monkeypatch):
    monkeypatch.chdir(local.root)
    local.declare(
        """
        - {file: a, content: !template "{{ nmae }}"}
        - {file: b, content: !fact nope.part}
        - {exec: c, when: nmae == 1}
        - {exec: d, changed_when: !template "{{ result.rc == 0 }}"}
        """,
        top="vars: {name: x}",
    )
    run = local.cli("validate")
    assert run.exit_status == 1
    assert run.stderr.splitlines() == [
        "jenkins.yaml:3: !template: 'nmae' is undefined; did you mean 'name'?",
        "jenkins.yaml:4: file:b: !fact: no resource sets 'nope.part'",
        "jenkins.yaml:5: when: 'nmae' is undefined; did you mean 'name'?",
        "jenkins.yaml:6: !template: 'result' is undefined; only until, changed_when and"
        " failed_when have one, written without !template",
    ]


def test_validate_accepts_what_the_run_or_its_environment_may_define(local):
    local.declare(
        """
        - {exec: date, register: now}
        - {file: a, content: !template "{{ now.stdout }} {{ facts.version }}"}
        - {file: b, content: !template "{{ key }}"}
        - {file: c, content: !template "{{ extra }}", when: extra is defined}
        - {file: d, content: !template "{{ extra }}", when: now.rc == 1}
        - {file: e, content: !join [!fact now.stdout, !fact url, !template "{{ x | default(1) }}"]}
        """,
        top="vars: {key: !env NOT_SET_HERE}",
    )
    assert local.cli("validate", local.manifest).exit_status == 0
