"""A quiet plan of jobs from Job DSL, beside running their seed job again.

python -m benchmarks.job_dsl [--jobs 1000] [--repeats 3]

It needs a real, disposable controller, given as for the contract suite, and wipes it.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.relay import Relay
from benchmarks.workload import BIN, JOBS_IN_A_FOLDER, ROOT_FOLDER, timed
from tests.contract.sources.seed import seed_job
from tests.contract.target import open_target

# The jobs of benchmarks/workload.py.
SCRIPT = """\
folder('%(root)s')
(0..<%(size)d).each { n ->
    def team = "%(root)s/team-${n.intdiv(%(in_a_folder)d)}"
    def path = "$team/job-$n"
    def script = (0..8).collect { "./build.sh --part $it --of $path --verbose" }.join('\\n')
    if (n %% %(in_a_folder)d == 0) folder(team)
    job(path) {
        description("Builds and tests ${path}.")
        label('linux')
        logRotator(30, 50)
        parameters {
            stringParam('BRANCH', 'main', 'What to build')
            booleanParam('CLEAN', true, 'Start afresh')
            choiceParam('TARGET', ['dev', 'staging'], 'Where')
        }
        steps {
            shell(script)
            shell(script.replace('build', 'check'))
        }
        publishers {
            archiveArtifacts { pattern('dist/**'); allowEmpty() }
            mailer('team@example.org')
        }
    }
}
"""


def plan(folder, jenkins, relay, manifest, state):
    """It ends the benchmark unless the plan is empty."""
    login = {"JENKINS_USER_ID": jenkins.username, "JENKINS_API_TOKEN": jenkins.token}
    command = [BIN / "jenkins-cm", "plan", manifest, "--format", "json", "--state-dir", state]
    timing = timed(command, folder, {"JENKINS_URL": relay.urls[0], **login})
    assert json.loads(timing.stdout)["summary"]["unchanged"], timing.stdout
    return timing.seconds, relay.take_counts()[0]


def measure(root, size, repeats):
    """The seconds and requests of each way, taken in turns so that all meet the same load."""
    (folder := root / "work").mkdir()
    words = {"root": ROOT_FOLDER, "size": size, "in_a_folder": JOBS_IN_A_FOLDER}
    (folder / "jobs.groovy").write_text(SCRIPT % words)
    for name, sandboxed in (("sandboxed", "true"), ("open", "false")):
        entry = f"{{job_dsl: jobs.groovy, groovy_sandbox: {sandboxed}, timeout: 10m}}"
        (folder / f"{name}.yaml").write_text(f"resources: [{entry}]")
    rows = {}
    with (
        open_target(root / "home") as jenkins,
        Relay(jenkins.url, 0) as relay,
        seed_job(jenkins, folder, "jobs.groovy") as seed,
    ):
        seed()
        plan(folder, jenkins, relay, "sandboxed.yaml", root / "state")
        for turn in range(repeats):
            for way, figures in {
                # As Jenkins times it: no queue, no checkout, and no Groovy sandbox.
                "the seed job again": (seed()["duration"] / 1000, "-"),
                "plan": plan(folder, jenkins, relay, "sandboxed.yaml", root / "state"),
                "plan, no state": plan(folder, jenkins, relay, "sandboxed.yaml", root / str(turn)),
                "plan, no Groovy sandbox": plan(
                    folder, jenkins, relay, "open.yaml", root / "state"
                ),
            }.items():
                rows.setdefault(way, []).append(figures)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not os.environ.get("JENKINS_CM_TEST_URL"):
        sys.exit("the sandbox runs no Groovy; see docs/contributing/sandbox.md for a real Jenkins")
    with tempfile.TemporaryDirectory() as root:
        rows = measure(Path(root), options.jobs, options.repeats)
    medians = {way: statistics.median(s for s, _ in runs) for way, runs in rows.items()}
    print(f"| {options.jobs:,} jobs | median s | each | requests |\n|---|---|---|---|")
    for way, runs in rows.items():
        each = ", ".join(f"{seconds:.1f}" for seconds, _ in runs)
        print(f"| {way} | {medians[way]:.1f} | {each} | {runs[-1][1]} |")
    print(f"\nLoad: {os.getloadavg()[1]:.1f} over five minutes, on {os.cpu_count()} cores")
    sys.exit(medians["plan"] >= medians["the seed job again"] and "the seed job is faster")


if __name__ == "__main__":
    main()
