"""Finds Job Builder, runs the driver under it, and remembers the answer while its input holds."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from jenkins_cm.errors import Location, Problem, ResourceError
from jenkins_cm.local_paths import shown

TIMEOUT = 600
_INSTALL = "install it with: pip install 'jenkins-cm[job-builder]'"
_REMEMBERED = 32


@dataclass(frozen=True, slots=True)
class Request:
    """What `jenkins-jobs` would be given. Paths are absolute; None leaves it to the INI file."""

    cwd: str
    paths: tuple[str, ...]
    names: tuple[str, ...] = ()
    conf: str | None = None
    plugins_info: str | None = None
    recursive: bool | None = None
    exclude: tuple[str, ...] | None = None


class Rendered(NamedTuple):
    name: str
    xml: str
    left_alone: list[str]
    """The fields that keep their live value."""


@dataclass(frozen=True, slots=True)
class Rendering:
    jobs: list[Rendered]
    views: list[Rendered]
    problems: list[Problem]
    inputs: list[str]
    """Every file that was read, and every folder that was searched for YAML."""


# In memory only, for `watch` and for several controllers: the XML may hold passwords.
_remembered: dict[Request, tuple[bytes, Rendering]] = {}


def render(request: Request) -> Rendering:
    fingerprint, rendering = _remembered.pop(request, (b"", None))
    if rendering is None or fingerprint != _fingerprint(rendering.inputs):
        before = _fingerprint(rendering.inputs) if rendering else None
        known = rendering.inputs if rendering else []
        rendering = _run(request)
        fingerprint = _fingerprint(rendering.inputs)
        # The first rendering is not trusted again: a file could have changed while it ran, and
        # only a second can be bracketed by fingerprints of the files that are now known.
        if rendering.problems or rendering.inputs != known or before != fingerprint:
            fingerprint = b""
    _remembered[request] = fingerprint, rendering
    while len(_remembered) > _REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return rendering


def _fingerprint(paths: list[str]) -> bytes:
    digest = hashlib.sha256()
    # A new file beside a known one could be found first on the include path.
    for path in sorted({*paths, *map(os.path.dirname, paths)}):
        try:
            if os.path.isdir(path):
                content = repr(sorted(os.listdir(path))).encode()
            else:
                content = Path(path).read_bytes()
        except OSError as error:
            content = repr(error).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.digest()


def interpreter() -> list[str]:
    """The Python that has Job Builder: this one, or the one behind `jenkins-jobs` on PATH."""
    if find_spec("jenkins_jobs"):
        return [sys.executable]
    command = shutil.which("jenkins-jobs")
    if command is None:
        raise ResourceError(
            f"Jenkins Job Builder is neither installed here nor on PATH; {_INSTALL}"
        )
    script = Path(command).resolve()
    with script.open("rb") as file:
        first = os.fsdecode(file.readline(4096))
    if first.startswith("#!") and "python" in first.rpartition("/")[2]:
        return shlex.split(first[2:])
    # pip writes a shell wrapper when the path is long, and pyenv always does.
    for name in ("python3", "python"):
        if found := shutil.which(name, path=script.parent):
            return [found]
    raise ResourceError(f"cannot tell which Python runs {command}; {_INSTALL}")


def _run(request: Request) -> Rendering:
    python = interpreter()
    environment = {**os.environ, "PYTHONUTF8": "1", "PYTHONWARNINGS": "ignore"}
    environment.pop("JENKINS_API_TOKEN", None)
    try:
        done = subprocess.run(
            [*python, str(Path(__file__).with_name("driver.py"))],
            input=json.dumps(asdict(request)).encode(),
            capture_output=True,
            cwd=request.cwd,
            env=environment,
            timeout=TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise ResourceError(f"Job Builder was still rendering after {TIMEOUT} seconds") from None
    except OSError as error:
        raise ResourceError(f"cannot run {python[0]} for Job Builder: {error.strerror}") from None
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ResourceError(f"Job Builder ended with status {done.returncode}: {last}") from None
    if "unusable" in answer:
        raise ResourceError(
            f"the Job Builder of {python[0]} cannot be used ({answer['unusable']}): version 6 is "
            f"needed, with setuptools older than 82; {_INSTALL}"
        )
    return Rendering(
        [Rendered(*job) for job in answer["jobs"]],
        [Rendered(*view) for view in answer["views"]],
        [_problem(found, request) for found in answer["problems"]],
        [*answer["searched"], *answer["read"]],
    )


def _problem(found: dict[str, Any], request: Request) -> Problem:
    location = Location(shown(Path(found["file"] or request.paths[0])), found["line"])
    trail = [
        text[:1].lower() + text[1:] + ("" if place == location else f" at {place}")
        for file, line, text in found["trail"]
        for place in [Location(shown(Path(file)), line)]
    ]
    message = " ".join(found["message"].split())
    return Problem(
        location, f"Job Builder: {message}" + (f" ({'; '.join(trail)})" if trail else "")
    )
