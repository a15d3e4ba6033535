"""What ten times the input costs, in CPU time and in bytes read. Each run has a new sandbox.

python -m benchmarks.growth [--scale 1] [DIMENSION ...]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.relay import Relay
from jenkins_cm.sandbox import Sandbox
from tests.workspace import Workspace

MOST = 12
ATTEMPTS = 3
CPU_LIMIT = 60
DIMENSIONS = {}


@dataclass
class Dimension:
    prepare: Callable
    """Makes an input of some size in a workspace."""
    size: int
    command: tuple
    error: str | None

    def run(self, work):
        return work.cli(self.command[0], work.manifest, *self.command[1:])

    def check(self, run):
        """It has ended as intended, and so has done the work that is to be measured."""
        ended = self.error in run.output if self.error else run.exit_status != 1
        assert ended, run.output[-600:]


def dimension(size, *command, error=None):
    def register(prepare):
        DIMENSIONS[prepare.__name__.replace("_", "-")] = Dimension(prepare, size, command, error)
        return prepare

    return register


def each(count, text):
    """The text so many times, with its number in place of each `#`."""
    return "\n".join(text.replace("#", str(number)) for number in range(count))


def loop(count):
    return f'for_each: !template "{{{{ range({count}) | list }}}}"'


@dimension(200, "plan")
def resources(work, n):
    work.declare(each(n, "- {folder: f#, description: d#}"))


@dimension(20, "apply")
def new_jobs(work, n):
    work.declare(each(n, "- {pipeline: p#, script: echo-#}"))


@dimension(100, "plan")
def edges_of_loops(work, n):
    work.declare(
        f"- {{exec: a, command: [/bin/true], {loop(n)}}}",
        f"- {{exec: b, command: [/bin/true], refreshonly: true, subscribe: 'exec:a', {loop(n)}}}",
    )


@dimension(100, "plan")
def edges_of_entries(work, n):
    work.declare(
        each(n, "- {exec: first#, command: [/bin/true], notify: 'exec:a'}"),
        f"- {{exec: a, command: [/bin/true], {loop(n)}}}",
        each(n, "- {exec: last#, command: [/bin/true], subscribe: 'exec:a'}"),
    )


@dimension(100, "validate")
def implied_edges(work, n):
    work.declare(
        each(n, "- {credentials: c#, kind: secret_text, secret: a-secret}"),
        each(n, "- {cloud: c#, kind: kubernetes}"),
    )


@dimension(100, "graph")
def drawn_edges(work, n):
    edges_of_loops(work, n)


@dimension(30, "apply")
def refreshes(work, n):
    edges_of_loops(work, n)


@dimension(100, "plan")
def facts(work, n):
    work.declare(
        each(n, "- {fact: a#, value: {part: x}}\n- {fact: b#, value: !fact a#.part}"),
        each(n, '- {fact: c#, value: !template "{{ controller.name }}"}'),
    )


@dimension(200, "plan")
def values_of_one_fact(work, n):
    work.declare(
        "- {fact: total, value: 0}",
        f'- {{fact: total, value: !template "{{{{ total + item }}}}", {loop(n)}}}',
    )


@dimension(30, "apply")
def registered_results(work, n):
    work.declare(
        f"- {{exec: a, command: [/bin/true], register: ran, {loop(n)}}}",
        f'- {{fact: b, value: !template "{{{{ ran.results[item].rc }}}}", {loop(n)}}}',
    )


@dimension(100, "plan")
def local_files(work, n):
    for number in range(n):
        work.write(f"in/{number}/text", f"{number}\n")
    work.declare(
        each(n, "- {file: out/#, content: !file in/#/text}\n- {file: copy/#, source: out/#}")
    )


@dimension(50, "validate")
def included_files(work, n):
    for number in range(n):
        work.write(f"jobs/{number}.yaml", f'resources: [folder: !template "{{{{ v{number} }}}}"]')
        work.write(f"vars/{number}.yaml", f"vars: {{v{number}: f{number}}}")
    work.declare("- folder: own", top="include: [jobs/*.yaml, vars/*.yaml]")


@dimension(50, "validate")
def includes_with_variables(work, n):
    work.write("team.yaml", 'resources: [folder: !template "{{ team }}"]')
    work.declare(
        "- folder: own", top="include:\n" + each(n, "- {file: team.yaml, vars: {team: t#}}")
    )


@dimension(100, "plan")
def lookups(work, n):
    teams, order = each(n, "    t#: {lead: a#, size: #}"), each(n, "  - t#")
    work.declare(
        """
        - {fact: unused, value: x}
        - file: !template "out/{{ item }}"
          content: !template "{{ teams[item].lead }} {{ order[teams[item].size] }}"
          for_each: !template "{{ order }}"
        """,
        top=f"vars:\n  teams:\n{teams}\n  order:\n{order}",
    )


@dimension(200, "validate")
def product(work, n):
    lists = f'{{a: !template "{{{{ range({n // 2}) | list }}}}", b: [x, y]}}'
    name = '!template "f{{ item.a }}{{ item.b }}"'
    work.declare(f"- {{folder: {name}, for_each: !product {lists}}}")


@dimension(100, "validate")
def overrides(work, n):
    work.declare(each(n, "- folder: f#"), each(n, "- {folder: f#, override: true, description: x}"))


@dimension(50, "validate")
def merged_settings(work, n):
    work.declare(each(n, "- {setting: jenkins, values: {field#: x}}"))


@dimension(100, "validate", error="did you mean 'job:")
def wrong_references(work, n):
    work.declare(each(n, "- {folder: folder-number-#, require: 'job:fodler-number-#'}"))


@dimension(100, "validate", error="nothing to override")
def wrong_overrides(work, n):
    work.declare(each(n, "- folder: folder-#\n- {folder: fodler-#, override: true}"))


@dimension(100, "validate", error="is undefined")
def wrong_variables(work, n):
    work.declare(
        each(n, '- {folder: f#, description: !template "{{ vairable_# }}"}'),
        top="vars:\n" + each(n, "  variable_#: x"),
    )


@dimension(100, "validate", error="does not exist")
def missing_files(work, n):
    for number in range(n):
        work.write(f"jobs/job-{number}.xml", "<project/>")
    work.declare(each(n, "- {job: j#, config_file: jobs/jbo-#.xml}"))


@dimension(1000, "plan")
def lines_of_a_diff(work, n):
    work.write("text", each(n // 2, "same #\nold #"))
    work.write("new", each(n // 2, "same #\nnew #"))
    work.declare("- {file: text, source: new}")


@dimension(1000, "plan")
def lines_of_a_script(work, n):
    work.write("script", each(n // 4, "same #\nold #\n}\n}"))
    work.declare("- {pipeline: p, script: !file script}")
    work.converge()
    work.write("script", each(n // 4, "same #\nnew #\n}\n}"))


@dimension(100, "plan")
def fragments(work, n):
    work.declare("- concat: whole", each(n, "- {fragment: f#, target: whole, content: line-#}"))


@dimension(100, "validate")
def secrets_in_a_variable(work, n):
    work.declare(
        "- {fact: unused, value: x}",
        each(n, '- {folder: f#, description: !template "{{ teams.t#.lead }}"}'),
        top="vars:\n  teams:\n" + each(n, "    t#: {lead: a#, key: !secret a-key-#}"),
    )


@dimension(100, "validate", error="dependency cycle")
def cycles(work, n):
    work.declare(each(n, "- {folder: a#, require: 'job:b#'}\n- {folder: b#, require: 'job:a#'}"))


@dimension(20, "validate")
def controllers(work, n):
    work.declare(
        "- {folder: f, notify: 'exec:a'}\n- {exec: a, command: [/bin/true]}",
        each(5, "- {folder: f/g#, require: 'exec:a'}"),
        top="controllers:\n" + each(n, "  c#: {url: 'http://127.0.0.1:1/c#'}"),
    )


@dimension(10, "apply")
def new_credentials(work, n):
    work.declare(each(n, "- {credentials: c#, kind: secret_text, secret: a-secret}"))


@dimension(10, "apply")
def changed_credentials(work, n):
    new_credentials(work, n)
    work.converge()
    work.declare(each(n, "- {credentials: c#, kind: secret_text, secret: another-secret}"))


@dimension(10, "apply")
def deleted_credentials(work, n):
    new_credentials(work, n)
    work.converge()
    work.declare(each(n, "- {credentials: c#, ensure: absent}"))


@dimension(10, "apply")
def commands_between_jobs(work, n):
    work.declare(each(n, "- folder: f#"))
    work.converge()
    work.declare(each(n, "- folder: f#\n- {exec: e#, command: [/bin/true], changed_when: false}"))


@dimension(10, "apply")
def new_clouds(work, n):
    work.settle("- plugin: kubernetes")
    work.declare(each(n, "- {cloud: c#, kind: kubernetes}"))


@dimension(10, "apply")
def changed_clouds(work, n):
    new_clouds(work, n)
    work.converge()
    work.declare(each(n, "- {cloud: c#, arguments: {namespace: other}}"))


@dimension(20, "plan", "--unmanaged")
def unmanaged(work, n):
    work.declare(each(n, "- folder: f#\n- folder: other#"))
    work.converge()
    work.declare(each(n, "- folder: f#"))


@dimension(10, "rollback")
def rollback(work, n):
    work.declare(each(n, "- {folder: f#, description: old}"))
    work.converge()
    work.declare(each(n, "- {folder: f#, description: new}\n- folder: new#"))
    work.converge()


def bytes_from_files():
    """Linux counts these for each process. What arrives on a socket is not among them."""
    return int(Path("/proc/self/io").read_text().split()[1])


def timed(work, one, pipe):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT, CPU_LIMIT))
    read, started = bytes_from_files(), time.process_time()
    run = one.run(work)
    cost = time.process_time() - started, bytes_from_files() - read
    one.check(run)
    pipe.send(cost)


def measure(one, size, *, warming=False):
    """CPU seconds and bytes. The command runs in a fork, so the sandbox's own work is left out."""
    with (
        tempfile.TemporaryDirectory() as root,
        Sandbox(Path(root, "home")) as jenkins,
        Relay(jenkins.url, 0) as relay,
    ):
        work = Workspace(Path(root), jenkins)
        work.env["JENKINS_URL"] = relay.urls[0]
        one.prepare(work, size)
        if warming:
            return one.run(work)
        relay.take_bytes()
        ours, theirs = multiprocessing.Pipe()
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=timed, args=(work, one, theirs))
        child.start()
        child.join()
        if child.exitcode:
            return float("inf"), float("inf")
        seconds, read = ours.recv()
        return seconds, read + relay.take_bytes()


