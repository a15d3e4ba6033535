"""Runs a local command in a process group of its own, so that all of it can be ended."""

from __future__ import annotations

import contextlib
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from jenkins_cm.errors import NotReady, ResourceError, backslashes

MAX_OUTPUT_BYTES = 16 * 1024 * 1024
TIMED_OUT = 124
_GRACE_SECONDS = 2.0
_LOOK_SECONDS = 0.05

_running: set[int] = set()
_stopped: set[int] = set()


@dataclass(frozen=True, slots=True)
class Finished:
    rc: int
    stdout: str
    stderr: str
    timed_out: bool = False
    cut: bool = False
    """`stdout` is only the end of what it wrote."""


def require_folder(cwd: Path) -> None:
    if not os.path.isdir(cwd):
        needs = [f"directory:{os.path.realpath(cwd)}"]
        raise NotReady(
            f"the working folder {cwd} does not exist{backslashes(str(cwd))}", needs=needs
        )


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str | None],
    timeout: float | None,
    stdin: IO[bytes] | None = None,
    *,
    whole: bool = False,
) -> Finished:
    """`env` is laid over this process's own; None removes a variable.

    `whole`: output that is cut is of no use, so the command is ended once it passes the limit.
    """
    environment = {key: value for key, value in {**os.environ, **env}.items() if value is not None}
    # Tools installed beside jenkins-cm, such as Job Builder, are found with no activated venv.
    search = [environment.get("PATH", os.defpath), os.path.dirname(sys.executable)]
    environment["PATH"] = os.pathsep.join(search)
    require_folder(cwd)
    # Files, since a pipe stays open for as long as any daemon that the command starts.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment,
                stdin=stdin or subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            rc = 127 if isinstance(error, FileNotFoundError) else 126
            return Finished(rc, "", f"{argv[0]}: {error.strerror}")
        except UnicodeEncodeError:
            raise ResourceError(
                "the command cannot be encoded in this locale; set LC_ALL=C.UTF-8"
            ) from None
        except ValueError:
            raise ResourceError("a command or its environment holds a NUL or a stray =") from None
        timed_out = _wait(child, timeout, out if whole else None)
        if child.pid in _stopped:
            _stopped.discard(child.pid)
            # Its status says nothing of its work, so no guard or `failed_when` may judge it.
            if child.returncode:
                raise ResourceError("the run was stopped while this resource's command was running")
        rc = child.returncode if child.returncode >= 0 else 128 - child.returncode
        cut = out.seek(0, os.SEEK_END) > MAX_OUTPUT_BYTES
        return Finished(TIMED_OUT if timed_out else rc, _tail(out), _tail(err), timed_out, cut)


def end_all(number: int = signal.SIGTERM) -> None:
    """Signal every command that is running. Ctrl-C does not reach their groups by itself."""
    for group in list(_running):
        _stopped.add(group)
        _signal(group, number)


def last_lines(text: str, count: int = 12) -> str:
    """The end of some output, in whole lines: half a secret would not be recognised.

    Several lines start with `...` if there were more.
    """
    lines = text.strip().splitlines()
    kept = [line if len(line) <= 2000 else "(a long line)" for line in lines[-count:]]
    return "\n".join(["..."] * (len(lines) > count > 1) + kept)


def _wait(child: subprocess.Popen[bytes], timeout: float | None, bounded: IO[bytes] | None) -> bool:
    _running.add(child.pid)
    try:
        end = time.monotonic() + (timeout or math.inf)
        while bounded and child.poll() is None:
            if time.monotonic() > end or os.fstat(bounded.fileno()).st_size > MAX_OUTPUT_BYTES:
                raise subprocess.TimeoutExpired(child.args, timeout or 0)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_LOOK_SECONDS)
        child.wait(timeout or None)
        return False
    except subprocess.TimeoutExpired:
        _signal(child.pid, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline and (child.poll() is None or _signal(child.pid, 0)):
            time.sleep(0.01)
        _signal(child.pid, signal.SIGKILL)
        child.wait()
        return True
    finally:
        _running.discard(child.pid)


def _signal(group: int, number: int) -> bool:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return file.read(MAX_OUTPUT_BYTES).decode("utf-8", "replace")
