"""Whether `watch` holds its memory, threads and descriptors flat. Needs Linux's /proc.

    python -m benchmarks.endurance [--cycles 1000]

The loop runs in a process of its own, with a hook and metrics, on the contract suite's controller.
Meanwhile a job drifts after every 10th cycle, and the manifest is broken for 5 in every 100.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.contract.jobs.configs import project
from tests.contract.target import open_target
from tests.workspace import Workspace

JOBS = 20


def held(pid):
    time.sleep(1)  # For the hook, and for the threads of the cycle to end.
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    targets = [os.readlink(each) for each in Path(f"/proc/{pid}/fd").iterdir()]
    sockets = sum(target.startswith("socket:") for target in targets)
    return int(status["VmRSS"].split()[0]) / 1024, int(status["Threads"]), len(targets), sockets


def endure(work, jenkins, cycles):
    work.write("job.xml", project("declared"))
    entries = [f"- {{job: job-{number}, config_file: job.xml}}" for number in range(JOBS)]
    work.declare(*entries, "- num_executors: 2", "- {exec: idle, command: 'true', unless: 'true'}")
    good = work.read("jenkins.yaml")
    command = [sys.executable, "-m", "jenkins_cm", "watch", "--interval", "1h", "--listen", "0"]
    command += ["--log-format", "json", "--hook", "true", "--poll", "0"]
    scraper = jenkins.client().session
    print("| cycle | resident MB | threads | descriptors | sockets |\n|---|---|---|---|---|")
    with subprocess.Popen(
        command, cwd=work.root, env=os.environ | work.env, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            lines = map(json.loads, child.stderr)
            url = next(lines)["listen"]
            for line in (line for line in lines if line["event"] == "cycle"):
                number = line["cycle"]
                if line["errors"] or line["summary"]["failed"]:
                    sys.exit(f"cycle {number} failed: {line}")
                scraper.get(f"{url}/metrics").raise_for_status()
                if number % max(cycles // 5, 1) == 0 or number == cycles // 10:
                    row = "| {} | {:.1f} | {} | {} | {} |".format(number, *held(child.pid))
                    print(row, flush=True)
                if number >= cycles:
                    break
                if number % 10 == 0:
                    jenkins.ui.edit("job-0", "declared", f"drift {number}")
                if number % 100 in (50, 55):
                    work.write("jenkins.yaml", good if number % 100 == 55 else "resources: [")
                else:
                    child.send_signal(signal.SIGHUP)
        finally:
            child.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=1000)
    cycles = parser.parse_args().cycles
    with tempfile.TemporaryDirectory() as folder, open_target(Path(folder, "home")) as jenkins:
        endure(Workspace(Path(folder), jenkins), jenkins, cycles)


if __name__ == "__main__":
    main()
