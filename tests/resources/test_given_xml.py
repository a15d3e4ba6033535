"""XML that is written in the manifest itself, as `config`."""

import pytest


@pytest.mark.parametrize("entry", ["view: Apps", "node: one", "security_realm: local"])
def test_a_fault_is_placed_by_its_entry_and_its_line_in_the_text(local, entry):
    local.declare(f"- {entry}\n  config: |\n    <a>\n      <b>\n    </a>")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:2: " in run.stderr
    assert ": config, line 3: " in run.stderr
