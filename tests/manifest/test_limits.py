"""Input that would run away is refused with its file and line, before it has cost much."""

import json
import time

import pytest

from jenkins_cm.manifest import bounded_search, budget, resolver
from jenkins_cm.manifest.expansion import Expander

TEXT, VALUES, DIGITS = "more text than the limit", "limit of 2,000,000 values", "4,000 digits"
DOUBLING = (
    "{%% set n = namespace(v=%s) %%}{%% for _ in range(60) %%}{%% set n.v = %s %%}{%% endfor %%}"
)
ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def fact(template):
    return f"- fact: a\n  value: !template {json.dumps(template)}"


@pytest.fixture
def hurried(monkeypatch):
    """Each look at the clock finds that a tenth of a second has gone. Gives those looks."""
    looks = []
    monkeypatch.setattr(budget, "_GLANCE", 0)
    monkeypatch.setattr(time, "thread_time", lambda: looks.append(1) or len(looks) / 10)
    return looks


@pytest.mark.parametrize(
    ("template", "limit"),
    [
        ("{{ 9 ** (9 ** 9) }}", DIGITS),
        (DOUBLING % (3, "n.v * n.v"), DIGITS),
        ("{{ 'x' * 10 ** 11 }}", TEXT),
        ("{{ [1] * 10 ** 11 }}", VALUES),
        ("{{ [[1] * 10000] * 10000 }}", VALUES),
        (DOUBLING % ("'x'", "n.v ~ n.v"), TEXT),
        (DOUBLING % ("'x'", "n.v + n.v"), TEXT),
        (DOUBLING % ("[1]", "n.v + n.v"), VALUES),
        (DOUBLING % ("[1]", "[n.v, n.v]") + "{{ n.v }}", VALUES),
        ("{% set s = 'x' * 99999 %}{% for _ in range(99999) %}{{ s }}{% endfor %}", TEXT),
        ("{{ 'x' | center(10 ** 11) }}", TEXT),
        ("{{ 'x'.ljust(10 ** 11) }}", TEXT),
        ("{{ ('x\\n' * 99999) | indent(99999) }}", TEXT),
        ("{{ '%99999999999s' % 1 }}", TEXT),
        ("{{ '%99999999999s' | format(1) }}", TEXT),
        ("{{ '{:>99999999999}'.format(1) }}", TEXT),
        ("{{ ('x' * 99999) | replace('x', 'y' * 99999) }}", TEXT),
        ("{{ range(99999) | join('x' * 99999) }}", TEXT),
        ("{{ ('x' * 99999).join(range(99999) | map('string')) }}", TEXT),
        ("{{ [1] | slice(10 ** 11) | list }}", VALUES),
        ("{{ [1] | batch(10 ** 11, 0) | list }}", VALUES),
        ("{{ range(99999) | map('center', 900000) | list }}", TEXT),
        ("{{ lipsum(10 ** 9) }}", VALUES),
    ],
)
def test_a_template_that_makes_too_much(local, template, limit):
    local.declare(fact(template))
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:3: !template: " in run.output
    assert limit in run.output


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ 2 ** 10 }}{{ 'ab' * 2 }}{{ 2 * [1] }}{{ 7 % 4 }}{{ 2 ** -1 }}", "1024abab[1, 1]30.5"),
        ("{{ '%03d' % 7 }}{{ '{:>3}'.format('a') }}{{ 'a' | center(3) }}", "007  a a "),
        (
            "{{ '-'.join(range(3) | map('string')) ~ (range(3) | select | join('+')) }}.",
            "0-1-21+2.",
        ),
        ("{% for a in 'xy' %}{{ loop.index }}/{{ loop.length }}{% else %}no{% endfor %}", "1/22/2"),
        ("{{ 'a b' | replace(' ', 1) }}{{ [1, 2] | batch(10 ** 11) | list }}", "a1b[[1, 2]]"),
    ],
)
def test_the_same_operations_work_within_the_limits(local, template, value):
    local.declare(f"- file: out\n  content: !template {json.dumps(template)}")
    local.converge()
    assert local.read("out") == value


