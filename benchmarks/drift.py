"""The requests that it takes to correct one drift among 100 resources of a type.

python -m benchmarks.drift
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.relay import Relay
from jenkins_cm.controller import Call
from tests.contract.connected import connect
from tests.contract.target import open_target
from tests.workspace import Workspace

COUNT, TARGET = 100, 12
ENTRIES = {
    "users": "- {user: u%d, full_name: %s, password: a-password}",
    "views": "- {view: v%d, description: %s}",
    "nodes": "- {node: n%d, description: %s, remote_directory: /srv}",
    "credentials": "- {credentials: c%d, description: %s, kind: secret_text, secret: a-secret}",
    "folders": "- {folder: f%d, description: %s}",
}


def other_settings(jenkins):
    """No controller has 100, so: each that has a switch or a number, at its live values."""
    with connect(jenkins) as controller:
        names = [one["name"] for one in controller.bridge.call("list", kind="settings")]
        answers = controller.bridge.batch([Call("get", target=f"extension:{n}") for n in names])
    for name, answer in zip(names, answers, strict=True):
        if values := {k: v for k, v in answer.value()["values"].items() if isinstance(v, int)}:
            yield f"- {{setting: '{name}', values: {json.dumps(values)}}}"


def measure(root, kind):
    """How many resources there are, and the requests of a quiet run and of one that corrects."""
    with open_target(root / "home") as jenkins, Relay(jenkins.url, 0) as relay:
        if kind == "settings":
            first = "- {setting: jenkins, values: {systemMessage: %s}}"
            others = list(other_settings(jenkins))
        else:
            first = ENTRIES[kind].replace("%d", "0")
            others = [ENTRIES[kind] % (number, "right") for number in range(1, COUNT)]
        ours, someone_else = Workspace(root / "ours", jenkins), Workspace(root / "other", jenkins)
        ours.env["JENKINS_URL"] = relay.urls[0]
        ours.settle(first % "right", *others)
        relay.take_counts()
        ours.assert_quiet()
        quiet, _ = relay.take_counts()
        someone_else.settle(first % "edited")
        assert len(ours.converge().changed) == 1
        return 1 + len(others), quiet, relay.take_counts()[0]


def main():
    print("| type | resources | quiet | first one drifted |\n|---|---|---|---|")
    most = 0
    for kind in (*ENTRIES, "settings"):
        with tempfile.TemporaryDirectory() as root:
            count, quiet, drifted = measure(Path(root), kind)
        print(f"| {kind} | {count} | {quiet} | {drifted} |", flush=True)
        most = max(most, drifted)
    sys.exit(most > TARGET and f"more than {TARGET} requests")


if __name__ == "__main__":
    main()
