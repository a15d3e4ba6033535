"""Finds Job Builder, runs the driver under it, and caches the answer by all of its inputs."""

from __future__ import annotations

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from jenkins_cm.errors import Location, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.observing import Observations, observe
from jenkins_cm.state.cache import Cache
from jenkins_cm.state.directory import file_name

Json = dict[str, Any]

TIMEOUT = 600
"""Seconds for each request."""
_OF_PYTHON = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONSAFEPATH")
_INSTALL = "install it with: pip install 'jenkins-cm[job-builder]'"
_OLDER = "render it with that version, and give the folder of XML that `jenkins-jobs test -o` wrote"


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


def render(requests: Sequence[Request], cache: Cache, noted: Observations) -> list[Rendering]:
    """Each apart from the others, from one `cwd`. One whose inputs are as before is not run."""
    if not requests:
        return []
    environment = _environment()
    look = functools.cache(functools.partial(observe, environment=environment))
    how = [python := interpreter(), list(map(environment.get, _OF_PYTHON))]
    for variable in (*_OF_PYTHON, "JJB_CONF", *["PATH"] * (python != [sys.executable])):
        noted.look("variable", variable)

    def now(looks: Iterable[Sequence[str]]) -> bytes:
        return json.dumps([how, [[kind, each, look(kind, each)] for kind, each in looks]]).encode()

    def note(looks: Iterable[Sequence[str]]) -> None:
        for kind, each in looks:
            noted.add(kind, each, observe(kind, each) if kind == "variable" else look(kind, each))

    names = {request: f"job builder {file_name(repr(request))}" for request in requests}
    answers = {}
    for request, name in names.items():
        if (looks := cache.get(f"{name} inputs")) and (answer := cache.unseal(name, now(looks))):
            answers[request] = answer
            note(looks)
    rendered = list(_run_all([each for each in names if each not in answers]))
    look.cache_clear()
    for request, answer in rendered:
        answers[request], observed = answer, answer.pop("observed")
        looks = [[kind, subject] for kind, subject, _ in observed or ()]
        # A file that changed while it was rendered rules out caching.
        if answer["problems"] or (inputs := now(looks)) != json.dumps([how, observed]).encode():
            noted.complete = False
            continue
        cache.put(f"{names[request]} inputs", looks)
        cache.seal(names[request], inputs, answer)  # The XML may hold passwords.
        note(looks)
    return [_rendering(answers[request], request) for request in requests]


def _environment() -> dict[str, str]:
    environment = {**os.environ, "PYTHONUTF8": "1", "PYTHONWARNINGS": "ignore"}
    environment.pop("JENKINS_API_TOKEN", None)
    return environment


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


def _run_all(requests: list[Request]) -> Iterator[tuple[Request, Json]]:
    """A process for each core, not for each request: starting takes longer than most folders."""
    count = min(cores(), len(requests))
    shares = [requests[first::count] for first in range(count)]
    with ThreadPoolExecutor(count or 1) as pool:
        for share, answers in zip(shares, pool.map(_run, shares), strict=True):
            yield from zip(share, answers, strict=True)


def _run(requests: list[Request]) -> list[Json]:
    python, timeout = interpreter(), TIMEOUT * len(requests)
    try:
        done = subprocess.run(
            [*python, str(Path(__file__).with_name("driver.py"))],
            cwd=requests[0].cwd,
            input=json.dumps(list(map(asdict, requests))).encode(),
            capture_output=True,
            env=_environment(),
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
    return list(answer["answers"])


def _rendering(answer: Json, request: Request) -> Rendering:
    named = functools.cache(lambda file: shown(Path(file)))
    jobs, views = (
        [
            Rendered(family, name, xml, left_alone, Location(named(file), line))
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


def _problem(found: Json, request: Request) -> Problem:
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