@pytest.mark.parametrize(
    "template",
    [
        ENDLESS,
        "{% macro m(n) %}{% if n %}{{ m(n - 1) ~ m(n - 1) }}{% endif %}{% endmacro %}{{ m(50) }}",
    ],
)
def test_a_template_that_does_not_end_is_tried_once_for_a_whole_loop(local, hurried, template):
    local.declare(fact(template) + "\n  for_each: [1, 2, 3, 4, 5]")
    run = local.plan()
    assert len(run.having("failed")) == 5
    assert "it takes longer than the limit of 3 s" in run["fact:a[5]"]["message"]
    assert len(hurried) < 40


def test_a_condition_that_does_not_end(local, hurried):
    local.declare("- {fact: a, value: x, when: \"range(99999) | map('string') | list\"}")
    run = local.cli("validate", local.manifest)
    assert "jenkins.yaml:2: when: it takes longer than the limit" in run.output


def test_a_regular_expression_that_does_not_end(local, monkeypatch):
    monkeypatch.setattr(bounded_search, "MAX_SECONDS", 0.2)
    local.declare(fact("{{ ('a' * 99 ~ 'b') is search('^(a+)+$') }}"))
    run = local.cli("validate", local.manifest)
    assert "jenkins.yaml:3: !template: it takes longer than the limit" in run.output
    searches = "{{ 'é\\nb' is search('(?m)^b') }} {{ 'a' is search('b') }}"
    local.declare(f"- file: out\n  content: !template {json.dumps(searches)}")
    local.converge()
    assert local.read("out") == "true false"


def test_variables_that_multiply_share_one_budget(local, hurried):
    levels = (
        f'  v{n + 1}: !join [!template "{{{{ v{n} }}}}", *e, !template "{{{{ v{n} }}}}"]'
        for n in range(10)
    )
    local.declare(fact("{{ v10 }}"), top="\n".join(["vars:", "  v0: &e ''", *levels]))
    assert "it takes longer than the limit" in local.plan()["fact:a"]["message"]


@pytest.mark.parametrize("last", ["*a3", f"[{', '.join(['*a2'] * 20)}]"])
def test_joins_of_joins(local, last):
    joins = (f"x-{n + 1}: &a{n + 1} !join [{', '.join([f'*a{n}'] * 10)}]" for n in range(3))
    local.declare(
        f"- fact: a\n  value: {last}", top="\n".join([f"x-0: &a0 {'x' * 100_000}", *joins])
    )
    assert TEXT in local.plan()["fact:a"]["message"]


@pytest.mark.parametrize(
    ("entries", "controllers", "loop"),
    [
        (11, 1, '!template "{{ range(100000) | list }}"'),
        (1, 11, '!template "{{ range(100000) }}"'),
        (12, 1, '!product {a: &r !template "{{ range(300) | list }}", b: *r}'),
    ],
)
def test_too_many_resources_are_refused_before_one_is_made(
    local, monkeypatch, entries, controllers, loop
):
    monkeypatch.setattr(Expander, "steps", lambda *_: pytest.fail("a step was made"))
    blocks = (
        f"  c{number}: {{url: 'http://127.0.0.1:1/{number}'}}" for number in range(controllers)
    )
    local.declare(
        *[f"- exec: e\n  for_each: {loop}"] * entries, top="\n".join(["controllers:", *blocks])
    )
    line = controllers + 2 + 2 * entries
    run = local.cli("validate", local.manifest)
    assert f"jenkins.yaml:{line}: for_each: past the limit" in run.output


def test_a_command_is_ended_when_its_output_passes_the_limit(local):
    script = "head -c 17000000 /dev/zero; sleep 30; touch finished"
    local.declare(f"- fact: a\n  value: !command [sh, -c, '{script}']")
    assert "wrote more than 16 MiB" in local.plan()["fact:a"]["message"]
    assert not local.exists("finished")


def test_a_long_text_through_many_aliases(local):
    lists = (f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(5))
    local.declare("- folder: f", top="\n".join([f"x-0: &a0 {'x' * 100_000}", *lists]))
    run = local.cli("validate", local.manifest)
    assert "jenkins.yaml:5: aliases exceed the limit of 512 MiB of text" in run.output


def test_a_loop_that_is_too_long_is_not_unfolded(local, monkeypatch):
    monkeypatch.setattr(resolver, "_unread", lambda _: pytest.fail("its items were copied"))
    local.declare('- exec: e\n  for_each: !template "{{ [1] * 100001 }}"')
    assert (
        "jenkins.yaml:3: for_each: past the limit" in local.cli("validate", local.manifest).output
    )
