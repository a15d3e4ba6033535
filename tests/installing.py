"""Makes a package's entry points visible to this process, as installing it would."""

import sys
import tomllib
from contextlib import contextmanager

import pytest

from jenkins_cm.resources import registry


@contextmanager
def installed(project, site):
    """`project` is a folder with a pyproject.toml. Its metadata is written into `site`."""
    declared = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    name, version = declared["name"], declared["version"]
    metadata = site / f"{name.replace('-', '_')}-{version}.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (metadata / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{key} = {target}\n" for key, target in entries.items())
            for group, entries in declared["entry-points"].items()
        )
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.syspath_prepend(project)
        patch.syspath_prepend(site)
        registry._added.cache_clear()
        try:
            yield
        finally:
            registry._added.cache_clear()
