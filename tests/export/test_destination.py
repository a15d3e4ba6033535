import errno
import os

import pytest

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.export.destination import write_all

FILES = {"jobs/a.xml": "a\r\n", "jobs/Team/b.xml": "é", "jenkins.yaml": "new"}


def tree(root):
    return {
        str(path.relative_to(root)): path.is_file() and path.read_bytes()
        for path in root.rglob("*")
    }


def test_files_are_written_byte_for_byte_beside_what_is_there(tmp_path):
    (tmp_path / "README").write_text("mine")
    write_all(tmp_path, FILES, force=False)
    written = {name: text.encode() for name, text in FILES.items()}
    assert tree(tmp_path) == written | {"README": b"mine", "jobs": False, "jobs/Team": False}


def test_a_file_is_overwritten_only_by_force(tmp_path):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/a.xml").write_text("mine")
    before = tree(tmp_path)
    with pytest.raises(JenkinsCmError, match=r"a\.xml would be overwritten.*--force"):
        write_all(tmp_path, FILES, force=False)
    assert tree(tmp_path) == before
    write_all(tmp_path, FILES, force=True)
    assert tree(tmp_path)["jobs/a.xml"] == b"a\r\n"


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("failing", FILES)
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_failure_leaves_all_as_it_was(tmp_path, monkeypatch, existing, failing, fault):
    directory = tmp_path / "deep/export"
    if existing:
        write_all(directory, {"jobs/a.xml": "old", "jenkins.yaml": "old"}, force=False)
    before, replace = tree(tmp_path), os.replace

    def flaky(source, target):
        if target == directory / failing and source.suffix == ".new":
            raise fault
        replace(source, target)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(JenkinsCmError if isinstance(fault, OSError) else KeyboardInterrupt):
        write_all(directory, FILES, force=True)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("obstacle", ["export", "export/jobs"])
def test_a_file_where_a_folder_must_go_is_kept(tmp_path, obstacle):
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    before = tree(tmp_path)
    with pytest.raises(JenkinsCmError):
        write_all(tmp_path / "export", FILES, force=True)
    assert tree(tmp_path) == before