def compare(one, size):
    """Other work on the machine only ever adds time, so a near miss is measured again."""
    measure(one, 4, warming=True)  # Imports would hide the growth.
    small, large = [], []
    for _ in range(ATTEMPTS):
        small.append(measure(one, size))
        large.append(measure(one, 10 * size))
        if not MOST < min(large)[0] / min(small)[0] < 2 * MOST:
            break
    return min(small), min(large)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dimensions", nargs="*", help=", ".join(DIMENSIONS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    if unknown := set(options.dimensions) - DIMENSIONS.keys():
        parser.error(f"no dimension is named {', '.join(sorted(unknown))}")
    print("| dimension | command | sizes | CPU seconds | ratio | kB read | ratio |")
    print("|---|---|---|---|---|---|---|")
    missed = []
    for name in options.dimensions or DIMENSIONS:
        one = DIMENSIONS[name]
        size = round(one.size * options.scale)
        (seconds, read), (more_seconds, more_read) = compare(one, size)
        ratios = more_seconds / seconds, more_read / read
        shown = [f"{ratio:.1f}" if ratio <= MOST else f"**{ratio:.1f}**" for ratio in ratios]
        print(
            f"| {name} | `{' '.join(one.command)}` | {size:,}, {10 * size:,} "
            f"| {seconds:.2f}, {more_seconds:.2f} | {shown[0]} "
            f"| {read / 1000:,.0f}, {more_read / 1000:,.0f} | {shown[1]} |",
            flush=True,
        )
        missed += [name] * (not max(ratios) <= MOST)
    sys.exit(f"more than {MOST} times the cost: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
