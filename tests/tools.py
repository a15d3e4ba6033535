"""Other people's programs, which judge our files where they are installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
PATH = os.pathsep.join([str(BIN), os.environ["PATH"]])


def tool(name):
    """A test whose program is missing skips. In CI it fails, unless CI has said it lacks it."""
    excused = os.environ.get("JENKINS_CM_TEST_MAY_LACK", name).split()
    give_up = pytest.skip if name in excused else pytest.fail
    return shutil.which(name, path=PATH) or give_up(f"needs {name}")


def run(name, *arguments, env=None, **options):
    """`stdout` holds the standard error too."""
    return subprocess.run(
        [tool(name), *map(str, arguments)],
        env=os.environ | {"PATH": PATH} | {k: v for k, v in (env or {}).items() if v is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        **options,
    )


def passes(name, *arguments, **options):
    done = run(name, *arguments, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout
