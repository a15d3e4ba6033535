"""A file is replaced even where its owner cannot be kept."""

import errno
import os

import pytest

from jenkins_cm.atomic import write_atomically


@pytest.mark.parametrize("number", [errno.EPERM, errno.EINVAL, errno.ENOTSUP])
def test_an_owner_that_cannot_be_given_does_not_stop_the_write(tmp_path, monkeypatch, number):
    def refuse(*arguments):
        raise OSError(number, os.strerror(number))

    path = tmp_path / "jenkins.yaml"
    path.write_text("old")
    path.chmod(0o640)
    monkeypatch.setattr(os, "fchown", refuse)
    write_atomically(path, b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert list(tmp_path.iterdir()) == [path]
