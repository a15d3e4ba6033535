"""Work in a checkout with nothing but Python. Each command sets up what it needs in .venv.

python3 dev.py story          run examples/story twice on the sandbox
python3 dev.py test [ARG...]  run the tests; the arguments go to pytest
python3 dev.py lint           run ruff, mypy and the import contract
python3 dev.py generate       rewrite types/ and docs/reference/types.md from the code
python3 dev.py lowest         print the oldest allowed dependencies, as constraints for pip
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("JENKINS_CM_VENV", ROOT / ".venv"))
CONSTRAINTS = os.environ.get("JENKINS_CM_CONSTRAINTS")


def run(tool: str, *arguments: object, cwd: Path = ROOT) -> None:
    if status := subprocess.call([str(VENV / "bin" / tool), *map(str, arguments)], cwd=cwd):
        sys.exit(status)


def output(*arguments: str) -> str:
    return subprocess.check_output([VENV / "bin" / "jenkins-cm", *arguments], text=True)


def install(extra: str) -> None:
    wanted = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text()}"
    stamp = VENV / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing jenkins-cm[{extra}] into {VENV}", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    bounds = ["--constraint", CONSTRAINTS] if CONSTRAINTS else []
    run("pip", "install", "-q", "--disable-pip-version-check", *bounds, "-e", f".[{extra}]")
    stamp.write_text(wanted)


def story() -> None:
    install("job-builder")
    for name in ("JENKINS_USER_ID", "JENKINS_API_TOKEN"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as state:
        for flags in ([], ["--detailed-exitcodes"]):
            command = ["apply", "examples/story/jenkins.yaml", "--sandbox", *flags]
            print("\n$ jenkins-cm", *command, flush=True)
            run("jenkins-cm", *command, "--state-dir", state)


def test(*arguments: str) -> None:
    install("test")
    # A real controller is one, so its tests take turns.
    workers = [] if os.environ.get("JENKINS_CM_TEST_URL") else ["-n", "auto"]
    run("pytest", *workers, *arguments)


def lint() -> None:
    install("lint")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("lint-imports")


def generate() -> None:
    import json

    install("job-builder")
    shutil.rmtree(ROOT / "types", ignore_errors=True)
    (ROOT / "types").mkdir()
    (ROOT / "types" / "manifest.json").write_text(output("schema"))
    for name in (each["name"] for each in json.loads(output("types", "--format", "json"))["types"]):
        (ROOT / "types" / f"{name}.json").write_text(output("schema", name))
    (ROOT / "docs" / "reference" / "types.md").write_text(output("types", "--format", "markdown"))


def lowest() -> None:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["job-builder"]:
        if bound := re.match(r"([\w-]+)>=([\d.]+)", requirement):
            print(f"{bound[1]}=={bound[2]}")
        elif requirement in project["dependencies"]:
            sys.exit(f"pyproject.toml: {requirement} does not begin with a lower bound")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("jenkins-cm needs Python 3.11 or later")
    name, *rest = sys.argv[1:] or [""]
    if name == "test":
        test(*rest)
    elif name in ("story", "lint", "generate", "lowest") and not rest:
        globals()[name]()
    else:
        sys.exit(__doc__)
