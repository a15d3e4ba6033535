"""Finds Job Builder, runs the driver under it, and remembers the answer while its input holds."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from jenkins_cm.errors import Location, Problem, ResourceError
from jenkins_cm.local_paths import shown

TIMEOUT = 600
"""Seconds for each request."""
_INSTALL = "install it with: pip install 'jenkins-cm[job-builder]'"
_OLDER = "render it with that version, and give the folder of XML that `jenkins-jobs test -o` wrote"
_REMEMBERED = 1024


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
    family: str
    name: str
    xml: str
    left_alone: list[str]
    """The fields that keep their live value."""
    location: Location


@dataclass(frozen=True, slots=True)
class Rendering:
    jobs: list[Rendered]
    views: list[Rendered]
    problems: list[Problem]
    inputs: list[str]
    """Every file that was read, and every folder that was searched for YAML."""
    allow_duplicates: bool


# In memory only, for `watch` and for several controllers: the XML may hold passwords.
_remembered: dict[Request, tuple[bytes, Rendering]] = {}


def render(requests: Sequence[Request]) -> list[Rendering]:
    """Each apart from the others, from one `cwd`. Those whose input holds are not run again."""
    found: dict[Request, tuple[bytes, Rendering]] = {}
    before: dict[Request, tuple[bytes, list[str]] | None] = {}
    for request in requests:
        fingerprint, rendering = _remembered.pop(request, (b"", None))
        if rendering is None:
            before[request] = None
        elif fingerprint == (now := _fingerprint(rendering.inputs)):
            found[request] = fingerprint, rendering
        else:
            before[request] = now, rendering.inputs
    for request, rendering in _run_all(list(before)):
        fingerprint = _fingerprint(rendering.inputs)
        # The first rendering is not trusted again: a file could have changed while it ran, and
        # only a second can be bracketed by fingerprints of the files that are now known.
        trusted = not rendering.problems and before[request] == (fingerprint, rendering.inputs)
        found[request] = fingerprint if trusted else b"", rendering
    _remembered.update(found)
    while len(_remembered) > _REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return [found[request][1] for request in requests]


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


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _run_all(requests: list[Request]) -> Iterator[tuple[Request, Rendering]]:
    """A process for each core, not for each request: starting takes longer than most folders."""
    count = min(cores(), len(requests))
    shares = [requests[first::count] for first in range(count)]
    with ThreadPoolExecutor(count or 1) as pool:
        for share, renderings in zip(shares, pool.map(_run, shares), strict=True):
            yield from zip(share, renderings, strict=True)


def _run(requests: list[Request]) -> list[Rendering]:
    python, timeout = interpreter(), TIMEOUT * len(requests)
    environment = {**os.environ, "PYTHONUTF8": "1", "PYTHONWARNINGS": "ignore"}
    environment.pop("JENKINS_API_TOKEN", None)
    try:
        done = subprocess.run(
            [*python, str(Path(__file__).with_name("driver.py"))],
            cwd=requests[0].cwd,
            input=json.dumps(list(map(asdict, requests))).encode(),
            capture_output=True,
            env=environment,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise ResourceError(f"Job Builder was still rendering after {timeout} seconds") from None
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
            f"needed, with setuptools older than 82; {_INSTALL}. If the YAML needs an older Job "
            f"Builder, {_OLDER}"
        )
    return list(map(_rendering, answer["answers"], requests))


def _rendering(answer: dict[str, Any], request: Request) -> Rendering:
    jobs, views = (
        [
            Rendered(family, name, xml, left_alone, Location(shown(Path(file)), line))
            for name, xml, left_alone, file, line in answer[f"{family}s"]
        ]
        for family in ("job", "view")
    )
    return Rendering(
        jobs,
        views,
        [_problem(found, request) for found in answer["problems"]],
        [*answer["searched"], *answer["read"]],
        answer.get("allow_duplicates", False),
    )


def _problem(found: dict[str, Any], request: Request) -> Problem:
    location = Location(shown(Path(found["file"] or request.paths[0])), found["line"])
    trail = [
        text[:1].lower() + text[1:] + ("" if place == location else f" at {place}")
        for file, line, text in found["trail"]
        for place in [Location(shown(Path(file)), line)]
    ]
    message = " ".join(found["message"].split())
    message += f" ({'; '.join(trail)})" if trail else ""
    # Older versions filled in templates only, and left the braces of a plain job alone.
    if "Missing parameter" in message and any(step.startswith("in job '") for step in trail):
        message += f". If an older Job Builder takes this YAML, {_OLDER}"
    return Problem(location, f"Job Builder: {message}")
