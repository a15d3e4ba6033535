"""What `watch` costs while nothing happens, and how soon it corrects an edit. Needs Linux's /proc.

    python -m benchmarks.watch [--size 1000] [--idle 90] [--edits 8]

It needs a real, disposable Jenkins on this machine, given as for the contract suite.
"""

import argparse
import json
import os
import queue
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.endurance import held
from benchmarks.workload import JOBS_IN_A_FOLDER, ROOT_FOLDER, Workload
from tests.contract.target import open_target
from tests.workspace import Workspace

SEED = """
def request = org.kohsuke.stapler.Stapler.currentRequest
request.getParameter('names').split().each { name ->
    int cut = name.lastIndexOf('/')
    def parent = cut < 0 ? Jenkins.get() : Jenkins.get().getItemByFullName(name.take(cut))
    def file = new File(request.getParameter('xml'), name + '/config.xml')
    def item = Items.load(parent, new File(parent.rootDir, "jobs/${name.drop(cut + 1)}").with {
        it.mkdirs()
        new File(it, 'config.xml').bytes = file.bytes
        it
    })
    parent.add(item, item.name)
}
print 'done'
"""
METASPACE = """
System.gc()
print java.lang.management.ManagementFactory.memoryPoolMXBeans.find {
    it.name == 'Metaspace'
}.usage.used
"""


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def shares(pids, seconds):
    """The percentage of one core that each process takes in so many seconds."""
    before = list(map(cpu_seconds, pids))
    time.sleep(seconds)
    return [100 * (cpu_seconds(pid) - old) / seconds for pid, old in zip(pids, before, strict=True)]


def write_manifest(root, size):
    """Job Builder renders one folder of the usual jobs, and the rest are copies of its first."""
    sample = Workload(root / "sample", 1, ("", ""))
    folder, job = (
        (sample.folder / "xml" / name / "config.xml").read_text()
        for name in (ROOT_FOLDER, sample.jobs[0])
    )
    jobs = [f"{ROOT_FOLDER}/team-{n // JOBS_IN_A_FOLDER}/job-{n}" for n in range(size)]
    files = dict.fromkeys([ROOT_FOLDER, *(name.rpartition("/")[0] for name in jobs)], folder)
    files |= {name: job.replace(sample.jobs[0], name) for name in jobs}
    work = Workspace(root)
    for name, xml in files.items():
        work.write(f"xml/{name}/config.xml", xml.encode())
    work.declare(*(f"- {{job: {name}, config_file: xml/{name}/config.xml}}" for name in files))
    return list(files), jobs


def seed(jenkins, work, names):
    """As if Jenkins had found their files at its start, which is far quicker than creating them."""
    for at in range(0, len(names), 500):
        part = " ".join(names[at : at + 500])
        said = jenkins.groovy(SEED, names=part, xml=str(work.root / "xml"))
        if not said.startswith("done"):
            sys.exit(said[:2000])


def next_cycle(lines):
    while (line := lines.get(timeout=900))["event"] != "cycle":
        pass
    if line["errors"] or line["summary"]["failed"]:
        sys.exit(f"a cycle failed: {line}")
    return line


def measure(work, jenkins, jobs, options):
    java = int(jenkins.groovy("print new File('/proc/self').canonicalFile.name"))
    command = [sys.executable, "-m", "jenkins_cm", "watch", "--interval", "1h"]
    command += ["--log-format", "json"]
    lines = queue.Queue()
    with subprocess.Popen(
        command, cwd=work.root, env=os.environ | work.env, stderr=subprocess.PIPE, text=True
    ) as child:
        read = threading.Thread(target=lambda: [lines.put(json.loads(x)) for x in child.stderr])
        read.start()
        try:
            next_cycle(lines)
            time.sleep(options.idle)  # For the JVM to compile what a poll runs.
            metaspace = int(jenkins.groovy(METASPACE))
            ours, theirs = shares([child.pid, java], options.idle)
            metaspace = int(jenkins.groovy(METASPACE)) - metaspace
            delays, cpu = [], cpu_seconds(child.pid)
            for name in random.sample(jobs, options.edits):
                time.sleep(random.uniform(3, 7))
                jenkins.ui.edit(name, "Builds and tests", "Edited by hand:")
                edited = time.monotonic()
                line = next_cycle(lines)
                delays.append(time.monotonic() - edited)
                if line["summary"]["changed"] != 1 or "by hand" in jenkins.ui.config(name):
                    sys.exit(f"{name} was not corrected: {line}")
            cpu, megabytes = (cpu_seconds(child.pid) - cpu) / options.edits, held(child.pid)[0]
        finally:
            child.terminate()
            read.join()
    (alone,) = shares([java], options.idle)
    print(f"| jobs | {len(jobs):,} |\n|---|---|")
    print(f"| idle CPU of watch | {ours:.1f}% |")
    print(f"| idle CPU of Jenkins: with watch, without | {theirs:.1f}%, {alone:.1f}% |")
    print(f"| growth of Jenkins' metaspace while idle | {metaspace / 1024:,.0f} kB |")
    figures = (f"{pick(delays):.1f}" for pick in (min, statistics.median, max))
    print(f"| seconds from an edit to its correction: least, median, most | {', '.join(figures)} |")
    print(f"| CPU seconds of watch for each edit, with the wait before it | {cpu:.1f} |")
    print(f"| resident MB of watch | {megabytes:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--idle", type=float, default=90, help="seconds for each idle measurement")
    parser.add_argument("--edits", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_target(Path(folder, "home")) as jenkins:
        if not jenkins.real:
            sys.exit("set JENKINS_CM_TEST_URL to a real controller")
        names, jobs = write_manifest(Path(folder), options.size)
        work = Workspace(Path(folder), jenkins)
        seed(jenkins, work, names)
        measure(work, jenkins, jobs, options)


if __name__ == "__main__":
    main()
