"""jenkins-cm beside Job Builder and a plain python-jenkins loop: one controller, one run.

    python -m benchmarks.speed [--sizes 100,1000,10000] [--peers-up-to N]

It uses the disposable controller that JENKINS_CM_TEST_URL names, as the contract suite does, and
otherwise a sandbox, whose figures say little. Times are of whole processes.
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.relay import Relay
from benchmarks.workload import BIN, Workload, timed
from tests.contract.target import open_target
from tests.support import EXAMPLES, ROOT

DELAY = 0.02
WORKERS = (1, 4, 8, 16)
SEEDER = ["Overall/Read", "Job/Read", "Job/Create", "Job/Configure"]


def row(work, *cells):
    print("|", " | ".join([work, *cells]), "|", flush=True)


def median(run, times=5):
    return sorted((run() for _ in range(times)), key=lambda each: each.seconds)[times // 2]


def quiet(run, times=5):
    timing = median(run, times)
    if timing.changed:
        sys.exit(f"a run that should be quiet changed {timing.changed} resources")
    return timing


def beside(name, peer, ours):
    return f"{name} {peer.seconds:.1f} s ({peer.seconds / ours.seconds:.1f} times ours)"


def counted(relay, run):
    relay.take_counts()
    timing = run()
    requests, writes = relay.take_counts()
    return timing, f"{requests:,} requests, {writes:,} REST writes, {timing.changed:,} changed"


def start_up():
    def cost(*command):
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    pairs = [
        (cost(sys.executable, "-c", ""), cost(BIN / "jenkins-cm", "--help")) for _ in range(21)
    ]
    bare, ours = (statistics.median(each) for each in zip(*pairs, strict=True))
    row(
        "`--help`",
        f"{ours:.3f} s",
        f"bare Python {bare:.3f} s; ours is {ours / bare:.1f} times that",
    )


def story(jenkins, work):
    jenkins.make_open()
    shutil.copytree(EXAMPLES / "story", work / "story")
    (work / "story" / "undo.yaml").write_text("resources: [security_realm: none]")
    with Relay(jenkins.url, 0) as relay:

        def run(manifest="jenkins.yaml"):
            env = {"JENKINS_URL": relay.urls[0], "JENKINS_USER_ID": "", "JENKINS_API_TOKEN": ""}
            command = [BIN / "jenkins-cm", "apply", manifest, "--format=json", "--state-dir=state"]
            return timed(command, work / "story", env)

        run()
        timing, counts = counted(relay, lambda: quiet(run, 1))
        row("the story, quiet", f"{timing.seconds:.2f} s", counts)
        shutil.rmtree(work / "story" / "state")
        timing, counts = counted(relay, lambda: quiet(run, 1))
        row("the story, quiet, no state", f"{timing.seconds:.2f} s", counts)
        run("undo.yaml")


class Bench:
    def __init__(self, jenkins, relay, peers_up_to):
        self.jenkins, self.relay, self.peers_up_to = jenkins, relay, peers_up_to
        self.ways = {"no delay": jenkins.url, "20 ms": relay.urls[0]}
        self.workers = dict.fromkeys(self.ways, WORKERS)
        self.seeder = "seeder", jenkins.add_login("seeder", SEEDER)
        self.earlier = None

    def measure(self, load):
        name, slow = f"{load.size:,} jobs", self.relay.urls[0]
        peers = load.size <= self.peers_up_to
        seeding, counts = counted(self.relay, lambda: load.ours(slow))
        direct = self._quiet_runs(name, load, peers)
        self._limited(name, load)
        self._drifted(name, load)
        if self.earlier:
            size, seconds = self.earlier
            ratio = f"{direct.seconds / seconds:.1f} times the quiet run of {size:,}"
            row(
                f"{name}, growth",
                ratio,
                f"{direct.megabytes:.0f} MB; seeding {seeding.megabytes:.0f} MB",
            )
        self.earlier = load.size, direct.seconds
        notes = [counts]
        if load.size <= 1000:
            self._fleet(name, load)
        if peers and load.size <= 1000:
            self._clear(load)
            load.job_builder_folders(self.jenkins.url)
            workers = self.workers["20 ms"][0]
            peer = f"Job Builder, {workers} workers,", load.job_builder(slow, workers)
            notes.append(beside(*peer, seeding))
            self._clear(load)
            wide = load.ours(slow, "--parallel=16", state="wide")
            row(
                f"{name}, first seeding, --parallel 16",
                f"{wide.seconds:.2f} s",
                beside(*peer, wide),
            )
        row(f"{name}, first seeding, 20 ms", f"{seeding.seconds:.2f} s", "; ".join(notes))
        self._clear(load)

    def _quiet_runs(self, name, load, peers):
        results = {}
        for way, url in self.ways.items():
            load.ours(url), load.ours(url)
            ours = results[way] = quiet(partial(load.ours, url))
            notes = [f"{ours.cpu:.2f} s of CPU", f"{ours.megabytes:.0f} MB"]
            if way == "20 ms":
                notes.append(counted(self.relay, partial(load.ours, url))[1])
            elif self.jenkins.real:
                bare = median(partial(load.bare_read, url.rstrip("/")))
                notes.append(
                    f"{ours.seconds / bare.seconds:.1f} times a bare read of {bare.seconds:.2f} s"
                )
            # At 20 ms, the peers would take most of an hour over 10,000 jobs.
            compared = peers and (way == "no delay" or load.size <= 1000)
            peer = self._best_job_builder(load, way) if compared else None
            if peer:
                notes += beside("plain loop", load.plain_loop(url), ours), beside(*peer, ours)
            row(f"{name}, quiet, {way}", f"{ours.seconds:.2f} s", "; ".join(notes))
            if way == "no delay":
                self._other_starts(name, load, url, peer)
        return results["no delay"]

    def _other_starts(self, name, load, url, peer):
        def in_full():
            """As when one file has changed, or the manifest has other types too."""
            with (load.folder / "xml" / load.jobs[0] / "config.xml").open("a") as file:
                file.write("\n")
            return load.ours(url)

        def without_state(manifest):
            return load.ours(url, manifest=manifest, state=tempfile.mkdtemp(dir=load.folder))

        from_yaml = partial(load.ours, url, manifest="from-yaml.yaml", state="yaml-state")
        from_yaml(), from_yaml()
        for how, timing in {
            "no shortcut": quiet(in_full),
            "from Job Builder's YAML": quiet(from_yaml),
            "no state": quiet(partial(without_state, "jenkins.yaml"), 3),
            "from Job Builder's YAML, no state": quiet(partial(without_state, "from-yaml.yaml"), 3),
        }.items():
            notes = [f"{timing.cpu:.2f} s of CPU", f"{timing.megabytes:.0f} MB"]
            notes += [beside(*peer, timing)] if peer else []
            row(f"{name}, quiet, {how}", f"{timing.seconds:.2f} s", "; ".join(notes))

    def _best_job_builder(self, load, way):
        """Each size tries the better half of the worker counts that the size before it tried."""
        runs = {n: load.job_builder(self.ways[way], n) for n in self.workers[way]}
        ranked = sorted(runs, key=lambda n: runs[n].seconds)
        self.workers[way] = ranked[: max(1, len(ranked) // 2)]
        return f"Job Builder, {ranked[0]} workers,", runs[ranked[0]]

    def _limited(self, name, load):
        def run():
            return load.ours(self.relay.urls[0], state="seeder", login=self.seeder)

        timing, counts = counted(self.relay, lambda: quiet(run, 1))
        items = f"{load.size + len(load.folders):,} items"
        row(
            f"{name}, quiet, no Administer, no state, 20 ms",
            f"{timing.seconds:.2f} s",
            f"{counts}, for {items}",
        )

    def _drifted(self, name, load):
        url = self.relay.urls[0]
        load.ours(url)
        pairs = []
        for _ in range(3):
            calm = quiet(lambda: load.ours(url), 1)
            for job in load.jobs[:: load.size // 10]:
                self.jenkins.ui.edit(job, "--part 3", "--part three")
            timing, counts = counted(self.relay, lambda: load.ours(url))
            pairs.append((timing.seconds / calm.seconds, timing.seconds, counts))
        ratio, seconds, counts = sorted(pairs)[1]
        row(
            f"{name}, 10 drifted, 20 ms",
            f"{seconds:.2f} s",
            f"{counts}; {ratio:.2f} times a quiet run",
        )

    def _fleet(self, name, load):
        def of(count):
            load.fleet(self.relay.urls[:count]), load.fleet(self.relay.urls[:count])
            return quiet(lambda: load.fleet(self.relay.urls[:count]), 3)

        one, twenty = of(1), of(20)
        ratios = (
            f"{twenty.seconds / one.seconds:.1f} times one; "
            f"{twenty.cpu:.2f} s of CPU, {twenty.cpu / one.cpu:.1f} times one"
        )
        row(f"{name} on each of 20 controllers, quiet, 20 ms", f"{twenty.seconds:.2f} s", ratios)

    def _clear(self, load):
        """Folder by folder: deleting 10,000 jobs takes longer than one request may."""
        for folder in reversed(load.folders):
            self.jenkins.ui.delete(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="100,1000,10000")
    parser.add_argument("--peers-up-to", type=int, default=10_000, metavar="N")
    arguments = parser.parse_args()
    # As pip does for an installed package, and has done for the peers.
    compileall.compile_dir(ROOT / "jenkins_cm", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        with open_target(work / "home") as jenkins, Relay(jenkins.url, DELAY, 20) as relay:
            version = jenkins.ui.get("/api/json").headers["X-Jenkins"]
            print(f"{'Jenkins' if jenkins.real else 'The sandbox, as'} {version}\n")
            print("| work | jenkins-cm | beside it |\n|---|---|---|")
            start_up()
            bench = Bench(jenkins, relay, arguments.peers_up_to)
            for size in map(int, arguments.sizes.split(",")):
                load = Workload(work / str(size), size, (jenkins.username, jenkins.token))
                bench.measure(load)
            story(jenkins, work)
            print(f"\nA job's XML has {load.job_bytes:,} bytes.")


if __name__ == "__main__":
    main()
