"""Every fault at every request and write of one full run, on the sandbox.

python -m benchmarks.faults [WORD...]     only the rows whose name holds one of the words
"""

import itertools
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from tests.faults.trial import DAMAGE, FAULTS, Scene

OUTCOMES = ["ridden out", "finished by the next run", "refreshed twice", "wrong"]


def sweep(name, trial, numbers):
    counts = Counter()
    for number in numbers:
        try:
            outcome = trial(number)
        except Exception:
            outcome = "wrong"
            print(f"{name}, at {number}:\n{traceback.format_exc()}", file=sys.stderr)
        if outcome is None or counts["wrong"] > 20:
            break
        counts[outcome] += 1
    cells = [name, counts.total(), *(counts[outcome] for outcome in OUTCOMES)]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return counts["wrong"]


def main(words):
    with tempfile.TemporaryDirectory() as scratch:
        scene = Scene(Path(scratch))
        requests, writes = range(1, scene.requests + 1), range(1, scene.writes + 1)
        rows = [(name, partial(scene.with_fault, name), requests) for name in FAULTS]
        for moment in ("before", "after"):
            trial = partial(scene.killed_at_write, moment=moment)
            rows.append((f"SIGKILL {moment} a write", trial, writes))
        rows.append(
            ("SIGKILL around a state file", scene.killed_at_state_write, itertools.count(1))
        )
        rows.append(("state disk full", scene.with_full_disk, itertools.count(1)))
        for name in DAMAGE:
            rows.append(
                (f"state file {name}", partial(scene.with_damage, name), itertools.count(0))
            )
        print(f"The run has {scene.requests} requests, of which {scene.writes} are writes.\n")
        print("|", " | ".join(["fault", "trials", *OUTCOMES]), "|\n|" + "---|" * 6)
        chosen = [row for row in rows if not words or any(word in row[0] for word in words)]
        return sum(sweep(*row) for row in chosen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) > 0)
