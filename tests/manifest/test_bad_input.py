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
