"""Ten times the input costs about ten times the work. Work is counted here, never timed."""

import difflib
import functools
import gc
import random
import sys
import threading

import pytest

from benchmarks import growth
from benchmarks.growth import DIMENSIONS, MOST, each, loop
from jenkins_cm.errors import InputError, Names, suggestion
from jenkins_cm.graph import order
from jenkins_cm.line_matching import LineMatcher, unified_diff
from jenkins_cm.resources.credentials import store as stores
from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from jenkins_cm.sandbox import Fault
from tests.contract.connected import connect
from tests.workspace import Workspace

OFFLINE = {
    **dict.fromkeys(("edges-of-loops", "edges-of-entries", "drawn-edges", "implied-edges"), 30),
    **dict.fromkeys(("facts", "values-of-one-fact", "lookups", "secrets-in-a-variable"), 30),
    **dict.fromkeys(("included-files", "includes-with-variables", "product", "overrides"), 20),
    **dict.fromkeys(("wrong-references", "wrong-overrides", "wrong-variables"), 20),
    **dict.fromkeys(("missing-files", "merged-settings", "fragments"), 20),
    "lines-of-a-diff": 300,
}


def forget_earlier_inputs():
    """A template that another test has compiled would be free. An unbounded cache holds no input."""
    cached = type(functools.cache(print))
    for each in gc.get_objects():
        if type(each) is cached and each.cache_parameters()["maxsize"]:
            each.cache_clear()


def calls(name, size, folder):
    """Of Python functions, in every thread."""
    one, workspace, count = DIMENSIONS[name], Workspace(folder), 0
    one.prepare(workspace, size)
    forget_earlier_inputs()

    def note(*_):
        nonlocal count
        count += 1

    before = sys.gettrace(), threading.gettrace()
    sys.settrace(note), threading.settrace(note)
    try:
        run = one.run(workspace)
    finally:
        sys.settrace(before[0]), threading.settrace(before[1])
    one.check(run)
    return count


@pytest.mark.parametrize("name", OFFLINE)
def test_calls_grow_with_the_input_and_no_faster(name, tmp_path):
    sizes = 4, OFFLINE[name], 10 * OFFLINE[name]  # The first has the imports.
    _, few, many = (calls(name, size, tmp_path / str(size)) for size in sizes)
    assert many <= MOST * few


def test_the_count_of_calls_does_not_depend_on_what_ran_before(tmp_path):
    sizes = 4, 20, 200, 20
    counts = [calls("included-files", size, tmp_path / str(n)) for n, size in enumerate(sizes)]
    assert counts[3] == pytest.approx(counts[1], rel=0.02)


def tangle(seed):
    """Loops, and single entries that relate to them and to each other, at times in a cycle."""
    choice = random.Random(seed)
    lines = [f"- {{exec: {name}, command: x, {loop(20)}}}" for name in "ab"]
    for number in range(60):
        key = choice.choice(["require", "subscribe"] if number % 2 else ["before", "notify"])
        lines.append(f"- {{exec: e{number}, command: x, {key}: 'exec:{choice.choice('ab')}'}}")
    lines += (f"- {{view: v{number}}}" for number in range(30))
    # A view follows all jobs, unless one of them requires it.
    lines += (f"- {{folder: f{n}, require: ['view:v{choice.randrange(30)}']}}" for n in range(seed))
    lines += (f"- {{folder: g{number}}}" for number in range(12))
    choice.shuffle(lines)
    return lines


@pytest.mark.parametrize("seed", range(4))
def test_junctions_change_no_order(local, monkeypatch, seed):
    def ordered():
        graph = load(local.manifest, Options()).graph
        return [graph.steps[node].ref for node in graph.order if node >= 0], len(graph.edges)

    local.declare(*tangle(seed))
    with_junctions, fewer = ordered()
    monkeypatch.setattr(order, "MANY_EDGES", 10**9)
    without, more = ordered()
    assert with_junctions == without
    assert fewer < more


def test_a_failure_and_a_refresh_pass_through_a_junction(local):
    local.declare(
        f"- {{exec: a, command: 'exit 0', {loop(20)}}}",
        f"- {{exec: b, command: 'exit 1', {loop(20)}}}",
        each(15, "- {exec: c#, command: 'exit 0', refreshonly: true, subscribe: 'exec:a'}"),
        each(15, "- {exec: d#, command: 'exit 0', require: 'exec:b'}"),
    )
    run = local.apply()
    assert run.refreshed == [f"exec:c{number}" for number in range(15)]
    assert run.having("skipped") == [f"exec:d{number}" for number in range(15)]


