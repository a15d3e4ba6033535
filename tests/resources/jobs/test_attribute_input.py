"""What `folder`, `pipeline`, `multibranch` and `build` refuse before any request."""

import pytest
import yaml

from tests.support import FIXTURES

REFUSED = yaml.safe_load((FIXTURES / "described" / "refused.yaml").read_text())


@pytest.mark.parametrize("entry", REFUSED)
def test_a_wrong_entry_is_refused_with_its_line(local, entry):
    local.declare("- folder: fine", f"- {entry}")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:3" in run.output
    assert REFUSED[entry] in run.output


@pytest.mark.parametrize(
    "schedule", ["@daily", "H/15 * * * *", "0-30/5 H(1-3) 31 12 7", "# note\\n*/2 1,2-4 H H H", ""]
)
def test_a_schedule_that_jenkins_takes_is_taken(local, schedule):
    local.declare(f'- {{pipeline: p, script: x, triggers: [cron: "{schedule}"]}}')
    assert local.cli("validate", local.manifest).exit_status == 0


def test_an_error_beside_a_password_does_not_show_it(local):
    local.declare(
        "- {pipeline: p, parameters: [{name: A, kind: password, default: hush, trim: 1}]}"
    )
    assert local.cli("validate", local.manifest).exit_status == 1
    local.assert_never_shown("hush")
