"""Real configs come back from the sandbox as they came back from a real Jenkins."""

import pytest

from tests.contract.target import SandboxTarget
from tests.sandbox.test_recorded_exchanges import recorded_plugins, steady
from tests.support import SHARED

CORPUS = SHARED / "corpus"


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the shared corpus")
def test_every_config_reads_back_as_recorded(tmp_path):
    target = SandboxTarget(tmp_path, plugins=recorded_plugins())
    recordings = sorted(CORPUS.glob("readback/*/*.xml"))
    assert recordings
    try:
        for number, recorded in enumerate(recordings):
            declared = CORPUS / "configs" / recorded.parent.name / recorded.name
            target.ui.create(f"job{number}", declared.read_text().lstrip())
            if "<jenkins.branch.OrganizationFolder" in recorded.read_text():
                # The recording lacks the defaults that a real controller adds to a new one.
                target.ui.update(f"job{number}", declared.read_text().lstrip())
            wanted = recorded.read_bytes().decode().strip()
            assert steady(target.ui.config(f"job{number}")) == steady(wanted), recorded
    finally:
        target.close()