def test_a_realm_still_meets_its_strategy_behind_many_users(local):
    local.declare(
        each(250, "- {user: u#, password: a-password}"),
        "- security_realm: local\n- authorization_strategy: logged_in",
    )
    graph = load(local.manifest, Options()).graph
    realm, strategy = graph.steps[250:252]
    assert min(graph.before[strategy.index]) < 0
    assert graph.directly_follows(strategy, realm)


def test_each_of_many_wrong_references_gets_its_own_suggestion(local):
    growth.wrong_references(local, 120)
    with pytest.raises(InputError) as caught:
        load(local.manifest, Options())
    endings = [problem.message.rpartition("; ")[2] for problem in caught.value.problems]
    assert endings == [f"did you mean 'job:folder-number-{number}'?" for number in range(120)]


@pytest.mark.parametrize("slip", ["taem-{}-build-job", "team-{}-biuld-job", "Team-{}-build-jo"])
def test_a_slip_at_either_end_is_found_among_many_names(slip):
    known = [f"team-{number}-build-job" for number in range(100, 400)]
    names = Names(known)
    for word in map(slip.format, range(100, 400, 37)):
        assert names.suggestion(word) == suggestion(word, known) != ""


@pytest.mark.parametrize(("size", "words"), [(30, 9), (900, 3), (900, 40), (900, 10**6)])
def test_a_diff_leads_from_the_old_lines_to_the_new(size, words):
    choice = random.Random(size + words)
    old = [f"{choice.randrange(words)}\n" for _ in range(size)]
    new = list(old)
    for _ in range(10):
        at = choice.randrange(len(new))
        new[at : at + choice.randrange(3)] = ["new\n"] * choice.randrange(3)
    steps = LineMatcher(old, new).get_opcodes()
    made = [old[i:j] if verb == "equal" else new[k:m] for verb, i, j, k, m in steps]
    assert [line for lines in made for line in lines] == new
    assert sum(j - i for verb, i, j, _, _ in steps if verb != "equal") <= 60
    if size < 200:
        assert list(unified_diff(old, new)) == list(difflib.unified_diff(old, new))[2:]


@pytest.mark.parametrize(("old", "new"), [([], ["a\n"]), (["a\n"], []), (["a\n"], ["a\n"])])
def test_a_diff_of_little_is_spelt_as_usual(old, new):
    assert list(unified_diff(old, new)) == list(difflib.unified_diff(old, new))[2:]


def credentials(count, store):
    entry = "- {credentials: c#, store: '%s', kind: secret_text, secret: a-secret-#}"
    return "- folder: Team", each(count, entry % store)


@pytest.mark.parametrize("store", ["", "Team"])
def test_a_large_store_is_not_read_again_for_each_new_credential(workspace, monkeypatch, store):
    reads = []
    monkeypatch.setattr(
        stores, "_as_read", lambda *a, read=stores._as_read: reads.append(1) or read(*a)
    )
    workspace.declare(*credentials(60, store))
    assert len(workspace.converge().changed) == 61
    assert len(reads) < 30
    workspace.assert_quiet()
    workspace.undo()
    assert len(workspace.plan().changed) == 61


def test_a_credential_is_updated_after_others_were_added_to_a_large_store(workspace):
    last = "- {credentials: last, kind: secret_text, secret: %s, require: 'credentials:c29'}"
    workspace.settle(last.partition(", require")[0] % "old-secret" + "}")
    assert len(workspace.settle(*credentials(30, ""), last % "new-secret").changed) == 32


def test_a_credential_that_is_gone_from_a_large_store_on_reading_back_fails(workspace, jenkins):
    workspace.settle(*credentials(25, ""))
    workspace.declare(*credentials(26, ""))

    def remove():
        with connect(jenkins) as other:
            other.rest.delete_credentials("", "_", "c25")

    jenkins.sandbox.fault = lambda _, request: (
        Fault(after=remove) if request.path.endswith("createCredentials") else None
    )
    assert "it does not exist" in workspace.apply()["credentials:c25"]["message"]
