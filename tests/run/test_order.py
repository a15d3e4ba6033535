import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.workspace import Workspace


def logging(name, *attributes):
    return "\n  ".join([f"- exec: {name}", f"command: echo {name} >> log", *attributes])


def log(workspace):
    return workspace.read("log").split() if workspace.exists("log") else []


def test_commands_keep_the_manifests_order(local):
    local.declare(*(logging(name) for name in "edcba"))
    local.converge()
    assert log(local) == list("edcba")


@pytest.mark.parametrize(
    ("on_a", "on_b"),
    [
        (["require: exec:b"], []),
        (["subscribe: [exec:b]"], []),
        ([], ["before: exec:a"]),
        ([], ["notify: exec:a"]),
    ],
)
def test_each_relation_orders_and_the_report_keeps_the_manifests_order(local, on_a, on_b):
    local.declare(logging("a", *on_a), logging("b", *on_b))
    assert local.converge().changed == ["exec:a", "exec:b"]
    assert log(local) == ["b", "a"]


def test_a_failure_skips_its_dependents_and_nothing_else(local):
    local.declare(
        "- exec: exit 3",
        logging("b", "require: exec:exit 3"),
        logging("c", "require: exec:b"),
        logging("d"),
    )
    run = local.apply()
    assert run.exit_status == 1
    assert run.document["summary"] == {
        "changed": 1,
        "unchanged": 0,
        "failed": 1,
        "skipped": 2,
        "refreshed": 0,
    }
    assert run["exec:c"]["message"] == "it depends on exec:exit 3, which failed"
    assert log(local) == ["d"]


def test_a_cycle_is_shown_as_its_path(local):
    local.declare(
        logging("a", "require: exec:c"),
        logging("b", "require: exec:a"),
        logging("c", "require: exec:b"),
        logging("d"),
    )
    run = local.apply()
    assert run.exit_status == 1
    assert "exec:a -> exec:b -> exec:c -> exec:a" in run.stderr
    assert log(local) == []


def test_requiring_itself_is_a_cycle(local):
    local.declare(logging("a", "require: exec:a"))
    assert "exec:a -> exec:a" in local.apply().stderr


def test_with_parallel_independent_commands_overlap(local):
    meet = "touch {}; until [ -e {} ]; do sleep 0.01; done"
    local.declare(
        f"- {{exec: a, timeout: 30, command: '{meet.format('a', 'b')}'}}",
        f"- {{exec: b, timeout: 30, command: '{meet.format('b', 'a')}'}}",
    )
    assert local.converge("--parallel", 2).changed == ["exec:a", "exec:b"]


def test_a_folder_goes_before_its_file_and_is_removed_after_it(local):
    local.declare("- {file: d/f, content: x}\n- {file: d, ensure: directory, mode: '0750'}")
    assert local.converge()["file:d"]["action"] == "create"
    local.declare("- {file: d, ensure: absent}\n- {file: d/f, ensure: absent}")
    local.converge()
    assert not local.exists("d")


def test_something_present_inside_something_absent_is_bad_input(local):
    local.declare("- {file: d, ensure: absent}\n- {file: d/f, content: x}")
    assert "jenkins.yaml:3: file:d/f lies inside file:d" in local.apply().stderr


def test_two_large_loops_stay_in_order(local):
    loop = "for_each: !template '{{ range(20) | list }}'"
    local.declare(
        f"- exec: b\n  command: echo b >> log\n  require: exec:a\n  {loop}",
        f"- exec: a\n  command: echo a >> log\n  {loop}",
    )
    local.converge("--parallel", 4)
    assert log(local) == ["a"] * 20 + ["b"] * 20


@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    order=st.permutations(range(6)),
    edges=st.sets(st.sampled_from(list(itertools.combinations(range(6), 2)))),
    failing=st.integers(0, 6),
)
def test_any_graph_runs_in_order_and_skips_exactly_the_dependents(
    tmp_path_factory, order, edges, failing
):
    workspace = Workspace(tmp_path_factory.mktemp("graph"))
    workspace.declare(
        *(
            logging(
                f"n{node}",
                f"require: [{', '.join(f'exec:n{a}' for a, b in edges if b == node)}]",
                f"returns: {int(node == failing)}",
            )
            for node in order
        )
    )
    run = workspace.apply("--parallel", 3)
    skipped = set()
    for a, b in sorted(edges):
        if a == failing or a in skipped:
            skipped.add(b)
    ran = log(workspace)
    assert sorted(ran) == [f"n{node}" for node in range(6) if node not in skipped]
    assert sorted(run.having("skipped")) == [f"exec:n{node}" for node in sorted(skipped)]
    assert all(ran.index(f"n{a}") < ran.index(f"n{b}") for a, b in edges if b not in skipped)
