"""Faults of other packages that the bounds in pyproject.toml must keep out."""

import yaml


def test_pyyaml_keeps_every_merge_of_a_mapping_as_job_builder_files_expect():
    text = "- &timer {triggers: 1}\n- &steps {builders: 2}\n- <<: *timer\n  <<: *steps\n"
    assert yaml.safe_load(text)[2] == {"triggers": 1, "builders": 2}, (
        f"PyYAML {yaml.__version__} must be excluded; `python3 dev.py test` installs another"
    )
